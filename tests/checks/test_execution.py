"""Output capture, timeouts and random seeds during a call."""

import inspect
import random
import sys
import threading
import time

import numpy as np
import pytest

from kmeans_lab.checks import function_checks
from kmeans_lab.checks.execution import CallOptions, call_function, timeout
from tests.checks.corpus import EXERCISES, define_function, run_hidden_check, run_visible_check

LOOP = """
{before}
def run_kmeans(points, centroids):
    centroids, labels = centroids.astype(float), None
    for _ in range({cap}):
        new = cdist(points, centroids).argmin(axis=1)
        if np.array_equal(new, labels):
            break
        labels = new
        for k in set(labels):
            centroids[k] = points[labels == k].mean(axis=0)
        {each_round}
    return centroids, labels
"""
PYPLOT = "import matplotlib; matplotlib.use('Agg'); import matplotlib.pyplot as plt\n"


def define_kmeans_loop(before="", each_round="pass", cap=10_000):
    return define_function("run_kmeans", LOOP.format(before=before, each_round=each_round, cap=cap))


@pytest.mark.parametrize(
    ("before", "each_round"),
    [
        ("import time", "time.sleep(60)"),
        ("from time import sleep", "print(centroids); sleep(60)"),
        (PYPLOT, "plt.figure(); plt.scatter(points[:, 0], points[:, 1], c=labels); plt.show()"),
        (PYPLOT, "fig, (a, b) = plt.subplots(1, 2); a.plot(points[:, 1]); plt.pause(60)"),
        (PYPLOT + "fig, ax = plt.subplots()", "ax.plot(points[:, 1]); fig.canvas.draw()"),
        (PYPLOT, "pd.DataFrame(points).plot.scatter(0, 1)"),
        pytest.param(
            "import seaborn as sns", "sns.scatterplot(x=points[:, 1])", marks=pytest.mark.slow
        ),
    ],
)
@pytest.mark.slow
def test_sleeping_plotting_and_printing_are_suppressed(before, each_round, capsys):
    function, sleep = define_kmeans_loop(before, each_round), time.sleep
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = pyplot.get_fignums() if pyplot else []
    assert run_visible_check("run_kmeans", function).passed
    assert run_hidden_check("run_kmeans", function, "seed").passed
    assert capsys.readouterr().out == "" and time.sleep is sleep
    if pyplot:
        assert pyplot.get_fignums() == figures and inspect.isfunction(pyplot.figure)
        assert not any(axes.lines for axes in pyplot.gcf().axes)
        pyplot.close("all")


def test_call_retries_with_unmocked_figures_and_closes_them():
    code = "def f():\n    a, b, c = plt.subplots(1, 3)[1]\n    plt.show()\n    return 7"
    assert call_function(define_function("f", PYPLOT + code), (), 60)["value"] == 7
    assert sys.modules["matplotlib.pyplot"].get_fignums() == []


def test_plotting_function_with_iteration_limit_fails():
    function = define_kmeans_loop(PYPLOT, "plt.plot(points[:, 1])", cap=100)
    assert run_visible_check("run_kmeans", function).mistake == "round-limit"


def test_student_function_using_thread_pool_is_accepted():
    code = (
        "from multiprocessing.pool import ThreadPool\n"
        "def assign_clusters(points, centroids):\n"
        "    with ThreadPool(2) as pool:\n"
        "        return pool.map(lambda z: squared_distances(z, centroids).argmin(), points)"
    )
    function = define_function("assign_clusters", code)
    assert run_visible_check("assign_clusters", function).passed
    assert run_hidden_check("assign_clusters", function, "seed").passed


@pytest.mark.parametrize(
    ("cap", "mistake"),
    [(100, "round-limit"), pytest.param(500, "round-limit", marks=pytest.mark.slow), (1000, None)],
)
@pytest.mark.parametrize("seconds_per_row", [0, 1e-4])
@pytest.mark.slow
def test_result_is_independent_of_execution_time(cap, mistake, seconds_per_row):
    """The caller simulates a slow function, and times out where a real one would."""
    function = define_kmeans_loop(each_round="rows.append(len(points))", cap=cap)

    def caller(args, seconds, options):
        function.__globals__["rows"] = rows = []
        call_result = call_function(function, args, 60, options)
        taken = sum(rows) * seconds_per_row
        return (
            call_result | {"seconds": taken} if taken < seconds else {"error": "ExecutionTimeout"}
        )

    exercise = EXERCISES["run_kmeans"]
    assert function_checks.evaluate_function(exercise, "all", caller).mistake == mistake
    hidden_mistake = function_checks.evaluate_function(exercise, "all", caller, "seed").mistake
    assert hidden_mistake == (mistake if cap == 100 else None)  # The longest run is not repeated.


def test_timed_out_case_fails_check():
    def caller(args, seconds, options):
        return (
            {"error": "ExecutionTimeout"}
            if len(args[0]) > 500
            else call_function(define_kmeans_loop(), args, 60, options)
        )

    assert not function_checks.evaluate_function(EXERCISES["run_kmeans"], "all", caller).passed


def test_nested_timeouts_share_one_watchdog_thread():
    call_function(int, (), 60)
    threads = threading.active_count()
    with timeout.enforce_timeout(600):
        call_result = call_function(
            define_function("f", "def f():\n    while True: pass"), (), 0.05
        )
    assert call_result["error"] == "ExecutionTimeout" and threading.active_count() <= threads


def test_call_function_seeds_and_restores_global_generators():
    def sample_random_numbers():
        return [random.random(), np.random.random()]

    python_state, numpy_state = random.getstate(), repr(np.random.get_state())
    values = [
        call_function(sample_random_numbers, (), 60, CallOptions(seed))["value"]
        for seed in (1, 1, 2)
    ]
    assert values[0] == values[1] == [random.Random(1).random(), np.random.RandomState(1).random()]
    assert set(values[2]).isdisjoint(values[0])
    assert (random.getstate(), repr(np.random.get_state())) == (python_state, numpy_state)


def test_function_using_global_generators_receives_repeatable_result():
    def mean_distance(points, centroids):
        return random.random() + np.random.random()

    assert len({run_visible_check("mean_distance", mean_distance).detail for _ in range(3)}) == 1


@pytest.mark.parametrize("shuffle", ["np.random.permutation(n)", "random.sample(range(n), n)"])
def test_split_indices_that_ignores_seed_fails(shuffle):
    code = (
        "import random\ndef split_indices(n, fractions, seed):\n"
        f"    return np.split(np.array({shuffle}), (np.cumsum(fractions)[:-1] * n).astype(int))"
    )
    function = define_function("split_indices", code)
    assert run_visible_check("split_indices", function, "basics").mistake == "seed-ignored"
    assert run_hidden_check("split_indices", function, "seed", "basics").mistake == "seed-ignored"
