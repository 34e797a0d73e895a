"""Learn K-means by computing it by hand, watching it run and writing it yourself."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kmeans_lab.by_hand import (
    closest_centroid_index,
    explain_assignment,
    explain_update,
    squared_distances,
)
from kmeans_lab.lloyd import trace_kmeans
from kmeans_lab.practice.problems import hand_problem

if TYPE_CHECKING:
    from kmeans_lab import charts, datasets
    from kmeans_lab.checks import check, check_result
    from kmeans_lab.practice.widget import Practice
    from kmeans_lab.stepper import KMeansStepper

__all__ = [
    "KMeansStepper",
    "Practice",
    "charts",
    "check",
    "check_result",
    "closest_centroid_index",
    "datasets",
    "explain_assignment",
    "explain_update",
    "hand_problem",
    "squared_distances",
    "trace_kmeans",
]


def __getattr__(name: str) -> Any:
    """Import `name` on first use, since its module needs slow libraries."""
    if name in ("charts", "datasets"):
        return import_module(f"kmeans_lab.{name}")
    module_names = {
        "KMeansStepper": "stepper",
        "Practice": "practice.widget",
        "check": "checks",
        "check_result": "checks",
    }
    if name in module_names:
        return getattr(import_module(f"kmeans_lab.{module_names[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
