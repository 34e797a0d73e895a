"""An instructor's main job, through the CLI, with no part replaced."""

from kmeans_lab.instructor.course import open_course
from tests.instructor.helpers import SubmissionBuilder, read_grades, run_cli, write_files
from tests.sandbox_support import get_sandbox_error


def test_init_grade_and_report_produce_scores_and_feedback(tmp_path):
    root = tmp_path / "course"
    run_cli("init", root, "--assignments", "blobs")
    course = open_course(root)
    incorrect = SubmissionBuilder(course).replace_text("one_point", "argmin", "argmax")
    files = {"student1.ipynb": SubmissionBuilder(course), "student2.ipynb": incorrect}
    options = ["--no-sandbox"] if get_sandbox_error() else []
    directory = write_files(tmp_path / "submissions", files)
    assert "not final" in run_cli("grade", root, "blobs", directory, *options)
    (root / "adjustments.csv").write_text(
        "student,assignment,field,value,reason\nstudent2,blobs,three_for_four,2,Correct.\n"
    )
    run_cli("report", root, "blobs")

    scores = {student: row["score"] for student, row in read_grades(course).items()}
    assert scores == {"student1": "18", "student2": "19"}
    feedback = (root / "feedback/student2/blobs/blobs.html").read_text(encoding="utf-8")
    assert "19 / 20" in feedback and "farthest" in feedback and course.seed not in feedback
