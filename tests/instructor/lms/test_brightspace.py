import zipfile

import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms import brightspace
from kmeans_lab.instructor.lms.adapter import FeedbackItem
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.rosters import build_upload, index_roster
from tests.instructor.helpers import (
    SubmissionBuilder,
    build_zip,
    read_grades,
    run_cli,
    write_files,
)
from tests.instructor.lms.test_archives import group_files
from tests.instructor.lms.test_rosters import parse_roster

GRADE_HEADING = "Blobs Points Grade <Numeric MaxPoints:40 Weight:5>"
ROSTER = f"""\
OrgDefinedId,Username,Last Name,First Name,Email,Sections,\
Blobs quiz Points Grade <Numeric MaxPoints:5>,{GRADE_HEADING},End-of-Line Indicator
#007,#jd,Doe,Jo,jo@example.org,A,3,,#
#008,#al1,Li,Al,al1@example.org,B,4,,#
#009,#al2,Li,Al,al2@example.org,B,5,,#
"""


@pytest.mark.parametrize(
    "earlier, later",
    [
        ("Oct 5, 2026 945 AM", "Oct 5, 2026 145 PM"),
        ("Sep 30, 2026 1205 AM", "Sep 30, 2026 105 AM"),
        ("Sep 30, 2026 11_59 PM", "Oct 1, 2026 12_01\u202fAM"),
        ("9 October, 2026 2359", "10 October, 2026 0001"),
    ],
)
@pytest.mark.parametrize("separator", ["/", " - "])
def test_attempts_merge_into_one_submission_with_last_files(tmp_path, earlier, later, separator):
    content = {
        f"11-5 - Jo Doe - {time}{separator}a - b.ipynb": time.encode() for time in (later, earlier)
    }
    content |= {f"12-5 - al1 - Al Li - {later}{separator}c.ipynb": b"", "index.html": b""}
    submissions = group_files(tmp_path, content, is_zip=True)
    assert set(submissions) == {"Jo Doe_11", "Al Li_12"}
    actual = submissions["Jo Doe_11"]
    assert [(file.name, file.read()) for file in actual.files] == [("a - b.ipynb", later.encode())]
    assert len(actual.previous_files) == 1 and actual.submitted_at is None


def test_attempts_with_ambiguous_dates_are_all_candidates(tmp_path):
    paths = [f"11-5 - Jo Doe - {date} 1345/a.ipynb" for date in ("05.10.2026", "06.09.2026")]
    (submission,) = group_files(tmp_path, paths).values()
    assert len(submission.files) == 2 and submission.metadata.upload_number == 0


@pytest.mark.parametrize(
    "name, expected",
    [
        ("Jo Doe", ["jd"]),
        ("Doe, Jo", ["jd"]),
        ("al2 - Al Li", ["al2"]),
        ("Al Li", []),
        ("jd - Al Li", []),
        ("Cy Wu", []),
    ],
)
def test_match_submission_requires_one_consistent_row(tmp_path, name, expected):
    index = index_roster(parse_roster(tmp_path, ROSTER))
    match = brightspace.match_submission(SubmissionMetadata(name, "brightspace", "7"), index)
    assert [entry.student_id for entry in match.entries] == expected


def test_upload_has_only_key_columns_scaled_grade_and_end_of_line_indicator(tmp_path):
    index = index_roster(roster := parse_roster(tmp_path, ROSTER))
    assert build_upload(roster, index, {index.entries[0]: 15}, 20).decode().splitlines() == [
        f"OrgDefinedId,Username,{GRADE_HEADING},End-of-Line Indicator",
        "#007,#jd,30,#",
    ]
    assert [entry.section for entry in index.entries] == ["A", "B", "B"]


@pytest.mark.parametrize(
    "old, new, expected",
    [("Blobs Points", "Lab Points", "--column"), ("Last Name", "Notes", "Last Name")],
)
def test_read_roster_rejects_export_without_column_or_names(tmp_path, old, new, expected):
    with pytest.raises(UserError, match=expected):
        parse_roster(tmp_path, ROSTER.replace(old, new))


def test_feedback_directory_has_ids_of_downloaded_entry():
    entries = ["11-5 - Jo Doe - Oct 5, 2026 145 PM - a.ipynb", ""]
    items = [
        FeedbackItem(SubmissionMetadata(entry=entry), None, "page", bytes, bytes, print)
        for entry in entries
    ]
    assert list(brightspace.build_feedback_files(items, None)) == ["11-5 - Jo Doe/page.html"]


@pytest.mark.slow
def test_grade_writes_upload_and_feedback_for_last_attempt(course, tmp_path):
    files = {
        "11-5 - Jo Doe - Oct 5, 2026 945 AM/a.ipynb": SubmissionBuilder(course, solved=False),
        "11-5 - Jo Doe - Oct 5, 2026 145 PM/a.ipynb": SubmissionBuilder(course),
        "index.html": b"<html>",
    }
    write_files(tmp_path, {"class.zip": build_zip(files), "r.csv": ROSTER.encode()})
    options = "--roster", tmp_path / "r.csv", "--provisional"
    run_cli("grade", course.root, "blobs", tmp_path / "class.zip", *options)
    statuses = {student: row["status"] for student, row in read_grades(course).items()}
    assert statuses == {"Jo Doe_11": "graded", "Al Li": "missing"}
    upload = (course.root / "grades/blobs-brightspace.csv").read_text(encoding="utf-8")
    assert upload.splitlines()[1:] == ["#007,#jd,36,#"]
    with zipfile.ZipFile(course.root / "grades/blobs-brightspace-feedback.zip") as archive:
        assert archive.namelist() == ["11-5 - Jo Doe/blobs-feedback.html"]
