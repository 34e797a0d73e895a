"""A model-written class: each student's answers to blobs, by grade id."""

import tomllib
from pathlib import Path


def _load_submissions(name):
    text = (Path(__file__).parent / name).read_text(encoding="utf-8")
    return tomllib.loads(text)["submission"]


INDEPENDENT = {entry["name"]: entry["answers"] for entry in _load_submissions("independent.toml")}
COPIES = {entry["name"]: entry["answers"] for entry in _load_submissions("copies.toml")}
COPY_OF = {entry["name"]: entry["copy_of"] for entry in _load_submissions("copies.toml")}
