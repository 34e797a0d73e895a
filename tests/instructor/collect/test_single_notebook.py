"""Test `collect_submissions` with one notebook, and with the value of --student."""

import errno
from datetime import UTC, datetime
from pathlib import Path

import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.collect import collect_submissions
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.lms import save_roster
from kmeans_lab.instructor.lms.enrollment import load_enrollment
from tests.instructor.collect.test_submissions import load_metadata
from tests.instructor.helpers import SubmissionBuilder, read_all_files, write_files

ROSTER = b"""\
Student,ID,SIS User ID,SIS Login ID,Section,blobs (8),taxi (9)
Points Possible,,,,,20,50
"Doe, Jo",11,s001,jo@example.org,A,,
"Li, Al",12,s002,al1,B,,
"Li, Al",13,s003,al2,B,,
"""


class CollectionScenario:
    """The assignment blobs, with two different worked notebooks."""

    def __init__(self, course, directory):
        self.assignment, self.directory = load_assignment(course, "blobs"), directory
        self.first = bytes(SubmissionBuilder(course).set_source("run_kmeans", ""))
        self.second = bytes(SubmissionBuilder(course))

    def write_source(self, files):
        return write_files(self.directory / str(len(list(self.directory.iterdir()))), files)

    def collect_archive(self, files):
        collect_submissions(self.assignment, self.write_source(files))

    def collect_file(self, content, student, name="blobs (1).ipynb"):
        collect_submissions(self.assignment, self.write_source({name: content}) / name, student)

    def save_roster(self, content=ROSTER):
        save_roster(self.assignment, self.write_source({"r.csv": content}) / "r.csv", None)

    def read_submissions(self):
        return {
            student: {
                path.name: path.read_bytes()
                for path in self.assignment.get_directory("submitted", student).iterdir()
            }
            for student in self.assignment.course.list_students("blobs")
        }

    def load_metadata(self, student):
        return load_metadata(self.assignment.course, student)


@pytest.fixture
def scenario(course, tmp_path):
    return CollectionScenario(course, tmp_path)


def test_notebook_without_student_identifier_requires_lms_file_name(scenario):
    for name in ("blobs (1).ipynb", "jo.ipynb", "blobs_2_1_final.ipynb"):
        with pytest.raises(UserError, match="--student"):
            scenario.collect_file(scenario.first, None, name)
    assert scenario.read_submissions() == {}
    scenario.collect_file(scenario.first, None, "doejo_11_901_blobs.ipynb")
    assert scenario.read_submissions() == {"doejo_11": {"blobs.ipynb": scenario.first}}


def test_student_option_rejects_placeholder(scenario):
    with pytest.raises(UserError, match="placeholder"):
        scenario.collect_file(scenario.first, "ID")
    assert scenario.read_submissions() == {}


def test_student_option_accepts_any_unique_identifier(scenario):
    scenario.save_roster()
    for query in ("Jo Doe", "doe, jo", "11", "s001", "JO@example.org", "doejo_11"):
        scenario.collect_file(scenario.first, query)
        assert scenario.read_submissions() == {"doejo_11": {"blobs.ipynb": scenario.first}}
    (submitter,) = load_enrollment(scenario.assignment.course).list_submitters()
    assert [entry.user_id for entry in submitter.entries] == ["11"]
    assert submitter.metadata.review_reasons == []


def test_student_option_rejects_ambiguous_or_unknown_value_and_unusable_file(scenario):
    scenario.save_roster()
    other_assignment = SubmissionBuilder(scenario.assignment.course, "taxi")
    for content, query, expected in [
        (scenario.first, "Al Li", "lial_12.*lial_13"),
        (scenario.first, "nobody", "nobody"),
        (scenario.first, "", "--student"),
        (scenario.first[:500], "11", "cannot be read"),
        (other_assignment, "11", "not the blobs"),
    ]:
        with pytest.raises(UserError, match=expected):
            scenario.collect_file(content, query)
    assert scenario.read_submissions() == {}


def test_student_option_without_roster_adds_only_valid_new_ids(scenario):
    scenario.collect_archive({"doejo_11_901_blobs.ipynb": scenario.first})
    for query in ("../up", "Jo Doe"):
        with pytest.raises(UserError, match="--student"):
            scenario.collect_file(scenario.second, query)
    scenario.collect_file(scenario.second, "ann")
    scenario.collect_file(scenario.second, "11")
    expected = dict.fromkeys(["ann", "doejo_11"], {"blobs.ipynb": scenario.second})
    assert scenario.read_submissions() == expected


def test_student_option_rejects_member_of_team_with_submission(scenario):
    scenario.save_roster(b"Identifier,Full name,Group,Grade,Maximum Grade\nP 5,Jo Doe,Owls,,20\n")
    scenario.collect_archive({"Owls_3_assignsubmission_file/a.ipynb": scenario.first})
    with pytest.raises(UserError, match="Owls_3"):
        scenario.collect_file(scenario.second, "Jo Doe")


@pytest.mark.parametrize(
    "files",
    [
        {"jo_1/blobs.ipynb": None, "jo_1/timestamp.txt": b"2026-03-01 10:00:00 UTC"},
        {"jo_1_10_blobs.ipynb": None},
    ],
)
@pytest.mark.parametrize("uses_student_option", [True, False])
def test_replacement_does_not_inherit_submission_time(scenario, files, uses_student_option):
    scenario.collect_archive({name: data or scenario.first for name, data in files.items()})
    assert scenario.load_metadata("jo_1").latest_submission_time is None
    start = datetime.now(UTC).replace(tzinfo=None)
    if uses_student_option:
        scenario.collect_file(scenario.second, "jo_1")
    else:
        scenario.collect_archive({"jo_1.ipynb": scenario.second})
    assert scenario.read_submissions() == {"jo_1": {"blobs.ipynb": scenario.second}}
    assert scenario.load_metadata("jo_1").latest_submission_time >= start


@pytest.mark.parametrize("choice", ["first", "second"])
def test_student_option_resolves_ambiguous_attachment_selection(scenario, choice):
    files = {"jo/a.ipynb": scenario.first, "jo/b.ipynb": scenario.second, "jo/util.py": b"x = 1"}
    files["jo/timestamp.txt"] = b"2026-03-01 10:00:00 UTC"
    scenario.collect_archive(files)
    assert scenario.load_metadata("jo").review_reasons
    scenario.collect_file(getattr(scenario, choice), "jo")
    scenario.collect_archive(files)  # A new copy of the same download changes nothing.
    assert scenario.read_submissions()["jo"] == {
        "blobs.ipynb": getattr(scenario, choice),
        "util.py": b"x = 1",
        "timestamp.txt": files["jo/timestamp.txt"],
    }
    metadata = scenario.load_metadata("jo")
    assert metadata.review_reasons == [] and metadata.latest_submission_time is None


@pytest.mark.parametrize(
    "roster, query, entry",
    [
        (ROSTER, "s001", "doejo_11_901_a.ipynb"),
        (
            b"Username,Last Name,First Name,End-of-Line Indicator\n#jd,Doe,Jo,#\n",
            "jd",
            "11-5 - Jo Doe - Oct 5, 2026 145 PM/a.ipynb",
        ),
    ],
)
def test_download_after_emailed_notebook_is_same_student_and_flagged(
    scenario, roster, query, entry
):
    scenario.save_roster(roster)
    scenario.collect_file(scenario.first, query)
    scenario.collect_archive({entry: scenario.second})
    ((student, content),) = scenario.read_submissions().items()
    assert (
        content == {"blobs.ipynb": scenario.second}
        and scenario.load_metadata(student).review_reasons
    )


@pytest.mark.parametrize("student", ["jo", None])
def test_failed_write_preserves_submission_and_leaves_no_temporary_file(
    scenario, monkeypatch, student
):
    scenario.collect_archive({"jo.ipynb": scenario.first})
    submitted = scenario.assignment.course.get_directory("submitted")
    before, write_bytes = (read_all_files(submitted), set(submitted.rglob("*"))), Path.write_bytes

    def raise_disk_full_error(path, data):
        if path.is_relative_to(submitted):
            write_bytes(path, data[:10])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    monkeypatch.setattr(Path, "write_bytes", raise_disk_full_error)
    if student:
        with pytest.raises(OSError):
            scenario.collect_file(scenario.second, student)
    else:
        scenario.collect_archive({"jo.ipynb": scenario.second})
        assert scenario.load_metadata("jo").review_reasons
    assert (read_all_files(submitted), set(submitted.rglob("*"))) == before
