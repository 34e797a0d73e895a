import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.placeholders import render_placeholders


def render_markdown(source, directory):
    cells = [new_code_cell("RENT = {'lot': 12_500}\nSIGN = '<'"), new_markdown_cell(source)]
    return render_placeholders(new_notebook(cells=cells), directory).cells[1].source


def test_render_placeholders_substitutes_constants_and_preserves_latex(tmp_path):
    source = "{{ RENT.lot }} {{ SIGN ~ '=' }} {{ RENT.lot / 1000 }}, $x^{{ 2 }}$"
    assert render_markdown(source, tmp_path) == "12,500 <= 12.5, $x^{{ 2 }}$"


def test_render_placeholders_rejects_undefined_key(tmp_path):
    with pytest.raises(UserError, match="RENT.lto"):
        render_markdown("{{ RENT.lto }}", tmp_path)
