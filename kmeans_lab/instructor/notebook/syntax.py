"""Parse and inspect the code of notebook cells without running it."""

import ast
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from nbformat import NotebookNode
lazy from IPython.core.inputtransformer2 import TransformerManager

MAX_CODE_LENGTH = 1_000_000
_WARNING_MODULE = "notebook_cell"


def transform_ipython_syntax(code: str) -> str:
    """Return `code` with magics and shell commands translated to Python, line for line."""
    if len(code) > MAX_CODE_LENGTH:
        return code
    try:
        return TransformerManager().transform_cell(code)
    except Exception:  # IPython has no single exception type for input that it cannot tokenize.
        return code


def parse_python(code: str) -> list[ast.stmt]:
    """Return the statements of `code`, which is plain Python, or raise SyntaxError."""
    # Invalid escape sequences in a student's strings are not the instructor's concern.
    warnings.filterwarnings("ignore", module=_WARNING_MODULE)
    try:
        return ast.parse(code, "<cell>", module=_WARNING_MODULE).body
    except (ValueError, RuntimeError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


@lru_cache(maxsize=1024)
def parse_cell_or_raise_error(code: str) -> tuple[ast.stmt, ...]:
    """Return the statements of a cell's `code`, or raise SyntaxError."""
    if len(code) > MAX_CODE_LENGTH:
        raise SyntaxError(f"the cell has more than {MAX_CODE_LENGTH:,} characters")
    return tuple(parse_python(transform_ipython_syntax(code)))


def parse_cell(code: str) -> list[ast.stmt]:
    """Return the statements of a cell's `code`, or an empty list if it is not valid Python."""
    try:
        return list(parse_cell_or_raise_error(code))
    except SyntaxError:
        return []


def find_delimited_statements(code: str, begin: str, end: str) -> list[ast.stmt]:
    """Return the statements of `code` that have a line between the delimiters `begin` and `end`.

    >>> code = "a = 1\\n# from\\na = 1\\n# to\\nb = 2"
    >>> [ast.unparse(s) for s in find_delimited_statements(code, "from", "to")]
    ['a = 1']
    """
    is_inside, line_numbers = False, set()
    for line_number, line in enumerate(transform_ipython_syntax(code).split("\n"), start=1):
        if begin in line:
            is_inside = True
        elif end in line:
            is_inside = False
        if is_inside:
            line_numbers.add(line_number)
    return [
        statement
        for statement in parse_cell(code)
        if not line_numbers.isdisjoint(range(statement.lineno, (statement.end_lineno or 0) + 1))
    ]


def find_added_statements(
    statements: Iterable[ast.stmt], original: Iterable[ast.stmt]
) -> list[ast.stmt]:
    """Return the `statements` that are not in `original`, ignoring formatting and comments."""
    known = set(map(ast.dump, original))
    return [statement for statement in statements if ast.dump(statement) not in known]


def find_bound_names(statements: Iterable[ast.AST]) -> set[str]:
    """Return the global variables that `statements` bind.

    >>> sorted(find_bound_names(parse_cell("import numpy as np\\ndef f(x): y = x\\na, b = 1, 2")))
    ['a', 'b', 'f', 'np']
    """
    return set(_iterate_bound_names(statements))


def _iterate_bound_names(nodes: Iterable[ast.AST]) -> Iterator[str]:
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.split(".")[0]
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif not isinstance(node, ast.comprehension):
            pending += ast.iter_child_nodes(node)


def find_referenced_names(statements: Iterable[ast.AST]) -> set[str]:
    """Return every name that occurs in `statements`."""
    return {node.id for s in statements for node in ast.walk(s) if isinstance(node, ast.Name)}


def extract_constants(cells: Iterable[NotebookNode]) -> dict[str, Any]:
    """Return the variables, such as PRICES, that `cells` set to plain values outside answers.

    >>> from nbformat.v4 import new_code_cell
    >>> extract_constants([new_code_cell("RENT: int = 2 * 5\\nPRICES = dict(lot=RENT)\\nx = f()")])
    {'RENT': 10, 'PRICES': {'lot': 10}}
    """
    values: dict[str, Any] = {}
    for cell in cells:
        if cell.cell_type != "code" or cell.metadata.get("nbgrader", {}).get("solution"):
            continue
        for statement in parse_cell(cell.source):
            if isinstance(statement, ast.AnnAssign) and statement.value:
                statement = ast.Assign([statement.target], statement.value, lineno=0)
            if isinstance(statement, ast.Assign):
                # No module or function is in scope, so anything but a plain value raises.
                with suppress(Exception):
                    exec(ast.unparse(statement), {"__builtins__": {"dict": dict}}, values)
    return values
