"""Evaluate a function from its call results. A `Caller` makes the calls, in any process."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any

from kmeans_lab.checks import distributions
from kmeans_lab.checks.common_mistakes import FORBIDDEN_CALL, INPUTS_CHANGED, NONDETERMINISTIC
from kmeans_lab.checks.diagnosis import diagnose_failure
from kmeans_lab.checks.execution import (
    CallOptions,
    CallPolicy,
    CallResult,
    call_function,
    is_timeout,
)
from kmeans_lab.checks.execution.monitored_code import REFERENCE_MODULE
from kmeans_lab.checks.formatting import build_comparison_data, format_failure, format_variable
from kmeans_lab.checks.models import (
    BASIC,
    ONE_COLUMN,
    Case,
    CaseResult,
    Comparison,
    Exercise,
    FailureAnalysis,
    Mistake,
    find_matching_mistake,
)
from kmeans_lab.checks.properties import find_violated_property
from kmeans_lab.checks.results import NOT_ATTEMPTED, CheckResult, create_failure

BASE_TIMEOUT_SECONDS = 4.0
MAX_TIMEOUT_SECONDS = 300.0
MAX_GROWTH_FACTOR = 60  # No case should take this many times longer than the slowest before it.
REPEAT_COUNT = 2  # Extra calls on the first case, to detect state that is kept between calls.
SLOW_WARNING_SECONDS = 15
PROBE_SEED_COUNT = 20  # The seeds that a random function gets twice, to test that it uses them.
BATCH_TIMEOUT_FACTOR = 10  # A batch's timeout, as a multiple of its predicted duration.
# It is a constant because nothing from the student's process may leave a hidden check.
COMPARISON_REVIEW_REASON = (
    "The function makes a forbidden library call, but its result does not seem to come from that "
    "call. The call may be only a comparison."
)
Caller = Callable[[Sequence[Any], float, CallOptions], CallResult]
"""`call_function` with the function bound. The grader's caller uses the student's process."""


def create_local_caller(function: Any) -> Caller:
    """Return a caller that runs `function` in this process."""
    return partial(call_function, function)


def evaluate_function(
    exercise: Exercise, part: str, caller: Caller, seed: str | None = None
) -> CheckResult:
    """Run an exercise's cases on a student's function, and diagnose the first failure.

    Args:
        exercise: The exercise that the function answers.
        part: "basics" for the basic cases only, or "all".
        caller: Calls the function.
        seed: The course's secret seed, for the hidden cases. None selects the visible cases.
    """
    if part not in ("basics", "all"):
        raise ValueError(f"part must be 'basics' or 'all', not {part!r}.")
    evaluation_class = _RandomEvaluation if exercise.is_random else _Evaluation
    result = evaluation_class(exercise, part, caller, seed).run_cases()
    if seed is None or result.passed:
        return result
    # Any text from the student's process could contain a hidden input.
    detail = "" if result.mistake == NOT_ATTEMPTED else "It fails a hidden test."
    return replace(result, detail=detail, comparison_data=None)


class _Evaluation:
    """The state of one `evaluate_function` call."""

    def __init__(self, exercise: Exercise, part: str, caller: Caller, seed: str | None) -> None:
        self.exercise, self.part, self.caller, self.seed = exercise, part, caller, seed
        self.policy = CallPolicy(
            frozenset(exercise.may_call),
            exercise.forbid_neighbor_search,
            forbidden_functions=tuple(exercise.forbidden_functions),
        )
        # Every evaluation uses the same sequence, so its result is repeatable. Every call gets
        # another seed, so a function that depends on the global generators is still detected.
        self.random_seeds = count()
        self.case_results: list[CaseResult] = []
        self.failure: CaseResult | None = None
        self.timeout = 0.0

    def run_cases(self) -> CheckResult:
        exercise, case_results = self.exercise, self.case_results
        base_timeout, max_duration = BASE_TIMEOUT_SECONDS * exercise.timeout_multiplier, 0.0
        for case in filter(self._is_case_selected, exercise.get_cases(self.seed)):
            # A slow function or machine gets a longer timeout, so speed never decides the result.
            self.timeout = min(base_timeout + MAX_GROWTH_FACTOR * max_duration, MAX_TIMEOUT_SECONDS)
            case_results.append(case_result := self._run_case(case, self.policy))
            if violation := self._find_violation(case_result):
                return violation
            if not case_result.passed:
                self.failure = self.failure or case_result
            cross_case_check = None if self.failure else exercise.cross_case_check
            if cross_case_check and (inconsistency := cross_case_check(case_results)):
                return create_failure(exercise.name, *inconsistency)
            if is_timeout(case_result.call_result):
                break
            if len(case_results) > 1:  # The first call may spend its time on imports.
                max_duration = max(max_duration, case_result.call_result.get("seconds", 0))
        return self._find_nondeterminism() or self._build_result()

    def _is_case_selected(self, case: Case) -> bool:
        if case.topic == ONE_COLUMN and any(
            case_result.call_result.get("has_plotted") for case_result in self.case_results
        ):
            return False  # A function that plots its points may assume a second column.
        if self.failure:  # After a failure, run only the cases that help to diagnose it.
            return case.topic in (self.failure.case.topic, *self.exercise.diagnostic_topics)
        return self.part == "all" or case.topic == BASIC

    def _run_case(self, case: Case, policy: CallPolicy) -> CaseResult:
        options = CallOptions(next(self.random_seeds), policy)
        call_result = self.caller(case.args, self.timeout, options)
        case_result = self._evaluate_call(case, call_result)
        if not case_result.passed and case.alternative and not is_timeout(call_result):
            alternative_result = self._run_case(case.alternative, policy)
            if alternative_result.passed:
                return alternative_result
        return case_result

    def _evaluate_call(self, case: Case, call_result: CallResult) -> CaseResult:
        exercise, value = self.exercise, call_result.get("value")
        expected = exercise.get_expected_value(case)
        failure = CaseResult(case, call_result, False, expected)
        if "error" in call_result or (value is None and expected is not None):
            return failure
        if exercise.compare == Comparison.VALUE and not exercise.comparator(case, value, expected):
            return failure
        if violated := find_violated_property(exercise.properties, call_result, case):
            detail = self._format_call(case, format_variable("yours", value))
            return replace(failure, mistake=violated, detail=detail)
        return replace(failure, passed=True)

    def _format_call(self, case: Case, *extra_lines: str) -> str:
        arguments = zip(self.exercise.parameters, case.args, strict=False)
        return "\n".join([*(format_variable(name, arg) for name, arg in arguments), *extra_lines])

    def _find_violation(self, case_result: CaseResult) -> CheckResult | None:
        """Return a failure that does not depend on the return value, if the call had one."""
        name, call_result = self.exercise.name, case_result.call_result
        if call_result.get("error") == "NotImplementedError":
            return CheckResult(name, NOT_ATTEMPTED, f"It reached {call_result.get('where')}")
        # An instructor may check the model solution itself. Submitted, it fails the hidden check.
        is_model_solution = self.seed is None and call_result.get("module") == REFERENCE_MODULE
        if call_result.get("forbidden_calls") and not is_model_solution:
            return self._build_forbidden_call_result(case_result)
        if case_result.passed and call_result.get("changed") and self.part == "all":
            parameter = self.exercise.parameters[call_result["changed"][0]]
            line = f", at {call_result['changed_at']}" if call_result.get("changed_at") else "."
            return create_failure(name, INPUTS_CHANGED, f"It changed `{parameter}`{line}")
        return None

    def _build_forbidden_call_result(self, case_result: CaseResult) -> CheckResult:
        name, callee = self.exercise.name, case_result.call_result["forbidden_calls"][0]
        if not (case_result.passed and self._is_possible_comparison(case_result.case)):
            return create_failure(name, FORBIDDEN_CALL, f"It hands the job to {callee}.")
        detail = f"It calls {callee}. If that is only to compare, do it outside the function."
        failure = create_failure(name, FORBIDDEN_CALL, detail)
        return replace(failure, review_reason=COMPARISON_REVIEW_REASON)

    def _is_possible_comparison(self, case: Case) -> bool:
        """Return False if the function returns a wrong value when its forbidden calls do.

        An exception is inconclusive, because an assertion that both results agree raises too.
        """
        policy = replace(self.policy, perturb_arguments=True)
        basic_cases = [c for c in self.exercise.get_cases(self.seed) if c.topic == BASIC]
        for probe in dict.fromkeys([case, *basic_cases]):
            perturbed = self._run_case(probe, policy)
            if is_timeout(perturbed.call_result):
                break
            if not perturbed.passed and "error" not in perturbed.call_result:
                return False
        return True

    def _find_nondeterminism(self) -> CheckResult | None:
        first_result = self.case_results[0]
        for _ in range(REPEAT_COUNT if first_result.passed else 0):
            repeated = self._run_case(first_result.case, self.policy)
            if not repeated.passed:
                detail = repeated.detail or format_failure(self.exercise, repeated)
                return create_failure(self.exercise.name, NONDETERMINISTIC, detail)
        return None

    def _build_result(self) -> CheckResult:
        exercise, failure = self.exercise, self.failure
        if failure is None:
            detail = " on ordinary inputs" if self.part == "basics" else ""
            return CheckResult(exercise.name, detail=detail)
        return create_failure(
            exercise.name,
            self._diagnose_failure(FailureAnalysis(self.case_results)),
            failure.detail or format_failure(exercise, failure),
            build_comparison_data(exercise, failure),
        )

    def _diagnose_failure(self, analysis: FailureAnalysis) -> Mistake | None:
        exercise, violated = self.exercise, analysis.first_failure.mistake
        if violated is None:
            return diagnose_failure(exercise, analysis)
        if exercise.compare == Comparison.VALUE:
            return violated  # The value is correct, so no mutant explains the failure.
        results = analysis.relevant_results
        return find_matching_mistake(exercise.mistakes, results, exercise.comparator) or violated


class _RandomEvaluation(_Evaluation):
    """The evaluation of a function whose last parameter is a seed. A case takes two batches."""

    def _run_case(self, case: Case, policy: CallPolicy) -> CaseResult:
        seeds = distributions.generate_answer_seeds(case, self.seed)
        options = CallOptions(next(self.random_seeds), policy, seeds[:PROBE_SEED_COUNT])
        probe = self.caller(case.args, self.timeout, options)
        if "error" in probe or probe.get("forbidden_calls"):
            return self._evaluate_batch(case, probe, options.seed_arguments)
        predicted_seconds = probe["seconds"] * len(seeds) / PROBE_SEED_COUNT
        timeout = min(self.timeout + BATCH_TIMEOUT_FACTOR * predicted_seconds, MAX_TIMEOUT_SECONDS)
        batch = self.caller(case.args, timeout, CallOptions(next(self.random_seeds), policy, seeds))
        case_result = self._evaluate_batch(case, batch, seeds)
        if case_result.sample is None:
            return case_result
        for seed, first, second in zip(seeds, probe["value"], batch["value"], strict=False):
            if distributions.encode_outcome(first) != distributions.encode_outcome(second):
                lines = map(format_variable, ("seed", "first call", "again"), (seed, first, second))
                detail, mistake = self._format_call(case, *lines), distributions.SEED_IGNORED
                return replace(case_result, passed=False, mistake=mistake, detail=detail)
        if not case_result.passed:
            return case_result
        if difference := distributions.describe_sample_difference(
            self.exercise, case, case_result.sample
        ):
            return replace(case_result, passed=False, detail=self._format_call(case, difference))
        return case_result

    def _evaluate_batch(self, case: Case, batch: CallResult, seeds: Sequence[int]) -> CaseResult:
        """Test the properties of each distinct value in `batch`, and count the outcomes."""
        if "error" in batch:
            return self._evaluate_call(case, batch)
        pairs = zip(seeds, batch["value"], strict=True)
        for seed, value in {repr(value): (seed, value) for seed, value in pairs}.values():
            case_result = self._evaluate_call(case, {**batch, "value": value})
            if case_result.mistake:
                lines = format_variable("seed", seed), format_variable("yours", value)
                case_result = replace(case_result, detail=self._format_call(case, *lines))
            if not case_result.passed:
                break
        return replace(case_result, sample=distributions.count_outcomes(batch["value"]))

    def _find_nondeterminism(self) -> None:
        """`_run_case` has repeated the probe's seeds already."""

    def _diagnose_failure(self, analysis: FailureAnalysis) -> Mistake | None:
        exercise, failure = self.exercise, analysis.first_failure
        if failure.mistake is distributions.SEED_IGNORED:
            return failure.mistake
        if failure.value is None or analysis.topic != BASIC:
            # A mutant's value for one seed is no evidence, which leaves the error and the topic.
            by_topic = [Mistake(m.name, m.hint, topics=m.topics) for m in exercise.mistakes]
            mistake = diagnose_failure(replace(exercise, mistakes=by_topic), analysis)
            return mistake or failure.mistake
        samples = {result.case: result.sample for result in self.case_results if result.sample}
        if mistake := distributions.find_matching_mistake(exercise, samples) or failure.mistake:
            return mistake
        is_constant = all(len(sample) == 1 for sample in samples.values())
        return distributions.CONSTANT_RESULT if is_constant else None


def get_speed_warning(exercise: Exercise, function: Any) -> str:
    """Return a warning if `function` would be slow on the exercise's real data, or else ""."""
    if exercise.workload is None:
        return ""
    case, factor = exercise.workload()
    seconds = call_function(function, case.args, 0.2)["seconds"] * factor
    if seconds < SLOW_WARNING_SECONDS:
        return ""
    return (
        f"It is slow, though. That costs no points, and on small data it does not matter. On "
        f"80,000 points, expect {seconds:.0f} seconds or more: there, work on all rows at once."
    )
