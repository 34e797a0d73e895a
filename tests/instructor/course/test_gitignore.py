import shutil
import subprocess
from unittest.mock import patch

import pytest

from kmeans_lab.instructor.course import load_assignment, open_course
from kmeans_lab.instructor.course.gitignore import update_gitignore
from kmeans_lab.instructor.release import create_course, release_assignments
from tests.instructor.course.minimal_course import write_minimal_course
from tests.instructor.helpers import unpack_stored_course, write_files

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not on the PATH.")
STUDENT_FILES = [
    "adjustments.csv",
    "2026-10-05T1200_Grades-Course.csv",
    "exports/roster.xlsx",
    "submissions.zip",
    "blobs (1).ipynb",
    "gradebook.db-journal",
    "marking/blobs-marker-1.html",
    "returned/blobs-marks-1 (2).json",
]


def list_committable_files(root):
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    command = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    return set(subprocess.check_output(command, cwd=root, text=True).split("\0")) - {""}


@pytest.mark.parametrize("course_format", [1, 2])
def test_migration_ignores_student_data_and_preserves_assignments(tmp_path, course_format):
    root = write_files(
        unpack_stored_course(tmp_path, course_format), dict.fromkeys(STUDENT_FILES, b"")
    )
    open_course(root)
    files = list_committable_files(root)
    assert not files & {*STUDENT_FILES, "gradebook.db"}
    assert not {f.split("/")[0] for f in files} & {"submitted", "autograded", "feedback", "grades"}
    data_files = {path.relative_to(root).as_posix() for path in root.glob("source/taxi/*.csv")}
    assert data_files and {*data_files, "source/blobs/blobs.ipynb", "kmeans_lab.toml"} <= files


def test_init_preserves_existing_patterns_and_appends_default_patterns_once(tmp_path):
    write_files(tmp_path, {".gitignore": b"notes.txt", "notes.txt": b"", "adjustments.csv": b""})
    with patch("kmeans_lab.instructor.release.create.release_assignments"):
        create_course(tmp_path, names=["blobs"])
    assert not list_committable_files(tmp_path) & {"notes.txt", "adjustments.csv"}
    content = (tmp_path / ".gitignore").read_bytes()
    update_gitignore(open_course(tmp_path))
    assert (tmp_path / ".gitignore").read_bytes() == content


@pytest.mark.slow
def test_release_restores_gradebook_of_cloned_course(tmp_path):
    course = write_minimal_course(tmp_path / "course")
    update_gitignore(course)
    with patch("kmeans_lab.instructor.release.publish.validate_release", return_value=[]):
        release_assignments(course)
    files = {
        name: (course.root / name).read_bytes() for name in list_committable_files(course.root)
    }
    assert "gradebook.db" not in files
    clone = open_course(write_files(tmp_path / "clone", files))
    release_assignments(clone)
    assert load_assignment(clone, "sums").checksum == load_assignment(course, "sums").checksum
