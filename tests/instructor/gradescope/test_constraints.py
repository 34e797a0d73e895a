from importlib.metadata import version

import pytest

from kmeans_lab.instructor.gradescope.constraints import find_installed_versions


@pytest.fixture
def install_distribution(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def write_metadata(name, number, *requirements):
        directory = tmp_path / f"{name}-{number}.dist-info"
        directory.mkdir()
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {number}"]
        lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
        (directory / "METADATA").write_text("\n".join(lines))

    return write_metadata


def test_dependency_closure_resolves_extras_cycles_and_linux_markers(install_distribution):
    install_distribution(
        "demo_root",
        "1.0",
        "Demo_Child[fast]>=2",
        "demo_macos; sys_platform == 'darwin'",
        "demo_missing; sys_platform == 'linux'",
    )
    install_distribution(
        "demo_child", "2.0+cpu", "demo_root", "numpy; extra == 'fast'", "pytest; extra == 'test'"
    )
    install_distribution("demo_macos", "3.0")
    assert find_installed_versions(["demo-root"]) == {
        "demo-root": "1.0",
        "demo-child": "2.0",
        "numpy": version("numpy"),
    }
