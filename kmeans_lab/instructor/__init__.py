"""For instructors only: solutions, hidden tests, courses and grading. No handout contains it."""

import sys
from importlib import import_module

# These would load Jupyter's server, setuptools, requests and every preprocessor.
DEFERRED_MODULES = ("nbgrader.utils", "nbgrader.auth", "nbgrader.preprocessors")


def disable_iri_validation() -> None:
    """Save the second that jsonschema spends importing a grammar which no notebook needs."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def defer_nbgrader_imports() -> None:
    """Import DEFERRED_MODULES so that whatever they import is loaded only when it is used."""
    mode = sys.get_lazy_imports()
    sys.set_lazy_imports("all")
    try:
        for name in DEFERRED_MODULES:
            import_module(name)
    finally:
        sys.set_lazy_imports(mode)
