"""The commands `demo`, `slides` and `quiz`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.cli.common import RidesOption, app, report_user_errors
lazy from kmeans_lab.instructor.quiz import write_quiz
lazy from kmeans_lab.instructor.release.create import create_demo
lazy from kmeans_lab.instructor.slides import export_lecture, export_notebook


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def demo(
    context: typer.Context,
    directory: Annotated[Path, typer.Argument(help="Notebooks already here are kept.")] = Path(
        "kmeans-demo"
    ),
    rides: RidesOption = "simulated",
) -> None:
    """Open JupyterLab on the lecture, with the assignments beside it.

    Other options, such as --no-browser or --port=9000, go to JupyterLab.
    """
    options = context.args
    if str(directory).startswith("-"):
        directory, options = Path("kmeans-demo"), [str(directory), *options]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # As in a container.
        options.append("--allow-root")
    with report_user_errors():
        lecture_path = create_demo(directory, rides)
    command = [sys.executable, "-P", "-m", "jupyterlab", lecture_path.name, *options]
    os.chdir(directory)
    if os.name == "posix":  # After exec, JupyterLab itself receives SIGINT and SIGTERM.
        os.execv(sys.executable, command)
    raise typer.Exit(subprocess.call(command))


@app.command()
def slides(
    notebook: Annotated[
        Path | None, typer.Argument(help="The notebook to run. The default is the lecture.")
    ] = None,
    output: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("talk.html"),
    rides: RidesOption = "simulated",
    notes: Annotated[
        bool, typer.Option("--notes", help="Keep the speaker notes, which any reader can see.")
    ] = False,
) -> None:
    """Write a talk as one HTML file, which needs no Python and no network.

    If a cell fails or an output cannot be exported, the file is still written, each such cell is
    named, and the exit status is 1.
    """
    with report_user_errors():
        if notebook is None:
            failures = export_lecture(output, rides, notes)
        elif rides == "simulated":
            failures = export_notebook(notebook, output, notes)
        else:
            raise UserError(f"--rides is {rides!r}, but it applies only to the built-in lecture.")
    typer.echo(f"Wrote {output} ({output.stat().st_size / 1e6:.1f} MB). Open it in a browser.")
    for failure in failures:
        typer.echo(failure, err=True)
    if failures:
        raise typer.Exit(1)


@app.command()
def quiz(
    directory: Annotated[
        Path, typer.Argument(help="Where to write. No other quiz is overwritten.")
    ],
    copies: Annotated[int, typer.Option(help="How many sheets, each with its own numbers.")],
    seed: Annotated[
        int | None, typer.Option(help="Makes a quiz again. Without it, the quiz is a new one.")
    ] = None,
) -> None:
    """Write a ten-minute paper quiz, with its key and worked solutions, to print from a browser."""
    with report_user_errors():
        seed = write_quiz(directory, copies, seed)
    typer.echo(f"Print {directory / 'quiz.html'} from a browser, one-sided, on A4 or Letter.")
    typer.echo(f"Keep {directory / 'key.html'} and {directory / 'solutions.html'} for marking.")
    typer.echo(f"To make the same sheets again, add --seed {seed}.")
