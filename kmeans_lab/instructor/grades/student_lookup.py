"""Find the student whom a row of adjustments.csv names."""

from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.lms import CourseStudent, list_course_students
from kmeans_lab.instructor.lms.roster_index import normalize_name


class StudentLookup:
    """Resolves ids, and the names and logins by which a roster lists those without an id yet."""

    def __init__(self, assignment: Assignment, gradebook_ids: Collection[str]) -> None:
        self._assignment = assignment
        self.submitter_ids = set(assignment.course.list_students(assignment.name))
        self.known_ids = {*gradebook_ids, *self.submitter_ids}

    def find_student_id(self, query: str) -> str | None:
        """Return the id that `query` identifies in the assignment, or None if it is unknown.

        Raises:
            UserError: If `query` identifies several students, or one member of a team.
        """
        if query in self.submitter_ids:
            return query
        students = self._students_by_alias.get(normalize_name(query), [])
        if not students:
            return query if query in self.known_ids else None
        if len(students) > 1:
            student_ids = " and ".join(repr(student.student_id) for student in students)
            raise UserError(f"student {query!r} matches {student_ids}. Give one of these ids")
        student, name = students[0], self._assignment.name
        student_id = student.student_ids.get(name)
        if student_id is None:
            if student.student_id in self.submitter_ids:
                raise UserError(f"student {query!r} has the same id as another student")
            return student.student_id
        if all(submitter.assignment != name for submitter in student.submitters):
            raise UserError(f"student {query!r} is in the team {student_id!r}. Give the team's id")
        return student_id

    @cached_property
    def _students_by_alias(self) -> dict[str, list[CourseStudent]]:
        students = defaultdict(list)
        for student in list_course_students(self._assignment.course):
            aliases = {student.student_id, *(s.student_id for s in student.submitters)}
            for entry in student.entries:
                aliases |= {entry.name, entry.student_id, *entry.aliases}
            for alias in set(map(normalize_name, aliases)) - {""}:
                students[alias].append(student)
        return students
