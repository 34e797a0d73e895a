"""The IPython extension with which `kmeans-lab slides` runs a notebook."""

from typing import Any

from IPython.display import display

from kmeans_lab.slideshow import Slideshow
from kmeans_lab.stepper import KMeansStepper

SNAPSHOT_MIME_TYPE = "application/vnd.kmeans-lab.stepper+json"


def load_ipython_extension(shell: Any) -> None:
    """Make `shell` display each stepper as its snapshot, and omit the Present button."""
    formatter = shell.display_formatter.ipython_display_formatter
    formatter.for_type(KMeansStepper, _display_snapshot)
    formatter.for_type(Slideshow, lambda _slideshow: None)


def _display_snapshot(stepper: KMeansStepper) -> None:
    display({SNAPSHOT_MIME_TYPE: stepper.get_snapshot()}, raw=True)
