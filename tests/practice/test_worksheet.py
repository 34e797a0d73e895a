import pytest

from kmeans_lab import hand_problem
from kmeans_lab.practice.mistakes import FIELD_MISTAKES
from kmeans_lab.practice.solution import Solution
from kmeans_lab.practice.worksheet import DEFAULT_HINTS, Worksheet

# Seed 0 has A (4, 5), B (6, 1), C (9, 2), D (6, 7), E (2, 9), F (9, 3). Its centroids start at
# (7, 4) and (5, 3), take C, D, F and A, B, E, and move to (8, 4) and (4, 5).
SOLUTION = Solution(hand_problem(0))
MISTAKEN_ENTRIES = [
    ("distance-0-3-1", "5", "manhattan"),  # D to (5, 3): 1 + 4.
    ("distance-0-4-1", "3", "no-square"),  # E to (5, 3): -3 + 6.
    ("distance-0-2-1", "9", "summed-before-squaring"),  # C to (5, 3): (4 - 1)².
    ("distance-0-0-0", "3.16", "root-taken"),  # A to (7, 4): the root of 10.
    ("cluster-0-0", "0", "farthest"),
    ("cluster-0-1", "2", "counts-from-one"),
    ("centroid-0-0-0", "12", "divided-by-k"),  # (9 + 6 + 9) / 2.
    ("centroid-0-0-0", "7.75", "old-centroid-counted"),  # (9 + 6 + 9 + 7) / 4.
    ("centroid-0-1-0", "17/4", "old-centroid-counted"),  # (4 + 6 + 2 + 5) / 4.
    ("centroid-0-0-0", "7", "centroids-unmoved"),
    ("centroid-0-0-0", "9", "median-for-mean"),
    ("centroid-0-0-0", "24", "not-divided"),
    ("centroid-0-0-0", "4", "divided-by-all"),
    ("centroid-0-0-0", "6", "wrong-divisor"),
    ("distance-0-4-0", "25", "one-column"),
    ("distance-1-4-0", "50", "old-centroids-used"),  # E to (7, 4), not to (8, 4).
    ("cluster-1-1", "1", "old-centroids-used"),
]


def advance_to_field(name, solution=SOLUTION):
    """Return a worksheet that is correct up to the stage with that field, and the field."""
    worksheet = Worksheet(solution)
    for stage in solution.build_stages():
        if found := [field for field in stage if field.name == name]:
            return worksheet, found[0]
        for field in stage:
            worksheet.set_entry(field.name, str(field.answer))
    raise LookupError(name)


def get_hint_for_entry(name, text, solution=SOLUTION):
    worksheet, field = advance_to_field(name, solution)
    worksheet.set_entry(name, text)
    return worksheet.get_hint(field)


def get_mistake_hint(name, mistake):
    return next(
        s.mistake.hint
        for s in FIELD_MISTAKES
        if s.mistake.name == mistake and name.startswith(s.kind)
    )


@pytest.mark.parametrize(("name", "text", "mistake"), MISTAKEN_ENTRIES)
def test_each_mistake_receives_mistake_specific_hint(name, text, mistake):
    assert get_hint_for_entry(name, text) == get_mistake_hint(name, mistake)


def test_ties_and_empty_clusters_have_hints():
    assert "A tie goes to" in get_hint_for_entry(
        "cluster-1-1", "1", Solution(hand_problem(0, tie=True))
    )
    empty = Solution(hand_problem(0, empty_cluster=True))
    assert "stays where it is" in get_hint_for_entry("centroid-0-0-0", "0", empty)


def test_unrecognized_entry_receives_default_hint():
    assert get_hint_for_entry("distance-0-0-0", "11").startswith("Not 11. Take the gap")
    assert get_hint_for_entry("changes-1", "0").startswith("Not 0. Go down the table")


@pytest.mark.parametrize("text", ["10", " 10 ", "10.0", "10,0", "+10", "20/2", "10.", "１０"])
def test_correct_entry_is_accepted_in_any_number_format(text):
    worksheet, field = advance_to_field("distance-0-0-0")
    worksheet.set_entry(field.name, text)
    assert worksheet.is_field_correct(field) and worksheet.get_hint(field) == ""


@pytest.mark.parametrize("text", ["ten", "1 0", "1/0", "1e999999999", "nan", "<b>", "9" * 5000])
def test_non_numeric_entry_receives_format_hint(text):
    assert get_hint_for_entry("distance-0-0-0", text).startswith("Write one number")


def test_question_mark_input_returns_explanation():
    assert get_hint_for_entry("distance-0-0-0", "?") == "(4 − 7)² + (5 − 4)² = 9 + 1 = 10."
    assert get_hint_for_entry("centroid-0-0-0", "?") == "(9 + 6 + 9) / 3 = 8."


def test_set_entry_ignores_fields_outside_current_stage():
    worksheet, field = advance_to_field("centroid-0-0-0")
    worksheet.set_entry("distance-0-0-0", "99")
    worksheet.set_entry("distance-1-0-0", "17")
    assert field in worksheet.current_fields and len(worksheet.entries) == 18


@pytest.mark.parametrize(("name", "text"), [("distance-0-3-1", "5"), ("cluster-0-0", "0")])
def test_correct_entries_exclude_mistake_diagnosis(name, text):
    worksheet, field = advance_to_field(name)
    for other in worksheet.current_fields:
        worksheet.set_entry(other.name, text if other == field else str(other.answer))
    assert DEFAULT_HINTS[field.kind] in worksheet.get_hint(field)
