"""The widgets whose code and data arrive through a `Channel`.

anywidget allows each of its models 2 s to load its module, and logs an error otherwise. A reloaded
page creates all of the kernel's models at once, so these classes keep as few open as possible.
"""

from pathlib import Path
from typing import Any, ClassVar, cast

import anywidget
import ipywidgets
import traitlets
from IPython import get_ipython
from IPython.display import display

from kmeans_lab.widgets.channel import Channel

RELOAD_ADVICE = "save and reload this page"
WIDGET_VIEW_MIME_TYPE = "application/vnd.jupyter.widget-view+json"


def _read_loader() -> str:
    """Return loader.js without comments and indentation, since each widget's state has a copy."""
    source = Path(__file__).with_name("loader.js").read_text(encoding="utf-8")
    lines = map(str.strip, source.splitlines())
    return "\n".join(line for line in lines if line and not line.startswith(("//", "/*", "*")))


class ChannelView(anywidget.AnyWidget):
    """Runs the code of `channel` wherever it is displayed.

    Args:
        channel: The source of the code and the data.
        **traits: The initial values of a subclass's traits.
    """

    _esm = _read_loader()
    _channel = traitlets.Instance(Channel).tag(sync=True, **ipywidgets.widget_serialization)

    def __init__(self, channel: Channel, **traits: Any) -> None:
        self._has_opened = False
        super().__init__(_channel=channel, **traits)

    def open(self) -> None:
        """Do nothing. The model opens when an output or a container first reads `model_id`."""

    @property
    def model_id(self) -> str:
        """The id of the browser's model."""
        if not self._has_opened:
            self._has_opened = True
            super().open()
            # anywidget handles a message only once `_esm` has loaded, and JupyterLab handles
            # messages in order. So this one is a barrier: later outputs cannot use up the 2 s.
            self.send({})
            self._channel.push_code()
        return cast(str, super().model_id)

    def display_output(self, text: str, container: ipywidgets.Widget | None = None) -> None:
        """Display this view or its `container`, with `text` for frontends that have no widgets."""
        bundle, colab_metadata = self._repr_mimebundle_() or ({}, {})
        view = bundle[WIDGET_VIEW_MIME_TYPE] | {"model_id": (container or self).model_id}
        display(
            {WIDGET_VIEW_MIME_TYPE: view, "text/plain": text}, metadata=colab_metadata, raw=True
        )

    def wrap_fallback(self, html: str, container: ipywidgets.Widget | None = None) -> str:
        """Return the HTML of the output that must directly follow that of `display_output`.

        A widget that cannot load shows only an error, so its fallback `html` is an output of its
        own. loader.js hides it once this view has rendered, and uses it to find a failed output.
        """
        name = f"kmeans-fallback-IPY_MODEL_{self._channel.model_id}"
        model_id = (container or self).model_id
        return f'<div class="{name}" data-kmeans-model="{model_id}">{html}</div>'


class ChannelWidget(ChannelView):
    """A view that owns its channel, and uses a disposable view for each output of its own."""

    _views_by_cell: ClassVar[dict[str, list[tuple[str, ChannelView]]]] = {}
    """The open views of each cell id, each with the id of the request that ran the cell."""

    def __init__(self, channel: Channel, **traits: Any) -> None:
        super().__init__(channel, **traits)
        self._output_views: list[ChannelView] = []

    def close(self) -> None:
        """Close the widget, its outputs and its channel."""
        # `__del__` calls this even if a subclass's constructor has raised.
        if hasattr(self, "_output_views"):
            for widget in (*self._output_views, self._channel):
                widget.close()
        super().close()

    def _create_output_view(self) -> ChannelView:
        """Return a view for the running cell, and close those of the cell's previous run."""
        view = ChannelView(self._channel)
        self._output_views.append(view)
        request = getattr(get_ipython(), "parent_header", None) or {}
        if cell_id := request.get("metadata", {}).get("cellId"):
            request_id = request["header"]["msg_id"]
            views = self._views_by_cell.setdefault(cell_id, [])
            while views and views[0][0] != request_id:
                views.pop(0)[1].close()
            views.append((request_id, view))
        return view
