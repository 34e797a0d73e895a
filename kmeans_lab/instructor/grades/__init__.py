"""Store autograde results and people's decisions, and compute grades from them.

`compute_grade` is the only place where a grade is decided. Marks files, Formgrader and
adjustments.csv each add `Decision`s to the `GradeStore`, which keeps nbgrader's rows in step.
"""

from kmeans_lab.instructor.grades.adjustments import apply_adjustments
from kmeans_lab.instructor.grades.computation import compute_grade
from kmeans_lab.instructor.grades.decisions import Decision, DecisionKind, DecisionSource
from kmeans_lab.instructor.grades.locking import lock_course
from kmeans_lab.instructor.grades.max_score_changes import flag_grades_with_changed_points
from kmeans_lab.instructor.grades.models import CellGrade, Grade, GradeStatus
from kmeans_lab.instructor.grades.records import AutogradeRecord
from kmeans_lab.instructor.grades.store import GradeStore, load_submissions, open_grade_store
from kmeans_lab.instructor.grades.student_names import update_student_names
from kmeans_lab.instructor.grades.submission import StoredSubmission

__all__ = [
    "AutogradeRecord",
    "CellGrade",
    "Decision",
    "DecisionKind",
    "DecisionSource",
    "Grade",
    "GradeStatus",
    "GradeStore",
    "StoredSubmission",
    "apply_adjustments",
    "compute_grade",
    "flag_grades_with_changed_points",
    "load_submissions",
    "lock_course",
    "open_grade_store",
    "update_student_names",
]
