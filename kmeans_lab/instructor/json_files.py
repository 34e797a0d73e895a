"""Read and write typed JSON files with pydantic. Fields are stored under their aliases."""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from kmeans_lab.errors import UserError
from kmeans_lab.resources import write_file_atomically

_get_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)


def read_json[T](path: Path, value_type: type[T]) -> T:
    """Return the content of `path` as `value_type`, or raise UserError if it is not one."""
    try:
        # pydantic's own JSON parser rejects the lone surrogates that file names can hold.
        return _get_adapter(value_type).validate_python(json.loads(path.read_bytes()))
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from None


def write_json(path: Path, value: object, value_type: Any = None) -> None:
    """Write `value` to `path` atomically. A container needs its `value_type`, such as list[T]."""
    content = _get_adapter(value_type or type(value)).dump_python(value, by_alias=True)
    write_file_atomically(path, json.dumps(content).encode())
