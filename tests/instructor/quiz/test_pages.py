import re
from itertools import pairwise

import pytest

from kmeans_lab import trace_kmeans
from kmeans_lab.instructor.quiz.answer_key import compute_mistake_answers
from kmeans_lab.instructor.quiz.sheets import generate_sheets
from tests.instructor.helpers import read_all_files, run_cli
from tests.jupyterlab_driver import open_offline_page
from tests.practice.test_worksheet import SOLUTION


def extract_integers(text):
    return [int(number) for number in re.findall(r"\d+", text)]


@pytest.fixture(scope="module")
def quiz_directory(tmp_path_factory):
    output_directory = tmp_path_factory.mktemp("quiz")
    run_cli("quiz", output_directory, "--copies", 5, "--seed", 1)
    return output_directory


def test_quiz_sheets_are_distinct_and_have_equal_difficulty():
    sheets = generate_sheets(7, 20)
    assert len({frozenset(sheet.points) for sheet in sheets}) == 20
    for sheet in sheets:
        first, second, _ = sheet.iterations
        assert (
            sum(first.labels) == sum(second.labels) == 3
            and len(sheet.list_reassigned_points(1)) == 2
        )
        assert 450 <= sum(map(sum, first.distances + second.distances)) <= 650
    assert all(a.inertia != b.inertia for a, b in pairwise(sheets))
    assert [s.points for s in generate_sheets(7, 3)] == [s.points for s in sheets[:3]]


def test_answer_key_lists_answers_produced_by_known_mistakes():
    assert compute_mistake_answers(SOLUTION) == {
        "Q1, point A:": {
            "Manhattan": "4, 3",
            "no square": "−2, 1",
            "added, then squared": "4, 1",
            "root taken": "3.16, 2.24",
        },
        "Q2:": {
            "divided by K": "(12, 6) (6, 7.5)",
            "old centroid averaged in": "(7.75, 4) (4.25, 4.5)",
            "divided by n": "(4, 2) (2, 2.5)",
        },
        "Q3:": {"old centroids": "1 1 0 0 1 0"},
    }


@pytest.mark.slow
def test_rendered_answer_key_matches_rendered_sheets(quiz_directory, browser):
    with open_offline_page(browser) as page:
        page.goto((quiz_directory / "quiz.html").as_uri())
        sheets = page.locator("section").all_inner_texts()
        page.goto((quiz_directory / "key.html").as_uri())
        keys = page.locator("tbody").all_inner_texts()
        assert page.blocked == []
    assert len(sheets) == len(keys) == 5
    for sheet, key in zip(sheets, keys, strict=True):
        *points, first, second = [
            extract_integers(pair) for pair in re.findall(r"\(.*?\)", sheet)[:8]
        ]
        steps = trace_kmeans(points, init=[first, second]).steps
        expected = extract_integers(re.search(r"Sheet \d+", sheet)[0])
        for assign, update in (steps[1:3], steps[3:5]):
            for x, y in points:
                expected += [(x - cx) ** 2 + (y - cy) ** 2 for cx, cy in assign.centroids]
            expected += [*assign.labels, *update.centroids.flat]
        assert extract_integers(key.split("Q1")[0]) == [*expected, steps[-1].inertia]


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("name", ["quiz.html", "solutions.html"])
@pytest.mark.slow
def test_each_sheet_prints_on_one_page(quiz_directory, browser, name, paper):
    with open_offline_page(browser) as page:
        page.goto((quiz_directory / name).as_uri())
        assert len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) == 5


def test_quiz_never_overwrites_existing_files(tmp_path):
    output = run_cli("quiz", tmp_path, "--copies", 2)
    seed, before = int(output.split("--seed ")[1].strip(".\n")), read_all_files(tmp_path)
    assert str(seed) not in (tmp_path / "quiz.html").read_text(encoding="utf-8")
    for options in (["--copies", 2], ["--copies", 3, "--seed", seed]):
        assert "nothing was written" in run_cli("quiz", tmp_path, *options, fails=True)
        assert read_all_files(tmp_path) == before

    (tmp_path / "key.html").unlink()
    run_cli("quiz", tmp_path, "--copies", 2, fails=True)
    assert not (tmp_path / "key.html").exists()
    run_cli("quiz", tmp_path, "--copies", 2, "--seed", seed)
    assert read_all_files(tmp_path) == before


@pytest.mark.parametrize("copies", [0, -1, 10**6])
def test_quiz_rejects_out_of_range_copies(tmp_path, copies):
    assert "from 1 to 2,000" in run_cli("quiz", tmp_path, "--copies", copies, fails=True)
    assert read_all_files(tmp_path) == {}
