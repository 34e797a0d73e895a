"""Import optional dependencies, which a student may not have installed."""

from importlib import import_module
from types import ModuleType


def import_optional_module(purpose: str, module: str) -> ModuleType:
    """Import `module`, or raise ModuleNotFoundError with the command that installs it.

    Args:
        purpose: The operation that needs the module, for the error message.
        module: The module's import name.
    """
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        package = module.replace("_", "-")
        raise ModuleNotFoundError(
            f"{purpose} needs the package {package}. Run `%pip install {package}` in a cell, "
            "then try again."
        ) from error
