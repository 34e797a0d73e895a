"""What differs on Windows, tried on any system."""

import os
import subprocess
import sys

import psutil
import pytest

from kmeans_lab.instructor.kernel import StopReason
from kmeans_lab.instructor.notebook.cells import CellOrigin
from tests.instructor.helpers import write_files


@pytest.mark.slow
def test_cli_escapes_names_that_stdout_cannot_encode(course, tmp_path):
    directory = write_files(tmp_path / "in", {"王小明.ipynb": b"{"})
    main = "from kmeans_lab.instructor.cli import app; app()"
    done = subprocess.run(
        [sys.executable, "-c", main, "grade", course.root, "blobs", directory, "--no-sandbox"],
        env={**os.environ, "PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0 and b"\\u738b" in done.stdout, done.stderr


@pytest.mark.slow
def test_blocked_cell_times_out_without_sleep_status(kernels, monkeypatch):
    monkeypatch.setattr("kmeans_lab.instructor.kernel.process.HAS_SLEEP_STATUS", False)
    monkeypatch.setattr(psutil.Process, "status", lambda _: psutil.STATUS_RUNNING)
    monkeypatch.setattr("kmeans_lab.instructor.kernel.process.WALL_TIME_FACTOR", float("inf"))
    monkeypatch.setattr("kmeans_lab.instructor.kernel.client.GRACE_PERIOD", 0)
    kernel = kernels.create_kernel({})
    run = kernel.run_cell(
        "import threading; threading.Event().wait(120)", None, CellOrigin.STUDENT, 0.5
    )
    kernel.close()
    assert [error.message for error in run.errors] == [StopReason.TIMEOUT]
