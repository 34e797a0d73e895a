"""Build a course's late policy from its settings and from nbgrader's late plugin."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.preprocessors import AssignLatePenalties
from traitlets.config import Config, PyFileConfigLoader

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.course.model import NBGRADER_CONFIG_FILE, prepend_import_path
from kmeans_lab.instructor.grades.models import LatePolicy

SECONDS_PER_DAY = 86_400


def load_late_policy(assignment: Assignment) -> LatePolicy:
    """Return the policy of `assignment`: the larger of the plugin's and the daily penalty.

    Raises:
        UserError: If nbgrader's late plugin cannot be loaded, or later if it fails.
    """
    course = assignment.course
    daily_penalty = course.late_penalty_per_day * sum(assignment.points.values())
    with _report_plugin_errors(), prepend_import_path(course.root):
        config = Config()
        for directory in reversed(jupyter_config_path()):
            if (Path(directory) / NBGRADER_CONFIG_FILE).is_file():
                config.merge(PyFileConfigLoader(NBGRADER_CONFIG_FILE, directory).load_config())
        config.merge(course.config)
        preprocessor = AssignLatePenalties(config=config, log=logging.Logger("late", logging.ERROR))
        preprocessor.init_plugin()

    def compute_penalty(student: str, score: float, seconds_late: float) -> float:
        with _report_plugin_errors():
            plugin = preprocessor.plugin_inst
            penalty = float(plugin.late_submission_penalty(student, score, seconds_late) or 0)
        return max(penalty, round(daily_penalty * math.ceil(seconds_late / SECONDS_PER_DAY), 6))

    return compute_penalty


@contextmanager
def _report_plugin_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The plugin is the instructor's own code.
        raise UserError(f"The late policy in {NBGRADER_CONFIG_FILE} fails: {error!r}") from None
