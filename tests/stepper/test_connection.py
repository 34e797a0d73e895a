"""The real frontend and widget, with the test in control of each message's delivery."""

import itertools
import json

import numpy as np
import pytest
from playwright.sync_api import expect

from kmeans_lab import KMeansStepper, datasets
from kmeans_lab.widgets import Channel
from tests.jupyterlab_driver import Stepper, open_offline_page, wait_until

INSTALL_FAKE_CHANNEL = """async (loader) => {
    const attributes = {checksum: "0", attribute_names: ["run", "image", "status"]};
    const events = new EventTarget();
    window.requests = [];
    const channel = {
        get: (name) => attributes[name],
        on: (name, listener) => events.addEventListener(name, listener),
        off: (name, listener) => events.removeEventListener(name, listener),
        send: (request) => window.requests.push(request),
    };
    window.applyUpdate = (json) => {
        const update = JSON.parse(json);
        Object.assign(attributes, update);
        for (const name in update) events.dispatchEvent(new Event(`change:${name}`));
        events.dispatchEvent(new Event("change"));
    };
    const module = await import(URL.createObjectURL(new Blob([loader], {type: "text/javascript"})));
    const model = {get: () => "IPY_MODEL_id", widget_manager: {get_model: async () => channel}};
    window.renderView = () => void module.default.render({
        model, el: document.body.appendChild(document.createElement("div")),
    });
}"""


class Transport:
    """Holds the messages in both directions until the test delivers them."""

    def __init__(self, page, updates):
        self.page, self.updates = page, updates

    def create_widget(self, *args, **options):
        self.widget = KMeansStepper(*args, **options)
        self.widget._channel.push_code()
        self.bounds = self.widget._session.view_model.viewport.bounds
        return self.widget

    def show_stepper(self, *args, **options):
        self.create_widget(*args, **options)
        self.deliver_updates()
        self.page.evaluate("renderView()")
        return Stepper(self.page)

    def deliver_updates(self):
        while self.updates:
            self.page.evaluate("applyUpdate", self.updates.pop(0))

    def deliver_requests(self):
        requests = self.page.evaluate("requests.splice(0)")
        for request in requests:
            self.widget._channel._handle_custom_msg(request, [])
        return requests

    def deliver_all_messages(self):
        self.deliver_updates()
        while self.deliver_requests():
            self.deliver_updates()


@pytest.fixture
def transport(browser, monkeypatch, tmp_path):
    updates = []
    monkeypatch.setattr(
        Channel, "send_state", lambda self, key: updates.append(json.dumps(self.get_state(key)))
    )
    monkeypatch.setattr(Channel, "_pushed_checksums", set())
    (tmp_path / "blank.html").write_text("<!doctype html><meta charset=utf-8><body>")
    with open_offline_page(browser, reduced_motion="reduce") as page:
        page.goto((tmp_path / "blank.html").as_uri())
        page.evaluate(INSTALL_FAKE_CHANNEL, KMeansStepper._esm)
        yield Transport(page, updates)


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["render", "code", "data"])), ids="-".join
)
@pytest.mark.slow
def test_stepper_renders_for_every_message_order(transport, order):
    transport.create_widget("tie")
    updates = dict(zip(["data", "code"], transport.updates, strict=True))
    for event in order:
        transport.page.evaluate(
            "renderView()" if event == "render" else "applyUpdate", updates.get(event)
        )
    expect(Stepper(transport.page).caption).to_contain_text("Start: 2 centroids")
    expect(transport.page.locator(".kmeans-loading")).to_have_count(0)


@pytest.mark.slow
def test_reloaded_page_retries_state_request_until_response(transport):
    transport.create_widget("blobs").step = 3
    transport.updates.clear()
    transport.page.clock.install()
    transport.page.evaluate("renderView()")
    wait_until(lambda: transport.page.evaluate("requests.splice(0).length"))
    expect(transport.page.locator(".kmeans-loading")).to_be_visible()
    transport.page.clock.fast_forward(5_000)
    transport.deliver_all_messages()
    Stepper(transport.page).wait_for_step(3)


@pytest.mark.slow
def test_views_without_the_code_share_one_request(transport):
    transport.create_widget("tie")
    transport.updates.clear()
    transport.create_widget("tie")
    assert [sorted(json.loads(update)) for update in transport.updates] == [
        ["image", "run", "status"]
    ]
    transport.deliver_updates()
    transport.page.evaluate("renderView(), renderView(), renderView()")
    assert transport.deliver_requests() == [{"action": "load_code"}]
    transport.deliver_all_messages()
    expect(transport.page.locator(".kmeans-stepper")).to_have_count(3)


@pytest.mark.slow
def test_clicks_before_the_first_reply_are_all_applied_in_order(transport):
    stepper = transport.show_stepper("blobs")
    stepper.get_setting("Start").select_option("click to place")
    positions = [(x, 0) for x in range(-12, -2)]
    for position in [*positions, positions[0], positions[5]]:  # The last two remove centroids.
        stepper.click(transport.bounds, *position)
    transport.deliver_all_messages()
    expected = np.delete(positions, [0, 5], axis=0)
    assert transport.widget.trace.steps[0].centroids == pytest.approx(expected, abs=0.1)
    expect(stepper.caption).to_contain_text("8 centroids")


@pytest.mark.parametrize("lost", ["request", "reply", "nothing"])
@pytest.mark.slow
def test_retried_request_is_applied_once(transport, lost):
    transport.page.clock.install()
    stepper = transport.show_stepper("blobs")
    stepper.get_setting("Click to").select_option("add or remove a centroid")
    transport.deliver_all_messages()
    stepper.click(transport.bounds, -9, 2)
    if lost == "request":
        transport.page.evaluate("requests.length = 0")
    elif lost == "reply":
        transport.deliver_requests()
        transport.updates.clear()
    transport.page.clock.fast_forward(3_500)
    expect(stepper.hint).to_contain_text("Python has not answered")
    transport.deliver_all_messages()
    expect(stepper.caption).to_contain_text("4 centroids")
    expect(stepper.hint).not_to_contain_text("Python has not answered")
    assert len(transport.widget.trace.centroids) == 4


@pytest.mark.slow
def test_stale_reply_does_not_revert_subsequent_steps(transport):
    stepper = transport.show_stepper("blobs")
    stepper.click(transport.bounds, *datasets.blobs()[20])
    for _ in range(3):
        stepper.press("Next")
    transport.deliver_all_messages()
    expect(stepper.note).to_contain_text("is in cluster 2")
    stepper.wait_for_step(3)
    assert transport.widget.step == 3


@pytest.mark.slow
def test_view_and_kernel_states_converge_after_concurrent_messages(transport):
    first = transport.show_stepper("blobs")
    transport.page.evaluate("renderView()")
    second = Stepper(transport.page, 1)
    first.press("Next")
    transport.widget.step = 7
    transport.widget.large = True
    transport.deliver_all_messages()
    for stepper in (first, second):
        stepper.wait_for_step(7)
        expect(stepper.root).to_have_css("font-size", "21px")
    assert (transport.widget.step, transport.widget.large) == (7, True)


@pytest.mark.slow
def test_reply_does_not_overwrite_a_number_that_is_being_typed(transport):
    stepper = transport.show_stepper("blobs")
    stepper.get_setting("Mean distance").check()
    stepper.get_setting("Seed").fill("12")
    transport.deliver_all_messages()
    expect(stepper.get_setting("Seed")).to_have_value("12")


@pytest.mark.slow
def test_reset_event_restores_the_initial_run(transport):
    stepper = transport.show_stepper("blobs")
    trace = transport.widget.trace
    stepper.drag(transport.bounds, (-4, -8), (-2, 4))
    transport.deliver_all_messages()
    assert transport.widget.trace is not trace
    stepper.root.press("End")
    stepper.root.dispatch_event("kmeans-reset")
    stepper.wait_for_step(0)
    transport.deliver_all_messages()
    assert transport.widget.trace is trace and transport.widget.step == 0
    expect(stepper.root).not_to_contain_text("Best so far")


@pytest.mark.parametrize("step_key", ["ArrowLeft", "ArrowRight"])
@pytest.mark.slow
def test_adjacent_step_is_displayed_without_rendering(transport, step_key):
    transport.create_widget("blobs").step = 5
    transport.deliver_updates()
    page = transport.page
    page.evaluate("""() => {
        const {createImageBitmap} = window, {drawImage} = CanvasRenderingContext2D.prototype;
        Object.assign(window, {bitmapCount: 0, sources: []});
        window.createImageBitmap = (c) => createImageBitmap(c).finally(() => bitmapCount++);
        CanvasRenderingContext2D.prototype.drawImage = function (source, ...rest) {
            sources.push(source.constructor.name);
            drawImage.call(this, source, ...rest);
        };
        renderView();
    }""")
    stepper = Stepper(page)
    page.wait_for_function("bitmapCount >= 6")  # Two charts at three steps.
    page.evaluate("sources.length = 0")
    stepper.root.press(step_key)
    stepper.wait_for_step(4 if step_key == "ArrowLeft" else 6)
    assert set(page.evaluate("sources")) == {"ImageBitmap"}


@pytest.mark.slow
def test_student_output_is_displayed_as_text(transport):
    stepper = transport.show_stepper("blobs", assign=lambda points, centroids: print("<b>", 500))
    expect(stepper.root.locator("pre")).to_have_text("<b> 500")


@pytest.mark.parametrize("width", [1280, 900])
@pytest.mark.slow
def test_large_distance_table_drops_columns_instead_of_shrinking(transport, width):
    transport.page.set_viewport_size({"width": width, "height": 720})
    stepper = transport.show_stepper(datasets.taxi_rides()[:900], 10, large=True)
    stepper.click(transport.bounds, *transport.widget.trace.points[0])
    transport.deliver_all_messages()
    table = stepper.note.locator("table")
    expect(table.locator("th", has_text="sum")).to_be_visible()
    assert table.evaluate("table => parseFloat(getComputedStyle(table).fontSize)") >= 17
    assert table.bounding_box()["width"] == pytest.approx(
        table.evaluate("t => t.offsetWidth"), abs=1
    )
    assert table.bounding_box()["width"] <= stepper.note.bounding_box()["width"] + 1
