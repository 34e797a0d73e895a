"""Each known mistake's mutants are diagnosed as that mistake."""

import re

import pytest

from kmeans_lab import KMeansStepper
from kmeans_lab.checks.catalog import get_known_mistakes, get_variable_checks
from kmeans_lab.checks.examples import MAX_EXAMPLE_LENGTH, format_example, replay
from kmeans_lab.checks.execution import call_function
from kmeans_lab.checks.function_checks import evaluate_function
from tests.checks.corpus import EXERCISES

# Results alone cannot tell these from another mistake. The corpus has real answers for them.
INDISTINGUISHABLE = {
    ("closest_centroid_index", "argmin-axis"),
    ("closest_centroid_index", "minimum-not-reset"),
    ("run_kmeans", "start-reused"),
}


@pytest.mark.parametrize("name", EXERCISES)
def test_first_mutant_diagnosis_matches_injected_mistake(name):
    exercise, missed = EXERCISES[name], {}
    for mistake in exercise.mistakes:
        if mistake.mutants and (name, mistake.name) not in INDISTINGUISHABLE:

            def call_unmonitored_function(args, timeout, options, mutant=mistake.mutants[0]):
                return call_function(mutant, args, timeout)

            found = evaluate_function(exercise, "all", call_unmonitored_function).mistake
            if found != mistake.name:
                missed[mistake.name] = found
    assert missed == {}


def test_mistakes_with_same_name_have_same_hint():
    for owner in (*EXERCISES.values(), *get_variable_checks().values()):
        assert all(get_known_mistakes()[m.name].hint == m.hint for m in owner.mistakes)


def test_format_example_contains_expected_and_mutant_results():
    text = format_example(EXERCISES["run_kmeans"], "empty-nan")
    assert "expected = [[" in text and "nan" in text.split("this mistake =")[1]
    assert "expected" in format_example(EXERCISES["assign_clusters"], "two-dimensions-only")
    assert format_example(None, "no such mistake") == ""


@pytest.mark.parametrize(
    "mistake", ["farthest", "ties-to-last", "empty-moved", "integer-truncation"]
)
def test_replay_stops_stepper_at_first_difference(mistake):
    arguments = replay(mistake)
    stepper = KMeansStepper(**arguments)
    assert stepper.step > 0 == KMeansStepper(arguments["points"], init=arguments["init"]).step


def test_replay_returns_none_for_loop_mistake():
    assert replay("round-limit") is None


def test_iteration_limit_example_has_bounded_length_and_decimal_precision():
    text = format_example(EXERCISES["run_kmeans"], "round-limit")
    assert len(text) <= MAX_EXAMPLE_LENGTH and not re.search(r"\.\d{4}", text)
    expected, mistaken = (line.partition(" = ")[2] for line in text.splitlines()[-2:])
    assert expected != mistaken
