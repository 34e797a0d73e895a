"""Rebuild a submission on the released notebook, keeping only what the student wrote."""

from kmeans_lab.instructor.sanitize.matching import identify_cells
from kmeans_lab.instructor.sanitize.rebuild import is_inserted_cell, sanitize_notebook
from kmeans_lab.instructor.sanitize.written_answers import MISPLACED_ANSWER_NOTICE

__all__ = ["MISPLACED_ANSWER_NOTICE", "identify_cells", "is_inserted_cell", "sanitize_notebook"]
