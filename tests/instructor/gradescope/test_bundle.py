import tomllib
import zipfile
from importlib.metadata import version

import pytest

from kmeans_lab.instructor.gradescope.bundle import MAX_KERNEL_MEMORY_MB
from tests.instructor.helpers import run_cli


@pytest.fixture(scope="module")
def bundle(new_course, tmp_path_factory):
    course = new_course(tmp_path_factory.mktemp("bundle"))
    run_cli("gradescope", course.root, "blobs")
    with zipfile.ZipFile(course.root / "gradescope/blobs.zip") as archive:
        yield archive


def test_bundle_has_executable_scripts_at_its_root(bundle):
    for script in ("setup.sh", "run_autograder"):
        assert bundle.getinfo(script).external_attr >> 16 & 0o111


def test_bundle_omits_gradebook_and_other_assignments(bundle):
    assert not [name for name in bundle.namelist() if "gradebook" in name or "taxi" in name]


def test_bundle_pins_direct_and_transitive_dependencies(bundle):
    pins = dict(line.split("==") for line in bundle.read("constraints.txt").decode().split())
    for name in ("numpy", "scikit-learn", "threadpoolctl", "alembic", "mako"):
        assert pins[name] == version(name)


def test_bundle_limits_kernel_memory_and_leaves_sandbox_enabled(bundle):
    settings = tomllib.loads(bundle.read("course/kmeans_lab.toml").decode())
    assert settings["memory_mb"] == MAX_KERNEL_MEMORY_MB < 768
    assert "sandbox" not in settings
