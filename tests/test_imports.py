import subprocess
import sys


def test_cli_and_engine_do_not_import_slow_libraries():
    code = (
        "import sys, kmeans_lab.instructor.cli; kmeans_lab.trace_kmeans([1, 2], 1);"
        "print({'altair', 'sklearn', 'pandas', 'scipy', 'nbgrader'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
