import platform
import sys
from importlib import import_module

import joblib

from tests.benchmarks import RIDES_FILE

PARTS = [
    "engine",
    "stepper",
    "commands",
    "practice",
    "marking",
    "grading",
    "grading_profile",
    "large_class",
]

print(
    f"{joblib.cpu_count()} cores, Python {platform.python_version()}, "
    f"{'real' if RIDES_FILE else 'simulated'} rides"
)
for part in sys.argv[1:] or PARTS:
    import_module(f"tests.benchmarks.{part}").main()
