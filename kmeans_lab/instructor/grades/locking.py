"""The lock that lets one command at a time change the grades of a course."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from contextvars import ContextVar
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course

_locked_roots: ContextVar[tuple[Path, ...]] = ContextVar("locked_roots", default=())


@contextmanager
def lock_course(course: Course) -> Iterator[None]:
    """Hold the reentrant lock of `course`, after waiting for any other process or thread.

    The lock is that of an empty SQLite file: it works on every platform, and the operating
    system releases it when the process is killed.
    """
    if course.root in _locked_roots.get():
        yield
        return
    path = course.root / "grades/.records/lock"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as connection:
        if not _try_acquire_lock(connection):
            logging.getLogger(__name__).warning("Waiting for another command in %s.", course.root)
            while not _try_acquire_lock(connection):
                pass  # Each attempt blocks for the timeout, and Ctrl+C works between attempts.
        token = _locked_roots.set((*_locked_roots.get(), course.root))
        try:
            yield
        finally:
            _locked_roots.reset(token)


def _try_acquire_lock(connection: sqlite3.Connection) -> bool:
    try:
        connection.execute("BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            return False
        raise UserError(f"The course cannot be locked: {error}") from error
    return True
