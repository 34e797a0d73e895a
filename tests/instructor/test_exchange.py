"""nbgrader's exchange from end to end, with our commands between its steps."""

import os

import pytest
from nbgrader.apps import NbGraderAPI
from nbgrader.exchange import ExchangeFactory
from nbgrader.utils import get_username

from tests.instructor.helpers import (
    SubmissionBuilder,
    read_grades,
    run_cli,
    set_manual_grade,
    write_files,
)

STUDENT = get_username()
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(os.name != "posix", reason="The exchange needs Unix."),
]


class Exchange:
    """Formgrader's buttons, and those of a student."""

    def __init__(self, course, directory):
        self.course, self.home = course, directory / "home"
        (directory / "exchange").mkdir(mode=0o777)
        self.home.mkdir()
        config = course.config.copy()
        config.Exchange.update(
            root=str(directory / "exchange"),
            cache=str(directory / "cache"),
            assignment_dir=str(self.home),
        )
        self.api = NbGraderAPI(config=config)

    def call_formgrader(self, action, *student):
        reply = getattr(self.api, action)("blobs", *student)
        assert reply["success"], reply

    def run_student_step(self, step):
        directory = type(self.api.coursedir)(config=self.api.config, assignment_id="blobs")
        step_class = getattr(ExchangeFactory(parent=self.api), step)
        step_class(
            coursedir=directory, authenticator=self.api.authenticator, parent=self.api
        ).start()

    def submit_notebook(self, work):
        write_files(self.home, {"blobs/blobs.ipynb": work})
        self.run_student_step("Submit")

    def fetch_feedback(self):
        """Return the page that each of the student's submissions has got, oldest first."""
        self.call_formgrader("release_feedback")
        self.run_student_step("FetchFeedback")
        paths = sorted(self.home.glob("blobs/feedback/*/blobs.html"))
        return [path.read_text(encoding="utf-8") for path in paths]


@pytest.fixture
def exchange(course, tmp_path, monkeypatch):
    monkeypatch.chdir(course.root)
    exchange = Exchange(course, tmp_path)
    exchange.call_formgrader("release_assignment")
    exchange.run_student_step("FetchAssignment")
    return exchange


def test_exchange_returns_feedback_to_matching_submission(exchange, course, tmp_path):
    grade = ("grade", course.root, "blobs", course.get_directory("submitted"))
    exchange.submit_notebook(SubmissionBuilder(course).set_source("run_kmeans", ""))
    exchange.call_formgrader("collect")
    # Someone who sent their work by mail must not hold up the others.
    run_cli(
        "grade",
        course.root,
        "blobs",
        write_files(tmp_path / "mail", {"al.ipynb": SubmissionBuilder(course)}),
    )
    (first,) = exchange.fetch_feedback()
    assert "Score: 13 / 20" in first

    exchange.submit_notebook(SubmissionBuilder(course))
    exchange.call_formgrader("collect")
    run_cli("report", course.root, "blobs")
    assert exchange.fetch_feedback() == [first]
    run_cli(*grade)
    set_manual_grade(course, STUDENT, 2)
    run_cli("report", course.root, "blobs")
    earlier, second = exchange.fetch_feedback()
    assert earlier == first and "Score: 20 / 20" in second

    exchange.call_formgrader("generate_feedback")
    assert exchange.fetch_feedback() == [first, second]


def test_formgrader_autograde_matches_grade_command(exchange, course):
    exchange.submit_notebook(SubmissionBuilder(course).set_source("run_kmeans", ""))
    exchange.call_formgrader("collect")
    exchange.call_formgrader("autograde", STUDENT)
    exchange.call_formgrader("generate_feedback", STUDENT)
    pages = exchange.fetch_feedback()
    assert "Graded 0 of 1" in run_cli(
        "grade", course.root, "blobs", course.get_directory("submitted")
    )
    assert exchange.fetch_feedback() == pages and read_grades(course)[STUDENT]["score"] == "13"

    exchange.submit_notebook(SubmissionBuilder(course))
    exchange.call_formgrader("collect")
    exchange.call_formgrader("autograde", STUDENT)
    run_cli("report", course.root, "blobs")
    earlier, second = exchange.fetch_feedback()
    assert [earlier] == pages and "Score: 18 / 20" in second
