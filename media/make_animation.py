"""Record the README's animation from the real widget. Run `python -m media.make_animation`."""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from tests.jupyterlab_driver import Notebook, launch_chromium, open_offline_page, run_server

PALETTE_SIZE = 96
QUANTIZER = Image.Quantize.MEDIANCUT  # The default merges the pale tints of adjacent regions.


def record_frames(notebook):
    """Yield each frame's image and its duration in milliseconds."""
    page = notebook.page
    notebook.execute("from kmeans_lab import KMeansStepper, datasets")
    stepper = notebook.show_stepper("s = KMeansStepper('blobs'); s")
    stepper.wait_for_step(0)
    clip = stepper.root.bounding_box()

    def capture_image():
        page.mouse.move(0, 0)
        page.wait_for_timeout(500)  # The metric chart draws after the plot.
        return Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")

    yield capture_image(), 1200
    stepper.click(
        notebook.evaluate_expression("s._session.view_model.viewport.bounds"), -10.48, -3.6
    )
    stepper.note.locator("table").wait_for()
    yield capture_image(), 2500
    page.keyboard.press("Escape")
    stepper.note.locator("table").wait_for(state="detached")
    last_step = notebook.evaluate_expression("len(s.trace.steps) - 1")
    for step in range(1, last_step + 1):
        stepper.press("Next")
        stepper.wait_for_step(step)
        yield capture_image(), 1500 if step == last_step else 700
    stepper = notebook.show_stepper(
        "s = KMeansStepper(datasets.taxi_rides(), 10, basemap='nyc'); s"
    )
    last_step = notebook.evaluate_expression("len(s.trace.steps) - 1")
    for step in (0, 1, 3, 9, 33, last_step):
        notebook.execute(f"s.step = {step}")
        stepper.wait_for_step(step)
        yield capture_image(), 2000 if step == last_step else 800


def main():
    with (
        TemporaryDirectory() as name,
        launch_chromium() as browser,
        open_offline_page(browser) as page,
    ):
        page.set_viewport_size({"width": 1130, "height": 800})
        with run_server(name, Path(name) / "home") as address:
            frames = list(record_frames(Notebook(page, address, name, ["1"])))
    first, *rest = (
        image.quantize(PALETTE_SIZE, QUANTIZER, dither=Image.Dither.NONE) for image, _ in frames
    )
    first.save(
        Path(__file__).with_name("stepper.gif"),
        save_all=True,
        append_images=rest,
        duration=[milliseconds for _, milliseconds in frames],
        loop=0,
    )


if __name__ == "__main__":
    main()
