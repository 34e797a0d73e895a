"""A course directory: its settings, its assignments and its stored records."""

from kmeans_lab.instructor.course.assignment import Assignment, load_assignment
from kmeans_lab.instructor.course.config import open_course
from kmeans_lab.instructor.course.model import Course

__all__ = ["Assignment", "Course", "load_assignment", "open_course"]
