"""Write grades/totals.csv, which has each student's scores in all assignments."""

from dataclasses import dataclass

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Assignment, Course
from kmeans_lab.instructor.grades import lock_course, open_grade_store
from kmeans_lab.instructor.lms import CourseStudent, directory, list_course_students
from kmeans_lab.instructor.lms.tables import Row, serialize_csv
from kmeans_lab.instructor.reports.class_rows import load_class_rows
from kmeans_lab.instructor.reports.output_files import write_file_if_changed

TOTALS_NAME = "totals"
NOT_FINAL = "not final"


@dataclass(frozen=True)
class Score:
    """One cell of the file."""

    value: float | None = None
    is_final: bool = True
    is_excused: bool = False

    def format_cell(self) -> float | str | None:
        """Return a number only if it is final, so that no spreadsheet adds up any other."""
        if self.is_excused:
            return "excused"
        if self.is_final:
            return self.value
        return NOT_FINAL if self.value is None else f"{NOT_FINAL} ({round(self.value, 4):g})"


class AssignmentScores:
    """The scores in one assignment."""

    def __init__(self, assignment: Assignment, students: list[CourseStudent]) -> None:
        class_rows = load_class_rows(assignment)
        self._submitters = [s for s in students if assignment.name in s.student_ids]
        self._name = assignment.name
        self._rows = {row.student: row for row in class_rows.submitted}
        self._excused_accounts = {
            entry.account
            for mapping in class_rows.mappings
            for entry in mapping.roster_index.entries
            if entry.is_excused
        }
        self._has_unattributed_work = any(
            not match.entries or match.may_have_unknown_members
            for mapping in class_rows.mappings
            for match in mapping.matches.values()
        )

    def get_score(self, student: CourseStudent) -> Score:
        """Return the score of `student`. Missing work is not final while any may be theirs."""
        if any(entry.account in self._excused_accounts for entry in student.entries):
            return Score(is_excused=True)
        if row := self._rows.get(student.student_ids.get(self._name, "")):
            return Score(row.score, row.is_final)
        is_distinct = all(map(student.is_distinct_from, self._submitters))
        return Score(is_final=is_distinct and not self._has_unattributed_work)


def write_totals(course: Course, assignments: list[Assignment]) -> str:
    """Write the totals, and return a summary.

    Args:
        course: The course whose students are listed.
        assignments: The assignments that get a column.
    """
    path = course.root / "grades" / f"{TOTALS_NAME}.csv"
    names = [assignment.name for assignment in assignments]
    if not names:
        raise UserError(f"{course.root} has no submissions. Run kmeans-lab grade.")
    if TOTALS_NAME in map(str.casefold, names):
        raise UserError(f"{path} holds the grades of the assignment {TOTALS_NAME!r}. Rename that.")
    lines: list[Row] = [["student", "name", *names, "total"]]
    open_count = 0
    with lock_course(course):
        students = _list_students(assignments[0])
        columns = [AssignmentScores(assignment, students) for assignment in assignments]
        for student in students:
            scores = [column.get_score(student) for column in columns]
            total = Score(sum(s.value or 0 for s in scores), all(s.is_final for s in scores))
            cells = [score.format_cell() for score in (*scores, total)]
            lines.append([student.student_id, student.name, *cells])
            open_count += not total.is_final
        write_file_if_changed(path, serialize_csv(lines))
    summary = f"Totals:   {path} ({len(lines) - 1} students; {', '.join(names)})"
    if open_count:
        summary += (
            f"\nTotals that are {NOT_FINAL}: {open_count}. The class reports say why. If one "
            "person has several rows, give a --roster to report."
        )
    return summary


def _list_students(assignment: Assignment) -> list[CourseStudent]:
    """Include those who were enrolled through nbgrader, and have handed in nothing."""
    students = list_course_students(assignment.course)
    known_ids = {name for s in students for name in (s.student_id, *s.student_ids.values())}
    with open_grade_store(assignment) as store:
        other_ids = store.list_known_students() - known_ids
    missing_ids = {row.student for row in load_class_rows(assignment).missing} if other_ids else ()
    return students + [
        CourseStudent(name, "", id_sources={directory.ADAPTER.name})
        for name in sorted(other_ids)
        if name in missing_ids
    ]
