"""Flag manual grades whose cell is about to be worth other points."""

from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades.gradebook import read_max_scores
from kmeans_lab.instructor.grades.store import open_grade_store


def flag_grades_with_changed_points(assignment: Assignment) -> list[str]:
    """Record Formgrader's scores with the points that they were given out of.

    Call this before the gradebook gets the new points.

    Args:
        assignment: The draft of a release, which has the new points.

    Returns:
        A message with the number of scores that have become stale, if there are any.
    """
    with assignment.course.open_gradebook() as gradebook:
        old_points = read_max_scores(gradebook, assignment)
    changed = {name for name, old in old_points.items() if assignment.points.get(name, old) != old}
    if not changed:
        return []
    with open_grade_store(assignment) as store, store.edit_submissions() as submissions:
        count = sum(
            cell.is_stale
            for submission in submissions.values()
            for grade_id, cell in submission.compute_grade().cells.items()
            if grade_id in changed
        )
    message = f"Marks in {assignment.name} to give again, as their points have changed: {count}."
    return [message] if count else []
