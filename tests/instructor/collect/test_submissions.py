import json
import os
import zipfile
from datetime import datetime

import nbformat
import pytest

from kmeans_lab.instructor.collect import selection, submissions
from kmeans_lab.instructor.collect.selection import select_notebook
from kmeans_lab.instructor.collect.submissions import collect_submissions
from kmeans_lab.instructor.course import storage
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.lms import files
from kmeans_lab.instructor.lms.adapter import Submission
from kmeans_lab.instructor.lms.metadata import SubmissionMetadata
from kmeans_lab.instructor.notebook.reader import parse_submitted_cells
from tests.instructor.helpers import SubmissionBuilder, build_zip, read_all_files, write_files


def collect_notebooks(course, source):
    """Collect `source`, and return each student's notebook and review reasons."""
    assignment = load_assignment(course, "blobs")
    collect_submissions(assignment, source)
    paths = {
        s: assignment.get_directory("submitted", s) / "blobs.ipynb"
        for s in course.list_students("blobs")
    }
    return {
        student: (
            path.exists() and path.read_bytes(),
            " ".join(storage.load_record(SubmissionMetadata, assignment, student).review_reasons),
        )
        for student, path in paths.items()
    }


@pytest.mark.parametrize("is_zip", [True, False])
def test_collect_does_not_modify_source(course, tmp_path, is_zip):
    solution = bytes(SubmissionBuilder(course))
    content = {
        "ann/Untitled.ipynb": solution,
        "bo/work/blobs (1).IPYNB": solution,
        "aux.ipynb.txt": solution,
    }
    source = write_files(tmp_path / "in", {"class.zip": build_zip(content)} if is_zip else content)
    before = read_all_files(source)
    actual = collect_notebooks(course, source / "class.zip" if is_zip else source)
    assert list(actual.values()) == [(solution, "")] * 3 and "aux" not in actual
    assert read_all_files(source) == before


def test_collect_selects_notebook_and_flags_ambiguous_cases(course, tmp_path):
    solution, blank, other = (
        SubmissionBuilder(course),
        SubmissionBuilder(course, solved=False),
        SubmissionBuilder(course).set_source("run_kmeans", ""),
    )
    content = {
        "nested_1_10_work.zip": build_zip(
            {"a/b.zip": build_zip({"blobs.ipynb": solution, ".ipynb_checkpoints/x.ipynb": other})}
        ),
        "beside_2_20_mine.ipynb": solution,
        "beside_2_21_blobs.ipynb": blank,
        "again_3_30_blobs.ipynb": solution,
        "again_3_31_blobs-1.ipynb": other,
        "two_4_40_one.ipynb": other,
        "two_4_41_another.ipynb": solution,
        "cut_5_50_blobs.ipynb": bytes(solution)[:900],
        "pdf_6_60_blobs.pdf": b"%PDF",
        "wrong_7_70_blobs.ipynb": SubmissionBuilder(course, "taxi"),
        "mark_8_80_blobs.ipynb": b"\xef\xbb\xbf" + bytes(solution),
    }
    actual = collect_notebooks(
        course, write_files(tmp_path, {"class.zip": build_zip(content)}) / "class.zip"
    )
    assert actual["nested_1"] == actual["beside_2"] == (bytes(solution), "") and actual[
        "again_3"
    ] == (
        bytes(other),
        "",
    )
    assert actual["two_4"][0] == bytes(solution) and "Several notebooks" in actual["two_4"][1]
    assert actual["mark_8"][0].startswith(b"{") and not actual["mark_8"][1]
    for student, message in {
        "cut_5": "damaged",
        "pdf_6": "only blobs.pdf",
        "wrong_7": "not the blobs",
    }.items():
        assert not actual[student][0] and message in actual[student][1]


def test_collect_preserves_previous_version_and_ignores_older_archive(course, tmp_path):
    first, second = (
        SubmissionBuilder(course).set_source("run_kmeans", ""),
        SubmissionBuilder(course),
    )
    write_files(
        tmp_path, {"1/ann/x.ipynb": first, "1/ann/timestamp.txt": b"2026-03-01 10:00:00 +0100"}
    )
    write_files(
        tmp_path, {"2/ann/x.ipynb": second, "2/ann/timestamp.txt": b"2026-03-02 10:00:00 UTC"}
    )
    assert [collect_notebooks(course, tmp_path / batch)["ann"][0] for batch in "121"] == [
        bytes(first),
        bytes(second),
        bytes(second),
    ]
    stored = read_all_files(course.get_directory("submitted")).values()
    assert bytes(first) in stored and b"2026-03-01 09:00:00 UTC" in stored


def test_collect_ignores_path_traversal_and_symlinks(course, tmp_path):
    content = dict.fromkeys(
        ["../../up.ipynb", "/root.ipynb", "..\\win.ipynb", "a<b>*.ipynb"], SubmissionBuilder(course)
    )
    archive = write_files(tmp_path / "in", {"class.zip": build_zip(content)}) / "class.zip"
    before = read_all_files(tmp_path)
    assert len(collect_notebooks(course, archive)) == 4
    new = read_all_files(tmp_path).keys() - before.keys()
    assert all(path.relative_to(course.root).parts[0] in ("submitted", "grades") for path in new)
    (
        link := write_files(tmp_path / "links", {"eve/notes.txt": b""}) / "eve/blobs.ipynb"
    ).symlink_to(course.get_directory("source", "blobs") / "blobs.ipynb")
    assert not collect_notebooks(course, link.parents[1])["eve"][0]


def test_collect_rejects_oversized_archive_without_reading(course, tmp_path, monkeypatch):
    archive = (
        write_files(tmp_path, {"class.zip": build_zip({"ann.ipynb": bytes(10**6)})}) / "class.zip"
    )
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 10**5)
    monkeypatch.delattr(zipfile.ZipFile, "open")
    with pytest.raises(ValueError, match="limit"):
        collect_notebooks(course, archive)


def test_collect_rejects_archive_of_other_assignment(course, tmp_path):
    source = write_files(
        tmp_path / "in", dict.fromkeys(["ann.ipynb", "bo.ipynb"], SubmissionBuilder(course, "taxi"))
    )
    write_files(source, {"cy.pdf": b"", "di.ipynb": SubmissionBuilder(course)})
    with pytest.raises(ValueError, match="not the blobs assignment"):
        collect_notebooks(course, source)
    assert course.list_students("blobs") == []


def test_collect_flags_blank_resubmission(course, tmp_path):
    write_files(
        tmp_path,
        {
            "1/jo_1_10_a.ipynb": SubmissionBuilder(course),
            "2/jo_1_11_a.ipynb": SubmissionBuilder(course, solved=False),
        },
    )
    assert [
        ".earlier" in collect_notebooks(course, tmp_path / batch)["jo_1"][1] for batch in "122"
    ] == [
        False,
        True,
        True,
    ]


@pytest.mark.parametrize(
    "paths",
    [
        ["ann/w/a.ipynb", "ann/w/mykm.py", "ann/w/lib/more.py", "ann/other.py", "ann/w/aux.py"],
        ["jo_1_10_a.ipynb", "jo_1_12_mykm-1.py"],
    ],
)
def test_collect_preserves_sibling_python_modules(course, tmp_path, paths):
    content = dict.fromkeys(paths, b"x = 1") | {paths[0]: SubmissionBuilder(course)}
    (student,) = collect_notebooks(course, write_files(tmp_path / "in", content))
    assignment = load_assignment(course, "blobs")
    stored = select_notebook(
        assignment, files.list_files(assignment.get_directory("submitted", student))
    ).modules
    assert stored == dict.fromkeys(["mykm.py", "lib/more.py"][: len(paths) - 1], b"x = 1")


def write_moodle_zip(path, day, content, name="blobs.ipynb"):
    with zipfile.ZipFile(path, "w") as archive:
        entry = zipfile.ZipInfo(f"Jo Doe_7_assignsubmission_file/{name}", (2026, 3, day, 9, 0, 0))
        archive.writestr(entry, bytes(content))
    return path


def load_metadata(course, student):
    return storage.load_record(SubmissionMetadata, load_assignment(course, "blobs"), student)


@pytest.mark.parametrize("order", ["FM", "MFM", "MFMF"])
def test_older_moodle_zip_does_not_replace_newer_submission(course, tmp_path, order):
    first, second = (
        SubmissionBuilder(course).set_source("run_kmeans", ""),
        SubmissionBuilder(course),
    )
    zips = {
        "M": write_moodle_zip(tmp_path / "m.zip", 2, first),
        "F": write_moodle_zip(tmp_path / "f.zip", 6, second),
    }
    for day in order:
        actual = collect_notebooks(course, zips[day])
    assert actual == {"Jo Doe_7": (bytes(second), "")}
    assert bool(load_metadata(course, "Jo Doe_7").warnings) == (order == "FM")


def test_replaced_version_is_restored_only_with_later_mtime(course, tmp_path):
    first, second = (
        SubmissionBuilder(course).set_source("run_kmeans", ""),
        SubmissionBuilder(course),
    )
    for solution in (first, second, first):
        actual = collect_notebooks(course, write_moodle_zip(tmp_path / "class.zip", 2, solution))
    assert actual["Jo Doe_7"][0] == bytes(second)
    # With a later mtime the restore may be intentional, so it is collected and flagged.
    notebook, reasons = collect_notebooks(
        course, write_moodle_zip(tmp_path / "class.zip", 9, first)
    )["Jo Doe_7"]
    assert notebook == bytes(first) and "before" in reasons


def test_collect_flags_plain_file_with_older_mtime(course, tmp_path):
    collect_notebooks(
        course, write_files(tmp_path / "new", {"ann.ipynb": SubmissionBuilder(course)})
    )
    old = write_files(
        tmp_path / "old", {"ann.ipynb": SubmissionBuilder(course).set_source("run_kmeans", "")}
    )
    os.utime(old / "ann.ipynb", (1e9, 1e9))
    notebook, reasons = collect_notebooks(course, old)["ann"]
    assert notebook == bytes(SubmissionBuilder(course)) and "older" in reasons


@pytest.mark.parametrize("name", ["jo_1_11_blobs.pdf", "jo_1_11_blobs-1.ipynb"])
def test_unreadable_resubmission_preserves_current_notebook(course, tmp_path, name):
    collect_notebooks(
        course, write_files(tmp_path / "1", {"jo_1_10_blobs.ipynb": SubmissionBuilder(course)})
    )
    notebook, reasons = collect_notebooks(course, write_files(tmp_path / "2", {name: b"%PDF"}))[
        "jo_1"
    ]
    assert notebook == bytes(SubmissionBuilder(course)) and "nothing to grade" in reasons


def test_collect_preserves_manually_corrected_notebook(course, tmp_path):
    archive = write_files(
        tmp_path / "in",
        {"jo_1_10_blobs.ipynb": SubmissionBuilder(course).set_source("run_kmeans", "")},
    )
    collect_notebooks(course, archive)
    write_files(
        course.get_directory("submitted", "blobs", "jo_1"),
        {"blobs.ipynb": SubmissionBuilder(course)},
    )
    assert collect_notebooks(course, archive)["jo_1"][0] == bytes(SubmissionBuilder(course))


def test_manually_supplied_file_preserves_canvas_metadata(course, tmp_path):
    archive = write_files(tmp_path / "1", {"jo_1_10_blobs.pdf": b"%PDF"})
    collect_notebooks(course, archive)
    collect_notebooks(
        course, write_files(tmp_path / "2", {"jo_1.ipynb": SubmissionBuilder(course)})
    )
    assert collect_notebooks(course, archive) == {"jo_1": (bytes(SubmissionBuilder(course)), "")}
    assert (load_metadata(course, "jo_1").adapter_name, load_metadata(course, "jo_1").user_id) == (
        "canvas",
        "1",
    )


def test_gradescope_resubmission_preserves_student_id(course, tmp_path):
    def write_export(number, solution):
        metadata = (
            f"submission_{number}:\n  :created_at: 2026-03-0{number} 10:00:00.000000000 Z\n"
            "  :submitters:\n  - :name: Jo Doe\n    :email: jo@example.org\n"
        )
        files = {
            f"submission_{number}/a.ipynb": solution,
            "submission_metadata.yml": metadata.encode(),
        }
        return write_files(tmp_path / str(number) / "assignment_5_export", files).parent

    first, second = (
        write_export(1, SubmissionBuilder(course).set_source("run_kmeans", "")),
        write_export(2, SubmissionBuilder(course)),
    )
    for archive in (first, second, first):
        actual = collect_notebooks(course, archive)
    assert actual == {"jo@example.org": (bytes(SubmissionBuilder(course)), "")}
    timestamp_path = course.get_directory("submitted", "blobs", "jo@example.org") / "timestamp.txt"
    assert timestamp_path.read_bytes() == b"2026-03-02 10:00:00 UTC"


@pytest.mark.parametrize(
    "module, step", [(selection, "sanitize_notebook"), (submissions, "build_content")]
)
def test_internal_error_flags_only_one_submission(course, tmp_path, monkeypatch, module, step):
    original, calls = getattr(module, step), []

    def fail_first_call(*args):
        calls.append(args)
        return original(*args) if len(calls) > 1 else [][0]

    monkeypatch.setattr(module, step, fail_first_call)
    actual = collect_notebooks(
        course,
        write_files(
            tmp_path / "in", dict.fromkeys(["ann.ipynb", "bo.ipynb"], SubmissionBuilder(course))
        ),
    )
    assert "IndexError" in actual["ann"][1] and actual["bo"] == (
        bytes(SubmissionBuilder(course)),
        "",
    )


def test_rebuilt_notebook_preserves_check_outputs(course, tmp_path):
    solution = SubmissionBuilder(course)
    solution["test_run_kmeans"].outputs = [nbformat.v4.new_output("stream", text="✓ It is right.")]
    source = write_files(tmp_path / "in", {"ann.ipynb": bytes(solution).decode().encode("utf-16")})
    notebook = collect_notebooks(course, source)["ann"][0]
    nbformat.validate(nbformat.reads(notebook.decode(), 4))
    assert [cell.printed for cell in parse_submitted_cells(notebook) if cell.printed] == [
        "✓ It is right."
    ]


@pytest.mark.parametrize("zone", ["CEST", "PDT"])
def test_collect_preserves_ambiguous_timestamp(course, tmp_path, zone):
    timestamp = f"2026-10-05 23:30:00 {zone}".encode()
    content = {"ann/x.ipynb": SubmissionBuilder(course), "ann/timestamp.txt": timestamp}
    collect_notebooks(course, write_files(tmp_path / "in", content))
    directory = course.get_directory("submitted", "blobs", "ann")
    assert (directory / "timestamp.txt").read_bytes() == timestamp
    collected = files.list_files(directory)
    assert files.read_timestamp(collected) is None and zone in files.get_timestamp_error(collected)


STORED_METADATA = {
    "name": "jo",
    "service": "canvas",
    "user": "1",
    "late": True,
    "upload": 10,
    "doubts": ["why"],
    "digest": "abc",
    "remarks": ["note"],
    "user_is_a_guess": True,
    "people": [["Jo", "1"]],
    "entry": "jo_1_10_a.ipynb",
    "dated": 1.5,
    "stamp": "def",
}


def test_metadata_keys_and_source_checksum_match_stored_format(course):
    assignment = load_assignment(course, "blobs")
    directory = storage.get_records_directory(assignment) / "arrival"
    write_files(directory, {"jo.json": json.dumps(STORED_METADATA).encode()})
    metadata = load_metadata(course, "jo")
    storage.save_record(metadata, assignment, "copy")
    assert json.loads((directory / "copy.json").read_bytes()) == STORED_METADATA | {
        "previous_names": [],
        "notebook_checksums": [],
        "is_manual": False,
        "export_mtime": 0,
        "max_submission_time": 0,
    }

    file = files.SubmittedFile(("a.ipynb",), 2, (0,), 7, bytes, "jo_1_10_a.ipynb")
    submission = Submission("jo_1", metadata, [file], submitted_at=datetime(2026, 3, 1, 10))
    assert submissions._compute_source_checksum(submission) == (
        "93e918784f3823e9bd821ea94e3580f33dcc91e2007de0a434648722bf45473a"
    )
