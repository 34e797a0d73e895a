import os
import tomllib
from pathlib import Path

import pytest

from kmeans_lab.checks import function_checks
from tests.checks.corpus import ANSWERS, define_function, run_hidden_check, run_visible_check
from tests.sampling import sample_for_default_run

HINTS = tomllib.loads((Path(__file__).parents[1] / "corpus/hints.toml").read_text())
SEEDS = int(os.environ.get("KMEANS_LAB_SEEDS", 1))


@pytest.fixture(params=sample_for_default_run(ANSWERS, step=31), ids=lambda answer: answer["id"])
def answer(request, monkeypatch):
    if HINTS.get(request.param["id"]) == "endless-loop":
        monkeypatch.setattr(function_checks, "BASE_TIMEOUT_SECONDS", 0.1)
    return request.param


def test_visible_check_produces_labelled_mistake(answer):
    result = run_visible_check(
        answer["function"], define_function(answer["function"], answer["code"])
    )
    expected = None if answer["right"] else HINTS.get(answer["id"], "unexplained")
    assert result.mistake == expected, str(result)


@pytest.mark.slow
def test_hidden_check_result_matches_expected_label(answer):
    name, code = answer["function"], answer["code"]
    for number in range(SEEDS):
        seed = f"course {number} {len(code) % 4}"
        passes = run_hidden_check(name, define_function(name, code), seed).passed
        if passes and HINTS.get(answer["id"]) == "round-limit":  # The longest run is only visible.
            passes = run_visible_check(name, define_function(name, code)).passed
        assert passes == answer["right"], seed


def test_majority_of_incorrect_answers_receive_specific_hint():
    wrong = {answer["id"] for answer in ANSWERS if not answer["right"]}
    assert HINTS.keys() <= wrong and len(HINTS) >= 0.8 * len(wrong)
