import pytest

from kmeans_lab.instructor.reports.dollar_signs import LITERAL_DOLLAR_SIGN, escape_dollar_signs


@pytest.mark.parametrize(
    ("source", "expected_count"),
    [
        ("Ten lots cost $100,000, about 25% of the total,\nand one costs $10,000.", 2),
        ("From $5-$6.", 2),
        ("Either 5$ or 6$.", 2),
        ("| Lot |\n|---|\n| $5 |\n\n- $6 for $K$ lots", 2),
        ("$x^2$ and $$\n5 K\n$$", 0),
        ("`$5` or `$6`\n\n    $7 or $8\n\n```\n$9\n```", 0),
        ("[a](data/$5.csv) and https://example.org/$6", 0),
    ],
)
def test_escape_dollar_signs_changes_only_prices(source, expected_count):
    escaped = escape_dollar_signs(source)
    assert escaped.count(LITERAL_DOLLAR_SIGN) == expected_count
    assert escaped.replace(LITERAL_DOLLAR_SIGN, "$") == source
