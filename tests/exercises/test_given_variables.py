"""A check reports overwritten or stale data before it blames the answer."""

import numpy as np
import pytest

from kmeans_lab import check_result, datasets, trace_kmeans
from kmeans_lab.checks import CheckFailed

SPLIT = 'check_result("two-way split", path, train_rows=train_rows, test_rows=test_rows)'
LOTS = 'check_result("lots", path, lots=lots, train_rows=train_rows, test_rows=test_rows)'
SPLIT_RIDES = "train_rows, test_rows = np.split(rng.permutation(len(rides)), [len(rides) * 4 // 5])"
SELECT_ROWS = "train, test = rides[train_rows], rides[test_rows]"
FIT_LOTS = "lots = trace_kmeans(train, 10).centroids"


@pytest.fixture(scope="module")
def rides_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rides") / "rides.csv"
    datasets.taxi_rides()[:1000].to_csv(path, index=False)
    return path


def run_cells(*cells, **variables):
    """Return the result of the check that fails, or None."""
    namespace = {"np": np, "check_result": check_result, "trace_kmeans": trace_kmeans, **variables}
    try:
        exec("\n".join(cells), namespace | {"rng": np.random.default_rng(0)})
    except CheckFailed as failure:
        return failure.verdict
    return None


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ([SPLIT_RIDES, SELECT_ROWS, FIT_LOTS, SPLIT, LOTS], None),
        (["rides = np.arange(25.0)", SPLIT_RIDES, SPLIT], "data-overwritten"),
        ([SPLIT_RIDES, "rides = np.arange(25.0)", SPLIT], None),
        (["rides /= 2", SPLIT_RIDES, SELECT_ROWS, FIT_LOTS, LOTS], "data-overwritten"),
        ([SPLIT_RIDES, SELECT_ROWS, SPLIT_RIDES, FIT_LOTS, LOTS], "stale-variable"),
        ([SPLIT_RIDES, SELECT_ROWS, SPLIT_RIDES, "test_rows = test_rows[1:]", SPLIT], "rows-lost"),
        ([SPLIT_RIDES, SELECT_ROWS, "lots = train[:10]", LOTS], "not-converged"),
    ],
)
def test_taxi_check_reports_predefined_variable_first(rides_file, cells, expected):
    rides = datasets.taxi_rides(rides_file).to_numpy().copy()
    result = run_cells(*cells, rides=rides, path=rides_file)
    assert (result and result.mistake) == expected


def test_missing_answer_message_reports_overwritten_rides_variable_first(rides_file):
    result = run_cells("train_rows = test_rows = None", SPLIT, rides=[1, 2], path=rides_file)
    assert result.mistake == "not-attempted" and result.detail.startswith("`rides`")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("pass", None), ("z = X[-1]", "data-overwritten"), ("start = X[:3]", "data-overwritten")],
)
def test_single_point_check_reports_overwritten_variable(cell, expected):
    blobs = datasets.example("blobs")
    result = run_cells(
        cell,
        "sums = ((start - z) ** 2).sum(axis=1)",
        'check_result("one point", sums=sums, winner=sums.argmin())',
        X=blobs.points,
        start=blobs.start,
        z=blobs.points[20],
    )
    assert (result and result.mistake) == expected
