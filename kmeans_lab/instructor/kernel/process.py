"""Exchange messages with one kernel process, and kill it if it exceeds a limit."""

import json
import os
import pickle
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psutil

from kmeans_lab.instructor.kernel.launcher import KernelLauncher
from kmeans_lab.resources import write_file_atomically

MAX_REPLY_BYTES = 50_000_000
MAX_DISK_BYTES = 500_000_000
POLL_INTERVAL = 0.05
WALL_TIME_FACTOR = 30  # On any machine load, a request ends after this multiple of its timeout.
HAS_SLEEP_STATUS = psutil.LINUX  # Other systems report a sleeping process as running.


class StopReason(StrEnum):
    """Why a cell or a test did not finish. The values appear in feedback and notes."""

    CRASH = "the kernel died"
    TIMEOUT = "it ran too long"
    MEMORY = "it used too much memory"
    DISK = "it wrote too much to disk"
    DEADLINE = "the time for grading the whole notebook ran out"


class KernelDiedError(Exception):
    """The kernel process ended during a request."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(reason.value)
        self.reason = reason


class _PendingRequest(NamedTuple):
    timeout: float
    start_time: float


class KernelProcess:
    """One kernel process, in a temporary directory that holds `files`."""

    def __init__(
        self, launcher: KernelLauncher, files: Mapping[str, bytes], deadline: float
    ) -> None:
        self._launcher, self._deadline = launcher, deadline
        self._directory = TemporaryDirectory(ignore_cleanup_errors=True)
        for name, content in files.items():
            write_file_atomically(Path(self._directory.name, name), content)
        self._requests, self._replies, self._child = launcher.start_kernel()
        self._stop_reason, self._closed = StopReason.CRASH, threading.Event()
        self._pending: _PendingRequest | None = None
        try:
            pid = self._exchange_messages((self._directory.name, launcher.policy))
        except KernelDiedError:
            raise OSError("A kernel for student code could not be started or sandboxed.") from None
        self._process = psutil.Process(pid)
        launcher.running_processes.add(self)
        threading.Thread(target=self._enforce_limits, daemon=True).start()

    def send_request(self, timeout: float, method: str, *args: Any) -> Any:
        """Return the result of `RequestHandler.<method>(*args)`, within `timeout` seconds.

        Raises:
            KernelDiedError: The process crashed or was killed.
            ValueError: The handler raised an exception.
        """
        self._pending = _PendingRequest(timeout, time.monotonic())
        try:
            return self._exchange_messages((method, args))
        finally:
            self._pending = None

    def kill(self, reason: StopReason | None = None) -> None:
        """Kill the process. A pending request then raises KernelDiedError with `reason`."""
        self._stop_reason = reason or self._stop_reason
        with suppress(psutil.Error):
            children = self._process.children(recursive=True) if self._child else []
            for process in [*children, self._process]:
                process.kill()

    def close(self) -> None:
        """Kill the process, and remove its directory."""
        self._closed.set()
        self.kill()
        self._launcher.running_processes.discard(self)
        for stream in (self._requests, self._replies):
            with suppress(OSError):
                stream.close()
        if self._child:
            self._child.wait()
        with suppress(RecursionError):
            self._directory.cleanup()

    def _exchange_messages(self, request: Any) -> Any:
        try:
            pickle.dump(request, self._requests)
            self._requests.flush()
            reply = dict(json.loads(self._replies.readline(MAX_REPLY_BYTES)))
        except OSError, ValueError, TypeError, RecursionError:
            if self._launcher.is_closed:
                raise InterruptedError("Grading was stopped.") from None
            raise KernelDiedError(self._stop_reason) from None
        if "result" not in reply:
            raise ValueError(str(reply.get("failure")))
        return reply["result"]

    def _enforce_limits(self) -> None:
        """Count CPU time and sleep against a timeout, but not time spent waiting for a CPU."""
        cpu_time, elapsed, request = 0.0, 0.0, None
        with suppress(psutil.Error):
            while not self._closed.wait(POLL_INTERVAL):
                if request is not self._pending:
                    elapsed, request = 0, self._pending
                previous_cpu_time, cpu_time = cpu_time, sum(self._process.cpu_times()[:2])
                cpu_delta, now = cpu_time - previous_cpu_time, time.monotonic()
                elapsed += max(cpu_delta, POLL_INTERVAL if self._is_process_idle(cpu_delta) else 0)
                if self._process.memory_info().rss > self._launcher.memory_limit:
                    self.kill(StopReason.MEMORY)
                elif now > self._deadline:
                    self.kill(StopReason.DEADLINE)
                elif request and (
                    max(elapsed, (now - request.start_time) / WALL_TIME_FACTOR) > request.timeout
                ):
                    self.kill(StopReason.TIMEOUT)
                elif _measure_disk_usage(self._directory.name) > MAX_DISK_BYTES:
                    self.kill(StopReason.DISK)

    def _is_process_idle(self, cpu_delta: float) -> bool:
        if HAS_SLEEP_STATUS:
            return bool(self._process.status() == psutil.STATUS_SLEEPING)
        return cpu_delta == 0


def _measure_disk_usage(directory: str) -> float:
    total = 0.0
    with suppress(OSError):
        try:
            for root, _, names in os.walk(directory):
                total += sum(4096 + os.lstat(os.path.join(root, name)).st_size for name in names)
        except RecursionError:
            return float("inf")
    return total
