import base64
import json

import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.notebook.reader import MAX_CELLS, parse_submitted_cells
from kmeans_lab.instructor.notebook.syntax import MAX_CODE_LENGTH


def parse_cells(*cells):
    return parse_submitted_cells(json.dumps({"cells": cells}).encode())


def test_parse_submitted_cells_preserves_long_markdown_and_svg_attachment():
    text = "x" * (MAX_CODE_LENGTH + 1)
    attachments = {"a.svg": {"image/svg+xml": "<svg/>"}, "b.html": {"text/html": "<script>"}}
    (cell,) = parse_cells({"cell_type": "markdown", "source": text, "attachments": attachments})
    assert cell.text == text
    assert cell.attachments == {"a.svg": {"image/svg+xml": base64.b64encode(b"<svg/>").decode()}}


@pytest.mark.parametrize(("cell_count", "length"), [(MAX_CELLS + 1, 1), (1, MAX_CODE_LENGTH + 1)])
def test_parse_submitted_cells_rejects_notebook_over_limit(cell_count, length):
    with pytest.raises(UserError):
        parse_cells(*[{"cell_type": "code", "source": "x" * length}] * cell_count)
