"""The conversion of cells and outputs to the parts of slides."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from kmeans_lab.instructor.slides.slide_elements import WIDGET_MIME_TYPE, PartKind, convert_cell

CHART = "application/vnd.vegalite.v5+json"


def convert_bundle(bundle, directory):
    (part,) = convert_cell(new_code_cell(outputs=[new_output("display_data", bundle)]), directory)
    return part


@pytest.mark.parametrize(
    ("bundle", "expected_kind", "expected_content"),
    [
        ({"text/plain": "a < b"}, PartKind.HTML, "a &lt; b"),
        ({"text/html": "<b>5</b>", "text/plain": "5"}, PartKind.HTML, "<b>5</b>"),
        ({"text/latex": "$x^2$", "text/plain": "x"}, PartKind.HTML, "<msup>"),
        ({"image/png": "AAAA", "text/plain": "x"}, PartKind.IMAGE, "image/png;base64,AAAA"),
        ({"image/svg+xml": "<svg/>"}, PartKind.IMAGE, "base64,PHN2Zy8+"),
        ({CHART: {"data": {"values": [{"data": {"url": "a"}}]}}}, PartKind.CHART, "data"),
    ],
)
def test_self_contained_output_has_no_warning(bundle, expected_kind, expected_content, tmp_path):
    part = convert_bundle(bundle, tmp_path)
    assert (part.kind, part.warning) == (expected_kind, "")
    assert expected_content in part.content


@pytest.mark.parametrize(
    ("bundle", "expected_cause"),
    [
        ({WIDGET_MIME_TYPE: {"model_id": "a"}}, "kernel"),
        ({"text/html": "<script>draw()</script>"}, "script"),
        ({"text/html": '<iframe src="map.html"></iframe>'}, "map.html"),
        ({"application/javascript": "draw()"}, "application/javascript"),
        ({CHART: {"layer": [{"data": {"url": "cars.json"}}]}}, "cars.json"),
        ({"text/markdown": "![](absent.png)"}, "absent.png"),
    ],
)
def test_output_with_external_dependency_emits_warning(bundle, expected_cause, tmp_path):
    assert expected_cause in convert_bundle({**bundle, "text/plain": "x"}, tmp_path).warning


@pytest.mark.parametrize(
    "source",
    ["![](my%20plot.png)", "![](<my plot.png>)", '<img src="my plot.png">', "![](attachment:a)"],
)
def test_markdown_embeds_local_and_attached_images(source, tmp_path):
    (tmp_path / "my plot.png").write_bytes(b"abc")
    cell = new_markdown_cell(source, attachments={"a": {"image/png": "YWJj"}})
    (part,) = convert_cell(cell, tmp_path)
    assert 'src="data:image/png;base64,YWJj"' in part.content and part.warning == ""
