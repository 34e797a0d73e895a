"""Resolve the decisions about one cell into its score and its comment.

Only decisions about the current work count. Among those:

- Each grader's newest marks file replaces that grader's earlier ones.
- Formgrader replaces what was recorded before it, since it displays that.
- A row of adjustments.csv replaces every marks file, and earlier Formgrader scores.
- The scores that remain must agree.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache

from kmeans_lab.instructor.grades.decisions import (
    Decision,
    DecisionKind,
    DecisionSource,
    format_scores,
)
from kmeans_lab.instructor.grades.models import CellGrade, CellResult
from kmeans_lab.instructor.review_flags import ReviewFlag


def compute_cell_grade(
    grade_id: str,
    result: CellResult,
    autograde_flags: Sequence[ReviewFlag],
    decisions: Sequence[Decision],
    accepted_flags: Collection[ReviewFlag],
) -> CellGrade:
    """Return the grade of one cell.

    Args:
        grade_id: The cell's grade id.
        result: What autograding established about the cell.
        autograde_flags: The autograder's flags on the cell. A manual score settles them.
        decisions: The cell's SCORE and COMMENT decisions, in the order recorded.
        accepted_flags: Flags that an instructor has accepted. A dispute cannot be accepted.
    """
    if not decisions:  # This is most cells, and a large class has tens of thousands.
        open_flags = tuple(flag for flag in autograde_flags if flag not in accepted_flags)
        return _build_automatic_grade(
            result.max_score, result.auto_score, result.auto_comment, open_flags
        )
    version = result.work_checksum, result.max_score
    current = _select_decisions_by_version(decisions, version)
    scores = [decision for decision in decisions if decision.kind is DecisionKind.SCORE]
    current_scores = _select_decisions_by_version(scores, version)
    grade = CellGrade(
        max_score=result.max_score,
        auto_score=result.auto_score,
        auto_comment=result.auto_comment,
        grader_decisions=tuple(_select_grader_scores(current_scores)),
    )
    # Until the current work has a decision, the last work that had one supplies the values.
    latest_scores = current_scores or _select_latest_version(scores)
    grade = replace(
        grade,
        manual_score=_find_last_agreed_score(latest_scores),
        extra_credit=_find_extra_credit(latest_scores),
        manual_comment=_merge_comments(current or _select_latest_version(decisions)),
    )
    effective = _select_effective_scores(latest_scores)
    if current_scores and not _has_matching_scores(effective):
        reason = f"the score is in dispute: {format_scores(effective)} out of {result.max_score:g}"
        return replace(grade, is_disputed=True, review_flags=(ReviewFlag(reason, grade_id),))

    flags = [] if current_scores and effective else list(autograde_flags)
    if not current_scores and (effective or grade.extra_credit):
        stale_flag = ReviewFlag(_format_stale_reason(latest_scores[-1], result), grade_id)
        grade = replace(grade, is_stale=stale_flag not in accepted_flags)
        flags.append(stale_flag)
    if grade.manual_score is not None and grade.manual_score > (result.max_score or 0):
        flags.append(ReviewFlag(f"the score {grade.manual_score:g} is above its points", grade_id))
    return replace(
        grade,
        review_flags=tuple(flag for flag in flags if flag not in accepted_flags),
        notes=tuple(f"{grade_id}: {note}." for note in _build_notes(grade, effective)),
    )


@lru_cache(maxsize=1024)
def _build_automatic_grade(
    max_score: float | None, score: float | None, comment: str, flags: tuple[ReviewFlag, ...]
) -> CellGrade:
    return CellGrade(
        max_score=max_score, auto_score=score, auto_comment=comment, review_flags=flags
    )


def _select_decisions_by_version(
    decisions: Sequence[Decision], version: tuple[str, float | None]
) -> list[Decision]:
    return [decision for decision in decisions if decision.work_version == version]


def _select_latest_version(decisions: Sequence[Decision]) -> list[Decision]:
    return _select_decisions_by_version(decisions, decisions[-1].work_version) if decisions else []


def _select_decisions_by_source(
    decisions: Sequence[Decision], source: DecisionSource
) -> list[Decision]:
    return [decision for decision in decisions if decision.source is source]


def _select_grader_scores(decisions: Sequence[Decision]) -> list[Decision]:
    """Return the scores in each grader's newest marks file, without those retracted."""
    candidates = _select_decisions_by_source(decisions, DecisionSource.MARKS_FILE)
    return [
        decision
        for decision in candidates
        if decision.score is not None
        if decision.time == max(d.time for d in candidates if d.author == decision.author)
    ]


def _select_effective_scores(scores: Sequence[Decision]) -> list[Decision]:
    """Return the SCORE decisions that no other replaces. All concern one version of the work."""
    formgrader = _select_decisions_by_source(scores, DecisionSource.FORMGRADER)[-1:]
    if adjustment := _select_decisions_by_source(scores, DecisionSource.ADJUSTMENTS)[-1:]:
        effective = adjustment + [d for d in formgrader if d.revision > adjustment[0].revision]
    else:
        revision = formgrader[0].revision if formgrader else -1
        effective = formgrader + [d for d in _select_grader_scores(scores) if d.revision > revision]
    return [decision for decision in effective if decision.score is not None]


def _has_matching_scores(scores: Sequence[Decision]) -> bool:
    return len({decision.score for decision in scores}) <= 1 and all(
        0 <= (decision.score or 0) <= (decision.max_score or 0)
        for decision in _select_decisions_by_source(scores, DecisionSource.MARKS_FILE)
    )


def _find_last_agreed_score(scores: Sequence[Decision]) -> float | None:
    """Return the agreed score or, during a dispute, the one that was agreed before it."""
    for revision in sorted({decision.revision for decision in scores}, reverse=True):
        effective = _select_effective_scores([d for d in scores if d.revision <= revision])
        if _has_matching_scores(effective):
            return effective[0].score if effective else None
    return None


def _find_extra_credit(scores: Sequence[Decision]) -> float | None:
    formgrader = _select_decisions_by_source(scores, DecisionSource.FORMGRADER)
    return formgrader[-1].extra_credit if formgrader else None


def _merge_comments(decisions: Sequence[Decision]) -> str:
    """Return Formgrader's comment, followed by the graders' comments that arrived after it."""
    text, revision = "", -1
    for decision in decisions:
        if decision.kind is DecisionKind.COMMENT:
            text, revision = decision.comment, decision.revision
    grader_scores = _select_grader_scores(decisions)
    # Formgrader's text includes the graders' comments of that time. Remove those since replaced.
    for decision in _select_grader_scores([d for d in decisions if d.revision < revision]):
        if decision.comment not in {other.comment for other in grader_scores}:
            text = text.replace(decision.comment, "", 1).strip()
    added = {decision.comment for decision in grader_scores if decision.revision > revision}
    return "\n\n".join(filter(None, [text, *sorted(c for c in added if c not in text)]))


def _format_stale_reason(decision: Decision, result: CellResult) -> str:
    if decision.max_score != result.max_score:
        return f"it was marked out of {decision.max_score:g}, and is now worth {result.max_score:g}"
    return "the work has changed since it was marked"


def _build_notes(grade: CellGrade, effective: Sequence[Decision]) -> list[str]:
    notes = []
    if adjustments := _select_decisions_by_source(effective, DecisionSource.ADJUSTMENTS):
        notes.append(f"{format_scores(adjustments)} ({adjustments[0].reason})")
    elif grade.auto_score is not None and grade.manual_score not in (None, grade.auto_score):
        notes.append(f"{grade.manual_score:g} overrides the automatic {grade.auto_score:g}")
    overruled = [d for d in grade.grader_decisions if d.score != grade.manual_score]
    if overruled and grade.manual_score is not None:
        notes.append(f"{grade.manual_score:g} stands, though {format_scores(overruled)}")
    return notes
