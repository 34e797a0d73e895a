"""nbgrader's gradebook, with the queries that loading and releasing an assignment need."""

import warnings
from typing import Any

from nbgrader.api import Gradebook, MissingEntry, SubmittedAssignment
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import NullPool, create_engine, inspect
lazy from alembic.migration import MigrationContext
lazy from alembic.script import ScriptDirectory


class CourseGradebook(Gradebook):
    """A connection to a course's gradebook."""

    def __init__(self, db_url: str, course_id: str) -> None:
        _stamp_new_database(db_url)
        super().__init__(db_url, course_id)

    def __enter__(self) -> CourseGradebook:
        return self

    def add_submission(self, assignment: str, student: str, **kwargs: Any) -> SubmittedAssignment:
        """Add a submission, without the harmless SQLAlchemy warning that nbgrader triggers."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Object of type .* not in session")
            return super().add_submission(assignment, student, **kwargs)

    def load_cell_sources(self, assignment: str, notebook: str) -> dict[str, str] | None:
        """Return each nbgrader cell's source by grade id, or None for an unknown notebook.

        Args:
            assignment: The assignment's name.
            notebook: The notebook's file name, without its suffix.
        """
        try:
            cells = self.find_notebook(notebook, assignment).source_cells
        except MissingEntry:
            return None
        return {cell.name: cell.source for cell in cells}

    def list_immutable_cells(self, assignment: str) -> set[tuple[str, str, str]]:
        """Return the cells that nbgrader can no longer change, because there are submissions.

        Args:
            assignment: The assignment's name.

        Returns:
            Tuples of notebook name, cell kind (grade, solution, task or source) and grade id.
        """
        return {
            (notebook.name, kind, cell.name)
            for row in self.assignments
            if row.name == assignment and row.submissions
            for notebook in row.notebooks
            for kind in ("grade", "solution", "task", "source")
            for cell in getattr(notebook, f"{kind}_cells")
        }


def _stamp_new_database(db_url: str) -> None:
    """Record the schema's version in an empty database.

    Otherwise nbgrader runs the `alembic` command, which takes seconds and may not be on PATH.
    """
    with create_engine(db_url, poolclass=NullPool).begin() as connection:
        if not inspect(connection).get_table_names():
            MigrationContext.configure(connection).stamp(ScriptDirectory(ALEMBIC_DIR), "head")
