"""Limit the effect of a syntax error to the statement that contains it."""

import keyword
import re

from kmeans_lab.instructor.notebook.syntax import parse_python

MAX_INVALID_STATEMENTS = 10  # In one cell.
CONTINUATION_LINE = re.compile(r"[\s#)\]}]|$|(else|elif|except|finally)\b")
BINDING = re.compile(r"^(?:def|class)\s+(\w+)|^(\w+(?: *, *\w+)*) *=(?!=)", re.MULTILINE)


def isolate_syntax_errors(code: str) -> str:
    """Replace each invalid statement in `code` by one that raises its SyntaxError when run.

    The replacement assigns to the same variables, so that dataflow analysis still sees them.

    >>> print(isolate_syntax_errors("a = 1\\ndef f(x)\\n    return x\\nb = 2"))
    a = 1
    f = exec('def f(x)\\n    return x')
    <BLANKLINE>
    b = 2
    """
    lines = code.split("\n")
    for _ in range(MAX_INVALID_STATEMENTS):
        line_number = _find_error_line("\n".join(lines))
        if line_number is None:
            return "\n".join(lines)
        start, end = _find_statement_bounds(lines, min(line_number, len(lines)) - 1)
        statement = "\n".join(lines[start:end])
        if _find_error_line(statement) is None:
            break
        targets = "".join(f"{name} = " for name in _find_assignment_targets(statement))
        lines[start:end] = [f"{targets}exec({statement!r})"] + [""] * (end - start - 1)
    return code


def _find_error_line(code: str) -> int | None:
    try:
        parse_python(code)
    except SyntaxError as error:
        return error.lineno or 1
    return None


def _find_statement_bounds(lines: list[str], line_index: int) -> tuple[int, int]:
    starts = [
        i
        for i, line in enumerate(lines)
        if i == 0 or not (CONTINUATION_LINE.match(line) or lines[i - 1].startswith("@"))
    ]
    start = max(i for i in starts if i <= line_index)
    return start, min((i for i in starts if i > line_index), default=len(lines))


def _find_assignment_targets(statement: str) -> list[str]:
    names = re.findall(r"\w+", " ".join(map(" ".join, BINDING.findall(statement))))
    return [name for name in names if name.isidentifier() and not keyword.iskeyword(name)]
