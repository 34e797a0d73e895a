"""The handouts' rule on library calls."""

import inspect
import json
import pickle
import sys
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import pairwise_distances_argmin

from kmeans_lab import by_hand, lloyd
from kmeans_lab.checks.execution import CallOptions, CallPolicy, call_function, monitored_code
from kmeans_lab.checks.execution.forbidden_calls import reserve_monitoring_tool
from kmeans_lab.checks.function_checks import evaluate_function
from kmeans_lab.cluster import labels, medians
from tests.checks.corpus import EXERCISES, define_function, run_visible_check
from tests.checks.test_execution import define_kmeans_loop

MONITORED = CallOptions(policy=CallPolicy())
IMPORTS = """
import kmeans_lab
from concurrent.futures import ThreadPoolExecutor
from kmeans_lab import KMeansStepper, trace_kmeans as alias
from kmeans_lab.exercises.run_kmeans import EXERCISE
from scipy import interpolate, spatial
from scipy.cluster.vq import kmeans2, vq
from scipy.spatial import cKDTree as Tree
from sklearn import metrics, neighbors
from sklearn.cluster import KMeans, k_means
POOL = ThreadPoolExecutor(1)
POOL.submit(int).result()
def create_model(c):
    model = KMeans(len(c))
    model.cluster_centers_, model._n_threads = c, 1
    return model
"""
NEIGHBOR_SEARCHES = [
    "vq(p, c)[0]",
    "metrics.pairwise_distances_argmin(p, c)",
    "metrics.pairwise_distances_argmin_min(X=p, Y=c)[0]",
    "spatial.KDTree(c).query(p)[1]",
    "spatial.cKDTree(c).query(p)[1]",
    "Tree(data=c).query(p)[1]",
    "POOL.submit(lambda: Tree(c).query(p)[1]).result()",
    "neighbors.KDTree(c).query(p)[1][:, 0]",
    "neighbors.BallTree(c).query(p)[1][:, 0]",
    "neighbors.NearestNeighbors(n_neighbors=1).fit(c).kneighbors(p)[1][:, 0]",
    "neighbors.KNeighborsClassifier(1).fit(c, range(len(c))).predict(p)",
]
TRACE = "return (t := {}).centroids, t.labels"


def define_answer(name, body, parameters="p, c"):
    return define_function(name, f"{IMPORTS}def {name}({parameters}):\n    {body}")


def evaluate_answer_as_grader(name, function):
    """Return the visible and the hidden result, with each request and reply serialized."""

    def call_serialized_function(*request):
        return json.loads(json.dumps(call_function(function, *pickle.loads(pickle.dumps(request)))))

    return [
        evaluate_function(EXERCISES[name], "basics", call_serialized_function, s)
        for s in (None, "abc")
    ]


def assert_call_forbidden(name, function, needs_review):
    for result in evaluate_answer_as_grader(name, function):
        assert (result.mistake, bool(result.review_reason)) == ("borrowed-answer", needs_review)


@pytest.mark.parametrize(
    "body",
    [
        TRACE.format("kmeans_lab.trace_kmeans(p, init=c)"),
        TRACE.format("alias(p, init=c)"),
        TRACE.format("KMeansStepper(p, init=c).trace"),
        TRACE.format("POOL.submit(alias, p, init=c).result()"),
        TRACE.format("POOL.submit(KMeansStepper, p, init=c).result().trace"),
        "[abs(i) for i in range(200_000)]; " + TRACE.format("alias(p, init=c)"),
        "return EXERCISE.solution(p, c)",
        "from kmeans_lab.instructor import reference; return reference.run_kmeans(p, c)",
        "m = KMeans(len(c), init=c, n_init=1, tol=0).fit(p); return m.cluster_centers_, m.labels_",
        "return k_means(p, len(c), init=c, n_init=1, tol=0)[:2]",
        "return kmeans2(p, c, 1000, minit='matrix')",
    ],
)
def test_delegated_run_kmeans_fails_without_review(body):
    assert_call_forbidden("run_kmeans", define_answer("run_kmeans", body), needs_review=False)


@pytest.mark.parametrize("search", [*NEIGHBOR_SEARCHES, "create_model(c).predict(p)"])
def test_cluster_assignment_delegated_to_library_fails_without_review(search):
    function = define_answer("assign_clusters", f"return {search}")
    assert_call_forbidden("assign_clusters", function, needs_review=False)
    function = define_answer("closest_centroid_index", f"p = z[None]; return {search}[0]", "z, c")
    assert_call_forbidden("closest_centroid_index", function, needs_review=False)


def test_tree_built_by_another_library_function_is_forbidden():
    """Whether it also needs review depends on which tree class the SciPy version uses."""
    body = "return interpolate.griddata(c, np.arange(len(c)), p, method='nearest')"
    results = evaluate_answer_as_grader("assign_clusters", define_answer("assign_clusters", body))
    assert [result.mistake for result in results] == ["borrowed-answer"] * 2


@pytest.mark.parametrize("search", NEIGHBOR_SEARCHES)
def test_mean_distance_may_call_neighbor_search(search):
    body = f"return np.linalg.norm(p - c[{search}], axis=1).mean()"
    results = evaluate_answer_as_grader("mean_distance", define_answer("mean_distance", body))
    assert [result.mistake for result in results] == [None, None]


@pytest.mark.parametrize("distances", ["metrics.pairwise_distances", "spatial.distance.cdist"])
def test_assign_clusters_may_call_distance_functions(distances):
    function = define_answer("assign_clusters", f"return {distances}(p, c).argmin(axis=1)")
    assert run_visible_check("assign_clusters", function, "basics").passed


@pytest.mark.parametrize("statement", ["print({})", "assert {}"])
@pytest.mark.parametrize(
    "expected",
    ["KMeans(len(c), init=c, n_init=1, tol=0).fit(p).labels_", "alias(p, init=c).labels"],
)
def test_run_kmeans_with_comparison_requires_review(statement, expected):
    body = f"""expected, old = {expected}, None
    while not np.array_equal(old, new := [squared_distances(z, c).argmin() for z in p]):
        old, c = new, np.array([p[np.equal(new, k)].mean(axis=0) for k in range(len(c))])
    {statement.format("np.array_equal(expected, new)")}
    return c, new"""
    assert_call_forbidden("run_kmeans", define_answer("run_kmeans", body), needs_review=True)


@pytest.mark.parametrize("search", ["vq(p, c)[0]", "Tree(c).query(p)[1]"])
@pytest.mark.parametrize(("method", "needs_review"), [("argmin", True), ("argmax", False)])
def test_comparison_requires_review_only_if_result_is_correct(search, method, needs_review):
    body = f"print({search}); return cdist(p, c).{method}(axis=1)"
    assert_call_forbidden("assign_clusters", define_answer("assign_clusters", body), needs_review)


def test_hidden_review_result_contains_no_text_from_student_process():
    def call_with_forged_reply(args, timeout, options):
        return {"value": EXERCISES["mean_distance"].solution(*args), "forbidden_calls": [str(args)]}

    result = evaluate_function(EXERCISES["mean_distance"], "all", call_with_forged_reply, "abc")
    assert result.review_reason and not any(map(str.isdigit, repr(result)))


def test_forbidden_call_in_longest_case_only_is_detected():
    each_round = "if _ == 300: kmeans_lab.trace_kmeans(points, 2)"
    function = define_kmeans_loop("import kmeans_lab", each_round)
    assert run_visible_check("run_kmeans", function).mistake == "borrowed-answer"


@pytest.mark.parametrize("module", [by_hand, lloyd, medians, labels])
def test_every_clustering_function_is_monitored(module):
    def call_function_with_nones(function):
        code = inspect.unwrap(function).__code__
        names = code.co_varnames[code.co_argcount :][: code.co_kwonlyargcount]
        with suppress(Exception):
            next(function(*[None] * code.co_argcount, **dict.fromkeys(names)))

    for name, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            result = call_function(call_function_with_nones, (function,), 60, MONITORED)
            assert result["forbidden_calls"] == [name]


def test_chart_calls_are_exempt_from_forbidden_call_check():
    code = "from kmeans_lab import charts\ndef f(points):\n    charts.points(points)"
    result = call_function(define_function("f", code), (np.eye(2),), 60, MONITORED)
    assert "error" not in result and result["forbidden_calls"] == []


def test_monitoring_is_released_after_call():
    tools = [sys.monitoring.get_tool(tool_id) for tool_id in range(6)]
    call_function(int, ("x",), 60, CallOptions(policy=CallPolicy(forbid_neighbor_search=True)))
    assert [sys.monitoring.get_tool(tool_id) for tool_id in range(6)] == tools


def test_listed_package_modules_exist():
    names = [
        monitored_code.REFERENCE_MODULE,
        *monitored_code.UNMONITORED_MODULES,
        *monitored_code.EXEMPT_MODULES,
    ]
    assert [name for name in names if find_spec(name) is None] == []


@pytest.mark.parametrize("attributes", ["KMEANS_FUNCTIONS", "NEIGHBOR_SEARCH_FUNCTIONS"])
def test_listed_library_functions_exist_as_python_code(attributes):
    attributes = getattr(monitored_code, attributes)
    for module_name in attributes:
        import_module(module_name)
    functions = [
        inspect.unwrap(value) for _, value in monitored_code.iter_imported_attributes(attributes)
    ]
    assert sum(map(inspect.isfunction, functions)) == sum(map(len, attributes.values()))


def test_reserved_monitoring_applies_each_calls_own_policy():
    def label_points(points, centroids):
        return pairwise_distances_argmin(points, centroids)

    def list_forbidden_calls(forbid_neighbor_search):
        options = CallOptions(policy=CallPolicy(forbid_neighbor_search=forbid_neighbor_search))
        return call_function(label_points, ([[0.0]], [[1.0]]), 60, options)["forbidden_calls"]

    with reserve_monitoring_tool():
        actual = [list_forbidden_calls(is_forbidden) for is_forbidden in (True, False, True)]
    assert actual == [["pairwise_distances_argmin"], [], ["pairwise_distances_argmin"]]
