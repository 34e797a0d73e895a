"""Patches that make student code run unattended, repeatably and inside the sandbox."""

import ast
import builtins
import concurrent.futures
import multiprocessing.context
import multiprocessing.pool
import os
import random
import re
import threading
import time
from typing import Any

import numpy as np

EXTERNAL_PATH = re.compile(r"(?:[/~]|\.\./|[A-Za-z]:[\\/])(?:.*[\\/])?([^\\/\n]+\.\w+)")
RANDOM_SEED = 20_240_229


def patch_standard_library() -> None:
    """Make `sleep` and `input` return at once, and replace process pools by thread pools."""
    time.sleep = lambda seconds: None  # type: ignore[assignment]
    builtins.input = lambda prompt="": ""  # type: ignore[assignment]
    context: Any = multiprocessing.context.BaseContext
    context.Lock = lambda _: threading.Lock()  # The real lock is a file outside the sandbox.
    context.Pool = lambda _, *args, **options: multiprocessing.pool.ThreadPool(*args, **options)
    multiprocessing.Pool = multiprocessing.pool.ThreadPool  # type: ignore[assignment]
    concurrent.futures.ProcessPoolExecutor = concurrent.futures.ThreadPoolExecutor  # type: ignore


def seed_random_generators() -> None:
    """Seed the global generators, and the generators that student code creates without a seed.

    Unseeded generators still differ from each other, but in the same way in every run.
    """
    entropy, seed_generator = random.Random(RANDOM_SEED), random.Random.seed

    def seed_generator_from_entropy(
        generator: random.Random, a: Any = None, version: int = 2
    ) -> None:
        seed_generator(generator, entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = seed_generator_from_entropy  # type: ignore[method-assign, assignment]
    random.seed = seed_generator_from_entropy.__get__(random.seed.__self__)  # type: ignore[attr-defined]
    np.random.bit_generator.randbits = entropy.getrandbits  # type: ignore[attr-defined]
    random.seed()
    np.random.seed()


class LocalPathTransformer(ast.NodeTransformer):
    """Replace a path on the student's machine by its file name, if the kernel has that file."""

    def visit_Constant(self, node: ast.Constant) -> ast.Constant:
        match = EXTERNAL_PATH.fullmatch(node.value[:500]) if isinstance(node.value, str) else None
        if match and match[1] in os.listdir():
            node.value = match[1]
        return node
