"""The Typer application, shared arguments, and error reporting."""

import atexit
import errno
import gc
import io
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from kmeans_lab.errors import UserError
from kmeans_lab.instructor import defer_nbgrader_imports, disable_iri_validation

GC_THRESHOLD = 100_000  # Allocations between collections. Commands mostly load long-lived objects.
ENVIRONMENT_ERRNOS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.ENOMEM, errno.EMFILE),
    *(errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.ESTALE),
    *(errno.ENOENT, errno.EEXIST, errno.ENOTDIR, errno.EISDIR, errno.ENAMETOOLONG, errno.ELOOP),
}
ENVIRONMENT_SQLITE_ERRORS = tuple(
    f"SQLITE_{name}"
    for name in ("FULL", "IOERR", "READONLY", "CANTOPEN", "BUSY", "CORRUPT", "NOTADB")
)

app = typer.Typer(
    help="Teach K-means: give the lecture, hand out the assignments, grade them.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
CourseArgument = Annotated[Path, typer.Argument(help="The course's directory.")]
AssignmentArgument = Annotated[
    str, typer.Argument(help="Its directory in source/, such as blobs or taxi.")
]
RidesOption = Annotated[str, typer.Option(help="simulated, download, or a file of rides.")]


@app.callback()
def _configure_process() -> None:
    disable_iri_validation()
    defer_nbgrader_imports()
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # Skips the last collection, which visits every imported object.
    for stream in (sys.stdout, sys.stderr):  # A pipe on Windows cannot spell every name.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def report_user_errors() -> Iterator[None]:
    """Print a UserError without its traceback, and exit with status 1."""
    try:
        with _convert_environment_errors():
            yield
    except UserError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def _convert_environment_errors() -> Iterator[None]:
    """Raise UserError for a full disk, a missing permission and the like, but not for a fault."""
    try:
        yield
    except Exception as error:
        if message := _describe_environment_error(error):
            raise UserError(message) from error
        raise


def _describe_environment_error(error: BaseException) -> str:
    if isinstance(error, OSError):
        if error.errno in ENVIRONMENT_ERRNOS:
            return ": ".join(map(str, filter(None, [error.filename, error.strerror or error])))
        # Without an errno, the message was composed for the user, as for a failed download.
        is_message = error.errno is None and type(error) in (
            OSError,
            FileNotFoundError,
            shutil.Error,
        )
        return str(error) if is_message else ""
    cause = error.__cause__ or error  # SQLAlchemy wraps the errors of sqlite3.
    if getattr(cause, "sqlite_errorname", "").startswith(ENVIRONMENT_SQLITE_ERRORS):
        return f"The course's database cannot be used: {cause}"
    return ""
