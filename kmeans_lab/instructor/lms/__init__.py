"""Adapters for learning management systems (LMS), rosters, and the identity of students."""

from kmeans_lab.instructor.lms.adapter import LmsAdapter
from kmeans_lab.instructor.lms.enrollment import CourseStudent, get_sections, list_course_students
from kmeans_lab.instructor.lms.registry import ADAPTERS
from kmeans_lab.instructor.lms.rosters import load_rosters, save_roster

__all__ = [
    "ADAPTERS",
    "CourseStudent",
    "LmsAdapter",
    "get_sections",
    "list_course_students",
    "load_rosters",
    "save_roster",
]
