"""Parse the tables that an LMS exports, and write CSV files with formulas escaped."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kmeans_lab.datasets.grid import normalize_heading
from kmeans_lab.datasets.number_parsing import parse_number
from kmeans_lab.errors import UserError

Row = Sequence[str | float | None]
# The heading of a grade item: "Lab 1 (4711)" in Canvas, "Assignment: Lab 1 (Real)" in Moodle.
GRADE_ITEM_PATTERN = re.compile(r"(?P<title>.*?)\s*\(\s*(?P<id>\d+|real)\s*\)", re.I | re.DOTALL)


@dataclass(frozen=True)
class Table:
    """The header and data rows of an exported file, as text."""

    file_name: str
    headings: list[str]
    rows: list[list[str]]

    @cached_property
    def normalized_headings(self) -> list[str]:
        return [normalize_heading(heading) for heading in self.headings]

    def find_grade_column(
        self,
        assignment: str,
        column: str | None,
        item_pattern: re.Pattern[str] = GRADE_ITEM_PATTERN,
    ) -> int | None:
        """Return the index of the grade column, or None if the table has no grade items.

        Only an exact match counts, apart from case, spacing and what the LMS adds to a title.

        Args:
            assignment: The assignment's name, which is the default title.
            column: The heading or title that the instructor specified.
            item_pattern: Matches the heading of a grade item, and has the group `title`.

        Raises:
            UserError: If no grade item matches, or several do.
        """
        expected = normalize_heading(column or assignment)
        titles = {
            i: _parse_titles(heading, item_pattern, bool(column))
            for i, heading in enumerate(self.headings)
        }
        matches = [
            i for i, heading in enumerate(self.normalized_headings) if heading == expected
        ] or [i for i in titles if expected in titles[i]]
        if len(matches) == 1:
            return matches[0]
        candidates = matches or [
            i for i in titles if titles[i] or expected in self.normalized_headings[i]
        ]
        if candidates or column:
            raise UserError(
                f"Which column is for {assignment}? {self.file_name} has {len(matches)} columns "
                f"called {column or assignment!r}. Give --column, with one of "
                f"{[self.headings[i] for i in candidates] or self.headings}."
            )
        return None

    def select_columns(self, names: Iterable[str], column: int | None, new_heading: str) -> Table:
        """Return a table with the columns in `names`, followed by the grade column.

        Args:
            names: Normalized headings.
            column: The index of the grade column, or None to append an empty one.
            new_heading: The heading of an appended column.
        """
        indices = [
            i for i, name in enumerate(self.normalized_headings) if name in names and i != column
        ]
        heading = new_heading if column is None else self.headings[column]
        return Table(
            self.file_name,
            [self.headings[i] for i in indices] + [heading],
            [
                [row[i] for i in indices] + ["" if column is None else row[column]]
                for row in self.rows
            ],
        )

    def parse_max_score(self, text: str, column: int, location: str) -> float:
        """Return a column's maximum score, or raise UserError unless it is a positive number.

        Args:
            text: The cell that states the maximum.
            column: The index of the grade column.
            location: A description of that cell, for the error message.
        """
        if (max_score := parse_number(text)) and max_score > 0:
            return max_score
        raise UserError(
            f"{self.file_name} does not say what {self.headings[column]!r} is out of: its "
            f"{location} {f'holds {text!r}' if text else 'is missing or empty'}. It needs an "
            "unambiguous number above 0, such as 1000 or 12.50. Give the assignment points in the "
            "LMS, and export it again."
        )


def _parse_titles(
    heading: str, item_pattern: re.Pattern[str], is_any_activity_allowed: bool
) -> set[str]:
    """Return the normalized titles of a grade item, or an empty set for any other `heading`."""
    if not (match := item_pattern.fullmatch(unicodedata.normalize("NFKC", heading))):
        return set()
    titles = {match["title"]}
    # Moodle prefixes the activity type. "Quiz: blobs" is not the assignment "blobs".
    activity, _, title = match["title"].partition(":")
    is_moodle_item = match.groupdict().get("id", "").lower() == "real"
    if is_moodle_item and (is_any_activity_allowed or activity.lower() == "assignment"):
        titles.add(title)
    return set(map(normalize_heading, titles))


def _format_cell(value: str | float | None) -> str:
    """Return `value` as text, escaped so that no spreadsheet evaluates it as a formula.

    >>> [_format_cell(value) for value in ("=1+1", "Smith, Jr.", 2.50, None)]
    ["'=1+1", 'Smith, Jr.', '2.5', '']
    """
    if isinstance(value, str):
        return f"'{value}" if re.match(r"\s*[=+@-].", value, re.DOTALL) else value
    return "" if value is None else f"{round(value, 4):.10g}"


def serialize_csv(rows: Iterable[Row]) -> bytes:
    """Return `rows` as UTF-8 CSV, with formulas escaped."""
    text = io.StringIO()
    csv.writer(text).writerows([_format_cell(value) for value in row] for row in rows)
    return text.getvalue().encode()
