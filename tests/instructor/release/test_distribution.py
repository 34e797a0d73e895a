"""The handouts of the built-in course."""

import nbformat
import pytest
from nbgrader.utils import is_grade, is_solution

from kmeans_lab.instructor.release.distribution import build_release_files, get_rubric_path
from kmeans_lab.instructor.release.generate import generate_drafts
from tests.instructor.course.minimal_course import build_source_notebook, write_minimal_course
from tests.instructor.helpers import read_all_files
from tests.instructor.release.handouts import read_zip


def list_secret_lines(course, name):
    """Return the seed and the lines that only the source notebook may contain."""
    source, released = (
        nbformat.read(course.get_directory(step, name) / f"{name}.ipynb", 4)
        for step in ("source", "release")
    )
    public_text = "\n".join(cell.source for cell in released.cells if not is_solution(cell))
    lines = {
        line.strip()
        for source_cell, released_cell in zip(source.cells, released.cells, strict=True)
        for line in set(source_cell.source.splitlines()) - set(released_cell.source.splitlines())
    }
    return {line for line in lines if len(line) > 32 and line not in public_text} | {course.seed}


@pytest.mark.parametrize(("name", "points"), [("blobs", 20), ("taxi", 50)])
def test_zip_equals_release_directory_and_contains_no_secret(course, name, points):
    members = read_zip((course.root / f"handout/{name}.zip").read_bytes())
    files = {path.removeprefix(f"{name}/"): content for path, content in members.items()}
    released = read_all_files(course.get_directory("release", name))
    assert files == {path.name: content for path, content in released.items()}
    wheel = read_zip(next(files[path] for path in files if path.endswith(".whl")))
    assert not [path for path in wheel if "instructor" in path]
    cells = nbformat.reads(files[f"{name}.ipynb"].decode(), 4).cells
    texts = [cell.source for cell in cells] + [data.decode("latin1") for data in wheel.values()]
    assert len(secret_lines := list_secret_lines(course, name)) > 15
    assert [line for line in secret_lines if any(line in text for text in texts)] == []
    assert sum(cell.metadata.nbgrader.points for cell in cells if is_grade(cell)) == points
    assert f"**{points} points" in cells[0].source
    rubric = (course.root / "marking" / f"{name}.md").read_text(encoding="utf-8")
    assert rubric.count("Marking guide") == sum(is_grade(c) and is_solution(c) for c in cells)


def test_rubric_embeds_attachments_of_model_answer(tmp_path):
    notebook = build_source_notebook()
    answer = next(cell for cell in notebook.cells if is_grade(cell) and is_solution(cell))
    answer.source += "\n![plot](attachment:my%20plot.png)"
    answer.attachments = {"my plot.png": {"image/png": "QUJD"}}
    course = write_minimal_course(tmp_path / "course", notebook)
    files = build_release_files(generate_drafts(course, "sums", tmp_path / "draft"))
    assert b"![plot](data:image/png;base64,QUJD)" in files[get_rubric_path(course, "sums")]
