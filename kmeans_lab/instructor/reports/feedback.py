"""Render one student's feedback: as a page, and as a notebook for an LMS that needs one."""

import json
import re
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_notebook

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.task_titles import derive_task_titles
from kmeans_lab.instructor.grades import CellGrade, load_submissions
from kmeans_lab.instructor.notebook import rendering
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_grade_id, get_origin
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.reports.dollar_signs import escape_dollar_signs
from kmeans_lab.instructor.reports.rows import GradeRow, build_grade_row, format_duration
from kmeans_lab.templating import render_template

PENDING_NOTICE = "It has not been marked yet, and counts as 0 until then."
STALE_NOTICE = "Your answer has changed since it was marked, so it will be marked again."
REVIEW_NOTICE = "Your instructor will check this score."


@dataclass(frozen=True)
class CellFeedback:
    """What a student is told about one scored cell."""

    grade_id: str
    title: str
    grade: CellGrade
    rubric_points: dict[str, float]
    detail: str
    """What a failed test reported."""
    hint: str
    is_autograded: bool
    """Whether the cell is a test that the autograder has run."""

    @property
    def is_regraded(self) -> bool:
        """Whether a person has replaced the autograder's score with another."""
        grade = self.grade
        is_overridden = grade.manual_score not in (None, grade.auto_score)
        return self.is_autograded and is_overridden and not grade.is_stale

    @property
    def notice(self) -> str:
        """Why the score is not final, if it is not."""
        if self.grade.score is None:
            return PENDING_NOTICE
        if self.grade.is_stale:
            return STALE_NOTICE
        return REVIEW_NOTICE if self.grade.review_flags else ""

    @property
    def score_text(self) -> str:
        score, max_score = self.grade.score, self.grade.max_score
        if score is None:
            return f"not marked yet / {max_score:g}"
        text = f"{score:g} / {max_score:g}"
        if self.is_regraded:
            text += f", regraded from {self.grade.auto_score or 0:g}"
        return text + (", not final" if self.notice else "")

    @property
    def compact_detail(self) -> str:
        """`detail` without the indentation that aligns its values on a wide screen."""
        return re.sub(r"(?m)^ +(?=\w+ = )", "", self.detail).strip()

    @property
    def has_lost_points(self) -> bool:
        grade = self.grade
        return (
            grade.score is not None and grade.score < (grade.max_score or 0) and not grade.is_stale
        )


def render_student_feedback(assignment: Assignment, student: str) -> str:
    """Return the page that `kmeans-lab report` would write for `student` in `assignment`."""
    if (submission := load_submissions(assignment, student).get(student)) is None:
        raise UserError(f"The gradebook has no scores for {student}. Run kmeans-lab grade.")
    return render_feedback_page(assignment, build_grade_row(submission))


def render_feedback_page(assignment: Assignment, row: GradeRow) -> str:
    """Return the HTML feedback on `assignment` for the student of `row`."""
    cells = _read_graded_notebook(assignment, row).cells
    return render_template(
        "instructor/templates/feedback.html",
        cells=[(get_grade_id(c), get_origin(c) is CellOrigin.INSTRUCTOR, c) for c in cells],
        **_build_summary(cells, assignment, row),
    )


def build_feedback_notebook(assignment: Assignment, row: GradeRow) -> bytes:
    """Return the autograded notebook of `row` for `assignment`, with a summary as first cell."""
    notebook = _read_graded_notebook(assignment, row)
    summary = _build_summary(notebook.cells, assignment, row)
    text = render_template("instructor/templates/feedback.md", **summary)
    notebook.cells.insert(
        0, {"cell_type": "markdown", "id": "feedback", "metadata": {}, "source": text}
    )
    for cell in notebook.cells:
        if cell["cell_type"] == "markdown":
            cell["source"] = escape_dollar_signs(cell["source"])
    return json.dumps(notebook).encode()


def list_feedback_inputs(row: GradeRow) -> list[object]:
    """Return, as JSON-serializable values, what the feedback of `row` takes from its grade."""
    if (grade := row.grade) is None:
        return []
    cells = [
        (name, c.score, c.manual_score, c.max_score, c.comment, c.is_stale, bool(c.review_flags))
        for name, c in grade.cells.items()
    ]
    timing = grade.late_penalty, grade.seconds_late, str(grade.extended_due_date)
    return [row.name, grade.status, cells, timing, row.rubric_points]


def _read_graded_notebook(assignment: Assignment, row: GradeRow) -> NotebookNode:
    """Return an empty notebook for an unreadable submission that was scored manually."""
    if row.score is not None and not row.record.is_readable:
        return new_notebook()
    return read_notebook(assignment.get_autograded_path(row.student))


def _build_summary(
    cells: list[NotebookNode], assignment: Assignment, row: GradeRow
) -> dict[str, Any]:
    if (grade := row.grade) is None:
        raise UserError(f"The gradebook has no scores for {row.student}. Run kmeans-lab grade.")
    titles = derive_task_titles(assignment)
    tasks = {
        grade_id: CellFeedback(
            grade_id,
            titles.get(grade_id, grade_id),
            grade.cells[grade_id],
            row.rubric_points.get(grade_id, {}),
            *_get_failure_texts(cell, row),
            is_autograded=row.record.is_readable and grade_id in assignment.tests,
        )
        for cell in cells or assignment.cells
        if (grade_id := get_grade_id(cell)) in grade.cells
        if grade.cells[grade_id].max_score is not None
    }
    total = sum(cell.score or 0 for cell in grade.cells.values())
    return {
        "title": f"{assignment.notebook_name}: feedback for {row.name or row.student}",
        "rendering": rendering,
        "has_notebook": bool(cells),
        "score": max(total - grade.late_penalty, 0),
        "max_score": sum(task.grade.max_score or 0 for task in tasks.values()),
        "late_penalty": grade.late_penalty,
        "daily_penalty": assignment.course.late_penalty_per_day * sum(assignment.points.values()),
        "lateness": format_duration(grade.seconds_late),
        "extended_due_date": grade.extended_due_date,
        "is_final": not grade.review_flags and not any(task.notice for task in tasks.values()),
        "tasks": tasks,
        "failed_tasks": [task for task in tasks.values() if task.has_lost_points],
        "pending_tasks": [t for t in tasks.values() if t.notice and not t.has_lost_points],
        "comments": {grade_id: cell.comment for grade_id, cell in grade.cells.items()},
    }


def _get_failure_texts(cell: NotebookNode, row: GradeRow) -> tuple[str, str]:
    """Return the detail and the hint. Earlier versions stored both only as the cell's output."""
    grade_id = get_grade_id(cell)
    if message := row.record.failure_messages.get(grade_id):
        return (
            message.detail,
            message.hint and f"Hint ({row.record.mistakes[grade_id]}): {message.hint}",
        )
    errors = [output for output in cell.get("outputs", []) if output["output_type"] == "error"]
    return "\n".join(errors[-1]["traceback"]) if errors else "", ""
