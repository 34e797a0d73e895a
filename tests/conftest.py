import os
import shutil
from pathlib import Path
from unittest.mock import patch

import pytest

from kmeans_lab import datasets
from tests import jupyterlab_driver
from tests.sandbox_support import get_sandbox_error

# Tests run side by side, and many threads for each would only get in each other's way.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


def pytest_itemcollected(item):
    if "browser" in getattr(item, "fixturenames", ()):
        item.add_marker("browser")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not os.environ.get("KMEANS_LAB_SLOW"):
        pytest.skip("Set KMEANS_LAB_SLOW=1 to run the slow tests too.")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    jupyterlab_driver.assert_no_script_errors()
    return result


@pytest.fixture(scope="session")
def real_rides_file():
    if not (path := os.environ.get("KMEANS_LAB_RIDES")):
        pytest.skip("Set KMEANS_LAB_RIDES to the file of real rides.")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def real_rides(real_rides_file):
    return datasets.taxi_rides(real_rides_file).to_numpy()


@pytest.fixture(scope="module")
def browser():
    if jupyterlab_driver.CHROMIUM is None:
        missing = pytest.fail if os.environ.get("KMEANS_LAB_REQUIRE_BROWSER") else pytest.skip
        missing("Chromium is not on the PATH.")
    with jupyterlab_driver.launch_chromium() as launched:
        yield launched


@pytest.fixture(scope="module")
def offline_notebook(browser, tmp_path_factory):
    """A notebook of two cells, open in JupyterLab, which must ask nothing of the network."""
    directory, home = tmp_path_factory.mktemp("lab"), tmp_path_factory.mktemp("home")
    with (
        jupyterlab_driver.run_server(directory, home) as address,
        jupyterlab_driver.open_offline_page(browser) as page,
    ):
        yield jupyterlab_driver.Notebook(page, address, directory, ["1", "2"])
        assert page.blocked == []


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """Return a function that puts a copy of one fresh course in a directory."""
    from kmeans_lab.instructor.course import open_course
    from kmeans_lab.instructor.course.config import update_settings
    from kmeans_lab.instructor.release.create import create_course
    from kmeans_lab.instructor.release.publish import release_assignments

    original = tmp_path_factory.mktemp("original") / "course"
    datasets.taxi_rides()[:4000].to_csv(original.with_name("rides.csv"), index=False)
    with patch("kmeans_lab.instructor.release.create.release_assignments"):
        create_course(original, str(original.with_name("rides.csv")))
    update_settings(original, cell_seconds=4, sandbox=not get_sandbox_error())
    # Validation grades four notebooks, and has tests of its own.
    with patch("kmeans_lab.instructor.release.publish.validate_release", return_value=[]):
        release_assignments(open_course(original))
    return lambda directory: open_course(shutil.copytree(original, directory / "course"))


@pytest.fixture(scope="session")
def sandbox():

    if reason := get_sandbox_error():
        pytest.skip(f"There is no sandbox here: {reason}.")


@pytest.fixture(scope="session")
def kernels(new_course, tmp_path_factory):
    """Kernels for `grade`, started once. They serve any copy of the course."""
    from kmeans_lab.instructor.kernel.pool import KernelPool

    with KernelPool(new_course(tmp_path_factory.mktemp("kernels"))) as started:
        yield started


@pytest.fixture
def course(new_course, tmp_path):
    return new_course(tmp_path)
