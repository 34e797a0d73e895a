"""Test that a student has one id across downloads and assignments."""

import zipfile

import pytest

from kmeans_lab.instructor.collect import collect_submissions
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.lms import get_sections, list_course_students
from kmeans_lab.instructor.lms.enrollment import load_enrollment
from tests.instructor.collect.test_single_notebook import CollectionScenario
from tests.instructor.helpers import SubmissionBuilder


@pytest.fixture
def scenario(course, tmp_path):
    return CollectionScenario(course, tmp_path)


def build_gradescope_export(number, notebook):
    metadata = (
        f"submission_{number}:\n  :created_at: 2026-03-0{number} 10:00:00 Z\n"
        "  :submitters:\n  - :name: Jo Doe\n    :email: jo@example.org\n"
    )
    return {f"submission_{number}/a.ipynb": notebook, "submission_metadata.yml": metadata.encode()}


def test_renamed_canvas_user_preserves_id_and_matches_older_roster(scenario):
    scenario.save_roster()
    scenario.collect_archive({"doejo_11_901_blobs.ipynb": scenario.first})
    scenario.collect_archive({"roejo_11_950_blobs.ipynb": scenario.second})
    assert scenario.read_submissions() == {"doejo_11": {"blobs.ipynb": scenario.second}}
    (submitter,) = load_enrollment(scenario.assignment.course).list_submitters()
    assert submitter.metadata.review_reasons == [] and submitter.metadata.previous_names == [
        "doejo"
    ]
    assert [entry.user_id for entry in submitter.entries] == ["11"]


def test_names_that_share_upload_number_with_different_submission_are_not_merged(scenario):
    scenario.collect_archive({"ann_4_1_blobs.ipynb": scenario.first})
    scenario.collect_archive({"bob_4_1_blobs.ipynb": scenario.second})
    scenario.collect_archive({"roeann_4_1_blobs.ipynb": scenario.first})
    assert scenario.read_submissions()["bob_4"] == {"blobs.ipynb": scenario.second}
    assert scenario.read_submissions()["ann_4"] == {"blobs.ipynb": scenario.first}


def test_deanonymized_moodle_participant_preserves_id(scenario):
    for name in ("Participant", "Jo Doe"):
        scenario.collect_archive({f"{name}_7_assignsubmission_file/a.ipynb": scenario.first})
    assert scenario.read_submissions() == {"Participant_7": {"blobs.ipynb": scenario.first}}
    assert [student.name for student in list_course_students(scenario.assignment.course)] == [
        "Jo Doe"
    ]


def test_email_and_canvas_id_resolve_to_same_student_across_assignments(scenario):
    course = scenario.assignment.course
    scenario.save_roster()
    scenario.collect_archive({"doejo_11_901_blobs.ipynb": scenario.first})
    taxi = load_assignment(course, "taxi")
    source = scenario.write_source(build_gradescope_export(1, SubmissionBuilder(course, "taxi")))
    for _ in range(2):
        collect_submissions(taxi, source)
        assert course.list_students("taxi") == ["doejo_11"]
    assert get_sections(taxi) == {"doejo_11": "A"}
    assert [(s.student_id, s.name, s.student_ids) for s in list_course_students(course)] == [
        ("doejo_11", "Doe, Jo", {"blobs": "doejo_11", "taxi": "doejo_11"}),
        ("lial_12", "Li, Al", {}),
        ("lial_13", "Li, Al", {}),
    ]


def test_newer_gradescope_export_determines_active_submission(scenario):
    def collect_export(day, number):
        notebook = {1: scenario.first, 2: scenario.second}[number]
        with zipfile.ZipFile(path := scenario.directory / "export.zip", "w") as archive:
            for name, content in build_gradescope_export(number, notebook).items():
                archive.writestr(zipfile.ZipInfo(name, (2026, 3, day, 9, 0, 0)), content)
        collect_submissions(scenario.assignment, path)
        content = scenario.read_submissions()["jo@example.org"]
        is_flagged = bool(scenario.load_metadata("jo@example.org").review_reasons)
        return content["blobs.ipynb"], content["timestamp.txt"][:10], is_flagged

    assert collect_export(5, 2) == (scenario.second, b"2026-03-02", False)
    assert collect_export(5, 1) == (scenario.second, b"2026-03-02", True)  # The order is unknown.
    assert collect_export(6, 1) == (scenario.first, b"2026-03-01", False)
    assert collect_export(5, 2) == (scenario.first, b"2026-03-01", False)


@pytest.mark.parametrize(
    "template",
    ["11-5 - Jo Doe - Oct {}, 2026 145 PM/a.ipynb", "hw_jd_attempt_2026-10-0{}-13-45-00_a.ipynb"],
)
def test_last_attempt_is_stored_without_submission_time(scenario, template):
    scenario.collect_archive({template.format(5): scenario.first})
    scenario.collect_archive(
        {template.format(5): scenario.first, template.format(6): scenario.second}
    )
    scenario.collect_archive({template.format(5): scenario.first})
    ((student, content),) = scenario.read_submissions().items()
    metadata = scenario.load_metadata(student)
    assert content == {"blobs.ipynb": scenario.second} and metadata.review_reasons == []
    assert str(metadata.latest_submission_time) == "2026-10-07 01:45:00"
