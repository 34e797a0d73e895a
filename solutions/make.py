"""Run assignments with their solutions, and write the notebooks in this directory.

Usage: python solutions/make.py [ASSIGNMENT ...]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbclient import NotebookClient

from kmeans_lab.instructor.course.config import SETTINGS_FILE
from kmeans_lab.instructor.course.placeholders import render_placeholders
from kmeans_lab.instructor.release.sources import (
    ASSIGNMENTS,
    OPTIONAL_ASSIGNMENTS,
    Rides,
    build_notebook,
    build_source_files,
    load_sampled_rides,
    strip_hidden_tests,
)
from kmeans_lab.resources import write_file_atomically

STATIC_MIME_TYPES = ("image/png", "image/jpeg", "text/html", "text/plain")


def execute_solution(name: str, rides: Rides) -> nbformat.NotebookNode:
    """Run the assignment `name` on `rides`, and return it with only its static outputs."""
    with TemporaryDirectory() as root:
        # `check` finds the assignment's exercises in the course around its working directory.
        for path, content in {Path(SETTINGS_FILE): b"", **build_source_files(name, rides)}.items():
            write_file_atomically(root / path, content)
        directory = Path(root, "source", name)
        notebook = strip_hidden_tests(render_placeholders(build_notebook(name, rides), directory))
        NotebookClient(notebook, store_widget_state=False, record_timing=False).execute(
            cwd=str(directory)
        )
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            if "data" in output:
                if "image/jpeg" in output.data:  # A photo, whose PNG is many times larger.
                    output.data.pop("image/png", None)
                output.data = {
                    mime_type: output.data[mime_type]
                    for mime_type in STATIC_MIME_TYPES
                    if mime_type in output.data
                }
    return notebook


if __name__ == "__main__":
    for name in sys.argv[1:] or (*ASSIGNMENTS, *OPTIONAL_ASSIGNMENTS):
        nbformat.write(
            execute_solution(name, load_sampled_rides("simulated")),
            Path(__file__).with_name(f"{name}.ipynb"),
        )
