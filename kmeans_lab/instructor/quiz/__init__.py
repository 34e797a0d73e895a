"""A paper quiz with a different problem on every sheet, its answer key and worked solutions."""

from kmeans_lab.instructor.quiz.pages import write_quiz

__all__ = ["write_quiz"]
