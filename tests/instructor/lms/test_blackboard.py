import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms import blackboard
from kmeans_lab.instructor.lms.rosters import build_upload, index_roster, read_roster
from tests.instructor.lms.test_archives import group_files
from tests.instructor.lms.test_rosters import parse_roster

GRADE_HEADING = "Blobs [Total Pts: 40 Score] |27"
ROSTER = f"""\
"Last Name","First Name","Username","Student ID","Last Access","Group",\
"Total [Total Pts: up to 40 Score] |25","{GRADE_HEADING}"
"Doé","Jo","jo_doe","007","","Owls","",""
"Doe","Al","al_doe","008","","Owls","","Needs Grading"
"""


def build_attempt(username, day, submitter=None):
    stem = f"Lab_1_{username}_attempt_2026-10-{day:02}-13-45-00"
    receipt = {f"{stem}.txt": f"Name: {submitter}\r\nAssignment: Lab_1\r\n".encode()}
    return {f"{stem}_my_work.ipynb": str(day).encode()} | (receipt if submitter else {})


def test_attempts_merge_into_one_submission_for_each_username(tmp_path):
    content = build_attempt("jo_doe", 10, "Jo Doé (jo_doe)") | build_attempt("jo_doe", 9)
    submissions = group_files(tmp_path, content | build_attempt("al_doe", 5), is_zip=True)
    assert set(submissions) == {"jo_doe", "al_doe"}
    actual = submissions["jo_doe"]
    assert (actual.files[0].name, actual.files[0].read()) == ("my_work.ipynb", b"10")
    assert (actual.metadata.name, actual.submitted_at) == ("Jo Doé", None)


def test_usernames_without_receipts_are_not_merged(tmp_path):
    assert len(group_files(tmp_path, build_attempt("jo_doe", 5) | build_attempt("al_doe", 6))) == 2


@pytest.mark.parametrize(
    "username, submitter, expected",
    [
        ("al_doe", "Al Roe (al_doe)", ["al_doe"]),
        ("Owls", "Owls", ["jo_doe", "al_doe"]),
        ("jodoe", "Jo Doé (jodoe)", []),
    ],
)
def test_match_submission_uses_exact_username_or_group(tmp_path, username, submitter, expected):
    (submission,) = group_files(tmp_path / "in", build_attempt(username, 5, submitter)).values()
    index = index_roster(parse_roster(tmp_path, ROSTER))
    match = blackboard.match_submission(submission.metadata, index)
    assert [entry.user_id for entry in match.entries] == expected


@pytest.mark.parametrize(
    "name, content",
    [
        ("gc.csv", ROSTER.encode("utf-8-sig")),
        ("gc.xls", ROSTER.replace(",", "\t").encode("utf-16")),
    ],
    ids=["csv", "xls"],
)
def test_upload_preserves_username_and_column_id(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    roster, messages = read_roster(tmp_path / name, "blobs", None)
    index = index_roster(roster)
    assert messages == []
    assert build_upload(roster, index, {index.entries[0]: 15}, 20).decode().splitlines() == [
        f"Last Name,First Name,Username,Student ID,{GRADE_HEADING}",
        "Doé,Jo,jo_doe,007,30",
    ]


@pytest.mark.parametrize(
    "text, column",
    [
        (ROSTER, "Total"),
        (ROSTER.replace("40 Score] |27", "40 Percentage] |27"), None),
        (ROSTER.replace("Blobs", "Blobs quiz"), None),
    ],
)
def test_read_roster_rejects_calculated_percentage_and_inexact_columns(tmp_path, text, column):
    with pytest.raises(UserError):
        parse_roster(tmp_path, text, column)
