"""Quiz questions that ask for a prediction of the next step. web/quiz.js evaluates guesses."""

from typing import Any

import numpy as np

from kmeans_lab.by_hand import compute_distance_table, squared_distances
from kmeans_lab.cluster.labels import assign_labels
from kmeans_lab.plot_data.tables import build_marker_row
from kmeans_lab.plot_data.viewport import Viewport
from kmeans_lab.stepper.distance_table import build_distance_tables
from kmeans_lab.stepper.formatting import format_point
from kmeans_lab.stepper.view_model import ViewModel

Question = dict[str, Any]
"""The `Question` of web/types.d.ts."""

LETTERS = "PQR"  # Not A, B and C, since B is a clicker's key for blanking the screen.
DISTRACTOR_ANGLE = 0.9  # In radians.
DIGIT_KEY_COUNT = 10
MAX_CHOICES = 6  # If there are more centroids than digit keys.
MAX_CANDIDATES = 50
FOCUSED_CENTROID_COUNT = 3
MIN_DISPLACEMENT = 0.05  # As a fraction of the viewport's width.
# Ratios of a point's smallest squared distance to its second smallest.
TARGET_DISTANCE_RATIO, MAX_DISTANCE_RATIO = 0.6, 0.95


def create_questions(view_model: ViewModel) -> dict[int, Question]:
    """Return the questions of `view_model`, by the step at which each is asked."""
    questions = {}
    for step in range(view_model.last_step - (view_model.mismatch is not None)):
        is_update = view_model.steps[step + 1].phase == "update"
        create_question = _create_update_question if is_update else _create_assignment_question
        if question := create_question(view_model, step):
            questions[step] = question
    return questions


def _create_assignment_question(view_model: ViewModel, step: int) -> Question | None:
    """Ask which centroid a point will join."""
    index = _select_point_index(view_model, step)
    if index is None:
        return None
    point = view_model.trace.points[index]
    distances = squared_distances(point, view_model.steps[step].centroids)
    if len(distances) <= DIGIT_KEY_COUNT:
        choices, alternative = list(range(len(distances))), "press its number"
    else:
        choices = sorted(distances.argsort(kind="stable")[:MAX_CHOICES].tolist())
        alternative = "its number below"
    viewport = view_model.viewport
    nearest = view_model.steps[step].centroids[distances.argsort()[:FOCUSED_CENTROID_COUNT]]
    focus = viewport.compute_zoom_bounds(
        viewport.positions[index], viewport.project_points(nearest)
    )
    prompt: dict[str, Any] = {
        "focus": focus,
        "html": '<p class="kmeans-question">Which centroid takes the point marked “?”</p>'
        f"<p>Click its cross, or {alternative}. <b>Next</b> shows the answer.</p>",
        "markers": [build_marker_row(view_model.viewport.positions[index], step, label="?")],
        "choices": [str(k) for k in choices],
    }
    note = build_distance_tables(view_model, step + 1, point, index, with_differences=False)
    answer = {**note, "focus": focus}
    return {"phase": "assign", "prompt": prompt, "answer": answer, "distances": distances.tolist()}


def _select_point_index(view_model: ViewModel, step: int) -> int | None:
    """Select a point near a border whose current colour does not reveal its next cluster."""
    current, points = view_model.steps[step], view_model.trace.points
    indices = view_model.viewport.sample_indices
    if current.chosen_from is not None:
        colours = np.array(view_model.tables.colours)
        old_colours = colours[assign_labels(points[indices], current.chosen_from)]
        indices = indices[old_colours != colours[assign_labels(points[indices], current.centroids)]]
    if len(current.centroids) == 1 or len(indices) == 0:
        return None
    indices = indices[:: len(indices) // MAX_CANDIDATES + 1]
    distances = np.sort(compute_distance_table(points[indices], current.centroids), axis=1)
    smallest, second = distances[:, :2].T
    ratios = np.divide(smallest, second, out=np.ones_like(second), where=second > 0)
    best = np.abs(ratios - TARGET_DISTANCE_RATIO).argmin()
    return int(indices[best]) if ratios[best] <= MAX_DISTANCE_RATIO else None


def _create_update_question(view_model: ViewModel, step: int) -> Question | None:
    """Ask where the centroid with the largest displacement will move."""
    viewport, steps = view_model.viewport, view_model.steps
    origins, targets = (viewport.project_points(steps[i].centroids) for i in (step, step + 1))
    displacements = np.linalg.norm(targets - origins, axis=1)
    k = int(displacements.argmax())
    if displacements[k] < MIN_DISPLACEMENT * viewport.width:
        return None
    correct = LETTERS[np.random.default_rng([step, k, view_model.last_step]).integers(len(LETTERS))]
    positions = _compute_choice_positions(viewport, origins[k], targets[k], correct)
    sample = viewport.sample_indices
    members = sample[assign_labels(viewport.points[sample], steps[step].centroids) == k]
    focus = viewport.compute_zoom_bounds(
        origins[k], viewport.positions[members], *positions.values()
    )
    prompt: dict[str, Any] = {
        "focus": focus,
        "html": f'<p class="kmeans-question">Where will centroid {k} move?</p>'
        "<p>Click the spot, or press a letter. <b>Next</b> shows the answer.</p>",
        "markers": [build_marker_row(xy, step, label=letter) for letter, xy in positions.items()],
        "choices": list(LETTERS),
    }
    # The distractors remain visible for comparison with the answer.
    distractors = [
        {**row, "step": step + 1} for row in prompt["markers"] if row["label"] != correct
    ]
    answer = {
        "focus": focus,
        "html": f"<p>Centroid {k} moved to <b>{correct}</b>, at "
        f"{format_point(steps[step + 1].centroids[k], viewport.width)}: "
        f"the {view_model.problem.centre} of its points.</p>",
        "markers": distractors,
    }
    return {
        "phase": "update",
        "prompt": prompt,
        "answer": answer,
        "origin": origins[k].tolist(),
        "target": targets[k].tolist(),
        "correctChoice": correct,
    }


def _compute_choice_positions(
    viewport: Viewport, origin: np.ndarray, target: np.ndarray, correct_letter: str
) -> dict[str, np.ndarray]:
    """Return `target` and two distractors at the same distance from `origin`, by letter."""
    lower, upper = np.reshape(viewport.bounds, (2, 2)).T
    margin = 0.02 * viewport.width
    positions = {}
    for index, letter in enumerate(LETTERS):
        angle = DISTRACTOR_ANGLE * (index - LETTERS.index(correct_letter))
        rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        position = origin + rotation @ (target - origin)
        positions[letter] = position.clip(lower + margin, upper - margin)
    return positions
