from types import SimpleNamespace

import altair as alt
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans

from kmeans_lab import charts, check_result, datasets, trace_kmeans
from kmeans_lab.checks import CheckFailed
from kmeans_lab.checks.variable_checks import serialize_variable
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.reference import mean_distance, monthly_cost


def get_mistake(*args, **values):
    try:
        check_result(*args, **values)
    except CheckFailed as failure:
        return failure.verdict.mistake
    return None


@pytest.fixture(scope="module", params=[1, 2])
def split(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("rides") / "rides.csv"
    datasets.taxi_rides()[:6000].to_csv(path, index=False)
    rides = datasets.taxi_rides(path).to_numpy()
    train_rows, test_rows = np.split(np.random.default_rng(request.param).permutation(6000), [4800])
    rows = {"train_rows": train_rows, "test_rows": pd.Series(test_rows)}
    return SimpleNamespace(
        rides=rides, train=rides[train_rows], test=rides[test_rows], rows=rows, path=path,
        diagnose_variables=lambda name, **values: get_mistake(name, path, **values, **rows),
    )  # fmt: skip


def run_cluster_count_sweep(fit, diagnose_variables, ks=range(1, 26)):
    lots = {k: KMeans(k, random_state=k).fit(fit).cluster_centers_ for k in ks}
    return {
        "lots_by_k": lots,
        "cost_by_k": {
            k: monthly_cost(diagnose_variables, lots[k], 10_000, 100_000, 3) for k in lots
        },
    }


def test_data_split_check_reports_mistakes(split):
    train, test = split.rows["train_rows"], split.rows["test_rows"]
    splits = {
        None: (train.tolist(), test),
        "parts-overlap": (train, train[:1200]),
        "rows-lost": (train, test[:-5]),
        "part-sizes": (test, train),
        "not-attempted": (range(4800), range(4800, 6000)),
    }
    for name, (first, second) in splits.items():
        assert get_mistake("two-way split", split.path, train_rows=first, test_rows=second) == name


def test_lot_and_risk_checks_report_mistakes(split):
    trace = trace_kmeans(split.train, 10)
    lots = trace.centroids
    assert split.diagnose_variables("lots", lots=lots) is None
    assert split.diagnose_variables("lots", lots=trace.steps[4].centroids) == "not-converged"
    assert (
        split.diagnose_variables("lots", lots=trace_kmeans(split.test, 10).centroids)
        == "fitted-on-other-rides"
    )
    assert split.diagnose_variables("lots", lots=(lots, trace.labels)) == "wrong-shape"
    assert (
        split.diagnose_variables(
            "train risk", lots=lots, train_risk=mean_distance(split.train, lots)
        )
        is None
    )
    assert (
        split.diagnose_variables("test risk", lots=lots, test_risk=mean_distance(split.train, lots))
        == "wrong-set"
    )
    assert (
        split.diagnose_variables("train risk", lots=lots, train_risk=trace.inertia / 4800)
        == "squared-distance"
    )


@pytest.mark.slow
def test_k_search_check_reports_mistakes(split):
    expected = run_cluster_count_sweep(split.train, split.train)
    lots, costs = expected.values()
    assert split.diagnose_variables("search", **expected) is None
    assert (
        split.diagnose_variables("search", **run_cluster_count_sweep(split.rides, split.train))
        == "fitted-on-other-rides"
    )
    leaky = run_cluster_count_sweep(np.vstack([split.train, split.test[:5]]), split.train)
    assert split.diagnose_variables("search", **leaky) == "fitted-on-other-rides"
    assert (
        split.diagnose_variables("search", **run_cluster_count_sweep(split.train, split.test))
        == "wrong-set"
    )
    assert (
        split.diagnose_variables("search", lots_by_k=lots, cost_by_k=pd.Series(costs) / 1000)
        == "thousands"
    )
    best = min(costs, key=costs.get)
    assert (
        split.diagnose_variables("choice of K", best_k=best, best_lots=lots[best], **expected)
        is None
    )
    assert (
        split.diagnose_variables(
            "choice of K", best_k=best - 1, best_lots=lots[best - 1], **expected
        )
        == "not-cheapest"
    )
    for fitted, expected in (
        (lots[best], None),
        (trace_kmeans(split.test, best).centroids, "fitted-on-other-rides"),
    ):
        assert (
            split.diagnose_variables(
                "test cost",
                best_lots=fitted,
                test_cost=monthly_cost(split.test, fitted, 10_000, 100_000, 3),
            )
            == expected
        )


def test_subsequent_checks_accept_incorrect_lot_count_or_k_range(split):
    lots = trace_kmeans(split.train, 8).centroids
    assert split.diagnose_variables("lots", lots=lots) == "wrong-shape"
    assert (
        split.diagnose_variables("test risk", lots=lots, test_risk=mean_distance(split.test, lots))
        is None
    )
    short = run_cluster_count_sweep(split.train, split.train, range(2, 25))
    lots, costs = short.values()
    assert split.diagnose_variables("search", **short) == "wrong-shape"
    best = min(costs, key=costs.get)
    assert (
        split.diagnose_variables("choice of K", best_k=best, best_lots=lots[best], **short) is None
    )
    table = pd.DataFrame({"K": list(costs), "total": list(costs.values())})
    chart = build_line_chart(
        table.eval("lots = 10_000 * K").eval("rides = total - lots"), color="variable"
    )
    assert get_mistake("cost chart", cost_chart=chart, cost_by_k=costs) is None


def test_k_search_accepts_extra_k_float32_and_integer_costs(split):
    lots, costs = run_cluster_count_sweep(
        split.train.astype("float32"), split.train, range(1, 28)
    ).values()
    whole = {k: int(cost) for k, cost in costs.items()}
    assert split.diagnose_variables("search", lots_by_k=lots, cost_by_k=whole) is None


BLOBS = datasets.example("blobs")
DF = pd.DataFrame(BLOBS.points, columns=["x", "y"]).assign(
    c=trace_kmeans(BLOBS.points, init=BLOBS.start).steps[1].labels
)
DOTS = alt.Chart(DF).mark_circle().encode(x="x", y="y", color="c:N")
CROSSES = alt.Chart(pd.DataFrame(BLOBS.start, columns=["x", "y"])).mark_point().encode(x="x", y="y")


@pytest.mark.parametrize(
    ("chart", "expected"),
    [
        (DOTS + CROSSES, None),
        (
            alt.layer(
                DOTS.encode(alt.X("x").scale(zero=False), color="c:O"), CROSSES
            ).interactive(),
            None,
        ),
        (
            alt.Chart(DF[::-1])
            .mark_point()
            .encode(alt.X(field="x", type="quantitative"), y="y:Q", fill="c:N")
            + CROSSES,
            None,
        ),
        (DOTS.encode(color=alt.value("grey")) + DOTS + CROSSES, None),
        (DOTS + alt.Chart(DF[20:21]).mark_point().encode(x="x", y="y") + CROSSES, None),
        (DOTS | CROSSES, "chart-layer"),
        (DOTS.encode(color="c") + CROSSES, "chart-colour"),
        (DOTS.encode(color=alt.value("red")) + CROSSES, "chart-colour"),
        (DOTS.encode(x="y", y="x") + CROSSES, "chart-data"),
        (charts.points(BLOBS.points, DF.c) + CROSSES, "borrowed-answer"),
        (None, "not-attempted"),
    ],
)
def test_first_chart_check_reports_mistakes(chart, expected):
    assert get_mistake("first chart", first_chart=chart) == expected


COSTS = (
    pd.DataFrame({"K": range(1, 26)})
    .eval("lots = 10 * K")
    .eval("rides = 650 / K**0.5")
    .eval("total = lots + rides")
)
MISSCALED = COSTS.eval("lots = 10 * lots").eval("rides = rides / 3")
DOLLARS = (COSTS * 1000).assign(K=COSTS.K)


def build_line_chart(table, **channel):
    return alt.Chart(table.melt("K")).mark_line().encode(x="K", y="value", **channel)


@pytest.mark.parametrize(
    ("chart", "expected"),
    [
        (build_line_chart(COSTS, color="variable"), None),
        (build_line_chart(COSTS, strokeDash="variable"), None),
        (build_line_chart(COSTS, color="variable").mark_line(point=True).encode(x="K:O"), None),
        (
            alt.layer(
                *(alt.Chart(COSTS).mark_line().encode(x="K", y=y) for y in COSTS.columns[1:])
            ),
            None,
        ),
        (
            alt.Chart(COSTS)
            .transform_fold(["lots", "rides", "total"])
            .mark_line()
            .encode(x="K", y="value:Q", color="key:N"),
            None,
        ),
        (build_line_chart(COSTS), "chart-data"),
        (build_line_chart(COSTS.eval("K = K - 1"), color="variable"), "chart-data"),
        (build_line_chart(COSTS.drop(columns="rides"), color="variable"), "chart-layer"),
        (build_line_chart(COSTS.eval("lots = 1000 * lots"), color="variable"), "mixed-units"),
        (build_line_chart(MISSCALED, color="variable"), "mixed-units"),
        (build_line_chart(MISSCALED, row="variable").resolve_scale(y="independent"), "mixed-units"),
        (build_line_chart(MISSCALED, color="variable").mark_line(aria=False), "mixed-units"),
        (build_line_chart(COSTS, color="variable").mark_line(aria=False), None),
        (build_line_chart(COSTS, row="variable").resolve_scale(y="independent"), None),
        (build_line_chart(COSTS, color="variable").mark_bar(), None),
        (build_line_chart(COSTS, color="variable").encode(alt.Y("value").scale(type="log")), None),
        (
            build_line_chart(DOLLARS, color="variable").encode(alt.Y("value").axis(format="$~s")),
            None,
        ),
        (
            build_line_chart(DOLLARS, color="variable").encode(
                alt.Y("value").title("Cost: dollars")
            ),
            None,
        ),
        ("<Figure>", "not-altair"),
    ],
)
def test_cost_chart_check_reports_mistakes(chart, expected):
    assert (
        get_mistake(
            "cost chart",
            cost_chart=chart,
            cost_by_k=dict(zip(COSTS.K, COSTS.total * 1000, strict=True)),
        )
        == expected
    )


def test_matplotlib_chart_is_diagnosed_as_not_altair():
    cell = "cost_chart = None\nplt.plot(ks, costs)"
    with pytest.raises(CheckFailed, match="not-altair"):
        exec(
            'check_result("cost chart", cost_chart=None)',
            {"check_result": check_result, "_i": cell},
        )


def test_cost_check_uses_notebook_prices(split):
    prices = {"lot_cost": 25_000, "rides_per_month": 40_000, "cost_per_km": 2.5}
    lots = trace_kmeans(split.train, 5).centroids
    values = {
        "best_lots": lots,
        "test_cost": monthly_cost(split.test, lots, **prices),
        **split.rows,
    }
    notebook = {"check_result": check_result, "PRICES": prices, "path": split.path, "v": values}
    exec('check_result("test cost", path, **v)', notebook)
    serialized = {name: serialize_variable(value) for name, value in values.items()}
    for constants, expected in (({"PRICES": prices}, True), ({}, False)):
        assert (
            Checker(split.path)
            .run_variable_check("test cost", split.path, serialized, constants, None)
            .passed
            == expected
        )


PENCIL_POINTS = [[0, 0], [2, 0], [4, 3], [8, 3], [9, 5], [7, 1]]
PENCIL_START = [[0, 1], [3, 1]]
FIRST = {
    "first_distances": [[1, 10], [5, 2], [20, 5], [68, 29], [97, 52], [49, 16]],
    "first_labels": [0, 1, 1, 1, 1, 1],
    "first_centroids": [[0, 0], [6, 2.4]],
}


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, None),
        ({"first_labels": None}, "not-attempted"),
        ({"first_distances": [[1, 4], [3, 2], [6, 3], [10, 7], [13, 10], [7, 4]]}, "manhattan"),
        ({"first_distances": np.sqrt(FIRST["first_distances"]).round(1)}, "root-taken"),
        ({"first_labels": [1, 2, 2, 2, 2, 2]}, "counts-from-one"),
        ({"first_centroids": [[0, 0], [15, 6]]}, "divided-by-k"),
        ({"first_centroids": [[0, 0.5], [5.5, 2.17]]}, "old-centroid-counted"),
        ({"first_centroids": [[0, 0], [6, 3.4]]}, "unexplained"),
    ],
)
def test_mistake_in_first_iteration_produces_matching_diagnosis(overrides, expected):
    assert get_mistake("first round", **FIRST | overrides) == expected


@pytest.mark.parametrize(
    ("first", "labels", "centroids", "expected"),
    [
        ([[0, 0], [6, 2.4]], [0, 0, 1, 1, 1, 1], [[1, 0], [7, 3]], None),
        (None, [0, 0, 1, 1, 1, 1], [[1, 0], [7, 3]], None),
        ([[0, 0], [9, 3]], [0, 0, 0, 1, 1, 1], [[2, 1], [8, 3]], None),  # Charged in round one.
        ([[0, 0], [6, 2.4]], [0, 1, 1, 1, 1, 1], [[0, 0], [6, 2.4]], "old-centroids-used"),
        (PENCIL_START, [0, 1, 1, 1, 1, 1], [[0, 0], [6, 2.4]], "old-centroids-used"),
    ],
)
def test_mistake_in_second_iteration_produces_matching_diagnosis(
    first, labels, centroids, expected
):
    values = {"first_centroids": first, "second_labels": labels, "second_centroids": centroids}
    assert get_mistake("second round", **values) == expected
