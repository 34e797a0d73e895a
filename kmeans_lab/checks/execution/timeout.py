"""Enforce CPU timeouts with a watchdog thread, because Windows has no SIGALRM."""

import ctypes
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic, process_time, sleep
from types import FrameType

WALL_TIME_MULTIPLIER = 10  # The wall-clock limit, as a multiple of the CPU timeout.


class ExecutionTimeout(BaseException):
    """Not an Exception, so that `except Exception` in a loop does not swallow it."""


@dataclass(eq=False)
class Deadline:
    seconds: float
    owner: FrameType
    """The frame that set the deadline. Only its callees are interrupted."""
    thread: int = field(default_factory=threading.get_ident)
    started: float = field(default_factory=process_time)
    wall_started: float = field(default_factory=monotonic)
    halfway_frames: list[FrameType] = field(default_factory=list)
    """The stack at half the timeout. An endless loop is in a frame that is still active."""

    def get_elapsed_fraction(self) -> float:
        waited = (monotonic() - self.wall_started) / WALL_TIME_MULTIPLIER
        return max(process_time() - self.started, waited) / max(self.seconds, 1e-9)

    def get_active_frames(self) -> list[FrameType]:
        top = sys._current_frames().get(self.thread)
        stack = [frame for frame, _ in traceback.walk_stack(top)] if top else []
        frames = stack[: stack.index(self.owner)] if self.owner in stack else []
        entering_or_leaving = frames and frames[-1].f_globals.get("__name__") == "contextlib"
        return [] if entering_or_leaving else frames


_deadlines: list[Deadline] = []
_watchdog = threading.Thread()


@contextmanager
def enforce_timeout(seconds: float) -> Iterator[Deadline]:
    """Raise ExecutionTimeout in this thread after `seconds` of CPU time."""
    global _watchdog
    if not _watchdog.is_alive():
        _deadlines.clear()  # After a fork, these are the parent's.
        _watchdog = threading.Thread(target=_run_watchdog, daemon=True)
        _watchdog.start()
    deadline = Deadline(seconds, owner=sys._getframe(2))
    _deadlines.append(deadline)
    try:
        yield deadline
    finally:
        _deadlines.remove(deadline)


def _run_watchdog() -> None:
    while True:
        overdue = [_enforce_deadline(deadline) for deadline in list(_deadlines)]
        # Raise repeatedly, because a bare `except:` may swallow one.
        sleep(0.002 if any(overdue) else 0.05)


def _enforce_deadline(deadline: Deadline) -> bool:
    """Raise ExecutionTimeout in the thread of an expired `deadline`. Return whether it expired."""
    elapsed_fraction = deadline.get_elapsed_fraction()
    if elapsed_fraction > 0.5 and not deadline.halfway_frames:
        deadline.halfway_frames = deadline.get_active_frames()
    elif elapsed_fraction > 1 and deadline.get_active_frames() and deadline in _deadlines:
        thread = ctypes.c_ulong(deadline.thread)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(ExecutionTimeout))
    return elapsed_fraction > 1
