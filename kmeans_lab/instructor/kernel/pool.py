"""The kernels of one grading run: a new one for each notebook, and shared ones for charts."""

import math
import pickle
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

from threadpoolctl import threadpool_limits

from kmeans_lab.instructor.course import Course
from kmeans_lab.instructor.kernel.client import KernelClient
from kmeans_lab.instructor.kernel.launcher import KernelLauncher
from kmeans_lab.instructor.kernel.process import KernelDiedError

RENDER_TIMEOUT = 40
RENDER_CACHE_SIZE = 64


class KernelPool:
    """Creates kernels for notebooks, and renders charts in kernels that run no student code.

    Args:
        course: Provides the sandbox setting and the limits.
        denied_paths: Paths besides the course that student code must not read.
        render_charts: Whether graded notebooks get images of their charts. Scores do not
            depend on it.
    """

    def __init__(
        self, course: Course, denied_paths: Sequence[Path] = (), render_charts: bool = True
    ) -> None:
        self.render_charts = render_charts
        self._launcher, self._timeout = KernelLauncher(course, denied_paths), course.cell_seconds
        self._renderers: dict[int, KernelClient] = {}  # By thread id.
        # Keyed by the whole request, so a hit returns what rendering again would.
        self._render_cached = lru_cache(RENDER_CACHE_SIZE)(self._render_request)
        # Idle BLAS threads spin after each check's matrix product, on cores that kernels need.
        self._thread_limits = threadpool_limits(1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def close(self) -> None:
        """Terminate every kernel."""
        self._launcher.close()
        for renderer in self._renderers.values():
            renderer.close()
        self._thread_limits.restore_original_limits()

    def create_kernel(self, files: Mapping[str, bytes], deadline: float = math.inf) -> KernelClient:
        """Return a kernel with `files` in its directory. It stops at the monotonic `deadline`."""
        return KernelClient(self._launcher, files, self._timeout, deadline)

    def render_chart(self, spec: dict[str, Any]) -> str:
        """Return the Vega-Lite `spec` as a base64 PNG. An invalid spec raises ValueError."""
        return self._render_cached(pickle.dumps(("render_chart", spec)))

    def render_comparison(self, comparison_data: Sequence[Any]) -> str:
        """Return the chart of a failed check's `comparison_data` as a base64 PNG."""
        return self._render_cached(pickle.dumps(("render_comparison", *comparison_data)))

    def extract_marks(self, spec: dict[str, Any]) -> Any:
        """Return the marks that the Vega-Lite `spec` draws. An invalid spec raises ValueError."""
        return self._render_cached(pickle.dumps(("extract_marks", spec)))

    def _render_request(self, request: bytes) -> Any:
        renderer = self._renderers.setdefault(threading.get_ident(), self.create_kernel({}))
        # Earlier charts may have used up the renderer's memory. The retry gets a new process.
        with suppress(KernelDiedError):
            return renderer.send_request(RENDER_TIMEOUT, *pickle.loads(request))
        try:
            return renderer.send_request(RENDER_TIMEOUT, *pickle.loads(request))
        except KernelDiedError as error:
            raise RuntimeError(f"The chart could not be rendered: {error}.") from None
