from pathlib import Path

import nbformat
import pytest

from kmeans_lab.instructor.release.sources import (
    ASSIGNMENTS,
    OPTIONAL_ASSIGNMENTS,
    load_sampled_rides,
)
from solutions.make import execute_solution


def summarize_notebook(notebook):
    mime_types = [
        [sorted(out.get("data", ())) for out in cell.get("outputs", ()) if "data" in out]
        for cell in notebook.cells
    ]
    return [(cell.source, cell.metadata) for cell in notebook.cells], mime_types


@pytest.mark.parametrize("name", [*ASSIGNMENTS, *OPTIONAL_ASSIGNMENTS])
@pytest.mark.slow
def test_stored_solution_matches_fresh_execution(name):
    stored = nbformat.read(Path(__file__).parents[1] / "solutions" / f"{name}.ipynb", 4)
    assert summarize_notebook(
        execute_solution(name, load_sampled_rides("simulated"))
    ) == summarize_notebook(stored), "Run solutions/make.py."
