"""Grade the model solution in new processes. Run this while both cores are busy."""

import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.release.create import create_course
from tests.benchmarks import print_heading, print_row
from tests.instructor.helpers import SubmissionBuilder, read_grades, write_files


def main(start_count=30):
    results = Counter()
    with TemporaryDirectory() as name:
        directory = Path(name)
        create_course(directory / "original")
        solution = SubmissionBuilder(open_course(directory / "original"))
        # Two submissions make two threads fill the grader's caches at once.
        submissions = write_files(directory / "in", dict.fromkeys(["a.ipynb", "b.ipynb"], solution))
        for index in range(start_count):
            root = shutil.copytree(directory / "original", directory / str(index))
            command = Path(sys.executable).with_name("kmeans-lab"), "grade", root, "blobs"
            subprocess.run([*command, submissions], check=True, capture_output=True)
            grades = read_grades(open_course(root)).values()
            results.update((grade["status"], grade["score"]) for grade in grades)
    print_heading(f"Status, in {start_count} cold starts", "Score", "Notebooks")
    for (status, score), count in results.items():
        print_row(status, score, count)
