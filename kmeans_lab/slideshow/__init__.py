"""A button that presents its notebook in full screen."""

import json
from html import escape
from pathlib import Path
from typing import Any

from IPython.display import display

from kmeans_lab.widgets import RELOAD_ADVICE, Channel, ChannelWidget, bundle_modules

__all__ = ["Slideshow"]

DIRECTORY = Path(__file__).resolve().parent
FALLBACK_MESSAGE = (
    "The Present button needs a running notebook, and is lost when the kernel restarts. "
    f"Choose Run ▸ Run All Cells in JupyterLab. If there is still no button, {RELOAD_ADVICE}."
)


class Slideshow(ChannelWidget):
    """Show the notebook's text and outputs as slides, without its code.

    Each Markdown cell begins a slide, which includes the tables below it or, if the text is short,
    one stepper or chart. It requires JupyterLab 4.5 or later, which keeps every cell in the DOM.
    """

    def __init__(self) -> None:
        style = json.dumps((DIRECTORY / "slideshow.css").read_text(encoding="utf-8"))
        generated = {DIRECTORY / "generated.js": f"export const STYLE = {style};"}
        super().__init__(Channel(bundle_modules(DIRECTORY / "widget.js", generated)))

    def __repr__(self) -> str:
        return "Slideshow (run this cell in JupyterLab for a button that presents the notebook)"

    def _ipython_display_(self, **options: Any) -> None:
        """Display the widget, followed by instructions that the widget hides if it renders."""
        view = self._create_output_view()
        view.display_output(repr(self))
        html = view.wrap_fallback(f"<p>{escape(FALLBACK_MESSAGE)}</p>")
        display({"text/html": html, "text/plain": FALLBACK_MESSAGE}, raw=True)
