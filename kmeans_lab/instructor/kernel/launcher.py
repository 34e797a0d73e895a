"""Start kernel processes, and terminate them all on close."""

import os
import signal
import site
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course
from kmeans_lab.instructor.kernel.sandbox import select_sandbox_policy
from kmeans_lab.resources import PACKAGE_DIRECTORY, get_cache_directory

INHERITED_VARIABLES = ("SYSTEMROOT", "LD_LIBRARY_PATH")


class KernelLauncher:
    """Forks sandboxed kernels or, if the course disables the sandbox, spawns plain processes."""

    def __init__(self, course: Course, denied_paths: Sequence[Path] = ()) -> None:
        try:
            self.policy = (
                select_sandbox_policy([course.root, *denied_paths]) if course.sandbox else None
            )
        except OSError as reason:
            raise UserError(
                f"There is no sandbox for student code here: {reason}. Nothing was graded. To "
                "grade safely, use a container (see docs/how-to/grade-on-macos-or-windows.md). "
                "To grade without a sandbox, "
                "use kmeans-lab grade --no-sandbox, and add --remember for Formgrader. Student "
                "code can then do whatever you can."
            ) from None
        self.memory_limit = course.memory_mb * 1e6
        self.running_processes: set[Any] = set()
        self.is_closed = False
        self._home = TemporaryDirectory(ignore_cleanup_errors=True)
        self._lock = threading.Lock()
        # The server imports its libraries while the caller prepares the first notebook.
        self._fork_server = self._start_fork_server() if self.policy else None

    def start_kernel(self) -> tuple[IO[bytes], IO[bytes], subprocess.Popen[bytes] | None]:
        """Return a new kernel's request and reply streams, and its Popen unless it was forked."""
        with self._lock:
            if self.is_closed:
                raise InterruptedError("Grading was stopped.")
            if self._fork_server is None:
                child = self._spawn_server("serve_single_kernel", subprocess.PIPE, subprocess.PIPE)
                assert child.stdin and child.stdout
                return child.stdin, child.stdout, child
            (request_reader, request_writer), (reply_reader, reply_writer) = os.pipe(), os.pipe()
            socket.send_fds(self._fork_server[0], [b"."], [request_reader, reply_writer])
            os.close(request_reader)
            os.close(reply_writer)
            return os.fdopen(request_writer, "wb"), os.fdopen(reply_reader, "rb"), None

    def close(self) -> None:
        """Kill every kernel, and stop the fork server."""
        with self._lock:
            self.is_closed = True
        for process in list(self.running_processes):
            process.kill()
        if self._fork_server:
            client_socket, server = self._fork_server
            client_socket.close()
            if server.returncode is None:  # It may still be importing. Its group has its kernels.
                os.killpg(server.pid, signal.SIGKILL)
            server.wait()
        self._home.cleanup()

    def _start_fork_server(self) -> tuple[socket.socket, subprocess.Popen[bytes]]:
        client_socket, server_socket = socket.socketpair()
        with server_socket:
            server = self._spawn_server("run_fork_server", server_socket, subprocess.DEVNULL)
        return client_socket, server

    def _spawn_server(self, entry_point: str, stdin: Any, stdout: int) -> subprocess.Popen[bytes]:
        environment = {
            **{name: os.environ[name] for name in INHERITED_VARIABLES if name in os.environ},
            **dict.fromkeys(("HOME", "USERPROFILE"), self._home.name),
            **{f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL")},
            "JOBLIB_MULTIPROCESSING": "0",
            "MPLBACKEND": "module://matplotlib_inline.backend_inline",
            "MPLCONFIGDIR": str(get_cache_directory() / "matplotlib"),
            "NBGRADER_EXECUTION": "autograde",
            "PYTHONHASHSEED": "0",  # Sets of strings then iterate in the same order in every run.
            "PYTHONUSERBASE": site.getuserbase(),
            "PYTHONUTF8": "1",
            "USER": "student",
            "XDG_CACHE_HOME": str(get_cache_directory().parent),
        }
        code = (
            "import sys; sys.path.insert(0, sys.argv.pop()); import kmeans_lab; del sys.path[0]; "
            "import kmeans_lab.instructor; kmeans_lab.instructor.disable_iri_validation(); "
            f"from {__spec__.parent} import server; server.{entry_point}()"
        )
        return subprocess.Popen(
            [sys.executable, "-P", "-c", code, str(PACKAGE_DIRECTORY.parent)],
            stdin=stdin,
            stdout=stdout,
            env=environment,
            cwd=self._home.name,
            start_new_session=True,
        )
