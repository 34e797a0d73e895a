"""Write known mistakes into a student's code, alone and in pairs. No other one may be named."""

import random
from itertools import combinations

import pytest

from kmeans_lab.checks.results import UNEXPLAINED
from tests.checks.corpus import define_function, run_visible_check

QUICK_PAIR_COUNT = 8  # For each function.
# These describe the result or the exception, and claim no cause.
SYMPTOMS = {UNEXPLAINED, "wrong-shape", "shape-mismatch"}
TEMPLATES = {
    "assign_clusters": """
def assign_clusters(points, centroids):
    labels = []
    for point in points:
        best, best_distance = 0, np.inf
        for k in range({count}):
            gaps = (point - centroids[k]){columns}
            distance = {sign}{distance}
            if distance {comparison} best_distance:
                best, best_distance = k, distance
        labels.append(best{offset})
    {indent}return np.array(labels)
""",
    "update_centroids": """
def update_centroids(points, labels, centroids):
    result = {result}
    for k in range({count}):
        members = {members}
        if {guard}:
            result[k] = {centre}
    {indent}return result{rounding}
""",
    "mean_distance": """
def mean_distance(points, centroids):
    distances = []
    for point in {rows}:
        distances.append({select}([{root}({distance}) for gaps in
            [point - centroids[k] for k in range({count})]]))
    {indent}return {average}(distances){rounding}
""",
    "run_kmeans": """
def run_kmeans(points, initial_centroids):
    centroids, old = initial_centroids.astype(float), None
    for _ in range({limit}):
        gaps = points[:, None] - {source}
        labels = ({distance_table}).{choice}(axis=1)
        if old is not None and {stop}:
            break
        old = labels
        for k in range({count}):
            members = points[labels == k]
            if {guard}:
                centroids[k] = {centre}
    {indent}return {pair}
""",
}
CORRECT_PARTS = {
    "count": "len(centroids)", "columns": "", "sign": "", "distance": "(gaps**2).sum()",
    "comparison": "<", "offset": "", "indent": "", "result": "centroids.astype(float)",
    "members": "points[labels == k]", "guard": "len(members)", "centre": "members.mean(axis=0)",
    "rounding": "", "rows": "points", "select": "min", "root": "np.sqrt", "average": "np.mean",
    "limit": "600", "source": "centroids", "distance_table": "(gaps**2).sum(axis=2)",
    "choice": "argmin", "stop": "(labels == old).all()", "pair": "centroids, labels",
}  # fmt: skip
LOOP_EDITS = [
    ("k-from-columns", "count", "centroids.shape[1]"),
    ("fixed-k", "count", "3"),
]
CENTRE_EDITS = [
    ("median-for-mean", "centre", "np.median(members, axis=0)"),
    ("mean-without-axis", "centre", "members.mean()"),
    ("not-divided", "centre", "members.sum(axis=0)"),
    ("divided-by-all", "centre", "members.sum(axis=0) / len(points)"),
    ("empty-nan", "guard", "True"),
]
# Each edit is a mistake's name, a part of the template, and that part's wrong code.
EDITS = {
    "assign_clusters": [
        *LOOP_EDITS,
        ("return-in-loop", "indent", "    "),
        ("one-column", "columns", "[:1]"),
        ("farthest", "sign", "-"),
        ("manhattan", "distance", "abs(gaps).sum()"),
        ("summed-before-squaring", "distance", "gaps.sum() ** 2"),
        ("ties-to-last", "comparison", "<="),
        ("counts-from-one", "offset", " + 1"),
    ],
    "update_centroids": [
        *LOOP_EDITS,
        *CENTRE_EDITS,
        ("return-in-loop", "indent", "    "),
        ("integer-truncation", "result", "centroids.copy()"),
        ("empty-moved", "result", "np.zeros(centroids.shape)"),
        ("repeats-removed", "members", "np.unique(points[labels == k], axis=0)"),
        ("lost-precision", "rounding", ".round(2)"),
    ],
    "mean_distance": [
        *LOOP_EDITS,
        ("return-in-loop", "indent", "    "),
        ("squared-distance", "root", "float"),
        ("farthest", "select", "max"),
        ("all-centroids", "select", "np.mean"),
        ("sum-for-mean", "average", "np.sum"),
        ("median-distance", "average", "np.median"),
        ("repeats-removed", "rows", "np.unique(points, axis=0)"),
        ("lost-precision", "rounding", ".round(2)"),
    ],
    "run_kmeans": [
        *LOOP_EDITS,
        *CENTRE_EDITS,
        ("stops-at-once", "indent", "    "),
        ("round-limit", "limit", "10"),
        ("start-reused", "source", "initial_centroids"),
        ("manhattan", "distance_table", "abs(gaps).sum(axis=2)"),
        ("stops-at-once", "stop", "(labels == old).any()"),
        ("swapped-results", "pair", "labels, centroids"),
    ],
}


def diagnose_edits(name, *edits):
    code = TEMPLATES[name].format_map(CORRECT_PARTS | {part: text for _, part, text in edits})
    return run_visible_check(name, define_function(name, code)).mistake


def list_mistake_pairs(name):
    pairs = [(a, b) for a, b in combinations(EDITS[name], 2) if a[1] != b[1]]
    random.Random(name).shuffle(pairs)
    return pairs


def find_incorrect_hints(name, pairs):
    results = {pair: diagnose_edits(name, *pair) for pair in pairs}
    return {
        (a, b): named for (a, b), named in results.items() if named not in {a[0], b[0], *SYMPTOMS}
    }


@pytest.mark.parametrize("name", EDITS)
@pytest.mark.slow
def test_single_injected_mistake_produces_matching_diagnosis(name):
    results = {edit: diagnose_edits(name, edit) for edit in EDITS[name]}
    assert {edit: named for edit, named in results.items() if named != edit[0]} == {}


@pytest.mark.parametrize("name", EDITS)
def test_sampled_mistake_pairs_produce_no_unrelated_diagnosis(name):
    assert find_incorrect_hints(name, list_mistake_pairs(name)[:QUICK_PAIR_COUNT]) == {}


@pytest.mark.slow
@pytest.mark.parametrize("name", EDITS)
def test_remaining_mistake_pairs_produce_no_unrelated_diagnosis(name):
    assert find_incorrect_hints(name, list_mistake_pairs(name)[QUICK_PAIR_COUNT:]) == {}


def test_unused_parameter_hint_reports_parameter():
    code = "def mean_distance(points, centroids, extra=0):\n    return abs(points).mean()"
    result = run_visible_check("mean_distance", define_function("mean_distance", code))
    assert result.mistake == "unused-parameter" and "`centroids`" in result.hint
