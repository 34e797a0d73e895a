"""Recognize calls of the package's checks in a test cell, to evaluate them outside the kernel."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kmeans_lab.instructor import hidden

PARAMETERS = {
    "check": ("function", "part"),
    "hidden_check": ("function", "name", "part", "seed"),
    "check_result": ("name", "rides_file"),
}


@dataclass(frozen=True)
class FunctionCheckCall:
    """A call of `check` or `hidden_check`."""

    name: str
    variable: str
    """The variable that holds the student's function."""
    part: str
    seed: str | None
    """What a hidden check appends to the course's seed. None for a visible check."""


@dataclass(frozen=True)
class VariableCheckCall:
    """A call of `check_result`."""

    name: str
    rides_file: str
    expressions: dict[str, str]


type CheckCall = FunctionCheckCall | VariableCheckCall


def is_hidden_check_import(statement: ast.stmt) -> bool:
    """Return whether `statement` imports from the module that kernels cannot import."""
    return isinstance(statement, ast.ImportFrom) and statement.module == hidden.__name__


def parse_check_call(statement: ast.stmt, constants: Mapping[str, Any]) -> CheckCall | None:
    """Return the check that `statement` calls, if any. Its arguments may name `constants`.

    >>> parse_check_call(ast.parse("check(inertia, part='basics')").body[0], {})
    FunctionCheckCall(name='inertia', variable='inertia', part='basics', seed=None)
    """
    if not (isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call)):
        return None
    function = ast.unparse(call.func).removeprefix("kmeans_lab.")
    if function not in PARAMETERS:
        return None
    arguments = dict(zip(PARAMETERS[function], call.args, strict=False))
    keywords = {str(keyword.arg): keyword.value for keyword in call.keywords}
    if function != "check_result":
        arguments |= keywords

    def get_string_argument(parameter: str, default: str) -> str:
        match arguments.get(parameter):
            case None:
                return default
            case ast.Constant(value):
                return str(value)
            case ast.Name(name) if name in constants:
                return str(constants[name])
        raise ValueError(
            f"{function}: {parameter} must be a string or a constant, "
            f"got {ast.unparse(arguments[parameter])}."
        )

    if function == "check_result":
        expressions = {name: ast.unparse(value) for name, value in keywords.items()}
        return VariableCheckCall(
            get_string_argument("name", ""), get_string_argument("rides_file", ""), expressions
        )
    variable = ast.unparse(arguments["function"])
    seed = get_string_argument("seed", "") if function == "hidden_check" else None
    return FunctionCheckCall(
        get_string_argument("name", variable), variable, get_string_argument("part", "all"), seed
    )
