"""Render a talk as one HTML page, which needs no kernel and no network."""

from pathlib import Path
from typing import Any

from kmeans_lab.stepper.view import build_bundle
from kmeans_lab.templating import render_template


def render_page(title: str, cells: list[list[dict[str, Any]]], warning: str) -> str:
    """Return the page's HTML.

    Args:
        title: The page's title.
        cells: The parts of each cell, in the format of `Part` in page.js.
        warning: A message for the first slide, or an empty string.
    """
    bundle = build_bundle(Path(__file__).with_name("page.js"))
    talk = {"cells": cells, "warning": warning}
    return render_template("slideshow/page.html", title=title, talk=talk, bundle=bundle)
