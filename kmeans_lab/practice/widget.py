"""Practice: one pencil problem after another, checked as the student writes."""

import random
from html import escape
from typing import Any

import ipywidgets
from IPython.display import DisplayHandle

from kmeans_lab.practice.problems import hand_problem
from kmeans_lab.practice.solution import Solution
from kmeans_lab.practice.view import (
    PracticeChannel,
    PracticeView,
    build_solution_page,
    build_stage_page,
)
from kmeans_lab.practice.worksheet import Worksheet
from kmeans_lab.widgets import RELOAD_ADVICE

SEED_COUNT = 1_000_000


class Practice(ipywidgets.VBox):
    """Work K-means by hand, with every number checked and the likely cause of each mistake.

    The arguments are those of `hand_problem`. Without a seed, the first problem is a random one.
    `seed` and `problem` are those of the current problem.
    """

    def __init__(
        self,
        seed: int | str | None = None,
        n_points: int = 6,
        n_clusters: int = 2,
        *,
        tie: bool = False,
        empty_cluster: bool = False,
    ) -> None:
        super().__init__()
        self._options: dict[str, Any] = {
            "n_points": n_points,
            "n_clusters": n_clusters,
            "tie": tie,
            "empty_cluster": empty_cluster,
        }
        self._channel = PracticeChannel()
        self._channel.set_request_handler(self._handle_message)
        self._view = PracticeView(self._channel)
        self._text_output = DisplayHandle()
        self._n_messages = 0
        self._load_problem(seed)
        self._send_page()

    def _load_problem(self, seed: int | str | None) -> None:
        # A new generator, since the notebook may have seeded the global one.
        self.seed = random.Random().randrange(SEED_COUNT) if seed is None else seed
        self.problem = hand_problem(self.seed, **self._options)
        self._worksheet = Worksheet(Solution(self.problem))
        self._is_solution_requested = False
        self.children = [self._view]

    def _send_page(self, checked_field: str | None = None) -> None:
        if self._is_solution_requested or not self._worksheet.current_fields:
            page = build_solution_page(self._worksheet)
        else:
            page = build_stage_page(self._worksheet)
        # The count makes every page differ from the last, so the browser always gets a reply.
        page |= {"seed": str(self.seed), "judged": checked_field, "n": self._n_messages}
        self._channel.push_attributes(page=page)

    def _handle_message(self, message: dict[str, Any]) -> None:
        self._n_messages += 1
        # A busy kernel can receive a message after its problem has been replaced.
        action = message["action"] if message["seed"] == str(self.seed) else None
        if action == "enter":
            self._worksheet.set_entry(message["blank"], message["text"])
        elif action == "solution":
            self._is_solution_requested = True
        elif action == "stepper":
            self._open_stepper()
        elif action == "new":
            self._load_problem(None)
            self._text_output.update(self._build_text_bundle(), raw=True)
        self._send_page(checked_field=message.get("blank"))

    def _open_stepper(self) -> None:
        from kmeans_lab.stepper import KMeansStepper

        if len(self.children) == 1:
            stepper = KMeansStepper(self.problem.points, init=self.problem.centroids)
            self.children = [self._view, stepper]

    def __repr__(self) -> str:
        solution = self._worksheet.solution
        points = [f"{name} {solution.points[i]}" for i, name in enumerate(solution.point_names)]
        centroids = [f"{k} at {centroid}" for k, centroid in enumerate(solution.initial_centroids)]
        return (
            f"Problem {self.seed}: run K-means by hand until no point changes cluster.\n"
            f"Points: {', '.join(points)}.\n"
            f"Starting centroids: {', '.join(centroids)}.\n"
            f"If there are no boxes to fill in above, {RELOAD_ADVICE} and run this cell "
            "again, or work on paper."
        )

    def _build_text_bundle(self) -> dict[str, str]:
        lines = escape(repr(self)).replace("\n", "<br>")
        html = self._view.wrap_fallback(f'<p class="kmeans-practice-text">{lines}</p>', self)
        return {"text/plain": repr(self), "text/html": html}

    def _ipython_display_(self) -> None:
        self._view.display_output("Practice", self)
        self._text_output.display(self._build_text_bundle(), raw=True)
