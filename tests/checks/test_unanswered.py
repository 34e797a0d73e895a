"""An unanswered task fails with advice, and any other error keeps its traceback."""

import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from kmeans_lab.checks.unanswered import mark_unanswered_tasks


@pytest.fixture
def shell(monkeypatch):
    """A shell that appends each error's displayed lines to `shell.errors`."""
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    shell.errors = []
    shell._showtraceback = lambda error_type, error, lines: shell.errors.append("\n".join(lines))
    monkeypatch.setattr("IPython.core.getipython.get_ipython", lambda: shell)
    mark_unanswered_tasks()
    yield shell
    shell.restore_sys_module_state()


@pytest.mark.parametrize(
    ("code", "location"),
    [
        ("answer = None\n# YOUR CODE HERE\nraise NotImplementedError()", "line 3"),
        ("def run_kmeans():\n    raise NotImplementedError()\nrun_kmeans()", "`run_kmeans`"),
    ],
)
def test_stub_fails_with_hint_and_no_traceback(shell, code, location):
    assert not shell.run_cell(code).success
    [text] = shell.errors
    assert text.startswith("○") and location in text and "Traceback" not in text


@pytest.mark.parametrize(
    "code", ["raise NotImplementedError('sparse')", "exec('raise NotImplementedError', {})"]
)
def test_unrecognized_exception_preserves_traceback(shell, code):
    assert not shell.run_cell(code).success
    [text] = shell.errors
    assert "Traceback" in text and "○" not in text
