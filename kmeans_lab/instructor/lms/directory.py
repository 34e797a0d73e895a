"""The adapter for a plain directory or zip whose entries are named after students.

nbgrader's submitted/ has this layout.
"""

import re
from collections import defaultdict

from kmeans_lab.instructor.lms.adapter import LmsAdapter, Submission, SubmissionArchive
from kmeans_lab.instructor.lms.files import SubmittedFile, read_timestamp
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.lms.roster_index import RosterIndex, RosterMatch

COPY_SUFFIX_PATTERN = re.compile(r"( ?\(\d+\)|[- ]+copy ?\d*|[-_ ]+v\d+)+$", re.IGNORECASE)
VERSION_SUFFIX = r"([-_ ]+(final|new|fixed|updated|resubmission))*"  # Only after the title.
EXTENSION_PATTERN = re.compile(r"(\.(ipynb|zip|json|txt|pdf|html|py|docx))+$", re.IGNORECASE)
# What editors, browsers and students add to a title, which identifies nobody.
GENERIC_NAME_PATTERN = re.compile(
    r"([-_ ]*(copy[-_ ]of|copy\d*|untitled\d*|checkpoint|notebook|my|final|new|fixed|updated"
    r"|solved|solutions?|completed?|(re)?submission|assignment|homework))*",
    re.IGNORECASE,
)


def extract_student_name(file_name: str, assignment: str) -> str:
    """Return `file_name` without its extension, copy suffix and the title `assignment`.

    >>> [extract_student_name(name, "blobs") for name in ("blobs_jo (1).ipynb", "blobs.ipynb")]
    ['jo', '']
    >>> [extract_student_name(name, "blobs") for name in ("jo_blobs_final_v2.zip", "jo_new.zip")]
    ['jo', 'jo_new']
    """
    title = re.escape(assignment)
    base_name = COPY_SUFFIX_PATTERN.sub("", EXTENSION_PATTERN.sub("", file_name))
    return re.sub(rf"(?i)^{title}([- ]\d$|[-_ ]+|$)|[-_ ]+{title}{VERSION_SUFFIX}$", "", base_name)


def find_submissions(archive: SubmissionArchive) -> list[Submission]:
    """Return one submission for each student name in `archive`."""
    files_by_name: dict[str, list[SubmittedFile]] = defaultdict(list)
    reasons = {}
    for entry, files in archive.entries.items():
        for file in files:
            if len(file.parts) > 1 and not entry.lower().endswith(".zip"):
                # In nbgrader's layout, a student's directory also contains other assignments.
                if len(file.parts) == 2 or file.parts[1] not in archive.other_assignments:
                    files_by_name[entry].append(file.strip_root())
            elif EXTENSION_PATTERN.search(entry):
                name = extract_student_name(entry, archive.assignment)
                if GENERIC_NAME_PATTERN.fullmatch(name):
                    name = EXTENSION_PATTERN.sub("", entry)
                    reasons[name] = [
                        f"The name {entry} does not say whose work it is. Grade that file with "
                        f"--student ID, and delete submitted/{name}/."
                    ]
                files_by_name[name].append(file)
    return [
        Submission(
            name,
            SubmissionMetadata(name, review_reasons=reasons.get(name, [])),
            files,
            submitted_at=read_timestamp(files),
        )
        for name, files in files_by_name.items()
    ]


def match_submission(metadata: SubmissionMetadata, roster_index: RosterIndex) -> RosterMatch:
    """Match `metadata` to `roster_index` by name."""
    return roster_index.match_name(metadata.name)


ADAPTER = LmsAdapter(name="", find_submissions=find_submissions, match_submission=match_submission)
