"""The manual's examples run, its links resolve, and its reference lists the whole CLI."""

import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
from typer.main import get_command

from kmeans_lab.instructor.cli import app
from kmeans_lab.instructor.course import Course, open_course
from tests.instructor.helpers import (
    SubmissionBuilder,
    build_zip,
    read_grades,
    run_cli,
    write_files,
)
from tests.instructor.manual_grading.graders import GradingPage
from tests.jupyterlab_driver import open_offline_page

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
ROSTER = b"Student,ID,blobs (8)\nPoints Possible,,20\nstudent1,11,\n"


def extract_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def extract_commands(page):
    lines = "".join(extract_code_blocks(page, "sh")).splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("kmeans-lab ")]


def list_anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page",
    [
        # The stepper's page clusters a whole photo.
        pytest.param(page, id=page.name, marks=pytest.mark.slow if page.stem == "stepper" else ())
        for page in PAGES
        if extract_code_blocks(page, "python")
    ],
)
def test_python_examples_execute_without_error(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(extract_code_blocks(page, "python")), {})


def test_readme_shows_output_of_student_tutorial_check(capsys):
    exec(extract_code_blocks(DOCS / "tutorials/student.md", "python")[0], {})
    (expected,) = extract_code_blocks(ROOT / "README.md", "text")
    assert capsys.readouterr().out.split() == expected.split()


@pytest.mark.slow
def test_tutorial_and_guides_run_from_init_to_totals(sandbox, browser, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    init, grade, grade_directory, mark, report = extract_commands(DOCS / "tutorials/instructor.md")
    run_cli(*init)
    course = open_course(Path("course"))
    submission = SubmissionBuilder(course)
    download = build_zip({"student1_11_901_blobs.ipynb": submission})
    files = {"submissions.zip": download, "blobs (1).ipynb": submission, "roster.csv": ROSTER}
    write_files(tmp_path, files)
    run_cli(*grade)
    assert read_grades(course)["student1_11"]["score"] == "18"
    run_cli(*mark)
    with open_offline_page(browser) as page:
        grader = GradingPage(page, course)
        grader.press_keys("1", "2")
        grader.add_comment("Well argued.")
        grader.press_keys("Enter")
        grader.save_marks(tmp_path / "blobs-marks-1.json")
    run_cli(*report)
    assert (course.root / "grades/blobs-canvas.csv").read_text().split()[-1] == "student1,11,20"
    assert (course.root / "grades/blobs-canvas-feedback.zip").is_file()

    for guide in sorted(DOCS.glob("how-to/*.md")):
        for table in extract_code_blocks(guide, "csv"):
            (course.root / "adjustments.csv").write_text(table)
            run_cli("report", "course", "blobs")
        for command in extract_commands(guide):
            run_cli(*command)
        if guide.name == "regrade.md":
            assert read_grades(course)["student1_11"]["test_run_kmeans"] == "1.5"

    write_files(tmp_path / "submissions", {"student2.ipynb": submission})
    run_cli(*grade_directory)
    assert (course.root / "feedback/student2/blobs/blobs.html").is_file()


def test_links_resolve_to_files_and_headings_and_reach_every_page():
    linked_pages = {ROOT / "README.md"}
    for page in PAGES:
        links = re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
        for target, anchor in links:
            path = (page.parent / (target or page.name)).resolve(strict=True)
            assert not anchor or anchor in list_anchors(path), (page, anchor)
            linked_pages.add(path)
    assert linked_pages >= set(PAGES)


def test_reference_lists_every_command_option_and_setting():
    commands = get_command(app).commands
    text = (DOCS / "reference/commands.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^\| `(\w+)", text)) == set(commands)
    names = {name for c in commands.values() for parameter in c.params for name in parameter.opts}
    options = {name for name in names if name.startswith("--")}
    assert set(re.findall(r"`(--[\w-]+)", text)) == options | {"--help"}
    text = (DOCS / "reference/settings.md").read_text(encoding="utf-8")
    settings = {field.name for field in fields(Course)} - {"root"} | {"format"}
    assert set(re.findall(r"(?m)^\| `(\w+)", text)) == settings


def test_ci_runs_readme_test_command():
    assert extract_code_blocks(ROOT / "README.md", "sh")[1] in (ROOT / ".ci/run").read_text()
