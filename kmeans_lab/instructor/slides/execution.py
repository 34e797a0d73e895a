"""Run the instructor's own notebook, with no sandbox, to get the outputs for its slides."""

from pathlib import Path

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from kmeans_lab.errors import UserError
from kmeans_lab.slideshow import export_extension

CELL_TIMEOUT_SECONDS = 600


def execute_cells(cells: list[NotebookNode], working_directory: Path) -> None:
    """Replace the outputs of `cells`. A cell that raises or times out gets an error output.

    Args:
        cells: All cells of a notebook.
        working_directory: The kernel's working directory.
    """
    for cell in cells:
        if cell.cell_type == "code":
            cell.outputs = []  # nbclient keeps the saved outputs of a cell that it skips.
    setup_cell = new_code_cell(f"%load_ext {export_extension.__name__}")
    # With no kernel directories, the only kernel is this interpreter, which has the package.
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    notebook = new_notebook()
    notebook.cells = [setup_cell, *cells]
    started_indices = []
    client = NotebookClient(
        notebook,
        km=manager,
        allow_errors=True,
        timeout=CELL_TIMEOUT_SECONDS,
        interrupt_on_timeout=True,
        store_widget_state=False,
        extra_arguments=["--log-level=ERROR"],
        on_cell_start=lambda cell, cell_index: started_indices.append(cell_index),
    )
    try:
        client.execute(cwd=str(working_directory), cleanup_kc=True)
    except DeadKernelError:
        raise UserError(
            f"The kernel died in cell {started_indices[-1]}, so nothing was written."
        ) from None
