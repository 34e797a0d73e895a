"""Run submitted notebooks and score their tests: `grader` for one notebook, `batch` for a class."""

from kmeans_lab.instructor.autograde.grader import GradingResults, grade_notebook
from kmeans_lab.instructor.autograde.tester import TestResult

__all__ = ["GradingResults", "TestResult", "grade_notebook"]
