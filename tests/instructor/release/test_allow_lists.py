import gzip
import random
import re
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_markdown_cell, new_output, new_raw_cell

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import load_assignment
from kmeans_lab.instructor.release import publish, release_assignments
from kmeans_lab.instructor.release.allowed_files import list_unused_files
from kmeans_lab.instructor.release.distribution import build_release_files
from kmeans_lab.instructor.release.generate import generate_drafts
from kmeans_lab.instructor.release.lint import lint_drafts
from kmeans_lab.templating import render_template
from tests.instructor.course.minimal_course import (
    build_source_notebook,
    serialize_notebook,
    set_nbgrader_metadata,
    write_minimal_course,
)
from tests.instructor.helpers import build_zip, run_cli
from tests.instructor.release.handouts import unpack_archive_recursively

FILE_ENCODERS = {
    ".csv": str.encode,
    ".py": lambda text: f"VALUE = {text!r}".encode(),
    ".txt": lambda text: text.encode("utf-16"),
    ".docx": lambda text: build_zip({"word/document.xml": text.encode()}),
    ".zip": lambda text: build_zip({"inner.zip": build_zip({"a.md": text.encode()})}),
    ".ipynb.gz": lambda text: gzip.compress(serialize_notebook(build_source_notebook(text))),
    "": str.encode,
}
HIDDEN_TEST = "import grading\nassert open('expected.txt').read() == grading.EXPECTED == str(total)"
HIDDEN_FILES = {"expected.txt": b"3", "grading.py": b"EXPECTED = '3'"}


class MarkerFactory:
    """Creates unique markers, and records those that students must get."""

    def __init__(self, rng):
        self.rng, self.public = rng, set()

    def create_marker(self, is_public=False):
        marker = f"MARKER{self.rng.getrandbits(64):016x}"
        if is_public:
            self.public.add(marker)
        return marker


def find_markers(contents):
    unpacked = (part for content in contents for part in unpack_archive_recursively(content))
    # Dropping NUL bytes turns UTF-16 into ASCII.
    text = b"\n".join(unpacked).replace(b"\0", b"")
    return {marker.decode() for marker in re.findall(rb"MARKER[0-9a-f]{16}", text)}


def insert_file_markers(markers):
    """Return a notebook and files in which each file kind is referred to in every way."""
    parts = {"prose": [], "code": [], "solution": [], "hidden_test": []}
    references = [
        (True, "code", "open({path!r})"),
        (True, "prose", "[Notes]({path})"),
        (True, "listed", ""),
        (False, "unused", ""),
        (False, "prose", "Graders have `{path}`."),
        (False, "prose", "<!-- [Notes]({path}) -->"),
        (False, "code", "# open({path!r})"),
        (False, "solution", "open({path!r})"),
        (False, "hidden_test", "open({path!r})"),
    ]
    files, listed = {}, []
    for suffix, encode in FILE_ENCODERS.items():
        for is_public, part, template in references:
            directory = markers.rng.choice(["", "data/", "a/b/"])
            path = f"{directory}file{markers.rng.getrandbits(32)}{suffix}"
            files[path] = encode(markers.create_marker(is_public))
            if part == "listed":
                listed.append(f"sums/{path}")
            elif part in parts:
                parts[part].append(template.format(path=path))
    for part in ("code", "solution", "hidden_test"):
        files[f"{part}_module.py"] = FILE_ENCODERS[".py"](markers.create_marker(part == "code"))
        parts[part].append(f"import {part}_module")
    for part, lines in parts.items():
        lines.append(f"# {markers.create_marker(part in ('prose', 'code'))}")
        markers.rng.shuffle(lines)
    sources = {part: "\n\n".join(lines) for part, lines in parts.items()}
    return build_source_notebook(**sources), files, listed


def insert_field_markers(notebook, markers):
    create = markers.create_marker
    mark_scheme = f"=== BEGIN MARK SCHEME ===\n{create()}\n=== END MARK SCHEME ==="
    task = set_nbgrader_metadata(new_markdown_cell(f"Draw.\n{mark_scheme}"), "draw", False, 1)
    task.metadata.nbgrader.update(task=True, grade=False)
    notebook.cells += [task, new_raw_cell(create(True))]
    notebook.metadata.update(
        {create(): create()},
        title=create(),
        authors=[{"name": create()}],
        widgets={"application/vnd.jupyter.widget-state+json": {"state": {"a": create()}}},
        language_info={"name": "python", "version": create()},
    )
    notebook.metadata.kernelspec.update(display_name=create(True), env=create())
    for cell in notebook.cells:
        cell.id = create(True)
        cell.metadata.update(
            {create(): create()},
            tags=[create(True)],
            name=create(),
            colab={"outputId": create()},
            jupyter={"source_hidden": False, "note": create()},
            slideshow={"slide_type": "slide", "notes": create()},
        )
        if cell.cell_type == "code":
            cell.execution_count = 1
            cell.outputs = [
                new_output("stream", text=create()),
                new_output("display_data", {"image/png": create()}, metadata={"a": create()}),
                new_output("error", ename="E", evalue=create(), traceback=[create()]),
            ]
            continue
        is_answer = cell.metadata.get("nbgrader", {}).get("solution")
        cell.source += f"\n\n![{create(not is_answer)}](attachment:my%20image.png)"
        cell.attachments = {
            "my image.png": {"image/png": create(not is_answer)},
            "my image": {"image/png": create()},
        }


def generate_minimal_drafts(directory, notebook=None, files=None, **settings):
    course = write_minimal_course(directory / "course", notebook, files, **settings)
    return generate_drafts(course, "sums", directory / "draft")


@pytest.mark.parametrize("seed", range(2))
def test_every_handout_contains_exactly_the_allowed_markers(tmp_path, seed):
    markers = MarkerFactory(random.Random(seed))
    notebook, files, listed = insert_file_markers(markers)
    insert_field_markers(notebook, markers)
    drafts = generate_minimal_drafts(tmp_path, notebook, files, student_files=listed)
    lint_drafts(drafts)
    outputs, root = build_release_files(drafts), drafts[0].course.root
    release = [outputs[path] for path in outputs if path.is_relative_to(root / "release")]
    assert find_markers(release) == markers.public
    assert find_markers([outputs[root / "handout/sums.zip"]]) == markers.public
    assert find_markers([outputs[root / "handout/sums.ipynb"]]) == markers.public
    assert len(drafts[0].hidden_files) == len(FILE_ENCODERS) + 1
    nbformat.validate(drafts[0].released)


def test_draft_omits_model_answer_attachment_and_widget_state(tmp_path):
    notebook = build_source_notebook("![Data](attachment:image.png)")
    notebook.cells[-1].source = "![Answer](attachment:image.png)"
    for cell in (notebook.cells[0], notebook.cells[-1]):
        cell.attachments = {"image.png": {"image/png": "AAAA"}}
    notebook.metadata.widgets = {"state": {}}
    [draft] = generate_minimal_drafts(tmp_path, notebook)
    assert [index for index, cell in enumerate(draft.cells) if "attachments" in cell] == [0]
    assert "widgets" not in draft.released.metadata


def test_draft_omits_rubrics_notebook_copy_and_referenced_module(tmp_path):
    notebook = build_source_notebook("Do not look for answers.py.", "# See answers.py")
    files = {
        "answers.py": b"total = 3",
        "guide.docx": FILE_ENCODERS[".docx"]("Marking guide. 2 points"),
        "guide.txt": FILE_ENCODERS[".txt"]("Marking guide. 2 points"),
        "sums.bak": serialize_notebook(notebook),
        "sums.ipynb.gz": gzip.compress(serialize_notebook(notebook)),
    }
    drafts = generate_minimal_drafts(tmp_path, notebook, files)
    assert [path.name for path in drafts[0].release_directory.iterdir()] == ["sums.ipynb"]
    assert list_unused_files(drafts) == list(files)


def test_draft_includes_data_but_omits_module_referenced_by_task_and_solution(tmp_path):
    solution = "import answers\nopen('points.csv'), open('answers.py'), open('s.csv')"
    notebook = build_source_notebook("Load `points.csv`, not answers.py.", solution=solution)
    files = dict.fromkeys(["points.csv", "answers.py", "s.csv"], b"")
    assert list(generate_minimal_drafts(tmp_path, notebook, files)[0].data_files) == ["points.csv"]


def test_student_files_setting_matches_globs_and_directories(tmp_path):
    files = dict.fromkeys(["a.pdf", "a.txt", "data/b/c.csv", "private/d.pdf"], b"")
    patterns = ["sums/*.pdf", "sums/data/", "other/*.txt"]
    [draft] = generate_minimal_drafts(tmp_path, files=files, student_files=patterns)
    assert list(draft.data_files) == ["a.pdf", "data/b/c.csv"]


@pytest.mark.slow
def test_release_prints_file_lists_and_preserves_hidden_files_with_grader(tmp_path):
    notebook = build_source_notebook(code="open('points.csv')", hidden_test=HIDDEN_TEST)
    files = {"points.csv": b"1,2", "answers.py": b"", **HIDDEN_FILES}
    course = write_minimal_course(tmp_path, notebook, files)
    lines = run_cli("release", tmp_path).splitlines()
    assert [line.rpartition(": ")[2] for line in lines[1:4]] == [
        "sums.ipynb, points.csv",
        "expected.txt, grading.py",
        "answers.py",
    ]
    assignment = load_assignment(course, "sums")
    assert assignment.hidden_files == HIDDEN_FILES
    assert assignment.data_files.keys() == {"points.csv", "START.md"}


@pytest.mark.slow
def test_changed_hidden_file_requires_release_and_changes_checksum(tmp_path, monkeypatch):
    monkeypatch.setattr(publish, "validate_release", lambda *_: [])
    notebook = build_source_notebook(hidden_test=HIDDEN_TEST)
    course = write_minimal_course(tmp_path, notebook, HIDDEN_FILES)
    release_assignments(course)
    old_checksum = load_assignment(course, "sums").checksum
    path = tmp_path / "source/sums/expected.txt"
    for change in (path.unlink, lambda: path.write_text("4")):
        change()
        with pytest.raises(UserError, match="expected.txt"):
            load_assignment(course, "sums")
    release_assignments(course)
    assert load_assignment(course, "sums").checksum != old_checksum


@pytest.mark.slow
def test_formgrader_generate_applies_allow_lists(tmp_path):
    markers = MarkerFactory(random.Random(0))
    notebook = build_source_notebook(code="open('points.csv')")
    insert_field_markers(notebook, markers)
    files = {
        f"guide{key}": encode(markers.create_marker()) for key, encode in FILE_ENCODERS.items()
    }
    files["points.csv"] = markers.create_marker(True).encode()
    write_minimal_course(tmp_path, notebook, files).open_gradebook().close()
    config = render_template("instructor/templates/nbgrader_config.py.jinja", course_id="course")
    (tmp_path / "nbgrader_config.py").write_text(config)
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", "sums", "--force"]
    for _ in range(2):  # nbgrader copies every source file again, although nothing has changed.
        subprocess.run(command, cwd=tmp_path, check=True)
        for pattern in ("release/sums/*", "handout/sums.zip", "handout/sums.ipynb"):
            contents = [path.read_bytes() for path in tmp_path.glob(pattern)]
            assert find_markers(contents) == markers.public
