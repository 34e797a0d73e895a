"""The package's one Jinja environment."""

import posixpath
from typing import Any

import jinja2

from kmeans_lab.resources import PACKAGE_DIRECTORY


class _Environment(jinja2.Environment):
    def join_path(self, template: str, parent: str) -> str:
        """Resolve `extends`, `include` and `import` relative to the `parent` template."""
        return posixpath.normpath(posixpath.join(posixpath.dirname(parent), template))


ENVIRONMENT = _Environment(
    loader=jinja2.FileSystemLoader(PACKAGE_DIRECTORY),
    autoescape=jinja2.select_autoescape(default_for_string=True),
    keep_trailing_newline=True,
    undefined=jinja2.StrictUndefined,
)


def render_template(path: str, /, **context: Any) -> str:
    """Render a template. Values are HTML-escaped if `path` ends in `.html`.

    Args:
        path: The template's path relative to the package directory.
        **context: The template's variables. An undefined variable raises an error.
    """
    return ENVIRONMENT.get_template(path).render(context)
