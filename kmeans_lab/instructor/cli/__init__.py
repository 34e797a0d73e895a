"""The kmeans-lab command. Each command imports what it needs, so that --help is instant."""

from kmeans_lab.instructor.cli import course, grading, lecture
from kmeans_lab.instructor.cli.common import app

__all__ = ["app", "course", "grading", "lecture"]
