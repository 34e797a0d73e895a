"""A course with one small assignment, `sums`, that is quick to generate."""

import nbformat
import tomlkit
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.config import COURSE_FORMAT
from kmeans_lab.instructor.release.sources import set_nbgrader_metadata
from tests.instructor.helpers import write_files
from tests.sandbox_support import get_sandbox_error

SEED = "0123456789abcdef"


def wrap_solution(source):
    return f"### BEGIN SOLUTION\n{source}\n### END SOLUTION"


def wrap_hidden_tests(source):
    return f"\n### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def build_source_notebook(prose="Add.", code="", solution="total = 3", hidden_test="pass"):
    test = "assert total == 3" + wrap_hidden_tests(hidden_test)
    cells = [
        new_markdown_cell(prose),
        new_code_cell(code),
        set_nbgrader_metadata(new_code_cell(wrap_solution(solution)), "total", True),
        set_nbgrader_metadata(new_code_cell(test), "test_total", False, points=1),
        new_markdown_cell("**Question (2 points).** Why?"),
        set_nbgrader_metadata(new_markdown_cell("Because."), "why", True, points=2),
    ]
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return new_notebook(cells=cells, metadata={"kernelspec": kernelspec})


def serialize_notebook(notebook):
    return nbformat.v4.writes(notebook).encode()


def write_minimal_course(root, notebook=None, files=None, **settings):
    settings = {
        "format": COURSE_FORMAT,
        "seed": SEED,
        "sandbox": not get_sandbox_error(),
        **settings,
    }
    write_files(
        root, {"kmeans_lab.toml": tomlkit.dumps(settings).encode(), "nbgrader_config.py": b""}
    )
    content = serialize_notebook(notebook or build_source_notebook())
    write_files(root / "source/sums", {"sums.ipynb": content, **(files or {})})
    return open_course(root)
