import csv
import json

import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import open_course, storage
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.lms import get_sections
from kmeans_lab.instructor.lms.rosters import (
    load_roster_indexes,
    load_rosters,
    read_roster,
    save_roster,
)
from tests.instructor.helpers import (
    SubmissionBuilder,
    read_grades,
    run_cli,
    set_manual_grade,
    unpack_stored_course,
    write_files,
)

CANVAS = """\
\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Essay (7),Blobs (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,100.00,(read only)
"Doe, Jo",11,001,jd1,A,9,,90
"Doe, Jo",12,002,jd2,A,8,,80
"Away, Al",13,003,aa,A,7,,70
"""
MOODLE = """\
Identifier;Full name;Status;Grade;Maximum Grade;Feedback comments
Participant 5;Zoë Li;Submitted;;10,00;
"""


@pytest.mark.slow
def test_report_populates_upload_files_from_rosters(course, tmp_path):
    files = {
        "doejo_11_1_a.ipynb": SubmissionBuilder(course),
        "doejo_LATE_12_2_a.ipynb": SubmissionBuilder(course).set_source("run_kmeans", ""),
        "Zoë Li_5_assignsubmission_file/a.ipynb": SubmissionBuilder(course),
    }
    write_files(tmp_path, {"canvas.csv": CANVAS.encode(), "moodle.csv": MOODLE.encode()})
    run_cli(
        "grade",
        course.root,
        "blobs",
        write_files(tmp_path / "in", files),
        "--roster",
        tmp_path / "canvas.csv",
    )

    def read_upload(kind):
        return list(
            csv.reader(
                (course.root / f"grades/blobs-{kind}.csv").read_text(encoding="utf-8").splitlines()
            )
        )

    assert len(read_upload("canvas")) == 2  # No written answer is graded yet.
    assert (
        read_grades(course)["Away, Al"]["status"] == "missing"
        and "Late" in read_grades(course)["doejo_12"]["note"]
    )
    set_manual_grade(course, "doejo_11", 2)
    run_cli("report", course.root, "blobs")
    assert read_upload("canvas")[0][-2:] == ["Section", "Blobs (8)"]
    assert read_upload("canvas")[2:] == [["Doe, Jo", "11", "001", "jd1", "A", "100"]]
    run_cli("report", course.root, "blobs", "--roster", tmp_path / "moodle.csv", "--provisional")
    assert read_upload("canvas")[3][-1] == "65" and read_upload("moodle")[1][:4] == [
        "Participant 5",
        "Zoë Li",
        "Submitted",
        "9",
    ]


def parse_roster(directory, text, column=None):
    return read_roster(write_files(directory, {"r.csv": text.encode()}) / "r.csv", "blobs", column)[
        0
    ]


@pytest.mark.parametrize("column", ["Lab 1", "lab 1 (12)"])
def test_read_roster_matches_column_by_full_title(tmp_path, column):
    text = "Student,ID,Lab 1 prep (11),Lab 1 (12),Lab 10 (13)\nPoints Possible,,1,20,5\nJo,7,,,\n"
    assert parse_roster(tmp_path, text, column).max_score == 20
    with pytest.raises(ValueError, match="Which column"):
        parse_roster(tmp_path, text.replace("Lab 1 ", "Essay "), column)


@pytest.mark.parametrize("points", ['"1,000.00"', '"1.000,00"', "1000"])
def test_read_roster_parses_localized_points_possible(tmp_path, points):
    assert parse_roster(tmp_path, CANVAS.replace("100.00", points)).max_score == 1000


@pytest.mark.parametrize(
    "text",
    [
        CANVAS.replace("    Points Possible,,,,,10.00,100.00,(read only)\n", ""),
        CANVAS.replace("100.00", "0.00"),
        MOODLE.replace("Maximum Grade", "Scale"),
    ],
)
def test_read_roster_rejects_missing_max_score(tmp_path, text):
    with pytest.raises(ValueError, match="is out of"):
        parse_roster(tmp_path, text)


def test_read_roster_accepts_split_name_columns(tmp_path):
    text = "LastName,FirstName,ID,Section,blobs (8)\nPoints Possible,,,,40\nDoe,Jo,11,A,\n"
    roster = parse_roster(tmp_path, text)
    assert (roster.kind, roster.rows, roster.max_score) == (
        "canvas",
        [["Doe", "Jo", "11", "A", ""]],
        40,
    )


def test_read_roster_drops_moodle_feedback_comments(tmp_path):
    assert parse_roster(tmp_path, MOODLE).headings == MOODLE.split(";Feedback")[0].split(";")


@pytest.mark.parametrize(
    "heading",
    ["Blobs reading quiz (76)", "K-means blobs (76)", "Quiz: blobs (76)", "blobs 2（76）"],
)
def test_read_roster_requires_column_for_inexact_title(tmp_path, heading):
    text = f"Student,ID,{heading}\nPoints Possible,,5\nJo,7,2\n"
    with pytest.raises(UserError, match="--column"):
        parse_roster(tmp_path, text)
    roster = parse_roster(tmp_path, text, heading)
    assert roster.headings[roster.column] == heading


@pytest.mark.parametrize("headings", ["blobs (8),Blobs (9)", "Essay,blobs [8]"])
def test_read_roster_requires_column_for_duplicate_or_unknown_heading(tmp_path, headings):
    with pytest.raises(UserError, match="--column"):
        parse_roster(tmp_path, f"Student,ID,{headings}\nPoints Possible,,5,5\nJo,7,,\n")


@pytest.mark.parametrize("heading", ["blobs（8）", "Ｂｌｏｂｓ\u3000（８）", "BLOBS\xa0(8)"])
def test_read_roster_normalizes_heading_and_preserves_its_spelling(tmp_path, heading):
    roster = parse_roster(tmp_path, f"Student,ID,{heading}\nPoints Possible,,40\nJo,7,\n")
    assert (roster.headings[roster.column], roster.max_score) == (heading, 40)


def test_read_roster_matches_only_moodle_assignment_items_by_default(tmp_path):
    text = "First name,Email address,Quiz: blobs (Real),Assignment: blobs (Real)\nJo,j@x.org,1,2\n"
    assert parse_roster(tmp_path, text).headings[-1] == "Assignment: blobs (Real)"
    text = text.replace("Assignment: blobs", "Assignment: taxi")
    with pytest.raises(UserError, match="--column"):
        parse_roster(tmp_path, text)
    assert parse_roster(tmp_path, text, "blobs").headings[-1] == "Quiz: blobs (Real)"


@pytest.mark.parametrize(
    ("encoding", "codec", "names"),
    [
        ("cp1251", "cp1251", ["Иванова, Мария", "Петров, Сергей"]),
        ("shift_jis", "shift_jis", ["山田, さくら", "佐藤, 太郎"]),
        ("gbk", "gb18030", ["王, 小明", "张, 伟"]),
    ],
)
def test_save_roster_reports_legacy_encoding(course, tmp_path, encoding, codec, names):
    rows = "".join(f'"{name}",{index},\n' for index, name in enumerate(names, 11))
    text = f"Student,ID,blobs (8)\nPoints Possible,,20\n{rows}"
    (path := tmp_path / "roster.csv").write_bytes(text.encode(encoding))
    assignment = load_assignment(course, "blobs")
    (message,) = save_roster(assignment, path, None)
    assert codec in message
    (roster,) = load_rosters(assignment)
    assert [row[0] for row in roster.rows] == names
    assert save_roster(assignment, path, None, encoding) == []
    assert load_rosters(assignment) == [roster]


def test_save_roster_writes_stored_keys(course, tmp_path):
    (path := tmp_path / "roster.csv").write_text(
        "Student,ID,blobs (8)\nPoints Possible,,20\nJo,7,\n"
    )
    assignment = load_assignment(course, "blobs")
    assert save_roster(assignment, path, None) == []
    stored_path = storage.get_records_directory(assignment) / "rosters/canvas.json"
    assert json.loads(stored_path.read_bytes()) == {
        "kind": "canvas",
        "headings": ["Student", "ID", "blobs (8)"],
        "rows": [["Jo", "7", ""]],
        "column": 2,
        "out_of": 20,
    }


def test_read_roster_accepts_ids_saved_as_floats(tmp_path):
    roster = parse_roster(tmp_path, "Student,ID,blobs (8)\nPoints Possible,,20\nJo,70.0,\n")
    assert roster.rows == [["Jo", "70", ""]]


COURSE_ROSTER = "Student,ID,Section,Lab 1 (8),{} (9)\nPoints Possible,,,20,50\nJo,7,A,,\n"


def store_roster(assignment, directory, text, column=None):
    return save_roster(
        assignment, write_files(directory, {"r.csv": text.encode()}) / "r.csv", column
    )


def list_grade_columns(assignment):
    return [(r.headings[r.column], len(r.rows)) for r in load_rosters(assignment)]


def test_roster_applies_to_every_assignment_and_preserves_chosen_column(course, tmp_path):
    blobs, taxi = (load_assignment(course, name) for name in ("blobs", "taxi"))
    store_roster(blobs, tmp_path, COURSE_ROSTER.format("Taxi"), "Lab 1")
    assert list_grade_columns(taxi) == [("Taxi (9)", 1)] and save_roster(taxi, None, None) == []
    store_roster(taxi, tmp_path, COURSE_ROSTER.format("Taxi") + "Al,8,B,,\n")
    assert list_grade_columns(blobs) == [("Lab 1 (8)", 2)]
    store_roster(taxi, tmp_path, COURSE_ROSTER.format("Taxi").replace("Lab 1", "blobs"))
    assert list_grade_columns(blobs) == [("Lab 1 (8)", 1)]


def test_stored_roster_without_exact_column_requires_column_option(course, tmp_path):
    blobs, taxi = (load_assignment(course, name) for name in ("blobs", "taxi"))
    with pytest.raises(UserError, match="--roster"):
        save_roster(taxi, None, "Taxi quiz")
    store_roster(blobs, tmp_path, COURSE_ROSTER.format("Taxi quiz"), "Lab 1")
    (message,) = save_roster(taxi, None, None)
    assert "--column" in message and load_rosters(taxi) == []
    assert [len(index.entries) for index in load_roster_indexes(course, "taxi")] == [1]
    assert save_roster(taxi, None, "Taxi quiz") == []
    assert list_grade_columns(taxi) == [("Taxi quiz (9)", 1)]


def test_proposed_column_is_replaced_by_lms_created_column(course, tmp_path):
    blobs, taxi = (load_assignment(course, name) for name in ("blobs", "taxi"))
    store_roster(blobs, tmp_path, "Student,ID,Section\nJo,7,A\n")
    assert list_grade_columns(blobs) + list_grade_columns(taxi) == [("blobs", 1), ("taxi", 1)]
    store_roster(taxi, tmp_path, COURSE_ROSTER.format("Taxi").replace("Lab 1", "Blobs"))
    assert list_grade_columns(blobs) == [("Blobs (8)", 1)]


def test_moodle_worksheet_shares_only_student_names_across_assignments(course, tmp_path):
    store_roster(load_assignment(course, "blobs"), tmp_path, MOODLE)
    assert load_rosters(load_assignment(course, "taxi")) == []
    (index,) = load_roster_indexes(course, "taxi")
    assert [(entry.name, entry.user_id) for entry in index.entries] == [("Zoë Li", "")]


def test_stored_roster_sections_apply_to_every_assignment(tmp_path):
    course = open_course(unpack_stored_course(tmp_path, course_format=2))
    blobs, taxi = (load_assignment(course, name) for name in ("blobs", "taxi"))
    assert len(load_rosters(blobs)) == 1 and load_rosters(taxi) == []
    assert get_sections(taxi) == {"onestudent_11": "A", "twostudent_12": "B"}


@pytest.mark.parametrize(
    ("heading", "expected_count"), [("Blobs quiz (7)", 0), ("Blobs (8)", 1), ("Lab 1 (9)", 1)]
)
def test_column_that_version_2_may_have_guessed_gets_no_upload(course, heading, expected_count):
    assignment = load_assignment(course, "blobs")
    stored = {"kind": "canvas", "headings": ["Student", "ID", heading], "rows": [], "column": 2}
    files = {"rosters/canvas.json": json.dumps(stored | {"out_of": 20}).encode()}
    write_files(storage.get_records_directory(assignment), files)
    assert len(load_rosters(assignment)) == expected_count
    export = write_files(course.root, {"r.csv": CANVAS.encode()}) / "r.csv"
    save_roster(load_assignment(course, "taxi"), export, "Essay")
    (roster,) = load_rosters(assignment)
    assert roster.headings[roster.column] != "Blobs quiz (7)"
