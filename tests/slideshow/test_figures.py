"""The worked examples' arithmetic."""

import re

import pytest

from kmeans_lab.slideshow import figures

POINTS, CENTROIDS = [[4, 3], [6, -1], [1, 5]], [[1, 7], [7, 1], [50, 50]]


@pytest.fixture
def outputs(monkeypatch):
    displayed = []
    monkeypatch.setattr(figures, "display", displayed.append)
    return displayed


def extract_text(html):
    return " ".join(re.sub(r"<[^>]*>", "", html.data).split())


def test_show_assignment_sums_squares_and_selects_the_nearest_centroid(outputs):
    figures.show_assignment(POINTS, CENTROIDS, 0)
    text = extract_text(outputs[1])
    assert "(1 − 4)² + (7 − 3)² = 25" in text and "(7 − 4)² + (1 − 3)² = 13" in text
    assert text.endswith("centroid 1.")


def test_show_update_averages_the_points_of_one_cluster(outputs):
    figures.show_update(POINTS, CENTROIDS, 1)
    text = extract_text(outputs[1])
    assert "(4 + 6) ÷ 2 = 5" in text and text.endswith("(5, 1).")


def test_show_update_rejects_an_empty_cluster():
    with pytest.raises(ValueError, match="got 2"):
        figures.show_update(POINTS, CENTROIDS, 2)
