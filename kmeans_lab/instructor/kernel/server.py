"""The main program of a kernel. Requests arrive pickled, and replies leave as lines of JSON."""

import gc
import json
import os
import pickle
import signal
import socket
import sys
import tempfile
from pathlib import Path
from typing import BinaryIO

import altair as alt

from kmeans_lab import instructor
from kmeans_lab.charts import rendering
from kmeans_lab.checks.execution.forbidden_calls import reserve_monitoring_tool
from kmeans_lab.instructor.kernel import patches, sandbox
from kmeans_lab.instructor.kernel.handlers import RequestHandler
from kmeans_lab.stepper import view

WARM_UP_TIMEOUT = 600
WARM_UP_CELL = """
import scipy.optimize, scipy.spatial, sklearn.cluster, sklearn.datasets, vl_convert, kmeans_lab
import matplotlib.pyplot
points = kmeans_lab.datasets.blobs()
sklearn.cluster.KMeans(2).fit(points)
display(kmeans_lab.charts.points(points), kmeans_lab.explain_assignment(0, [0]))
matplotlib.pyplot.figure()
kmeans_lab.KMeansStepper(points).close()
"""


def serve_single_kernel() -> None:
    """Serve as one kernel on standard input and output. This works on any operating system."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _redirect_standard_streams()
    _serve_requests(_create_handler(), requests, replies)


def run_fork_server() -> None:
    """Import the slow libraries once, then fork a kernel for each pair of pipes received."""
    grader_socket, handler = socket.socket(fileno=os.dup(0)), _create_handler()
    sandbox.load_libraries()
    if errors := handler.run_cell(WARM_UP_CELL, None, WARM_UP_TIMEOUT, True, False)["errors"]:
        raise RuntimeError(f"The kernel's warm-up cell failed: {errors}")
    handler.shell.reset()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    _redirect_standard_streams()
    try:
        while pipes := socket.recv_fds(grader_socket, 1, 2)[1]:
            if os.fork() == 0:
                try:
                    grader_socket.close()
                    _serve_requests(handler, os.fdopen(pipes[0], "rb"), os.fdopen(pipes[1], "wb"))
                finally:
                    os._exit(0)
            for pipe in pipes:
                os.close(pipe)
    finally:  # However the grader ended, no kernel outlives it.
        os.killpg(0, signal.SIGKILL)


def _create_handler() -> RequestHandler:
    # Charts leave as specs. A separate kernel renders those that the feedback needs.
    rendering.render_static_image = lambda spec: {rendering.VEGA_LITE_MIME_TYPE: spec}
    view.load_vega_bundle = lambda: ""
    for name in ("default", "html", "jupyter", "colab"):
        alt.renderers.register(name, rendering.render_mimebundle)
    instructor.__path__ = []  # Even without a sandbox, the solutions cannot be imported.
    patches.patch_standard_library()
    return RequestHandler()


def _serve_requests(handler: RequestHandler, requests: BinaryIO, replies: BinaryIO) -> None:
    """Enter the kernel's directory and sandbox, then answer until the grader closes the pipe."""
    directory, policy = pickle.load(requests)
    handler.directory = Path(directory).resolve()
    os.chdir(directory)
    os.environ.update(dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME"), directory))
    tempfile.tempdir = directory
    patches.seed_random_generators()
    if policy:
        sandbox.enter_sandbox(handler.directory, policy)
    sys.path.append("")  # Last, so that a student's module cannot shadow a library.
    reply = json.dumps({"result": os.getpid()})
    with reserve_monitoring_tool():
        while True:
            replies.write(reply.encode() + b"\n")
            replies.flush()
            method, args = pickle.load(requests)
            try:
                reply = json.dumps({"result": getattr(handler, method)(*args)}, default=str)
            except Exception as error:
                reply = json.dumps({"failure": f"{type(error).__name__}: {error}"[:300]})


def _redirect_standard_streams() -> None:
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
