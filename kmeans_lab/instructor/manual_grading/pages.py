"""Write the grading pages. Each is one file that contains its answers, style and script."""

import re
import shlex
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from markupsafe import Markup
from nbformat import NotebookNode

from kmeans_lab.errors import UserError
from kmeans_lab.instructor.checksums import compute_checksum, compute_json_checksum
from kmeans_lab.instructor.course.assignment import Assignment
from kmeans_lab.instructor.grades import CellGrade, lock_course, open_grade_store
from kmeans_lab.instructor.grades.records import DisplayedAnswer
from kmeans_lab.instructor.lms import get_sections
from kmeans_lab.instructor.lms.files import sanitize_filename
from kmeans_lab.instructor.manual_grading.answers import Answer, find_answer, load_autograded_cells
from kmeans_lab.instructor.manual_grading.marks_files import MARKS_FORMAT, compute_course_id
from kmeans_lab.instructor.manual_grading.questions import Question, list_questions
from kmeans_lab.instructor.notebook import rendering
from kmeans_lab.instructor.notebook.cells import get_grade_id, is_student_cell
from kmeans_lab.resources import write_file_atomically
from kmeans_lab.templating import render_template

ASSET_DIRECTORY = Path(__file__).parent
PAGE_ID = re.compile(r"\d+|section-.*|no-section")


@dataclass
class AnswerGroup:
    """Identical answers, which are graded once."""

    id: str
    question: Question
    version: DisplayedAnswer
    html: str
    results: list[Markup]
    """The HTML of the results that all of `students` have."""
    students: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Page:
    """One grader's share of the answers."""

    id: int | str
    """Names the page's file, its marks file and the browser's stored progress."""
    label: str
    groups: list[AnswerGroup]


def write_grading_pages(
    assignment: Assignment, grader_count: int = 1, is_by_section: bool = False
) -> str:
    """Write a page for each grader, and return a summary that names the files.

    Args:
        assignment: The assignment whose answers await manual grading.
        grader_count: The number of pages over which the answers are divided.
        is_by_section: Whether to write one page for each of the roster's sections instead.
    """
    sections = get_sections(assignment) if is_by_section else {}
    if is_by_section and not sections:
        raise UserError("--by-section needs a roster with sections. Give one to report --roster.")
    with lock_course(assignment.course):
        groups = _group_answers(assignment, sections)
    if not groups:
        return f"No answer to {assignment.name} awaits marking."
    answer_count = sum(len(group.students) for group in groups)
    lines = [f"Answers to mark: {answer_count}. Different ones: {len(groups)}."]
    pages = (
        _split_groups_by_section(groups, sections)
        if sections
        else _split_groups_evenly(groups, grader_count)
    )
    directory, prefix = assignment.course.root / "marking", f"{assignment.name}-marker-"
    paths = [directory / f"{prefix}{page.id}.html" for page in pages]
    for page, path in zip(pages, paths, strict=True):
        write_file_atomically(path, _render_page(assignment, page).encode(errors="replace"))
        grade_ids = dict.fromkeys(group.question.grade_id for group in page.groups)
        lines.append(f"  {path}: {len(page.groups)} to mark, for {', '.join(grade_ids)}")
    for obsolete_path in set(directory.glob(f"{prefix}*.html")) - set(paths):
        if PAGE_ID.fullmatch(obsolete_path.stem.removeprefix(prefix)):
            obsolete_path.unlink()
    course_argument = shlex.quote(str(assignment.course.root))
    lines.append("Each grader opens a page in a browser, and sends back the file that it saves.")
    lines.append(f"Then: kmeans-lab report {course_argument} {assignment.name} --marks FILE...")
    return "\n".join(lines)


def _split_groups_evenly(groups: list[AnswerGroup], grader_count: int) -> list[Page]:
    """Give each grader a contiguous slice, so that few questions are split between graders."""
    page_count = min(grader_count, len(groups))
    bounds = [index * len(groups) // page_count for index in range(page_count + 1)]
    return [
        Page(number, f"grader {number}", groups[start:end])
        for number, (start, end) in enumerate(pairwise(bounds), 1)
    ]


def _split_groups_by_section(groups: list[AnswerGroup], sections: Mapping[str, str]) -> list[Page]:
    names = {name: sanitize_filename(name) for name in sorted(set(sections.values()))}
    counts = Counter(map(str.casefold, names.values()))
    pages = {}
    for section, name in names.items():
        suffix = f"-{compute_checksum(section)[:6]}" if counts[name.casefold()] > 1 else ""
        pages[section] = Page(f"section-{name}{suffix}", f"section {section}", [])
    pages[""] = Page("no-section", "students without a section", [])
    for group in groups:
        pages[sections.get(group.students[0], "")].groups.append(group)
    return [page for page in pages.values() if page.groups]


def _group_answers(assignment: Assignment, sections: Mapping[str, str]) -> list[AnswerGroup]:
    """Group the answers that await grading, and store each one's group id with its submission.

    No group has students from two of `sections`, which are by student id.
    """
    questions = list_questions(assignment)
    students = set(assignment.course.list_students(assignment.name))
    groups: dict[str, AnswerGroup] = {}
    with open_grade_store(assignment) as store:
        for student, submission in store.load_submissions().items():
            grades = submission.compute_grade().cells
            pending = [q for q in questions if _is_grade_pending(grades.get(q.grade_id))]
            cells = load_autograded_cells(assignment, student) if pending else []
            for question in pending if student in students else []:
                if answer := find_answer(question, cells):
                    grade_id = question.grade_id
                    version = DisplayedAnswer(
                        grade_id, *submission.get_submission_version(grade_id)
                    )
                    group = _add_answer_to_group(
                        groups, question, version, answer, sections.get(student)
                    )
                    group.students.append(student)
        with store.edit_submissions() as submissions:
            for group in groups.values():
                for student in group.students:
                    submissions[student].state.displayed_answers[group.id] = group.version
    # The order of the ids reveals nothing about the students.
    return sorted(groups.values(), key=lambda group: (questions.index(group.question), group.id))


def _is_grade_pending(grade: CellGrade | None) -> bool:
    return grade is not None and not grade.is_disputed and (grade.score is None or grade.is_stale)


def _add_answer_to_group(
    groups: dict[str, AnswerGroup],
    question: Question,
    version: DisplayedAnswer,
    answer: Answer,
    section: str | None,
) -> AnswerGroup:
    results = [_render_result(cell) for cell in answer.result_cells]
    outputs = [rendering.render_cell_outputs(cell) for cell in answer.cells]
    identity = [vars(version), outputs, results if question.is_result_dependent else []]
    group_id = compute_json_checksum([*identity, section] if section else identity)[:16]
    if group_id not in groups:
        pairs = zip(answer.cells, outputs, strict=True)
        html = "".join(rendering.render_cell_source(cell) + output for cell, output in pairs)
        groups[group_id] = AnswerGroup(group_id, question, version, html, results)
    group = groups[group_id]
    group.results = [result for result in group.results if result in results]
    return group


def _render_result(cell: NotebookNode) -> Markup:
    """Render a cell's outputs, under the student's displayed variables or the grade id."""
    caption = ""
    if is_student_cell(cell):
        last_line = cell.source.rstrip().rpartition("\n")[2]
        caption = last_line if re.fullmatch(r"[\w, ]{1,80}", last_line) else get_grade_id(cell)
    return Markup("<figure><figcaption>{}</figcaption>{}</figure>").format(
        caption, rendering.render_cell_outputs(cell)
    )


def _render_page(assignment: Assignment, page: Page) -> str:
    questions: dict[str, dict[str, Any]] = {}
    result_indices: dict[str, int] = {}  # A chart that many students have is embedded once.
    for group in page.groups:
        if group.question.grade_id not in questions:
            questions[group.question.grade_id] = _serialize_question(group.question)
        indices = [result_indices.setdefault(html, len(result_indices)) for html in group.results]
        questions[group.question.grade_id]["answers"].append(
            {
                "id": group.id,
                "html": group.html,
                "students": len(group.students),
                "results": indices,
            }
        )
    script = (ASSET_DIRECTORY / "page.js").read_text(encoding="utf-8")
    style = (ASSET_DIRECTORY / "page.css").read_text(encoding="utf-8")
    return render_template(
        "instructor/manual_grading/page.html",
        style=Markup(style) + rendering.CODE_STYLE,
        script=Markup(script),
        script_hash=rendering.compute_script_hash(script),
        label=page.label,
        job={
            "format": MARKS_FORMAT,
            "course": compute_course_id(assignment),
            "assignment": assignment.name,
            "number": page.id,
            "questions": list(questions.values()),
            "results": list(result_indices),
        },
    )


def _serialize_question(question: Question) -> dict[str, Any]:
    """Return `question` under the keys that page.js reads."""
    render = partial(rendering.render_markdown, is_instructor_text=True)
    return {
        "key": question.grade_id,
        "title": question.title,
        "points": question.points,
        "html": render(question.text, question.text_attachments),
        "model": render(
            f"{question.model_answer}\n\n{question.guidance}", question.answer_attachments
        ),
        "items": [
            {
                "text": item.text,
                "html": render(item.text, question.answer_attachments),
                "worth": item.points,
            }
            for item in question.rubric_items
        ],
        "answers": [],
    }
