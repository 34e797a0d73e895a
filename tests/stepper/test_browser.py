"""The stepper in a real JupyterLab, with every outside request blocked."""

import io

import numpy as np
import pytest
from PIL import Image, ImageColor
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, datasets, trace_kmeans
from kmeans_lab.by_hand import compute_distance_table
from kmeans_lab.plot_data.voronoi import PALETTE
from tests.jupyterlab_driver import Stepper, open_offline_page, wait_until

BLOBS = datasets.example("blobs")
TRACE = trace_kmeans(BLOBS.points, init=BLOBS.start)
HAS_FOCUS = "root => root === document.activeElement"
BOUNDS = "s._session.view_model.viewport.bounds"


@pytest.fixture(scope="module")
def lab(offline_notebook):
    offline_notebook.execute("import numpy as np, pandas as pd, time; from kmeans_lab import *")
    return offline_notebook


def show_stepper(lab, arguments):
    stepper = lab.show_stepper(f"s = KMeansStepper({arguments}); s")
    return stepper, lab.evaluate_expression(BOUNDS)


def compute_correct_colour_ratio(stepper, bounds, points, labels, colours):
    """Return the fraction of points whose pixel is nearest to their own cluster's colour."""
    pixels, palette = stepper.capture_pixels(), np.array([ImageColor.getrgb(c) for c in PALETTE])
    x, y = (
        np.round(v).astype(int) for v in stepper.convert_position_to_canvas_pixel(bounds, *points.T)
    )
    pixel_vectors, palette_vectors = 255.0 - pixels[y, x], 255.0 - palette
    nearest = (
        pixel_vectors @ (palette_vectors / np.linalg.norm(palette_vectors, axis=1, keepdims=True)).T
    ).argmax(axis=1)
    return np.mean(np.array(PALETTE)[nearest] == np.array(colours)[labels])


def test_next_button_renders_each_step_within_viewport(lab):
    stepper, bounds = show_stepper(lab, "'blobs'")
    assert sum(stepper.root.bounding_box()[key] for key in ("y", "height")) < 720
    for number in range(1, 4):
        stepper.press("Next")
        stepper.wait_for_step(number)
        assert (
            compute_correct_colour_ratio(
                stepper, bounds, BLOBS.points, TRACE.steps[number].labels, PALETTE
            )
            > 0.8
        )
    expect(stepper.caption).to_contain_text(f"{TRACE.steps[3].n_changed} points changed cluster")
    expect(stepper.caption).to_have_attribute("aria-live", "polite")
    assert lab.evaluate_expression("s.step") == 3
    lab.execute("s.step = 11")
    stepper.wait_for_step(11)
    assert compute_correct_colour_ratio(stepper, bounds, BLOBS.points, TRACE.labels, PALETTE) > 0.9
    expect(lab.page.get_by_text("only a picture")).to_be_hidden()


@pytest.mark.slow
def test_keyboard_slider_and_play_button_change_step_index(lab):
    stepper, _ = show_stepper(lab, "'blobs'")
    stepper.press("Next")
    for key, step in [
        ("ArrowRight", 2),
        ("PageDown", 3),
        ("PageUp", 2),
        ("ArrowLeft", 1),
        ("End", 11),
    ]:
        lab.page.keyboard.press(key)
        stepper.wait_for_step(step)
    stepper.press("Back")
    lab.page.keyboard.press("Space")
    stepper.wait_for_step(11)
    stepper.root.get_by_label("Step", exact=True).fill("0")
    stepper.wait_for_step(0)
    # A transition is too short for polling, so a MutationObserver records it.
    stepper.stage.evaluate(
        """stage => new MutationObserver(
            () => window.hasAnimated ||= stage.dataset.moving == "true")
            .observe(stage, {attributeFilter: ["data-moving"]})"""
    )
    stepper.press("Play")
    stepper.wait_for_step(11)
    assert lab.page.evaluate("window.hasAnimated")


@pytest.mark.slow
def test_real_rides_render_without_blank_frames(lab, real_rides, real_rides_file):
    train = real_rides[:80_000]
    lab.execute(f"rides = datasets.taxi_rides({str(real_rides_file)!r})[:80_000]")
    stepper, bounds = show_stepper(lab, "rides, 10, basemap='nyc'")
    stepper.press("Next")
    stepper.wait_for_step(1)
    top = stepper.canvas.bounding_box()["y"]
    stepper.canvas.evaluate(
        """canvas => { window.blank = 0; const pen = canvas.getContext("2d");
        const look = () => { const [r, g, b] = pen.getImageData(70, 30, 1, 1).data;
            window.blank += !canvas.isConnected || r + g + b == 765 || r + g + b == 0;
            window.looking = requestAnimationFrame(look) }; look() }"""
    )
    for _ in range(50):
        lab.page.keyboard.press("ArrowRight")
    stepper.wait_for_step(51)
    assert lab.page.evaluate("cancelAnimationFrame(window.looking), window.blank") == 0
    assert stepper.canvas.bounding_box()["y"] == top
    step, colours = (
        trace_kmeans(train, 10).steps[51],
        lab.evaluate_expression("s._session.view_model.tables.colours"),
    )
    clear = np.sort(compute_distance_table(train[:3000], step.centroids))[:, 0] > 0.1
    assert (
        compute_correct_colour_ratio(
            stepper, bounds, train[:3000][clear], step.labels[:3000][clear], colours
        )
        > 0.8
    )
    stepper.click(bounds, 587, 4512)
    expect(stepper.note.locator("tr")).to_have_count(11)


def test_stepper_advances_while_kernel_is_busy(lab):
    stepper, _ = show_stepper(lab, "'blobs'")
    kernel = f"{lab.PANEL}.sessionContext.session.kernel"
    lab.page.evaluate(
        f"void {kernel}.requestExecute({{code: 'time.sleep(60)', stop_on_error: false}})"
    )
    lab.page.wait_for_function(f"{kernel}.status == 'busy'")
    for _ in range(3):
        stepper.press("Next")
    stepper.wait_for_step(3)
    assert lab.page.evaluate(f"{kernel}.status") == "busy"
    lab.page.evaluate(f"{kernel}.interrupt()")
    lab.wait_for_expression("s.step == 3")
    stepper.wait_for_step(3)


@pytest.mark.slow
def test_pointer_moves_adds_and_removes_centroids_and_points(lab):
    stepper, bounds = show_stepper(lab, "'blobs'")
    stepper.drag(bounds, (-4, -8), (-2, 4))
    lab.wait_for_expression("bool(np.allclose(s.trace.steps[0].centroids[1], (-2, 4), atol=0.2))")
    stepper.get_setting("Click to").select_option("add or remove a centroid")
    stepper.click(bounds, -9, 2)
    expect(stepper.caption).to_contain_text("4 centroids")
    stepper.click(bounds, -10, -10)
    expect(stepper.caption).to_contain_text("3 centroids")
    stepper.get_setting("Click to").select_option("add or remove a point")
    for count in (501, 500):
        stepper.click(bounds, -11, 5)
        lab.wait_for_expression(f"len(s.trace.points) == {count}")
    stepper.get_setting("Start").select_option("click to place")
    stepper.click(bounds, -5, 0)
    expect(stepper.caption).to_contain_text("1 centroid.")
    expect(stepper.hint).to_contain_text("place another centroid")


@pytest.mark.slow
def test_settings_change_restarts_kmeans_run(lab):
    stepper, _ = show_stepper(lab, "'blobs'")
    for label, value in (("K", "5"), ("Seed", "7")):
        stepper.get_setting(label).fill(value)
        stepper.get_setting(label).press("Enter")
    stepper.get_setting("Start").select_option("k-means++")
    lab.wait_for_expression(
        "s.trace.inertia == trace_kmeans(datasets.blobs(), 5, 'k-means++', 7).inertia"
    )
    stepper.get_setting("Data").select_option("rings")
    expect(stepper.remarks).to_contain_text("straight line")
    stepper.get_setting("Centre").select_option("median")
    lab.wait_for_expression("s.trace.centre == 'median'")
    expect(stepper.get_setting("Mean distance")).to_be_checked()
    side = stepper.stage.get_attribute("data-side")
    stepper.get_setting("Large type").check()
    expect(stepper.root).to_have_css("font-size", "21px")
    expect(stepper.stage).to_have_attribute("data-side", side)


@pytest.mark.slow
def test_view_settings_preserve_step_index_and_standardise_option_is_available(lab):
    stepper, _ = show_stepper(lab, "np.random.default_rng(0).normal(size=(99, 3)) * (1, 1, 1e7)")
    for _ in range(3):
        stepper.press("Next")
    stepper.get_setting("Mean distance").check()
    stepper.get_setting("Across").select_option("x2")
    expect(stepper.get_setting("Up")).to_have_value("x1")
    expect(stepper.root).to_contain_text("Mean distance: ")
    stepper.wait_for_step(3)
    edge = stepper.root.bounding_box()
    for canvas in stepper.root.locator("canvas").all():
        assert (
            sum(canvas.bounding_box()[key] for key in ("x", "width")) <= edge["x"] + edge["width"]
        )
    stepper.press("Standardise")
    expect(stepper.get_setting("Standardise")).to_be_checked()
    expect(stepper.root.locator(".kmeans-offer")).to_be_hidden()


@pytest.mark.slow
def test_stepper_keys_do_not_modify_the_notebook(lab):
    lab.page.locator(".cm-content").nth(1).press_sequentially("34")  # Something to undo.
    stepper, _ = show_stepper(lab, "'blobs'")
    cells = f"{lab.PANEL}.model.toJSON().cells.map(cell => [cell.cell_type, cell.source])"
    state = f"[{lab.PANEL}.content.activeCellIndex, {cells}]"
    before = lab.page.evaluate(state)
    targets = [
        stepper.root,
        stepper.root.locator(".kmeans-next"),
        stepper.get_setting("Large type"),
    ]
    for target in [*targets, stepper.get_setting("K")]:
        for key in ("m", "b", "a", "x", "1", "d", "d", "ArrowDown", "ArrowRight", "Shift+M"):
            target.press(key)
        target.press("Control+z")
    assert lab.page.evaluate(state) == before


@pytest.mark.slow
def test_page_keys_move_focus_between_steppers(lab):
    first = lab.show_stepper("display(KMeansStepper('tie'), *range(30), KMeansStepper('tie'))")
    first.root.press("End")
    first.wait_for_step(3)
    second = lab.page.locator(".kmeans-stepper").nth(1)

    def press_key_until_focused(key, root):
        wait_until(lambda: lab.page.keyboard.press(key) or root.evaluate(HAS_FOCUS))

    press_key_until_focused("PageDown", second)
    lab.page.keyboard.press("PageDown")
    Stepper(lab.page, 1).wait_for_step(1)
    first.root.scroll_into_view_if_needed()
    press_key_until_focused("PageUp", first.root)
    expect(second.locator(".kmeans-stage")).to_have_attribute("data-step", "1")


@pytest.mark.parametrize(
    "table",
    [
        "datasets.taxi_rides()[:900], 10",
        "pd.DataFrame(np.eye(5) * 123456.7).add_prefix('Annual household income after tax, '), 3",
    ],
)
@pytest.mark.slow
def test_distance_table_fits_in_the_side_panel(lab, table):
    stepper, bounds = show_stepper(lab, f"{table}, large=True")
    stepper.click(
        bounds, *lab.evaluate_expression("s._session.view_model.viewport.positions[0].tolist()")
    )
    expect(stepper.note).to_contain_text("sum")
    assert stepper.note.evaluate(
        "note => note.querySelector('table').getBoundingClientRect().width <= note.clientWidth + 1"
    )


@pytest.mark.slow
def test_distance_table_and_quiz_update_on_input_events(lab):
    stepper, bounds = show_stepper(lab, "'blobs'")
    stepper.click(bounds, *BLOBS.points[20])
    expect(stepper.note).to_contain_text("82.9")
    lab.page.keyboard.press("Escape")
    expect(stepper.note).to_be_empty()
    stepper, bounds = show_stepper(lab, "'blobs', quiz=True")
    bounds = lab.evaluate_expression("s.get_snapshot()['run']['questions']['0']['prompt']['focus']")
    stepper.click(bounds, -7, -5)
    expect(stepper.hint).to_contain_text("click one of the centroids")
    stepper.drag(bounds, (-4, -10), (-3.8, -10))  # A short drag counts as a click.
    expect(stepper.note.locator(".kmeans-verdict")).to_be_visible()
    stepper.wait_for_step(1)
    for key, expected in [
        ("PageDown", "Where will centroid"),
        ("p", "the mean of its points"),
        ("PageDown", "Which centroid"),
        ("PageDown", "is in cluster"),
    ]:
        lab.page.keyboard.press(key)
        expect(stepper.note).to_contain_text(expected)
    stepper.wait_for_step(3)


@pytest.mark.slow
def test_student_exception_is_displayed_as_text(lab):
    stepper, _ = show_stepper(lab, "'blobs', update=lambda points, labels, centroids: {}['<b>']")
    expect(stepper.caption).to_contain_text("Your update raised KeyError: '<b>'")


@pytest.mark.parametrize(
    "arguments",
    [
        "[[0, 1], [2, 5]], 1",
        "[[0, 1], [2, 5], [4, 4]], 3",
        "[[1, 1]] * 9, init=[[1, 1], [1, 1]]",
        "np.indices((5, 5)).reshape(2, -1).T, init=[[0, 0], [1, 1], [2, 2]]",
        "[1, 2, 3, 10, 11], 2",
        "np.random.default_rng(0).normal(size=(3000, 5)), 2",
    ],
)
@pytest.mark.slow
def test_degenerate_data_renders_without_error(lab, arguments):
    stepper, _ = show_stepper(lab, arguments)
    stepper.press("Next")
    stepper.wait_for_step(1)
    expect(stepper.caption).to_contain_text("Iteration 1, assign")
    assert (np.ptp(stepper.capture_pixels(), axis=2) > 150).sum() > 30  # Strongly coloured pixels.


@pytest.mark.slow
def test_column_names_are_escaped(lab):
    names = ["a.b [m]", '<img src=x> "it\'s"', "c"]
    stepper, bounds = show_stepper(lab, f"pd.DataFrame(np.eye(3), columns={names!r}), 2")
    expect(stepper.remarks).to_contain_text("projection")
    for label, name in zip(("Across", "Up"), names, strict=False):
        stepper.get_setting(label).select_option(name)
    lab.wait_for_expression(f"s._session.view_model.viewport.titles == {tuple(names[:2])!r}")
    stepper.click(lab.evaluate_expression(BOUNDS), 1, 0)
    expect(stepper.note).to_contain_text(f"Δ{names[1]}")
    svg = "__import__('vl_convert').vegalite_to_svg(s.chart().to_dict())"
    assert lab.evaluate_expression(
        f"all(n in __import__('html').unescape({svg}) for n in {names[:2]!r})"
    )


@pytest.mark.slow
def test_altair_chart_renders_offline(lab):
    lab.set_cell_source(
        "import altair as alt\nalt.Chart(pd.DataFrame({'a': [1]})).mark_point().encode(x='a')"
    )
    lab.run_cell(0)
    expect(lab.page.locator(".vega-embed canvas, .vega-embed svg.marks")).to_be_visible()


@pytest.mark.slow
def test_charts_have_the_page_background_in_a_dark_theme(lab):
    lab.run_command("apputils:change-theme", theme="JupyterLab Dark")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    lab.set_cell_source(
        "display(charts.cost_against_k({1: 2, 2: 1}), charts.points([[0, 0], [1, 1]]))"
    )
    lab.run_cell(0)
    for selector in ("svg.marks", "canvas"):
        image = Image.open(io.BytesIO(lab.page.locator(f".vega-embed {selector}").screenshot()))
        assert max(image.convert("RGB").getcolors(2**24))[1] == (17, 17, 17)
    lab.run_command("apputils:change-theme", theme="JupyterLab Light")
    expect(lab.page.locator("body")).to_have_attribute("data-jp-theme-light", "true")


@pytest.mark.slow
def test_labels_update_during_centroid_drag_before_drop(lab):
    stepper, bounds = show_stepper(lab, "'blobs'")
    mouse, centroids = lab.page.mouse, np.array([[-4, -10], [-2, 1], [-10, -10]])
    labels = compute_distance_table(BLOBS.points, centroids).argmin(axis=1)
    mouse.move(*stepper.convert_position_to_page_pixel(bounds, *BLOBS.start[1]))
    mouse.down()
    mouse.move(*stepper.convert_position_to_page_pixel(bounds, *centroids[1]), steps=3)
    wait_until(
        lambda: compute_correct_colour_ratio(stepper, bounds, BLOBS.points, labels, PALETTE) > 0.9
    )
    assert lab.evaluate_expression("s.trace.steps[0].centroids.tolist()") == BLOBS.start.tolist()
    mouse.up()


@pytest.mark.slow
def test_steppers_preserve_independent_state_after_theme_change_and_reload(lab):
    lab.execute("undisplayed = [KMeansStepper('tie') for _ in range(30)]")
    lab.show_stepper("display(*(steppers := [KMeansStepper('blobs') for _ in range(3)]))")
    Stepper(lab.page, 1).press("Next")
    lab.wait_for_expression("[s.step for s in steppers] == [0, 1, 0]")
    lab.run_command("apputils:change-theme", theme="JupyterLab Dark")
    expect(lab.page.locator(".kmeans-dark")).to_have_count(3)
    lab.run_command("docmanager:save")
    lab.page.reload()
    lab.wait_for_kernel()
    second = Stepper(lab.page, 1)
    second.wait_for_step(1)
    second.press("Next")
    lab.wait_for_expression("[s.step for s in steppers] == [0, 2, 0]")


@pytest.mark.slow
def test_stepper_displays_instructions_after_kernel_restart(lab):
    stepper, bounds = show_stepper(lab, "'blobs'")
    lab.page.evaluate(f"{lab.PANEL}.sessionContext.restartKernel()")
    lab.wait_for_kernel()
    stepper.drag(bounds, (-4, -8), (-2, 4))
    expect(stepper.hint).to_contain_text("run this cell again")
    stepper.press("Next")
    stepper.wait_for_step(1)
    lab.run_command("docmanager:save")
    lab.page.reload()
    expect(lab.page.get_by_text("only a picture of the stepper: run the cell")).to_be_visible()
    expect(lab.page.get_by_alt_text("A run of K-means")).to_be_visible()


@pytest.mark.slow
def test_saved_page_is_interactive_offline_in_narrow_viewport(browser, tmp_path):
    KMeansStepper("blobs").save(tmp_path / "blobs.html")
    with open_offline_page(browser, viewport={"width": 400, "height": 800}) as page:
        page.goto((tmp_path / "blobs.html").as_uri())
        stepper = Stepper(page)
        page.keyboard.press("End")
        stepper.wait_for_step(11)
        bounds = KMeansStepper("blobs")._session.view_model.viewport.bounds
        assert (
            compute_correct_colour_ratio(stepper, bounds, BLOBS.points, TRACE.labels, PALETTE) > 0.9
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= 400 and page.blocked == []
