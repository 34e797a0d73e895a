"""Install the package outside this checkout, sharing this environment's dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.instructor.helpers import SubmissionBuilder, write_files
from tests.jupyterlab_driver import Notebook, Stepper, open_offline_page, run_server

ROOT = Path(__file__).parents[3]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="Written for POSIX paths.")


def run_command(*command, cwd=None):
    process = subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def install_package(requirement, directory):
    venv.create(directory, symlinks=True)
    (next(directory.glob("lib/*/site-packages")) / "rest.pth").write_text(
        sysconfig.get_path("purelib")
    )
    for name in ("share", "etc"):
        (directory / name).symlink_to(Path(sys.prefix) / name)
    options = "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-index"
    run_command(directory / "bin/python", "-m", "pip", "install", *options, requirement)
    return directory / "bin"


def install_from_git_url(tmp_path):
    ignored = shutil.ignore_patterns(".*", "__pycache__", "kmeans-demo", "node_modules")
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=ignored)
    for arguments in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.org commit -m test",
    ):
        run_command("git", *arguments.split(), cwd=clone)
    scripts = install_package(f"git+{clone.as_uri()}", tmp_path / "env")
    shutil.rmtree(clone)
    return scripts


@pytest.mark.slow
def test_demo_runs_offline_after_install_from_git_url(browser, tmp_path):
    command = install_from_git_url(tmp_path) / "kmeans-lab"
    run_command(command, "slides", "--output", "talk.html", cwd=tmp_path)
    assert "kmeans-slideshow" in (tmp_path / "talk.html").read_text(encoding="utf-8")
    with (
        run_server(tmp_path, tmp_path / "home", [command, "demo", "--no-browser"]) as address,
        open_offline_page(browser) as page,
    ):
        lecture = Notebook(page, address, tmp_path, name="lecture.ipynb")
        lecture.run_command("notebook:run-all-cells")
        assert lecture.evaluate_expression("len(find_best_run(X, 2).centroids)") == 2
        page.evaluate(f"{lecture.PANEL}.content.scrollToItem(7)")
        Stepper(page).press("Next")
        expect(Stepper(page).caption).to_contain_text("Iteration 1, assign")
        assert page.blocked == []


@pytest.mark.slow
def test_handout_validates_after_install_from_wheel(course, tmp_path):
    run_command(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    instructor = install_package(next(tmp_path.glob("*.whl")), tmp_path / "instructor")
    run_command(instructor / "kmeans-lab", "init", "made", cwd=tmp_path)
    (tmp_path / "exchange").mkdir()
    (tmp_path / "home").mkdir()
    exchange = (
        f"--Exchange.root={tmp_path / 'exchange'}",
        f"--Exchange.cache={tmp_path / 'cache'}",
        "--course=made",
    )
    run_command(
        instructor / "python",
        "-m",
        "nbgrader",
        "release_assignment",
        "blobs",
        *exchange,
        cwd=tmp_path / "made",
    )
    run_command(
        instructor / "python",
        "-m",
        "nbgrader",
        "fetch_assignment",
        "blobs",
        *exchange,
        cwd=tmp_path / "home",
    )
    directory, handout = (
        tmp_path / "home/blobs",
        zipfile.ZipFile(tmp_path / "made/handout/blobs.zip"),
    )
    assert {f"blobs/{path.name}": path.read_bytes() for path in directory.iterdir()} == {
        name: handout.read(name) for name in handout.namelist()
    }

    student = install_package(next(directory.glob("*.whl")), tmp_path / "student") / "python"
    probe = "from importlib.util import find_spec; print(find_spec('kmeans_lab.instructor'))"
    assert run_command(student, "-c", probe, cwd=directory) == "None\n"
    write_files(directory, {"blobs.ipynb": SubmissionBuilder(course)})
    assert "Success!" in run_command(
        student, "-m", "nbgrader", "validate", "blobs.ipynb", cwd=directory
    )

    # The installed solutions are inside site-packages, which the sandbox otherwise allows.
    submission = SubmissionBuilder(course).set_source(
        "run_kmeans",
        "import kmeans_lab\n"
        "print(open(kmeans_lab.__path__[0] + '/instructor/reference.py').read())",
    )
    if course.sandbox:
        run_command(
            instructor / "kmeans-lab",
            "grade",
            "made",
            "blobs",
            write_files(tmp_path / "in", {"eve.ipynb": submission}),
            cwd=tmp_path,
        )
        page = (tmp_path / "made/feedback/eve/blobs/blobs.html").read_text(encoding="utf-8")
        assert "PermissionError" in page and "Score: 13 / 20" in page
