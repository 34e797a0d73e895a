import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import tomlkit
from alembic.script import ScriptDirectory
from nbgrader.dbutil import ALEMBIC_DIR

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course, open_course
from kmeans_lab.instructor.course.config import COURSE_FORMAT, SETTINGS_FILE, disable_sandbox
from tests.instructor.course.minimal_course import write_minimal_course
from tests.instructor.helpers import unpack_stored_course


def test_open_course_loads_every_setting(tmp_path):
    settings = {"seed": "s", "sandbox": False, "cell_seconds": 7, "memory_mb": 1.5}
    course = write_minimal_course(tmp_path, **settings, student_files=["sums/*.pdf"])
    assert course == Course(tmp_path, "s", False, 7, 1.5, student_files=("sums/*.pdf",))
    assert type(course.cell_seconds) is int  # Stored checksums distinguish 7 from 7.0.


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("format", COURSE_FORMAT + 1),
        ("show_rubric", "yes"),
        ("memory_mb", "lots"),
        ("memory_mb", True),
        ("cell_seconds", -5),
        ("cell_seconds", 0),
        ("cell_seconds", float("nan")),
        ("sandbox", "no"),
        ("sandbx", False),
        ("root", "elsewhere"),
        ("seed", ""),
        ("seed", 12),
        ("student_files", "notes.pdf"),
        ("student_files", [1]),
    ],
)
def test_open_course_reports_invalid_setting_and_value(tmp_path, key, value):
    (tmp_path / SETTINGS_FILE).write_text(tomlkit.dumps({"format": 2, "seed": "s", key: value}))
    with pytest.raises(UserError) as raised:
        open_course(tmp_path)
    message = str(raised.value).removeprefix(str(tmp_path))
    assert key in message and repr(value) in message


@pytest.mark.parametrize("content", [b"format = 2", b"format = ", b"\xff", b"a = 1\na = 2"])
def test_open_course_rejects_incomplete_or_malformed_settings(tmp_path, content):
    (tmp_path / SETTINGS_FILE).write_bytes(content)
    with pytest.raises(UserError, match=SETTINGS_FILE):
        open_course(tmp_path)


@pytest.mark.parametrize("sandbox_line", ["", "sandbox = true", '"sandbox"=true'])
def test_disable_sandbox_preserves_comments(tmp_path, sandbox_line):
    path = tmp_path / SETTINGS_FILE
    path.write_bytes(f'\ufeffformat = 3\r\n# Note.\r\nseed = "s"\r\n{sandbox_line}'.encode())
    disable_sandbox(open_course(tmp_path))
    assert open_course(tmp_path) == Course(tmp_path, "s", sandbox=False)
    assert b"# Note.\r\n" in path.read_bytes()


def test_open_course_migrates_format_1_settings(tmp_path):
    root = unpack_stored_course(tmp_path)
    expected = tomlkit.parse((root / SETTINGS_FILE).read_text()).unwrap() | {"format": 3}
    del expected["rides"]
    assert open_course(root) == open_course(root)
    text = (root / SETTINGS_FILE).read_text()
    assert tomlkit.parse(text).unwrap() == expected
    assert "source/taxi" not in text


def test_open_course_changes_only_format_in_format_2_settings(tmp_path):
    path = unpack_stored_course(tmp_path, course_format=2) / SETTINGS_FILE
    expected = tomlkit.parse(path.read_text()).unwrap() | {"format": 3}
    open_course(path.parent)
    assert tomlkit.parse(path.read_text()).unwrap() == expected


@pytest.mark.slow
def test_import_and_gradebook_creation_leave_path_unchanged(tmp_path):
    write_minimal_course(tmp_path)
    script = """
import os, pathlib
os.environ["PATH"] = "absent"
from kmeans_lab.instructor.course import open_course
open_course(pathlib.Path()).open_gradebook().close()
print(os.environ["PATH"])
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output.strip() == "absent"
    with closing(sqlite3.connect(tmp_path / "gradebook.db")) as database:
        versions = database.execute("SELECT version_num FROM alembic_version").fetchall()
    assert versions == [(ScriptDirectory(ALEMBIC_DIR).get_current_head(),)]
