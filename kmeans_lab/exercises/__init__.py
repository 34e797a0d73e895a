"""The built-in exercises: a module for each function, or for each group of variables.

A module sets EXERCISE (see `checks.models`) or VARIABLE_CHECKS (see `checks.variables`).
"""

from kmeans_lab.checks.models import SMALL_HELPERS, Case, Exercise, Mistake

__all__ = ["SMALL_HELPERS", "Case", "Exercise", "Mistake"]
