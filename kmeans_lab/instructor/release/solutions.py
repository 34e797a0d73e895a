"""Give an exercise file the model solution that a source notebook already has."""

import sys
from pathlib import Path

from nbgrader.utils import is_solution

from kmeans_lab.checks.catalog import SOURCE_NOTEBOOKS_GLOB
from kmeans_lab.checks.models import Function
from kmeans_lab.errors import UserError
from kmeans_lab.instructor.autograde.model_solution import is_import
from kmeans_lab.instructor.autograde.notebook_program import list_statements
from kmeans_lab.instructor.notebook.dataflow import compute_backward_slice
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.instructor.notebook.syntax import extract_constants


def load_solution(name: str) -> Function:
    """Return a function from an answer cell in source/. Call it from a file in exercises/.

    Only the imports, definitions and literal constants that the function needs are run.

    Args:
        name: The name of the function.

    Raises:
        UserError: Unless the answer cells of exactly one notebook define it.
    """
    root = Path(sys._getframe(1).f_code.co_filename).absolute().parents[1]
    notebooks = {path: read_notebook(path) for path in sorted(root.glob(SOURCE_NOTEBOOKS_GLOB))}
    paths = [
        path
        for path, notebook in notebooks.items()
        if any(
            statement.is_definition and name in statement.writes
            for statement in list_statements(filter(is_solution, notebook.cells))
        )
    ]
    if len(paths) != 1:
        found = ", ".join(path.relative_to(root).as_posix() for path in paths) or "none"
        raise UserError(
            f"One saved notebook in source/ must define {name} in an answer cell. Found: {found}."
        )
    cells = notebooks[paths[0]].cells
    candidates = [s for s in list_statements(cells) if s.is_definition or is_import(s)]
    statements = compute_backward_slice([name], candidates, include_overwritten=False)
    namespace = extract_constants(cells)
    code = "\n".join(statement.code for statement in statements)
    exec(compile(code, f"<{paths[0].name}>", "exec"), namespace)
    return namespace[name]
