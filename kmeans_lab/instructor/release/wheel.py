"""Build wheels of the installed package: the students' half, or all of it for a grader."""

import base64
import io
import zipfile
from collections.abc import Mapping
from importlib.metadata import metadata

from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.resources import PACKAGE_DIRECTORY, get_resource_directory

MEDIA_FILES = ("nyc.png", "city.json")


def collect_package_files(with_solutions: bool = False) -> dict[str, bytes]:
    """Return the content of the package's files, by their path in an installation.

    Args:
        with_solutions: Whether to include the `instructor` subpackage.
    """
    files = {
        path.relative_to(PACKAGE_DIRECTORY.parent).as_posix(): path.read_bytes()
        for path in sorted(PACKAGE_DIRECTORY.rglob("[!.]*.*"))
        if "__pycache__" not in path.parts
        and (with_solutions or not path.is_relative_to(PACKAGE_DIRECTORY / "instructor"))
    }
    for name in MEDIA_FILES:
        files[f"kmeans_lab/media/{name}"] = (get_resource_directory("media") / name).read_bytes()
    return files


def get_all_requirements() -> list[str]:
    """Return the installed package's requirements, without those of its extras."""
    requirements = metadata("kmeans-lab").get_all("Requires-Dist", [])
    return [requirement for requirement in requirements if "extra ==" not in requirement]


def build_wheel(
    files: Mapping[str, bytes], requirements: list[str], requires_python: str | None = None
) -> tuple[str, bytes]:
    """Return a wheel's file name and content.

    The local version is a checksum of `files`, so that pip replaces an earlier build.

    Args:
        files: The content of each file, by its path in an installation.
        requirements: The wheel's `Requires-Dist` values.
        requires_python: The wheel's `Requires-Python`. Defaults to the installed package's.
    """
    installed = metadata("kmeans-lab")
    version = f"{installed['Version']}+h{compute_checksum(*files.values())[:6]}"
    copied_keys = ("Metadata-Version", "Name", "Summary", "License-Expression")
    fields = [
        *(f"{key}: {installed[key]}" for key in copied_keys),
        f"Version: {version}",
        f"Requires-Python: {requires_python or installed['Requires-Python']}",
        *(f"Requires-Dist: {requirement}" for requirement in requirements),
    ]
    dist_info = f"kmeans_lab-{version}.dist-info"
    members = {
        **files,
        f"{dist_info}/METADATA": "\n".join([*fields, ""]).encode(),
        f"{dist_info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    record = [_format_record_line(path, content) for path, content in members.items()]
    members[f"{dist_info}/RECORD"] = "".join([*record, f"{dist_info}/RECORD,,\n"]).encode()
    return f"kmeans_lab-{version}-py3-none-any.whl", build_zip(members)


def build_zip(files: Mapping[str, bytes], compression: int = zipfile.ZIP_DEFLATED) -> bytes:
    """Return a zip archive without timestamps, so that equal `files` give equal bytes.

    Args:
        files: The content of each member, by path. A member with a shebang is executable.
        compression: A compression constant of `zipfile`.
    """
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if content.startswith(b"#!") else 0o100644) << 16
            archive.writestr(entry, content, compression)
    return buffer.getvalue()


def _format_record_line(path: str, content: bytes) -> str:
    checksum = base64.urlsafe_b64encode(bytes.fromhex(compute_checksum(content)))
    return f"{path},sha256={checksum.decode().rstrip('=')},{len(content)}\n"
