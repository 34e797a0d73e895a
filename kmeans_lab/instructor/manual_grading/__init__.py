"""Manual grading: write a page for each grader, and merge the marks files that they save."""

from kmeans_lab.instructor.manual_grading.merge import merge_marks
from kmeans_lab.instructor.manual_grading.pages import write_grading_pages

__all__ = ["merge_marks", "write_grading_pages"]
