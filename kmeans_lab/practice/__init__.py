"""K-means problems for pencil and paper, and the widget that checks a student's entries.

`Practice` is in `widget`, which is not imported here because ipywidgets is slow to load.
"""

from kmeans_lab.practice.problems import HandProblem, hand_problem

__all__ = ["HandProblem", "hand_problem"]
