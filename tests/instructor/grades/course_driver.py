"""Run an instructor's commands on the assignment `sums`: test_total has 1 point, and why has 2."""

import json

import nbformat

from kmeans_lab.checks.results import CheckResult
from kmeans_lab.instructor.autograde.grader import GradingResults
from kmeans_lab.instructor.autograde.tester import TestResult as AutogradeTestResult
from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.notebook.cells import get_grade_id
from kmeans_lab.instructor.notebook.reader import parse_submitted_cells
from kmeans_lab.instructor.review_flags import ReviewFlag
from kmeans_lab.instructor.sanitize.rebuild import sanitize_notebook
from tests.instructor.helpers import read_grades, run_cli, write_files
from tests.instructor.manual_grading.graders import read_page_data

CORRECT_CODE = "total = 3"
HEADER = "student,assignment,field,value,reason"


def grade_notebook_without_kernel(assignment, content, *_):
    """Pass code that starts with CORRECT_CODE. A line `# flag:ID:REASON` raises a review flag."""
    notebook = sanitize_notebook(assignment, parse_submitted_cells(content))
    cells = {get_grade_id(cell): cell for cell in notebook.cells}
    lines = cells["total"].source.splitlines()
    result = CheckResult("total", None if lines[0] == CORRECT_CODE else "failed-assertion")
    if not result.passed:
        error = nbformat.v4.new_output("error", ename="CheckFailed", evalue="", traceback=["No."])
        cells["test_total"].outputs = [error]
    flags = [ReviewFlag(*line.split(":")[:0:-1]) for line in lines if line.startswith("# flag:")]
    test_results = {"test_total": AutogradeTestResult(result)}
    return GradingResults(notebook, test_results, {"test_total": int(result.passed)}, flags, [], [])


class CourseDriver:
    def __init__(self, root):
        self.root, self.course = root, open_course(root)

    def build_notebook(self, code=CORRECT_CODE, answer="Apples."):
        notebook = nbformat.read(self.root / "release/sums/sums.ipynb", 4)
        for cell in notebook.cells:
            cell.source = {"total": code, "why": answer}.get(get_grade_id(cell), cell.source)
        return nbformat.writes(notebook).encode()

    def submit_notebook(self, student="ann", code=CORRECT_CODE, answer="Apples.", timestamp=None):
        directory = self.root / "submitted" / student / "sums"
        write_files(directory, {"sums.ipynb": self.build_notebook(code, answer)})
        (directory / "timestamp.txt").unlink(missing_ok=True)
        if timestamp:
            (directory / "timestamp.txt").write_text(timestamp)
        run_cli("grade", self.root, "sums", self.root / "submitted")

    def write_pages(self):
        run_cli("mark", self.root, "sums")

    def write_marks_file(self, grader, score, comment="", time=1, answer="Apples.", page_id=1):
        """Write what the page would save. A `score` of None retracts the grader's mark."""
        data = read_page_data(self.course, page_id, "sums")
        (group_id,) = (a["id"] for a in data["questions"][0]["answers"] if answer in a["html"])
        marks = {group_id: {"score": score, "comment": comment, "worths": {}}}
        content = {field: data[field] for field in ("format", "course", "assignment")}
        content |= {"marker": grader, "changed": time, "marks": {} if score is None else marks}
        content["sheets"] = {"why/2": {"chosen": {group_id: []}}}
        name = f"{grader}-{time}/sums-marks-1.json"
        return write_files(self.root.parent, {name: json.dumps(content).encode()}) / name

    def write_adjustments(self, *rows):
        (self.root / "adjustments.csv").write_text("\n".join([HEADER, *rows]), encoding="utf-8")

    def set_formgrader_score(self, grade_id, score, student="ann", extra_credit=None):
        with self.course.open_gradebook() as gradebook:
            grade = gradebook.find_grade(grade_id, "sums", "sums", student)
            grade.manual_score, grade.extra_credit = score, extra_credit
            grade.needs_manual_grade = score is None and grade.auto_score is None
            gradebook.db.commit()

    def set_due_date(self, due_date):
        with self.course.open_gradebook() as gradebook:
            gradebook.update_or_create_assignment("sums", duedate=due_date)

    def run_report(self, *marks_files, roster=None, fails=False):
        options = ["--marks", *marks_files] if marks_files else []
        options += ["--roster", roster] if roster else []
        return run_cli("report", self.root, "sums", *options, fails=fails)

    def read_row(self, student="ann"):
        return read_grades(self.course, "sums")[student]

    def run_report_and_read_grade(self, *marks_files, student="ann"):
        """Run `report`, and return the status and the score, which nbgrader must agree with."""
        self.run_report(*marks_files)
        row = self.read_row(student)
        with self.course.open_gradebook() as gradebook:
            notebook = gradebook.find_submission_notebook("sums", "sums", student)
            assert notebook.score - (notebook.late_submission_penalty or 0) == float(row["score"])
        return row["status"], float(row["score"])

    def read_comment(self, student="ann"):
        with self.course.open_gradebook() as gradebook:
            return gradebook.find_comment("why", "sums", "sums", student).comment
