"""Load the model-labelled answers in tests/corpus, and evaluate them as a test cell would."""

import linecache
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import kmeans_lab
from kmeans_lab.checks.catalog import get_builtin_exercises
from kmeans_lab.checks.function_checks import create_local_caller, evaluate_function

EXERCISES = get_builtin_exercises()
ANSWERS = [
    {**answer, "function": path.stem, "id": f"{path.parent.name}/{path.stem}/{answer['name']}"}
    for path in sorted((Path(__file__).parents[1] / "corpus").glob("*/*.toml"))
    for answer in tomllib.loads(path.read_text(encoding="utf-8"))["answer"]
]


def define_function(name, code):
    """Execute `code` with its source in linecache, as for a cell, and return its `name`."""
    names = {"np": np, "pd": pd, "cdist": cdist, "squared_distances": kmeans_lab.squared_distances}
    cell = f"<cell {hash(code)}>"
    linecache.cache[cell] = (len(code), None, code.splitlines(keepends=True), cell)
    exec(compile(code, cell, "exec"), names)
    return names[name]


def run_visible_check(name, function, part="all"):
    return evaluate_function(EXERCISES[name], part, create_local_caller(function))


def run_hidden_check(name, function, seed, part="all"):
    return evaluate_function(EXERCISES[name], part, create_local_caller(function), seed)
