"""The stepper widget, which publishes a session to the browser and applies its requests."""

import base64
import json
import sys
from collections import deque
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import traitlets
from IPython.display import display

from kmeans_lab.datasets.new_york import Basemap
from kmeans_lab.errors import UserError
from kmeans_lab.lloyd import Trace
from kmeans_lab.plot_data.point_mask import build_image_rows
from kmeans_lab.stepper import settings, view
from kmeans_lab.stepper.frontend_state import build_frontend_state
from kmeans_lab.stepper.mismatch import StudentFunction
from kmeans_lab.stepper.problem import create_problem
from kmeans_lab.stepper.session import Session
from kmeans_lab.stepper.static_chart import build_static_spec
from kmeans_lab.stepper.view_model import ViewModel
from kmeans_lab.widgets import RELOAD_ADVICE, Channel, ChannelWidget

if TYPE_CHECKING:  # Altair is slow to import, and the widget's first frame does not need it.
    import altair as alt

FALLBACK_MESSAGE = (
    "This is only a picture of the stepper: run the cell to step through it. If that shows no "
    f'buttons, {RELOAD_ADVICE}, or end the cell\'s last line with .save("run.html") and open that '
    "file in a browser."
)
MAX_REMEMBERED_REQUESTS = 100


class StepperChannel(Channel):
    """The attributes that web/connection.js reads."""

    # JSON, because ipywidgets serializes long lists slowly.
    run = traitlets.Unicode().tag(pushed=True)
    image = traitlets.List().tag(pushed=True)
    status = traitlets.Dict().tag(pushed=True)


class KMeansStepper(ChannelWidget):
    """Step through K-means, one assignment or update at a time.

    The attributes `step` and `trace` can be read, set and observed.

    Args:
        points: An array, a DataFrame, the name of one of `datasets.EXAMPLES`, or an image whose
            pixels are the points: a PIL image, or an array of shape (height, width, 3).
        n_clusters: K. The default is 3, unless `init` or the example determines it.
        init: As in `trace_kmeans`. The draws of "k-means++" are displayed before step 0.
        random_state: As in `trace_kmeans`.
        basemap: A background map, or "nyc".
        assign: Your `assign(points, centroids)`, which is compared with the reference.
        update: Your `update(points, labels, centroids)`, which is compared with the reference.
        centre: "mean" or "median".
        axes: The names of the two columns to plot.
        image_shape: If each point is a greyscale image, its (height, width). The centroids are
            then displayed as images.
        standardise: Whether to scale each column to mean 0 and standard deviation 1.
        mean_distance: Whether to plot the mean distance as well as the inertia.
        quiz: Whether to ask for a prediction before each step.
        large: Whether to use large type.
    """

    step = traitlets.CInt(0)
    trace = traitlets.Instance(Trace)
    large = traitlets.Bool()

    _channel: StepperChannel

    def __init__(
        self,
        points: Any,
        n_clusters: int | None = None,
        init: Any = None,
        random_state: Any = 0,
        basemap: Basemap | str | None = None,
        *,
        assign: StudentFunction = None,
        update: StudentFunction = None,
        centre: str = "mean",
        axes: Sequence[str] | None = None,
        image_shape: tuple[int, int] | None = None,
        standardise: bool = False,
        mean_distance: bool = False,
        quiz: bool = False,
        large: bool = False,
    ) -> None:
        options = {"random_state": random_state, "basemap": basemap, "centre": centre}
        problem = create_problem(points, n_clusters, init, image_shape=image_shape, **options)
        self._session = Session(problem, (assign, update), axes, mean_distance, quiz)
        if standardise:
            settings.apply_setting(self._session, "Standardise", True)
        self._initial_session = self._session.copy()
        self._published: ViewModel | None = None
        self._error_message = ""
        self._handled_ids: deque[str] = deque(maxlen=MAX_REMEMBERED_REQUESTS)
        super().__init__(StepperChannel(view.build_widget_code()), large=large)
        self._publish_session()
        self.observe(self._handle_trait_change, ["step", "large", "trace"])
        self._channel.set_request_handler(self._handle_request)

    def chart(self) -> "alt.ConcatChart":
        """Return the current step as an Altair chart, which can be saved as PNG or SVG."""
        import altair as alt

        import kmeans_lab.charts  # noqa: F401 (It enables the offline renderer.)

        spec = build_static_spec(self.get_snapshot(), self.step)
        return alt.ConcatChart.from_dict(spec, validate=False)

    def save(self, path: str | Path) -> None:
        """Write one HTML file that steps through this run with no kernel and no network.

        Args:
            path: The output file, which must end in .html or .htm.
        """
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise UserError(
                f"path must end in .html, got {str(path)!r}. For an image, use chart().save(path)."
            )
        Path(path).write_text(view.render_page(self.get_snapshot()), encoding="utf-8")

    def get_snapshot(self) -> dict[str, Any]:
        """Return the JSON-compatible state from which the frontend runs without a kernel."""
        run, image = json.loads(self._channel.run), self._channel.image
        return {"run": run, "image": image, "step": self.step, "large": self.large}

    def __repr__(self) -> str:
        return "KMeansStepper (run this cell in Jupyter to step through it)"

    def _ipython_display_(self, **options: Any) -> None:
        """Display the widget, followed by a static image that the widget hides if it renders."""
        output_view = self._create_output_view()
        output_view.display_output(repr(self))
        sys.stdout.flush()  # Send the widget first, because what follows blocks all other threads.
        from kmeans_lab.charts import rendering

        # In a static image, the last step is more informative than the first.
        step = self.step or self._session.view_model.last_step
        fallback = rendering.render_static_image(build_static_spec(self.get_snapshot(), step))
        if png := fallback.get("image/png"):
            source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
            html = f'<p>{escape(FALLBACK_MESSAGE)}</p><img alt="A run of K-means" src="{source}">'
            fallback["text/html"] = output_view.wrap_fallback(html)
        display({**fallback, "text/plain": FALLBACK_MESSAGE}, raw=True)

    @traitlets.validate("step")
    def _validate_step(self, proposal: dict[str, Any]) -> int:
        step, step_count = proposal["value"], len(self._session.view_model.steps)
        if not -step_count <= step < step_count:
            raise traitlets.TraitError(f"This run has steps 0 to {step_count - 1}, not {step}.")
        return step % step_count

    def _handle_trait_change(self, change: dict[str, Any]) -> None:
        """Publish an assignment to a trait, unless `_publish_session` itself made it."""
        name, value = change["name"], change["new"]
        with self._channel.lock:
            if name == "trace":
                if value is self._session.view_model.trace:
                    return
                self._session.load_trace(value)
                self._initial_session = self._session.copy()
            elif value == self._channel.status[name]:
                return
            elif name == "step":
                self._session.step = value
            self._publish_session()

    def _handle_request(self, request: dict[str, Any]) -> None:
        """Apply a request from web/connection.js once, and always reply."""
        if request["id"] in self._handled_ids:  # The reply is late or was lost.
            self._channel.status = {**self._channel.status, "requestId": request["id"]}
            self._channel.resend_attributes()
            return
        self._handled_ids.append(request["id"])
        try:
            self._apply_request(request)
        finally:
            self._publish_session(request)

    def _apply_request(self, request: dict[str, Any]) -> None:
        session, action = self._session, request["action"]
        if request["runId"] == self._channel.status["runId"]:
            session.step = request["step"]
        if action != "view":
            self._error_message = ""
        try:
            match action:
                case "set":
                    settings.apply_setting(session, request["label"], request["value"])
                case "click":
                    session.apply_tool(request["position"], request["k"])
                case "move":
                    session.move_centroid(request["k"], request["position"])
                case "dismiss":
                    session.selected_point = None
                case "reset":
                    self._session = self._initial_session.copy()
                    self._session.step = 0
        except ValueError as error:
            self._error_message = str(error).replace("n_clusters", "K")  # The control's label.

    def _publish_session(self, request: dict[str, Any] | None = None) -> None:
        """Send the session's changes in one message, as the reply to `request` if there is one."""
        session, old, new = self._session, self._published, self._session.view_model
        attributes: dict[str, Any] = {}
        if (
            old is None
            or old.viewport is not new.viewport
            or old.has_point_mask != new.has_point_mask
        ):
            attributes["image"] = build_image_rows(new.viewport, new.has_point_mask)
        if old is not new:
            attributes["run"] = json.dumps(build_frontend_state(new), separators=(",", ":"))
        self._published = new
        status = self._build_status(request, is_new_run=old is not new)
        self._channel.push_attributes(**attributes, status=status)
        with self.hold_trait_notifications():  # Observers see consistent values.
            self.step, self.large, self.trace = session.step, status["large"], new.trace

    def _build_status(self, request: dict[str, Any] | None, is_new_run: bool) -> dict[str, Any]:
        """Return the `Status` of web/types.d.ts."""
        session, previous = self._session, self._channel.status
        view_state = {"step": session.step, "large": request["large"] if request else self.large}
        author = request["clientId"] if request and request["step"] == session.step else None
        is_view_changed = not view_state.items() <= previous.items()
        is_overridden = request is not None and author is None
        return {
            **view_state,
            "runId": previous.get("runId", 0) + is_new_run,
            "requestId": request["id"] if request else None,
            "viewRevision": previous.get("viewRevision", 0) + (is_view_changed or is_overridden),
            "viewAuthor": author,
            "settings": settings.build_setting_descriptors(session),
            "hint": self._error_message or settings.INSTRUCTIONS.get(session.tool, ""),
            "note": session.build_selected_distance_table(),
        }
