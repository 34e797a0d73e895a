"""Build a notebook for the next lecture, on the class's most frequent mistakes.

It uses counts and the package's own incorrect implementations, never a student's name or code.
"""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from kmeans_lab.checks.examples import replay
from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.notebook.rendering import escape_markdown
from kmeans_lab.instructor.reports.class_report import CommonMistake
from kmeans_lab.instructor.reports.dollar_signs import escape_dollar_signs

MAX_SHOWN_MISTAKES = 8
CHECKSUM_KEY = "kmeans_lab_source_checksum"
IMPORTS = "from kmeans_lab import KMeansStepper\nfrom kmeans_lab.checks.examples import replay"
INSTRUCTIONS = (
    "Each mistake is shown on a small input. Run all cells, to see those that can be drawn."
)
REPLAY_CAPTION = "Here K-means makes this mistake in its {} step, and so leaves the right run."


def build_review_notebook(
    assignment: Assignment, checker: Checker, mistakes: list[CommonMistake], class_size: int
) -> bytes:
    """Return the notebook's JSON.

    Args:
        assignment: The assignment to review.
        checker: Supplies an example of each mistake.
        mistakes: The common mistakes, most frequent first.
        class_size: The number of scored submissions.
    """
    shown = mistakes[:MAX_SHOWN_MISTAKES]
    cells = [new_markdown_cell(_format_introduction(assignment.name, shown, class_size))]
    replays = {mistake.name: replay(mistake.name) for mistake in shown}
    if any(replays.values()):
        cells.append(new_code_cell(IMPORTS))
    for number, mistake in enumerate(shown, 1):
        cells.append(_build_section(number, mistake, checker, class_size))
        if arguments := replays.pop(mistake.name, None):  # If two tasks have it, it is shown once.
            step = "assignment" if "assign" in arguments else "update"
            cells.append(new_markdown_cell(REPLAY_CAPTION.format(step)))
            cells.append(new_code_cell(f"KMeansStepper(**replay({mistake.name!r}))"))
    for number, cell in enumerate(cells):
        cell.id = f"review-{number}"
        if cell.cell_type == "markdown":
            cell.source = escape_dollar_signs(cell.source)
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    metadata = {"kernelspec": kernel, CHECKSUM_KEY: _compute_source_checksum(cells)}
    return json.dumps(new_notebook(cells=cells, metadata=metadata), indent=1).encode()


def back_up_edited_notebook(path: Path) -> Path | None:
    """Rename the review notebook at `path` and return its new path, unless it is as generated."""
    if not path.exists():
        return None
    with suppress(UserError):
        notebook = read_notebook(path)
        if notebook.metadata.get(CHECKSUM_KEY) == _compute_source_checksum(notebook.cells):
            return None
    candidates = (path.with_stem(f"{path.stem}-old-{number}") for number in count(1))
    return path.rename(next(candidate for candidate in candidates if not candidate.exists()))


def _compute_source_checksum(cells: list[NotebookNode]) -> str:
    """Ignore outputs and empty cells, which running the notebook adds."""
    return compute_json_checksum([cell.source for cell in cells if cell.source])


def _format_mistake_frequency(mistake: CommonMistake, class_size: int) -> str:
    return f"{mistake.count} of {class_size} ({mistake.count / class_size:.0%})"


def _format_introduction(name: str, mistakes: list[CommonMistake], class_size: int) -> str:
    title = f"# Looking back at {name}"
    if not mistakes:
        return f"{title}\n\nNobody has made a mistake that the checks know by name."
    table = ["| | Task | Mistake | Submissions |", "|---|---|---|---|"]
    for number, mistake in enumerate(mistakes, 1):
        share = _format_mistake_frequency(mistake, class_size)
        table.append(f"| {number} | {escape_markdown(mistake.task)} | {mistake.name} | {share} |")
    return "\n\n".join([title, "\n".join(table), INSTRUCTIONS])


def _build_section(
    number: int, mistake: CommonMistake, checker: Checker, class_size: int
) -> NotebookNode:
    parts = [
        f"## {number}. {escape_markdown(mistake.task)}: {mistake.name}",
        f"Submissions with this mistake: {_format_mistake_frequency(mistake, class_size)}.",
    ]
    # An example is a call of a function, which does not illustrate a pencil task's reworded hint.
    is_reworded = mistake.hint != checker.get_hint(mistake.test, mistake.name)
    if not is_reworded and (example := checker.get_example(mistake.test, mistake.name)):
        parts.append(f"```text\n{example}\n```")
    return new_markdown_cell("\n\n".join([*parts, f"**Hint.** {mistake.hint}"]))
