"""Write all of an assignment's output files."""

from collections import Counter
from dataclasses import asdict

from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import GradeStatus, lock_course
from kmeans_lab.instructor.lms.tables import Row, serialize_csv
from kmeans_lab.instructor.manual_grading.merge import find_rubric_conflicts
from kmeans_lab.instructor.reports import uploads
from kmeans_lab.instructor.reports.class_report import (
    build_class_warnings,
    find_common_mistakes,
    render_class_report,
    select_scored_rows,
    select_submission_rows,
)
from kmeans_lab.instructor.reports.class_rows import load_class_rows
from kmeans_lab.instructor.reports.feedback_export import write_feedback_pages, write_feedback_zips
from kmeans_lab.instructor.reports.output_files import (
    OutputCache,
    get_report_path,
    write_file_if_changed,
)
from kmeans_lab.instructor.reports.review_notebook import (
    back_up_edited_notebook,
    build_review_notebook,
)
from kmeans_lab.instructor.reports.rows import (
    GradeRow,
)
from kmeans_lab.instructor.reports.student_table import StudentEntry, build_student_entries
from kmeans_lab.instructor.similarity import (
    SimilarityMatch,
    build_similarity_notes,
    find_similar_submissions,
)
from kmeans_lab.resources import write_file_atomically

MAX_LISTED_STUDENTS = 30


def write_report(assignment: Assignment, provisional: bool = False) -> str:
    """Write the grades, the uploads, the feedback and the class report, and return a summary.

    Args:
        assignment: The assignment to report.
        provisional: Whether uploads include scores that await manual grading or review. A stale
            manual score is never uploaded.
    """
    with lock_course(assignment.course):
        lines = _write_files(assignment, provisional)
    return "\n".join("".join(filter(str.isprintable, line)) for line in lines)


def _write_files(assignment: Assignment, provisional: bool) -> list[str]:
    class_rows, cache = load_class_rows(assignment), OutputCache(assignment)
    rows, mappings = class_rows.submitted, class_rows.mappings
    rows_with_pages = write_feedback_pages(assignment, rows, cache)
    matches = find_similar_submissions(assignment)
    _add_class_notes(rows, matches)

    upload_lines = [_write_upload(assignment, rows, mapping, provisional) for mapping in mappings]
    zip_paths = write_feedback_zips(assignment, rows_with_pages, mappings, cache)
    member_rows = uploads.build_member_rows(rows, mappings)
    rows = _sort_rows(rows + class_rows.missing)
    all_rows = _sort_rows(rows + member_rows)
    students = build_student_entries(assignment, all_rows, mappings)
    lines = [
        *build_class_warnings(assignment, rows),
        *_build_summary(rows, matches),
        _write_grades(assignment, all_rows),
        *_write_class_files(assignment, students, matches, cache),
        *upload_lines,
        f"Feedback: {assignment.course.get_directory('feedback')}",
        *(f"Return:   {path}" for path in zip_paths),
    ]
    if any(row.score is not None and not row.is_final for row in rows):
        lines.append("Some scores are not final. Finish marking and review before you return them.")
    cache.save_keys()
    return lines


def _sort_rows(rows: list[GradeRow]) -> list[GradeRow]:
    return sorted(rows, key=lambda row: (row.student.casefold(), row.student))


def _add_class_notes(rows: list[GradeRow], matches: list[SimilarityMatch]) -> None:
    """Add the notes that compare students. They change no score and no status."""
    conflicts = find_rubric_conflicts({row.student: row.grade for row in rows if row.grade})
    similarity_notes = build_similarity_notes(matches)
    for row in rows:
        row.notes += conflicts.get(row.student, [])
        if row.student in similarity_notes:
            row.notes.append(similarity_notes[row.student])


def _write_upload(
    assignment: Assignment, rows: list[GradeRow], mapping: uploads.RosterMapping, provisional: bool
) -> str:
    max_score, roster = sum(assignment.points.values()), mapping.roster
    path = get_report_path(assignment, f"-{roster.kind}.csv")
    current_rows = [row for row in rows if not row.has_stale_score]
    write_file_if_changed(
        path, uploads.build_grade_upload(mapping, current_rows, max_score, provisional)
    )
    suffix = "" if provisional else ", with final scores only"
    if provisional and len(current_rows) < len(rows):
        suffix = ", without work that has changed since it was marked"
    column = roster.headings[roster.column]
    return f"Upload:   {path} (column {column!r}, out of {roster.max_score or max_score:g}{suffix})"


def _write_class_files(
    assignment: Assignment,
    students: list[StudentEntry],
    matches: list[SimilarityMatch],
    cache: OutputCache,
) -> list[str]:
    rows = select_submission_rows(students)
    checker = Checker(assignment.course.exercises_directory)
    mistakes = find_common_mistakes(assignment, rows, checker)
    class_size = len(select_scored_rows(rows))
    page_path = get_report_path(assignment, ".html")
    notebook_path = get_report_path(assignment, "-review.ipynb")
    write_file_if_changed(
        page_path,
        render_class_report(assignment, students, mistakes, matches).encode(errors="replace"),
    )

    messages = []

    def write_notebook() -> None:
        if backup_path := back_up_edited_notebook(notebook_path):
            messages.append(f"The review notebook may have edits, so it is kept as {backup_path}.")
        write_file_atomically(
            notebook_path, build_review_notebook(assignment, checker, mistakes, class_size)
        )

    # A lecturer runs this notebook and saves it, so only its existence is checked.
    inputs = list(map(asdict, mistakes)), class_size, checker.compute_checksum()
    cache.refresh_file(notebook_path.name, inputs, notebook_path.exists, write_notebook)
    return [f"Report:   {page_path}", f"Mistakes: {notebook_path} (to go over in class)", *messages]


def _write_grades(assignment: Assignment, rows: list[GradeRow]) -> str:
    max_score = sum(assignment.points.values())
    lines: list[Row] = [["student", "status", "score", "max_score", *assignment.points, "note"]]
    for row in rows:
        scores = [row.scores.get(grade_id) for grade_id in assignment.points]
        note = " ".join(row.warnings + row.notes)
        lines.append([row.student, row.status, row.score, max_score, *scores, note])
    path = get_report_path(assignment, ".csv")
    write_file_if_changed(path, serialize_csv(lines))
    return f"Grades:   {path}"


def _build_summary(rows: list[GradeRow], matches: list[SimilarityMatch]) -> list[str]:
    counts = sorted(Counter(row.status for row in rows).items())
    lines = [(", ".join(f"{count} {status}" for status, count in counts) or "No submissions") + "."]
    if pending_count := sum(len(row.pending_grade_ids) for row in rows):
        lines.append(
            f"Written answers to mark, with kmeans-lab mark or in Formgrader: {pending_count}."
        )
    if matches:
        lines.append(f"Possible copies, shown side by side in the report: {len(matches)}.")
    if listed := [row for row in rows if row.warnings and row.status != GradeStatus.MISSING]:
        lines.append("These need a look:")
        lines += [
            f"  {row.student}: {' '.join(row.warnings)}" for row in listed[:MAX_LISTED_STUDENTS]
        ]
        if len(listed) > MAX_LISTED_STUDENTS:
            lines.append(f"  The report lists {len(listed) - MAX_LISTED_STUDENTS} more.")
    return lines
