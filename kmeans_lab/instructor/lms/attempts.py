"""Combine the attempts of an LMS that exports each one separately, with a local time."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, timezone

from kmeans_lab.instructor.lms.adapter import Submission
from kmeans_lab.instructor.lms.files import SubmittedFile
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata

# A local time in any other zone is an earlier instant than the same local time in this one.
WESTERNMOST_ZONE = timezone(timedelta(hours=-12))


@dataclass(frozen=True)
class Attempt:
    """The files of one archive entry. The entries of one attempt have the same `local_time`."""

    label: str
    metadata: SubmissionMetadata
    files: list[SubmittedFile]
    local_time: datetime | None
    """In an unknown zone, so it orders attempts but is no submission time. None if unparsable."""


def combine_attempts(attempts: list[Attempt]) -> list[Submission]:
    """Return one submission for each submitter in `attempts`, with the last attempt's files."""
    by_submitter = defaultdict(list)
    for attempt in attempts:
        by_submitter[attempt.metadata.user_id or attempt.label].append(attempt)
    return [_build_submission(group) for group in by_submitter.values()]


def _build_submission(attempts: list[Attempt]) -> Submission:
    times = [attempt.local_time for attempt in attempts if attempt.local_time]
    if len(times) < len(attempts):
        # The order is unknown, so selection compares all the notebooks and flags differences.
        files = [file for attempt in attempts for file in attempt.files]
        metadata = replace(attempts[0].metadata, max_submission_time=datetime.now(UTC).timestamp())
        return Submission(attempts[0].label, metadata, files)
    last_time = max(times)
    current = [attempt for attempt in attempts if attempt.local_time == last_time]
    metadata = replace(
        current[0].metadata,
        upload_number=int(f"{last_time:%Y%m%d%H%M%S}"),
        max_submission_time=last_time.replace(tzinfo=WESTERNMOST_ZONE).timestamp(),
    )
    return Submission(
        current[0].label,
        metadata,
        [file for attempt in current for file in attempt.files],
        [file for attempt in attempts if attempt.local_time != last_time for file in attempt.files],
    )
