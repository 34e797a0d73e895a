"""Autograde every submission whose files or tests have changed, and store the results."""

import shutil
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import nbformat
from nbgrader.utils import determine_grade, is_grade
lazy from joblib import cpu_count  # Unlike os.cpu_count, it respects a container's quota.
lazy from tqdm import tqdm

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.autograde.grader import GradingResults, grade_notebook
from kmeans_lab.instructor.collect.selection import select_notebook
from kmeans_lab.instructor.collect.submissions import collect_submissions
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import (
    AutogradeRecord,
    GradeStore,
    apply_adjustments,
    lock_course,
    open_grade_store,
)
from kmeans_lab.instructor.grades.records import FailureMessage
from kmeans_lab.instructor.grades.work_checksums import compute_submission_checksums
from kmeans_lab.instructor.kernel.pool import KernelPool
from kmeans_lab.instructor.lms.files import get_timestamp_error, list_files, read_timestamp
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_grade_id, get_origin
from kmeans_lab.resources import write_file_atomically

DEFAULT_MAX_WORKERS = 8


@dataclass
class GradingJob:
    """The outcome of autograding one student's submission, before it is stored."""

    student: str
    submission_checksum: str
    flag_reasons: list[str] = field(default_factory=list)
    timestamp: datetime | None = None
    timestamp_error: str = ""
    results: GradingResults | None = None
    has_grader_error: bool = False


def grade_all_submissions(
    assignment: Assignment,
    submissions: Path,
    max_workers: int | None = None,
    student: str | None = None,
) -> str:
    """Collect and autograde submissions, and return a summary.

    Args:
        assignment: The released assignment.
        submissions: A zip or a directory of submissions, or one notebook.
        max_workers: The number of notebooks graded at once. By default, one for each CPU.
        student: Whose work `submissions` is, if it is one student's.
    """
    course = assignment.course
    with (
        KernelPool(course, [submissions.resolve()]) as kernels,
        lock_course(course),
        open_grade_store(assignment) as store,
    ):
        apply_adjustments(assignment, is_before_grading=True)
        collect_submissions(assignment, submissions, student)
        students = course.list_students(assignment.name)
        if not students:
            raise UserError(f"There are no submissions for {assignment.name} in {submissions}.")
        if pending := _select_pending_students(store, students):
            worker_count = max_workers or min(cpu_count(), DEFAULT_MAX_WORKERS)
            _grade_students_in_parallel(store, pending, kernels, worker_count)
    suffix = "; the others are unchanged" if len(pending) < len(students) else ""
    return f"Graded {len(pending)} of {len(students)} submissions{suffix}."


def grade_student(assignment: Assignment, student: str, kernels: KernelPool) -> GradingJob:
    """Autograde one submission. An internal error is returned as a flag reason.

    Args:
        assignment: The released assignment.
        student: The id of a student who has a directory in submitted/.
        kernels: The pool that runs the notebook.
    """
    directory = assignment.get_directory("submitted", student)
    job = GradingJob(student, storage.compute_submission_checksum(directory))
    try:
        files = list_files(directory)
    except ValueError as error:
        job.flag_reasons.append(str(error))
        return job
    try:
        job.timestamp, job.timestamp_error = read_timestamp(files), get_timestamp_error(files)
        selection = select_notebook(assignment, files)
        job.flag_reasons += selection.review_reasons
        job.has_grader_error = selection.failed_file is not None
        if selection.file:
            job.results = grade_notebook(
                assignment, selection.file.read(), selection.modules, kernels
            )
    except InterruptedError:
        raise
    except Exception as error:  # It flags only this submission.
        job.flag_reasons.append(
            f"The grader failed on this submission: {error!r}. Run grade again."
        )
        job.has_grader_error = True
    return job


def save_job(store: GradeStore, job: GradingJob) -> None:
    """Write the scores and the record of `job` to `store`, in one transaction."""
    assignment = store.assignment
    cells = job.results.notebook.cells if job.results else []
    auto_scores = {get_grade_id(cell): determine_grade(cell)[0] for cell in filter(is_grade, cells)}
    auto_comments = {
        get_grade_id(cell): "No response."
        for cell in cells
        if get_origin(cell) is CellOrigin.STUB and get_grade_id(cell) in assignment.points
    }
    directory = assignment.get_directory("submitted", job.student)
    checksums = compute_submission_checksums(cells, auto_scores, directory)
    store.add_submission(job.student)
    with store.edit_submissions(job.student) as submissions:
        submission = submissions[job.student]
        record = replace(
            _build_record(assignment, job),
            work_checksums=submission.record.work_checksums | checksums,
        )
        submission.set_autograde_results(record, auto_scores, auto_comments)


def _select_pending_students(store: GradeStore, students: list[str]) -> list[str]:
    """Include those graded by another version of the package, whose scores reports still use."""
    submissions = store.load_submissions()
    grader_checksum = storage.compute_grader_checksum(store.assignment.course)
    return [
        student
        for student in students
        if student not in submissions
        or submissions[student].record.grader_checksum != grader_checksum
        or submissions[student].is_outdated
    ]


def _grade_students_in_parallel(
    store: GradeStore, students: list[str], kernels: KernelPool, worker_count: int
) -> None:
    """Only the calling thread writes, since SQLite allows one writer."""
    assignment, pool = store.assignment, ThreadPoolExecutor(worker_count)
    tqdm.set_lock(threading.RLock())  # Its default lock starts a multiprocessing helper process.
    try:
        futures = as_completed(pool.submit(grade_student, assignment, s, kernels) for s in students)
        for future in tqdm(futures, "Grading", len(students), unit=" notebook", disable=None):
            # Without its notebook the submission counts as outdated, so a kill here is harmless.
            job = future.result()
            shutil.rmtree(assignment.get_directory("autograded", job.student), ignore_errors=True)
            save_job(store, job)
            _write_notebook(assignment, job)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _build_record(assignment: Assignment, job: GradingJob) -> AutogradeRecord:
    record = AutogradeRecord(
        submission_checksum=job.submission_checksum,
        assignment_checksum=assignment.checksum,
        grader_checksum=(
            "" if job.has_grader_error else storage.compute_grader_checksum(assignment.course)
        ),
        has_grader_error=job.has_grader_error,
        submission_flag_reasons=job.flag_reasons,
        timestamp=job.timestamp,
        timestamp_error=job.timestamp_error,
    )
    if (results := job.results) is None:
        return record
    reasons: dict[str, list[str]] = {}
    for flag in dict.fromkeys(results.review_flags):
        reasons.setdefault(flag.grade_id, []).append(flag.reason)
    submission_reasons = reasons.pop("", [])
    failures = {name: r.check_result for name, r in results.test_results.items() if not r.passed}
    return replace(
        record,
        is_readable=True,
        submission_flag_reasons=job.flag_reasons + submission_reasons,
        cell_flag_reasons={grade_id: "; ".join(texts) for grade_id, texts in reasons.items()},
        stop_reasons=results.stop_reasons,
        passed_with_reference=results.passed_with_reference,
        mistakes={name: failure.mistake or "" for name, failure in failures.items()},
        failure_messages={
            name: FailureMessage(failure.message, failure.hint)
            for name, failure in failures.items()
        },
        test_errors={
            name: r.test_error for name, r in results.test_results.items() if r.test_error
        },
    )


def _write_notebook(assignment: Assignment, job: GradingJob) -> None:
    if job.results:
        path = assignment.get_autograded_path(job.student)
        if job.timestamp:
            write_file_atomically(path.with_name("timestamp.txt"), f"{job.timestamp} UTC".encode())
        write_file_atomically(
            path, nbformat.v4.writes(job.results.notebook).encode(errors="replace")
        )
