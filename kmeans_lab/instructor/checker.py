"""Run the checks of one course, outside the student's process."""

import inspect
import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from kmeans_lab.checks.catalog import (
    SERIALIZED_DIRECTORY,
    attribute_errors_to,
    find_course_exercise,
    find_exercise,
    get_builtin_exercises,
    get_known_mistakes,
)
from kmeans_lab.checks.distributions import is_sample_rejected
from kmeans_lab.checks.examples import format_example
from kmeans_lab.checks.execution import call_function
from kmeans_lab.checks.function_checks import Caller, evaluate_function
from kmeans_lab.checks.models import BASIC, Comparison, Exercise, VariableExercise, is_same_value
from kmeans_lab.checks.results import CheckResult
from kmeans_lab.checks.serialization import deserialize_exercise, serialize_exercise
from kmeans_lab.checks.variable_checks import MarkExtractor, evaluate_variables
from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum

MAX_SERIALIZED_BYTES = 2_000_000  # Bytes.


@dataclass(frozen=True)
class Checker:
    """Runs checks by name. An unknown name or an invalid course exercise raises UserError."""

    exercises_directory: Path
    """The directory of the instructor's own exercises. It need not exist."""

    def run_visible_check(self, name: str, part: str, caller: Caller) -> CheckResult:
        """Evaluate a function on the visible cases.

        Args:
            name: The name of the exercise.
            part: "basics" or "all".
            caller: Calls the student's function.
        """
        return evaluate_function(self._load_exercise(name, seed=None), part, caller)

    def run_hidden_check(self, name: str, part: str, seed: str, caller: Caller) -> CheckResult:
        """Like `run_visible_check`, on the hidden cases that the secret `seed` generates."""
        return evaluate_function(self._load_exercise(name, seed), part, caller, seed)

    def run_variable_check(
        self,
        name: str,
        rides_file: Path,
        values: dict[str, Any],
        constants: Mapping[str, Any],
        extract_marks: MarkExtractor,
    ) -> CheckResult:
        """Evaluate a task's variables. The parameters are those of `evaluate_variables`."""
        return evaluate_variables(
            name, rides_file, values, constants, extract_marks, self.exercises_directory
        )

    def get_hint(self, grade_id: str, mistake: str) -> str:
        """Return the hint for `mistake` in the test cell `grade_id`, or ""."""
        known = get_known_mistakes(self._find_tested_exercise(grade_id)).get(mistake)
        return known.hint if known else ""

    def get_example(self, grade_id: str, mistake: str) -> str:
        """Return a small visible case that exposes `mistake` in the test `grade_id`, or ""."""
        exercise = self._find_tested_exercise(grade_id)
        if isinstance(exercise, VariableExercise):
            return ""
        if exercise and exercise.compare != Comparison.VALUE:
            return ""  # An example shows the expected value, and there are many correct ones.
        return format_example(exercise, mistake)

    def build_student_files(self) -> dict[str, bytes]:
        """Return the course's serialized exercises, by their path in the students' wheel."""
        files = {}
        for path in self._list_exercise_paths():
            if not path.stem.isidentifier():
                raise UserError(
                    f"exercises/{path.name} is not named after a function. Move it out."
                )
            exercise = find_course_exercise(path.stem, self.exercises_directory)
            with attribute_errors_to(path):
                serialized = _serialize_validated_notebook(exercise)
            files[f"kmeans_lab/exercises/{SERIALIZED_DIRECTORY}/{path.stem}.json"] = (
                serialized.encode()
            )
        return files

    def compute_checksum(self) -> str:
        """Return a checksum of the names and contents of the course's exercise files."""
        files = [(path.name, path.read_bytes()) for path in self._list_exercise_paths()]
        return compute_checksum(*(name + compute_checksum(content) for name, content in files))

    def _list_exercise_paths(self) -> list[Path]:
        return sorted(self.exercises_directory.glob("[!._]*.py"))

    def _find_tested_exercise(self, grade_id: str) -> Exercise | VariableExercise | None:
        name = grade_id.removeprefix("test_").removesuffix("_edges")
        return find_course_exercise(name, self.exercises_directory) or find_exercise(name)

    def _load_exercise(self, name: str, seed: str | None) -> Exercise:
        """Find an exercise, and validate a course's own before any student code runs."""
        exercise = find_exercise(name, self.exercises_directory)
        if exercise is None:
            raise UserError(
                f"There is no check for {name}. An exercise of your own goes in "
                "exercises/<name>.py, where <name> is the function's name."
            )
        if exercise is not get_builtin_exercises().get(name):
            with attribute_errors_to(self.exercises_directory / f"{name}.py"):
                _validate_cases(exercise, seed)
        return exercise


def _validate_cases(exercise: Exercise, seed: str | None) -> None:
    cases = exercise.get_cases(seed)
    if not cases or cases[0].topic != BASIC:
        raise UserError("`inputs` must begin with an ordinary case: a tuple of arguments.")
    if any(exercise.get_expected_value(case) is None for case in cases):
        raise UserError("The solution returns None.")


def _create_unmonitored_caller(function: Any) -> Caller:
    """Return a caller without a call policy, because an instructor's code may call anything."""
    return lambda args, timeout, options: call_function(
        function, args, timeout, replace(options, policy=None)
    )


@lru_cache(maxsize=64)  # Each assignment's handout has all of the course's exercises.
def _serialize_validated_notebook(exercise: Exercise | VariableExercise) -> str:
    """Serialize `exercise`, and verify that the result passes its solution and fails mutants."""
    if isinstance(exercise, Exercise):
        _validate_cases(exercise, seed=None)
        _validate_options(exercise)
    serialized = serialize_exercise(exercise)
    if len(serialized) > MAX_SERIALIZED_BYTES:
        raise UserError(f"Its inputs and results take over {MAX_SERIALIZED_BYTES:,} bytes.")
    deserialized = deserialize_exercise(serialized)
    if isinstance(exercise, Exercise) and isinstance(deserialized, Exercise):
        _validate_functions(exercise, deserialized)
    return serialized


def _validate_options(exercise: Exercise) -> None:
    for name in exercise.forbidden_functions:
        if not inspect.isfunction(inspect.unwrap(pkgutil.resolve_name(name))):
            raise UserError(
                f"forbidden_functions has {name!r}, which is not a Python function. "
                "For a class, name a method, such as its fit."
            )
    if exercise.comparator is not is_same_value or exercise.cross_case_check or exercise.diagnose:
        raise UserError(
            "Only data is handed out, so it cannot set `comparator`, "
            "`cross_case_check` or `diagnose`. Use `properties`."
        )


def _validate_functions(exercise: Exercise, deserialized: Exercise) -> None:
    result = evaluate_function(deserialized, "all", _create_unmonitored_caller(exercise.solution))
    if not result.passed:
        raise UserError(f"The solution fails its own check.\n{result}")
    for mistake in exercise.mistakes:
        for mutant in mistake.mutants:
            if exercise.is_random and is_sample_rejected(exercise, mutant):
                continue  # This saves thousands of calls.
            if evaluate_function(deserialized, "all", _create_unmonitored_caller(mutant)).passed:
                raise UserError(f"No input exposes the mistake {mistake.name}. Add one that does.")
