"""Find exercises by name: a course's own, a handout's serialized ones, and the built-in ones."""

import os
import pkgutil
import runpy
import threading
import traceback
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from types import ModuleType

from kmeans_lab.checks.common_mistakes import COMMON_MISTAKES
from kmeans_lab.checks.distributions import SEED_MISTAKES
from kmeans_lab.checks.models import Exercise, Mistake, VariableExercise, list_mistakes
from kmeans_lab.checks.serialization import deserialize_exercise
from kmeans_lab.checks.variables import VariableCheck
from kmeans_lab.errors import UserError

EXERCISES_PACKAGE = "kmeans_lab.exercises"
SERIALIZED_DIRECTORY = "course"  # This subdirectory exists only in a course's handout.
COURSE_CONFIG_FILE = "kmeans_lab.toml"
SOURCE_NOTEBOOKS_GLOB = "source/[!.]*/[!.]*.ipynb"


@cache
def _import_exercise_modules() -> list[ModuleType]:
    names = sorted(
        module.name for module in pkgutil.iter_modules(import_module(EXERCISES_PACKAGE).__path__)
    )
    return [import_module(f"{EXERCISES_PACKAGE}.{name}") for name in names]


@cache
def get_builtin_exercises() -> dict[str, Exercise]:
    """Return the built-in exercises by name."""
    return {
        m.EXERCISE.name: m.EXERCISE for m in _import_exercise_modules() if hasattr(m, "EXERCISE")
    }


@cache
def get_variable_checks() -> dict[str, VariableCheck]:
    """Return the built-in variable checks by name."""
    return {
        result.name: result
        for m in _import_exercise_modules()
        for result in getattr(m, "VARIABLE_CHECKS", [])
    }


def get_known_mistakes(exercise: Exercise | VariableExercise | None = None) -> dict[str, Mistake]:
    """Return every built-in mistake by name, overridden by those of `exercise`."""
    owners: list[Exercise | VariableCheck] = [
        *get_variable_checks().values(),
        *get_builtin_exercises().values(),
    ]
    mistakes = [mistake for owner in owners for mistake in owner.mistakes]
    own = list_mistakes(exercise) if exercise else []
    return {
        mistake.name: mistake for mistake in (*mistakes, *COMMON_MISTAKES, *SEED_MISTAKES, *own)
    }


def find_course_directory() -> Path | None:
    """Return the course directory that contains the working directory, or None."""
    directories = (Path.cwd(), *Path.cwd().parents)
    return next((f for f in directories if os.path.isfile(f / COURSE_CONFIG_FILE)), None)


def find_exercise(name: str, directory: Path | None = None) -> Exercise | None:
    """Return a function exercise, or None if there is none with this name.

    Args:
        name: The name of the graded function.
        directory: The course's own exercises, which take precedence over the built-in ones.
    """
    exercise = find_course_exercise(name, directory)
    return exercise if isinstance(exercise, Exercise) else get_builtin_exercises().get(name)


def find_course_exercise(name: str, directory: Path | None) -> Exercise | VariableExercise | None:
    """Return the exercise `name` from `directory` or, in a handout, from its serialized form."""
    if not name.isidentifier():
        return None
    if directory and os.path.isfile(path := directory / f"{name}.py"):
        notebooks = directory.parent.glob(SOURCE_NOTEBOOKS_GLOB)  # They may hold its solution.
        versions = frozenset((notebook, notebook.stat().st_mtime_ns) for notebook in notebooks)
        with _LOAD_LOCK:
            return _load_exercise(path, (path.read_bytes(), versions))
    serialized = files(EXERCISES_PACKAGE) / SERIALIZED_DIRECTORY / f"{name}.json"
    if serialized.is_file():
        return _deserialize_cached(serialized.read_text(encoding="utf-8"))
    return None


_deserialize_cached = lru_cache(deserialize_exercise)
_LOAD_LOCK = threading.RLock()  # runpy edits sys.modules, and the grader has several threads.


@lru_cache
def _load_exercise(path: Path, cache_key: Hashable) -> Exercise | VariableExercise:
    """Execute the file at `path`. `cache_key` changes with each edit, which reloads it."""
    with attribute_errors_to(path):
        exercise = runpy.run_path(str(path)).get("EXERCISE")
        if not isinstance(exercise, Exercise | VariableExercise) or exercise.name != path.stem:
            raise UserError(f'It must set EXERCISE = Exercise("{path.stem}", ...).')
    return exercise


@contextmanager
def attribute_errors_to(path: Path) -> Iterator[None]:
    """Re-raise any exception as a UserError that names `path` and the line in it."""
    try:
        yield
    except Exception as error:
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
        line = f", line {own[-1].lineno} ({own[-1].line})" if own else ""
        error_type = "" if type(error) in (ValueError, UserError) else f"{type(error).__name__}: "
        raise UserError(f"{path.parent.name}/{path.name}{line}: {error_type}{error}") from error
