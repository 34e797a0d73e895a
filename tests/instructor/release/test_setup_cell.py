"""A student's first run of the one-file handout."""

import importlib.util
import os
import shutil
import subprocess
import sys
import venv

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.utils import determine_grade
from playwright.sync_api import expect

from kmeans_lab.instructor.notebook.cells import is_test
from kmeans_lab.instructor.release.standalone import build_standalone_notebook
from tests.jupyterlab_driver import Notebook, Stepper, open_offline_page, run_server

INSTALL_TIMEOUT_MILLISECONDS = 900_000


@pytest.fixture
def run_setup_cell(monkeypatch, tmp_path):
    """Return a function that runs the cell without anywidget, with each command mocked."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "kmeans_lab.instructor.release.standalone.get_student_requirements",
        lambda data_files: ["anywidget>=9999"],
    )
    monkeypatch.delenv("JPY_SESSION_NAME", raising=False)
    content = build_standalone_notebook(nbformat.v4.new_notebook(), {}, {})
    source, find_spec = nbformat.reads(content, 4).cells[0].source, importlib.util.find_spec

    def run_cell(tools, stderr=""):
        """Return the commands that ran, and the message with which the cell stopped, if any."""
        commands = []

        def run_command(command, **options):
            commands.append(" ".join(command))
            has_failed = "ensurepip" not in tools if "ensurepip" in command else bool(stderr)
            return subprocess.CompletedProcess(command, int(has_failed), "", stderr)

        with monkeypatch.context() as patch:
            patch.setattr(subprocess, "run", run_command)
            patch.setattr(shutil, "which", lambda name: name if name in tools else None)
            patch.setattr(
                importlib.util,
                "find_spec",
                lambda name, *args: "pip" in tools if name == "pip" else find_spec(name, *args),
            )
            try:
                exec(source, {})
            except Exception as error:
                return commands, "".join(error._render_traceback_())
        return commands, None

    return run_cell


@pytest.mark.parametrize(
    ("tools", "expected"),
    [
        (["pip", "uv"], [f"{sys.executable} -m pip install"]),
        (["uv", "ensurepip"], ["uv pip install"]),
        (["ensurepip"], [f"{sys.executable} -m ensurepip", f"{sys.executable} -m pip install"]),
    ],
)
def test_setup_cell_installs_with_available_package_installer(run_setup_cell, tools, expected):
    commands, message = run_setup_cell(tools)
    assert [command.partition(" --quiet")[0] for command in commands] == expected
    assert commands[-1].endswith("anywidget>=9999") and message is None


@pytest.mark.parametrize(
    ("tools", "stderr", "cause"),
    [
        ([], "", "no pip"),
        (["pip"], "error: externally-managed-environment", "virtual environment"),
        (["pip"], "Connection refused", "internet"),
    ],
)
def test_setup_cell_aborts_and_reports_failure_cause(run_setup_cell, tools, stderr, cause):
    _, message = run_setup_cell(tools, stderr)
    assert cause in message and ("internet" in message) == (cause == "internet")


def test_setup_cell_stops_for_reload_after_installing_widgets(run_setup_cell, monkeypatch):
    monkeypatch.setenv("JPY_SESSION_NAME", "blobs.ipynb")
    assert "reload" in run_setup_cell(["pip"])[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blobs", "taxi"])
def test_blank_handout_displays_no_traceback_and_receives_zero_from_nbgrader(
    course, name, tmp_path
):
    notebook = nbformat.read(course.root / f"handout/{name}.ipynb", 4)
    NotebookClient(notebook, allow_errors=True, timeout=600).execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    errors = ["".join(output.traceback) for output in outputs if output.output_type == "error"]
    assert errors and [text for text in errors if not text.startswith("○")] == []
    assert {determine_grade(cell)[0] for cell in filter(is_test, notebook.cells)} == {0}


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="Written for POSIX paths.")
def test_setup_cell_enables_stepper_in_jupyterlab_without_pip(
    browser, course, tmp_path, monkeypatch
):
    """This installs JupyterLab and the students' requirements from the package index."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("JUPYTER_DATA_DIR", str(tmp_path / "data"))
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    install = ["install", "--quiet", "--no-compile", "jupyterlab"]
    subprocess.run([sys.executable, "-m", "pip", "--python", python, *install], check=True)
    (directory := tmp_path / "student").mkdir()
    shutil.copy(course.root / "handout/blobs.ipynb", directory)

    with (
        run_server(directory, tmp_path / "home", [python, "-m", "jupyterlab"]) as address,
        open_offline_page(browser) as page,
    ):
        notebook = Notebook(page, address, directory, name="blobs.ipynb")
        run_cells_and_tests = (
            "() => void jupyterapp.commands.execute('notebook:run-all-cells').catch(() => {})"
        )
        page.evaluate(run_cells_and_tests)
        message = page.locator(".jp-OutputArea-output", has_text="reload this page")
        expect(message).to_be_attached(timeout=INSTALL_TIMEOUT_MILLISECONDS)
        expect(message).to_be_in_viewport()

        notebook.run_command("docmanager:save")
        page.reload()
        notebook.wait_for_kernel()
        page.evaluate(run_cells_and_tests)
        advice = page.locator(".jp-OutputArea-output", has_text="○")
        expect(advice).to_be_attached(timeout=INSTALL_TIMEOUT_MILLISECONDS)
        expect(page.locator(".jp-OutputArea-output", has_text="Traceback")).to_have_count(0)

        cells = nbformat.read(directory / "blobs.ipynb", 4).cells
        index = next(i for i, cell in enumerate(cells) if cell.source.startswith("KMeansStepper("))
        page.evaluate(f"{notebook.PANEL}.content.scrollToItem({index})")
        stepper = Stepper(page)
        stepper.press("Next")
        stepper.wait_for_step(1)
