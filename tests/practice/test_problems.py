from fractions import Fraction

import numpy as np
import pytest

from kmeans_lab import hand_problem
from kmeans_lab.practice.integer_kmeans import run_integer_kmeans
from kmeans_lab.practice.problems import MAX_CLUSTERS, MAX_POINTS


def run_exact_kmeans(problem):
    """Run an independent K-means in fractions, and return each (centroids, distances, labels)."""
    points, centroids = problem.points.tolist(), problem.centroids.tolist()
    run = []
    while len(run) < 2 or run[-1][2] != run[-2][2]:
        table = [[(p[0] - c[0]) ** 2 + (p[1] - c[1]) ** 2 for c in centroids] for p in points]
        labels = [min(range(len(row)), key=row.__getitem__) for row in table]
        run.append((centroids, table, labels))
        centroids = list(centroids)
        for k in set(labels):
            members = [p for p, label in zip(points, labels, strict=True) if label == k]
            centroids[k] = [Fraction(sum(c), len(members)) for c in zip(*members, strict=True)]
    return run


def assert_problem_invariants(problem, n_points=6, n_clusters=2, tie=False, empty_cluster=False):
    assert problem.points.shape == (n_points, 2) and problem.centroids.shape == (n_clusters, 2)
    positions = np.vstack([problem.points, problem.centroids])
    assert positions.dtype.kind == "i" and len(np.unique(positions, axis=0)) == len(positions)
    assert positions.min() >= 0 and positions.max() <= (9 if n_points == 6 else 30)
    run = run_exact_kmeans(problem)
    assert len(run) in (3, 4)
    assert run[0][2] != run[1][2]
    assert all(value.denominator == 1 for step in run for c in step[0] for value in c)
    assert any(row.count(min(row)) > 1 for step in run for row in step[1]) == tie
    assert any(len(set(step[2])) < n_clusters for step in run) == empty_cluster
    iterations = run_integer_kmeans(problem.points.tolist(), problem.centroids.tolist())
    assert [([list(c) for c in p.centroids], p.distances, p.labels) for p in iterations] == run


@pytest.mark.parametrize("count", [50, 1000])
@pytest.mark.slow
def test_problems_match_exact_arithmetic(count):
    problems = [hand_problem(seed) for seed in range(count)]
    for problem in problems:
        assert_problem_invariants(problem)
    assert len({(*p.points.flat, *p.centroids.flat) for p in problems}) == count


@pytest.mark.parametrize("size", [(3, 2), (6, 2), (7, 6), (10, 3)])
@pytest.mark.parametrize("tie", [False, True])
@pytest.mark.parametrize("empty_cluster", [False, True])
def test_ties_and_empty_clusters_occur_only_when_requested(size, tie, empty_cluster):
    problem = hand_problem(1, *size, tie=tie, empty_cluster=empty_cluster)
    assert_problem_invariants(problem, *size, tie, empty_cluster)


@pytest.mark.slow
@pytest.mark.parametrize("n_clusters", range(2, MAX_CLUSTERS + 1))
def test_hand_problem_accepts_minimum_and_maximum_sizes(n_clusters):
    for n_points in (n_clusters + 1, MAX_POINTS - 1, MAX_POINTS):
        assert_problem_invariants(hand_problem(0, n_points, n_clusters), n_points, n_clusters)


@pytest.mark.parametrize(
    ("arguments", "points", "centroids"),
    [
        ((0,), [[4, 5], [6, 1], [9, 2], [6, 7], [2, 9], [9, 3]], [[7, 4], [5, 3]]),
        ((2**70,), [[1, 0], [7, 4], [2, 3], [9, 6], [5, 5], [0, 0]], [[8, 4], [4, 5]]),
        (("week 3",), [[3, 5], [3, 9], [7, 0], [9, 0], [8, 3], [6, 7]], [[2, 6], [1, 3]]),
        (
            (5, 7, 3),
            [[5, 5], [9, 4], [6, 0], [5, 7], [6, 1], [3, 2], [7, 9]],
            [[9, 8], [4, 8], [5, 9]],
        ),
    ],
)
def test_hand_problem_is_deterministic(arguments, points, centroids):
    """Released assignments and printed quizzes depend on these."""
    problem = hand_problem(*arguments)
    assert (problem.points.tolist(), problem.centroids.tolist()) == (points, centroids)


def test_hand_problem_accepts_numpy_integers():
    assert hand_problem(np.int64(7), np.int8(6), np.int32(2)) == hand_problem(7)
    assert hand_problem(7) != hand_problem(-7)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((None,), "seed must be"),
        ((0.5,), "seed must be"),
        ((0, 6, 1), "n_clusters .* from 2 to 6"),
        ((0, 20, 7), "n_clusters .* from 2 to 6"),
        ((0, 3, 3), "n_points .* from 4 to 20"),
        ((0, 10**9), "n_points .* from 3 to 20"),
        ((0, 6.5), "n_points must be a whole number"),
    ],
)
def test_hand_problem_rejects_invalid_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        hand_problem(*arguments)
