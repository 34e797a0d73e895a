import json

import pytest

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course import Course
from kmeans_lab.instructor.course.history import ReleaseHistory, load_history, save_history
from tests.instructor.helpers import write_files

STORED = {"wording": {"cell": ["a", "b"]}, "proved": "1f", "written": {"handout/a.zip": "2e"}}


def test_history_round_trips_under_stored_keys(tmp_path):
    course = Course(tmp_path, "seed")
    write_files(tmp_path, {".releases/a.json": json.dumps(STORED).encode()})
    history = load_history(course, "a")
    assert history == ReleaseHistory(STORED["wording"], "1f", STORED["written"])
    save_history(course, "b", history)
    assert json.loads((tmp_path / ".releases/b.json").read_bytes()) == STORED | {"hidden_files": {}}


def test_load_history_rejects_corrupt_file(tmp_path):
    write_files(tmp_path, {".releases/a.json": b'{"wording": 3}'})
    with pytest.raises(UserError, match="a.json"):
        load_history(Course(tmp_path, "seed"), "a")
