"""The data model of a function exercise: cases, mistakes and per-case results."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, partial
from typing import Any

import numpy as np

from kmeans_lab.checks.execution import CallResult, to_float_array, to_jsonable

BASIC = "ordinary"
ONE_COLUMN = "one column"
SMALL_HELPERS = frozenset(
    {"squared_distances", "closest_centroid_index", "explain_assignment", "explain_update"}
)
Function = Callable[..., Any]


class Case:
    """The arguments of one call.

    Args:
        topic: "ordinary" for a basic case. Any other topic names a kind of edge case.
        *args: The positional arguments.
        alternative: The same input in another form. Passing either form passes the case.
    """

    def __init__(self, topic: str, *args: Any, alternative: "Case | None" = None) -> None:
        self.topic, self.args = topic, args
        self.alternative = alternative

    def copy_args(self) -> list[Any]:
        return [arg.copy() if hasattr(arg, "copy") else arg for arg in self.args]

    @cached_property
    def points(self) -> np.ndarray:
        """The first argument, as rows of floats."""
        return np.atleast_2d(self.args[0]).astype(float)


class Mistake:
    """A known mistake, and how to recognize it.

    Args:
        name: A stable identifier, which class reports count.
        hint: The advice for the student.
        *mutants: Small wrong implementations. An answer whose results equal
            those of a mutant has made the mistake.
        topics: If no mutant matches, an answer whose first failure is on one of these has.
    """

    def __init__(
        self, name: str, hint: str, *mutants: Function, topics: Collection[str] = ()
    ) -> None:
        self.name, self.hint, self.mutants, self.topics = name, hint, mutants, topics

    def with_mutants(self, *mutants: Function) -> "Mistake":
        """Return a mistake with this name and hint, and with other `mutants`."""
        return Mistake(self.name, self.hint, *mutants)

    def wrap_mutants(self, wrapper: Function) -> "Mistake":
        """Return this mistake with each mutant replaced by `wrapper(mutant, *args)`."""
        return self.with_mutants(*(partial(wrapper, mutant) for mutant in self.mutants))


class Property(Mistake):
    """A rule that every correct result satisfies. Violating it is the mistake `name`.

    Args:
        name: A stable identifier, which class reports count.
        hint: The advice for a student whose result violates the rule.
        predicate: Returns whether the rule holds. Its source is handed out.
    """

    def __init__(self, name: str, hint: str, predicate: Function) -> None:
        super().__init__(name, hint)
        self.predicate = predicate


class Comparison(StrEnum):
    """What an answer must have in common with the solution."""

    VALUE = "value"
    PROPERTIES = "properties"
    DISTRIBUTION = "distribution"


Comparator = Callable[[Case, Any, Any], bool]
"""Takes a case, the actual value and the expected value, and returns whether they match."""


def is_same_value(case: Case, value: Any, expected: Any) -> bool:
    """Return whether `value` equals `expected`, ignoring container types and rounding errors.

    >>> is_same_value(Case(BASIC), [[0.1 + 0.2], 7], (np.array([0.3]), 7.0))
    True
    """
    array, expected_array = to_float_array(value), to_float_array(expected)
    if array is not None and expected_array is not None:
        if expected_array.ndim == 0 and array.size == 1:
            array = array.reshape(())
        if array.shape != expected_array.shape:
            return False
        largest = np.abs(expected_array[np.isfinite(expected_array)]).max(initial=0)
        return np.allclose(
            array, expected_array, rtol=1e-7, atol=1e-9 * (largest or 1), equal_nan=True
        )
    expected = to_jsonable(expected)
    if isinstance(value, dict) and isinstance(expected, dict):
        value, expected = (
            sorted(mapping["items"], key=_get_key_text) for mapping in (value, expected)
        )
    if isinstance(value, list) and isinstance(expected, list) and len(value) == len(expected):
        return all(is_same_value(case, *pair) for pair in zip(value, expected, strict=True))
    return bool(value == expected)


def _get_key_text(item: list[Any]) -> str:
    return str(item[0])


def run_mutant(mutant: Function, case: Case) -> Any:
    """Return the JSON-compatible result of `mutant` on `case`, or None if it raises."""
    try:
        with np.errstate(all="ignore"):
            return to_jsonable(mutant(*case.copy_args()))
    except (ValueError, IndexError, ArithmeticError):
        return None


@dataclass(frozen=True, eq=False)
class CaseResult:
    """The outcome of calling an answer on one case."""

    case: Case
    call_result: CallResult
    passed: bool
    expected: Any = None
    mistake: Mistake | None = None
    """The mistake that this case shows by itself, such as a violated property."""
    detail: str = ""
    """Describes a failure that is not a difference from `expected`."""
    sample: Counter[str] | None = None
    """For a random function, the number of seeds that gave each outcome."""

    @property
    def value(self) -> Any:
        return self.call_result.get("value")


@dataclass(frozen=True)
class FailureAnalysis:
    """The case results of an answer that failed at least one case."""

    case_results: Sequence[CaseResult]

    @property
    def first_failure(self) -> CaseResult:
        """The failure to diagnose."""
        return next(case_result for case_result in self.case_results if not case_result.passed)

    @property
    def topic(self) -> str:
        return self.first_failure.case.topic

    @property
    def topic_failures(self) -> list[CaseResult]:
        """The failures on the topic of the first failure."""
        return [a for a in self.case_results if not a.passed and a.case.topic == self.topic]

    @property
    def relevant_results(self) -> list[CaseResult]:
        """`topic_failures`, and the passes that a matching mutant must reproduce too."""
        topics = (BASIC, self.topic)
        return self.topic_failures + [
            a for a in self.case_results if a.passed and a.case.topic in topics
        ]


def find_matching_mistake(
    mistakes: Iterable[Mistake], case_results: Sequence[CaseResult], comparator: Comparator
) -> Mistake | None:
    """Return the first mistake with a mutant that reproduces all of an answer's results.

    Args:
        mistakes: The candidates, in order of priority.
        case_results: The answer's results.
        comparator: Compares the answer's value with a mutant's.
    """
    # Any two functions can raise on the same input, so that alone proves nothing.
    if all(case_result.passed or case_result.value is None for case_result in case_results):
        return None
    for mistake in mistakes:
        for mutant in mistake.mutants:
            if all(
                _matches_mutant(mutant, case_result, comparator) for case_result in case_results
            ):
                return mistake
    return None


def _matches_mutant(mutant: Function, case_result: CaseResult, comparator: Comparator) -> bool:
    result = run_mutant(mutant, case_result.case)
    if result is None or case_result.value is None:
        return result is case_result.value
    actual, mutant_array = to_float_array(case_result.value), to_float_array(result)
    if (
        actual is None and mutant_array is None
    ):  # As with a pair of arrays, or rows of unequal length.
        return any(
            test(case_result.case, case_result.value, result)
            for test in (comparator, is_same_value)
        )
    if actual is None or mutant_array is None or actual.size != mutant_array.size:
        return False
    nans_match = np.array_equal(np.isnan(actual).ravel(), np.isnan(mutant_array).ravel())
    return nans_match and comparator(
        case_result.case, np.nan_to_num(actual), np.nan_to_num(mutant_array)
    )


Clustering = tuple[Any, Any]
"""Centroids and labels."""


@dataclass(frozen=True, eq=False)
class Exercise:
    """A graded function: its solution, its cases and its known mistakes."""

    name: str
    solution: Function
    """Returns the expected value. Built-in ones are handed out, so they only call the package."""
    inputs: Callable[[np.random.Generator], Iterable[Case | tuple[Any, ...]]]
    """Yields the cases, basic ones first. A bare tuple of arguments is a basic case."""
    mistakes: Sequence[Mistake] = ()
    may_call: Collection[str] = SMALL_HELPERS
    """The monitored functions and classes that an answer is allowed to call."""
    forbid_neighbor_search: bool = False
    """Whether a library's nearest-neighbour search is a forbidden call, like its K-means."""
    forbidden_functions: Collection[str] = ()
    """The dotted names of more library functions and methods that an answer may not call."""
    compare: Comparison | str = Comparison.VALUE
    """With "distribution", the last parameter is a seed, which `inputs` leaves out."""
    properties: Sequence[Property] = ()
    """Each predicate takes a result, and then the arguments that `inputs` yields."""

    # Callables below run in the student's check, so only built-in exercises can set them.
    comparator: Comparator = is_same_value
    cross_case_check: Callable[[Sequence[CaseResult]], tuple[Mistake, str] | None] | None = None
    """Returns a mistake and its detail if results that each passed are inconsistent."""
    diagnose: Callable[[FailureAnalysis], Mistake | None] | None = None
    """Identifies the mistake, in place of `find_matching_mistake`."""
    diagnostic_topics: Collection[str] = ()
    """Topics that are still run after a failure, because they help to diagnose it."""
    randomize_case: Callable[[Case, np.random.Generator], Case | None] | None = None
    """Returns a hidden case that exposes the same mistakes as a visible one, or None."""
    describe_failure: Callable[[CaseResult], str] | None = None
    """Returns an extra sentence for the detail of a failed case."""
    to_clustering: Callable[[Case, Any], Clustering] | None = None
    """Converts a result to centroids and labels, for the comparison chart."""
    stepper_arguments: Callable[[Case, Function], dict[str, Any] | None] | None = None
    """Returns the stepper's arguments for running a mutant on a case."""
    workload: Callable[[], tuple[Case, float]] | None = None
    """Returns a case to time, and the factor from its duration to that on the real data."""
    timeout_multiplier: float = 1

    _cases: dict[str | None, list[Case]] = field(default_factory=dict, init=False, repr=False)
    _expected: dict[Case, Any] = field(default_factory=dict, init=False, repr=False)

    samples: dict[tuple[Function, Case], Counter[str]] = field(
        default_factory=dict, init=False, repr=False
    )
    """The cached outcomes of a random solution and its mutants. A handout has only these."""

    def __post_init__(self) -> None:
        if self.compare not in list(Comparison):
            raise ValueError(
                f"compare must be one of {', '.join(Comparison)}, got {self.compare!r}."
            )
        if self.compare == Comparison.PROPERTIES and not self.properties:
            raise ValueError('With compare="properties", properties must not be empty.')

    @property
    def is_random(self) -> bool:
        return self.compare == Comparison.DISTRIBUTION

    @cached_property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.solution).parameters)

    def get_cases(self, seed: str | None = None) -> list[Case]:
        """Return the visible cases or, given a course's secret `seed`, the hidden ones."""
        if seed not in self._cases:
            rng = np.random.default_rng(0 if seed is None else [1, *seed.encode()])
            cases = [_to_case(item) for item in self.inputs(rng)]
            if seed is not None and self.randomize_case:
                cases = list(filter(None, [self.randomize_case(case, rng) for case in cases]))
            self._cases[seed] = cases
        return self._cases[seed]

    def get_expected_value(self, case: Case) -> Any:
        """Return the solution's result for `case`, which is cached. A random one gets seed 0."""
        if case not in self._expected:
            seed_argument = [0] if self.is_random else []
            self._expected[case] = self.solution(*case.copy_args(), *seed_argument)
        return self._expected[case]


@dataclass(frozen=True, eq=False)
class VariableExercise:
    """A course's check of the variables that a task asks for, such as a number or a chart."""

    name: str
    properties: Sequence[Property]
    """Tested in order. Each predicate's parameters name the variables that it takes."""


def list_mistakes(exercise: Exercise | VariableExercise) -> list[Mistake]:
    """Return the mistakes that `exercise` names, including its properties."""
    mistakes = exercise.mistakes if isinstance(exercise, Exercise) else ()
    return [*mistakes, *exercise.properties]


def _to_case(item: Any) -> Case:
    if isinstance(item, Case):
        return item
    return Case(BASIC, *item) if isinstance(item, tuple) else Case(BASIC, item)
