"""The result of a check, and its display in a notebook."""

import sys
import textwrap
from dataclasses import dataclass, replace
from typing import Any

from kmeans_lab.checks.catalog import get_known_mistakes
from kmeans_lab.checks.models import Mistake

NOT_ATTEMPTED, UNEXPLAINED = "not-attempted", "unexplained"
NOT_ATTEMPTED_ADVICE = (
    "Write your answer in the task's cell, and delete any `raise NotImplementedError()` there. "
    "Run that cell, and then this one."
)
MAX_LINE_WIDTH = 80  # JupyterLab would break a longer line in the middle of a word or a number.


@dataclass(frozen=True)
class CheckResult:
    """The outcome of checking the function or task named `subject`."""

    subject: str
    mistake: str | None = None
    """The name of a `Mistake`, NOT_ATTEMPTED or UNEXPLAINED. None if the check passed."""
    detail: str = ""
    comparison_data: Any = None
    """Points, and the expected and the actual clustering, for a comparison chart."""
    hint: str = ""
    """Advice for the student. Defaults to the hint of the built-in mistake named `mistake`."""
    review_reason: str = ""
    """Why a failure may not be the student's mistake. If set, the grader raises a review flag."""

    def __post_init__(self) -> None:
        if self.mistake and not self.hint and (known := get_known_mistakes().get(self.mistake)):
            object.__setattr__(self, "hint", known.hint)

    @property
    def passed(self) -> bool:
        return self.mistake is None

    @property
    def message(self) -> str:
        """The status line and `detail`, without the hint."""
        if self.mistake is None:
            return f"✓ {self.subject} is right{self.detail}."
        if self.mistake == NOT_ATTEMPTED:
            lines = [f"○ {self.subject} is not attempted yet.", self.detail]
        else:
            lines = [f"✗ {self.subject} is wrong.", self.detail]
        return "\n".join(filter(None, lines))

    def __str__(self) -> str:
        return f"{self.message}\nHint ({self.mistake}): {self.hint}" if self.hint else self.message


def create_failure(
    subject: str, mistake: Mistake | None, detail: str = "", comparison_data: Any = None
) -> CheckResult:
    """Return a failed result. Its mistake is UNEXPLAINED if `mistake` is None."""
    if mistake is None:
        return CheckResult(subject, UNEXPLAINED, detail, comparison_data)
    return CheckResult(subject, mistake.name, detail, comparison_data, mistake.hint)


class CheckFailed(AssertionError):
    """Raised by a failed check. `verdict` is its CheckResult."""

    def __init__(self, verdict: CheckResult) -> None:
        super().__init__(str(verdict))
        self.verdict = verdict

    def _render_traceback_(self) -> list[str]:
        """Make IPython show the message without a traceback."""
        return [wrap_text(str(self))]


def report_result(result: CheckResult) -> None:
    """Print a passed result. For a failed one, display its chart and raise CheckFailed."""
    if result.passed:
        print_wrapped_text(str(result))
        return
    if result.mistake == NOT_ATTEMPTED:
        result = replace(result, detail=f"{result.detail}\n{NOT_ATTEMPTED_ADVICE}".strip())
    if result.comparison_data and "IPython" in sys.modules and sys.modules["IPython"].get_ipython():
        from IPython.display import display

        from kmeans_lab.charts import rendering
        from kmeans_lab.charts.comparison import build_comparison_chart

        display(
            rendering.render_mimebundle(build_comparison_chart(*result.comparison_data)), raw=True
        )
    raise CheckFailed(result)


def print_wrapped_text(text: str) -> None:
    """Print `text` wrapped, replacing characters that stdout cannot encode."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    print(wrap_text(text).encode(encoding, errors="replace").decode(encoding))


def wrap_text(text: str) -> str:
    """Wrap each line of `text` at MAX_LINE_WIDTH, and align a wrapped array under its start."""
    lines = []
    for line in text.splitlines():
        label, equals, _ = line.partition(" = [")
        indent = " " * len(label + equals) if equals and label.strip().isidentifier() else ""
        lines.append(
            textwrap.fill(
                line,
                MAX_LINE_WIDTH,
                subsequent_indent=indent,
                break_long_words=False,
                break_on_hyphens=False,
            )
        )
    return "\n".join(lines)
