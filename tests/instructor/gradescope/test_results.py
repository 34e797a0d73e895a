"""Run the bundle as Gradescope does: through `run_autograder`, as root, without Landlock."""

import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import pytest

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.gradescope import write_bundle
from kmeans_lab.instructor.gradescope.results import REVIEW_NOTICE, grade_submission
from kmeans_lab.instructor.kernel.sandbox import select_sandbox_policy
from tests.instructor.helpers import SourceEditor, SubmissionBuilder, run_cli, write_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs on Linux.")

EXEC_WITHOUT_LANDLOCK = """
import errno, os, sys, pyseccomp
calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
calls.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
calls.load()
os.execvp("bash", ["bash", sys.argv[1]])
"""
PROBE = """
def closest_centroid_index(z, centroids):
    import os, socket
    allowed = []
    for probe in (
        lambda: open("{root}/source/assignment.json"),
        lambda: open("{root}/results/results.json", "w"),
        lambda: open("{site_packages}/kmeans_lab/instructor/reference.py"),
        lambda: os.setuid(0),
        socket.socket,
    ):
        try: allowed.append(probe())
        except OSError: pass
    raise ValueError(f"{{len(allowed)}} probes allowed")
"""


def is_path_world_accessible(path):
    return all(part.stat().st_mode & stat.S_IXOTH for part in (path, *path.parents))


def unpack_bundle(course, root):
    with zipfile.ZipFile(write_bundle(load_assignment(course, "blobs"))) as bundle:
        bundle.extractall(root / "source")
    return root


def write_submission(root, notebook):
    shutil.rmtree(root / "submission", ignore_errors=True)
    write_files(root / "submission", {"submission.ipynb": notebook})


def run_autograder(root, notebook):
    write_submission(root, notebook)
    directories = {"AUTOGRADER_DIRECTORY": str(root), "KMEANS_LAB_PREFIX": str(root.parent)}
    command = [sys.executable, "-c", EXEC_WITHOUT_LANDLOCK, root / "source/run_autograder"]
    subprocess.run(command, env=os.environ | directories, check=True)
    return json.loads((root / "results/results.json").read_bytes())


def filter_tests(results, visibility):
    return [test for test in results["tests"] if test["visibility"] == visibility]


def assert_submission_not_graded(results):
    assert results["score"] == 0 and results["output"].startswith("NOT GRADED")
    assert [(test["status"], test["visibility"]) for test in results["tests"]] == [
        ("failed", "visible")
    ]


@pytest.fixture
def installed_bundle(course):
    """The directories as setup.sh leaves them, but with this environment's libraries."""
    if os.geteuid() != 0:
        pytest.skip("Gradescope runs as root.")
    python, libraries = Path(sys.executable).resolve(), Path(nbformat.__file__).parents[1]
    if not (is_path_world_accessible(python) and is_path_world_accessible(libraries)):
        pytest.skip("This needs an interpreter and libraries that any user can read.")
    with TemporaryDirectory() as name:
        prefix = Path(name)
        prefix.chmod(0o755)
        subprocess.run([python, "-m", "venv", "--without-pip", prefix / "venv"], check=True)
        root = unpack_bundle(course, prefix / "autograder")
        site_packages = next(prefix.glob("venv/lib/*/site-packages"))
        (site_packages / "libraries.pth").write_text(str(libraries))
        with zipfile.ZipFile(next(root.glob("source/*.whl"))) as wheel:
            wheel.extractall(site_packages)
        (site_packages / "kmeans_lab/instructor").chmod(0o700)
        yield root, site_packages


@pytest.mark.slow
def test_results_show_hints_defer_scores_and_deny_access_to_bundle(course, installed_bundle):
    root, site_packages = installed_bundle
    notebook = SubmissionBuilder(course)
    notebook.set_source(
        "closest_centroid_index", PROBE.format(root=root, site_packages=site_packages)
    )
    notebook.set_source("run_kmeans", "def run_kmeans(points, start):\n    while True: pass")
    results = run_autograder(root, notebook)
    scored = [test for test in results["tests"] if "score" in test]
    assert results["score"] == sum(test["score"] for test in scored) == 18 - 1 - 5
    assert scored == filter_tests(results, "after_published")
    hints = " ".join(test["output"] for test in filter_tests(results, "visible"))
    assert "0 probes allowed" in hints and "endless-loop" in hints and course.seed not in hints


@pytest.mark.slow
def test_correct_answer_with_nested_f_string_quotes_receives_full_score(course, installed_bundle):
    statement = 'parts = ["a", "b"]\ntitle = f"{", ".join(parts)}"'
    notebook = SubmissionBuilder(course).prepend_lines("update_centroids", statement)
    results = run_autograder(installed_bundle[0], notebook)
    assert (results["score"], results["output"]) == (18, "")


@pytest.mark.parametrize("failure", ["exit 1", "kill -KILL $$", None])
@pytest.mark.slow
def test_grader_failure_writes_results_with_not_graded_status(course, tmp_path, failure):
    root = unpack_bundle(course, tmp_path / "autograder")
    if failure:  # Otherwise the interpreter is missing.
        write_files(tmp_path, {"venv/bin/python": f"#!/bin/sh\n{failure}\n".encode()})
        (tmp_path / "venv/bin/python").chmod(0o755)
    assert_submission_not_graded(run_autograder(root, SubmissionBuilder(course)))


def test_unreadable_notebook_is_not_graded(course, tmp_path):
    root = unpack_bundle(course, tmp_path / "autograder")
    write_submission(root, b"{")
    results = grade_submission(root)
    assert_submission_not_graded(results)
    assert "cannot be read" in results["output"]


@pytest.mark.slow
def test_six_infinite_loops_do_not_affect_score(course, tmp_path, sandbox):
    root = unpack_bundle(course, tmp_path / "autograder")
    notebook = SubmissionBuilder(course)
    for _ in range(6):
        notebook.insert_cell_before("update_centroids", "while True: pass")
    write_submission(root, notebook)
    assert grade_submission(root)["score"] == 18


@pytest.mark.slow
def test_memory_limit_failure_raises_review_flag(course, tmp_path, sandbox):
    root = unpack_bundle(course, tmp_path / "autograder")
    allocation = "import time\nbuffer = np.ones(80_000_000)\ntime.sleep(1)"
    write_submission(root, SubmissionBuilder(course).prepend_lines("update_centroids", allocation))
    results = grade_submission(root)
    assert results["score"] < 18 and REVIEW_NOTICE in results["output"]
    assert filter_tests(results, "hidden")


@pytest.mark.slow
def test_hidden_test_reads_hidden_file_from_bundle(course, tmp_path, sandbox):
    write_files(course.get_directory("source", "blobs"), {"expected.txt": b"42"})
    source = SourceEditor(course)
    hidden_test = source.cells[source.get_cell_index("update_centroids") + 1]
    hidden_test.source = hidden_test.source.replace(
        "### END HIDDEN TESTS", "assert open('expected.txt').read() == '42'\n### END HIDDEN TESTS"
    )
    source.save()
    run_cli("release", course.root)
    root = unpack_bundle(course, tmp_path / "autograder")
    assert [path.parent.parent.name for path in root.rglob("expected.txt")] == ["source"]
    write_submission(root, SubmissionBuilder(course))
    assert grade_submission(root)["score"] == 18


def test_sandbox_without_landlock_rejects_world_readable_denied_path(monkeypatch):
    def raise_version_error():
        raise ValueError("invalid literal for int() with base 10: '85+'")

    monkeypatch.setattr("landlock.landlock_abi_version", raise_version_error)
    with pytest.raises(OSError, match="Landlock"):
        select_sandbox_policy([Path(sys.base_prefix, "lib")])
