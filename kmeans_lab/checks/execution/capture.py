"""Capture printing, and stub out sleeping and plotting, which a loop may do in every round."""

import inspect
import io
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

MAX_PRINTED_CHARACTERS = 1_000
PLOTTING_MODULES = ("matplotlib.pyplot", "seaborn")
FIGURE_REGISTRY = "matplotlib._pylab_helpers"


class CapturedOutput(io.TextIOBase):
    """The first MAX_PRINTED_CHARACTERS that a function printed, and whether it plotted."""

    def __init__(self) -> None:
        self.printed = ""
        self.has_plotted = False

    def write(self, text: str) -> int:
        self.printed += text[: MAX_PRINTED_CHARACTERS - len(self.printed)]
        return len(text)


class _PlotStub:
    """A stub for any plotting function, figure or axes. It only records that it was called."""

    def __init__(self, output: CapturedOutput) -> None:
        self._output = output

    def __call__(self, *args: Any, **options: Any) -> "_PlotStub":
        self._output.has_plotted = True
        return self

    __getitem__ = __call__

    def __getattr__(self, name: str) -> "_PlotStub":
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __iter__(self) -> Iterator["_PlotStub"]:
        return iter((self, self))  # As in `figure, axes = plt.subplots()`.


Patch = tuple[dict[str, Any], dict[str, Any]]
"""A namespace, and replacements for some of its names."""


@contextmanager
def capture_output(
    function_globals: dict[str, Any], real_figures: bool = False
) -> Iterator[CapturedOutput]:
    """Capture output, and patch sleeping, displaying and plotting.

    Args:
        function_globals: The globals of the student's function, in which aliases are patched too.
        real_figures: Whether to create figures without showing them, instead of using stubs.
    """
    output, figures_before = CapturedOutput(), _get_figure_numbers()

    def close_figures(*args: Any, **options: Any) -> None:
        for number in _get_figure_numbers() - figures_before:
            output.has_plotted = True
            sys.modules[FIGURE_REGISTRY].Gcf.destroy(number)

    plot_patches = (
        _iter_render_patches(close_figures)
        if real_figures
        else _iter_plot_patches(function_globals, _PlotStub(output))
    )
    patches = [
        (vars(sys), {"stdout": output, "stderr": output}),
        *_iter_sleep_patches(function_globals),
        *_iter_display_patches(),
        *plot_patches,
    ]
    try:
        with patch_namespaces(patches):
            yield output
    finally:
        close_figures()


def _iter_sleep_patches(function_globals: dict[str, Any]) -> Iterator[Patch]:
    thread, sleep = threading.get_ident(), time.sleep

    def skip_sleep(seconds: float) -> None:
        is_student_call = (
            threading.get_ident() == thread or sys._getframe(1).f_globals is function_globals
        )
        sleep(0 if is_student_call else seconds)

    yield vars(time), {"sleep": skip_sleep}
    yield (
        function_globals,
        {name: skip_sleep for name, value in function_globals.items() if value is sleep},
    )


def _iter_display_patches() -> Iterator[Patch]:
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        yield vars(shell.display_formatter), {"format": lambda *args, **options: ({}, {})}
        yield vars(shell.display_pub), {"clear_output": lambda *args, **options: None}


def _iter_plot_patches(function_globals: dict[str, Any], stub: _PlotStub) -> Iterator[Patch]:
    for name in PLOTTING_MODULES:
        if module := sys.modules.get(name):
            yield vars(module), dict.fromkeys(_list_public_functions(module), stub)
    if pandas_plots := sys.modules.get("pandas.plotting._core"):
        backend = SimpleNamespace(__name__="", plot=stub)
        yield vars(pandas_plots), {"_get_plot_backend": lambda *args: backend}
    if artists := sys.modules.get("matplotlib.artist"):
        # The notebook may hold axes that it made beforehand, or functions under its own names.
        plot_names = [
            name
            for name, value in function_globals.items()
            if issubclass(type(value), artists.Artist)
            or (type(value) is FunctionType and str(value.__module__).startswith(PLOTTING_MODULES))
        ]
        yield function_globals, dict.fromkeys(plot_names, stub)


def _iter_render_patches(close_figures: Callable[..., None]) -> Iterator[Patch]:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        yield vars(pyplot), dict.fromkeys(("show", "pause", "draw", "savefig"), close_figures)


@contextmanager
def patch_namespaces(patches: Iterable[Patch]) -> Iterator[None]:
    """Apply `patches` in order, and undo them on exit."""
    applied = []
    try:
        for namespace, replacements in patches:
            originals = {name: namespace[name] for name in replacements if name in namespace}
            has_new_names = len(originals) < len(replacements)
            added_names = replacements.keys() - originals.keys() if has_new_names else set()
            applied.append((namespace, originals, added_names))
            namespace.update(replacements)
        yield
    finally:
        for namespace, originals, added_names in reversed(applied):
            namespace.update(originals)
            for name in added_names:
                del namespace[name]


def _get_figure_numbers() -> set[int]:
    helpers = sys.modules.get(FIGURE_REGISTRY)
    return set(helpers.Gcf.figs) if helpers else set()


@lru_cache
def _list_public_functions(module: ModuleType) -> list[str]:
    members = vars(module).items()
    return [name for name, value in members if inspect.isfunction(value) and name[0] != "_"]
