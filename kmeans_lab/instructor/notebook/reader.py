"""Read notebook files: the course's own, which are trusted, and submitted ones, which are not."""

import ast
import base64
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.notebook.syntax import MAX_CODE_LENGTH, parse_python

MAX_CELLS = 1_000
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/bmp", "image/svg+xml")
SETUP_FUNCTION = "_set_up_kmeans_lab"
"""What the first cell of a standalone handout defines and calls. Stored notebooks contain it."""


@dataclass(frozen=True, eq=False)
class SubmittedCell:
    """The validated fields of a cell from a submitted notebook."""

    text: str
    is_code: bool
    id: str = ""
    grade_id: str = ""
    attachments: dict[str, Any] = field(default_factory=dict)
    number: int | None = None
    """Its execution count, if it was run before the notebook was saved."""
    printed: str = ""
    """The text of its saved outputs, including errors."""
    raised: bool = False

    @property
    def code(self) -> str:
        """The text, without the code fences that it has if it was converted to Markdown."""
        return self.text if self.is_code else re.sub(r"(?m)^```.*$", "", self.text)


def read_notebook(path: Path) -> NotebookNode:
    """Read the course's own notebook at `path`, without nbformat's slow schema validation."""
    try:
        return nbformat.v4.to_notebook(json.loads(path.read_bytes()))
    except (ValueError, AttributeError) as error:
        raise UserError(f"{path} is not a valid notebook: {error}") from None


def parse_submitted_cells(content: bytes) -> list[SubmittedCell]:
    """Return the cells of the untrusted notebook `content`, or raise UserError with the reason."""
    try:
        raw_cells = json.loads(content.decode(json.detect_encoding(content), "replace"))["cells"]
        cells = [_parse_cell(cell) for cell in raw_cells[: MAX_CELLS + 1]]
    except ValueError, TypeError, LookupError, AttributeError, RecursionError:
        raise UserError("it is damaged, or is not a notebook") from None
    if len(cells) > MAX_CELLS:
        raise UserError(f"it has more than the limit of {MAX_CELLS:,} cells")
    if any(cell.is_code and len(cell.text) > MAX_CODE_LENGTH for cell in cells):
        raise UserError(f"a code cell has more than the limit of {MAX_CODE_LENGTH:,} characters")
    return cells


def strip_setup_code(code: str) -> str:
    """Return what a student added to the setup cell's `code`. The grader has its own package."""
    if f"{SETUP_FUNCTION}(" not in code:
        return code
    try:
        statements = parse_python(code)
    except SyntaxError:
        return ""
    return "\n".join(line for line in map(ast.unparse, statements) if SETUP_FUNCTION not in line)


def _parse_cell(raw: dict[str, Any]) -> SubmittedCell:
    text = "".join(raw.get("source") or "").replace("\r\n", "\n").encode(errors="replace").decode()
    is_code = raw.get("cell_type") == "code"
    count, outputs = raw.get("execution_count"), raw.get("outputs")
    outputs = [out for out in outputs if isinstance(out, dict)] if isinstance(outputs, list) else []
    return SubmittedCell(
        text=strip_setup_code(text),
        is_code=is_code,
        id=str(raw.get("id", "")),
        grade_id=str(((raw.get("metadata") or {}).get("nbgrader") or {}).get("grade_id", "")),
        attachments={
            name: {mime_type: _normalize_base64("".join(data))}
            for name, bundle in (raw.get("attachments") or {}).items()
            for mime_type, data in bundle.items()
            if mime_type in IMAGE_TYPES
        },
        number=count if type(count) is int and 0 < count < 10**6 else None,
        printed="\n".join(map(_get_output_text, outputs)),
        raised=any(output.get("output_type") == "error" for output in outputs),
    )


def _normalize_base64(data: str) -> str:
    if data.lstrip().startswith("<"):  # nbformat allows SVG as plain text.
        return base64.b64encode(data.encode(errors="replace")).decode()
    return re.sub(r"[^A-Za-z0-9+/=]", "", data)


def _get_output_text(output: dict[str, Any]) -> str:
    text = output.get("text") or output.get("evalue") or ""
    return "".join(map(str, text)) if isinstance(text, list) else str(text)
