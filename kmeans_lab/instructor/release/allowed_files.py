"""The allow-list of files in source/<name>/ that students get. Every other file is withheld."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatch
from html.parser import HTMLParser
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbgrader.utils import is_solution

from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.course.file_references import (
    find_referenced_files,
    list_supporting_files,
)

INSTRUCTIONS_FILE = "START.md"
PACKAGE_WHEEL_GLOB = "kmeans_lab-*.whl"
IGNORED_GLOBS = ("~$*", "Thumbs.db", PACKAGE_WHEEL_GLOB)


def select_student_files(drafts: list[Assignment]) -> dict[str, Path]:
    """Return the source files that students get, by path relative to the notebook.

    These are the files that the released notebooks use or link to, those that the
    `student_files` setting lists, and the instructor's own START.md.

    Args:
        drafts: The generated notebooks of one assignment.
    """
    course, name = drafts[0].course, drafts[0].name
    files = _list_candidate_files(course, name)
    cells = [cell for draft in drafts for cell in draft.cells]
    solution_cells = [
        cell for draft in drafts for cell in draft.source_template.cells if is_solution(cell)
    ]
    allowed = {
        INSTRUCTIONS_FILE,
        *find_referenced_files(_list_sources(cells, "code"), files),
        *_find_link_targets(_list_sources(cells, "markdown")),
        *_find_task_data(cells, solution_cells, files),
        *(path for path in files if is_in_allow_list(f"{name}/{path}", course.student_files)),
    }
    return {path: files[path] for path in files if path in allowed}


def list_unused_files(drafts: list[Assignment]) -> list[str]:
    """Return the source files that neither students nor the tests of `drafts` get."""
    used = {*select_student_files(drafts), *(p for draft in drafts for p in draft.hidden_files)}
    files = _list_candidate_files(drafts[0].course, drafts[0].name)
    return [path for path in files if path not in used]


def is_in_allow_list(path: str, patterns: Iterable[str]) -> bool:
    """Return whether a glob pattern matches a file or one of its parent directories.

    Args:
        path: The file's path relative to source/, with forward slashes.
        patterns: Values of the `student_files` setting.
    """
    paths = [PurePosixPath(path), *PurePosixPath(path).parents[:-1]]
    return any(candidate.full_match(pattern) for pattern in patterns for candidate in paths)


def _list_candidate_files(course: Course, name: str) -> dict[str, Path]:
    globs = [*course.nbgrader_directory.ignore, *IGNORED_GLOBS]
    return {
        path: source_path
        for path, source_path in list_supporting_files(course.get_directory("source", name)).items()
        if not any(fnmatch(part, glob) for part in path.split("/") for glob in globs)
    }


def _list_sources(cells: list[NotebookNode], cell_type: str) -> list[str]:
    return [cell.source for cell in cells if cell.cell_type == cell_type]


def _find_task_data(
    cells: list[NotebookNode], solution_cells: list[NotebookNode], files: Mapping[str, Path]
) -> set[str]:
    """Return the data files that `cells` mention and that `solution_cells` read.

    This is a task such as "Load `points.csv`". A mention alone does not hand out a file, and a
    module that only the solution imports may be the solution.
    """
    text = "\n".join(cell.source for cell in cells)
    return {
        path
        for path in find_referenced_files(_list_sources(solution_cells, "code"), files)
        if not path.endswith(".py")
        and re.search(rf"(?<![\w./-])(\./)?{re.escape(path)}(?![\w/-]|\.\w)", text)
    }


class _LinkParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.urls += [value for key, value in attrs if value and key in ("href", "src")]


def _find_link_targets(markdown_sources: list[str]) -> set[str]:
    """Return the normalized targets of the links and images in `markdown_sources`."""
    renderer, targets = MarkdownIt(), set[str]()
    for source in markdown_sources:
        parser = _LinkParser()
        parser.feed(renderer.render(source))
        targets |= {posixpath.normpath(unquote(re.split("[?#]", url)[0])) for url in parser.urls}
    return targets
