"""Practice in a real JupyterLab, with every outside request blocked."""

import pytest
from playwright.sync_api import expect

from tests.practice.test_worksheet import MISTAKEN_ENTRIES, SOLUTION, get_mistake_hint

pytestmark = pytest.mark.slow

# Seed 0, stage by stage, in the order of the fields.
ANSWERS = [
    "10 5 1  10 5 1  8 17 0  10 17 0  50 45 1  5 16 0",
    "8 4  4 5",
    "17 0 1  13 20 0  5 34 0  13 8 1  61 20 1  2 29 0  2",
    "8 2  4 7",
    "25 4 1  5 40 0  1 50 0  29 4 1  85 8 1  2 41 0  0",
]


@pytest.fixture(scope="module")
def lab(offline_notebook):
    offline_notebook.execute("from kmeans_lab import Practice")
    return offline_notebook


@pytest.fixture
def page(lab):
    lab.run_command("notebook:clear-all-cell-outputs")
    expect(lab.page.locator(".kmeans-practice")).to_have_count(0)
    lab.set_cell_source("practice = Practice(0); practice")
    lab.run_cell(0)
    locate_field(lab.page, "distance-0-0-0").wait_for()
    return lab.page


def locate_field(page, name):
    return page.locator(f".kmeans-practice [name={name}]")


def enter_text(page, name, text):
    locate_field(page, name).fill(text)
    page.keyboard.press("Enter")


def press_tab_until_focused(page, target):
    for _ in range(30):
        page.keyboard.press("Tab")
        if target.evaluate("element => element == document.activeElement"):
            return
    pytest.fail("The target had no focus after 30 Tab presses.")


def read_cells(lab):
    return lab.page.evaluate(
        f"{lab.PANEL}.model.toJSON().cells.map(c => [c.cell_type, c.source, c.execution_count])"
    )


def test_problem_can_be_solved_by_keyboard(page):
    press_tab_until_focused(page, locate_field(page, "distance-0-0-0"))
    for stage, answers in zip(SOLUTION.build_stages(), ANSWERS, strict=True):
        expect(locate_field(page, stage[0].name)).to_be_focused()
        page.keyboard.type("\n".join(answers.split()) + "\n")
    expect(page.locator(".ending")).to_contain_text("Solved.")
    expect(page.locator(".sheet")).to_contain_text("4 + 5 + 1 + 4 + 8 + 2 = 24")

    press_tab_until_focused(page, page.get_by_role("button", name="Open in the stepper"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("img", name="Points and centroids. Start")).to_be_visible()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    expect(locate_field(page, "distance-0-0-0")).to_be_focused()
    expect(page.locator(".kmeans-stepper")).to_have_count(0)


def test_each_mistake_displays_mistake_specific_hint(page):
    for stage in SOLUTION.build_stages()[:3]:
        for name, text, mistake in MISTAKEN_ENTRIES:
            if name in [field.name for field in stage]:
                enter_text(page, name, text)
                expect(page.locator(".hint")).to_contain_text(get_mistake_hint(name, mistake))
                expect(locate_field(page, name)).to_have_attribute("aria-invalid", "true")
                expect(locate_field(page, name)).to_be_focused()
        for field in stage:
            enter_text(page, field.name, str(field.answer))


def test_grid_displays_incorrect_entries(page):
    enter_text(page, "cluster-0-0", "0")
    expect(page.locator(".point").first).to_have_attribute("data-cluster", "0")
    for field in SOLUTION.build_stages()[0]:
        enter_text(page, field.name, str(field.answer))
    enter_text(page, "centroid-0-0-1", "6.5")
    expect(page.locator(".centroid").first).to_have_attribute("data-place", "7,6.5")


@pytest.mark.parametrize("selector", ["input", "button", "svg"])
def test_key_events_do_not_propagate_to_notebook(lab, page, selector):
    page.locator(".jp-Cell .cm-content").last.click()
    page.keyboard.type("3")  # Something for the browser to undo.
    before = read_cells(lab)
    page.evaluate(
        "() => { ran = []; jupyterapp.commands.commandExecuted.connect((_, c) => ran.push(c.id)) }"
    )
    page.locator(f".kmeans-practice {selector}").first.click()
    keys = "Control+z a b m x d d 0 0 1 Escape Shift+m ArrowDown Shift+Enter Control+Enter"
    for key in [*keys.split(), "Alt+Enter", "Control+b", "Control+Shift+Minus", "Control+z"]:
        page.keyboard.press(key)
    lab.execute("pass")
    assert read_cells(lab) == before
    assert page.evaluate("ran") == []


def test_text_fallback_is_visible_after_widget_closes(lab, page):
    text = page.locator(".kmeans-practice-text")
    expect(text).to_contain_text("A (4, 5), B (6, 1)")
    expect(text).to_be_hidden()
    page.get_by_role("button", name="New problem").click()
    lab.wait_for_expression("practice.seed != 0")
    lab.execute("practice.close()")
    expect(text).to_be_visible()
    expect(text).to_contain_text(f"Problem {lab.evaluate_expression('practice.seed')}:")
    expect(text).to_contain_text("run this cell again")
