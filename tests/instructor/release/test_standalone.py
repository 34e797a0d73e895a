"""The handout as one notebook, which a student uploads and runs."""

import json
import os
import subprocess
import sys

import nbformat
import pytest

from kmeans_lab.instructor.autograde.grader import grade_notebook
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.notebook.cells import CellOrigin, get_origin
from tests.instructor.helpers import SubmissionBuilder
from tests.instructor.release.handouts import decode_payload, read_zip
from tests.instructor.release.test_distribution import list_secret_lines

RUN_ALL_SCRIPT = """
import sys, nbclient, nbformat
notebook = nbformat.read(sys.argv[1], 4)
nbclient.NotebookClient(notebook, timeout=600).execute()
nbformat.write(notebook, sys.argv[1])
"""


def read_setup_cell(course, name):
    return nbformat.read(course.root / f"handout/{name}.ipynb", 4).cells[0]


def build_solved_handout(course, name):
    submission = SubmissionBuilder(course, name)
    submission.cells.insert(0, read_setup_cell(course, name))
    return submission


@pytest.mark.parametrize("name", ["blobs", "taxi"])
def test_setup_cell_is_collapsed_and_contains_no_secret(course, name):
    cell = read_setup_cell(course, name)
    assert cell.metadata.cellView == "form" and cell.metadata.jupyter.source_hidden
    payload = decode_payload(cell)
    names = list(read_zip(payload))
    assert not any("instructor" in path for path in names)
    assert any(path.endswith("rides.csv") for path in names) == (name == "taxi")
    assert [line for line in list_secret_lines(course, name) if line.encode() in payload] == []


def test_setup_cell_extracts_only_data_if_installed_and_is_idempotent(course, tmp_path):
    rides = load_assignment(course, "taxi").constants["RIDES_FILE"]
    (directory := tmp_path / "student").mkdir()
    (directory / rides).write_text("my own file")
    code = read_setup_cell(course, "taxi").source
    process = subprocess.run(
        [sys.executable],
        input=f"{code}\n{code}",
        cwd=directory,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.stdout.count("Ready.") == 2 and "Installing" not in process.stdout, (
        process.stderr
    )
    expected = {b"my own file", (course.get_directory("release", "taxi") / rides).read_bytes()}
    assert {path.read_bytes() for path in directory.iterdir()} == expected


@pytest.mark.slow
def test_grader_runs_code_added_to_setup_cell_but_not_setup_function(course, kernels):
    submission = build_solved_handout(course, "blobs").set_source(
        "three_for_four", "YOUR ANSWER HERE"
    )
    submission.cells[0].source = submission.cells[0].source.replace(
        "    import base64", "    print('setup ran')"
    )
    submission.cells[0].source += "\nimport math"
    submission.prepend_lines("one_point", "two = math.floor(2.5)").replace_text(
        "one_point", "** 2", "** two"
    )
    results = grade_notebook(
        load_assignment(course, "blobs"), bytes(submission.strip_metadata()), {}, kernels
    )
    assert sum(results.scores.values()) == 18
    cells = results.notebook.cells
    assert not any(
        "_set_up" in cell.source or cell.get("outputs") and "setup ran" in str(cell.outputs)
        for cell in cells
    )
    answer = next(cell for cell in cells if cell.id == "blobs-three_for_four")
    assert get_origin(answer) is CellOrigin.STUB


@pytest.mark.slow
@pytest.mark.parametrize("name", ["blobs", "taxi"])
def test_solved_handout_passes_every_check_on_colab_versions(name, course, kernels, tmp_path):
    if not (python := os.environ.get("KMEANS_LAB_COLAB")):
        pytest.skip("Set KMEANS_LAB_COLAB to the python of an environment with Colab's versions.")
    (path := tmp_path / "student" / f"{name}.ipynb").parent.mkdir()
    path.write_bytes(bytes(build_solved_handout(course, name)))
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
    environment["PATH"] = os.path.dirname(python) + os.pathsep + environment["PATH"]
    subprocess.run(
        [python, "-c", RUN_ALL_SCRIPT, path], cwd=path.parent, env=environment, check=True
    )
    assignment = load_assignment(course, name)
    outputs = json.dumps([cell.get("outputs") for cell in nbformat.read(path, 4).cells])
    assert (
        outputs.count("\\u2713") == len(assignment.tests) and (path.parent / ".kmeans_lab").is_dir()
    )
    results = grade_notebook(assignment, path.read_bytes(), {}, kernels)
    assert results.scores == {
        grade_id: assignment.points[grade_id] for grade_id in assignment.tests
    }
