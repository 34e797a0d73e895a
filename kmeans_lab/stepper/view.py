"""The stepper's frontend code, for a notebook and for a standalone page."""

import hashlib
import json
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from kmeans_lab.resources import PACKAGE_DIRECTORY, load_cached_text
from kmeans_lab.templating import render_template
from kmeans_lab.widgets import bundle_modules

WEB_DIRECTORY = PACKAGE_DIRECTORY / "stepper" / "web"
CHART_SOURCES = (
    "stepper/view.py",
    "charts/interactive.py",
    "charts/layers.py",
    "plot_data/tables.py",
)


def build_bundle(entry: Path) -> str:
    """Bundle the module `entry`, which may import web/view.js, with Vega and the style sheet."""
    style = json.dumps((WEB_DIRECTORY / "stepper.css").read_text(encoding="utf-8"))
    generated = f"{load_vega_bundle()}\nexport const STYLE = {style};"
    return bundle_modules(entry, {WEB_DIRECTORY / "generated.js": generated})


@cache
def build_widget_code() -> str:
    """Return the bundle that displays a stepper in a notebook."""
    return build_bundle(WEB_DIRECTORY / "widget.js")


def render_page(snapshot: dict[str, Any]) -> str:
    """Return an HTML page that plays `snapshot` without a kernel or a network."""
    bundle = build_bundle(WEB_DIRECTORY / "page.js")
    return render_template("stepper/web/page.html", snapshot=snapshot, bundle=bundle)


def load_vega_bundle() -> str:
    """Return a module that exports vl-convert's Vega as `embed`, and the charts as `SPECS`."""

    def generate_module() -> str:
        import vl_convert

        vega = vl_convert.javascript_bundle("globalThis.kmeansEmbed = vegaEmbed;")
        charts = json.loads(build_interactive_spec())
        specs = {name: vl_convert.vegalite_to_vega(chart) for name, chart in charts.items()}
        return (
            f"if (!globalThis.kmeansEmbed) {{\n{vega}\n}}\n"
            "export const embed = globalThis.kmeansEmbed;\n"
            f"export const SPECS = {json.dumps(specs)};"
        )

    return load_cached_text(f"vega-{_compute_cache_key()}.js", generate_module)


@cache
def build_interactive_spec() -> str:
    """Return the Vega-Lite charts without their data, as JSON."""

    def generate_json() -> str:
        import altair as alt

        from kmeans_lab.charts import interactive

        with alt.theme.enable("none"):
            charts = interactive.build_stepper_charts().items()
            return json.dumps({name: chart.to_dict(validate=False) for name, chart in charts})

    return load_cached_text(f"charts-{_compute_cache_key()}.json", generate_json)


@cache
def _compute_cache_key() -> str:
    """Return a key that changes with any input of the cached files."""
    sources = b"".join((PACKAGE_DIRECTORY / name).read_bytes() for name in CHART_SOURCES)
    return f"{version('altair')}-{version('vl-convert-python')}-{hashlib.sha1(sources).hexdigest()}"
