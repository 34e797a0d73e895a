"""Approximate which statements of a notebook a variable depends on.

The analysis may raise a review flag, or select a rerun that can only add points. It never decides
whether a statement runs.
"""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from kmeans_lab.instructor.notebook.syntax import (
    find_bound_names,
    parse_cell,
    transform_ipython_syntax,
)
from kmeans_lab.instructor.notebook.syntax_errors import isolate_syntax_errors

MUTATING_METHODS = {"append", "extend", "insert", "update", "setdefault", "sort", "pop", "fit"}
NAMESPACE_MAGICS = {"reset", "reset_selective", "xdel", "run", "store", "load", "pylab"}
ANY_NAME = "*"
"""What `from module import *` and the NAMESPACE_MAGICS write."""


@dataclass(frozen=True)
class Statement:
    """A top-level statement. It compares by value, so no result depends on a cache hit."""

    code: str
    writes: frozenset[str]
    """The variables that it may bind or mutate."""
    rebinds: frozenset[str]
    """The variables whose previous value it always replaces."""
    reads: frozenset[str]
    is_definition: bool
    """A function reads its variables when it is called, so they may be written after it."""
    cell_id: str = ""


@lru_cache(maxsize=1024)
def analyze_cell(code: str, cell_id: str = "") -> tuple[Statement, ...]:
    """Return the statements of `code`, including invalid ones and the body of `%%time`.

    >>> [(sorted(s.writes), sorted(s.reads)) for s in analyze_cell("%%time\\nd[k] = f(x)")]
    [(['d'], ['d', 'f', 'get_ipython', 'k', 'x'])]
    """
    nodes = parse_cell(isolate_syntax_errors(transform_ipython_syntax(code)))
    return tuple(_analyze_statement(node, cell_id) for node in nodes)


def find_written_names(code: str) -> set[str]:
    """Return the variables that a cell's `code` may bind or mutate."""
    return {name for statement in analyze_cell(code) for name in statement.writes}


def find_read_names(statements: Iterable[Statement]) -> set[str]:
    """Return the variables that `statements` read."""
    return {name for statement in statements for name in statement.reads}


def compute_backward_slice(
    names: Iterable[str],
    statements: Sequence[Statement],
    *,
    boundary: Collection[str] = (),
    include_overwritten: bool = True,
) -> list[Statement]:
    """Return the statements that may contribute to some variables, in their original order.

    Args:
        names: The variables, as they are after the last statement.
        statements: The statements, in execution order.
        boundary: Variables to treat as inputs. Their own statements are not followed.
        include_overwritten: Whether to include a write that a later statement replaces. It
            still matters if that later statement raises.

    >>> statements = analyze_cell("def f(): return g\\nh = 1\\ng = 2\\nx = f()")
    >>> [statement.code for statement in compute_backward_slice(["x"], statements)]
    ['def f():\\n    return g', 'g = 2', 'x = f()']
    """
    indices: set[int] = set()
    needed_at_end = {ANY_NAME, *names}
    while True:
        needed, previous_count = set(needed_at_end), len(indices)
        for index, statement in reversed(list(enumerate(statements))):
            if statement.writes & needed:
                indices.add(index)
                if not include_overwritten:
                    needed -= statement.rebinds
                reads = statement.reads.difference(boundary)
                needed |= reads
                if statement.is_definition:
                    needed_at_end |= reads
        if len(indices) == previous_count:
            return [statements[index] for index in sorted(indices)]


def _analyze_statement(node: ast.stmt, cell_id: str) -> Statement:
    is_definition = isinstance(node, ast.FunctionDef | ast.ClassDef)
    writes, reads = find_bound_names([node]), _find_free_names(node)
    is_unconditional = is_definition or isinstance(node, ast.Assign | ast.Import | ast.ImportFrom)
    rebinds = frozenset(writes - {ANY_NAME} if is_unconditional else ())
    if not is_definition:
        writes |= set(_find_mutated_names(node))
    for magic, code in _find_magics(node):
        if magic in NAMESPACE_MAGICS:
            writes.add(ANY_NAME)
        elif magic != "writefile":
            writes |= find_written_names(code)
            reads |= find_read_names(analyze_cell(code))
    return Statement(
        ast.unparse(node), frozenset(writes), rebinds, frozenset(reads), is_definition, cell_id
    )


def _find_free_names(statement: ast.stmt) -> set[str]:
    """Return the names that `statement` reads, except parameters, loop variables and locals."""
    read_names, local_names = set(), set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            read_names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            read_names.add(node.target.id)
        elif isinstance(node, ast.arg):
            local_names.add(node.arg)
        elif isinstance(node, ast.For | ast.comprehension):
            local_names |= find_bound_names([node.target])
        elif isinstance(node, ast.FunctionDef):
            local_names |= find_bound_names(node.body)
    return read_names - local_names


def _find_mutated_names(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if not isinstance(node, ast.Subscript | ast.Attribute):
            continue
        is_mutating_call = isinstance(node, ast.Attribute) and node.attr in MUTATING_METHODS
        if is_mutating_call or not isinstance(node.ctx, ast.Load):
            root = node.value
            while isinstance(root, ast.Subscript | ast.Attribute):
                root = root.value
            if isinstance(root, ast.Name) and root.id != "np":  # np.append mutates nothing.
                yield root.id


def _find_magics(statement: ast.stmt) -> Iterator[tuple[str, str]]:
    """Yield the name and the line or cell body of each magic in `statement`."""
    for node in ast.walk(statement):
        match node:
            case ast.Call(
                ast.Attribute(attr="run_line_magic" | "run_cell_magic"),
                [ast.Constant(str(name)), *_, ast.Constant(str(code))],
            ):
                yield name, code
