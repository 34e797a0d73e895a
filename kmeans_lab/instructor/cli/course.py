"""Commands that create and release a course."""

from pathlib import Path
from typing import Annotated

import typer

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.cli.common import (
    AssignmentArgument,
    CourseArgument,
    RidesOption,
    app,
    report_user_errors,
)
lazy from kmeans_lab.instructor.course import load_assignment, open_course
lazy from kmeans_lab.instructor.gradescope.bundle import write_bundle
lazy from kmeans_lab.instructor.release import (
    add_assignments,
    copy_course,
    create_course,
    release_assignments,
)
lazy from kmeans_lab.instructor.release.sources import ASSIGNMENTS


@app.command("init")
def init_course(
    course: CourseArgument,
    rides: RidesOption = "simulated",
    original: Annotated[
        Path | None,
        typer.Option("--from", help="Last term's course: keep its edits, with a new seed."),
    ] = None,
    assignments: Annotated[
        str | None,
        typer.Option(help="Any of blobs,taxi,palette,wine, with commas. Default: blobs,taxi."),
    ] = None,
) -> None:
    """Create an nbgrader course, already released."""
    with report_user_errors():
        if original and rides != "simulated":
            raise UserError("--from keeps the old course's rides. Change them in source/.")
        if original and assignments is not None:
            raise UserError("--from keeps the old course's assignments. Then use kmeans-lab add.")
        names = ASSIGNMENTS if assignments is None else _split_names(assignments)
        messages = (
            copy_course(course, open_course(original))
            if original
            else create_course(course, rides, names)
        )
    has_simulated_rides = not original and rides == "simulated" and "taxi" in names
    typer.echo(
        f"Made {course}, with simulated rides." if has_simulated_rides else f"Made {course}."
    )
    _print_release_messages(course, messages)


@app.command("add")
def add_assignments_to_course(
    course: CourseArgument,
    assignments: Annotated[list[str], typer.Argument(help="Any of blobs, taxi, palette, wine.")],
    rides: RidesOption = "simulated",
) -> None:
    """Add built-in assignments to a course, and release them."""
    with report_user_errors():
        names = _split_names(",".join(assignments))
        _print_release_messages(course, add_assignments(open_course(course), names, rides))


@app.command("release")
def release_course(course: CourseArgument) -> None:
    """Validate COURSE/source/ and release it again, after editing it."""
    with report_user_errors():
        _print_release_messages(course, release_assignments(open_course(course)))


@app.command("gradescope")
def write_gradescope_bundle(course: CourseArgument, assignment: AssignmentArgument) -> None:
    """Write an autograder bundle for Gradescope."""
    with report_user_errors():
        loaded = load_assignment(open_course(course), assignment)
        path = write_bundle(loaded)
    points = sum(loaded.points[grade_id] for grade_id in loaded.tests)
    typer.echo(f"Upload {path} under Configure Autograder, for {points:g} automatic points.")
    typer.echo("It contains the solutions, so keep it from students.")


def _split_names(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _print_release_messages(course: Path, messages: list[str]) -> None:
    typer.echo("\n".join(messages))
    typer.echo(
        f"Give students the notebooks or the zips in {course / 'handout'}, and nothing else."
    )
