"""Copy the submissions in an LMS archive into the course."""

from kmeans_lab.instructor.collect.selection import NotebookSelection, select_notebook
from kmeans_lab.instructor.collect.submissions import collect_submissions

__all__ = ["NotebookSelection", "collect_submissions", "select_notebook"]
