"""Test how archive entries are assigned to students by name."""

import random

import pytest

from kmeans_lab.instructor.lms.adapter import SubmissionArchive
from kmeans_lab.instructor.lms.archives import group_files_by_student
from kmeans_lab.instructor.lms.files import list_files, sanitize_filename
from tests.instructor.helpers import build_zip, write_files

IGNORED_FILES = {"__MACOSX/ann/._blobs.ipynb": b"\0", ".DS_Store": b"\0", "roster.csv": b""}


def group_files(directory, content, is_zip=False, stored_metadata=None):
    """Return the submissions in `content`. Given only paths, each file contains its path."""
    if not isinstance(content, dict):
        content = {path: path.encode() for path in content}
    content = content | IGNORED_FILES
    source = write_files(directory, {"class.zip": build_zip(content)} if is_zip else content)
    files = list_files(source / "class.zip" if is_zip else source)
    return group_files_by_student(
        files, SubmissionArchive({}, "blobs", ["taxi"], stored_metadata or {}), is_zip
    )


def map_content_to_student(submissions):
    return {
        file.read().decode(): student
        for student, submission in submissions.items()
        for file in submission.files + submission.previous_files
    }


LAYOUTS = [
    {"doejo_11_901_blobs.ipynb": "doejo_11", "doejo_LATE_12_902_my_2nd_try-1.ipynb": "doejo_12"},
    {
        "Zoe\u0308 Li_7_assignsubmission_file/a.ipynb": "Zoë Li_7",
        "Zoë Li_8_assignsubmission_file_/b.ipynb": "Zoë Li_8",
    },
    {"Smith, Jr._9_assignsubmission_file_blobs.ipynb": "Smith, Jr._9"},
    {"ann/Untitled.ipynb": "ann", "bo/work/blobs (1).IPYNB": "bo"},
    {"ann/blobs.ipynb": "ann"},
    {"jo_2026_10_05.ipynb": "jo_2026_10_05", "al_2026_10_05.ipynb": "al_2026_10_05"},
    {
        "early/jo_1_10_a.ipynb": "jo_1",
        "early/al_2_20_a.ipynb": "al_2",
        "submissions/cy_3_30_a.ipynb": "cy_3",
    },
    {"ann.ipynb": "ann", "blobs_bo.ipynb": "bo", "cy-blobs.ipynb.txt": "cy"},
    {"submitted/ann/blobs/blobs.ipynb": "ann"},
    {"week 3/ann/blobs.ipynb": "ann", "week 3/bo/blobs.ipynb": "bo"},
    {"Sheet 3/Abgaben/ann/blobs.ipynb": "ann", "Sheet 3/Abgaben/bo/x/blobs.ipynb": "bo"},
    {"a/b/c/jo_1_10_a.ipynb": "jo_1", "a/b/c/al_2_20_a.ipynb": "al_2"},
    {"ann/work/week 3/blobs.ipynb": "ann"},
    {". Sari_11_assignsubmission_file/a.ipynb": "Sari_11"},
    {"jo_1_10_a.ipynb": "jo_1", "jo_1_11_a-1.ipynb": "jo_1", "al_2_text.html": "al_2"},
    {"jo_1_10_mine.ipynb": "jo_1", "jo_1_11_blobs.ipynb": "jo_1"},
    {"doejo_11_901_a.ipynb": "roejo_11", "roejo_11_950_a.ipynb": "roejo_11"}
    | {
        f"al{user_id}_{user_id}_9{user_id}_a.ipynb": f"al{user_id}_{user_id}"
        for user_id in (12, 13, 14)
    },
    {"ann_4_1_blobs.ipynb": "ann_4_1", "bob_4_2_blobs.ipynb": "bob_4_2"},
    # Canvas: groups, anonymous grading and quizzes.
    {"group_2_201_901_blobs.ipynb": "group_2_201", "group_3_LATE_202_902_a.ipynb": "group_3_202"},
    {"owls_1_201_901_a.ipynb": "owls_1_201", "owls_2_202_902_a.ipynb": "owls_2_202"},
    {"owls_1_201_901_a.ipynb": "owls_1_201", "bats_202_902_a.ipynb": "bats_202"},
    {"jo_11_901_2026_a.ipynb": "jo_11", "al_12_902_a.ipynb": "al_12"},
    {"jo_11_901_7654321_a.ipynb": "jo_11", "al_12_902_7654322_a.ipynb": "al_12"},
    {
        "anon_aB3xZ_901_blobs.ipynb": "anon_aB3xZ",
        "anon_aB3xZ_902_mykm.py": "anon_aB3xZ",
        "LATE_anon_12345_903_blobs.ipynb": "anon_12345",
    },
    {
        "doe_jo201_question_555_7001_blobs.ipynb": "doe_jo_201",
        "li_al202_question_555_7002_blobs.ipynb": "li_al_202",
    },
    # Numbers in plain names.
    {"lab_4_1_ann.ipynb": "lab_4_1_ann", "lab_4_1_bob.ipynb": "lab_4_1_bob"},
    {"lab_4_1_ann.ipynb": "lab_4_1_ann", "lab_4_2_bob.ipynb": "lab_4_2_bob"},
    {"ann_4_1_blobs.ipynb": "ann_4_1", "bob_4_1_blobs.ipynb": "bob_4_1"},
    {"ann/lab_4_1_x.ipynb": "ann", "bob/lab_4_1_x.ipynb": "bob"},
    # Moodle's teams.
    {
        "Team A_7_assignsubmission_file/a.ipynb": "Team A_7",
        "Default group_assignsubmission_file/a.ipynb": "Default group",
    },
    # Names of several kinds at once.
    {
        "jo_1_10_a.ipynb": "jo_1",
        "Jo Li_1_assignsubmission_file/a.ipynb": "Jo Li_1",
        "cy.ipynb": "cy",
        "di/hw_1_10_a.ipynb": "di",
    },
]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("is_zip", [True, False])
def test_group_by_student_groups_files_in_each_directory_layout(tmp_path, layout, is_zip):
    assert map_content_to_student(group_files(tmp_path, list(layout), is_zip)) == layout


@pytest.mark.parametrize(
    "name", ["blobs (1)", "blobs-2", "Copy of blobs", "Untitled3", "blobs_final", "my_blobs (2)"]
)
def test_file_name_without_student_identifier_is_flagged(tmp_path, name):
    submissions = group_files(tmp_path, [f"{name}.ipynb", "newman.ipynb", "blobs_7.ipynb"])
    flagged = {student for student, item in submissions.items() if item.metadata.review_reasons}
    assert (flagged, set(submissions) - flagged) == ({name}, {"newman", "7"})


def test_group_by_student_does_not_flatten_student_zip_archives(tmp_path):
    content = {
        f"{name}.zip": build_zip({"lab_4_1_x.ipynb": name.encode()}) for name in ("ann", "bob")
    }
    assert map_content_to_student(group_files(tmp_path, content)) == {"ann": "ann", "bob": "bob"}


def test_canvas_parses_user_upload_number_and_late_flag(tmp_path):
    names = [
        "LATE_anon_aB3xZ_901_a.ipynb",
        "group_2_201_902_a.ipynb",
        "doe_jo202_question_555_903_a.ipynb",
    ]
    records = [submission.metadata for submission in group_files(tmp_path, names).values()]
    assert [(record.user_id, record.upload_number, record.is_late) for record in records] == [
        ("", 901, True),
        ("201", 902, False),
        ("202", 903, False),
    ]


def test_anonymous_submission_preserves_id_after_deanonymization(tmp_path):
    stored_metadata = {}
    for step, name in enumerate(["anon_aB3xZ_901_a", "doejo_11_901_a", "doejo_11_950_b"]):
        ((student, submission),) = group_files(
            tmp_path / str(step), [f"{name}.ipynb"], stored_metadata=stored_metadata
        ).items()
        stored_metadata = {student: submission.metadata}
    assert (student, submission.metadata.user_id) == ("anon_aB3xZ", "11")


def test_group_by_student_neither_drops_nor_merges_students(tmp_path):
    templates = [
        "{}.ipynb",
        "{}/blobs.ipynb",
        "{}_%d_%d_a.ipynb",
        "{}_%d_assignsubmission_file/%d.ipynb",
    ]
    names = ["ann", "Ann", "ANN", "aux", "Nul", "com1", "a?", "a*", "a_1", "王小明", "x" * 130]
    for seed in range(20):
        choose = random.Random(seed).choice
        paths = [
            choose(templates).format(name).replace("%d", str(number + 1))
            for number, name in enumerate(names)
        ]
        submissions = group_files(tmp_path / str(seed), paths, is_zip=True)
        assert set(map_content_to_student(submissions)) == set(paths)
        assert len({student.casefold() for student in submissions}) == len(names)
        assert all(sanitize_filename(student[:100]) == student[:100] for student in submissions)


GRADESCOPE_METADATA = """\
submission_31:
  :submitters:
  - :name: Jo Doe
    :sid: 007
    :email: jo@example.org
  :created_at: 2026-03-01 10:00:00.123456000 -08:00
  :results: !ruby/hash:ActiveSupport::HashWithIndifferentAccess
    score: 18.0
submission_32:
  :submitters:
  - {":name": Al Li, ":sid": "", ":email": al@example.org}
  - {":name": Cy Wu, ":sid": "9", ":email": cy@example.org}
submission_33: nobody
"""


@pytest.mark.parametrize("prefix", ["", "assignment_5_export/"])
def test_gradescope_export_yields_submitters_and_timestamp(tmp_path, prefix):
    content = {f"{prefix}submission_{n}/blobs.ipynb": str(n).encode() for n in (31, 32, 33)}
    submissions = group_files(
        tmp_path, content | {f"{prefix}submission_metadata.yml": GRADESCOPE_METADATA.encode()}, True
    )
    assert map_content_to_student(submissions) == {
        "31": "jo@example.org",
        "32": "al@example.org and cy@example.org",
        "33": "submission_33",
    }
    jo = submissions["jo@example.org"]
    assert jo.metadata.submitters == [["Jo Doe", "007", "jo@example.org"]]
    assert (
        f"{jo.submitted_at:%d %H:%M}" == "01 18:00"
        and submissions["submission_33"].metadata.review_reasons
    )
