"""The library and package code that can do an exercise's work in place of the student's."""

import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from operator import attrgetter
from types import CodeType, ModuleType
from typing import Any

PACKAGE = __name__.partition(".")[0]
REFERENCE_MODULE = f"{PACKAGE}.instructor.reference"
# Every module of the package is monitored unless it is listed here, so a new or moved module is
# monitored by default. These cannot compute an answer without calling a monitored module.
UNMONITORED_MODULES = tuple(
    f"{PACKAGE}.{name}"
    for name in (
        "checks",
        "instructor",
        "stepper",
        "widgets",
        "validation",
        "resources",
        "errors",
        "templating",
    )
)
# These only display or load data, so whatever they call is allowed.
EXEMPT_MODULES = tuple(f"{PACKAGE}.{name}" for name in ("charts", "plot_data", "datasets"))

# Library code, by public module and attribute. A call is reported under the attribute's first part.
KMEANS_FUNCTIONS = {
    "sklearn.cluster": (
        *("KMeans.fit", "KMeans.predict", "KMeans.transform", "KMeans.score"),
        *("MiniBatchKMeans.fit", "MiniBatchKMeans.partial_fit"),
        *("BisectingKMeans.fit", "BisectingKMeans.predict"),
    ),
    "scipy.cluster.vq": ("kmeans", "kmeans2"),
}
NEIGHBOR_SEARCH_FUNCTIONS = {
    "scipy.cluster.vq": ("vq",),
    "scipy.spatial": ("KDTree.__init__",),
    "sklearn.metrics": ("pairwise_distances_argmin", "pairwise_distances_argmin_min"),
    "sklearn.neighbors": (
        *("NearestNeighbors.fit", "NearestCentroid.fit", "KNeighborsTransformer.fit"),
        *("KNeighborsClassifier.fit", "KNeighborsRegressor.fit"),
        *("RadiusNeighborsClassifier.fit", "RadiusNeighborsRegressor.fit"),
    ),
}
# These are compiled, so they have no Python code to monitor.
NEIGHBOR_SEARCH_CLASSES = {
    "scipy.spatial": ("cKDTree",),
    "sklearn.neighbors": ("KDTree", "BallTree"),
}


def is_module_in_packages(module_name: str, *parents: str) -> bool:
    """Return whether `module_name` is one of `parents`, or a submodule of one."""
    return any(f"{module_name}.".startswith(f"{parent}.") for parent in parents)


def find_monitored_code(
    include_neighbor_search: bool, dotted_names: tuple[str, ...] = ()
) -> Mapping[int, tuple[CodeType, str]]:
    """Return each monitored code object of the imported modules and its name, by its `id`.

    Args:
        include_neighbor_search: Whether to monitor NEIGHBOR_SEARCH_FUNCTIONS.
        dotted_names: More functions or methods to monitor, such as "scipy.stats.zscore".
    """
    return _find_monitored_code(include_neighbor_search, dotted_names, len(sys.modules))


def iter_imported_attributes(
    attributes: Mapping[str, tuple[str, ...]],
) -> Iterator[tuple[str, Any]]:
    """Yield the name and value of each of the library `attributes` whose module is imported."""
    for module_name, paths in attributes.items():
        for path in paths:
            with suppress(KeyError, AttributeError):
                yield path.partition(".")[0], attrgetter(path)(sys.modules[module_name])


@lru_cache(maxsize=2)
def _find_monitored_code(
    include_neighbor_search: bool, dotted_names: tuple[str, ...], module_count: int
) -> dict[int, tuple[CodeType, str]]:
    """`module_count` is only a cache key, which a new import invalidates."""
    functions = list(iter_imported_attributes(KMEANS_FUNCTIONS))
    if include_neighbor_search:
        functions += iter_imported_attributes(NEIGHBOR_SEARCH_FUNCTIONS)
    for dotted_name in dotted_names:
        module_name = dotted_name.rpartition(".")[0]
        if module_name not in sys.modules:  # The parent may be a class.
            module_name = module_name.rpartition(".")[0]
        functions += iter_imported_attributes(
            {module_name: (dotted_name.removeprefix(f"{module_name}."),)}
        )
    for module_name, module in list(sys.modules.items()):
        if _is_module_monitored(module_name):
            functions += [
                (function.__qualname__.partition(".")[0], function)
                for function in _iter_functions(module, module)
            ]
    return {
        id(function.__code__): (function.__code__, name)
        for name, decorated in functions
        if inspect.isfunction(function := inspect.unwrap(decorated))
    }


def _is_module_monitored(module_name: str) -> bool:
    if not module_name.startswith(f"{PACKAGE}."):
        return False
    is_excluded = is_module_in_packages(module_name, *UNMONITORED_MODULES, *EXEMPT_MODULES)
    return module_name == REFERENCE_MODULE or not is_excluded


def _iter_functions(owner: Any, module: ModuleType) -> Iterator[Any]:
    """Yield the functions, methods and property getters of `owner` that `module` defines."""
    for member in list(vars(owner).values()):
        if isinstance(member, type):
            if member.__module__ == module.__name__ and owner is module:
                yield from _iter_functions(member, module)
            continue
        inner = member.fget if isinstance(member, property) else member
        function = inspect.unwrap(inner) if callable(inner) else getattr(inner, "__func__", None)
        if inspect.isfunction(function) and function.__globals__ is vars(module):
            yield function
