"""The record that collection stores for each submission."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, ClassVar

from pydantic import Field


@dataclass(frozen=True)
class SubmissionMetadata:
    """A submission's origin. The aliases are the stored keys, and a new field needs a default."""

    DIRECTORY: ClassVar[str] = "arrival"
    name: Annotated[str, Field(alias="name")] = ""
    """The submitter's name or login, as spelled in the archive."""
    adapter_name: Annotated[str, Field(alias="service")] = ""
    """The `name` of the `LmsAdapter`. Empty for a plain directory."""
    user_id: Annotated[str, Field(alias="user")] = ""
    """The submitter's id in the LMS."""
    is_late: Annotated[bool, Field(alias="late")] = False
    upload_number: Annotated[int, Field(alias="upload")] = 0
    """Increases with each upload. 0 if the LMS does not number uploads."""
    review_reasons: Annotated[list[str], Field(alias="doubts")] = field(default_factory=list)
    """The reasons for the status `review`."""
    checksum: Annotated[str, Field(alias="digest")] = ""
    """The checksum of the collected files to which the review reasons apply."""
    warnings: Annotated[list[str], Field(alias="remarks")] = field(default_factory=list)
    """Messages for the instructor that do not affect the status."""
    is_user_id_uncertain: Annotated[bool, Field(alias="user_is_a_guess")] = False
    """Whether the id is valid only if its roster entry also has a matching `name`."""
    submitters: Annotated[list[list[str]], Field(alias="people")] = field(default_factory=list)
    """Each submitter's name followed by their ids, if the archive lists submitters."""
    entry: Annotated[str, Field(alias="entry")] = ""
    """The name of the top-level archive entry that contained the notebook."""
    entry_mtime: Annotated[float, Field(alias="dated")] = 0
    """The modification time of that entry."""
    source_checksum: Annotated[str, Field(alias="stamp")] = ""
    """Identifies the source files, so that collection can skip an unchanged submission."""
    previous_names: Annotated[list[str], Field(alias="previous_names")] = field(
        default_factory=list
    )
    """The names that the same user id had in earlier downloads."""
    notebook_checksums: Annotated[list[str], Field(alias="notebook_checksums")] = field(
        default_factory=list
    )
    """The checksum of each notebook in the download, including those that were not selected."""
    is_manual: Annotated[bool, Field(alias="is_manual")] = False
    """Whether the instructor supplied or chose the notebook, with --student."""
    export_mtime: Annotated[float, Field(alias="export_mtime")] = 0
    """When the archive was exported, if the LMS lets students reactivate an older submission."""
    max_submission_time: Annotated[float, Field(alias="max_submission_time")] = 0
    """A POSIX upper bound for a submission time that is unknown. 0 if there is none."""

    @property
    def latest_submission_time(self) -> datetime | None:
        """`max_submission_time` as a naive time in UTC. If it is late, the work may be late."""
        if not self.max_submission_time:
            return None
        return datetime.fromtimestamp(self.max_submission_time, UTC).replace(tzinfo=None)
