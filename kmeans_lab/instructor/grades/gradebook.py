"""All SQL on nbgrader's gradebook: its own rows, and one table of ours beside them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from functools import cache
from typing import Any

import sqlalchemy as sql
from nbgrader import api

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.records import EditableColumns, ManualColumns

STATE_TABLE = sql.Table(
    "kmeans_lab_submission",
    sql.MetaData(),
    sql.Column("submitted_notebook_id", sql.String(32), primary_key=True),
    sql.Column("state", sql.Text, nullable=False),
)


@dataclass(frozen=True, kw_only=True)
class SubmissionRows:
    """What the gradebook holds about one submitted notebook. Dicts are by grade id."""

    notebook_id: str
    submission_id: str
    student_name: str = ""
    due_date: datetime | None
    late_penalty: float | None
    state_json: str | None
    editable: EditableColumns
    max_scores: dict[str, float] = field(default_factory=dict)
    auto_scores: dict[str, float | None] = field(default_factory=dict)
    auto_comments: dict[str, str] = field(default_factory=dict)


def create_state_table(gradebook: api.Gradebook) -> None:
    """Add our table to `gradebook` unless it exists."""
    with gradebook.engine.begin() as connection:
        connection.execute(sql.schema.CreateTable(STATE_TABLE, if_not_exists=True))


def begin_write_transaction(gradebook: api.Gradebook) -> None:
    """Take SQLite's write lock, so that Formgrader cannot write between our read and our write."""
    gradebook.db.execute(STATE_TABLE.delete().where(sql.false()))


def read_max_scores(gradebook: api.Gradebook, assignment: Assignment) -> dict[str, float]:
    """Return the points that `gradebook` has for each cell of `assignment`, if it knows it."""
    try:
        notebook = gradebook.find_notebook(assignment.notebook_name, assignment.name)
    except api.MissingEntry:
        return {}
    return {cell.name: cell.max_score for cell in notebook.grade_cells + notebook.task_cells}


def read_student_ids(gradebook: api.Gradebook) -> set[str]:
    """Return the id of every student in `gradebook`."""
    return set(gradebook.db.scalars(sql.select(api.Student.id)))


def write_student_names(gradebook: api.Gradebook, names: Mapping[str, tuple[str, str]]) -> None:
    """Name the students who have no name, or only the login that an earlier call stored.

    Args:
        gradebook: The open gradebook, which is committed.
        names: The last and the first name, by student id.
    """
    for student in gradebook.students:
        # Formgrader stores an empty first name as NULL, so "" can only be from an earlier call.
        if student.first_name == "" or (student.last_name, student.first_name) == (None, None):
            student.last_name, student.first_name = names.get(student.id, (student.id, ""))
    gradebook.db.commit()


def read_submissions(
    gradebook: api.Gradebook, assignment: Assignment, student: str | None = None
) -> dict[str, SubmissionRows]:
    """Return the rows of each submission to `assignment` by student id, or of one `student`."""
    notebook = gradebook.find_notebook(assignment.notebook_name, assignment.name)
    submitted_notebook, submission = api.SubmittedNotebook, api.SubmittedAssignment
    conditions = [submitted_notebook.notebook_id == notebook.id]
    if student is not None:
        conditions.append(submission.student_id == student)

    def select_rows(query: Any) -> Any:
        query = query.join(submission, submission.id == submitted_notebook.assignment_id)
        # The session would pass each of tens of thousands of rows through its ORM loader.
        return gradebook.db.connection().execute(query.where(*conditions)).all()

    def select_cell_rows(table: Any, *columns: Any) -> Any:
        query = sql.select(submission.student_id, api.BaseCell.name, *columns).select_from(table)
        query = query.join(api.BaseCell, api.BaseCell.id == table.cell_id)
        return select_rows(
            query.join(submitted_notebook, submitted_notebook.id == table.notebook_id)
        )

    query = sql.select(
        submission.student_id,
        submitted_notebook.id.label("notebook_id"),
        submission.id.label("submission_id"),
        submission.timestamp,
        submission.extension,
        submitted_notebook.late_submission_penalty,
        STATE_TABLE.c.state,
        api.Student.first_name,
        api.Student.last_name,
    ).select_from(submitted_notebook)
    query = query.outerjoin(
        STATE_TABLE, STATE_TABLE.c.submitted_notebook_id == submitted_notebook.id
    )
    query = query.where(api.Student.id == submission.student_id)
    submissions = {
        row.student_id: SubmissionRows(
            notebook_id=row.notebook_id,
            submission_id=row.submission_id,
            student_name=" ".join(filter(None, [row.first_name, row.last_name])),
            due_date=notebook.assignment.duedate,
            late_penalty=row.late_submission_penalty,
            state_json=row.state,
            editable=EditableColumns(
                {}, row.timestamp, row.extension.total_seconds() if row.extension else None
            ),
        )
        for row in select_rows(query)
    }
    manual_comments, build_columns = {}, cache(ManualColumns)  # Most cells have equal values.
    for owner, grade_id, auto_comment, manual_comment in select_cell_rows(
        api.Comment, api.Comment.auto_comment, api.Comment.manual_comment
    ):
        if rows := submissions.get(owner):
            manual_comments[owner, grade_id] = manual_comment or ""
            rows.auto_comments[grade_id] = auto_comment or ""
            rows.editable.cells[grade_id] = build_columns(manual_comment=manual_comment or "")
    max_scores, grade = read_max_scores(gradebook, assignment), api.Grade
    for owner, grade_id, auto_score, manual_score, extra_credit, is_open in select_cell_rows(
        grade, grade.auto_score, grade.manual_score, grade.extra_credit, grade.needs_manual_grade
    ):
        if rows := submissions.get(owner):
            rows.max_scores[grade_id], rows.auto_scores[grade_id] = max_scores[grade_id], auto_score
            rows.editable.cells[grade_id] = build_columns(
                manual_score, extra_credit, is_open, manual_comments.get((owner, grade_id), "")
            )
    return submissions


def write_submission(gradebook: api.Gradebook, old: SubmissionRows, new: SubmissionRows) -> None:
    """Update the rows in which `new` differs from `old`. The caller commits."""
    if new == old:
        return

    def update_row(
        model: Any, old_values: dict[str, Any], values: dict[str, Any], *where: Any
    ) -> None:
        if values != old_values:
            gradebook.db.execute(model.__table__.update().where(*where).values(values))

    cell_table = api.BaseCell.__table__
    for grade_id in new.editable.cells:
        for model, get_values in (
            (api.Grade, _get_grade_values),
            (api.Comment, _get_comment_values),
        ):
            old_values, values = get_values(old, grade_id), get_values(new, grade_id)
            if old_values != values:
                cell_ids = sql.select(cell_table.c.id).where(cell_table.c.name == grade_id)
                where = model.notebook_id == new.notebook_id, model.cell_id.in_(cell_ids)
                update_row(model, old_values, values, *where)
    update_row(
        api.SubmittedAssignment,
        _get_time_values(old),
        _get_time_values(new),
        api.SubmittedAssignment.id == new.submission_id,
    )
    update_row(
        api.SubmittedNotebook,
        {"late_submission_penalty": old.late_penalty},
        {"late_submission_penalty": new.late_penalty},
        api.SubmittedNotebook.id == new.notebook_id,
    )
    if new.state_json != old.state_json:
        key = STATE_TABLE.c.submitted_notebook_id
        gradebook.db.execute(STATE_TABLE.delete().where(key == new.notebook_id))
        gradebook.db.execute(STATE_TABLE.insert().values((new.notebook_id, new.state_json)))


def _get_grade_values(rows: SubmissionRows, grade_id: str) -> dict[str, Any]:
    values = asdict(rows.editable.cells[grade_id]) | {"auto_score": rows.auto_scores.get(grade_id)}
    del values["manual_comment"]
    return values


def _get_comment_values(rows: SubmissionRows, grade_id: str) -> dict[str, Any]:
    return {
        "auto_comment": rows.auto_comments.get(grade_id) or None,
        "manual_comment": rows.editable.cells[grade_id].manual_comment or None,
    }


def _get_time_values(rows: SubmissionRows) -> dict[str, Any]:
    seconds = rows.editable.extension_seconds
    extension = timedelta(seconds=seconds) if seconds else None
    return {"timestamp": rows.editable.timestamp, "extension": extension}
