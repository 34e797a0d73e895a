import numpy as np
import pandas as pd
import pytest

from kmeans_lab import (
    closest_centroid_index,
    datasets,
    explain_assignment,
    explain_update,
    squared_distances,
)

X, INITIAL_CENTROIDS = datasets.blobs(), np.array([[-4, -10], [-4, -8], [-10, -10]])


def test_distances_match_lesson_example():
    assert X[0] == pytest.approx([-6.92324165, -10.66953197])
    assert squared_distances(X[20], INITIAL_CENTROIDS) == pytest.approx(
        [82.86912819, 61.28185375, 41.14669297]
    )
    assert closest_centroid_index(X[20], INITIAL_CENTROIDS) == 2
    assert explain_assignment(X[20], INITIAL_CENTROIDS)["closest"].tolist() == [False, False, True]


def test_dataframe_apply_matches_lesson_labels():
    df = pd.DataFrame(X, columns=["x", "y"])
    labels = df.apply(lambda row: closest_centroid_index(row, INITIAL_CENTROIDS), axis=1)
    assert labels[:5].tolist() == [0, 2, 2, 1, 1] and labels[495:].tolist() == [1, 1, 2, 2, 1]
    table = explain_update(df, labels, INITIAL_CENTROIDS)
    assert table["points"].tolist() == [9, 326, 165]
    assert np.allclose(table[["new x", "new y"]], df.groupby(labels).mean())


@pytest.mark.parametrize("dtype", ["uint8", "int8", "float16", "Int64", "Float32", object])
def test_squared_distances_does_not_overflow_for_any_dtype(dtype):
    z, centroids = pd.Series([0, 120], dtype=dtype), pd.DataFrame([[120, 0], [1, 100]], dtype=dtype)
    assert squared_distances(z, centroids).tolist() == [28_800, 401]


def test_closest_centroid_index_breaks_ties_by_lowest_index():
    assert closest_centroid_index([0, 0], [[5, 5], [1, 0], [0, 1]]) == 1


@pytest.mark.parametrize("scale", [5e-324, 1e-170, 1, 1e139])
def test_closest_centroid_index_is_scale_invariant(scale):
    assert closest_centroid_index([0, 0], np.array([[5, 5], [2, 0], [0, 1]]) * scale) == 2


@pytest.mark.parametrize(
    ("z", "message"), [([1, 2, 3], "3 coordinates"), (X, "one point"), (["a", "b"], "text")]
)
def test_squared_distances_rejects_invalid_point(z, message):
    with pytest.raises(ValueError, match=message):
        squared_distances(z, INITIAL_CENTROIDS)
