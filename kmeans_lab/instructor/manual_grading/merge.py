"""Record the contents of graders' marks files as decisions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import (
    Decision,
    DecisionKind,
    DecisionSource,
    Grade,
    StoredSubmission,
    open_grade_store,
)
from kmeans_lab.instructor.grades.decisions import format_origins
from kmeans_lab.instructor.manual_grading.marks_files import MarksFile, read_marks_file


def merge_marks(assignment: Assignment, paths: list[Path]) -> str:
    """Merge marks files, in any order and any number of times, and return a summary.

    Args:
        assignment: The assignment that was graded.
        paths: The files that the grading pages saved.

    Raises:
        UserError: If any file is unusable. Each is named, and nothing is merged.
    """
    counts: Counter[str] = Counter()
    grades = {}
    with open_grade_store(assignment) as store, store.edit_submissions() as submissions:
        group_ids = {name for s in submissions.values() for name in s.state.displayed_answers}
        files, warnings = _read_marks_files(assignment, paths, group_ids)
        for student, submission in submissions.items():
            decisions = _select_newest_version(list(_build_decisions(submission, files)))
            added = [decision for decision in decisions if _reconcile_marks(submission, decision)]
            submission.add_decisions(added)
            grades[student] = submission.compute_grade()
            counts += _count_outcomes(grades[student], decisions, added)
    summary = f"Marks: {counts['merged']} merged."
    if counts["unchanged"]:
        summary += f" {counts['unchanged']} already recorded."
    if counts["held"]:
        summary += (
            f" {counts['held']} held back for review, because graders disagree or the answer "
            "has changed."
        )
    conflicts = find_rubric_conflicts(grades)
    warnings += dict.fromkeys(text for texts in conflicts.values() for text in texts)
    return "\n".join([summary, *warnings])


def find_rubric_conflicts(grades: Mapping[str, Grade]) -> dict[str, list[str]]:
    """Return, by student as in `grades`, a note on each rubric item whose points graders vary."""
    decisions_by_item: dict[tuple[str, str], dict[float, Decision]] = defaultdict(dict)
    students_by_item = defaultdict(set)
    for student, grade in grades.items():
        for grade_id, cell in grade.cells.items():
            for decision in cell.grader_decisions:
                for item, points in decision.rubric_points.items():
                    decisions_by_item[grade_id, item][points] = decision
                    students_by_item[grade_id, item].add(student)
    notes = defaultdict(list)
    for (grade_id, item), decisions in decisions_by_item.items():
        if len(decisions) > 1:
            pairs = sorted(zip(decisions, format_origins(list(decisions.values())), strict=True))
            values = " and ".join(f"{points:g} in {origin}" for points, origin in pairs)
            for student in students_by_item[grade_id, item]:
                notes[student].append(f'{grade_id}: the item "{item}" is worth {values}.')
    return dict(notes)


def _read_marks_files(
    assignment: Assignment, paths: list[Path], group_ids: set[str]
) -> tuple[dict[Path, MarksFile], list[str]]:
    files, errors, warnings = {}, [], []
    for path in paths:
        try:
            files[path] = content = read_marks_file(path, assignment)
        except UserError as error:
            errors.append(str(error))
            continue
        unknown_count = len(content.grades.keys() - group_ids)
        if unknown_count and unknown_count == len(content.grades):
            errors.append(f"{path} comes from a page that this course did not write.")
        elif unknown_count:
            warnings.append(f"{path}: {unknown_count} of its answers are not in this course.")
    if errors:
        raise UserError("\n".join(["No marks were merged.", *errors]))
    return files, warnings


def _build_decisions(
    submission: StoredSubmission, files: dict[Path, MarksFile]
) -> Iterator[Decision]:
    for path, content in files.items():
        for group_id, answer in submission.state.displayed_answers.items():
            grade = content.grades.get(group_id)
            if grade or group_id in content.retracted_ids:
                yield Decision(
                    kind=DecisionKind.SCORE,
                    source=DecisionSource.MARKS_FILE,
                    author=content.grader_id,
                    time=content.modified_milliseconds / 1000,
                    path=path.as_posix(),
                    **vars(answer) | (vars(grade) if grade else {}),
                )


def _get_decision_key(decision: Decision) -> tuple[object, ...]:
    """Return what is equal between the decisions of one grader about one version of an answer."""
    return decision.source, decision.author, decision.grade_id, decision.work_version


def _find_latest_timestamp(decisions: Iterable[Decision], like: Decision) -> float:
    times = (
        decision.time
        for decision in decisions
        if _get_decision_key(decision) == _get_decision_key(like)
    )
    return max(times, default=like.time)


def _select_newest_version(decisions: list[Decision]) -> list[Decision]:
    """Return each grader's newest decisions, without duplicates."""
    newest = [d for d in decisions if d.time == _find_latest_timestamp(decisions, d)]
    return list({(_get_decision_key(d), d.score, d.comment): d for d in newest}.values())


def _reconcile_marks(submission: StoredSubmission, decision: Decision) -> bool:
    """Return whether `decision` is new. If it only repeats a recorded one, update that in place.

    A repeated score must keep its revision, or it would reopen a dispute that is settled.
    """
    log = submission.state.decisions
    newest_time = _find_latest_timestamp(log, decision)
    if decision.time < newest_time:
        return False
    content = _get_decision_key(decision), newest_time, decision.score, decision.comment
    for index, recorded in enumerate(log):
        if (
            _get_decision_key(recorded),
            recorded.time,
            recorded.score,
            recorded.comment,
        ) == content:
            log[index] = replace(decision, revision=recorded.revision)
            return False
    return True


def _count_outcomes(grade: Grade, decisions: list[Decision], added: list[Decision]) -> Counter[str]:
    outcomes = []
    for grade_id in {decision.grade_id for decision in decisions if decision.score is not None}:
        cell = grade.cells.get(grade_id)
        if cell is None or cell.is_disputed or cell.is_stale:
            outcomes.append("held")
        else:
            outcomes.append("merged" if any(d.grade_id == grade_id for d in added) else "unchanged")
    return Counter(outcomes)
