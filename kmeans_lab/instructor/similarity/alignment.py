"""Align the cells of two submissions, and highlight the text that they share."""

import re
from typing import TypedDict

from kmeans_lab.instructor.similarity.ngrams import (
    MAX_TEXT_LENGTH,
    Document,
    Passage,
    extract_ngrams,
)

MAX_ROWS = 20
Segments = list[tuple[str, bool]]
"""A cell's text in segments, each with whether the other submission has it too."""


class EvidenceRow(TypedDict):
    key: str
    is_code: bool
    left: Segments
    right: Segments


def build_aligned_cell_pairs(left: Document, right: Document) -> list[EvidenceRow]:
    """Pair each cell with its closest match. The pairs that share most come first."""
    shared = (left.code & right.code) | (left.prose & right.prose)
    candidates = [(other, _collect_ngram_texts(other) & shared) for other in right.passages]
    pairs = []
    for passage in left.passages:
        left_ngrams = _collect_ngram_texts(passage)
        other, right_ngrams = max(candidates, key=lambda candidate: len(candidate[1] & left_ngrams))
        if common := left_ngrams & right_ngrams:
            pairs.append((passage, other, common))
    pairs.sort(key=lambda pair: -len(pair[2]))
    return [
        EvidenceRow(
            key=passage.grade_id or other.grade_id,
            is_code=passage.is_code,
            left=_split_into_segments(passage, common),
            right=_split_into_segments(other, common),
        )
        for passage, other, common in pairs[:MAX_ROWS]
    ]


def _collect_ngram_texts(passage: Passage) -> set[str]:
    return {text for text, _ in extract_ngrams(passage)}


def _split_into_segments(passage: Passage, common: set[str]) -> Segments:
    """Highlight the words, or the lines of code, most of whose n-grams are shared."""
    votes: dict[int, int] = {}
    for ngram, positions in extract_ngrams(passage):
        for position in positions:
            votes[position] = votes.get(position, 0) + (2 if ngram in common else -1)
    text = passage.text[:MAX_TEXT_LENGTH]
    if passage.is_code:
        parts = list(enumerate(text.lstrip("\n").splitlines(keepends=True), start=1))
    else:
        parts = [(word.start(), word[0]) for word in re.finditer(r"\w+\W*|\W+", text)]
    segments: Segments = []
    for position, part in parts:
        is_shared = votes.get(position, 0) > 0
        if segments and segments[-1][1] == is_shared:
            part = segments.pop()[0] + part
        segments.append((part, is_shared))
    return segments
