"""Give the gradebook the students' names, which Formgrader lists as "last, first"."""

import re

from kmeans_lab.instructor.course import Course
from kmeans_lab.instructor.grades.gradebook import write_student_names
from kmeans_lab.instructor.grades.locking import lock_course
from kmeans_lab.instructor.lms import list_course_students


def update_student_names(course: Course) -> None:
    """Name each student of `course` from its rosters and downloads, unless they have a name."""
    students = list_course_students(course)
    # A team is stored under its own id, which is not among these.
    names = {s.student_id: student.name for student in students for s in student.submitters}
    with lock_course(course), course.open_gradebook() as gradebook:
        write_student_names(gradebook, {key: split_name(name) for key, name in names.items()})


def split_name(name: str) -> tuple[str, str]:
    """Return the last and the first name. Formgrader does not escape them, so <> are removed.

    >>> [split_name(name) for name in ("van Dam, Jo", "Jo Ann Doe", "doejo")]
    [('van Dam', 'Jo'), ('Doe', 'Jo Ann'), ('doejo', '')]
    """
    name = re.sub("[<>]", "", name).strip()
    if "," in name:
        last_name, _, first_name = name.partition(",")
    else:
        first_name, _, last_name = name.rpartition(" ")
    return last_name.strip(), first_name.strip()
