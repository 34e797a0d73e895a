import pytest

from kmeans_lab.instructor.autograde import grade_notebook
from kmeans_lab.instructor.course.assignment import load_assignment


@pytest.fixture(scope="module")
def shared_course(new_course, tmp_path_factory):
    """A course that the tests of one module share, and must not change."""
    return new_course(tmp_path_factory.mktemp("autograde"))


@pytest.fixture(scope="module")
def grade_work(shared_course, kernels):
    """Return a function that grades a SubmissionBuilder in `shared_course`."""
    assignments = {name: load_assignment(shared_course, name) for name in ("blobs", "taxi")}
    return lambda work, modules=(), **options: grade_notebook(
        assignments[work.name], bytes(work), dict(modules), kernels, **options
    )
