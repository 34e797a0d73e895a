import ast
import json
import random
import tarfile
from pathlib import Path

import pytest

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.notebook.syntax import find_bound_names
from kmeans_lab.instructor.similarity import SOLUTION, build_similarity_notes, detection
from kmeans_lab.instructor.similarity.ngrams import Passage, build_document
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files
from tests.instructor.submissions import COPIES, COPY_OF, INDEPENDENT

WRITTEN_GRADE_ID = "three_for_four"


@pytest.fixture(scope="module")
def assignments(new_course, tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("matches"))
    return {name: load_assignment(course, name) for name in ("blobs", "taxi")}


@pytest.fixture
def find_pairs(assignments):
    def find_matched_pairs(answers, name="blobs"):
        solutions = detection.load_solution_segments(assignments[name])
        is_code = {passage.grade_id: passage.is_code for passage in solutions[0]}
        passages = {
            student: [
                Passage(grade_id, text, is_code.get(grade_id, True))
                for grade_id, text in student_answers.items()
            ]
            for student, student_answers in answers.items()
        }
        given = detection.list_handout_segments(assignments[name])
        matches = detection.find_similarity_matches(passages, solutions, given)
        return {tuple(sorted([match.student, match.other])) for match in matches}

    return find_matched_pairs


def obfuscate_code(code):
    """Rename every variable, and add comments, a docstring and printing."""
    tree = ast.parse(code)
    names = find_bound_names(ast.walk(tree)) | {
        n.arg for n in ast.walk(tree) if isinstance(n, ast.arg)
    }
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id in names:
            node.id = f"my_{node.id[::-1]}"
        elif isinstance(node, ast.arg):
            node.arg, node.annotation = f"my_{node.arg[::-1]}", None
        elif isinstance(node, ast.FunctionDef):
            node.body[:0] = ast.parse("'All my own work.'\nprint('here')").body
    return ast.unparse(tree).replace("\n", "  # Mine.\n")


def get_solution_code(assignment):
    return {
        p.grade_id: p.text for p in detection.load_solution_segments(assignment)[0] if p.is_code
    }


def test_obfuscated_copies_match_without_false_positives(find_pairs):
    assert find_pairs(INDEPENDENT) == set()
    assert find_pairs(INDEPENDENT | COPIES) == set(COPY_OF.items())


def test_ngrams_are_invariant_to_obfuscation(assignments):
    for code in get_solution_code(assignments["taxi"]).values():
        plain, obfuscated = (
            build_document([Passage("", text, True)]) for text in (code, obfuscate_code(code))
        )
        assert plain.code and plain.code == obfuscated.code


@pytest.mark.parametrize("size", [2, 3, 5, 12])
def test_similarity_check_has_no_false_positives_or_negatives_for_few_submissions(find_pairs, size):
    generator = random.Random(size)
    # The written answer of s001 is close to the model answer, and a tiny class lets that show.
    names = sorted(set(INDEPENDENT) - {"s001", "s014"})
    for _ in range(10):
        independent = {name: INDEPENDENT[name] for name in generator.sample(names, size)}
        assert find_pairs(independent) == set()
        independent = dict(list(independent.items())[2:])
        assert find_pairs(independent | {"s014": INDEPENDENT["s014"], "c01": COPIES["c01"]}) == {
            ("c01", "s014")
        }


def test_short_common_or_empty_answers_do_not_match(find_pairs):
    generator = random.Random(0)
    approaches = generator.sample(list(INDEPENDENT.values()), 4)
    common_approaches = {
        name: {grade_id: generator.choice(approaches)[grade_id] for grade_id in student_answers}
        | {WRITTEN_GRADE_ID: student_answers[WRITTEN_GRADE_ID]}
        for name, student_answers in INDEPENDENT.items()
    }
    assert find_pairs(common_approaches) == set()
    assert (
        find_pairs(
            {
                name: student_answers | {WRITTEN_GRADE_ID: ""}
                for name, student_answers in INDEPENDENT.items()
            }
        )
        == set()
    )
    short = {WRITTEN_GRADE_ID: "Two of the blobs have to share one centroid."}
    assert (
        find_pairs(INDEPENDENT | {"a": short, "b": short, "c": {}, "d": {WRITTEN_GRADE_ID: "?"}})
        == set()
    )
    assert find_pairs({}) == set()


def test_padded_copy_is_reported_as_similarity_match(find_pairs):
    padding = {
        f"more {n}": student_answers["run_kmeans"]
        for n, student_answers in enumerate(COPIES.values())
    }
    padded = INDEPENDENT["s030"] | dict(list(padding.items())[:4])
    assert ("copy", "s030") in find_pairs(INDEPENDENT | {"copy": padded})


def test_every_member_of_identical_group_is_matched(find_pairs):
    group = {f"r{n}": INDEPENDENT["s014"] for n in range(20)}
    found = find_pairs(INDEPENDENT | group)
    assert {name for pair in found for name in pair} == {"s014", *group}
    assert len(found) <= 21 * detection.MAX_MATCHES_PER_STUDENT


@pytest.mark.parametrize("name", ["blobs", "taxi"])
@pytest.mark.parametrize("count", [1, 30])
def test_solution_copy_is_reported_as_similarity_match_regardless_of_copy_count(
    assignments, find_pairs, name, count
):
    copied = {
        grade_id: obfuscate_code(code)
        for grade_id, code in get_solution_code(assignments[name]).items()
    }
    found = find_pairs({f"a{n}": copied for n in range(count)}, name=name)
    assert found == {(f"a{n}", SOLUTION) for n in range(count)}


def test_partial_solution_copy_matches_but_independent_submission_does_not(assignments, find_pairs):
    code = get_solution_code(assignments["blobs"])
    copied = {grade_id: text for grade_id, text in code.items() if grade_id in INDEPENDENT["s041"]}
    others = {name: INDEPENDENT[name] for name in ("s041", "s020", "s021", "s022")}
    assert find_pairs(others | {"a": copied}) == {("a", SOLUTION)}


@pytest.mark.parametrize("name", ["blobs", "taxi"])
def test_copy_of_first_release_solution_is_reported_as_similarity_match(find_pairs, name):
    with tarfile.open(Path(__file__).parents[1] / "stored/format1.tar.xz") as archive:
        cells = json.load(archive.extractfile(f"course/source/{name}/{name}.ipynb"))["cells"]
    copied = {
        f"cell {n}": obfuscate_code("".join(cell["source"]))
        for n, cell in enumerate(cells)
        if cell["cell_type"] == "code" and cell["metadata"].get("nbgrader", {}).get("solution")
    }
    assert find_pairs({"a": copied}, name=name) == {("a", SOLUTION)}


def test_identical_short_taxi_cells_do_not_match(assignments, find_pairs):
    code = get_solution_code(assignments["taxi"])
    short = {grade_id: text for grade_id, text in code.items() if "def " not in text}
    answers = {
        name: short
        | {grade_id: text for grade_id, text in student_answers.items() if "def " in text}
        for name, student_answers in INDEPENDENT.items()
    }
    assert find_pairs(answers, name="taxi") == set()


@pytest.mark.slow
def test_matches_are_reported_and_cached_without_changing_scores(course, tmp_path, monkeypatch):
    def grade_answers(answers):
        files = {f"{name}.ipynb": SubmissionBuilder(course) for name in answers}
        for work, student_answers in zip(files.values(), answers.values(), strict=True):
            for grade_id, text in student_answers.items():
                work.set_source(grade_id, text)
        run_cli("grade", course.root, "blobs", write_files(tmp_path / "in", files))
        return read_grades(course)

    tail = " <script>x</script>"
    original, copy = (
        INDEPENDENT["s014"],
        COPIES["c01"] | {WRITTEN_GRADE_ID: COPIES["c01"][WRITTEN_GRADE_ID] + tail},
    )
    alone = grade_answers({"ann": original})["ann"]
    rows = grade_answers({"bob": copy, "cy": {}})
    assert "bob" in rows["ann"]["note"] and "ann" in rows["bob"]["note"]
    assert "solution" in rows["cy"]["note"] and "public" not in rows["cy"]["note"]
    assert rows["ann"] | {"note": ""} == alone | {"note": ""}
    report = (course.root / "grades/blobs.html").read_text(encoding="utf-8")
    assert "<mark>" in report and "<script>x" not in report
    feedback = course.get_directory("feedback", "blobs", "ann") / "blobs.html"
    assert "Resembles" not in feedback.read_text(encoding="utf-8")
    monkeypatch.delattr(
        detection, "find_similarity_matches"
    )  # Nothing has changed, so nothing is compared.
    assert set(
        build_similarity_notes(detection.find_similar_submissions(load_assignment(course, "blobs")))
    ) == set(rows)
    monkeypatch.undo()
    (course.get_directory("autograded", "blobs", "cy") / "blobs.ipynb").write_bytes(b"{")
    assert set(
        build_similarity_notes(detection.find_similar_submissions(load_assignment(course, "blobs")))
    ) == {"ann", "bob"}
