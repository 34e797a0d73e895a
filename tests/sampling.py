"""Keep the default test run short. CI runs every parameter."""

import pytest


def sample_for_default_run(values, step):
    """Return `values` as pytest parameters, of which all but every `step`th are marked slow."""
    return [
        pytest.param(value, marks=[pytest.mark.slow] if index % step else [])
        for index, value in enumerate(values)
    ]
