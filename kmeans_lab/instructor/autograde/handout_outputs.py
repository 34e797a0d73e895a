"""The outputs of the instructor cells that depend on no answer, rendered once for a class."""

import threading
from contextlib import closing

from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.autograde.notebook_program import list_statements
from kmeans_lab.instructor.autograde.outputs import build_cell_outputs
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.kernel import KernelPool
from kmeans_lab.instructor.notebook.cells import CellOrigin, is_test
from kmeans_lab.instructor.notebook.dataflow import find_read_names

_outputs_by_checksum: dict[str, dict[str, list[NotebookNode]]] = {}
_lock = threading.Lock()


def get_handout_outputs(assignment: Assignment, pool: KernelPool) -> dict[str, list[NotebookNode]]:
    """Return the outputs of `assignment` by cell id. They are for display, and decide no score."""
    with _lock:
        if assignment.checksum not in _outputs_by_checksum:
            _outputs_by_checksum[assignment.checksum] = _render_outputs(assignment, pool)
        return _outputs_by_checksum[assignment.checksum]


def _render_outputs(assignment: Assignment, pool: KernelPool) -> dict[str, list[NotebookNode]]:
    answer_cells = filter(is_solution, assignment.source_template.cells)
    answer_names = {name for s in list_statements(answer_cells) for name in s.writes}
    outputs = {}
    with closing(pool.create_kernel(assignment.data_files)) as kernel:
        for cell in assignment.cells:
            if cell.cell_type != "code" or is_solution(cell) or is_test(cell):
                continue
            statements = list_statements([cell])
            written_names = {name for statement in statements for name in statement.writes}
            if find_read_names(statements) & answer_names:
                answer_names |= written_names
                continue
            timeout = assignment.course.cell_seconds
            result = kernel.run_cell(cell.source, None, CellOrigin.STUDENT, timeout)
            if not result.errors:
                outputs[cell.get("id", "")] = build_cell_outputs(result, pool)
    return outputs
