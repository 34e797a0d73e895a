"""Build source notebooks from the scripts in assignments/.

A script is in jupytext's percent format. The options on a cell's first line say how it is graded:

    # %% locked="data"                          students cannot change it
    # %% answer="lots"                          students fill it in
    # %% test="test_lots" points=3              it raises unless the answer is right
    # %% [markdown] answer="why" points=2       a manually graded answer
    # %% function="inertia" points=[2, 1]       an answer, then tests of basic and of all cases

An answer's solution lies between `### BEGIN SOLUTION` and `### END SOLUTION`. A cell that contains
only `from kmeans_lab.instructor.reference import inertia` becomes that function's source.
`@RIDES_FILE@` becomes the name of the course's rides, which are then saved beside the notebook.
The locked cell `pencil_problem` gets a problem derived from the course's seed.
The options `tags` and `slideshow` are kept as cell metadata.
The files in assignments/exercises/<name>/ are copied to the course's exercises/.
"""

import inspect
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import jupytext
import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from nbgrader.preprocessors import ClearHiddenTests, ClearSolutions

from kmeans_lab.datasets import taxi_rides
from kmeans_lab.errors import UserError
from kmeans_lab.instructor import reference
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.practice.problems import hand_problem
from kmeans_lab.resources import get_resource_directory, write_file_atomically

ASSIGNMENTS = ("blobs", "taxi")
OPTIONAL_ASSIGNMENTS = ("palette", "wine")
MIN_RIDES, MAX_RIDES = 500, 100_000
KERNELSPEC = {"name": "python3", "display_name": "Python 3 (ipykernel)", "language": "python"}
REFERENCE_IMPORT = re.compile(rf"from {re.escape(reference.__name__)} import (\w+)")
METADATA_OPTIONS = ("tags", "slideshow")
FUNCTION_TEST_TEMPLATE = """{visible}
### BEGIN HIDDEN TESTS
from kmeans_lab.instructor.hidden import hidden_check

hidden_check({name}, "{name}", "{part}")
### END HIDDEN TESTS"""


@dataclass(frozen=True)
class Rides:
    """A course's rides, as the name and text of a CSV file."""

    file_name: str
    csv: str

    def is_file_named_in_notebook(self, notebook: NotebookNode) -> bool:
        """Return whether a cell of `notebook` names the file."""
        return any(self.file_name in cell.source for cell in notebook.cells)

    def write_csv(self, directory: Path) -> None:
        """Write the file to `directory`."""
        write_file_atomically(directory / self.file_name, self.csv.encode())


def load_sampled_rides(source: str) -> Rides:
    """Load a course's rides, sampled down to MAX_RIDES.

    Args:
        source: "simulated", "download" or the path of a rides file.
    """
    rides = taxi_rides(None if source == "simulated" else source)
    if (distinct_count := len(rides.drop_duplicates())) < MIN_RIDES:
        raise UserError(
            f"The exercises need {MIN_RIDES} distinct drop-offs, and {source} has {distinct_count}."
        )
    if len(rides) > MAX_RIDES:
        rides = rides.sample(MAX_RIDES, random_state=0)
    name = "simulated_rides.csv" if rides.attrs["simulated"] else "rides.csv"
    return Rides(name, rides.to_csv(index=False, lineterminator="\n"))


def build_source_files(name: str, rides: Rides, seed: str = "") -> dict[Path, bytes]:
    """Return a built-in assignment's notebook, data and exercises, by their path in a course.

    The parameters are those of `build_notebook`.
    """
    notebook, directory = build_notebook(name, rides, seed), Path("source", name)
    files = {directory / f"{name}.ipynb": nbformat.writes(notebook).encode()}
    if rides.is_file_named_in_notebook(notebook):
        files[directory / rides.file_name] = rides.csv.encode()
    exercises_directory = get_resource_directory("instructor/assignments") / "exercises" / name
    for path in sorted(exercises_directory.glob("*.py")):
        files[Path("exercises", path.name)] = path.read_bytes()
    return files


def build_notebook(name: str, rides: Rides, seed: str = "") -> NotebookNode:
    """Build a source notebook. Its `{{ placeholders }}` stay, to be rendered at each release.

    Args:
        name: The script's file name, without its suffix.
        rides: The rides whose file name the notebook uses.
        seed: The course's seed, which determines the pencil problem.
    """
    script = (get_resource_directory("instructor/assignments") / f"{name}.py").read_text(
        encoding="utf-8"
    )
    script = script.replace("@RIDES_FILE@", rides.file_name)
    notebook = jupytext.reads(script, "py:percent")
    notebook.metadata = {"kernelspec": KERNELSPEC, "language_info": {"name": "python"}}
    notebook.cells = [cell for original in notebook.cells for cell in _expand_cell(original)]
    for index, cell in enumerate(notebook.cells):
        cell.id = f"{name}-{get_grade_id(cell) or index}"
    regenerate_pencil_problem(notebook, seed)
    return notebook


def regenerate_pencil_problem(notebook: NotebookNode, seed: str) -> None:
    """Write the problem for `seed` into the `pencil_problem` cell of `notebook`, if any."""
    for cell in notebook.cells:
        if get_grade_id(cell) == "pencil_problem":
            # The problem is public, so it comes from a one-way hash of the seed.
            problem = hand_problem(compute_checksum(f"pencil {seed}"))
            cell.source = (
                f"PENCIL_POINTS = {problem.points.tolist()}\n"
                f"PENCIL_START = {problem.centroids.tolist()}"
            )


def strip_hidden_tests(notebook: NotebookNode) -> NotebookNode:
    """Remove the hidden tests from `notebook` in place, and return it."""
    return ClearHiddenTests().preprocess(notebook, {})[0]


def strip_solutions(notebook: NotebookNode) -> NotebookNode:
    """Remove the solutions and hidden tests from `notebook` in place, and return it."""
    return ClearSolutions().preprocess(strip_hidden_tests(notebook), {"language": "python"})[0]


def _expand_cell(cell: NotebookNode) -> Iterator[NotebookNode]:
    """Yield the nbgrader cells for one cell of a script."""
    options = cell.metadata
    cell.metadata = {key: options[key] for key in METADATA_OPTIONS if key in options}
    if match := REFERENCE_IMPORT.fullmatch(cell.source.strip()):
        cell.source = inspect.getsource(getattr(reference, match[1])).rstrip()
    if name := options.get("function"):
        basic_points, edge_points = options["points"]
        basic_test, edge_test = _build_test_cell(name, "basics"), _build_test_cell(name, "all")
        yield set_nbgrader_metadata(cell, name, is_solution=True)
        yield set_nbgrader_metadata(basic_test, f"test_{name}", points=basic_points)
        yield set_nbgrader_metadata(edge_test, f"test_{name}_edges", points=edge_points)
    elif grade_id := options.get("answer") or options.get("test") or options.get("locked"):
        yield set_nbgrader_metadata(cell, grade_id, "answer" in options, options.get("points"))
    else:
        yield cell


def _build_test_cell(name: str, part: str) -> NotebookNode:
    visible = f"check({name})" if part == "all" else f'check({name}, "{part}")'
    return new_code_cell(FUNCTION_TEST_TEMPLATE.format(visible=visible, name=name, part=part))


def set_nbgrader_metadata(
    cell: NotebookNode, grade_id: str, is_solution: bool = False, points: float | None = None
) -> NotebookNode:
    """Make `cell` an answer if `is_solution`, or else locked. With `points`, it is graded."""
    cell.metadata.nbgrader = {
        "schema_version": 3,
        "grade_id": grade_id,
        "grade": points is not None,
        "solution": is_solution,
        "locked": not is_solution,
        "task": False,
    }
    if points is not None:
        cell.metadata.nbgrader.points = points
    return cell
