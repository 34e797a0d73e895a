"""Score pairs of submissions by their shared n-grams, weighted by inverse document frequency.

An n-gram's weight is -log of the probability that another student has it too. So an n-gram that
everyone has gets weight 0, and the summed weight of the shared ones measures the evidence.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from kmeans_lab.instructor.similarity.ngrams import Document

CODE_PRIOR, PROSE_PRIOR = 0.6, 0.1
"""The prior probability of sharing an n-gram. It has the weight of one classmate."""
MIN_CODE_OVERLAP, MIN_PROSE_OVERLAP, MIN_COMBINED_OVERLAP = 0.8, 0.5, 0.4
NEAR_IDENTICAL_OVERLAP = 0.95
MIN_SHARED_WEIGHT = 100
"""In a class of 100, this is about twenty n-grams that nobody else has."""
NGRAMS_PER_SENTENCE = 22
"""The n-grams in a dozen words. Two people can well write the same sentence of that length."""
MAX_RARE_FREQUENCY = 0.05
"""An n-gram is rare if at most this fraction of the class has it."""
MIN_CLASS_SIZE_FOR_BASELINE = 10


@dataclass(frozen=True)
class PairwiseTotals:
    """The n-grams that two submissions have in common, as matrices with an entry for each pair."""

    count: np.ndarray
    weight: np.ndarray
    rare_weight: np.ndarray


def compute_similarity_matrix(students: list[Document], solutions: list[Document]) -> np.ndarray:
    """Return the overlap of each suspicious pair, and 0 for every other pair.

    There is a row for each student. The solutions' columns come after the students'.
    """
    documents = students + solutions
    code = _compute_pairwise_totals(
        [document.code for document in documents], len(students), CODE_PRIOR
    )
    prose = _compute_pairwise_totals(
        [document.prose for document in documents], len(students), PROSE_PRIOR
    )
    # A larger class has more pairs that might be alike by chance.
    min_weight = MIN_SHARED_WEIGHT * max(1, np.log10(len(documents)) / 2)

    # Two students can choose the same approach to every task, so some shared code must be rare.
    code_scores = _apply_overlap_thresholds(code.weight, MIN_CODE_OVERLAP, min_weight)
    code_scores[code.rare_weight < min_weight / 5] = 0
    # A solution is the simplest code, which good students approach independently.
    solution_scores = code_scores[:, len(students) :]
    solution_scores[solution_scores < NEAR_IDENTICAL_OVERLAP] = 0

    prose_scores = _apply_overlap_thresholds(prose.weight, MIN_PROSE_OVERLAP, min_weight)
    prose_scores[prose.count < 2 * NGRAMS_PER_SENTENCE] = 0

    # Correct code often overlaps by half, so the lower threshold needs similar prose too.
    combined_scores = _apply_overlap_thresholds(
        code.weight + prose.weight, MIN_COMBINED_OVERLAP, min_weight
    )
    combined_scores[
        (prose.count < NGRAMS_PER_SENTENCE)
        | (_compute_overlap(prose.weight) < MIN_PROSE_OVERLAP / 2)
    ] = 0

    return np.maximum.reduce([code_scores, prose_scores, combined_scores])[: len(students)]


def _compute_pairwise_totals(
    submissions: list[set[str]], n_students: int, prior: float
) -> PairwiseTotals:
    columns: dict[str, int] = {}
    column_indices = [
        columns.setdefault(ngram, len(columns)) for ngrams in submissions for ngram in ngrams
    ]
    row_offsets = np.cumsum([0, *map(len, submissions)])
    # A row for each submission and a column for each n-gram, with a 1 where it occurs.
    incidence = sparse.csr_array(
        (np.ones(len(column_indices)), column_indices, row_offsets),
        shape=(len(submissions), len(columns)),
    )
    # Neither the solutions nor the two who are being compared are evidence of what is common.
    other_frequency = np.maximum(incidence[:n_students].sum(axis=0) - 2, 0)
    n_others = max(n_students - 2, 0)
    weighted = incidence.multiply(-np.log((other_frequency + prior) / (n_others + 1)))
    is_rare = other_frequency <= max(2, MAX_RARE_FREQUENCY * n_others)
    return PairwiseTotals(
        count=(incidence @ incidence.T).toarray(),
        weight=(weighted @ incidence.T).toarray(),
        rare_weight=(weighted.multiply(is_rare) @ incidence.T).toarray(),
    )


def _compute_overlap(weight: np.ndarray) -> np.ndarray:
    """Return the shared weight over the smaller total weight, which padding cannot reduce."""
    totals = weight.diagonal()  # What a submission shares with itself.
    overlap = weight / np.maximum(np.minimum.outer(totals, totals), 1e-9)
    np.fill_diagonal(overlap, 0)
    return overlap


def _apply_overlap_thresholds(
    weight: np.ndarray, min_overlap: float, min_weight: float
) -> np.ndarray:
    """Return the overlaps that meet both minimums and well exceed the class baseline, or 0.

    If all students paraphrase one lecture, every submission has a near neighbour.
    """
    overlap = _compute_overlap(weight)
    nearest = overlap.max(axis=1)[weight.diagonal() > 0]
    if len(nearest) > MIN_CLASS_SIZE_FOR_BASELINE:
        baseline = np.quantile(nearest, 0.25)
        min_overlap = max(min_overlap, min(2 * baseline, NEAR_IDENTICAL_OVERLAP))
    return np.where((overlap >= min_overlap) & (weight >= min_weight), overlap, 0)
