"""Convert a kernel's untrusted outputs to notebook outputs that are safe to open."""

import base64
from contextlib import suppress
from typing import Any

import nh3
from nbformat import NotebookNode, from_dict

from kmeans_lab.instructor.autograde.tester import TestResult
from kmeans_lab.instructor.kernel import CellResult, KernelPool

MAX_OUTPUTS = 70  # The kernel's own limit is lower. This one holds for forged replies.
MAX_TEXT_LENGTH = 21_000
MAX_HTML_LENGTH = 100_000
MAX_IMAGE_LENGTH = 2_000_000
IMAGE_TYPES = ("image/png", "image/jpeg")
MISSING_IMAGE_NOTICE = "[An image that is invalid or larger than 1.5 MB is not shown.]"


def build_cell_outputs(result: CellResult, pool: KernelPool) -> list[NotebookNode]:
    """Return the outputs and errors in `result`. Charts are rendered by `pool`."""
    outputs = [
        _build_display_output(_sanitize_bundle(item, pool))
        if isinstance(item, dict)
        else _build_stream_output(item)
        for item in result.outputs[:MAX_OUTPUTS]
    ]
    return outputs + [_build_error(error.name, str(error)) for error in result.errors]


def build_test_outputs(
    result: TestResult, max_score: float, pool: KernelPool
) -> list[NotebookNode]:
    """Return outputs that show `result`, and from which nbgrader reads the same score."""
    check_result, score = result.check_result, result.compute_score(max_score)
    if result.passed and score == max_score:
        return [_build_stream_output(str(check_result))]
    if result.passed:  # nbgrader reads a cell's value as partial credit.
        fields = {"output_type": "execute_result", "execution_count": None}
        return [from_dict(_build_display_output({"text/plain": repr(score)}) | fields)]
    outputs = [_build_error("CheckFailed", str(check_result))]
    if check_result.comparison_data and pool.render_charts:
        with suppress(ValueError, RuntimeError):  # The message is complete without the chart.
            image = pool.render_comparison(check_result.comparison_data)
            outputs.insert(0, _build_display_output({"image/png": image}))
    return outputs


def _sanitize_bundle(data: dict[str, Any], pool: KernelPool) -> dict[str, str]:
    """Keep an image, or else HTML without scripts, or else plain text."""
    has_image = False
    # An image may come in several formats, and a photo is far smaller as JPEG.
    for mime_type, value in sorted(data.items(), key=lambda item: len(str(item[1]))):
        with suppress(ValueError, TypeError, RuntimeError):
            if mime_type.startswith("application/vnd.vegalite") and pool.render_charts:
                has_image = True
                mime_type, value = "image/png", pool.render_chart(value)
            has_image |= mime_type in IMAGE_TYPES
            if mime_type in IMAGE_TYPES and len(value) < MAX_IMAGE_LENGTH:
                return {mime_type: base64.b64encode(base64.b64decode(value)).decode()}
    if has_image:
        return {"text/plain": MISSING_IMAGE_NOTICE}
    if html := data.get("text/html"):
        html = _truncate_text(html, MAX_HTML_LENGTH)
        return {"text/html": nh3.clean(html, tags=nh3.ALLOWED_TAGS - {"img"})}
    return {"text/plain": _truncate_text(data.get("text/plain", MISSING_IMAGE_NOTICE))}


def _truncate_text(value: Any, max_length: int = MAX_TEXT_LENGTH) -> str:
    text = str(value)
    if len(text) > max_length:
        text = f"{text[:max_length]}\n[Text after the first {max_length:,} characters is cut.]"
    return text.encode(errors="replace").decode()


def _build_stream_output(text: str) -> NotebookNode:
    return from_dict({"output_type": "stream", "name": "stdout", "text": _truncate_text(text)})


def _build_error(name: str, text: str) -> NotebookNode:
    fields = {"ename": _truncate_text(name[:80]), "evalue": "", "traceback": [_truncate_text(text)]}
    return from_dict({"output_type": "error", **fields})


def _build_display_output(data: dict[str, str]) -> NotebookNode:
    return from_dict({"output_type": "display_data", "data": data, "metadata": {}})
