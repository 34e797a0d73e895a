"""The grader's interface to a kernel. `handlers.RequestHandler` answers its requests."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from kmeans_lab.checks.execution import CallOptions, is_timeout
from kmeans_lab.instructor.kernel.launcher import KernelLauncher
from kmeans_lab.instructor.kernel.process import KernelDiedError, KernelProcess, StopReason
from kmeans_lab.instructor.notebook.cells import CellOrigin

GRACE_PERIOD = 3  # Seconds for a kernel to enforce a timeout itself before it is killed.
STOPPED = "Stopped"


@dataclass(frozen=True)
class ExecutionError:
    """An exception in a kernel, or the stop of a cell that exceeded a limit."""

    name: str
    message: str
    line: str
    statement: str = ""
    """The whole statement that did not finish."""

    def __str__(self) -> str:
        return f"{self.line}\n{self.name}: {self.message}".strip()

    @property
    def is_stop(self) -> bool:
        """Whether the code was stopped. `message` is then a StopReason."""
        return self.name == STOPPED

    @classmethod
    def from_reply(cls, reply: Mapping[str, Any]) -> Self:
        """Build the error that a kernel's untrusted `reply` describes."""
        name, message = str(reply["error"]), str(reply.get("message", ""))
        if is_timeout(reply):
            name, message = STOPPED, StopReason.TIMEOUT.value
        line = reply.get("line") or reply.get("where") or ""
        return cls(name, message, str(line), str(reply.get("statement", "")))


@dataclass(frozen=True)
class CellResult:
    """What running one cell produced."""

    outputs: list[Any]
    errors: list[ExecutionError]
    modified_variables: set[str] = field(default_factory=set)
    """The saved variables whose value differs from the saved one after this cell."""

    @property
    def is_stopped(self) -> bool:
        return any(error.is_stop for error in self.errors)


class KernelClient:
    """A kernel whose process is replaced if it dies. The new one replays the completed requests."""

    def __init__(
        self, launcher: KernelLauncher, files: Mapping[str, bytes], timeout: float, deadline: float
    ) -> None:
        self.internal_errors: list[str] = []
        """Failures of the grader's own requests. Each makes the scores unreliable."""
        self._launcher, self._files = launcher, files
        self._timeout, self._deadline = timeout, deadline
        self._history: list[tuple[Any, ...]] = []
        self._process: KernelProcess | None = None

    def run_cell(
        self, code: str, execution_count: int | None, origin: CellOrigin | None, timeout: float
    ) -> CellResult:
        """Run `code` for at most `timeout` seconds. Only a student's cell displays its value."""
        is_displayed, is_stub = origin is CellOrigin.STUDENT, origin is CellOrigin.STUB
        request = timeout, "run_cell", code, execution_count, timeout, is_displayed, is_stub
        try:
            reply = self.send_request(*request)
            errors = list(map(ExecutionError.from_reply, reply["errors"]))
            result = CellResult(list(reply["outputs"]), errors, set(reply["modified"]))
        except (KernelDiedError, ValueError, TypeError, LookupError) as error:
            if not isinstance(error, KernelDiedError):
                self.internal_errors.append(f"run_cell: {error}")
            reason = error.reason if isinstance(error, KernelDiedError) else StopReason.CRASH
            first_line = code.strip().partition("\n")[0]
            return CellResult([], [ExecutionError(STOPPED, reason.value, first_line, code)])
        if not result.is_stopped:
            self._history.append(request)
        return result

    def call_function(
        self, name: str, args: Sequence[Any], timeout: float, options: CallOptions
    ) -> Any:
        """Return the CallResult of the student's function `name` on `args`."""
        return self.send_request(timeout, "call_function", name, args, timeout, options)

    def read_variables(self, expressions: dict[str, str]) -> dict[str, Any]:
        """Return the serialized value of each of `expressions`, under the same keys."""
        values = self.send_request(self._timeout, "read_variables", expressions)
        return {name: values[name] for name in expressions}

    def evaluate_statement(self, code: str, is_expression: bool, is_replayed: bool) -> Any:
        """Return the value of a test's statement `code`, or its ExecutionError."""
        request = self._timeout, "evaluate_statement", code, is_expression, self._timeout
        reply = self.send_request(*request)
        if "value" not in reply:
            return ExecutionError.from_reply(reply)
        if is_replayed:
            self._history.append(request)
        return reply["value"]

    def save_variables(self, names: Iterable[str]) -> None:
        """Save the current values of `names`, for `restore_variables`."""
        self._update_state("save_variables", sorted(names))

    def restore_variables(self, names: Iterable[str]) -> None:
        """Give `names` their saved values, or unshadow them if they are built-ins."""
        self._update_state("restore_variables", sorted(names))

    def install_reference(self, names: Iterable[str], code: str, inputs: Iterable[str]) -> None:
        """Give `names` the values that the model solution `code` computes from `inputs`."""
        self._update_state("install_reference", sorted(names), code, sorted(inputs))

    def write_files(self, files: Mapping[str, bytes]) -> None:
        """Create `files`, by relative path, in the kernel's directory."""
        self._update_state("write_files", dict(files))

    def remove_files(self, paths: Iterable[str]) -> None:
        """Remove the relative `paths` from the kernel's directory."""
        self._update_state("remove_files", sorted(paths))

    def save_snapshot(self, key: str, copied_names: Iterable[str] = ()) -> None:
        """Save the namespace as `key`. The values of `copied_names` are copied too."""
        self._update_state("save_snapshot", key, sorted(copied_names))

    def restore_snapshot(self, key: str) -> None:
        """Replace the namespace by the snapshot `key`."""
        self._update_state("restore_snapshot", key)

    def send_request(self, timeout: float, method: str, *args: Any) -> Any:
        """Like `KernelProcess.send_request`, but start or replace the process if needed."""
        while self._process is None:
            if time.monotonic() > self._deadline:
                raise KernelDiedError(StopReason.DEADLINE)
            self._start_process()
        try:
            return self._process.send_request(timeout + GRACE_PERIOD, method, *args)
        except KernelDiedError:
            self.close()
            raise

    def close(self) -> None:
        """Terminate the process."""
        if self._process:
            self._process.close()
        self._process = None

    def _update_state(self, method: str, *args: Any) -> None:
        try:
            self.send_request(self._timeout, method, *args)
        except (KernelDiedError, ValueError) as error:
            self.internal_errors.append(f"{method}: {error}")
        else:
            self._history.append((self._timeout, method, *args))

    def _start_process(self) -> None:
        """Replay the history. If a request fails, drop it and leave no process."""
        self._process = KernelProcess(self._launcher, self._files, self._deadline)
        for index, (timeout, method, *args) in enumerate(self._history):
            try:
                self._process.send_request(timeout + GRACE_PERIOD, method, *args)
            except (KernelDiedError, ValueError) as error:
                self.internal_errors.append(f"{method}, after a restart: {error}")
                del self._history[index]
                self.close()
                return
