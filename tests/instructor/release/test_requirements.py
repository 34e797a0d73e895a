import ast
import email
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from kmeans_lab.instructor.release import setup_cell
from kmeans_lab.instructor.release.requirements import get_student_requirements
from kmeans_lab.instructor.release.wheel import collect_package_files
from tests.instructor.release.handouts import read_zip

TABLE = {"points.csv": b"x,y\n"}


def parse_requirements(data_files):
    requirements = map(Requirement, get_student_requirements(data_files))
    return {requirement.name: requirement.specifier for requirement in requirements}


def list_imported_modules(source):
    for node in ast.walk(ast.parse(source, feature_version=(3, 13))):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_requirements_exclude_instructor_libraries():
    names = parse_requirements({}).keys()
    assert "anywidget" in names
    assert names.isdisjoint({"nbgrader", "jupyterlab", "pyproj", "seaborn"})


def test_file_readers_are_required_only_with_table():
    added = parse_requirements(TABLE).keys() - parse_requirements({}).keys()
    assert added == {"chardet", "clevercsv", "pyproj", "python-calamine"}


def test_requirements_accept_colab_versions():
    lines = (Path(__file__).parents[3] / ".ci/colab.txt").read_text().splitlines()
    versions = dict(line.split("==") for line in lines if "==" in line)
    specifiers = parse_requirements(TABLE)
    assert [n for n in specifiers if n in versions and versions[n] not in specifiers[n]] == []
    # Colab has these two as dependencies of jinja2 and matplotlib.
    preinstalled = {*versions, "markupsafe", "packaging"}
    assert parse_requirements({}).keys() - preinstalled == {"vl-convert-python"}


def test_requirements_declare_every_imported_library():
    sources = [source for path, source in collect_package_files().items() if path.endswith(".py")]
    sources.append(Path(setup_cell.__file__).read_bytes())
    modules = {module for source in sources for module in list_imported_modules(source)}
    distributions = packages_distributions()
    imported = {
        canonicalize_name(distributions[module][0])
        for module in modules - sys.stdlib_module_names - {"kmeans_lab"}
    }
    assert imported - parse_requirements(TABLE).keys() == set()


def test_student_wheel_accepts_python_3_13(course):
    files = read_zip(next(course.get_directory("release", "blobs").glob("*.whl")).read_bytes())
    metadata = email.message_from_bytes(next(files[p] for p in files if p.endswith("/METADATA")))
    assert "3.13" in SpecifierSet(metadata["Requires-Python"])
    assert metadata.get_all("Requires-Dist") == get_student_requirements({})
