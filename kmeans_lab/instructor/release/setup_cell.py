"""The source of a one-file handout's first cell. It runs before kmeans_lab can be imported."""


def _set_up_kmeans_lab(requirements: list[str], payload: str) -> None:
    import base64
    import hashlib
    import importlib.metadata
    import importlib.util
    import io
    import lzma
    import os
    import shutil
    import site
    import subprocess
    import sys
    import zipfile
    from pathlib import Path

    from packaging.requirements import Requirement

    is_jupyter_page = "JPY_SESSION_NAME" in os.environ and "google.colab" not in sys.modules

    class SetupStopped(Exception):
        """Stops Run All at this cell, and shows only its message."""

        def __init__(self, message: str) -> None:
            super().__init__(message)
            if is_jupyter_page:  # Run All scrolls to the last cell when it ends, hence the delay.
                from IPython.display import display

                # If the output is cleared during the delay, it is in no cell.
                script = 'setTimeout(() => element.closest(".jp-Cell")?.scrollIntoView(), 1500)'
                display({"application/javascript": script}, raw=True)

        def _render_traceback_(self) -> list[str]:
            return [str(self)]

    def is_file_extracted(path: Path, name: str) -> bool:
        return path.is_file() and path.read_bytes() == archive.read(name)

    def is_package_installed(specifier: str) -> bool:
        requirement = Requirement(specifier)
        try:
            return requirement.specifier.contains(
                importlib.metadata.version(requirement.name), True
            )
        except importlib.metadata.PackageNotFoundError:
            return False

    def run_command(*command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, capture_output=True, text=True, errors="replace")

    def find_install_command() -> list[str]:
        if not importlib.util.find_spec("pip"):
            if uv := shutil.which("uv"):
                return [uv, "pip", "install", "--quiet", "--python", sys.executable]
            if run_command(sys.executable, "-m", "ensurepip").returncode:
                raise SetupStopped(
                    "This Python has no pip, and cannot add it: install pip or uv, "
                    "or open this notebook in Colab, and run this cell again."
                )
        return [sys.executable, "-m", "pip", "install", "--quiet"]

    def install_packages(specifiers: list[str]) -> None:
        process = run_command(*find_install_command(), *specifiers)
        if process.returncode:
            print(process.stderr[-600:])
            print("Still needed:", *(f'"{text}"' for text in specifiers))
            if "externally managed" in process.stderr.replace("-", " "):
                raise SetupStopped(
                    "This Python does not let you install packages: start JupyterLab from a "
                    "virtual environment (python3 -m venv), or open this notebook in Colab."
                )
            raise SetupStopped(
                "The installation failed: check your internet connection and the error above, "
                "and run this cell again."
            )
        if site.ENABLE_USER_SITE:  # pip may just have created that directory.
            site.addsitedir(site.getusersitepackages())

    if os.environ.get("NBGRADER_EXECUTION") == "autograde":
        return  # The grader has its own package and data.
    if sys.version_info < (3, 13):  # noqa: UP036
        raise SetupStopped(
            f"This kernel runs Python {sys.version.split()[0]}: choose one with Python 3.13 or "
            "newer, or open this notebook in Colab."
        )
    archive = zipfile.ZipFile(io.BytesIO(lzma.decompress(base64.b64decode(payload))))
    package_files = [name for name in archive.namelist() if name.startswith("kmeans_lab/")]

    for name in set(archive.namelist()) - set(package_files):
        if not is_file_extracted(Path(name), name):
            if Path(name).exists():
                checksum = hashlib.sha256(Path(name).read_bytes()).hexdigest()
                backup = f"{name}.{checksum[:6]}.old"
                os.replace(name, backup)
                print(f"Another {name} was here. It is now called {backup}.")
            archive.extract(name)

    spec = importlib.util.find_spec("kmeans_lab")
    directory = Path(spec.origin).parents[1] if spec and spec.origin else None
    source_files = [name for name in package_files if "/media/" not in name]
    if not directory or not all(is_file_extracted(directory / name, name) for name in source_files):
        directory = Path(".kmeans_lab", hashlib.sha256(payload.encode()).hexdigest()[:8]).resolve()
        archive.extractall(directory, package_files)
        sys.path.insert(0, str(directory))
        for name in [name for name in sys.modules if name.split(".")[0] == "kmeans_lab"]:
            del sys.modules[name]

    if missing := [text for text in requirements if not is_package_installed(text)]:
        print(f"Installing {', '.join(Requirement(text).name for text in missing)} ...")
        install_packages(missing)
    importlib.invalidate_caches()

    from kmeans_lab.checks.unanswered import mark_unanswered_tasks

    mark_unanswered_tasks()
    # A Jupyter page loads its widget extensions only once. Colab and VS Code load them on demand.
    if not is_jupyter_page:
        print("Ready.")
    elif any(Requirement(text).name in ("anywidget", "ipywidgets") for text in missing):
        raise SetupStopped(
            "Installed. Now save this notebook, reload this page in your browser, "
            "and run all cells again."
        )
    else:
        print("Ready. If a stepper shows no buttons, save, reload this page and run it again.")
