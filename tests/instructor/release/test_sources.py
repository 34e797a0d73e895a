import pytest

from kmeans_lab.instructor.course.placeholders import render_placeholders
from kmeans_lab.instructor.notebook.syntax import extract_constants
from kmeans_lab.instructor.release.sources import (
    Rides,
    build_notebook,
    load_sampled_rides,
    regenerate_pencil_problem,
)

RIDES = Rides("rides.csv", "")


def list_nbgrader_metadata(notebook):
    return [cell.metadata.nbgrader for cell in notebook.cells if "nbgrader" in cell.metadata]


@pytest.mark.parametrize(
    ("name", "total", "automatic"),
    [("blobs", 20, 18), ("taxi", 50, 41), ("palette", 16, 14), ("wine", 15, 13)],
)
def test_build_notebook_has_expected_point_totals(name, total, automatic):
    graded = [
        metadata
        for metadata in list_nbgrader_metadata(build_notebook(name, RIDES))
        if metadata.grade
    ]
    assert sum(metadata.points for metadata in graded) == total
    assert sum(metadata.points for metadata in graded if not metadata.solution) == automatic


def test_hand_problem_depends_on_seed_without_exposing_seed():
    first, second = (build_notebook("blobs", RIDES, seed) for seed in ("c0ffee", "decade"))
    assert (
        extract_constants(first.cells)["PENCIL_POINTS"]
        != extract_constants(second.cells)["PENCIL_POINTS"]
    )
    assert "c0ffee" not in str(first)
    regenerate_pencil_problem(first, "decade")
    assert first == second


def test_edited_price_is_rendered_in_question_and_model_answer(tmp_path):
    rides = load_sampled_rides("simulated")
    rides.write_csv(tmp_path)
    notebook = build_notebook("taxi", rides)
    prices = next(cell for cell in notebook.cells if cell.id == "taxi-prices")
    prices.source = prices.source.replace("10_000", "25_000").replace(": 3", ": 1.5")
    prose = "".join(
        cell.source
        for cell in render_placeholders(notebook, tmp_path).cells
        if cell.cell_type == "markdown"
    )
    assert "A lot costs 25,000 dollars" in prose and "R = 25000 K + 150000 " in prose
    assert "{{" not in prose
