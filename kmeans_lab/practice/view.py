"""The frontend of Practice, and the state that it is sent. practice.js reads the keys."""

from pathlib import Path
from typing import Any

import traitlets

from kmeans_lab.plot_data.voronoi import PALETTE
from kmeans_lab.practice.grid import GridState, render_final_grid, render_grid
from kmeans_lab.practice.solution import FieldKind
from kmeans_lab.practice.worksheet import Worksheet
from kmeans_lab.templating import render_template
from kmeans_lab.widgets import Channel, ChannelView


class PracticeChannel(Channel):
    """The page that practice.js displays. It computes nothing, and gets no answer in advance."""

    page = traitlets.Dict().tag(pushed=True)

    def __init__(self) -> None:
        super().__init__(Path(__file__).with_name("practice.js").read_text(encoding="utf-8"))


class PracticeView(ChannelView):
    """Displays the page of a `PracticeChannel`, and reports input through it."""

    _css = Path(__file__).with_name("practice.css").read_text(encoding="utf-8")


def build_stage_page(worksheet: Worksheet) -> dict[str, Any]:
    """Return the page for the current stage of `worksheet`, with the result of each entry."""
    solution, fields = worksheet.solution, worksheet.current_fields
    iteration_index, is_update = fields[0].iteration_index, fields[0].kind is FieldKind.CENTROID
    entries = {
        field.name: {
            "text": text,
            "right": worksheet.is_field_correct(field),
            "hint": worksheet.get_hint(field),
        }
        for field, text in worksheet.entries.items()
        if field in fields
    }
    build_state = _build_update_state if is_update else _build_assignment_state
    guides = [field for field in fields if field.kind is FieldKind.DISTANCE]
    return {
        "sheet": render_template(
            "practice/templates/stage.html",
            solution=solution,
            iteration_index=iteration_index,
            is_update=is_update,
            palette=PALETTE,
        ),
        "grid": str(render_grid(solution, build_state(worksheet, iteration_index), guides)),
        "entries": entries,
        "ended": False,
    }


def build_solution_page(worksheet: Worksheet) -> dict[str, Any]:
    """Return the page with the worked solution of `worksheet` and the final clusters."""
    solution, is_solved = worksheet.solution, not worksheet.current_fields
    return {
        "sheet": render_template(
            "practice/templates/end.html", solution=solution, is_solved=is_solved
        ),
        "grid": str(render_final_grid(solution)),
        "entries": {},
        "ended": True,
    }


def _build_assignment_state(worksheet: Worksheet, iteration_index: int) -> GridState:
    """Give each point the label that the student entered, correct or not."""
    solution = worksheet.solution
    centroids = solution.iterations[iteration_index].centroids
    labels: list[int | None] = []
    for i in range(len(solution.points)):
        entered = worksheet.parse_entry(solution.build_cluster_field(iteration_index, i))
        if entered is not None and entered in range(len(centroids)):
            labels.append(int(entered))
        else:
            labels.append(None)
    return GridState(labels, centroids, previous_centroids=centroids)


def _build_update_state(worksheet: Worksheet, iteration_index: int) -> GridState:
    """Give each centroid the coordinates that the student entered, if they are on the grid."""
    solution = worksheet.solution
    iteration = solution.iterations[iteration_index]

    def get_coordinate(k: int, axis: int) -> float:
        entered = worksheet.parse_entry(solution.build_centroid_field(iteration_index, k, axis))
        if entered is None or not 0 <= entered <= solution.max_coordinate:
            return iteration.centroids[k][axis]
        return float(entered)

    centroids = [
        (get_coordinate(k, 0), get_coordinate(k, 1)) for k in range(len(iteration.centroids))
    ]
    return GridState(iteration.labels, centroids, previous_centroids=iteration.centroids)
