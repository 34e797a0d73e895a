"""The layout of a bundle, which `bundle` writes and `results` reads."""

from dataclasses import dataclass

COURSE_DIRECTORY = "course"
MANIFEST_FILE = "assignment.json"


@dataclass(frozen=True)
class Manifest:
    """What `load_assignment` reads from the gradebook, which a bundle does not contain."""

    name: str
    notebook_name: str
    released_sources: dict[str, str]
