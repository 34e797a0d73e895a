"""Mistakes that apply to any exercise, and those that an edge-case topic identifies."""

from kmeans_lab.checks.models import ONE_COLUMN, Mistake

FORBIDDEN_CALL = Mistake(
    "borrowed-answer",
    "Calling a ready-made version of the task earns no points. The steps themselves are the "
    "exercise.",
)
NO_RETURN = Mistake(
    "no-return",
    "The function gives back None. Does every path through it end in a return? Printing is not "
    "returning.",
)
ENDLESS_LOOP = Mistake(
    "endless-loop",
    "What ends your loop? Print the values that it compares, for a few iterations. Is the "
    "previous state really carried into the next one?",
)
UNDEFINED_NAME = Mistake(
    "undefined-name",
    "That name is neither a parameter nor defined where it is used. Check its spelling, and use "
    "parameters instead of notebook variables.",
)
ARRAY_AS_CONDITION = Mistake(
    "array-as-condition",
    "Comparing arrays gives one True or False for each entry, and `if` needs just one. Must all "
    "the entries agree, or any? See np.array_equal.",
)
SHAPE_MISMATCH = Mistake(
    "shape-mismatch",
    "Print the .shape of each array on that line. Which axis counts points, which centroids and "
    "which coordinates?",
)
PANDAS_ROW = Mistake(
    "pandas-row",
    "pandas tries to fit the result into the row's own index. Turn the row into an array first.",
)
UNUSED_PARAMETER = Mistake(
    "unused-parameter",
    "A parameter is never read. Did a fixed number or a notebook variable take its place?",
)
INPUTS_CHANGED = Mistake(
    "inputs-changed",
    "The caller still needs that input. Assigning into it, or using -= or sort() on it, alters "
    "the original: work on a copy.",
)
NONDETERMINISTIC = Mistake(
    "remembers-calls",
    "The same input gave another result the second time. Is something random, or kept between "
    "calls in a global or a default argument?",
)
WRONG_SHAPE = Mistake(
    "wrong-shape",
    "The result has the wrong size or form. Print its shape, and that of each step before it. "
    "If you sum or average, which axis should disappear?",
)
REPEATS_REMOVED = Mistake(
    "repeats-removed",
    "Repeated points are counted once. Three rides to one corner count three times.",
)
INTEGER_TRUNCATION = Mistake(
    "integer-truncation",
    "Your numbers are cut to whole ones. What is the dtype of the array that holds them? A copy "
    "of an integer array is an integer array.",
)
LOST_PRECISION = Mistake(
    "lost-precision",
    "Small differences get lost. Look for rounding, float32, allclose, or a small fixed number "
    "that you add or compare with, in a stop test too. Round only when you print.",
    topics=["close call", "offset", "tiny"],
)
RETURN_IN_LOOP = Mistake(
    "return-in-loop",
    "Only the first point or cluster is dealt with. Is your `return` inside the loop? It ends the "
    "whole function, so it belongs after the loop: check its indentation.",
)
K_FROM_COLUMNS = Mistake(
    "k-from-columns",
    "You go over two centroids, as many as there are columns, whatever K is. K is the number of "
    "rows: len(centroids), and not centroids.shape[1] or a fixed 2.",
)
FIXED_K = Mistake(
    "fixed-k",
    "You go over three centroids, whatever K is. Is there a fixed 3, as in range(3)? Take K from "
    "the centroids that you are given.",
)
# Shared by the checks of `split_indices` and of variables that hold row numbers.
NOT_ROW_NUMBERS = Mistake(
    "not-row-numbers", "The parts must hold whole row numbers from 0 to n - 1."
)
PART_SIZES = Mistake(
    "part-sizes",
    "The sizes do not follow the fractions. Each is a share of all n rows, and each cut comes "
    "after the one before.",
)

COMMON_MISTAKES = [
    *(FORBIDDEN_CALL, NO_RETURN, ENDLESS_LOOP, UNDEFINED_NAME, SHAPE_MISMATCH, PANDAS_ROW),
    *(UNUSED_PARAMETER, INPUTS_CHANGED, NONDETERMINISTIC, WRONG_SHAPE, LOST_PRECISION),
    *(REPEATS_REMOVED, INTEGER_TRUNCATION, ARRAY_AS_CONDITION),
    Mistake(
        "ties",
        "It fails where distances are exactly equal. Such a point belongs to one cluster only, "
        "the lowest index.",
        topics=["ties"],
    ),
    Mistake(
        "empty-cluster",
        "It fails when no point chooses some centroid. What does your code do with that cluster?",
        topics=["empty"],
    ),
    Mistake(
        "two-dimensions-only",
        "It works with two columns but not with this many. Go over all columns instead of naming "
        "x and y, and mind what squeeze() does to one column.",
        topics=["dimensions", ONE_COLUMN],
    ),
    Mistake(
        "integer-input",
        "It works on floats but not on integer arrays. What dtype do the arrays that you make "
        "from the inputs have?",
        topics=["integers"],
    ),
    Mistake(
        "single-cluster",
        "It fails with just one centroid. Does your code count on a second one, or lose an axis "
        "of length 1?",
        topics=["one cluster"],
    ),
    Mistake(
        "single-point",
        "It fails where one point stands alone. Does your code demand more than one, or lose an "
        "axis of length 1?",
        topics=["one point"],
    ),
    Mistake(
        "square-input",
        "It fails when the number of points equals that of centroids or columns. Does your code "
        "guess an axis from its length?",
        topics=["square"],
    ),
    Mistake(
        "repeated-points",
        "It fails when rows repeat. Each repeat is a point of its own: do you look points up by "
        "value, or use a set?",
        topics=["duplicates"],
    ),
    Mistake(
        "zero-special",
        "It fails where a distance, a coordinate or a price is exactly 0. Does your code treat 0 "
        "as 'nothing yet' or 'missing'?",
        topics=["zeros"],
    ),
    Mistake(
        "huge-values",
        "It fails on very large values. Is a big number standing in for infinity, or is a type "
        "too small for them?",
        topics=["huge"],
    ),
    Mistake(
        "large-input",
        "It works on a few points and centroids but not on many. If you work in batches, what "
        "happens to a short last one? Can the type of your labels hold every index?",
        topics=["many"],
    ),
]
