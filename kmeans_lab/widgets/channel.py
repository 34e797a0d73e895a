"""The widget model that carries a frontend's code, data and requests."""

import hashlib
import sys
import threading
from collections.abc import Callable
from typing import Any, ClassVar

import ipywidgets
import traitlets


class Channel(ipywidgets.Widget):
    """Pushes attributes to the browser. A subclass declares them as traits tagged `pushed`.

    They are not tagged `sync`. A reloaded page requests the synced state of every widget in the
    kernel, and fails if the reply is slow. Pushed attributes are absent from that reply, but the
    browser's model stores them, so a view can be created before or after they arrive.

    It is separate from the `ChannelView` because anywidget discards every message to a model
    whose module took more than 2 s to load, which happens on a busy machine.

    Args:
        code: An ES module whose default export is a `Frontend` of loader.js.
    """

    code = traitlets.Unicode()
    checksum = traitlets.Unicode().tag(sync=True)
    attribute_names = traitlets.List(traitlets.Unicode()).tag(sync=True)

    _pushed_checksums: ClassVar[set[str]] = set()

    def __init__(self, code: str) -> None:
        self.lock = threading.RLock()  # A kernel may handle requests in a subshell's thread.
        self._request_handler: Callable[[dict[str, Any]], None] | None = None
        super().__init__(
            code=code,
            checksum=hashlib.sha1(code.encode()).hexdigest(),
            attribute_names=self.class_trait_names(pushed=True),
        )
        self.on_msg(lambda _widget, request, _buffers: self._dispatch_request(request))

    def set_request_handler(self, handler: Callable[[dict[str, Any]], None]) -> None:
        """Call `handler`, with `lock` held, for each request that is not from loader.js."""
        self._request_handler = handler

    def push_code(self) -> None:
        """Send the code, unless the page probably has it. A page that lacks it requests it."""
        has_frame_per_output = "google.colab" in sys.modules
        if has_frame_per_output or self.checksum not in self._pushed_checksums:
            self._pushed_checksums.add(self.checksum)
            self.send_state("code")

    def push_attributes(self, **attributes: Any) -> None:
        """Set `attributes`, and send them in one message."""
        with self.lock:
            for name, value in attributes.items():
                setattr(self, name, value)
            self.send_state(list(attributes))

    def resend_attributes(self) -> None:
        """Send all pushed attributes again, in one message."""
        self.send_state(self.attribute_names)

    def _dispatch_request(self, request: dict[str, Any]) -> None:
        with self.lock:
            if request["action"] == "load_code":
                self.send_state("code")
            elif request["action"] == "load_attributes":
                self.resend_attributes()
            elif self._request_handler is not None:
                self._request_handler(request)
