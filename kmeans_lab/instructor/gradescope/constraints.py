"""Pin the installed library versions, so that Gradescope grades with the same ones."""

from collections.abc import Iterable
from importlib.metadata import PackageNotFoundError, distribution

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

TARGET_PLATFORM = {
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_system": "Linux",
    "sys_platform": "linux",
}


def find_installed_versions(requirements: Iterable[str]) -> dict[str, str]:
    """Return the installed version of each distribution in a dependency closure, by name.

    Markers are evaluated for TARGET_PLATFORM. A distribution that is not installed, such as a
    Linux-only one on macOS, is omitted, and the installer then resolves its version.

    Args:
        requirements: The requirement specifiers at the root of the closure.
    """
    versions: dict[str, str] = {}
    visited = set[tuple[str, str]]()

    def visit_requirements(specifiers: Iterable[str], active_extra: str) -> None:
        for requirement in map(Requirement, specifiers):
            marker, name = requirement.marker, canonicalize_name(requirement.name)
            if marker and not marker.evaluate(TARGET_PLATFORM | {"extra": active_extra}):
                continue
            try:
                installed = distribution(name)
            except PackageNotFoundError:
                continue
            # A package index has no local versions, such as 1.0+cpu.
            versions[name] = Version(installed.version).public
            for extra in ("", *requirement.extras):
                if (name, extra) not in visited:
                    visited.add((name, extra))
                    visit_requirements(installed.requires or [], extra)

    visit_requirements(requirements, "")
    return versions


def format_constraints(requirements: Iterable[str]) -> str:
    """Return a pip constraints file that pins the dependency closure of `requirements`."""
    versions = find_installed_versions(requirements)
    return "".join(f"{name}=={versions[name]}\n" for name in sorted(versions))
