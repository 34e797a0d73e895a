"""A correct answer gets its points in any style, or else a review flag."""

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_output

from kmeans_lab.instructor.course.assignment import load_assignment
from tests.instructor.autograde.helpers import get_review_reasons, list_failed_tests
from tests.instructor.helpers import SubmissionBuilder

pytestmark = pytest.mark.slow

RUN_KMEANS = """
def run_kmeans(points, initial_centroids):
    centroids, labels = initial_centroids.astype(float), None
    while True:
        new_labels = assign_clusters(points, centroids)
        if np.array_equal(labels, new_labels):
            return centroids, labels
        labels = new_labels
        centroids = update_centroids(points, labels, centroids)
        pass
"""
ENDLESS = RUN_KMEANS.replace("labels = new_labels\n", "").replace("labels, c", "new_labels, c")
CAPPED = RUN_KMEANS.replace("while True", "for _ in range(100)") + "    return centroids, labels"
ASSIGN = (
    "def assign_clusters(points, centroids):\n    return cdist(points, centroids).argmin(axis=1)"
)
MANHATTAN = ASSIGN.replace("centroids).arg", "centroids, 'cityblock').arg")
COLAB = "from google.colab import drive\ndrive.mount('/content/drive')\n"
RUN_TESTS = {"test_run_kmeans", "test_run_kmeans_edges"}
ASSIGN_TESTS = {"test_assign_clusters", "test_assign_clusters_edges"}


def find_images(result, key):
    cell = next(cell for cell in result.notebook.cells if cell.id.endswith(f"-{key}"))
    return [output for output in cell.outputs if "image/png" in output.get("data", ())]


def build_kmeans_with_statement(line):
    return RUN_KMEANS.replace("pass", line)


def set_saved_output(work, key, text):
    work[key].update(execution_count=1, outputs=[new_output("stream", text=text)])
    return work


def build_threaded_answer(pool):
    return (
        f"import multiprocessing.pool\ndef assign_clusters(points, centroids):\n"
        f"    with multiprocessing.{pool}(2) as pool:\n"
        "        return pool.map(lambda z: closest_centroid_index(z, centroids), points)"
    )


CORRECT_VARIANTS = {
    "plots and sleeps in each round": lambda work: work.set_source(
        "run_kmeans",
        "import time, matplotlib.pyplot as plt"
        + build_kmeans_with_statement(
            "plt.scatter(points[:, 0], labels); plt.show(); time.sleep(0.05)"
        ),
    ),
    "mounts a drive": lambda work: work.insert_cell_after(
        "setup", COLAB + "import math, copy"
    ).set_source("run_kmeans", build_kmeans_with_statement("copy.copy(math.pi)")),
    "writes newer Python": lambda work: work.prepend_lines(
        "first_chart", 'print(f"{df["x"].mean()}")'
    ),
    "writes a module": lambda work: work.insert_cell_after(
        "setup", f"%%writefile mine.py\nfrom scipy.spatial.distance import cdist\n{ASSIGN}"
    ).set_source("assign_clusters", "from mine import assign_clusters"),
    "uses threads": lambda work: work.set_source(
        "assign_clusters", build_threaded_answer("pool.ThreadPool")
    ),
    "resets first": lambda work: work.prepend_lines(
        "setup", "%reset -f\nimport os\nos.chdir('..')"
    ),
    "counts rounds": lambda work: work.insert_cell_after("setup", "round(1.5)").set_source(
        "run_kmeans", "round = 0" + build_kmeans_with_statement("global round; round += 1")
    ),
    "uses the last value": lambda work: work.insert_cell_before(
        "one_point", "((start - z) ** 2).sum(1)"
    ).set_source("one_point", "sums = _\nwinner = sums.argmin()"),
    "mends an endless loop below": lambda work: work.set_source(
        "run_kmeans", ENDLESS
    ).insert_cell_after("test_run_kmeans_edges", RUN_KMEANS),
    "lifts a cap below": lambda work: work.set_source("run_kmeans", CAPPED).insert_cell_after(
        "three_for_four", RUN_KMEANS
    ),
    "leaves a broken line": lambda work: work.insert_cell_after("setup", "x = %\\").prepend_lines(
        "assign_clusters", "def unfinished(:\n    pass\ninput('Go on?')"
    ),
    "times a cell": lambda work: work.set_source("assign_clusters", "").insert_cell_after(
        "start", f"%%time\n{ASSIGN}"
    ),
}


@pytest.mark.parametrize("variant", CORRECT_VARIANTS)
def test_correct_variant_receives_full_score_without_review(variant, shared_course, grade_work):
    result = grade_work(CORRECT_VARIANTS[variant](SubmissionBuilder(shared_course)))
    assert (
        list_failed_tests(result),
        get_review_reasons(result),
        result.passed_with_reference,
    ) == (
        set(),
        {},
        [],
    )


@pytest.mark.parametrize("name", ["blobs", "taxi"])
def test_model_solution_runs_without_cell_errors(name, shared_course, grade_work):
    cells = grade_work(SubmissionBuilder(shared_course, name)).notebook.cells
    assert [o for cell in cells for o in cell.get("outputs", []) if o.output_type == "error"] == []


def test_seaborn_figure_is_preserved_in_cell_outputs(shared_course, grade_work):
    drawing = "import seaborn as sns; sns.set_theme()\nsns.scatterplot(df, x='x', y='y');"
    result = grade_work(SubmissionBuilder(shared_course).prepend_lines("assign_clusters", drawing))
    assert not list_failed_tests(result) and len(find_images(result, "assign_clusters")) == 1


def test_submitted_module_is_importable_and_shadows_no_library(shared_course, grade_work):
    modules = dict.fromkeys(["kmeans_lab.py", "numpy.py", "seaborn.py"], b"raise SystemExit")
    modules["mine.py"] = (
        f"import seaborn\nfrom scipy.spatial.distance import cdist\n{ASSIGN}".encode()
    )
    assert not list_failed_tests(
        grade_work(
            SubmissionBuilder(shared_course).set_source("assign_clusters", "from mine import *"),
            modules,
        )
    )


def test_local_data_path_and_plots_in_loop_preserve_full_score(shared_course, grade_work):
    name = load_assignment(shared_course, "taxi").constants["RIDES_FILE"]
    work = SubmissionBuilder(shared_course, "taxi").prepend_lines(
        "train_risk", "again = pd.read_csv('/Users/me/other.csv')"
    )
    work.prepend_lines("two_way_split", f"mine = pd.read_csv(r'C:\\Users\\me\\{name}').to_numpy()")
    work.replace_text("two_way_split", "len(rides)", "len(mine)")
    work.prepend_lines("search", "import matplotlib.pyplot as plt")
    work.replace_text(
        "search", "    cost_by_k[k]", "    plt.scatter(*lots_by_k[k].T)\n    cost_by_k[k]"
    )
    result = grade_work(work)
    assert not list_failed_tests(result) and len(find_images(result, "search")) == 1


@pytest.mark.parametrize(
    ("answer", "line", "reason"),
    [
        (f"from absent import fast\n@fast\n{ASSIGN}", "from absent import fast", "library"),
        (ASSIGN.replace("return", "open('/Users/me/log', 'w')\n    return"), "open(", "file"),
        (
            f"try: import absent\nexcept ImportError: pass\n@absent.fast\n{ASSIGN}",
            "absent",
            "machine",
        ),
        (f"how = input()\n{ASSIGN.replace(').arg', ', how).arg')}", "input()", "types"),
        (ASSIGN.replace("return", "np.Inf\n    return"), "np.Inf", "version"),
    ],
)
def test_environment_error_raises_review_flag(answer, line, reason, shared_course, grade_work):
    result = grade_work(SubmissionBuilder(shared_course).set_source("assign_clusters", answer))
    assert list_failed_tests(result) == set(get_review_reasons(result)) == ASSIGN_TESTS
    assert all(
        line in message and reason in message for message in get_review_reasons(result).values()
    )
    assert not any("not attempted" in str(o.check_result) for o in result.test_results.values())


def test_saved_passing_output_raises_flag_and_scores_zero(shared_course, grade_work):
    work = SubmissionBuilder(shared_course).set_source("assign_clusters", MANHATTAN)
    set_saved_output(work, "test_assign_clusters", "✓ assign_clusters is right on ordinary inputs.")
    result = grade_work(work)
    assert list_failed_tests(result) == ASSIGN_TESTS and set(get_review_reasons(result)) == {
        "test_assign_clusters"
    }


@pytest.mark.parametrize(
    "answer", [MANHATTAN, ASSIGN.replace("):", ")"), ASSIGN.replace("cdist", "np.argmim")]
)
def test_unrelated_import_error_raises_no_flag_for_incorrect_answer(
    answer, shared_course, grade_work
):
    result = grade_work(
        SubmissionBuilder(shared_course)
        .insert_cell_after("setup", COLAB)
        .set_source("assign_clusters", COLAB + answer)
    )
    assert (list_failed_tests(result), get_review_reasons(result)) == (ASSIGN_TESTS, {})
    assert not any("not attempted" in str(o.check_result) for o in result.test_results.values())


def test_blank_notebook_reports_every_test_as_not_attempted(shared_course, grade_work):
    result = grade_work(SubmissionBuilder(shared_course, solved=False))
    assert {test_result.check_result.mistake for test_result in result.test_results.values()} == {
        "not-attempted"
    }


@pytest.mark.parametrize(
    "job",
    [
        "KMeansStepper(points, init=initial_centroids).trace",
        "ThreadPoolExecutor().submit(trace_kmeans, points, init=initial_centroids).result()",
    ],
)
def test_forbidden_call_fails_without_review(job, shared_course, grade_work):
    answer = (
        "from concurrent.futures import ThreadPoolExecutor\n"
        f"def run_kmeans(points, initial_centroids):\n    trace = {job}\n"
        "    return trace.centroids, trace.labels"
    )
    result = grade_work(SubmissionBuilder(shared_course).set_source("run_kmeans", answer))
    assert (list_failed_tests(result), get_review_reasons(result)) == (RUN_TESTS, {})


MONTHLY_COST = """
def monthly_cost(points, centroids, lot_cost, rides_per_month, cost_per_km):
    driving = rides_per_month * cost_per_km * mean_distance(points, centroids)
    return lot_cost * len(centroids) + driving
"""
NO_ROOT = "def mean_distance(p, c):\n    return cdist(p, c, 'sqeuclidean').min(axis=1).mean()"


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("mean_distance", NO_ROOT),
        ("monthly_cost", MONTHLY_COST.replace("return", "return 0.001 * (").rstrip() + ")"),
    ],
)
def test_incorrect_function_fails_only_corresponding_tests(name, answer, shared_course, grade_work):
    result = grade_work(
        SubmissionBuilder(shared_course, "taxi")
        .set_source("monthly_cost", MONTHLY_COST)
        .set_source(name, answer)
    )
    assert list_failed_tests(result) == {f"test_{name}", f"test_{name}_edges"}
    assert "test_search" in result.passed_with_reference and not get_review_reasons(result)
    assert f"a right {name}" in str(result.test_results["test_search"].check_result)


def test_incorrect_function_in_module_fails_only_corresponding_tests(shared_course, grade_work):
    work = SubmissionBuilder(shared_course).set_source(
        "assign_clusters", "from mine import assign_clusters"
    )
    work.set_source("run_kmeans", "from mine import run_kmeans")
    imports = "import numpy as np\nfrom scipy.spatial.distance import cdist"
    module = "\n".join([imports, MANHATTAN, work["update_centroids"].source, RUN_KMEANS])
    assert list_failed_tests(grade_work(work, {"mine.py": module.encode()})) == ASSIGN_TESTS


def test_incorrect_variable_value_fails_only_corresponding_test(shared_course, grade_work):
    result = grade_work(
        SubmissionBuilder(shared_course, "taxi").replace_text(
            "two_way_split", "[0.8, 0.2]", "[80, 20]"
        )
    )
    assert list_failed_tests(result) == {"test_two_way_split"}
    assert result.passed_with_reference == ["test_test_risk", "test_test_cost"]
    assert result.review_flags == []


def test_reference_function_is_not_exposed_and_passes_no_later_test(shared_course, grade_work):
    peek = "raise ValueError(update_centroids.__code__.co_varnames)"
    work = SubmissionBuilder(shared_course).set_source(
        "update_centroids", "def update_centroids(a, b, c): pass"
    )
    work.set_source("run_kmeans", f"def run_kmeans(points, start):\n    {peek}")
    work.cells.append(new_code_cell("print(update_centroids.__code__.co_varnames)"))
    result = grade_work(work)
    assert list_failed_tests(result) > RUN_TESTS
    assert "'labels', 'centroids'" not in nbformat.v4.writes(result.notebook)
