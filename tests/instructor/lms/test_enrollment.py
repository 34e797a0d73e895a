"""Test which submissions are linked to one person, without a course."""

import random

import pytest

from kmeans_lab.instructor.lms.adapter import SubmissionArchive
from kmeans_lab.instructor.lms.archives import group_files_by_student
from kmeans_lab.instructor.lms.enrollment import Enrollment
from kmeans_lab.instructor.lms.files import SubmittedFile
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.rosters import index_roster
from tests.instructor.lms.test_rosters import parse_roster

CANVAS = """\
Student,ID,SIS Login ID,blobs (8),Group
Points Possible,,,20,
"Doe, Jo",11,jo@example.org,,Owls
"Li, Al",12,al,,Owls
"""
BRIGHTSPACE = "Username,Last Name,First Name,End-of-Line Indicator\n#jd,Doe,Jo,#\n"
MOODLE = "First name,Last name,Email address\nJo,Doe,jo@example.org\n"
ATTEMPT = "{}-5 - Jo Doe - Oct 5, 2026 145 PM/a.ipynb"


def build_enrollment(directory, roster=None):
    indexes = [index_roster(parse_roster(directory, roster))] if roster else []
    return Enrollment({"blobs": {}, "taxi": {}}, {"blobs": indexes, "taxi": indexes})


def add_archive(enrollment, assignment, *paths):
    """Store the metadata of an archive with `paths`, and return the student id of each path."""
    files = [SubmittedFile(tuple(path.split("/")), 0, (0,), 0, path.encode) for path in paths]
    stored = enrollment.metadata[assignment]
    submissions = group_files_by_student(
        files, SubmissionArchive({}, assignment, [], stored), True, enrollment
    )
    stored |= {student: submission.metadata for student, submission in submissions.items()}
    ids = {file.read().decode(): key for key, item in submissions.items() for file in item.files}
    return [ids[path] for path in paths]


@pytest.mark.parametrize(
    "roster, first, second, is_same_person",
    [
        (None, "doejo_11_901_a.ipynb", "roejo_11_950_a.ipynb", True),
        (CANVAS, "jo@example.org.ipynb", "doejo_11_950_a.ipynb", True),
        (None, "Jo@example.org.ipynb", "jo@example.org.ipynb", True),
        (None, ATTEMPT.format(11), ATTEMPT.format(11).replace("Doe", "Roe"), True),
        (MOODLE, "Jo Doe_7_assignsubmission_file/a", "Jo Doe_31_assignsubmission_file/a", True),
        # A participant id is valid for one assignment, so only a visible, unique name links two.
        (None, "Jo Doe_7_assignsubmission_file/a", "Al Li_7_assignsubmission_file/a", False),
        (None, "Jo Doe_7_assignsubmission_file/a", "Jo Doe_31_assignsubmission_file/a", True),
        (
            None,
            "Participant_7_assignsubmission_file/a",
            "Participant_8_assignsubmission_file/a",
            False,
        ),
        (None, "doejo_11_901_a.ipynb", "doejo_12_950_a.ipynb", False),
        (None, "doejo_11_901_a.ipynb", "Jo Doe_11_assignsubmission_file/a", False),
        (None, "doejo_11_901_a.ipynb", "team_a_11_950_a.ipynb", False),
        (CANVAS, "doejo_11_901_a.ipynb", "lial_11_950_a.ipynb", False),
        (BRIGHTSPACE, ATTEMPT.format(11), ATTEMPT.format(12), False),
    ],
)
def test_student_id_identifies_one_student_across_assignments(
    tmp_path, roster, first, second, is_same_person
):
    enrollment = build_enrollment(tmp_path, roster)
    actual = add_archive(enrollment, "blobs", first) == add_archive(enrollment, "taxi", second)
    assert actual == is_same_person
    assert any(len(s.student_ids) == 2 for s in enrollment.list_students()) == is_same_person


@pytest.mark.parametrize(
    "first, second",
    [
        ("Team A_7_assignsubmission_file/a", "Jo Doe_7_assignsubmission_file/a"),
        ("doejo_11_901_a.ipynb", "lial_11_950_a.ipynb"),
        ("doejo_11_901_a.ipynb", "owls_11_950_a.ipynb"),
        ("doejo_11_901_a.ipynb", "Jo Doe.ipynb"),
    ],
)
def test_ambiguous_submitter_is_assigned_separate_id(tmp_path, first, second):
    enrollment = build_enrollment(tmp_path, CANVAS)
    assert add_archive(enrollment, "blobs", first) != add_archive(enrollment, "blobs", second)


def test_list_students_joins_stored_ids_and_credits_team_members(tmp_path):
    enrollment = build_enrollment(tmp_path, CANVAS)
    add_archive(enrollment, "blobs", "jo@example.org.ipynb")
    enrollment.metadata["taxi"]["owls_12"] = SubmissionMetadata("owls", "canvas", "12")
    enrollment.metadata["wine"] = {"doejo_11": SubmissionMetadata("doejo", "canvas", "11")}
    enrollment.roster_indexes["wine"] = enrollment.roster_indexes["taxi"]
    assert {student.name: student.student_ids for student in enrollment.list_students()} == {
        "Doe, Jo": {"blobs": "jo@example.org", "taxi": "owls_12", "wine": "doejo_11"},
        "Li, Al": {"taxi": "owls_12"},
    }


def test_entry_collected_without_lms_metadata_preserves_student_id(tmp_path):
    enrollment, entry = build_enrollment(tmp_path), ATTEMPT.format(11).partition("/")[0]
    enrollment.metadata["blobs"][entry] = SubmissionMetadata(entry, entry=entry)
    assert add_archive(enrollment, "blobs", ATTEMPT.format(11)) == [entry]


@pytest.mark.parametrize(
    "template", ["{name}_{user_id}_{number}_a.ipynb", "{user_id}-5 - {name} - Oct 5, 2026 145 PM/a"]
)
@pytest.mark.parametrize("seed", range(5))
def test_student_ids_correspond_one_to_one_to_user_ids(tmp_path, template, seed):
    generator, enrollment, pairs = random.Random(seed), build_enrollment(tmp_path), set()
    for download in range(1, 9):
        users = generator.sample(range(1001, 1008), 4)
        paths = [
            template.format(
                name=generator.choice(["ann", "bo", "cy"]),
                user_id=user_id,
                number=f"{download}{user_id}",
            )
            for user_id in users
        ]
        student_ids = add_archive(enrollment, generator.choice(["blobs", "taxi"]), *paths)
        pairs |= set(zip(users, student_ids, strict=True))
    assert len(pairs) == len(dict(pairs)) == len({student for _, student in pairs})
    assert len(enrollment.list_students()) == len(pairs)
