"""Build the one-file handout, whose first cell contains the students' package and the data."""

import base64
import copy
import inspect
import lzma
import zipfile
from collections.abc import Mapping

import nbformat
from nbformat import NotebookNode

from kmeans_lab.instructor.release.requirements import get_student_requirements
from kmeans_lab.instructor.release.setup_cell import _set_up_kmeans_lab
from kmeans_lab.instructor.release.wheel import build_zip

SETUP_CELL_ID = "kmeans-lab-set-up"
SETUP_CELL_HEADER = """\
# @title Run this cell first. It unpacks kmeans_lab and the data, and installs what is missing.
# The files go beside this notebook. You need not read this cell, and may run it again at any time.
"""
SETUP_CELL_METADATA = {"cellView": "form", "jupyter": {"source_hidden": True}, "editable": False}


def build_standalone_notebook(
    notebook: NotebookNode, package_files: Mapping[str, bytes], data_files: Mapping[str, bytes]
) -> bytes:
    """Return the content of a notebook that unpacks everything it needs.

    Args:
        notebook: The released notebook.
        package_files: The students' package, by path in an installation.
        data_files: The files to unpack beside the notebook, by relative path.
    """
    archive = build_zip({**package_files, **data_files}, zipfile.ZIP_STORED)
    payload = base64.b64encode(lzma.compress(archive)).decode()
    call = f"{_set_up_kmeans_lab.__name__}({get_student_requirements(data_files)}, {payload!r})"
    source = f"{SETUP_CELL_HEADER}{inspect.getsource(_set_up_kmeans_lab)}\n\n{call}"
    setup_cell = nbformat.v4.new_code_cell(source, id=SETUP_CELL_ID, metadata=SETUP_CELL_METADATA)
    standalone = copy.deepcopy(notebook)
    standalone.cells.insert(0, setup_cell)
    return nbformat.v4.writes(standalone).encode()
