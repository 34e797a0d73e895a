"""The checks of palette and wine, as a course and as a handout has them."""

import json
import os
import random
import tomllib
from dataclasses import replace
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import load_sample_image, load_wine
from sklearn.metrics import silhouette_score
from sklearn.preprocessing import scale

from kmeans_lab import charts, trace_kmeans
from kmeans_lab.checks.catalog import find_exercise
from kmeans_lab.checks.chart_marks import extract_chart_marks
from kmeans_lab.checks.function_checks import create_local_caller, evaluate_function
from kmeans_lab.checks.serialization import serialize_exercise
from kmeans_lab.checks.variable_checks import serialize_variable
from kmeans_lab.instructor.checker import Checker
from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.config import update_settings
from kmeans_lab.instructor.release.sources import OPTIONAL_ASSIGNMENTS, Rides, build_source_files
from tests.checks.corpus import define_function
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files
from tests.sandbox_support import get_sandbox_error

SEEDING = "init_kmeans_plus_plus"
ANSWERS = [
    pytest.param(
        path.stem,
        answer,
        id=f"{path.stem}/{answer['name']}",
        marks=[pytest.mark.slow] if path.stem == SEEDING else [],
    )
    for path in sorted((Path(__file__).parents[2] / "corpus/optional").glob("*/*.toml"))
    for answer in tomllib.loads(path.read_text(encoding="utf-8"))["answer"]
]


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    root = tmp_path_factory.mktemp("optional")
    for name in OPTIONAL_ASSIGNMENTS:
        write_files(root, build_source_files(name, Rides("rides.csv", "")))
    return Checker(root / "exercises")


@pytest.mark.parametrize(("name", "answer"), ANSWERS)
@pytest.mark.slow
def test_visible_check_produces_labelled_hint(checker, name, answer):
    caller = create_local_caller(define_function(name, answer["code"]))
    result = checker.run_visible_check(name, "all", caller)
    assert result.mistake == (None if answer["right"] else answer["hint"]), str(result)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "answer"), ANSWERS)
def test_hidden_check_result_matches_expected_label(checker, name, answer):
    caller = create_local_caller(define_function(name, answer["code"]))
    for number in range(int(os.environ.get("KMEANS_LAB_SEEDS", 1))):
        result = checker.run_hidden_check(name, "all", f"course {number}", caller)
        assert result.passed == answer["right"], number


def sample_rows_with_stdlib(points, n_clusters, seed, power=1, first_index=None):
    rng = random.Random(seed)
    weights = ((points[:, np.newaxis] - points) ** 2).sum(axis=2) ** power
    chosen = [rng.randrange(len(points)) if first_index is None else first_index]
    while len(chosen) < n_clusters:
        chosen += rng.choices(range(len(points)), weights[chosen].min(axis=0).tolist())
    return points[chosen]


@pytest.mark.slow
@pytest.mark.parametrize("first_number", range(0, 200, 20))
def test_seeding_check_returns_expected_verdict_for_200_course_seeds(checker, first_number):
    # Without mutants, no time goes to diagnosis.
    exercise = replace(find_exercise(SEEDING, checker.exercises_directory), mistakes=[])
    for number in range(first_number, first_number + 20):
        caller = create_local_caller(sample_rows_with_stdlib)
        assert evaluate_function(exercise, "all", caller, f"course {number}").passed, number
    wrong_answers = [
        lambda *args: sample_rows_with_stdlib(*args, power=0.5),
        lambda *args: sample_rows_with_stdlib(*args, first_index=0),
        lambda points, n_clusters, seed: sample_rows_with_stdlib(points, n_clusters, None),
    ]
    for answer in wrong_answers:
        caller = create_local_caller(answer)
        assert not evaluate_function(exercise, "basics", caller, f"course {first_number}").passed


@pytest.mark.parametrize(
    ("name", "module", "call"),
    [
        ("scale_columns", "sklearn.preprocessing", "StandardScaler().fit_transform(args[0])"),
        ("scale_columns", "scipy.stats", "zscore(args[0])"),
        ("compute_silhouette", "sklearn.metrics", "silhouette_score(*args)"),
        (SEEDING, "sklearn.cluster", "kmeans_plusplus(*args[:2], random_state=args[2])[0]"),
    ],
)
def test_library_implementation_is_reported_as_forbidden_call(checker, name, module, call):
    code = f"import {module}\ndef {name}(*args): return {module}.{call}"
    caller = create_local_caller(define_function(name, code))
    result = checker.run_visible_check(name, "all", caller)
    assert (result.mistake, result.review_reason) == ("borrowed-answer", "")


def test_handout_has_only_predicates_as_code(checker):
    exercise = find_exercise("quantize_image", checker.exercises_directory)
    serialized = serialize_exercise(exercise)
    assert [rule["predicate_name"] for rule in json.loads(serialized)["properties"]] == [
        "has_image_dtype"
    ]
    assert serialized.count("def ") == 1 and "argmin" not in serialized


def find_mistake(checker, name, **variables):
    values = {key: serialize_variable(value) for key, value in variables.items()}
    return checker.run_variable_check(name, Path(), values, {}, extract_chart_marks).mistake


def test_best_palette_check_reports_mistakes(checker):
    sample = load_sample_image("flower.jpg").reshape(-1, 3)[::670].astype(float)
    traces = sorted(
        (trace_kmeans(sample, 16, "k-means++", seed) for seed in range(10)),
        key=lambda trace: trace.inertia,
    )
    palettes, starts = [t.centroids for t in traces], [t.steps[0].centroids for t in traces]
    for submitted, best, expected in [
        (palettes, palettes[0], None),
        (palettes, None, "not-attempted"),
        (traces, palettes[0], "not-ten-palettes"),
        ([palettes[0]] * 10, palettes[0], "same-start"),
        (starts, starts[0], "palette-not-converged"),
        (palettes, 0, "not-a-restart"),
        (palettes, palettes[-1], "not-lowest-inertia"),
    ]:
        variables = {"palettes": submitted, "best_palette": best, "sample": sample}
        assert find_mistake(checker, "best_palette", **variables) == expected


@pytest.mark.parametrize(
    ("original", "quantized", "expected"),
    [
        (6_558_720, 1_093_504.0, None),
        (819_840, 1_093_504, "original-bits"),
        (6_558_720, 1_093_120, "palette-not-counted"),
        (6_558_720, "1093504", "quantized-bits"),
    ],
)
def test_bit_counts_check_reports_mistakes(checker, original, quantized, expected):
    variables = {"original_bits": original, "quantized_bits": quantized}
    assert find_mistake(checker, "bit_counts", **variables) == expected


def search_cluster_count(points):
    models = {k: KMeans(k, n_init=10, random_state=5).fit(points) for k in range(1, 9)}
    return {
        "labels_by_k": {k: model.labels_ for k, model in models.items()},
        "inertia_by_k": {k: model.inertia_ for k, model in models.items()},
    }


def test_wine_result_checks_report_mistakes(checker):
    raw = load_wine().data
    scaled = scale(raw)
    correct = {"scaled": scaled, **search_cluster_count(scaled), "best_k": 3}
    labels = correct["labels_by_k"]
    correct["silhouette_by_k"], raw_silhouettes = (
        {k: silhouette_score(points, labels[k]) for k in range(2, 9)} for points in (scaled, raw)
    )
    for name, changes, expected in [
        ("inertia_by_k", {}, None),
        ("inertia_by_k", {"inertia_by_k": [1.0] * 8}, "k-range"),
        ("inertia_by_k", {"labels_by_k": dict.fromkeys(labels, labels[3])}, "not-k-clusters"),
        ("inertia_by_k", search_cluster_count(raw), "loose-clusters"),
        ("inertia_by_k", {"inertia_by_k": dict.fromkeys(labels, 1278)}, "inertia-mismatch"),
        ("best_k", {}, None),
        ("best_k", {"silhouette_by_k": {2: 0.3}}, "silhouette-range"),
        ("best_k", {"silhouette_by_k": raw_silhouettes}, "silhouette-mismatch"),
        ("best_k", {"best_k": 1}, "not-highest-silhouette"),
    ]:
        assert find_mistake(checker, name, **correct | changes) == expected


@pytest.mark.slow
def test_elbow_chart_check_reports_mistakes(checker):
    inertias = {1: 2314, 2: 1659, 3: 1278, 4: 1175, 5: 1101}
    table = pd.DataFrame(inertias.items(), columns=["K", "inertia"])
    line = alt.Chart(table).mark_line(point=True)
    for chart, expected in [
        (line.encode(x="K", y="inertia"), None),
        (line.encode(x="K:O", y=alt.Y("inertia").scale(type="log")), None),
        (line.encode(x="inertia", y="K"), "axes-swapped"),
        (line.encode(x="K", y="inertia:N"), "no-inertia-curve"),
        (alt.Chart(table[1:]).mark_line().encode(x="K", y="inertia"), "no-inertia-curve"),
        (charts.plot_inertia_by_k(inertias), "borrowed-answer"),
        (table, "not-altair"),
    ]:
        variables = {"elbow_chart": chart, "inertia_by_k": inertias}
        assert find_mistake(checker, "elbow_chart", **variables) == expected


@pytest.mark.slow
def test_chosen_and_added_assignments_are_graded_with_hints(tmp_path):
    root = tmp_path / "course"
    run_cli("init", root, "--assignments", "wine")
    update_settings(root, sandbox=not get_sandbox_error())
    run_cli("add", root, "palette")
    course = open_course(root)
    assert course.list_assignments() == ["palette", "wine"]
    for name, (old, new), expected_scores, hint in [
        (
            "palette",
            ("weights / weights.sum())", "weights**0.5 / (weights**0.5).sum())"),
            ["14", "9"],
            "squared distances.",
        ),
        ("wine", ("(len(own) - 1)", "len(own)"), ["13", "8"], "divide by m - 1"),
    ]:
        correct, wrong = SubmissionBuilder(course, name), SubmissionBuilder(course, name)
        for cell in wrong.cells:
            if cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = cell.source.replace(old, new)
        submissions = write_files(tmp_path / name, {"ann.ipynb": correct, "bo.ipynb": wrong})
        run_cli("grade", root, name, submissions)
        grades = read_grades(course, name)
        assert [grades[student]["score"] for student in ("ann", "bo")] == expected_scores
        assert hint in (root / f"grades/{name}.html").read_text(encoding="utf-8")
