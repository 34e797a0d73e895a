"""Find the suspiciously similar submissions in a class, with the evidence for each pair."""

import tomllib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nbgrader.utils import is_solution

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_json_checksum
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.json_files import read_json, write_json
from kmeans_lab.instructor.manual_grading.answers import load_autograded_cells
from kmeans_lab.instructor.manual_grading.questions import split_rubric
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell
from kmeans_lab.instructor.sanitize.written_answers import MISPLACED_ANSWER_NOTICE
from kmeans_lab.instructor.similarity.alignment import EvidenceRow, build_aligned_cell_pairs
from kmeans_lab.instructor.similarity.ngrams import Document, Passage, build_document
lazy from kmeans_lab.instructor.similarity.scoring import compute_similarity_matrix

SOLUTION = "solution"
CACHE_FILE = "copies.json"
EARLIER_SOLUTIONS_PATH = Path(__file__).with_name("earlier_solutions.toml")
MAX_MATCHES_PER_STUDENT = 3
"""Each student is paired with the closest few, so that a group of 30 is not 435 pairs."""
MIN_SOLUTION_OVERLAP, MIN_WHOLE_CELL_OVERLAP = 0.8, 0.6
"""The overlaps with the solution that match in any class: overall, or in identical cells."""
MIN_SOLUTION_NGRAMS = 80
"""A shorter solution than this is too easily matched by chance."""


@dataclass(frozen=True)
class SimilarityMatch:
    student: str
    other: str
    """Another student's id, or SOLUTION."""
    share: float
    """How much of the distinctive code, prose or whole the two have in common, from 0 to 1."""
    evidence: list[EvidenceRow]


@dataclass(frozen=True)
class _CachedMatches:
    cache_key: str
    matches: list[SimilarityMatch]


def find_similar_submissions(assignment: Assignment) -> list[SimilarityMatch]:
    """Return the matches among the graded submissions to `assignment`, most similar first."""
    students = assignment.course.list_students(assignment.name)
    handout_passages = list_handout_segments(assignment)
    solutions = load_solution_segments(assignment)
    files = [assignment.get_autograded_path(student) for student in students]
    files += sorted(Path(__file__).parent.glob("*.py"))
    signatures = list(map(_get_file_signature, files))
    texts = [list(map(vars, passages)) for passages in (handout_passages, *solutions)]
    cache_key = compute_json_checksum([signatures, students, texts])
    cache_path = storage.get_records_directory(assignment) / CACHE_FILE
    with suppress(OSError, UserError):  # A missing or invalid cache is recomputed.
        cached = read_json(cache_path, _CachedMatches)
        if cached.cache_key == cache_key:
            return cached.matches
    passages = {student: _load_student_segments(assignment, student) for student in students}
    matches = find_similarity_matches(passages, solutions, handout_passages)
    write_json(cache_path, _CachedMatches(cache_key, matches))
    return matches


def build_similarity_notes(matches: list[SimilarityMatch]) -> dict[str, str]:
    """Return a note for each student in `matches`, by student id."""
    others = defaultdict(list)
    for match in matches:
        if match.other == SOLUTION:
            others[match.student].append("the model solution")
        else:
            others[match.student].append(f"the work of {match.other}")
            others[match.other].append(f"the work of {match.student}")
    notes = {}
    for student, names in others.items():
        if len(names) > 2 * MAX_MATCHES_PER_STUDENT:
            names = [
                *names[:MAX_MATCHES_PER_STUDENT],
                f"that of {len(names) - MAX_MATCHES_PER_STUDENT} more",
            ]
        notes[student] = f"Resembles {' and '.join(names)}."
    return notes


def find_similarity_matches(
    passages: Mapping[str, list[Passage]],
    solutions: list[list[Passage]],
    handout_passages: list[Passage],
) -> list[SimilarityMatch]:
    """Return the matches between students, and with solutions, most similar first.

    Args:
        passages: The cells that each student wrote, by student id.
        solutions: The cells of each model solution.
        handout_passages: Text that every student was handed, which is ignored.
    """
    handout = build_document(handout_passages)
    names = [student for student in passages if passages[student]]
    documents = [build_document(passages[student], excluded=handout) for student in names]
    solution_documents = [build_document(solution, excluded=handout) for solution in solutions]
    overlaps, solution_overlaps = np.hsplit(
        compute_similarity_matrix(documents, solution_documents), [len(documents)]
    )
    matches = {}
    for i, student in enumerate(names):
        solution_scores = np.maximum(
            solution_overlaps[i],
            [_compute_solution_overlap(documents[i], m) for m in solution_documents],
        )
        if solution_scores.any():
            evidence = build_aligned_cell_pairs(
                documents[i], solution_documents[solution_scores.argmax()]
            )
            matches[i, i] = SimilarityMatch(
                student, SOLUTION, float(solution_scores.max()), evidence
            )
    matches_solution = {i for i, _ in matches}
    for i, student in enumerate(names):
        candidates = np.flatnonzero(overlaps[i]).tolist()
        if i in matches_solution:  # That explains its similarity to others that match the solution.
            candidates = [j for j in candidates if j not in matches_solution]
        for j in sorted(candidates, key=lambda j: -overlaps[i, j])[:MAX_MATCHES_PER_STUDENT]:
            if (j, i) not in matches:
                evidence = build_aligned_cell_pairs(documents[i], documents[j])
                matches[i, j] = SimilarityMatch(student, names[j], float(overlaps[i, j]), evidence)
    return sorted(matches.values(), key=lambda match: (-round(match.share, 2), match.student))


def _compute_solution_overlap(document: Document, solution: Document) -> float:
    """Return the unweighted overlap, or 0 if too low: its frequency in the class is irrelevant."""
    overlaps = [0.0]
    cells = [build_document([passage]) for passage in solution.passages]
    for solution_ngrams, student_ngrams in [
        (solution.code, document.code),
        (solution.prose, document.prose),
    ]:
        if len(solution_ngrams) < MIN_SOLUTION_NGRAMS:
            continue
        in_cells = [(cell.code | cell.prose) & solution_ngrams for cell in cells]
        in_whole_cells = set().union(*(cell for cell in in_cells if cell <= student_ngrams))
        overlap = len(solution_ngrams & student_ngrams) / len(solution_ngrams)
        if (
            overlap >= MIN_SOLUTION_OVERLAP
            or len(in_whole_cells) / len(solution_ngrams) >= MIN_WHOLE_CELL_OVERLAP
        ):
            overlaps.append(overlap)
    return max(overlaps)


def list_handout_segments(assignment: Assignment) -> list[Passage]:
    """Return the handout's text, and the words that grading adds to a misplaced answer."""
    handout = [Passage("", cell.source, cell.cell_type == "code") for cell in assignment.cells]
    return [*handout, Passage("", MISPLACED_ANSWER_NOTICE.text, is_code=False)]


def load_solution_segments(assignment: Assignment) -> list[list[Passage]]:
    """Return the solution in source/ and, for a built-in assignment, its earlier public one."""
    current = [
        Passage(get_grade_id(cell), split_rubric(cell.source)[0], cell.cell_type == "code")
        for cell in assignment.source.cells
        if is_solution(cell)
    ]
    published = tomllib.loads(EARLIER_SOLUTIONS_PATH.read_text(encoding="utf-8"))
    earlier = [
        Passage(grade_id, text, kind == "code")
        for kind, answers in published.get(assignment.name, {}).items()
        for grade_id, text in answers.items()
    ]
    return [current, earlier]


def _load_student_segments(assignment: Assignment, student: str) -> list[Passage]:
    return [
        Passage(get_grade_id(cell), cell["source"], cell["cell_type"] == "code")
        for cell in load_autograded_cells(assignment, student)
        if is_student_cell(cell)
    ]


def _get_file_signature(path: Path) -> tuple[int, int] | None:
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_size, status.st_mtime_ns
    return None
