import inspect
import io

import numpy as np
import pytest

from kmeans_lab import check
from kmeans_lab.checks import CheckFailed, function_checks
from kmeans_lab.checks.common_mistakes import ENDLESS_LOOP
from kmeans_lab.checks.results import CheckResult
from kmeans_lab.instructor import reference
from tests.checks.corpus import EXERCISES, define_function, run_hidden_check, run_visible_check


def get_check_failure(function, *part):
    with pytest.raises(CheckFailed) as raised:
        check(function, *part)
    return raised.value.verdict


@pytest.mark.parametrize("name", EXERCISES)
def test_check_passes_reference_and_reports_stub_as_not_attempted(name, capsys):
    check(getattr(reference, name))
    assert capsys.readouterr().out == f"✓ {name} is right.\n"
    stub = define_function(name, f"def {name}(*args):\n    raise NotImplementedError()")
    assert "not attempted" in str(get_check_failure(stub))


def test_edge_case_failure_has_arguments_values_hint_and_chart(capsys):
    code = inspect.getsource(reference.update_centroids).replace("astype(float)", "copy()")
    function = define_function("update_centroids", code)
    check(function, "basics")
    assert "right on ordinary inputs" in capsys.readouterr().out
    result = get_check_failure(function)
    assert result.mistake == "integer-truncation" and result.comparison_data
    assert all(word in str(result) for word in ("points =", "expected =", "yours =", "dtype"))


def test_long_result_reports_first_mismatched_row_without_chart():
    def assign_clusters(points, centroids):
        labels = ((points[:, None] - centroids) ** 2).sum(axis=2).argmin(axis=1)
        labels[1024:] = 0
        return labels

    result = get_check_failure(assign_clusters)
    assert result.mistake == "large-input" and result.comparison_data is None
    assert "They first differ at [1024]: expected 3, yours 0." in result.detail


def test_exception_detail_contains_student_line():
    def mean_distance(points, centroids):
        return np.linalg.norm(points, axis=7)

    assert "return np.linalg.norm(points, axis=7)" in str(get_check_failure(mean_distance))


@pytest.mark.parametrize("body", ["pass", "try: np.ones(9).sum()\n        except Exception: pass"])
def test_infinite_loop_times_out(body, monkeypatch):
    monkeypatch.setattr(function_checks, "BASE_TIMEOUT_SECONDS", 0.1)
    code = f"def run_kmeans(points, start):\n    while True:\n        {body}"
    assert get_check_failure(define_function("run_kmeans", code)).mistake == "endless-loop"


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("closest_centroid_index", "from kmeans_lab import closest_centroid_index"),
        (
            "assign_clusters",
            "from kmeans_lab.cluster.labels import assign_labels as assign_clusters",
        ),
        ("run_kmeans", "from kmeans_lab.instructor.reference import run_kmeans"),
        (
            "run_kmeans",
            "import kmeans_lab as k\nrun_kmeans = lambda p, c: "
            "((t := k.trace_kmeans(p, init=c)).centroids, t.labels)",
        ),
        (
            "update_centroids",
            "import kmeans_lab as k\n"
            "update_centroids = lambda *a: k.explain_update(*a).filter(like='new')",
        ),
    ],
)
def test_forbidden_call_fails_hidden_check(name, code):
    assert (
        run_hidden_check(name, define_function(name, code), "seed", "basics").mistake
        == "borrowed-answer"
    )


def test_utility_function_calls_are_not_reported_as_forbidden(capsys):
    code = (
        "from kmeans_lab import closest_centroid_index as closest\n"
        "def mean_distance(points, centroids):\n"
        "    squares = [squared_distances(p, centroids)[closest(p, centroids)] for p in points]\n"
        "    return np.sqrt(squares).mean()"
    )
    assert run_visible_check("mean_distance", define_function("mean_distance", code)).passed


def test_slow_function_receives_performance_warning():
    def run_kmeans(points, centroids):
        for _ in range(10**9):
            pass

    warning = function_checks.get_speed_warning(EXERCISES["run_kmeans"], run_kmeans)
    assert "slow" in warning and "taxi" not in warning


def test_hidden_test_failure_message_omits_input_values():
    def assign_clusters(points, centroids):
        raise ValueError(points.tolist())

    assert not any(
        map(str.isdigit, str(run_hidden_check("assign_clusters", assign_clusters, "seed")))
    )


def test_printed_output_appears_only_in_visible_failure():
    def assign_clusters(points, centroids):
        print("shape", points.shape)
        return np.zeros(len(points))

    assert "it printed:\n    shape (5, 2)\nHint" in str(get_check_failure(assign_clusters))
    assert "(5, 2)" not in str(run_hidden_check("assign_clusters", assign_clusters, "seed"))


HELPERS = """
def assign_clusters(points, centroids):
    return cdist(points, centroids).{pick}(axis=1)
""" + inspect.getsource(reference.update_centroids)
LOOP_WITHOUT_PREVIOUS_LABELS = """
def run_kmeans(points, centroids):
    old = None
    while True:
        labels = assign_clusters(points, centroids)
        if np.array_equal(labels, old):
            return centroids, labels
        centroids = update_centroids(points, labels, centroids)
"""


def test_infinite_loop_detail_reports_loop_and_omits_correct_helpers(monkeypatch):
    monkeypatch.setattr(function_checks, "BASE_TIMEOUT_SECONDS", 0.3)
    result = get_check_failure(
        define_function("run_kmeans", HELPERS.format(pick="argmin") + LOOP_WITHOUT_PREVIOUS_LABELS)
    )
    assert result.mistake == "endless-loop" and "in run_kmeans: while True:" in result.detail
    assert "assign_clusters" not in str(result) and "update_centroids" not in str(result)


def test_failure_detail_reports_failing_helper_function():
    code = (
        HELPERS.format(pick="argmin").replace("astype(float)", "copy()")
        + LOOP_WITHOUT_PREVIOUS_LABELS
    )
    result = get_check_failure(define_function("run_kmeans", code + "        old = labels"))
    assert "It calls your update_centroids:" in result.detail


def test_start_reused_detail_contains_student_line():
    code = LOOP_WITHOUT_PREVIOUS_LABELS.replace(
        "points, centroids):", "points, start):\n    centroids = start"
    )
    code = code.replace("clusters(points, centroids)", "clusters(points, start)")
    result = get_check_failure(
        define_function("run_kmeans", HELPERS.format(pick="argmin") + code + "        old = labels")
    )
    assert result.mistake == "start-reused"
    assert "labels = assign_clusters(points, start)" in result.detail


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("update_centroids", inspect.getsource(reference.update_centroids)),
        ("run_kmeans", inspect.getsource(reference.run_kmeans)),
        *[
            ("update_centroids", f"def update_centroids(points, labels, centroids):\n {body}")
            for body in (
                "return np.array([points[labels == k].mean(axis=0) for k in np.unique(labels)])",
                "return [points[labels == k].mean(axis=0) for k in range(len(centroids))]",
            )
        ],
    ],
)
def test_mean_along_wrong_axis_is_diagnosed(name, code):
    function = define_function(name, code.replace("mean(axis=0)", "mean(axis=1)"))
    assert get_check_failure(function).mistake == "mean-along-rows"


def test_failure_detail_contains_first_failing_case():
    def assign_clusters(points, centroids):
        return np.linalg.norm(points[:, None] - centroids, axis=2).round(2).argmin(axis=1)

    result = get_check_failure(assign_clusters)
    assert result.mistake == "lost-precision" and "[[1.001, 1.0]," in result.detail


def test_failure_formats_dictionary_and_wraps_at_word_boundaries():
    def update_centroids(points, labels, centroids):
        return {0: [1, 2]}

    with pytest.raises(CheckFailed, match=r"yours = \{0: \[1, 2\]\}") as raised:
        check(update_centroids)
    (shown,) = raised.value._render_traceback_()
    assert max(map(len, shown.splitlines())) <= 80 and shown.split() == str(raised.value).split()


def test_check_prints_to_stream_without_unicode_support(monkeypatch):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="cp1252", write_through=True)
    monkeypatch.setattr("sys.stdout", stream)
    check(reference.assign_clusters)
    assert b"assign_clusters is right." in stream.buffer.getvalue()


def test_inputs_changed_detail_contains_student_line():
    def closest_centroid_index(z, centroids):
        centroids -= z
        return (centroids**2).sum(axis=1).argmin()

    assert (
        "in closest_centroid_index: centroids -= z"
        in get_check_failure(closest_centroid_index).detail
    )


def test_reading_length_of_initial_centroids_is_not_start_reused():
    code = LOOP_WITHOUT_PREVIOUS_LABELS.replace(
        "points, centroids):", "points, start):\n    centroids = start"
    )
    code += "        old = labels if len(start) and np.zeros_like(start).size else None\n"
    code += "        if old is labels: return centroids, labels"
    function = define_function("run_kmeans", HELPERS.format(pick="argmin") + code)
    assert get_check_failure(function).mistake == "stops-at-once"


def test_returning_initial_centroids_is_centroids_unmoved():
    code = inspect.getsource(reference.run_kmeans).replace(
        "return centroids", "return initial_centroids"
    )
    assert get_check_failure(define_function("run_kmeans", code)).mistake == "centroids-unmoved"


def test_array_used_as_condition_is_diagnosed():
    code = inspect.getsource(reference.run_kmeans).replace(
        "np.array_equal(new_labels, labels)", "new_labels == labels"
    )
    assert get_check_failure(define_function("run_kmeans", code)).mistake == "array-as-condition"


def test_check_result_exposes_hint_and_message_separately():
    result = CheckResult("f", "endless-loop", "It timed out.")
    assert result.hint == ENDLESS_LOOP.hint and result.message == "✗ f is wrong.\nIt timed out."
    assert str(result) == f"{result.message}\nHint (endless-loop): {result.hint}"
    assert CheckResult("f").hint == CheckResult("f", "unexplained").hint == ""
