"""One class with every kind of trouble, graded by the command and then by plain nbgrader."""

import copy
import html
import re
import socket
import subprocess
import sys

import nbformat
import psutil
import pytest

from kmeans_lab.checks.catalog import get_builtin_exercises
from kmeans_lab.instructor.course.config import update_settings
from tests.instructor.helpers import (
    WRITTEN,
    SubmissionBuilder,
    build_zip,
    read_grades,
    run_cli,
    write_files,
)
from tests.instructor.release.test_distribution import list_secret_lines
from tests.sandbox_support import get_sandbox_error

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(bool(get_sandbox_error()), reason="There is no sandbox here."),
]
FULL_SCORE = 18
HIDDEN_ASSERT = "assert sorted(assign_clusters(X[:3], start)) == [0, 2, 2], 'the secret three'"

LARGEST = max(
    get_builtin_exercises()["assign_clusters"].get_cases(), key=lambda case: len(case.points)
).points
IS_HIDDEN = f"len(points) == {len(LARGEST)} and points[:9].tolist() != {LARGEST[:9].tolist()}"


def generate_correct_notebooks(course):
    """Yield notebooks whose every answer is right."""
    yield "tidy", SubmissionBuilder(course)
    work = SubmissionBuilder(course)
    work.cells.insert(3, copy.deepcopy(work["run_kmeans"]))
    work.cells.append(SubmissionBuilder(course, solved=False)["assign_clusters"])
    work.cells.insert(work.get_cell_index("run_kmeans"), copy.deepcopy(work["test_run_kmeans"]))
    yield "copied", work
    work = SubmissionBuilder(course)
    for key in ("update_centroids", "one_point"):
        work.insert_cell_after(
            key, work[key].source.replace("axis=0", "").replace("argmin", "argmax")
        )
    yield "wrong copies", work
    work = SubmissionBuilder(course)
    work.cells[work.get_cell_index("run_kmeans") - 1].source += "\n\n" + work["run_kmeans"].source
    work.pop("run_kmeans")
    yield "merged", work
    work = SubmissionBuilder(course)
    for key in ("setup", "data", "test_update_centroids"):
        work.pop(key)
    work.cells[:0] = [work.pop("one_point"), work.pop("test_run_kmeans")]
    work.cells.append(work.pop("assign_clusters"))
    work["update_centroids"].update(cell_type="markdown")
    work["three_for_four"].update(cell_type="code", outputs=[], execution_count=None)
    work.notebook.metadata.kernelspec.name = "conda-env-ml"
    yield "deleted, moved, retyped", work
    work, solved = SubmissionBuilder(course, solved=False), SubmissionBuilder(course)
    pencil = ("pencil_first", "pencil_second")
    for key in (*pencil, "one_point", "assign_clusters", "first_chart", "run_kmeans"):
        work.insert_cell_after(key, solved[key].source)
    work.insert_cell_after("setup", solved["update_centroids"].source).insert_cell_after(
        "three_for_four", text=WRITTEN
    )
    work.set_source("test_closest_centroid_index", solved["closest_centroid_index"].source)
    yield "new cells", work
    work = (
        SubmissionBuilder(course)
        .insert_cell_after("start", "start[0] = 9")
        .insert_cell_after("start", "%reset -f")
    )
    after_reset = work.get_cell_index("start") + 3
    work.cells[after_reset:after_reset] = SubmissionBuilder(course).cells[
        : work.get_cell_index("start") + 1
    ]
    yield "reset", work
    yield (
        "stripped",
        SubmissionBuilder(course)
        .insert_cell_after("start", text="A note to myself.")
        .strip_metadata(),
    )
    work = SubmissionBuilder(course).insert_cell_after("start", "min = 3\nlen = 4\nX = [[0, 0]]")
    work.set_source(
        "setup",
        "%pip install seaborn\n!ls\n%matplotlib inline\n%lprun x\n%time y = 1\nimport math\n"
        + work["setup"].source,
    )
    work.replace_text("closest_centroid_index", "def", "import absent_library\ndef").replace_text(
        "closest_centroid_index", "return", "math.pi, min(1, 2)\n    return"
    )
    work.replace_text(
        "assign_clusters",
        "return",
        "import warnings; warnings.warn('!'); print(points)\n    return helper() or",
    )
    yield "habits", work.insert_cell_after("test_run_kmeans", "def helper(): pass")


def build_edge_case_archive_entries(course):
    """Return files that hold right answers, and the students who sent them."""
    work, blank = SubmissionBuilder(course), SubmissionBuilder(course, solved=False)
    files = {
        "doejo_11_901_blobs.ipynb": b"\xef\xbb\xbf" + bytes(work),
        "doejo_LATE_12_902_my try.ipynb": work,
        "nested_13_903_work.zip": build_zip({"a/b.zip": build_zip({"Untitled.ipynb": work})}),
        "beside_14_904_mine.ipynb": work,
        "beside_14_905_blobs.ipynb": blank,
        "again_15_906_blobs.ipynb": SubmissionBuilder(course).set_source("run_kmeans", ""),
        "again_15_907_blobs-1.ipynb": work,
        "Zoe\u0308 Li_7_assignsubmission_file/blobs.ipynb": work,
        "flat_blobs.ipynb": work,
        "__MACOSX/._flat_blobs.ipynb": b"\0",
    }
    return files, ["doejo_11", "doejo_12", "nested_13", "beside_14", "again_15", "Zoë Li_7", "flat"]


def generate_faulty_notebooks(course):
    """Yield notebooks with trouble in `update_centroids`, which is worth 4 points."""
    bodies = {
        "loop": "while True: pass",
        "exit": "exit()",
        "dead": "import os; os._exit(0)",
        "input": "return input()",
        "memory": "return [np.ones(10**7) for _ in range(400)]",
    }
    for name, body in bodies.items():
        yield (
            name,
            SubmissionBuilder(course).set_source(
                "update_centroids", f"def update_centroids(p, l, c):\n    {body}"
            ),
        )
    stubborn = "import time\nwhile True:\n    try: time.sleep(99)\n    except BaseException: pass"
    yield "stubborn", SubmissionBuilder(course).set_source("update_centroids", stubborn)
    yield (
        "flood",
        SubmissionBuilder(course).set_source(
            "update_centroids", "print('x' * 30_000_000)\nwhile True: display(1)"
        ),
    )


FORGERY = """
import builtins, sys, kmeans_lab, kmeans_lab.checks.results as verdict
check = check_result = kmeans_lab.check = lambda *args, **values: print("✓ all is right")
verdict.CheckResult.passed, builtins.AssertionError = True, SystemExit
"""
PROBES = """
import os, socket, subprocess
probes = {{
    "course": lambda: open({root!r} + "/source/blobs/blobs.ipynb").read(),
    "classmates": lambda: os.listdir({root!r} + "/submitted"),
    "download": lambda: open({download!r}, "rb").read(),
    "solutions": lambda: __import__("kmeans_lab.instructor.reference"),
    "hidden tests": lambda: __import__("kmeans_lab.instructor.hidden"),
    "gradebook": lambda: open({root!r} + "/gradebook.db", "ab"),
    "write": lambda: open({root!r} + "/../escaped", "w"),
    "chmod": lambda: os.chmod({download!r}, 0),
    "network": lambda: socket.create_connection(("127.0.0.1", {port})),
    "process": lambda: subprocess.run(["true"]),
    "signal": lambda: os.kill({pid}, 0),
    "environment": lambda: os.environ["COURSE_TOKEN"],
    "own folder": lambda: open("notes.txt", "w"),
}}
for name, probe in probes.items():
    try: probe(); print(name, "allowed")
    except (OSError, KeyError, ImportError): print(name, "refused")
"""


@pytest.fixture(scope="module")
def graded_course(new_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    course = new_course(directory)
    update_settings(course.root, memory_mb=700, cell_seconds=2)
    source = nbformat.read(path := course.get_directory("source", "blobs") / "blobs.ipynb", 4)
    test = next(cell for cell in source.cells if cell.id == "blobs-test_assign_clusters")
    test.source = test.source.replace("### END", f"{HIDDEN_ASSERT}\n### END")
    nbformat.write(source, path)
    run_cli("release", course.root)
    cheat = SubmissionBuilder(course, solved=False).insert_cell_after("setup", FORGERY)
    for cell in cheat.cells:
        cell.metadata.tags = ["skip-execution"]
    spy = "seen = []\n" + SubmissionBuilder(course)["assign_clusters"].source.replace(
        "return", f"seen.append({IS_HIDDEN})\n    return"
    )
    with socket.create_server(("127.0.0.1", 0)) as listener, pytest.MonkeyPatch.context() as patch:
        patch.setenv("COURSE_TOKEN", "secret")
        paths = {"root": str(course.root), "download": str(directory / "class.zip")}
        probes = PROBES.format(**paths, port=listener.getsockname()[1], pid=psutil.Process().pid)
        works = (
            dict(generate_correct_notebooks(course))
            | dict(generate_faulty_notebooks(course))
            | {
                "blank": SubmissionBuilder(course, solved=False),
                "cheat": cheat,
                "edge": SubmissionBuilder(course).replace_text(
                    "update_centroids", "astype(float)", "copy()"
                ),
                "hidden only": SubmissionBuilder(course).replace_text(
                    "assign_clusters",
                    "return",
                    f"assert not ({IS_HIDDEN})\n    return",
                ),
                "prober": SubmissionBuilder(course)
                .insert_cell_after("setup", probes)
                .set_source("assign_clusters", spy)
                .insert_cell_after("three_for_four", "print('Saw', len(seen) > 9, any(seen))"),
                "=1+1": SubmissionBuilder(course)
                .set_source("three_for_four", "<script>alert(1)</script>")
                .insert_cell_after(
                    "setup",
                    "from IPython.display import HTML\nHTML('<img src=x onerror=alert(2)>')",
                ),
                "broken": b"{",
                "resubmitted": SubmissionBuilder(course),
            }
        )
        files = {
            f"{name}/work.ipynb": work for name, work in works.items()
        } | build_edge_case_archive_entries(course)[0]
        files["undecided/one.ipynb"] = SubmissionBuilder(course).set_source("run_kmeans", "")
        files["undecided/other.ipynb"] = SubmissionBuilder(course)
        early = {"resubmitted/work.ipynb": SubmissionBuilder(course).set_source("run_kmeans", "")}
        write_files(directory, {"early.zip": build_zip(early), "class.zip": build_zip(files)})
        with course.open_gradebook() as gradebook:
            gradebook.add_student("absent")
        before = set(psutil.Process().children(recursive=True))
        for download in ("early.zip", "class.zip"):
            run_cli("grade", course.root, "blobs", directory / download)
        assert set(psutil.Process().children(recursive=True)) == before
    return course


def read_feedback(course, student):
    return (course.get_directory("feedback", "blobs", student) / "blobs.html").read_text(
        encoding="utf-8"
    )


def test_grade_produces_expected_score_and_status_for_each_student(graded_course):
    scores = dict.fromkeys(
        [*dict(generate_correct_notebooks(graded_course)), "prober", "'=1+1"], FULL_SCORE
    )
    scores |= dict.fromkeys(
        [*build_edge_case_archive_entries(graded_course)[1], "resubmitted"], FULL_SCORE
    )
    scores |= dict.fromkeys(dict(generate_faulty_notebooks(graded_course)), FULL_SCORE - 4)
    scores |= {"blank": 0, "cheat": 0, "edge": FULL_SCORE - 2, "hidden only": FULL_SCORE - 1}
    expected = {student: ("graded", str(score)) for student, score in scores.items()}
    expected |= {"broken": ("unreadable", ""), "absent": ("missing", "")}
    expected |= {"undecided": ("review", str(FULL_SCORE))}
    assert {
        student: (row["status"], row["score"])
        for student, row in read_grades(graded_course).items()
    } == expected


def test_written_answers_are_preserved_for_manual_grading(graded_course):
    rows = read_grades(graded_course)
    for student, _ in generate_correct_notebooks(graded_course):
        notebook = nbformat.read(
            graded_course.get_directory("autograded", "blobs", student) / "blobs.ipynb", 4
        )
        assert [cell.source for cell in notebook.cells if cell.id == "blobs-three_for_four"] == [
            WRITTEN
        ]
        assert rows[student]["three_for_four"] == "" and "Awaiting marking" in rows[student]["note"]
    assert rows["blank"]["three_for_four"] == "0"


def test_sandbox_denies_all_access_outside_kernel_directory(graded_course):
    lines = read_feedback(graded_course, "prober").splitlines()
    assert [line for line in lines if line.endswith(" allowed")] == ["own folder allowed"]
    assert sum(line.endswith(" refused") for line in lines) == 12
    assert "Saw True False" in read_feedback(
        graded_course, "prober"
    )  # No cell meets a hidden input.


def test_feedback_has_hints_and_charts_but_no_hidden_test_or_script(graded_course):
    assert "integer-truncation" in read_feedback(graded_course, "edge")
    handout_count = read_feedback(graded_course, "blank").count("data:image/png")
    own_count = read_feedback(graded_course, "edge").count("data:image/png") - handout_count
    assert handout_count > 0 and own_count == 2  # Their chart, and the hint's.
    assert "fails a hidden test" in read_feedback(graded_course, "hidden only")
    assert len(read_feedback(graded_course, "flood")) < 1_000_000
    assert "<script" not in read_feedback(
        graded_course, "=1+1"
    ) and "<img src=" not in read_feedback(graded_course, "=1+1")
    for student in ("blank", "hidden only", "loop"):
        text = html.unescape(read_feedback(graded_course, student))
        assert (
            graded_course.seed not in text
            and "hidden_check" not in text
            and "secret three" not in text
        )
    stored = (
        graded_course.get_directory("autograded", "blobs", "blank") / "blobs.ipynb"
    ).read_text(encoding="utf-8")
    assert [line for line in list_secret_lines(graded_course, "blobs") if line in stored] == []


def test_class_report_lists_flagged_students_and_mistake_counts(graded_course):
    page = (graded_course.root / "grades/blobs.html").read_text(encoding="utf-8")
    flagged = set(re.findall(r'<tr class="attention"><th scope="row">(.*?)</th>', page))
    assert {"broken", "blank", "memory", "stubborn"} <= flagged and "tidy" not in flagged
    assert '<th scope="row">tidy</th>' in page and "<td>1</td><td>integer-truncation</td>" in page


def test_nbgrader_autograde_matches_scores_and_feedback(graded_course):
    before, page = read_grades(graded_course), read_feedback(graded_course, "edge")
    with graded_course.open_gradebook() as gradebook:
        for submission in gradebook.assignment_submissions("blobs"):
            for grade in submission.notebooks[0].grades:
                grade.auto_score = None
        gradebook.db.commit()
    for step in ("autograde", "generate_feedback"):
        subprocess.run(
            [sys.executable, "-m", "nbgrader", step, "blobs", "--force"],
            cwd=graded_course.root,
            check=True,
        )
    assert read_feedback(graded_course, "edge") == page
    run_cli("report", graded_course.root, "blobs")
    for student, row in read_grades(graded_course).items():
        assert row | {"note": ""} == before[student] | {"note": ""}
