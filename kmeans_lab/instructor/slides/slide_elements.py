"""Convert executed cells to the parts that slideshow/page.js displays."""

import base64
import mimetypes
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import StrEnum
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markupsafe import Markup
from nbformat import NotebookNode

from kmeans_lab.instructor.notebook.reader import IMAGE_TYPES
from kmeans_lab.instructor.notebook.rendering import render_markdown
from kmeans_lab.slideshow.export_extension import SNAPSHOT_MIME_TYPE

CHART_MIME_TYPE = re.compile(r"application/vnd\.vega(lite)?\.v\d+[+.]json")
WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")


class PartKind(StrEnum):
    """How the page displays a part."""

    MARKDOWN = "markdown"
    HTML = "html"
    IMAGE = "image"
    CHART = "chart"
    STEPPER = "stepper"


@dataclass
class Part:
    """A Markdown cell or one output."""

    kind: PartKind
    content: Any
    """HTML, except for a chart's specification and a stepper's snapshot."""
    warning: str = ""
    """What is missing, as the rest of a sentence that begins with the cell's name."""


class _DependencyParser(HTMLParser):
    """Collects what an HTML fragment needs besides its own markup."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.has_script = False
        self.urls: list[str] = []
        self.feed(html)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.has_script |= tag == "script"
        names = ("href",) if tag in ("link", "image") else ("src", "data")
        self.urls += [
            url for name, url in attrs if name in names and url and not url.startswith("data:")
        ]


def convert_cell(cell: NotebookNode, directory: Path) -> list[Part]:
    """Return the parts of a cell.

    Args:
        cell: An executed cell.
        directory: The directory to which image paths are relative.
    """
    if cell.cell_type == "markdown" and cell.source.strip():
        html, warning = _render_text(cell.source, cell.get("attachments", {}), directory)
        return [Part(PartKind.MARKDOWN, html, warning)]
    return [_convert_output(output, directory) for output in cell.get("outputs", [])]


def _render_text(source: str, attachments: Mapping[str, Any], directory: Path) -> tuple[str, str]:
    """Return Markdown `source` as HTML with its images embedded, and a warning about the rest."""
    dependencies = _DependencyParser(MarkdownIt("js-default", {"html": True}).render(source))
    images, missing = dict(attachments), ["a script"] * dependencies.has_script
    for url in dependencies.urls:
        name = unquote(url.removeprefix("attachment:"))
        path, (mime_type, _) = directory / name, mimetypes.guess_file_type(name)
        if name not in images and mime_type in IMAGE_TYPES and path.is_file():
            images[name] = {mime_type: base64.b64encode(path.read_bytes()).decode()}
        if name not in images:
            missing.append(url)
            continue
        # The renderer resolves attachments in Markdown's image syntax, but not in HTML tags.
        uri = "data:{};base64,{}".format(*next(iter(images[name].items())))
        source = re.sub(rf"""(?<=src=)(["']?){re.escape(url)}\1""", f'"{uri}"', source)
    warning = f"needs {', '.join(missing)}, which cannot be exported." if missing else ""
    return render_markdown(source, images, is_instructor_text=True), warning


def _convert_output(output: NotebookNode, directory: Path) -> Part:
    if output.output_type == "stream":
        return _create_text_part(output.text)
    if output.output_type == "error":
        summary = ANSI_ESCAPE.sub("", f"{output.ename}: {output.evalue}").strip(": \n")
        return _create_text_part(summary, f"failed with {summary.splitlines()[0]}")
    return _convert_bundle(output.data, directory)


def _convert_bundle(data: Mapping[str, Any], directory: Path) -> Part:
    """Convert the richest representation in the MIME bundle `data` that works offline."""
    if SNAPSHOT_MIME_TYPE in data:
        return Part(PartKind.STEPPER, data[SNAPSHOT_MIME_TYPE])
    missing = ["a running kernel for its widget"] if WIDGET_MIME_TYPE in data else []
    for mime_type in filter(CHART_MIME_TYPE.fullmatch, data):
        if not (urls := list(_find_chart_urls(data[mime_type]))):
            return Part(PartKind.CHART, data[mime_type])
        missing += urls
    if "text/html" in data and not missing:
        dependencies = _DependencyParser(data["text/html"])
        missing = ["a script"] * dependencies.has_script + dependencies.urls
        if not missing:
            return Part(PartKind.HTML, data["text/html"])
    part = _convert_static_bundle(data, directory)
    if part is None:
        part = _create_text_part(data.get("text/plain", ""))
        missing = missing or [f"a viewer for {name}" for name in data if name != "text/plain"]
    if missing:
        part.warning = f"has an output that cannot be exported: it needs {', '.join(missing)}."
    return part


def _convert_static_bundle(data: Mapping[str, Any], directory: Path) -> Part | None:
    """Convert the image, Markdown or formula in `data`, if it has one."""
    for mime_type in IMAGE_TYPES:
        if content := data.get(mime_type):
            if mime_type == "image/svg+xml":
                content = base64.b64encode(content.encode()).decode()
            image = Markup('<img alt="A figure" src="data:{};base64,{}">')
            return Part(PartKind.IMAGE, image.format(mime_type, content))
    if text := data.get("text/markdown") or data.get("text/latex"):
        return Part(PartKind.HTML, *_render_text(text, {}, directory))
    return None


def _create_text_part(text: str, warning: str = "") -> Part:
    return Part(PartKind.HTML, Markup("<pre>{}</pre>").format(ANSI_ESCAPE.sub("", text)), warning)


def _find_chart_urls(node: Any, key: str = "") -> Iterator[str]:
    """Yield the URLs of the data sets that a Vega or Vega-Lite specification `node` loads."""
    if isinstance(node, list):
        for child in node:
            yield from _find_chart_urls(child, key)
    elif isinstance(node, Mapping):
        if key == "data" and not str(node.get("url", "data:")).startswith("data:"):
            yield str(node["url"])
        for child_key, child in node.items():
            if child_key not in ("values", "datasets"):
                yield from _find_chart_urls(child, child_key)
