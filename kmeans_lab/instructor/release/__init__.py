"""Create a course, and generate, validate and publish its handouts."""

lazy from kmeans_lab.instructor.release.create import (
    add_assignments,
    copy_course,
    create_course,
    create_demo,
)
lazy from kmeans_lab.instructor.release.publish import release_assignments
lazy from kmeans_lab.instructor.release.solutions import load_solution

__all__ = [
    "add_assignments",
    "copy_course",
    "create_course",
    "create_demo",
    "load_solution",
    "release_assignments",
]
