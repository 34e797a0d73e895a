"""The Python version and libraries that a handout declares.

These are lower than the package's own, so that installing a handout upgrades nothing on Colab.
"""

from collections.abc import Mapping

STUDENT_REQUIRES_PYTHON = ">=3.13"
STUDENT_REQUIREMENTS = (
    "altair>=5.5,<7",
    "anywidget>=0.9.21",
    "ipython>=7.34",
    "ipywidgets>=7.7.1",
    "jinja2>=3.1",
    "markupsafe>=2.0",
    "numpy>=2.1",
    "packaging>=24.0",
    "pandas>=2.2.3",
    "pillow>=11.3",
    "platformdirs>=4.13",
    "scikit-learn>=1.6",
    "scipy>=1.16",
    "traitlets>=5.7",
    "vl-convert-python>=1.9,<2",
)
FILE_READER_REQUIREMENTS = (
    "chardet>=7.9",
    "clevercsv>=0.8.5",
    "pyproj>=3.8",
    "python-calamine>=0.12",
)
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".arff", ".gz", ".xlsx", ".xlsm", ".xls", ".ods")
PROJECTED_RIDES_HEADER = b"dropoff_easting,dropoff_northing\n"
"""The first line of a rides file that `init` wrote, which loads without the file readers."""


def get_student_requirements(data_files: Mapping[str, bytes]) -> list[str]:
    """Return a handout's requirements, with the file readers only if it has a table to read.

    Args:
        data_files: The content of the handout's data files, by relative path.
    """
    has_table = any(
        path.lower().endswith(TABLE_SUFFIXES) and not content.startswith(PROJECTED_RIDES_HEADER)
        for path, content in data_files.items()
    )
    return [*STUDENT_REQUIREMENTS, *(FILE_READER_REQUIREMENTS if has_table else ())]
