"""Write a quiz's three files: the sheets, the key and the worked solutions."""

import secrets
from pathlib import Path

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum
from kmeans_lab.instructor.quiz.answer_key import compute_mistake_answers
from kmeans_lab.instructor.quiz.sheets import generate_sheets
from kmeans_lab.practice.grid import render_final_grid, render_grid
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.templating import render_template

MAX_COPIES = 2000
# In the order of writing, so that an interruption never leaves sheets without their key.
PAGE_NAMES = ("key.html", "solutions.html", "quiz.html")


def write_quiz(output_directory: Path, copies: int, seed: int | None = None) -> int:
    """Write the quiz's files, and return its seed.

    Args:
        output_directory: Where to write. If a file there has other content, nothing is written.
        copies: The number of sheets, from 1 to MAX_COPIES.
        seed: The seed of an earlier quiz to reproduce, or None for a random one.
    """
    if not 1 <= copies <= MAX_COPIES:
        raise UserError(f"--copies must be from 1 to {MAX_COPIES:,}, not {copies:,}.")
    if output_directory.is_file():
        raise UserError(f"{output_directory} is a file. Name a directory to write the quiz in.")
    if seed is None:
        seed = secrets.randbelow(10**9)

    pages = render_pages(seed, copies)
    for name, content in pages.items():
        path = output_directory / name
        if path.exists() and path.read_bytes() != content:
            raise UserError(
                f"{path} is there already and differs from this quiz's. It may have been "
                "printed, so nothing was written. Name another directory. For more sheets of the "
                "same quiz, give the --seed shown in its key as well."
            )
    for name, content in pages.items():
        if not (output_directory / name).exists():
            write_file_atomically(output_directory / name, content)
    return seed


def render_pages(seed: int, copies: int) -> dict[str, bytes]:
    """Return the content of each file in PAGE_NAMES, for `copies` sheets from `seed`."""
    context = {
        "sheets": generate_sheets(seed, copies),
        "seed": seed,
        # It matches a sheet to its key, without showing students the seed.
        "code": compute_checksum(str(seed))[:4].upper(),
        "compute_mistake_answers": compute_mistake_answers,
        "render_grid": render_grid,
        "render_final_grid": render_final_grid,
    }
    return {
        name: render_template(f"instructor/quiz/templates/{name}", **context).encode()
        for name in PAGE_NAMES
    }
