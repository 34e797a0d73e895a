"""Detect submissions that resemble one another, or the solution, more than chance explains."""

from kmeans_lab.instructor.similarity.detection import (
    SOLUTION,
    SimilarityMatch,
    build_similarity_notes,
    find_similar_submissions,
)

__all__ = ["SOLUTION", "SimilarityMatch", "build_similarity_notes", "find_similar_submissions"]
