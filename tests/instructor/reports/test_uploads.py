"""Test that each score and feedback page is matched to the correct roster entries."""

import csv

import pytest

from kmeans_lab.instructor.lms import moodle
from kmeans_lab.instructor.lms.adapter import FeedbackItem
from kmeans_lab.instructor.lms.rosters import read_roster
from kmeans_lab.instructor.reports import uploads
from kmeans_lab.instructor.reports.rows import GradeRow, flag_shared_accounts
from tests.instructor.helpers import write_files
from tests.instructor.lms.test_archives import GRADESCOPE_METADATA, group_files

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,blobs (8),Group
    Points Possible,,,,,20.00,
"Doe, Jo",201,007,jd,A,,Group_2
"Li, Al",202,008,al@example.org,A,,Group_2
"Wu, Cy",2,9,cw,A,,Owls
"Ray, Di",204,010,dr,A,EX,Owls
"""
NO_GROUPS = CANVAS.replace(",Group\n", ",Notes\n")
TEAMS = """\
Identifier,Full name,Group,Grade,Maximum Grade
Participant 5,Jo Doe,Team A,,20.00
Participant 6,Al Li,Team A,,20.00
Participant 7,Cy Wu,Team B,,20.00
Participant 9,Di Ray,Team B,,20.00
"""
NO_TEAMS = TEAMS.replace(",Group,", ",Status,")


class UploadScenario:
    """The upload for one roster and one archive, whose submissions score 11, 12 and so on."""

    def __init__(self, directory, roster, archive):
        roster, _ = read_roster(
            write_files(directory, {"r.csv": roster.encode()}) / "r.csv", "blobs", None
        )
        self.rows = [
            GradeRow(student, "graded", 11 + index, metadata=submission.metadata)
            for index, (student, submission) in enumerate(
                group_files(directory / "in", archive, True).items()
            )
        ]
        flag_shared_accounts(self.rows)
        self.mapping = uploads.match_roster(roster, self.rows)
        uploads.add_match_warnings(self.rows, [self.mapping])
        text = uploads.build_grade_upload(self.mapping, self.rows, 20, provisional=True).decode()
        self.headings, *lines = csv.reader(text.splitlines())
        column = self.headings.index(roster.headings[roster.column])
        self.uploaded = {line[0]: line[column] for line in lines if line[1]}
        self.missing = {
            row.student: row for row in uploads.build_missing_submission_rows([], [self.mapping])
        }
        self.members = {
            row.student: row.score for row in uploads.build_member_rows(self.rows, [self.mapping])
        }


def build_moodle_paths(*names):
    return [f"{name}_assignsubmission_file/a.ipynb" for name in names]


def test_moodle_team_matches_by_name_not_id(tmp_path):
    actual = UploadScenario(tmp_path, TEAMS, build_moodle_paths("Team A_7"))
    assert actual.uploaded == {"Participant 5": "11", "Participant 6": "11"}
    assert actual.members == {"Jo Doe": 11, "Al Li": 11} and set(actual.missing) == {
        "Cy Wu",
        "Di Ray",
    }


@pytest.mark.parametrize(
    "roster, archive",
    [
        (NO_TEAMS, build_moodle_paths("Team A_7")),
        (NO_TEAMS, build_moodle_paths("Jo Doe_7")),  # Another assignment's worksheet.
        (TEAMS.replace("m A", "m 1.1").replace("m B", "m 1-1"), build_moodle_paths("Team 11_3")),
        (CANVAS, ["anon_aB3xZ_901_a.ipynb"]),
        (CANVAS, ["owls_201_901_a.ipynb"]),  # The member is of another group.
        (CANVAS, ["bob_2_1_final.ipynb", "zed.ipynb"]),  # One odd name among plain ones.
        (CANVAS, ["bats_2_201_901_a.ipynb"]),  # Is the user 2 or 201?
        (CANVAS, ["ann_201_1_blobs.ipynb", "bob_202_1_blobs.ipynb"]),  # Numbers of another kind.
        (CANVAS, ["lial_201_901_a.ipynb"]),  # One student's name with another's number.
        (CANVAS, ["doejo_201_901_a.ipynb", "jd.ipynb"]),
        (CANVAS.replace("Li, Al", "Doe, Jo"), ["Jo Doe.ipynb"]),
    ],
)
def test_ambiguous_student_identity_is_flagged_and_not_uploaded(tmp_path, roster, archive):
    actual = UploadScenario(tmp_path, roster, archive)
    assert actual.uploaded == {}
    assert all(
        row.status == "review" and "not in the upload" in row.warnings[0] for row in actual.rows
    )


@pytest.mark.parametrize("name", ["Participant", "Wu Cy"])
@pytest.mark.parametrize("full_name", ["Participant 7", "Participant 7 (Cy Wu)", "Cy Wu"])
def test_moodle_participant_matches_by_id(tmp_path, name, full_name):
    actual = UploadScenario(
        tmp_path, NO_TEAMS.replace("Cy Wu", full_name), build_moodle_paths(f"{name}_7")
    )
    assert actual.uploaded == {"Participant 7": "11"}


def test_moodle_draft_submission_produces_warning(tmp_path):
    roster = NO_TEAMS.replace("Wu,Team B", "Wu,Draft (not submitted)")
    actual = UploadScenario(tmp_path, roster, build_moodle_paths("Cy Wu_7", "Di Ray_9"))
    draft, submitted = actual.rows
    assert "Draft" in draft.warnings[0] and submitted.warnings == []


def test_moodle_student_with_single_name_is_uploaded(tmp_path):
    roster = NO_TEAMS.replace("Cy Wu", ". Sari")
    actual = UploadScenario(tmp_path, roster, build_moodle_paths(". Sari_7"))
    assert actual.uploaded == {"Participant 7": "11"}


def test_moodle_feedback_omits_candidate_ids_of_team_without_submission(tmp_path):
    actual, messages = UploadScenario(tmp_path, TEAMS, build_moodle_paths("Team A_1")), []
    (row,) = actual.rows
    item = FeedbackItem(
        row.metadata, actual.mapping.matches[row.student], "f", bytes, bytes, messages.append
    )
    files = moodle.build_feedback_files([item], actual.mapping.roster_index)
    assert list(files) == ["Team A_1_assignsubmission_file/f.html"] and len(messages) == 2


def test_moodle_team_member_directories_match_individually(tmp_path):
    actual = UploadScenario(
        tmp_path, TEAMS, build_moodle_paths("Team A-Al Li_6", "Team A-Jo Doe_5")
    )
    assert actual.uploaded == {"Participant 6": "11", "Participant 5": "12"}


def test_canvas_group_column_scores_all_members(tmp_path):
    actual = UploadScenario(tmp_path, CANVAS, ["group_2_201_901_a.ipynb", "owls_2_902_a.ipynb"])
    assert (
        actual.uploaded == {"Doe, Jo": "11", "Li, Al": "11", "Wu, Cy": "12"} and not actual.missing
    )
    assert "Group" not in actual.headings  # Canvas would take it for a new assignment.


def test_canvas_group_without_column_scores_one_member(tmp_path):
    actual = UploadScenario(tmp_path, NO_GROUPS, ["group_2_201_901_a.ipynb"])
    assert actual.uploaded == {"Doe, Jo": "11"} and "Group column" in actual.rows[0].warnings[0]
    assert "may have a part" in actual.missing["Li, Al"].warnings[0]


def test_excused_student_is_not_uploaded(tmp_path):
    actual = UploadScenario(tmp_path / "1", CANVAS, ["raydi_204_901_a.ipynb"])
    assert actual.uploaded == {} and "excused" in actual.rows[0].notes[0]
    assert not UploadScenario(tmp_path / "2", CANVAS, ["jd.ipynb"]).missing["Ray, Di"].warnings


def test_canvas_quiz_submission_matches_by_user_id(tmp_path):
    actual = UploadScenario(tmp_path, CANVAS, ["doe_jo201_question_2_7001_blobs.ipynb"])
    assert actual.uploaded == {"Doe, Jo": "11"} and not actual.rows[0].warnings


def test_gradescope_submitters_match_canvas_roster(tmp_path):
    archive = {f"submission_{index}/blobs.ipynb": b"" for index in (31, 32)}
    actual = UploadScenario(
        tmp_path, CANVAS, archive | {"submission_metadata.yml": GRADESCOPE_METADATA.encode()}
    )
    scores = {row.student[:2]: f"{row.score}" for row in actual.rows}
    assert actual.uploaded == {
        "Doe, Jo": scores["jo"],
        "Li, Al": scores["al"],
        "Wu, Cy": scores["al"],
    }


@pytest.mark.parametrize(
    "directories, user_ids",
    [
        (["Team A_1", "Team B_2"], {1: 0, 5: 0, 6: 0, 2: 1, 7: 1, 9: 1}),
        # Some versions of Moodle read 7 as Team A, and others as a member of Team B.
        (["Team A_7", "Team B_2"], {5: 0, 6: 0, 2: 1, 9: 1}),
    ],
)
def test_moodle_team_feedback_targets_only_members(tmp_path, directories, user_ids):
    actual, messages = UploadScenario(tmp_path, TEAMS, build_moodle_paths(*directories)), []
    items = [
        FeedbackItem(
            row.metadata, actual.mapping.matches[row.student], "f", index, None, messages.append
        )
        for index, row in enumerate(actual.rows)
    ]
    files = moodle.build_feedback_files(items, actual.mapping.roster_index)
    assert {int(name.split("_")[1]): team for name, team in files.items()} == user_ids
    assert len(messages) == 6 - len(user_ids)


@pytest.mark.parametrize(("sis_user_id", "is_missing"), [("", False), ("011", True)])
def test_canvas_test_student_is_not_missing(tmp_path, sis_user_id, is_missing):
    roster = f'{NO_GROUPS}"Student, Test",205,{sis_user_id},4c96,A,,\n'
    actual = UploadScenario(tmp_path, roster, ["doejo_201_901_blobs.ipynb"])
    assert ("Student, Test" in actual.missing) == is_missing


def test_canvas_test_student_is_graded_after_submitting(tmp_path):
    roster = f'{NO_GROUPS}"Student, Test",205,,4c96,A,,\n'
    actual = UploadScenario(tmp_path, roster, ["studenttest_205_901_blobs.ipynb"])
    assert actual.uploaded == {"Student, Test": "11"}
