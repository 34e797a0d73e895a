import pytest

from kmeans_lab.instructor.course.file_references import (
    find_referenced_files,
    list_supporting_files,
)
from tests.instructor.helpers import write_files

FILES = {
    "a.csv": b"",
    "data/a.csv": b"",
    "answers.py": b"",
    "helpers.py": b"import tools.io\n# import answers",
    "tools/__init__.py": b"",
    "tools/io.py": b"from . import paths",
    "tools/paths.py": b"TABLE = Path(__file__).parent / 'table.txt'",
    "tools/table.txt": b"",
    "tools/unused.py": b"",
}
TOOLS = {"tools/__init__.py", "tools/io.py", "tools/paths.py", "tools/table.txt"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("read('a.csv')", {"a.csv"}),
        ("read('./data/a.csv')", {"data/a.csv"}),
        (r"read('data\\a.csv')", {"data/a.csv"}),
        ("read(Path('data') / 'a.csv')", {"a.csv", "data/a.csv"}),
        ("read('extra.csv'); data = 'data'", set()),
        ("# import answers\nprint('Do not open answers.py')", set()),
        ("answers = 1\nfrom os import answers", set()),
        ("%run answers.py", {"answers.py"}),
        ("def f():\n    from answers import g", {"answers.py"}),
        ("from tools import io", TOOLS),
        ("import helpers as h", {"helpers.py", *TOOLS}),
    ],
)
def test_find_referenced_files_follows_literals_and_imports(tmp_path, source, expected):
    files = list_supporting_files(write_files(tmp_path, FILES))
    assert find_referenced_files([source], files) == expected


def test_list_supporting_files_omits_notebooks_caches_and_dotfiles(tmp_path):
    paths = ["a/b.csv", "a/c.ipynb", ".DS_Store", ".git/config", "__pycache__/d.pyc"]
    directory = write_files(tmp_path, dict.fromkeys(paths, b""))
    assert list_supporting_files(directory) == {"a/b.csv": tmp_path / "a/b.csv"}
