"""Operate a grading page, and add students without autograding them."""

import json
import shutil

from nbgrader.api import Comment, Grade, Student, SubmittedAssignment, SubmittedNotebook

from kmeans_lab.instructor.course import open_course
from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.manual_grading.answers import load_autograded_cells
from kmeans_lab.instructor.notebook.cells import get_grade_id


class GradingPage:
    def __init__(self, page, course, number=1, name="blobs"):
        self.page, self.errors = page, []
        page.on("pageerror", lambda error: self.errors.append(error))
        page.goto((course.root / "marking" / f"{name}-marker-{number}.html").as_uri())

    def get_text(self, name):
        return self.page.locator(f"#{name}").inner_text().strip()

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def add_comment(self, text):
        self.press_keys("c")
        self.page.keyboard.type(text)
        self.press_keys("Enter")

    def set_item_points(self, item, points):
        self.page.get_by_label(f"Worth of item {item}").fill(str(points))
        self.press_keys("Enter")

    def has_overflow(self):
        return self.page.evaluate(
            """[document.documentElement, ...document.querySelectorAll("section")].some(
                box => box.scrollHeight > box.clientHeight || box.scrollWidth > box.clientWidth)"""
        )

    def save_marks(self, path):
        with self.page.expect_download() as download:
            self.press_keys("s")
        download.value.save_as(path)
        assert self.errors == []
        return path


def copy_course(course, directory):
    return open_course(shutil.copytree(course.root, directory / "course"))


def add_students(course, template_student, answers, name="blobs"):
    """Add copies of `template_student`, with the sources in `answers[student][grade_id]`."""
    assignment = load_assignment(course, name)
    cells = load_autograded_cells(assignment, template_student)
    with course.open_gradebook() as gradebook:
        original = gradebook.find_submission_notebook(name, name, template_student)
        for student, sources in answers.items():
            shutil.copytree(
                assignment.get_directory("submitted", template_student),
                assignment.get_directory("submitted", student),
            )
            student_cells = [
                cell | {"source": sources.get(get_grade_id(cell), cell["source"])} for cell in cells
            ]
            path = assignment.get_autograded_path(student)
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps({"cells": student_cells, "metadata": {}}), encoding="utf-8")
            submission = SubmittedAssignment(
                assignment_id=original.assignment.assignment_id, student=Student(id=student)
            )
            notebook = SubmittedNotebook(notebook_id=original.notebook_id, assignment=submission)
            for grade in original.grades:
                if grade.needs_manual_grade:
                    Grade(cell_id=grade.cell_id, notebook=notebook)
            for comment in original.comments:
                Comment(cell_id=comment.cell_id, notebook=notebook)
            gradebook.db.add(submission)
        gradebook.db.commit()


def read_page_data(course, number=1, name="blobs"):
    """Return the questions and answers that a page embeds."""
    page = (course.root / "marking" / f"{name}-marker-{number}.html").read_text(encoding="utf-8")
    return json.loads(page.partition('type="application/json">')[2].partition("</script>")[0])
