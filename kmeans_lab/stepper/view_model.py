"""The view model of one run: the single source for the plot, the captions and the tables."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kmeans_lab.by_hand import closest_centroid_index
from kmeans_lab.cluster.labels import compute_squared_errors
from kmeans_lab.lloyd import Step, Trace
from kmeans_lab.plot_data.images import format_colours
from kmeans_lab.plot_data.tables import RunTables
from kmeans_lab.plot_data.viewport import Viewport
from kmeans_lab.stepper.mismatch import Mismatch
from kmeans_lab.stepper.problem import Problem


@dataclass(frozen=True, eq=False)
class ViewModel:
    """A trace, its viewport, and the result of comparing it with a student's functions."""

    problem: Problem
    trace: Trace
    viewport: Viewport
    has_student_code: bool
    """Whether a student's functions were run."""
    mismatch: Mismatch | None
    student_output: dict[int, str]
    """What a student's functions printed, by step."""
    fixed_colours: tuple[str, ...]
    """The colours that the first clusters keep from the previous run."""
    previous_best: float | None
    """The lowest `score` of earlier runs with the same points, K and centre."""
    mean_distance: bool
    quiz: bool

    @cached_property
    def steps(self) -> list[Step]:
        """The trace's steps, truncated at a mismatch, where they contain the student's result."""
        if self.mismatch is None:
            return list(self.trace.steps)
        steps = list(self.trace.steps[: self.mismatch.step + 1])
        if self.mismatch.centroids is not None:
            steps[-1] = replace(steps[-1], centroids=self.mismatch.centroids)
        if self.mismatch.mask is not None:
            labels = steps[-1].labels if self.student_labels is None else self.student_labels
            assert labels is not None
            errors = compute_squared_errors(self.trace.points, steps[-1].centroids, labels)
            steps[-1] = replace(steps[-1], inertia=float(errors.sum()))
        return steps

    @cached_property
    def tables(self) -> RunTables:
        colours = (
            self.fixed_colours if self.problem.photo is None else self.get_displayed_colours(0)
        )
        return RunTables(self.steps, self.viewport, colours)

    @cached_property
    def score(self) -> float:
        """The final value of the objective: mean distance for medians, and otherwise inertia."""
        if self.problem.centre == "median":
            return self.trace.steps[-1].mean_distance or 0.0
        return self.trace.inertia

    @property
    def cluster_colours(self) -> tuple[str, ...]:
        return tuple(self.tables.colours[:-1])

    @property
    def last_step(self) -> int:
        return len(self.steps) - 1

    @property
    def student_labels(self) -> np.ndarray | None:
        """A student's incorrect labels, which the last step displays."""
        return None if self.mismatch is None else self.mismatch.labels

    @property
    def has_point_mask(self) -> bool:
        """Whether to use a point mask, which cannot display incorrect labels."""
        return self.viewport.has_point_mask and self.student_labels is None

    @cached_property
    def drawn_indices(self) -> np.ndarray:
        """The indices of the points with individual marks, including up to 20 mislabelled ones."""
        if self.mismatch is None or self.student_labels is None:
            return self.viewport.sample_indices
        assert self.mismatch.mask is not None
        return np.union1d(self.viewport.sample_indices, np.flatnonzero(self.mismatch.mask)[:20])

    def get_displayed_colours(self, step: int) -> list[str]:
        """Return each cluster's colour at `step`, which for a photo is its centroid."""
        if self.problem.photo is None:
            return list(self.cluster_colours)
        return format_colours(self.steps[step].centroids * self.problem.photo.level_scale)

    def get_displayed_label(self, step: int, point: np.ndarray, index: int | None) -> int | None:
        """Return the label of `point` at `step`. `index` is None for a position on a point mask."""
        if self.student_labels is not None and step == self.last_step:
            return int(self.student_labels[index])
        chosen_from = self.steps[step].chosen_from
        return None if chosen_from is None else closest_centroid_index(point, chosen_from)
