import numpy as np

from kmeans_lab.instructor.similarity.ngrams import Document
from kmeans_lab.instructor.similarity.scoring import compute_similarity_matrix


def build_document_pair(name, shared_count):
    """Return two documents of 100 prose n-grams each, `shared_count` of which are in both."""
    shared = {f"{name} shared {n}" for n in range(shared_count)}
    return [
        Document([], set(), shared | {f"{name} {side} {n}" for n in range(100 - shared_count)})
        for side in "ab"
    ]


def count_matching_pairs(documents):
    return np.count_nonzero(compute_similarity_matrix(documents, [])) // 2


def test_similarity_threshold_increases_with_baseline_submission_overlap():
    unrelated = [document for n in range(10) for document in build_document_pair(n, 0)]
    overlapping = [document for n in range(10) for document in build_document_pair(n, 60)]
    assert count_matching_pairs(unrelated + build_document_pair("copy", 60)) == 1
    assert count_matching_pairs(overlapping + build_document_pair("copy", 60)) == 0
    assert count_matching_pairs(overlapping + build_document_pair("copy", 100)) == 1
