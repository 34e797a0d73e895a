"""The command `slides`."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from typer.testing import CliRunner

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.cli import app
from kmeans_lab.instructor.slides import export_notebook
from kmeans_lab.instructor.slides.export import render_slides
from tests.instructor.helpers import run_cli


def write_notebook(directory, *sources):
    cells = [new_markdown_cell("# Talk"), *map(new_code_cell, sources)]
    nbformat.write(new_notebook(cells=cells), directory / "talk.ipynb")
    return directory / "talk.ipynb"


def test_export_notebook_rejects_an_output_path_that_is_not_html(tmp_path):
    path = write_notebook(tmp_path)
    with pytest.raises(UserError, match="--output"):
        export_notebook(path, path)


def test_render_slides_rejects_a_notebook_with_no_slides(tmp_path):
    with pytest.raises(UserError, match="no slides"):
        render_slides([new_code_cell("x = 1")], tmp_path / "talk.ipynb")


@pytest.mark.slow
def test_slides_reports_failed_cells_and_exports_the_rest(tmp_path):
    (tmp_path / "data.txt").write_text("read beside the notebook")
    path = write_notebook(
        tmp_path, "1 / 0", "import ipywidgets; ipywidgets.IntSlider()", "open('data.txt').read()"
    )
    original, output_path = path.read_bytes(), tmp_path / "site" / "talk.html"
    result = CliRunner().invoke(app, ["slides", str(path), "--output", str(output_path)])
    assert result.exit_code == 1
    assert [line.split(",")[0] for line in result.stderr.splitlines()] == ["Cell 2", "Cell 3"]
    assert "read beside the notebook" in output_path.read_text(encoding="utf-8")
    assert path.read_bytes() == original


@pytest.mark.slow
def test_export_notebook_reports_the_cell_that_kills_the_kernel(tmp_path):
    path = write_notebook(tmp_path, "1", "import os; os._exit(1)", "2")
    with pytest.raises(UserError, match="cell 3"):
        export_notebook(path, tmp_path / "talk.html")
    assert not (tmp_path / "talk.html").exists()


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--notes"]])
def test_slides_contains_speaker_notes_only_with_notes_option(tmp_path, options):
    cell = new_markdown_cell("# Talk\n\n> A quotation.\n\n> **Speaker notes:**\n> Exam question 3.")
    nbformat.write(new_notebook(cells=[cell]), tmp_path / "talk.ipynb")
    run_cli("slides", tmp_path / "talk.ipynb", "--output", tmp_path / "talk.html", *options)
    page = (tmp_path / "talk.html").read_text(encoding="utf-8")
    assert "A quotation." in page
    assert ("Exam question 3." in page) == bool(options)
