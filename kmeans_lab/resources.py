"""Locate the package's resources and cache, and write files atomically."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from platformdirs import user_cache_path

PACKAGE_DIRECTORY = Path(__file__).resolve().parent


def get_resource_directory(directory: str) -> Path:
    """Return `directory`, which a wheel has inside the package and a checkout beside it."""
    packaged = PACKAGE_DIRECTORY / directory
    return packaged if packaged.is_dir() else PACKAGE_DIRECTORY.parent / packaged.name


def get_cache_directory() -> Path:
    """Return the user's cache directory for this package."""
    return user_cache_path("kmeans_lab")


def write_file_atomically(path: Path, content: bytes) -> None:
    """Write a file so that an interruption leaves the old one or the new one, never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid4().hex}")
    try:
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    except OSError as error:  # Name `path`, since the temporary file means nothing to a user.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            temporary_path.unlink()


def load_cached_text(name: str, generate: Callable[[], str]) -> str:
    """Return the cached text `name`. If the user's cache lacks it, `generate` and store it."""
    path = get_cache_directory() / name
    with suppress(OSError):
        return path.read_text(encoding="utf-8")
    text = generate()
    with suppress(OSError):  # A read-only home costs time and nothing else.
        write_file_atomically(path, text.encode())
    return text
