"""The state of one stepper and its response to clicks and drags, independent of the widget."""

import copy
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kmeans_lab.errors import UserError
from kmeans_lab.lloyd import Trace, trace_kmeans
from kmeans_lab.plot_data.viewport import MAX_POINT_MARKS, Viewport
from kmeans_lab.stepper.distance_table import Note, build_distance_tables
from kmeans_lab.stepper.mismatch import Mismatch, StudentFunction
from kmeans_lab.stepper.problem import Problem
from kmeans_lab.stepper.view_model import ViewModel

# The tools, which determine the effect of a click on the plot.
EXPLAIN, QUIZ = "explain a point", "answer a quiz"
CENTROIDS, POINTS = "add or remove a centroid", "add or remove a point"
FIRST_CENTROID = "place the first centroid"

HIT_RADIUS = 0.025  # For selecting a point, as a fraction of the viewport's width.
MAX_CENTROID_STEPS = 200_000
Position = Sequence[float]


class Session:
    """The current run, step, tool and selection.

    Args:
        problem: The input of the first run.
        functions: A student's assign and update functions, each of which may be None.
        axes: The names of the two columns to plot.
        mean_distance: Whether to plot the mean distance.
        quiz: Whether the initial tool is the quiz.
    """

    view_model: ViewModel
    step: int

    def __init__(
        self,
        problem: Problem,
        functions: tuple[StudentFunction, StudentFunction] = (None, None),
        axes: Sequence[str] | None = None,
        mean_distance: bool = False,
        quiz: bool = False,
    ) -> None:
        self.functions, self.axes, self.mean_distance = functions, axes, mean_distance
        self.initial_problem = problem
        self.tool = QUIZ if quiz else EXPLAIN
        self.best_scores: dict[tuple[int, int, str], float] = {}
        """The lowest `ViewModel.score`, keyed by the points' checksum, K and the centre."""
        self.selected_point: tuple[np.ndarray, int | None] | None = None
        """The point whose distance table is displayed, and its index."""
        self.start_run(problem)

    @property
    def initial_centroids(self) -> np.ndarray:
        return self.view_model.steps[0].centroids

    @property
    def has_editable_points(self) -> bool:
        count, columns = self.view_model.problem.points.shape
        return count < MAX_POINT_MARKS and columns <= 2

    def start_run(
        self,
        problem: Problem,
        viewport: Viewport | None = None,
        trace: Trace | None = None,
        colours: Sequence[str] = (),
    ) -> None:
        """Replace the current run. If this raises an error, the session is unchanged.

        Args:
            problem: The input of the new run.
            viewport: The viewport to reuse. By default, one is fitted to `problem`.
            trace: The result for `problem`, if it is already computed.
            colours: The colours that the first clusters keep.
        """
        if trace is None:
            options = problem.n_clusters, problem.init, problem.random_state
            trace = trace_kmeans(problem.points, *options, centre=problem.centre)
            trace = replace(trace, columns=problem.columns)
        count = len(trace.centroids)
        if count * len(trace.steps) > MAX_CENTROID_STEPS:
            raise UserError(
                f"{count} centroids over {len(trace.steps)} steps are more than the stepper can "
                f"hold ({MAX_CENTROID_STEPS:,} in all). Lower K."
            )
        if viewport is None:
            viewport = problem.fit_viewport(trace.steps[0].centroids, self.axes)
        score_key = zlib.crc32(np.ascontiguousarray(problem.points).data), count, problem.centre
        mismatch, student_output = _run_student_code(problem, trace, self.functions)
        self.view_model = ViewModel(
            problem=problem,
            trace=trace,
            viewport=viewport,
            has_student_code=any(self.functions),
            mismatch=mismatch,
            student_output=student_output,
            fixed_colours=tuple(colours),
            previous_best=self.best_scores.get(score_key),
            mean_distance=self.mean_distance or problem.centre == "median",
            quiz=self.tool == QUIZ,
        )
        score = self.view_model.score
        self.best_scores[score_key] = min(score, self.best_scores.get(score_key, score))
        self.step = self.view_model.last_step if self.view_model.mismatch else 0
        self.selected_point = None
        if self.tool == FIRST_CENTROID or (self.tool == POINTS and not self.has_editable_points):
            self.tool = EXPLAIN

    def load_trace(self, trace: Trace) -> None:
        """Replace the current run with `trace`."""
        problem = self.view_model.problem
        is_new_data = not np.array_equal(trace.points, problem.points)
        if is_new_data:
            problem, self.axes = Problem(trace.points, trace.columns), None
        problem = problem.replace_centroids(trace.steps[0].centroids).replace_fields(
            centre=trace.centre
        )
        self.start_run(problem, trace=trace)
        if is_new_data:
            self.initial_problem = problem

    def copy(self) -> "Session":
        """Return a session that later changes to this one do not affect."""
        session = copy.copy(self)
        session.best_scores = dict(self.best_scores)
        return session

    def build_selected_distance_table(self) -> Note | None:
        """Return the selected point's distance table at the current step, if there is one."""
        if self.selected_point is None:
            return None
        return build_distance_tables(self.view_model, self.step, *self.selected_point)

    def move_centroid(self, k: int, position: Position) -> None:
        """Start a run from the current centroids, with centroid `k` moved to `position`."""
        self._validate_centroid_index(k)
        view_model = self.view_model
        centroids = view_model.steps[self.step].centroids.copy()
        centroids[k] = view_model.viewport.unproject_position(position, centroids[k])
        problem = view_model.problem.replace_centroids(centroids)
        self.start_run(problem, view_model.viewport, colours=view_model.cluster_colours)

    def apply_tool(self, position: Position, k: int | None) -> None:
        """Apply the tool at `position`, where centroid `k`, if any, was under the pointer."""
        self._validate_centroid_index(k)
        problem, viewport = self.view_model.problem, self.view_model.viewport
        centroids = self.view_model.steps[self.step].centroids
        colours = self.view_model.cluster_colours
        mean = problem.points[viewport.sample_indices].mean(axis=0)
        point = viewport.unproject_position(position, mean)
        if self.tool == FIRST_CENTROID:
            self.start_run(problem.replace_centroids(point[None]), viewport)
            self.tool = CENTROIDS
        elif self.tool == CENTROIDS:
            problem = problem.replace_centroids(_toggle_row(centroids, k, point, "centroid"))
            remaining_colours = [colour for index, colour in enumerate(colours) if index != k]
            self.start_run(problem, viewport, colours=remaining_colours)
        elif self.tool == POINTS:
            points = _toggle_row(problem.points, self._find_point_index(position), point, "point")
            problem = problem.replace_centroids(centroids)
            problem = problem.replace_fields(points=points, dtype=float)
            self.start_run(problem, replace(viewport, points=points), colours=colours)
        elif self.view_model.has_point_mask:
            self.selected_point = point, None
        else:
            index = self._find_point_index(position)
            self.selected_point = None if index is None else (problem.points[index], index)

    def _validate_centroid_index(self, k: int | None) -> None:
        if k is not None and k >= len(self.initial_centroids):
            raise UserError(f"Centroid {k} is no longer in this run.")

    def _find_point_index(self, position: Position) -> int | None:
        """Return the index of the drawn point within HIT_RADIUS of `position`, if any."""
        viewport, rows = self.view_model.viewport, self.view_model.drawn_indices
        distances = np.linalg.norm(viewport.positions[rows] - position, axis=1)
        return (
            int(rows[distances.argmin()])
            if distances.min() <= HIT_RADIUS * viewport.width
            else None
        )


def _toggle_row(rows: np.ndarray, index: int | None, new: np.ndarray, noun: str) -> np.ndarray:
    """Return `rows` without the row at `index` or, if that is None, with `new` appended."""
    if index is None:
        return np.vstack([rows, new])
    if len(rows) == 1:
        raise UserError(f"The last {noun} has to stay. Add another first.")
    return np.delete(rows, index, axis=0)


def _run_student_code(
    problem: Problem, trace: Trace, functions: Sequence[StudentFunction]
) -> tuple[Mismatch | None, dict[int, str]]:
    """Return the result of `compare_student_code`, whose imports are slow, for `functions`."""
    if all(function is None for function in functions):
        return None, {}
    from kmeans_lab.stepper.student_code import compare_student_code

    return compare_student_code(problem, trace, *functions)
