"""The result of comparing a student's functions with a trace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

StudentFunction = Callable[..., Any] | None


@dataclass(frozen=True, eq=False)
class Mismatch:
    """The first step at which a student's function fails or returns an incorrect result."""

    step: int
    """The last step that can be drawn."""
    caption: str
    labels: np.ndarray | None = None
    centroids: np.ndarray | None = None
    mask: np.ndarray | None = None
    """True for each incorrect label or centroid."""
