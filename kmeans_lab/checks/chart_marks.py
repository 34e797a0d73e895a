"""Extract the marks that a Vega-Lite chart renders, and compare them with data."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kmeans_lab.checks.variables import (
    NOT_ALTAIR,
    ChartMark,
    IncorrectAnswer,
    get_mark_positions,
    normalize_coordinates,
)

POSITION_TOLERANCE = 0.01  # A fraction of the data's range on each axis.


@dataclass(frozen=True)
class RenderedChart:
    """A chart variable, as the marks in each of its panels."""

    panels: list[list[ChartMark]]


def has_curve(chart: Any, x: Iterable[float], y: Iterable[float]) -> bool:
    """Return whether a line, or a series of points or bars, has the shape of `y` against `x`.

    Args:
        chart: A chart variable, as a property receives it.
        x: The horizontal values, in any order.
        y: The vertical values, on a linear or a logarithmic axis.
    """
    if not isinstance(chart, RenderedChart):
        raise IncorrectAnswer(NOT_ALTAIR, "")
    linear = np.array(sorted(zip(x, y, strict=True)), dtype=float)
    curves = [linear]
    if (linear[:, 1] > 0).all():
        curves.append(np.column_stack([linear[:, 0], np.log(linear[:, 1])]))
    # Points with a colour each form one series by their mark type.
    series: dict[tuple[int, str], list[ChartMark]] = defaultdict(list)
    for index, panel in enumerate(chart.panels):
        for mark in sorted(panel, key=lambda mark: (mark["x"], -mark.get("y", 0))):
            series[index, mark["series"]].append(mark)
            series[index, mark["type"]].append(mark)
    return any(
        np.allclose(
            normalize_coordinates(get_mark_positions(marks)),
            normalize_coordinates(curve),
            atol=POSITION_TOLERANCE,
        )
        for marks in series.values()
        if len(marks) == len(linear)
        for curve in curves
    )


def extract_chart_marks(spec: dict[str, Any]) -> list[list[ChartMark]]:
    """Lay out the Vega-Lite `spec`, and return the data marks of each panel."""
    import vl_convert

    panels: dict[int, list[ChartMark]] = defaultdict(list)
    scene = vl_convert.vegalite_to_scenegraph(spec, allowed_base_urls=[])
    for panel, mark in _iter_marks(scene["scenegraph"], 0):
        panels[panel].append(mark)
    return list(panels.values())


def _iter_marks(node: dict[str, Any], panel: int) -> Iterator[tuple[int, ChartMark]]:
    if node.get("role", "").startswith(("axis", "title")):
        return
    if node.get("role") == "legend":
        if "legend-gradient" in str(node):
            yield -1, {"type": "gradient", "series": "", "x": 0}
        return
    for item in node.get("items", []):
        if node.get("marktype") == "group":
            # The groups that hold one line each belong to their parent's panel.
            inner = panel if "pathgroup" in node.get("name", "") else id(item)
            for child in item.get("items", []):
                yield from _iter_marks(child, inner)
        elif {"x", "y"} <= item.keys() and item.get("opacity") != 0:
            colour = f"{item.get('fill')} {item.get('stroke')}"
            mark = {key: item.get(key) or 0 for key in ("x", "y", "height", "description")}
            series = f"{id(node)} {colour} {item.get('shape')}"
            yield panel, {**mark, "type": node["marktype"], "series": series, "colour": colour}
