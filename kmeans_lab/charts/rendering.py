"""Render a Vega-Lite specification as notebook output that works offline."""

import io
from typing import Any

# JupyterLab renders this MIME type with its bundled Vega, and does not support v6.
VEGA_LITE_MIME_TYPE = "application/vnd.vegalite.v5+json"
CHART_SIGNATURE = "Drawn by kmeans_lab"
# In a dark theme, JupyterLab gives a chart a grey background. This JSON patch, which vega-embed
# applies to the compiled chart, replaces it with the page's colour.
BACKGROUND_PATCH = [
    {"op": "add", "path": "/signals/0", "value": {"name": "themeBackground"}},
    {"op": "copy", "from": "/background", "path": "/signals/0/value"},
    {
        "op": "replace",
        "path": "/background",
        "value": {"signal": "themeBackground == '#333' ? '#111111' : themeBackground"},
    },
]


def render_png(spec: dict[str, Any]) -> bytes:
    """Render the Vega-Lite `spec` as a PNG, with a 256-colour palette to reduce its size."""
    import vl_convert
    from PIL import Image

    image = Image.open(io.BytesIO(vl_convert.vegalite_to_png(spec, allowed_base_urls=[])))
    background = Image.new("RGB", image.size, "white")
    background.paste(image, mask=image)
    buffer = io.BytesIO()
    background.quantize(256, dither=Image.Dither.NONE).save(buffer, "PNG")
    return buffer.getvalue()


def render_static_image(spec: dict[str, Any]) -> dict[str, Any]:
    """Return a MIME bundle with a PNG of `spec`, for frontends that run no JavaScript."""
    return {"image/png": render_png(spec), "text/plain": "<chart>"}


def add_background_patch(spec: dict[str, Any]) -> dict[str, Any]:
    """Return `spec` with BACKGROUND_PATCH, unless it has a patch of its own."""
    metadata = spec.get("usermeta", {})
    options = {"patch": BACKGROUND_PATCH, **metadata.get("embedOptions", {})}
    # The patch needs a list of signals, which a chart without parameters may lack.
    params = [*spec.get("params", []), {"name": "hasBackgroundPatch", "value": True}]
    return {**spec, "params": params, "usermeta": {**metadata, "embedOptions": options}}


def render_mimebundle(spec: dict[str, Any], **options: Any) -> dict[str, Any]:
    """Return a MIME bundle with an interactive chart and a static fallback.

    Args:
        spec: A Vega-Lite specification.
        **options: Altair's renderer options, which are ignored.
    """
    spec = add_background_patch(spec)
    try:
        return {VEGA_LITE_MIME_TYPE: spec, **render_static_image(spec)}
    except ValueError:  # vl-convert cannot render it, for example if its data is a URL.
        return {VEGA_LITE_MIME_TYPE: spec, "text/plain": "<chart>"}
