"""The adapter for Gradescope's Export Submissions. Grades go to another LMS's roster."""

from datetime import datetime
from functools import lru_cache
from typing import Any

lazy import yaml

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.lms.adapter import LmsAdapter, Submission, SubmissionArchive
from kmeans_lab.instructor.lms.files import SubmittedFile, remove_entry_prefix
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import RosterIndex, RosterMatch
from kmeans_lab.instructor.lms.timestamps import parse_timestamp

NAME, METADATA_FILE = "gradescope", "submission_metadata.yml"


@lru_cache(maxsize=1)
def _parse_export_metadata(content: bytes) -> dict[str, Any]:
    # These loaders make only strings, lists and dicts, so ids keep their leading zeros.
    submissions = yaml.load(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    return submissions if isinstance(submissions, dict) else {}


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return the newest submission of each student or team in `archive`."""
    if not any(
        entry.startswith("submission_") for entry in archive.entries.keys() - {METADATA_FILE}
    ):
        return []
    records: dict[str, Any] = {}
    export_mtimes: dict[str, float] = {}
    for file in sorted(archive.entries.get(METADATA_FILE, []), key=lambda file: file.mtime):
        try:
            records |= (export := _parse_export_metadata(file.read()))
            export_mtimes |= dict.fromkeys(export, file.mtime)
        except yaml.YAMLError, ValueError:
            raise UserError(f"{METADATA_FILE} is damaged. Export the submissions again.") from None
    submissions = [
        _build_submission(entry, records[entry], files, export_mtimes[entry])
        for entry, files in archive.entries.items()
        if entry in records
    ]
    # The archive may contain several exports. Each resubmission has its own directory.
    newest: dict[str, Submission] = {}
    for submission in sorted(
        submissions, key=lambda submission: submission.submitted_at or datetime.min
    ):
        if previous := newest.get(submission.label):
            submission.previous_files.extend(previous.files + previous.previous_files)
        newest[submission.label] = submission
    return list(newest.values())


def _build_submission(
    entry: str, record: Any, files: list[SubmittedFile], export_mtime: float
) -> Submission:
    try:
        submitters = sorted(
            [str(submitter.get(key, "")) for key in (":name", ":sid", ":email")]
            for submitter in record[":submitters"]
        )
        created_at = str(record.get(":created_at", ""))
    except TypeError, KeyError, AttributeError:
        submitters, created_at = [], ""
    # A name alone is not unique.
    ids = sorted(email or sid or f"{name} {entry}" for name, sid, email in submitters)
    reasons = [] if submitters else [f"{METADATA_FILE} does not say whose work {entry} is."]
    submitted_at = None
    try:
        submitted_at = parse_timestamp(created_at) if created_at else None
    except UserError as error:
        reasons.append(f"In {METADATA_FILE}, {error}.")
    label = " and ".join(ids) or entry
    return Submission(
        label,
        SubmissionMetadata(
            label, NAME, review_reasons=reasons, submitters=submitters, export_mtime=export_mtime
        ),
        remove_entry_prefix(files, None),
        submitted_at=submitted_at,
    )


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match each submitter in `metadata` to `roster_index` by id or e-mail, or else by name."""
    matched, messages = [], []
    for name, *ids in metadata.submitters:
        match = roster_index.match_unique_entry(
            roster_index.find_entries(*ids) or roster_index.find_entries(name)
        )
        matched += match.entries
        messages += [f"{name}: {match.message}"] if match.message else []
    return RosterMatch(matched, is_team=len(metadata.submitters) > 1, message=" ".join(messages))


ADAPTER = LmsAdapter(
    name=NAME,
    find_submissions=find_submissions,
    match_submission=match_submission,
    has_distinctive_names=True,
    has_stable_student_id=lambda metadata: len(metadata.submitters) == 1,
)
