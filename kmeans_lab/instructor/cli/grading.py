"""The commands `grade`, `mark`, `report` and `export`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.cli.common import (
    AssignmentArgument,
    CourseArgument,
    app,
    report_user_errors,
)
lazy from kmeans_lab.instructor.autograde.batch import grade_all_submissions
lazy from kmeans_lab.instructor.course.assignment import load_assignment
lazy from kmeans_lab.instructor.course.config import disable_sandbox, open_course
lazy from kmeans_lab.instructor.grades import apply_adjustments, lock_course, update_student_names
lazy from kmeans_lab.instructor.lms.rosters import save_roster
lazy from kmeans_lab.instructor.manual_grading import merge_marks, write_grading_pages
lazy from kmeans_lab.instructor.reports import write_report, write_totals

RosterOption = Annotated[
    Path | None, typer.Option(help="The LMS's export, to fill in. It is remembered.")
]
ColumnOption = Annotated[
    str | None, typer.Option(help="The roster's column for this grade, if it has another name.")
]
EncodingOption = Annotated[
    str | None, typer.Option(help="The roster's text encoding, such as cp1251, if not Unicode.")
]
ProvisionalOption = Annotated[
    bool, typer.Option("--provisional", help="Also upload scores that await marking or review.")
]


@app.command("grade")
def grade_submissions(
    course: CourseArgument,
    assignment: AssignmentArgument,
    submissions: Annotated[Path, typer.Argument(help="A zip, a directory or one notebook.")],
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Whose notebook it is, if it is a single one.")
    ] = None,
    roster: RosterOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    provisional: ProvisionalOption = False,
    no_sandbox: Annotated[
        bool, typer.Option("--no-sandbox", help="Let student code do whatever you can.")
    ] = False,
    remember: Annotated[
        bool, typer.Option("--remember", help="Keep --no-sandbox, for Formgrader too.")
    ] = False,
) -> None:
    """Grade what is new or changed, then write the report."""
    with report_user_errors():
        opened = open_course(course)
        if remember and not no_sandbox:
            raise UserError("--remember requires --no-sandbox.")
        if remember:
            disable_sandbox(opened)
        loaded = load_assignment(
            replace(opened, sandbox=False) if no_sandbox else opened, assignment
        )
        with lock_course(opened):
            for message in save_roster(loaded, roster, column, encoding):
                typer.echo(message)
            typer.echo(grade_all_submissions(loaded, submissions, student=student))
            update_student_names(opened)
            messages = apply_adjustments(loaded)
            typer.echo("\n".join([*messages, write_report(loaded, provisional)]))


@app.command("mark")
def prepare_manual_grading(
    course: CourseArgument,
    assignment: AssignmentArgument,
    markers: Annotated[int, typer.Option(min=1, help="How many graders share the marking.")] = 1,
    by_section: Annotated[
        bool, typer.Option("--by-section", help="Write a page for each section of the roster.")
    ] = False,
) -> None:
    """Write a page for each grader, with the answers that await marking."""
    with report_user_errors():
        if by_section and markers > 1:
            raise UserError(f"--by-section cannot be combined with --markers {markers}.")
        loaded = load_assignment(open_course(course), assignment)
        apply_adjustments(loaded)
        typer.echo(write_grading_pages(loaded, markers, by_section))


@app.command("report")
def update_report(
    course: CourseArgument,
    assignment: AssignmentArgument,
    # An option takes one value, so the files after the first arrive as arguments.
    more_marks: Annotated[list[Path] | None, typer.Argument(hidden=True, metavar="FILE")] = None,
    marks: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE...", help="First merge these files from the marking pages."),
    ] = None,
    roster: RosterOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    provisional: ProvisionalOption = False,
) -> None:
    """Apply marks and adjustments.csv, then write grades, feedback and the class report."""
    with report_user_errors():
        if more_marks and not marks:
            raise UserError(f"{more_marks[0]} was not expected. Marks files go after --marks.")
        loaded = load_assignment(open_course(course), assignment)
        with lock_course(loaded.course):
            for message in save_roster(loaded, roster, column, encoding):
                typer.echo(message)
            if roster:
                update_student_names(loaded.course)
            # An accepted flag must be one that the instructor saw, not one from these marks.
            messages = apply_adjustments(loaded)
            if marks:
                typer.echo(merge_marks(loaded, marks + (more_marks or [])))
            typer.echo("\n".join([*messages, write_report(loaded, provisional)]))


@app.command("export")
def export_totals(course: CourseArgument) -> None:
    """Write grades/totals.csv, with each student's scores in all graded assignments."""
    with report_user_errors():
        opened = open_course(course)
        names = filter(opened.list_students, opened.list_assignments())
        assignments = [load_assignment(opened, name) for name in names]
        with lock_course(opened):
            for assignment in assignments:
                apply_adjustments(assignment)
            typer.echo(write_totals(opened, assignments))
