"""An instructor follows the manual's two pages on exercises."""

import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from kmeans_lab import check
from kmeans_lab.checks import CheckFailed
from kmeans_lab.checks.catalog import get_known_mistakes
from kmeans_lab.checks.function_checks import create_local_caller, evaluate_function
from kmeans_lab.checks.serialization import deserialize_exercise, serialize_exercise
from kmeans_lab.errors import UserError
from kmeans_lab.exercises import Exercise
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.hidden import hidden_check
from tests.checks.corpus import define_function
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files

PAGE = "".join(
    (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    for name in ("how-to/add-an-exercise.md", "reference/exercises.md")
)
BLOCKS = re.findall(r"```(?:py|markdown)\n(.*?)```", PAGE, re.S)
TASK, ANSWER, BASICS, EDGES, INERTIA_FILE, PAIR_FILE, RANDOM_FILE, SIZES_FILE, SIZES_TEST = BLOCKS
# An exercise file that defines its own solution.
FILE = """\
import numpy as np
from scipy.spatial.distance import cdist

from kmeans_lab.exercises import Case, Exercise, Mistake


def inertia(points, centroids):
    return np.sum(cdist(points, centroids).min(axis=1) ** 2)


def inputs(rng):
    for n, k in [(4, 2), (9, 3), (30, 5)]:
        yield rng.uniform(-9, 9, (n, 2)).round(1), rng.uniform(-9, 9, (k, 2)).round(1)
    yield Case("dimensions", rng.normal(size=(6, 3)).round(1), rng.normal(size=(2, 3)).round(1))


def unsquared(points, centroids):
    return cdist(points, centroids).min(axis=1).sum()


def averaged(points, centroids):
    return inertia(points, centroids) / len(points)


mistakes = [
    Mistake("not-squared", "You add up distances. Inertia adds up their squares.", unsquared),
    Mistake("mean-for-sum", "This is a mean. Inertia is a sum over the points.", averaged),
]
EXERCISE = Exercise("inertia", solution=inertia, inputs=inputs, mistakes=mistakes)
"""
PAIR_ANSWER = """def find_farthest_pair(points):
    ### BEGIN SOLUTION
    return np.unravel_index(cdist(points, points).argmax(), (len(points), len(points)))
    ### END SOLUTION"""
RANDOM_ANSWER = """def draw_far_point(points, seed):
    ### BEGIN SOLUTION
    weights = (points**2).sum(axis=1)
    return np.random.default_rng(seed).choice(points, p=weights / weights.sum())
    ### END SOLUTION"""
SIZES_ANSWER = """sizes = size_chart = None
### BEGIN SOLUTION
sizes = df["first cluster"].value_counts().sort_index()
size_chart = alt.Chart(sizes.reset_index()).mark_bar().encode(x="first cluster:N", y="count")
### END SOLUTION"""
DOCUMENTED_FILES = {
    "exercises/inertia.py": INERTIA_FILE.encode(),
    "exercises/find_farthest_pair.py": PAIR_FILE.encode(),
    "exercises/draw_far_point.py": RANDOM_FILE.encode(),
    "exercises/cluster_sizes.py": SIZES_FILE.encode(),
}
UNSQUARED = ANSWER.replace(" ** 2", "")


def create_graded_cell(source, grade_id, points=None):
    is_test = points is not None
    cell = new_code_cell(source.strip(), id=f"blobs-{grade_id}")
    cell.metadata.nbgrader = {
        "schema_version": 3,
        "grade_id": grade_id,
        "task": False,
        "grade": is_test,
        "locked": is_test,
        "solution": not is_test,
        **({"points": points} if is_test else {}),
    }
    return cell


def write_source_notebook(path, *answers):
    imports = new_code_cell("import numpy as np\nfrom scipy.spatial.distance import cdist\n1 / 0")
    cells = [create_graded_cell(answer, f"answer_{i}") for i, answer in enumerate(answers)]
    write_files(
        path.parent, {path.name: nbformat.writes(new_notebook(cells=[imports, *cells])).encode()}
    )


@pytest.fixture
def documented_checker(tmp_path):
    write_files(tmp_path, DOCUMENTED_FILES)
    write_source_notebook(tmp_path / "source/blobs/blobs.ipynb", ANSWER, PAIR_ANSWER, RANDOM_ANSWER)
    return Checker(tmp_path / "exercises")


@pytest.fixture
def checker(tmp_path):
    write_files(
        tmp_path, {"exercises/inertia.py": FILE.encode(), "kmeans_lab.toml": b'seed = "abc"'}
    )
    return Checker(tmp_path / "exercises")


def test_check_finds_and_reloads_course_exercise(checker, tmp_path, monkeypatch, capsys):
    (tmp_path / "source/blobs").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "source/blobs")
    check(define_function("inertia", ANSWER))
    hidden_check(define_function("inertia", ANSWER), "inertia", "all")
    assert capsys.readouterr().out == "✓ inertia is right.\n"
    checksum = checker.compute_checksum()
    write_files(
        checker.exercises_directory,
        {"inertia.py": FILE.replace("their squares", "squares").encode()},
    )
    with pytest.raises(CheckFailed, match=r"Hint \(not-squared\): .* adds up squares"):
        check(define_function("inertia", UNSQUARED))
    assert checker.compute_checksum() != checksum


def test_hard_coded_visible_answers_fail_hidden_check(checker):
    deserialized = deserialize_exercise(*checker.build_student_files().values())
    answers = {
        case.args[0].tobytes(): deserialized.get_expected_value(case)
        for case in deserialized.get_cases()
    }
    caller = create_local_caller(lambda points, centroids: answers.get(points.tobytes(), 0))
    assert checker.run_visible_check("inertia", "all", caller).passed
    assert not checker.run_hidden_check("inertia", "all", "abc", caller).passed


def test_checker_finds_hints_and_examples_by_grade_id(checker):
    assert checker.get_hint("test_inertia_edges", "mean-for-sum").startswith("This is a mean.")
    assert "this mistake = " in checker.get_example("test_inertia", "mean-for-sum")
    builtin_hint = get_known_mistakes()["not-converged"].hint
    assert checker.get_hint("test_lots", "not-converged") == builtin_hint
    assert checker.get_hint("test_inertia", "unexplained") == ""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("np.sum(", "np.summ(", r"exercises/inertia.py, line 8 \(return np.summ.*AttributeError"),
        ("(4, 2), ", "(4, 2, ", "exercises/inertia.py: SyntaxError"),
        ('Exercise("inertia"', 'Exercise("energy"', 'must set EXERCISE = Exercise."inertia"'),
        (" / len(points)", "", "No input exposes the mistake mean-for-sum"),
        ("    return np.sum(", "    points += 1\n    return np.sum(", "It changed `points`"),
        ("    return np.sum(", "    print(", "returns None"),
        ("mistakes=mistakes", "comparator=lambda *args: True", "cannot set `comparator`"),
    ],
)
def test_build_student_files_rejects_invalid_exercise(checker, old, new, message):
    write_files(checker.exercises_directory, {"inertia.py": FILE.replace(old, new).encode()})
    with pytest.raises(ValueError, match=message):
        checker.build_student_files()


def test_serialization_preserves_argument_types_and_nested_results():
    args = (np.eye(2, dtype=np.int32), np.float32(2), (1, [2.5]), {3: "a"}, None)

    def describe_arguments(array, scale, pair, names, nothing):
        return {"sizes": {1: [array.sum() * scale, pair[1]]}, "name": names[3]}

    deserialized = deserialize_exercise(
        serialize_exercise(Exercise("describe", describe_arguments, lambda rng: [args]))
    )
    assert repr(deserialized.get_cases()[0].args) == repr(args)
    for size, passed in ((4 + 1e-12, True), (5, False)):
        caller = create_local_caller(
            lambda *args, size=size: {"name": "a", "sizes": {1: (size, [2.5])}}
        )
        assert evaluate_function(deserialized, "all", caller).passed == passed


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("inertia", ANSWER, None),
        ("inertia", UNSQUARED, "not-squared"),
        ("find_farthest_pair", PAIR_ANSWER.replace("len(points)))", "len(points)))[::-1]"), None),
        ("find_farthest_pair", PAIR_ANSWER.replace("argmax", "argmin"), "not-farthest"),
        ("find_farthest_pair", "find_farthest_pair = lambda points: 3", "not-a-pair"),
        (
            "draw_far_point",
            RANDOM_ANSWER.replace("default_rng(seed)", "default_rng([seed, 1])"),
            None,
        ),
        ("draw_far_point", RANDOM_ANSWER.replace("points**2", "abs(points)"), "unsquared"),
    ],
)
def test_documented_exercise_produces_hint(documented_checker, name, code, expected):
    caller = create_local_caller(define_function(name, code))
    assert documented_checker.run_hidden_check(name, "all", "abc", caller).mistake == expected
    assert bool(documented_checker.get_hint(f"test_{name}", expected)) == bool(expected)


def test_load_solution_returns_updated_solution_after_notebook_edit(documented_checker, tmp_path):
    caller = create_local_caller(define_function("inertia", UNSQUARED))
    assert not documented_checker.run_visible_check("inertia", "all", caller).passed
    write_source_notebook(tmp_path / "source/blobs/blobs.ipynb", UNSQUARED)
    assert documented_checker.run_visible_check("inertia", "all", caller).passed


def test_load_solution_rejects_missing_and_ambiguous_solution(documented_checker, tmp_path):
    write_source_notebook(tmp_path / "source/other/other.ipynb", RANDOM_ANSWER)
    with pytest.raises(UserError, match="blobs.ipynb, source/other/other.ipynb"):
        documented_checker.build_student_files()
    shutil.rmtree(tmp_path / "source")
    with pytest.raises(UserError, match="exercises/draw_far_point.py, line"):
        documented_checker.build_student_files()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("draw_far_point", "axis=1)", "axis=1) ** 2", "No input exposes the mistake unsquared"),
        ("draw_far_point", '"distribution"', '"random"', "compare must be one of"),
        ("find_farthest_pair", "== 2", "== 3", "fails its own check"),
        ("find_farthest_pair", "== 2", "== len(load_solution('x'))", "cannot use load_solution"),
        (
            "inertia",
            "=mistakes",
            "=mistakes, forbidden_functions=['os.sep']",
            "not a Python function",
        ),
    ],
)
def test_build_student_files_rejects_invalid_options(
    documented_checker, tmp_path, name, old, new, message
):
    path = f"exercises/{name}.py"
    write_files(tmp_path, {path: DOCUMENTED_FILES[path].decode().replace(old, new).encode()})
    with pytest.raises(UserError, match=message):
        documented_checker.build_student_files()


@pytest.mark.slow
def test_documented_exercise_is_released_graded_and_reported(course, tmp_path):
    write_files(course.root, DOCUMENTED_FILES)
    source = nbformat.read(path := course.get_directory("source", "blobs") / "blobs.ipynb", 4)
    source.cells += [
        new_markdown_cell(TASK),
        create_graded_cell(ANSWER, "inertia"),
        create_graded_cell(BASICS, "test_inertia", 2),
        create_graded_cell(EDGES, "test_inertia_edges", 1),
        new_markdown_cell("**Task (3 points).** Write two more functions, and chart the sizes."),
        create_graded_cell(PAIR_ANSWER, "find_farthest_pair"),
        create_graded_cell("check(find_farthest_pair)", "test_find_farthest_pair", 1),
        create_graded_cell(RANDOM_ANSWER, "draw_far_point"),
        create_graded_cell("check(draw_far_point)", "test_draw_far_point", 1),
        create_graded_cell(SIZES_ANSWER, "cluster_sizes"),
        create_graded_cell(SIZES_TEST, "test_cluster_sizes", 1),
    ]
    nbformat.write(source, path)
    assert "blobs, 26 points" in run_cli("release", course.root)

    student_directory = tmp_path / "student"
    with zipfile.ZipFile(next(course.get_directory("release", "blobs").glob("*.whl"))) as wheel:
        wheel.extractall(student_directory)
        assert not any(b"cdist(points, centroids)" in wheel.read(n) for n in wheel.namelist())
    imports = (
        "import numpy as np; from scipy.spatial.distance import cdist; from kmeans_lab import check"
    )
    script = "\n".join([imports, ANSWER, EDGES, UNSQUARED, BASICS])
    process = subprocess.run(
        [sys.executable, "-X", "utf8", "-c", script],
        cwd=student_directory,
        capture_output=True,
        encoding="utf-8",
    )
    assert process.stdout == "✓ inertia is right.\n" and "Hint (not-squared)" in process.stderr

    submissions = {
        "right.ipynb": SubmissionBuilder(course),
        "wrong.ipynb": SubmissionBuilder(course)
        .set_source("inertia", UNSQUARED)
        .replace_text("draw_far_point", "points**2", "abs(points)")
        .replace_text("cluster_sizes", ".sort_index()", ""),
    }
    run_cli("grade", course.root, "blobs", write_files(tmp_path / "in", submissions))
    assert {name: row["score"] for name, row in read_grades(course).items()} == {
        "right": "24",
        "wrong": "19",
    }
    report = (course.root / "grades/blobs.html").read_text(encoding="utf-8")
    for hint in ("adds up their squares", "Square the distances", "in order of label"):
        assert hint in report
