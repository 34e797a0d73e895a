"""Read and change the stored submissions of an assignment."""

from collections.abc import Iterator
from contextlib import contextmanager

from nbgrader.api import Gradebook

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import gradebook as queries
from kmeans_lab.instructor.grades.late_policy import load_late_policy
from kmeans_lab.instructor.grades.locking import lock_course
from kmeans_lab.instructor.grades.migration import StateMigrator
from kmeans_lab.instructor.grades.submission import StoredSubmission, parse_state


class GradeStore:
    """The submissions of one assignment in an open gradebook. See `open_grade_store`."""

    def __init__(self, assignment: Assignment, gradebook: Gradebook) -> None:
        self.assignment, self._gradebook = assignment, gradebook
        self._late_policy = load_late_policy(assignment)
        self._migrator = StateMigrator(assignment)
        queries.create_state_table(gradebook)

    def list_known_students(self) -> set[str]:
        """Return the id of every student in the gradebook, with or without a submission."""
        return queries.read_student_ids(self._gradebook)

    def add_submission(self, student: str) -> None:
        """Create empty rows for `student` unless they exist. Call it outside a transaction."""
        row = self._gradebook.update_or_create_student(student)
        if (row.last_name, row.first_name) == (None, None):  # See `write_student_names`.
            row.last_name, row.first_name = student, ""
        self._gradebook.update_or_create_submission(self.assignment.name, student)

    def load_submissions(self, student: str | None = None) -> dict[str, StoredSubmission]:
        """Return every submission by student id, or only that of `student`. Nothing is written."""
        submissions = {}
        for owner, rows in queries.read_submissions(
            self._gradebook, self.assignment, student
        ).items():
            if rows.state_json:
                state = parse_state(rows.state_json)
            else:
                state = self._migrator.build_state(owner, rows)
            submissions[owner] = StoredSubmission(
                self.assignment, owner, rows, state, self._late_policy
            )
        return submissions

    @contextmanager
    def edit_submissions(self, student: str | None = None) -> Iterator[dict[str, StoredSubmission]]:
        """Yield what `load_submissions(student)` returns, then save it in one transaction.

        The transaction holds both the decisions and the nbgrader rows that are computed from
        them. An exception saves nothing.
        """
        with lock_course(self.assignment.course):
            try:
                queries.begin_write_transaction(self._gradebook)
                submissions = self.load_submissions(student)
                old_rows = {owner: submission.rows for owner, submission in submissions.items()}
                yield submissions
                for owner, submission in submissions.items():
                    queries.write_submission(
                        self._gradebook, old_rows[owner], submission.build_rows()
                    )
                self._gradebook.db.commit()
            finally:
                self._gradebook.db.rollback()


@contextmanager
def open_grade_store(assignment: Assignment) -> Iterator[GradeStore]:
    """Yield the store of `assignment`, and close its database connection afterwards."""
    with assignment.course.open_gradebook() as gradebook:
        yield GradeStore(assignment, gradebook)


def load_submissions(
    assignment: Assignment, student: str | None = None
) -> dict[str, StoredSubmission]:
    """Return every stored submission to `assignment` by student id, or only that of `student`."""
    with open_grade_store(assignment) as store:
        return store.load_submissions(student)
