"""Migrate a course from an earlier format. Scores, manual grades and notebooks do not change."""

import re

from tomlkit import TOMLDocument
from tomlkit.items import Comment, Null

from kmeans_lab.instructor.course.history import load_history, save_history
from kmeans_lab.instructor.course.model import NBGRADER_CONFIG_FILE, Course
from kmeans_lab.instructor.notebook.reader import read_notebook
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.templating import render_template

RIDES_SETTING_COMMENT = "# The file in source/taxi/"
WHEEL_INSTALL_COMMAND = re.compile(rb"(pip install kmeans_lab-\S+\.whl)(?! jupyterlab)")


def remove_format_1_settings(settings: TOMLDocument) -> None:
    """Remove the obsolete `rides` key, and its comment, from `settings`."""
    settings.pop("rides", None)
    for index, (_, item) in enumerate(settings.body):
        if isinstance(item, Comment) and item.as_string().startswith(RIDES_SETTING_COMMENT):
            settings.body[index] = (None, Null())


def migrate_format_1(course: Course) -> None:
    """Update the files of `course`, except its settings, to format 2. Every step is idempotent."""
    for name in course.list_assignments():
        history = load_history(course, name)
        for path in course.get_directory("release", name).glob("*.ipynb"):
            history.add_cell_sources(read_notebook(path).cells)
        save_history(course, name, history)
    for path in course.get_directory("source").glob("*/START.md"):
        # In format 1, the students' wheel depended on JupyterLab.
        write_file_atomically(path, WHEEL_INSTALL_COMMAND.sub(rb"\1 jupyterlab", path.read_bytes()))
    config_path = course.root / NBGRADER_CONFIG_FILE
    if b"plugins.Release" not in (config := config_path.read_bytes()):
        formgrader_config = render_template("instructor/templates/formgrader_config.py.jinja")
        write_file_atomically(config_path, config + b"\n" + formgrader_config.encode())
