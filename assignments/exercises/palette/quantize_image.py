"""Replace each pixel of an image by its nearest palette colour."""

from functools import partial

import numpy as np

from kmeans_lab.checks import Property
from kmeans_lab.exercises import Case, Exercise, Mistake
from kmeans_lab.instructor.release import load_solution


def generate_inputs(rng):
    def draw_pair(height, width, colour_count, channel_count=3):
        while True:  # An accidental tie would charge a mistake on ties to another topic.
            image = rng.integers(256, size=(height, width, channel_count), dtype=np.uint8)
            palette = rng.integers(256, size=(colour_count, channel_count), dtype=np.uint8)
            squares = ((image[:, :, np.newaxis] - palette.astype(float)) ** 2).sum(axis=-1)
            if (squares == squares.min(axis=-1, keepdims=True)).sum() == height * width:
                return image, palette

    for sizes in [(2, 3, 4), (4, 2, 5), (6, 7, 2), (9, 12, 8)]:
        yield draw_pair(*sizes)
    image, palette = draw_pair(2, 4, 4)
    yield Case("float palette", image, palette.astype(float))
    yield Case("float image", image / 256, palette / 256)
    yield Case("channels", *draw_pair(3, 4, 5, channel_count=4))
    yield Case("channels", *draw_pair(3, 2, 3, channel_count=1))
    yield Case("one cluster", *draw_pair(2, 2, 1))
    yield Case("one point", *draw_pair(1, 1, 3))
    yield Case("square", *draw_pair(3, 3, 3))
    yield Case("zeros", image, image[0])
    grey = np.full((1, 2, 3), rng.integers(50, 200), dtype=np.uint8)
    for offsets in ([[9, 0, 0], [-9, 0, 0]], [[0, -9, 0], [0, 9, 0]]):
        yield Case("ties", grey, (grey[0, 0] + np.array(offsets)).astype(np.uint8))
    yield Case("many", *draw_pair(21, 13, 300))


def has_image_dtype(result, image, palette):
    return result.dtype == image.dtype


def find_labels(image, palette, dtype=float, measure=lambda offsets: (offsets**2).sum(axis=-1)):
    return measure(image.astype(dtype)[:, :, np.newaxis] - palette.astype(dtype)).argmin(axis=-1)


def quantize_image_with_variant(image, palette, **steps):
    return palette[find_labels(image, palette, **steps)].astype(image.dtype)


def create_mutant(**steps):
    return partial(quantize_image_with_variant, **steps)


def quantize_each_channel(image, palette):
    channels = range(image.shape[2])
    return np.dstack(
        [quantize_image_with_variant(image[..., [c]], palette[:, [c]]) for c in channels]
    )


def rank_runs_by_last_improvement(offsets):
    """Rank first the last colour that is nearer than colour 0."""
    squares = (offsets**2).sum(axis=-1)
    return np.where(squares < squares[..., :1], -np.arange(squares.shape[-1]), 0)


mistakes = [
    Mistake(
        "uint8-wraps",
        "Arithmetic on uint8 wraps round: 10 - 20 gives 246, and 20 ** 2 gives 144. Convert to "
        "float before you subtract.",
        create_mutant(dtype=np.uint8),
        create_mutant(dtype=np.uint8, measure=lambda offsets: np.linalg.norm(offsets, axis=-1)),
        create_mutant(dtype=np.uint8, measure=lambda offsets: np.linalg.norm(-offsets, axis=-1)),
        create_mutant(dtype=np.uint8, measure=lambda offsets: offsets.sum(axis=-1)),
    ),
    Mistake(
        "squares-overflow",
        "Your squares overflow: 255 ** 2 does not fit in 16 bits. Convert to float instead.",
        create_mutant(dtype=np.int16),
    ),
    Mistake(
        "not-euclidean",
        "This is not the Euclidean distance. Square each channel's difference, and then add.",
        create_mutant(measure=lambda offsets: np.abs(offsets).sum(axis=-1)),
        create_mutant(measure=lambda offsets: np.abs(offsets.sum(axis=-1))),
        create_mutant(measure=lambda offsets: offsets.sum(axis=-1)),
        create_mutant(measure=lambda offsets: np.abs(offsets).max(axis=-1)),
    ),
    Mistake(
        "farthest-colour",
        "You pick each pixel's farthest colour, not its nearest.",
        create_mutant(measure=lambda offsets: -(offsets**2).sum(axis=-1)),
    ),
    Mistake(
        "channels-apart",
        "You match each channel by itself, which makes colours that are not in the palette. "
        "Choose one whole colour for each pixel.",
        quantize_each_channel,
    ),
    Mistake(
        "best-distance-not-updated",
        "You compare each colour with the first one only. When you find a nearer colour, "
        "remember its distance too.",
        create_mutant(measure=rank_runs_by_last_improvement),
    ),
    Mistake(
        "labels-returned",
        "These are the colours' indices. Look them up in `palette`, and return the colours.",
        find_labels,
        lambda image, palette: find_labels(image, palette).ravel(),
    ),
    Mistake(
        "not-reshaped",
        "The colours are right, but they are one long list of pixels. Give it the image's shape.",
        lambda image, palette: quantize_image_with_variant(image, palette).reshape(
            -1, image.shape[2]
        ),
    ),
    Mistake(
        "height-and-width",
        "Height and width are swapped. An image's shape is (height, width, channels).",
        lambda image, palette: quantize_image_with_variant(image, palette).swapaxes(0, 1),
        lambda image, palette: quantize_image_with_variant(image, palette).reshape(
            image.swapaxes(0, 1).shape
        ),
    ),
    Mistake(
        "uint8-only",
        "It works on uint8 but not on an image of floats from 0 to 1. Do you round, or convert to "
        "an integer type, whatever the image's dtype is?",
        topics=["float image"],
    ),
    Mistake(
        "three-channels-only",
        "It works with three channels but not with this many. Take the number from image.shape.",
        topics=["channels"],
    ),
]
properties = [
    Property(
        "wrong-dtype",
        "The colours are right, but the result must be an array with the dtype of `image`. "
        "See .astype.",
        has_image_dtype,
    )
]
EXERCISE = Exercise(
    "quantize_image",
    solution=load_solution("quantize_image"),
    inputs=generate_inputs,
    mistakes=mistakes,
    properties=properties,
)
