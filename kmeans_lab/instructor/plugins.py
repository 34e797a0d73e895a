"""The nbgrader plugins that a course's nbgrader_config.py names. Their names must not change."""

import atexit
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from nbconvert.exporters import Exporter
from nbformat import NotebookNode
from nbgrader.plugins import BasePlugin
from nbgrader.preprocessors import NbGraderPreprocessor

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course, open_course
from kmeans_lab.instructor.course.assignment import Assignment, load_assignment
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_origin
lazy from kmeans_lab.instructor.autograde.batch import grade_student, save_job
lazy from kmeans_lab.instructor.grades import (
    apply_adjustments,
    load_submissions,
    lock_course,
    open_grade_store,
)
lazy from kmeans_lab.instructor.kernel.pool import KernelPool
lazy from kmeans_lab.instructor.notebook.rendering import render_markdown
lazy from kmeans_lab.instructor.release.publish import release_assignments
lazy from kmeans_lab.instructor.reports.feedback import render_student_feedback


@cache
def _get_kernel_pool(course: Course) -> KernelPool:
    """Cached, because nbgrader creates a new preprocessor for each notebook."""
    kernels = KernelPool(course)
    atexit.register(kernels.close)
    return kernels


def _load_current_assignment(name: str, notebook_name: str) -> Assignment:
    return load_assignment(open_course(Path.cwd()), name, notebook_name)


class Release(Exporter):
    """Validates and releases an assignment, as `kmeans-lab release` does."""

    def _file_extension_default(self) -> str:
        return ".ipynb"

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **_: Any) -> Any:
        names, course = resources["nbgrader"], open_course(Path.cwd())
        for line in release_assignments(course, [names["assignment"]]):
            self.log.info(line)
        path = course.get_directory("release", names["assignment"]) / f"{names['notebook']}.ipynb"
        return path.read_text(encoding="utf-8"), {**resources, "output_extension": ".ipynb"}


class Grade(NbGraderPreprocessor):
    """Sanitizes, runs and scores a submission, as `kmeans-lab grade` does."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
        names = resources["nbgrader"]
        assignment = _load_current_assignment(names["assignment"], names["notebook"])
        job = grade_student(assignment, names["student"], _get_kernel_pool(assignment.course))
        with lock_course(assignment.course), open_grade_store(assignment) as store:
            apply_adjustments(assignment, is_before_grading=True, student=job.student)
            save_job(store, job)
            # A first submission had no work to attach its rows to.
            apply_adjustments(assignment, is_before_grading=True, student=job.student)
        if job.results is None:
            raise UserError(" ".join(job.flag_reasons))
        # nbgrader's next step overwrites the penalty, so it must get the one just computed.
        self.config.AssignLatePenalties.plugin_class = StoredLatePenalty
        return job.results.notebook, resources


class StoredLatePenalty(BasePlugin):
    """Gives nbgrader's AssignLatePenalties the penalty that `compute_grade` gives."""

    def late_submission_penalty(self, student_id: str, *_: float) -> float | None:
        step: Any = self.parent
        assignment = _load_current_assignment(step.assignment_id, step.notebook_id)
        grade = load_submissions(assignment, student_id)[student_id].compute_grade()
        return grade.late_penalty or None


class Feedback(Exporter):
    """Writes the same feedback page as `kmeans-lab report`."""

    def _file_extension_default(self) -> str:
        return ".html"

    def from_notebook_node(self, nb: NotebookNode, resources: Any = None, **_: Any) -> Any:
        names = resources["nbgrader"]
        assignment = _load_current_assignment(names["assignment"], names["notebook"])
        page = render_student_feedback(assignment, names["student"])
        return page, {**resources, "output_extension": ".html"}


@jinja2.pass_context
def markdown2html(context: Any, source: str) -> str:
    """Replace nbconvert's filter, which would run a student's scripts in Formgrader."""
    cell = context.get("cell", {})
    is_instructor_text = get_origin(cell) is CellOrigin.INSTRUCTOR
    return str(render_markdown(source, cell.get("attachments"), is_instructor_text))
