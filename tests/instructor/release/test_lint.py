import pytest
from nbformat.v4 import new_code_cell, new_notebook

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.release.generate import generate_drafts
from kmeans_lab.instructor.release.lint import lint_drafts, lint_settings
from tests.instructor.course.minimal_course import (
    SEED,
    build_source_notebook,
    serialize_notebook,
    wrap_solution,
    write_minimal_course,
)
from tests.instructor.helpers import build_zip, write_files

SCRATCH_NOTEBOOK = serialize_notebook(new_notebook(cells=[new_code_cell("total = 3")]))


def lint_course(directory, notebook=None, files=None, **settings):
    course = write_minimal_course(directory / "course", notebook, files, **settings)
    drafts = generate_drafts(course, "sums", directory / "draft")
    lint_drafts(drafts)
    return drafts


@pytest.mark.parametrize(
    ("index", "fields", "expected"),
    [
        (0, {"source": "**Marking guide.** 2 points for three."}, "Marking guide"),
        (0, {"source": "**Model answer.** Three."}, "Model answer"),
        (1, {"source": f"seed = '{SEED}'"}, SEED),
        (1, {"source": wrap_solution("total = 3")}, "solution"),
        (1, {"source": "### BEGIN SOLUTON\ntotal = 3\n### END SOLUTON"}, "BEGIN SOLUTON"),
        (2, {"source": "### BEGIN SOLUTON\ntotal = 3\n### END SOLUTION"}, "total lacks"),
        (3, {"source": "### Begin hidden tests"}, "Begin hidden test"),
        (3, {"source": "# BEGIN HIDEN TESTS\nassert total\n# END HIDEN TESTS"}, "HIDEN"),
        (3, {"source": "hidden_check(f, 'f')"}, "hidden_check"),
        (5, {"metadata": {}}, "no graded cell"),
    ],
)
def test_lint_rejects_unstripped_answer_in_cell_source(tmp_path, index, fields, expected):
    notebook = build_source_notebook()
    notebook.cells[index].update(fields)
    with pytest.raises(UserError, match=expected):
        lint_course(tmp_path, notebook)


def test_lint_accepts_headings_that_resemble_delimiters(tmp_path):
    notebook = build_source_notebook("## Best solution", "# Find solution\n# Main solution")
    assert lint_course(tmp_path, notebook)[0].points == {"test_total": 1, "why": 2}


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("helpers.py", wrap_solution("total = 3").encode()),
        ("helpers.py", b"def inertia(): ..."),
        ("notes.txt", SEED.encode()),
        ("notes.txt", "Marking guide. Three.".encode("utf-16")),
        ("notes.docx", build_zip({"word/document.xml": b"<w:t>Marking guide. Three.</w:t>"})),
        ("data.zip", build_zip({"guide.md": b"**Model answer.** Three."})),
    ],
)
def test_lint_rejects_allowed_file_with_instructor_content(tmp_path, path, content):
    write_files(tmp_path / "course", {"exercises/inertia.py": b"def inertia(): ..."})
    with pytest.raises(UserError, match=path):
        lint_course(tmp_path, build_source_notebook(code=f"open({path!r})"), {path: content})


@pytest.mark.parametrize(
    "content",
    [serialize_notebook(build_source_notebook()), SCRATCH_NOTEBOOK],
    ids=["copy", "plain"],
)
def test_lint_rejects_extra_notebook(tmp_path, content):
    with pytest.raises(UserError, match="extra.ipynb"):
        lint_course(tmp_path, files={"extra.ipynb": content})


def test_lint_accepts_listed_ungraded_notebook(tmp_path):
    files = {"tutorial.ipynb": SCRATCH_NOTEBOOK}
    drafts = lint_course(tmp_path, files=files, student_files=["sums/tutorial.ipynb"])
    assert [draft.notebook_name for draft in drafts] == ["sums", "tutorial"]


@pytest.mark.parametrize("pattern", ["notes.pdf", "sums/note.pdf", "../kmeans_lab.toml", ""])
def test_lint_settings_rejects_pattern_without_match(tmp_path, pattern):
    patterns = ["sums/notes.pdf", pattern]
    course = write_minimal_course(tmp_path, files={"notes.pdf": b""}, student_files=patterns)
    with pytest.raises(UserError, match=repr(pattern)):
        lint_settings(course)
