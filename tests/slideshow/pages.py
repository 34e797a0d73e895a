"""Read and operate a presentation, in JupyterLab or in an exported file."""

from tests.jupyterlab_driver import wait_until

# The slide's step and visible text after the next frame, or null until its stepper has drawn.
SCREEN = """async () => {
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const slideshow = document.querySelector(".kmeans-slideshow");
    if (!slideshow) return null;
    const stage = slideshow.querySelector(".kmeans-stage");
    if (stage && (!stage.querySelector("canvas") || stage.dataset.moving !== "false")) return null;
    return `${stage?.dataset.step} ${slideshow.innerText}`;
}"""


def read_screen(page, previous=None):
    """Wait until the screen is stable and differs from `previous`, and return it."""
    screens = [None]

    def is_screen_stable():
        screens.append(page.evaluate(SCREEN))
        return screens[-1] == screens[-2] and screens[-1] not in (None, previous)

    wait_until(is_screen_stable)
    return screens[-1]


def iterate_screens(page, key, last_text):
    """Yield each screen, and press `key` after it, until one contains `last_text`."""
    screen = None
    while True:
        yield (screen := read_screen(page, screen))
        if last_text in screen:
            return
        page.keyboard.press(key)
