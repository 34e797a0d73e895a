"""The size of the photo in bits, before and after quantisation."""

from kmeans_lab.checks import Property, VariableExercise

PIXEL_COUNT = 427 * 640
ORIGINAL_BITS = PIXEL_COUNT * 24
INDEX_BITS = PIXEL_COUNT * 4
QUANTIZED_BITS = INDEX_BITS + 16 * 24


def has_original_size(original_bits):
    return original_bits == ORIGINAL_BITS


def exceeds_index_bit_count(quantized_bits):
    return quantized_bits != INDEX_BITS


def is_quantized_size(quantized_bits):
    return quantized_bits == QUANTIZED_BITS


properties = [
    Property(
        "original-bits",
        "`original_bits` is off. Count bits, not bytes: how many pixels are there, how many "
        "channels has each, and how many bits has a channel?",
        has_original_size,
    ),
    Property(
        "palette-not-counted",
        "You have counted the indices. Without the palette, nobody can turn them into colours.",
        exceeds_index_bit_count,
    ),
    Property(
        "quantized-bits",
        "`quantized_bits` is off. Each pixel needs one index: how many bits tell 16 values apart? "
        "Each of the 16 colours is stored once, in full.",
        is_quantized_size,
    ),
]
EXERCISE = VariableExercise("bit_counts", properties)
