"""The grading page, in a real browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from kmeans_lab.instructor.course.assignment import load_assignment
from kmeans_lab.instructor.manual_grading.merge import merge_marks
from tests.instructor.helpers import SourceEditor, SubmissionBuilder, run_cli, write_files
from tests.instructor.manual_grading.graders import GradingPage, add_students, copy_course
from tests.instructor.submissions import INDEPENDENT
from tests.jupyterlab_driver import open_offline_page

pytestmark = pytest.mark.slow  # The module needs a kernel and a browser.
GRADE_ID = "three_for_four"
ONE_PIXEL_GIF = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


@pytest.fixture(scope="module")
def graded_course(new_course, tmp_path_factory):
    directory = tmp_path_factory.mktemp("graded")
    course = new_course(directory)
    work = SubmissionBuilder(course)
    work["run_kmeans"].source += "\nprint('My own result')\npoint_chart"
    run_cli("grade", course.root, "blobs", write_files(directory / "in", {"ann.ipynb": work}))
    return course


@pytest.fixture
def course(graded_course, tmp_path):
    return copy_course(graded_course, tmp_path)


@pytest.fixture
def page(browser):
    with open_offline_page(browser) as page:
        yield page
        assert page.blocked == []


def create_grading_page(course, texts, *options):
    add_students(course, "ann", {f"student{n}": {GRADE_ID: text} for n, text in enumerate(texts)})
    return run_cli("mark", course.root, "blobs", *options)


def merge_and_read_grades(course, *files):
    """Merge, and return each student's mark and comment from the gradebook."""
    merge_marks(load_assignment(course, "blobs"), list(files))
    with course.open_gradebook() as gradebook:
        return {
            student: (
                gradebook.find_grade(GRADE_ID, "blobs", "blobs", student).manual_score,
                gradebook.find_comment(GRADE_ID, "blobs", "blobs", student).comment,
            )
            for student in course.list_students("blobs")
        }


def test_page_grades_100_answers_by_keyboard_without_scrolling(course, page, tmp_path):
    texts = [answers[GRADE_ID] for answers in INDEPENDENT.values() if GRADE_ID in answers]
    create_grading_page(course, [f"{texts[n % len(texts)]} (No. {n})" for n in range(100)])
    grader, expected = GradingPage(page, course), {}
    key_sequences = [(("1", "2"), 2), (("1",), 1), (("0",), 0), (("f",), 2), (("2",), 1)]
    for n in range(101):
        assert not grader.has_overflow()
        number = re.search(r"\(No\. (\d+)\)", grader.get_text("answer"))
        keys, score = key_sequences[n % len(key_sequences)]
        expected[f"student{number[1]}" if number else "ann"] = (score, None)
        grader.press_keys(*keys, "Enter")
    assert grader.get_text("status").startswith("101 of 101 marked")
    assert merge_and_read_grades(course, grader.save_marks(tmp_path / "marks.json")) == expected


def test_editing_item_points_or_comment_updates_all_answers(course, page, tmp_path):
    create_grading_page(course, ["They merge.", "They  merge.\n", "No idea."])
    grader = GradingPage(page, course)
    grader.add_comment("Say why.")
    assert grader.get_text("score") == "Not marked"
    grader.press_keys("1", "Enter", "1", "q", "Enter", "1", "q")
    assert grader.get_text("status").startswith("3 of 3 marked")
    grader.set_item_points(1, 0.25)
    page.once("dialog", lambda dialog: dialog.accept("Say why they merge."))
    page.get_by_role("button", name="Edit").click()
    marks = merge_and_read_grades(course, grader.save_marks(tmp_path / "marks.json"))
    assert list(marks.values()) == [(0.25, "Say why they merge.")] * 4


def test_score_is_clamped_between_zero_and_max_score(course, page):
    create_grading_page(course, [])
    grader = GradingPage(page, course)
    grader.press_keys("1", "i")
    page.keyboard.type("Claims 10 things\n-3\n")
    assert grader.get_text("score") == "0 / 2"
    grader.set_item_points(3, 5)
    assert grader.get_text("score") == "2 / 2"
    grader.set_item_points(3, "")
    grader.press_keys("0")
    assert grader.get_text("score") == "0 / 2"
    grader.press_keys("2")
    assert (grader.get_text("score"), grader.errors) == ("1 / 2", [])


def test_first_click_after_text_input_is_applied(course, page):
    create_grading_page(course, [])
    grader = GradingPage(page, course)
    grader.press_keys("c", "A")
    page.get_by_role("checkbox").first.click(delay=20)
    expect(page.locator("#score")).to_have_text("1 / 2")
    expect(page.locator("#comments [aria-checked=true]")).to_have_count(1)
    page.get_by_label("Worth of item 1").fill("0.5")
    page.get_by_role("checkbox").nth(1).click(delay=20)
    expect(page.locator("#score")).to_have_text("1.5 / 2")
    page.get_by_label("Worth of item 1").fill("0.25")
    page.get_by_label("Worth of item 2").click(delay=20)
    expect(page.locator("#score")).to_have_text("1.25 / 2")
    expect(page.get_by_label("Worth of item 2")).to_be_focused()
    assert grader.errors == []


def test_escape_key_discards_input_text_and_close_preserves_it(course, page):
    create_grading_page(course, ["One."])
    grader = GradingPage(page, course)
    grader.press_keys("1", "c", "A", "Escape")
    page.get_by_label("Worth of item 1").fill("0.5")
    grader.press_keys("Escape")
    assert (grader.get_text("score"), grader.get_text("comments")) == ("1 / 2", "")
    expect(page.get_by_label("Worth of item 1")).to_have_value("1")
    answer = grader.get_text("answer")
    grader.press_keys("c", "S", "a")
    other_tab = page.context.new_page()
    page.close()
    reopened = GradingPage(other_tab, course)
    reopened.press_keys("y", "Enter")
    assert reopened.get_text("answer") == answer
    expect(other_tab.locator("#comments [aria-checked=true] div")).to_have_text("Say")
    other_tab.reload()
    expect(other_tab.get_by_label("New comment")).to_have_value("")


def test_progress_persists_across_tabs_and_regenerated_pages(course, page):
    create_grading_page(course, ["One.", "Two."])
    first = GradingPage(page, course)
    first.press_keys("1", "Enter", "f", "Enter")
    unmarked = first.get_text("answer")
    other_tab = GradingPage(page.context.new_page(), course)
    first.set_item_points(1, 0.5)
    expect(other_tab.page.get_by_label("Worth of item 1")).to_have_value("0.5")
    page.close()
    run_cli("mark", course.root, "blobs")
    again = GradingPage(other_tab.page, course)
    assert (again.get_text("status"), again.get_text("answer")) == ("2 of 3 marked", unmarked)


def test_marks_file_restores_progress_in_another_browser(course, page, browser, tmp_path):
    create_grading_page(course, ["One."])
    first = GradingPage(page, course)
    first.press_keys("1")
    monday = first.save_marks(tmp_path / "monday.json")
    broken = json.loads(monday.read_bytes()) | {"sheets": {"x": {"chosen": {"y": 3}}}}
    (tmp_path / "broken.json").write_text(json.dumps(broken), encoding="utf-8")
    with open_offline_page(browser) as elsewhere:
        second = GradingPage(elsewhere, course)
        elsewhere.locator("#file").set_input_files(monday)
        expect(elsewhere.locator("#status")).to_have_text("1 of 2 marked")
        elsewhere.locator("#file").set_input_files(tmp_path / "broken.json")
        expect(elsewhere.get_by_role("alert")).to_contain_text("broken.json is damaged")
        second.press_keys("2", "Enter", "f")
        tuesday = second.save_marks(tmp_path / "tuesday.json")
    assert list(merge_and_read_grades(course, tuesday, monday).values()) == [(2, None), (2, None)]


def test_page_escapes_student_text_and_omits_student_ids(course, page):
    text = "</script><img src=x onerror='window.ran=1'> {{ 7*7 }} $x^2$ ![](http://127.0.0.1/a.png)"
    create_grading_page(course, [text])
    grader = GradingPage(page, course)
    if "script" not in grader.get_text("answer"):
        grader.press_keys("ArrowRight")
    assert "</script><img src=x onerror='window.ran=1'> {{ 7*7 }}" in grader.get_text("answer")
    expect(page.locator("#answer math")).to_be_visible()
    expect(page.locator("#answer img")).to_have_count(0)
    expect(page.locator("#results img")).to_have_count(2)  # The student's and the handout's.
    expect(page.locator("#results img").last).to_be_visible()
    assert "My own result" in grader.get_text("results")
    assert "Two blobs got a cluster each" in grader.get_text("model")
    assert "student0" not in page.content() and course.seed not in page.content()


def test_page_displays_picture_in_model_answer(course, page):
    editor = SourceEditor(course).prepend_lines(GRADE_ID, "![Sketch](attachment:sketch.gif)")
    editor[GRADE_ID].attachments = {"sketch.gif": {"image/gif": ONE_PIXEL_GIF}}
    editor.save()
    create_grading_page(course, [])
    GradingPage(page, course)
    expect(page.locator("#model img")).to_have_js_property("naturalWidth", 1)


def test_page_asks_before_closing_only_with_unsaved_marks(course, page, tmp_path):
    script = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    create_grading_page(course, [])
    grader = GradingPage(page, course)
    grader.press_keys("1")
    assert page.evaluate(script)
    grader.save_marks(tmp_path / "marks.json")
    assert not page.evaluate(script)
