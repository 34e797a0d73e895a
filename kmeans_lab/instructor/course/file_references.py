"""Find the files that code names or imports, without running it."""

import ast
import posixpath
from collections.abc import Iterable, Iterator, Mapping
from collections.abc import Set as AbstractSet
from pathlib import Path

from kmeans_lab.instructor.notebook.syntax import parse_cell


def list_supporting_files(directory: Path) -> dict[str, Path]:
    """Return the files below `directory` by relative path, without notebooks, caches and dotfiles.

    Args:
        directory: An assignment's directory. It need not exist.
    """
    files = {}
    for path in sorted(directory.rglob("*", recurse_symlinks=True)):
        relative_path = path.relative_to(directory)
        is_ignored = any(part.startswith((".", "__pycache__")) for part in relative_path.parts)
        if path.is_file() and path.suffix != ".ipynb" and not is_ignored:
            files[relative_path.as_posix()] = path
    return files


def find_referenced_files(sources: Iterable[str], files: Mapping[str, Path]) -> set[str]:
    """Return the keys of `files` that the code uses, directly or through a module among them.

    Code uses a file if it imports it, or spells its whole path in string literals, as in
    `"data/a.csv"` or `Path("data") / "a.csv"`. A comment or part of a string does not count.

    Args:
        sources: The source of each code cell.
        files: The candidates, by path relative to the notebook.
    """
    referenced: set[str] = set()
    pending = [("", list(sources))]
    while pending:
        directory, module_sources = pending.pop()
        statements = [statement for source in module_sources for statement in parse_cell(source)]
        nodes = [node for statement in statements for node in ast.walk(statement)]
        literals = {
            posixpath.normpath(node.value.replace("\\", "/"))
            for node in nodes
            if isinstance(node, ast.Constant) and isinstance(node.value, str)
        }
        imported = {path for node in nodes for path in _list_import_paths(node, directory)}
        for path in files.keys() - referenced:
            if path in imported or _is_path_joined_from_segments(path, literals | {directory}):
                referenced.add(path)
                if path.endswith(".py"):
                    source = files[path].read_text(encoding="utf-8-sig", errors="replace")
                    pending.append((posixpath.dirname(path), [source]))
    return referenced


def _is_path_joined_from_segments(path: str, segments: AbstractSet[str]) -> bool:
    """Return whether `path` is one or more of `segments`, joined by slashes."""
    return path in segments or any(
        path[:index] in segments and _is_path_joined_from_segments(path[index + 1 :], segments)
        for index, character in enumerate(path)
        if character == "/"
    )


def _list_import_paths(node: ast.AST, directory: str) -> Iterator[str]:
    """Yield every path that `node` could load, if it is an import in a module in `directory`."""
    if isinstance(node, ast.Import):
        modules = [alias.name.split(".") for alias in node.names]
    elif isinstance(node, ast.ImportFrom):
        parents = directory.split("/")
        package = parents[: len(parents) - node.level + 1] if node.level else []
        package += node.module.split(".") if node.module else []
        modules = [[*package, alias.name] for alias in node.names]
    else:
        return
    for parts in modules:
        for length in range(1, len(parts) + 1):
            stem = "/".join(parts[:length])
            yield from (f"{stem}.py", f"{stem}/__init__.py")
