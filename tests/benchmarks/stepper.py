"""The stepper in JupyterLab, against matplotlib redrawing the same picture.

matplotlib is timed twice: as it is usually written, with a new figure in an Output widget, and at
its best, blitting only the artists that change into an Image widget. The floor is a key handler
that only recolours an element, which no stepper can beat.

Each time runs from the browser's timestamp of a key press to that of the first screencast frame
that shows the change. The photo is compared with the rides in CPU time, on saved pages.
"""

import base64
import io
import json
import random
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image
from sklearn.datasets import load_sample_image

from kmeans_lab import KMeansStepper, datasets
from tests.benchmarks import RIDES_FILE, print_heading, print_row
from tests.jupyterlab_driver import (
    Notebook,
    Stepper,
    launch_chromium,
    open_offline_page,
    run_server,
)

SETUP_CODE = f"""
import io, ipywidgets, numpy as np, kmeans_lab
from PIL import Image
from kmeans_lab import datasets, trace_kmeans
rides = datasets.taxi_rides({RIDES_FILE!r}).to_numpy()
city = np.asarray(Image.open(datasets.NEW_YORK.image).convert("RGB"))

def sample_rides(n):
    jitter = np.random.default_rng(0).normal(0, 0.02, (n, 2)) * (n > len(rides))
    return np.resize(rides, (n, 2)) + jitter

def show_matplotlib_stepper(points, dpi=100):
    import matplotlib.pyplot as plt
    trace = trace_kmeans(points, 10)
    out, button = ipywidgets.Output(), ipywidgets.Button(description="Next").add_class("peer")
    numbers = iter(range(1, len(trace.steps)))

    def draw_next_step(_):
        i = next(numbers)
        step, labels = trace.steps[i], trace.steps[i].labels
        with out:
            out.clear_output(wait=True)
            _, (left, right) = plt.subplots(1, 2, figsize=(10, 5.5), dpi=dpi, width_ratios=[3, 2])
            left.imshow(city, extent=datasets.NEW_YORK.extent)
            for k in range(10):  # One call of plot for each colour is matplotlib's quick way.
                left.plot(*trace.points[labels == k].T, ".", markersize=1.5, markeredgewidth=0)
            left.plot(*step.centroids.T, "kP")
            left.set_title(f"Step {{i}}: {{step.inertia:,.1f}}")
            right.plot([s.inertia for s in trace.steps[1 : i + 1]])
            plt.show()

    button.on_click(draw_next_step)
    display(ipywidgets.VBox([button, out]))
    draw_next_step(None)

def show_blitted_stepper(points, dpi=100):
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure
    trace = trace_kmeans(points, 10)
    out, button = ipywidgets.Image(), ipywidgets.Button(description="Next").add_class("peer")
    numbers = iter(range(1, len(trace.steps)))
    canvas = FigureCanvasAgg(Figure(figsize=(10, 5.5), dpi=dpi))
    left, right = canvas.figure.subplots(1, 2, width_ratios=[3, 2])
    left.imshow(city, extent=datasets.NEW_YORK.extent)
    right.set(xlim=(0, len(trace.steps)), ylim=(0, trace.steps[1].inertia))
    dots = [left.plot([], [], ".", markersize=1.5, markeredgewidth=0)[0] for _ in range(10)]
    [crosses], [curve] = left.plot([], [], "kP"), right.plot([], [])
    canvas.draw()
    background = canvas.copy_from_bbox(canvas.figure.bbox)

    def draw_next_step(_):
        i = next(numbers)
        step, labels = trace.steps[i], trace.steps[i].labels
        for k, line in enumerate(dots):
            line.set_data(*trace.points[labels == k].T)
        crosses.set_data(*step.centroids.T)
        curve.set_data(range(i), [s.inertia for s in trace.steps[1 : i + 1]])
        left.title.set_text(f"Step {{i}}: {{step.inertia:,.1f}}")
        canvas.restore_region(background)
        for artist in (*dots, crosses, curve, left.title):
            canvas.figure.draw_artist(artist)
        buffer = io.BytesIO()
        Image.fromarray(np.asarray(canvas.buffer_rgba())).save(buffer, "PNG", compress_level=1)
        out.value = buffer.getvalue()

    button.on_click(draw_next_step)
    draw_next_step(None)
    display(ipywidgets.VBox([button, out]))
"""
STEPPER_CODE = "s = kmeans_lab.KMeansStepper(points, 10, basemap='nyc'); s"
SLIDESHOW = "from kmeans_lab.slideshow import Slideshow; Slideshow()"
RECORD_INPUT_TIME = """() => {
    for (const type of ["keydown", "pointerup"]) {
        addEventListener(type, (event) => {
            window.inputTime = performance.timeOrigin + event.timeStamp;
            if (event.key === "F8") document.querySelector(".peer").click();
            if (event.key === "F9") document.querySelector(".floor").classList.toggle("on");
        }, true);
    }
}"""
FLOOR_HTML = (
    "<style>.floor { width: 500px; height: 300px } .floor.on { background: black }</style>"
    "<div class=floor></div>"
)
# Move the pointer in each animation frame for 2 s, and return the plot's repaints per second.
COUNT_DRAG_FRAMES = """async (canvas, [x, y]) => {
    const context = canvas.getContext("2d"), {drawImage} = context, start = performance.now();
    let count = 0;
    context.drawImage = (...args) => (count++, drawImage.apply(context, args));
    for (let time = start; time < start + 2000; time = await new Promise(requestAnimationFrame)) {
        const [clientX, clientY] = [x + 60 * Math.cos(time / 300), y + 60 * Math.sin(time / 300)];
        canvas.dispatchEvent(new PointerEvent("pointermove", {clientX, clientY}));
    }
    delete context.drawImage;
    return 1000 * count / (performance.now() - start);
}"""
STEP_PIXEL_THRESHOLD, PLOT_PIXEL_THRESHOLD = 30, 15_000  # How many pixels must change.


class Screencast:
    def __init__(self, page):
        self.page, self.frames = page, []
        page.evaluate(RECORD_INPUT_TIME)
        self.session = page.context.new_cdp_session(page)
        self.session.on("Page.screencastFrame", self._store_frame)
        self.session.send("Page.startScreencast", {"format": "jpeg", "quality": 80})

    def _store_frame(self, frame):
        self.frames.append(frame)
        self.session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    def measure_latency(self, action, pixels=STEP_PIXEL_THRESHOLD, pause=600):
        """Return the milliseconds until an action changes `pixels` pixels below the toolbars."""
        self.page.wait_for_timeout(pause + 17 * random.random())
        before = self._decode_frame(self.frames[-1])
        self.frames = self.frames[-1:]
        action()
        for _ in range(1_000):
            self.page.wait_for_timeout(100)
            while len(self.frames) > 1:
                del self.frames[0]
                if (np.abs(self._decode_frame(self.frames[0]) - before) > 25).sum() > pixels:
                    frame_time = 1000 * self.frames[0]["metadata"]["timestamp"]
                    return frame_time - self.page.evaluate("window.inputTime")
        raise AssertionError("The screen never changed.")

    def measure_key_latency(self, key, count):
        times = [self.measure_latency(lambda: self.page.keyboard.press(key)) for _ in range(count)]
        return statistics.median(times)

    def _decode_frame(self, frame):
        red = Image.open(io.BytesIO(base64.b64decode(frame["data"]))).getchannel("R")
        top = 0 if self.page.evaluate("!!document.fullscreenElement") else 200
        return np.asarray(red, dtype=int)[top:-40, 130:-60]

    def stop_recording(self):
        self.session.remove_listener("Page.screencastFrame", self._store_frame)
        self.session.send("Page.stopScreencast")


def measure_step_latency(lab, screencast, full_screen):
    """Time steps forwards and back, and then matplotlib's."""
    page = lab.page

    def start_slideshow():
        if full_screen:
            page.get_by_role("button", name="Present").click()
            page.locator(".kmeans-slideshow").wait_for()

    def end_slideshow():
        if full_screen:
            page.keyboard.press("Escape")
            page.locator(".kmeans-slideshow").wait_for(state="detached")

    stepper = lab.show_stepper(STEPPER_CODE)
    start_slideshow()
    stepper.root.focus()
    stepper_ms = [
        screencast.measure_key_latency("ArrowRight", 8),
        screencast.measure_key_latency("ArrowLeft", 6),
    ]
    end_slideshow()
    peer_ms = []
    for peer, selector in (("matplotlib", ".widget-output img"), ("blitted", ".widget-image")):
        lab.set_cell_source(f"show_{peer}_stepper(points, dpi={170 if full_screen else 100})")
        lab.run_cell(0)
        page.locator(selector).wait_for()
        start_slideshow()
        peer_ms.append(screencast.measure_key_latency("F8", 5))
        end_slideshow()
    ratios = [" / ".join(f"{peer / own:.1f}" for own in stepper_ms) for peer in peer_ms]
    return *stepper_ms, peer_ms[0], ratios[0], peer_ms[1], ratios[1]


def measure_floor_latency(lab, screencast):
    lab.set_cell_source(f"ipywidgets.HTML({FLOOR_HTML!r})")
    lab.run_cell(0)
    lab.page.locator(".floor").wait_for()
    return screencast.measure_key_latency("F9", 7)


def measure_drag_latency(lab, screencast):
    stepper, mouse, times = lab.show_stepper(STEPPER_CODE), lab.page.mouse, []
    bounds = lab.evaluate_expression("s._session.view_model.viewport.bounds")
    for k in range(3):
        lab.execute("s.step = 2")
        stepper.wait_for_step(2)
        mouse.move(
            *stepper.convert_position_to_page_pixel(
                bounds, *lab.evaluate_expression(f"s.trace.steps[2].centroids[{k}].tolist()")
            )
        )
        mouse.down()
        mouse.move(*stepper.convert_position_to_page_pixel(bounds, 584 + k, 4510), steps=3)
        times.append(screencast.measure_latency(mouse.up, pixels=1_000))
    return statistics.median(times)


def measure_first_render(page, address, directory, code):
    lab = Notebook(page, address, directory, [code])
    lab.execute(SETUP_CODE + "points = sample_rides(80_000)")
    screencast = Screencast(page)
    page.locator(".jp-InputPrompt").click()
    latency = screencast.measure_latency(
        lambda: page.keyboard.press("Control+Enter"), PLOT_PIXEL_THRESHOLD
    )
    screencast.stop_recording()
    lab.close()
    return latency


def create_cpu_clock(page):
    """Return a function that returns the CPU ms that the main thread of `page` has used."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def get_task_duration_ms():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(m["value"] for m in metrics if m["name"] == "TaskDuration")

    return get_task_duration_ms


def measure_cpu_times(browser, directory, points, n_clusters, **options):
    """Return the CPU ms to open in Python and in the browser and to step, and the size in MB."""
    start = time.process_time()
    widget = KMeansStepper(points, n_clusters, **options)
    python_ms = 1000 * (time.process_time() - start)
    widget.save(directory / "stepper.html")
    with open_offline_page(browser, reduced_motion="reduce") as page:
        get_task_duration_ms = create_cpu_clock(page)
        page.goto((directory / "stepper.html").as_uri())
        stepper = Stepper(page)
        browser_ms, step_ms = get_task_duration_ms(), []
        for _ in range(5):
            page.wait_for_timeout(700)  # The adjacent steps are prerendered.
            before = get_task_duration_ms()
            page.keyboard.press("ArrowRight")
            step_ms.append(get_task_duration_ms() - before)
        stepper.wait_for_step(5)
    size = len(json.dumps(widget.get_snapshot())) / 1e6
    return python_ms, browser_ms, statistics.median(step_ms), size


def measure_drag_frame_rate(lab):
    """Return the frames per second at which the regions follow a dragged centroid."""
    stepper, mouse = lab.show_stepper(STEPPER_CODE), lab.page.mouse
    lab.execute("s.step = 3")
    stepper.wait_for_step(3)
    position = stepper.convert_position_to_page_pixel(
        lab.evaluate_expression("s._session.view_model.viewport.bounds"),
        *lab.evaluate_expression("s.trace.steps[3].centroids[0].tolist()"),
    )
    mouse.move(*position)
    mouse.down()
    frame_rate = stepper.canvas.evaluate(COUNT_DRAG_FRAMES, position)
    mouse.up()
    return frame_rate


def benchmark_photo_and_rides(browser, directory):
    KMeansStepper("tie")  # Build the bundle, which all steppers share.
    print_heading(
        "CPU time", "Open in Python, ms", "Open in the browser, ms", "Next, ms", "Snapshot, MB"
    )
    for name in ("china.jpg", "flower.jpg"):
        print_row(
            f"{name}, K = 16", *measure_cpu_times(browser, directory, load_sample_image(name), 16)
        )
    rides = datasets.taxi_rides(RIDES_FILE)[:80_000]
    print_row(
        "80,000 rides, K = 10", *measure_cpu_times(browser, directory, rides, 10, basemap="nyc")
    )


def main():
    with (
        TemporaryDirectory() as name,
        launch_chromium() as browser,
        open_offline_page(browser) as page,
    ):
        directory = Path(name)
        benchmark_photo_and_rides(browser, directory)
        with run_server(directory, directory / "home") as address:
            lab = Notebook(page, address, directory, ["1", SLIDESHOW], "timed.ipynb")
            lab.execute(SETUP_CODE)
            lab.run_cell(1)
            screencast = Screencast(page)
            peers = "New figure, ms", "Ratio, Next / Back", "Blitted, ms", "Ratio, Next / Back"
            print_heading("Points", "Screen", "Next, ms", "Back, ms", *peers)
            print_row("The floor", "notebook", measure_floor_latency(lab, screencast), *[""] * 5)
            for count in (500, 80_000, 1_000_000):
                lab.execute(f"points = sample_rides({count})")
                print_row(
                    count, "notebook", *measure_step_latency(lab, screencast, full_screen=False)
                )
            lab.execute("points = sample_rides(80_000)")
            page.set_viewport_size({"width": 1920, "height": 1080})
            print_row(
                80_000, "full, 1920×1080", *measure_step_latency(lab, screencast, full_screen=True)
            )
            page.set_viewport_size({"width": 1280, "height": 720})

            print_heading("At 80,000 points, unless stated", "Stepper", "matplotlib", "Ratio")
            print_row("Drop to repaint, ms", measure_drag_latency(lab, screencast), "", "")
            Stepper(page).press("Next")
            lab.run_command("docmanager:save")
            print_row(
                "Saved notebook, MB", (directory / "timed.ipynb").stat().st_size / 1e6, "", ""
            )
            screencast.stop_recording()  # It would compete with the drag for the processor.
            for count in (500, 1_500, 80_000):
                lab.execute(f"points = sample_rides({count})")
                print_row(
                    f"Drag at {count:,} points, frames/s", measure_drag_frame_rate(lab), "", ""
                )
            lab.close()
            codes = STEPPER_CODE, "show_matplotlib_stepper(points)"
            samples = [
                [measure_first_render(page, address, directory, c) for c in codes] for _ in range(3)
            ]
            stepper_ms, matplotlib_ms = map(statistics.median, zip(*samples, strict=True))
            print_row(
                "First picture in a new kernel, ms",
                stepper_ms,
                matplotlib_ms,
                matplotlib_ms / stepper_ms,
            )
