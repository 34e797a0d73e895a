"""The allow-list of notebook fields that students get. Every other field is dropped."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader.utils import is_solution

type FieldTree = Mapping[str, FieldTree | None]
"""The allowed keys of a mapping. None allows a key's whole value."""

NOTEBOOK_FIELDS: FieldTree = {
    "nbformat": None,
    "nbformat_minor": None,
    "metadata": {
        "kernelspec": dict.fromkeys(["name", "display_name", "language"]),
        "language_info": {"name": None},
    },
}
CELL_FIELDS: FieldTree = {
    "cell_type": None,
    "id": None,
    "source": None,
    "metadata": {
        "cellView": None,
        "deletable": None,
        "editable": None,
        "jupyter": {"source_hidden": None},
        "nbgrader": {
            "cell_type": None,
            "checksum": None,
            "grade": None,
            "grade_id": None,
            "locked": None,
            "points": None,
            "schema_version": None,
            "solution": None,
            "task": None,
        },
        "slideshow": {"slide_type": None},
        "tags": None,
    },
}


def filter_notebook(notebook: NotebookNode) -> NotebookNode:
    """Return a new notebook with only the allowed fields of `notebook`, and no outputs.

    Args:
        notebook: A notebook whose solutions and hidden tests are cleared already.
    """
    cells = [_filter_cell(cell) for cell in notebook.cells]
    return nbformat.from_dict({**_select_fields(notebook, NOTEBOOK_FIELDS), "cells": cells})


def _filter_cell(cell: NotebookNode) -> dict[str, Any]:
    fields = _select_fields(cell, CELL_FIELDS)
    if cell.cell_type == "code":
        fields |= {"execution_count": None, "outputs": []}
    elif not is_solution(cell) and (attachments := _select_displayed_attachments(cell)):
        fields["attachments"] = attachments
    return fields


def _select_fields(value: Mapping[str, Any], allowed: FieldTree) -> dict[str, Any]:
    return {
        key: value[key] if children is None else _select_fields(value[key], children)
        for key, children in allowed.items()
        if key in value and (children is None or isinstance(value[key], Mapping))
    }


def _select_displayed_attachments(cell: NotebookNode) -> dict[str, Any]:
    """An attachment can outlive its link, for example one in a cleared mark scheme."""
    source = unquote(cell.source)
    return {
        name: bundle
        for name, bundle in cell.get("attachments", {}).items()
        if re.search(rf"attachment:{re.escape(unquote(name))}(?![^\s)\"'>])", source)
    }
