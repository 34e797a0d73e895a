"""Extract the part of an exercise file that a property needs, and nothing else."""

import ast
import dis
import inspect
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType
from typing import Any

from kmeans_lab.checks.execution.monitored_code import PACKAGE, is_module_in_packages
from kmeans_lab.checks.models import Function


def extract_predicate_source(
    predicate: Function, secret_functions: Sequence[Function]
) -> tuple[str, dict[str, Any]]:
    """Return the code of a predicate with its helpers and imports, and the constants it reads.

    A constant is handed out as its value, so the code that computed it stays private.

    Args:
        predicate: A function that is defined at the top level of its file.
        secret_functions: The solution and the mutants, which the predicate may not use.

    Raises:
        ValueError: If the predicate cannot be handed out.
    """
    if not inspect.isfunction(predicate) or predicate.__qualname__ not in predicate.__globals__:
        raise ValueError(f"A predicate must be a top-level `def`, got {predicate!r}.")
    path = Path(predicate.__code__.co_filename)
    statements = _index_statements(ast.parse(path.read_bytes()))
    pending, visited = [predicate.__name__], set[str]()
    sources, constants = list[str](), dict[str, Any]()
    while pending:
        name = pending.pop()
        if name in visited or name not in predicate.__globals__:
            continue
        visited.add(name)
        value, statement = predicate.__globals__[name], statements.get(name)
        if any(value is secret for secret in secret_functions) or (
            (callable(value) and statement is None) or _is_instructor_import(statement)
        ):
            raise ValueError(
                f"The predicate {predicate.__name__} is handed out, so it cannot use {name}. It "
                "may use imports, constants and top-level `def`s, but no solution or mutant."
            )
        if statement is None:
            constants[name] = value
        else:
            sources.append(source := ast.unparse(statement))
            pending += _iter_global_names(compile(source, path, "exec", dont_inherit=True))
    # Imports come first, since a default value or a decorator is evaluated at the `def`.
    sources.sort(key=lambda source: (not source.startswith(("import ", "from ")), source))
    return "\n".join(["from __future__ import annotations", *sources]), constants


def _index_statements(module: ast.Module) -> dict[str, ast.stmt]:
    """Return the `def` or the single import that binds each top-level name of `module`."""
    statements: dict[str, ast.stmt] = {}
    for node in module.body:
        if isinstance(node, ast.FunctionDef):
            statements[node.name] = node
        elif isinstance(node, ast.Import):
            for alias in node.names:
                statements[alias.asname or alias.name.partition(".")[0]] = ast.Import([alias])
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                statements[alias.asname or alias.name] = ast.ImportFrom(node.module, [alias], 0)
    return statements


def _is_instructor_import(statement: ast.stmt | None) -> bool:
    return isinstance(statement, ast.ImportFrom) and is_module_in_packages(
        statement.module or "", f"{PACKAGE}.instructor"
    )


def _iter_global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_global_names(constant)
