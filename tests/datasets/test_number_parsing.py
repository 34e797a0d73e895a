import random

import pytest

from kmeans_lab.datasets import parse_number


@pytest.mark.parametrize("text", ["", "-", "1,000", "1.000", "1,2,3", "4O", "10²", "nan"])
def test_parse_number_rejects_invalid_or_ambiguous_text(text):
    assert parse_number(text) is None


def test_parse_number_uses_explicit_decimal_separator():
    assert (parse_number("1,125", ","), parse_number("1,125", ".")) == (1.125, 1125)


@pytest.mark.parametrize("separators", [",.", ".,", " ,", "'.", "\u202f,"])
def test_parse_number_round_trips_localized_numbers(separators):
    rng = random.Random(0)
    for _ in range(100):
        expected = round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 9), 2)
        text = f"{expected:,.2f}".translate(str.maketrans(",.", separators))
        assert parse_number(text) == expected
