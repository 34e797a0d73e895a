import shutil
from contextlib import nullcontext
from unittest.mock import patch

import pytest

from kmeans_lab.instructor.autograde import batch
from kmeans_lab.instructor.release.publish import release_assignments
from tests.instructor.course.minimal_course import write_minimal_course
from tests.instructor.grades.course_driver import CourseDriver, grade_notebook_without_kernel


@pytest.fixture(scope="session")
def released_root(tmp_path_factory):
    course = write_minimal_course(tmp_path_factory.mktemp("sums") / "course")
    with patch("kmeans_lab.instructor.release.publish.validate_release", return_value=[]):
        release_assignments(course)
    return course.root


@pytest.fixture
def create_driver(released_root, tmp_path_factory, monkeypatch):
    """Return a function that copies the course. Its notebooks are scored without a kernel."""
    monkeypatch.setattr(batch, "KernelPool", lambda *_: nullcontext())
    monkeypatch.setattr(batch, "grade_notebook", grade_notebook_without_kernel)

    def copy_course(root=released_root):
        return CourseDriver(shutil.copytree(root, tmp_path_factory.mktemp("copy") / "course"))

    return copy_course


@pytest.fixture
def driver(create_driver):
    return create_driver()
