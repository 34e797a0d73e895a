# %% [markdown]
# # A photo in 16 colours
#
# A photo holds tens of thousands of different colours. If you may keep only 16, which should they be? K-means can choose them, but its answer depends on where it starts. Here you give it a better start.
#
# **You will learn** to treat pixels as points, to measure a clustering, to start K-means with k-means++, to keep the best of several runs, and to compress a photo.
#
# **16 points, about 90 minutes.** Work from the top, and run each cell with Shift+Enter. In a task's cell, delete the line `raise NotImplementedError()` and write your code in its place. In a question's cell, double-click and replace `YOUR ANSWER HERE` with your words. Add cells wherever you like.
#
# The `check` cell after a task shows ✓ for right, ✗ for wrong, or ○ for not attempted. *Run All* stops at the first ○ or ✗: if the page jumps to the end, scroll back up to find it. The grader repeats the checks of your functions on other numbers.
#
# **To submit,** restart the kernel and run all cells (from the *Kernel* menu, or Colab's *Runtime*), save, and hand in this file, `palette.ipynb`, in the way that your course asks.

# %% locked="setup"
import altair as alt
import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.datasets import load_sample_image

from kmeans_lab import KMeansStepper, charts, check, check_result, trace_kmeans
from kmeans_lab.checks.unanswered import mark_unanswered_tasks

mark_unanswered_tasks()

# %% [markdown]
# ## 1. Pixels are points
#
# An image is an array of shape (height, width, 3). Each *pixel* has three *channels*, which say how much red, green and blue it holds. Their *dtype*, or type of number, is `uint8`: a whole number from 0 to 255, stored in 8 bits.

# %% locked="photo"
photo = load_sample_image("flower.jpg")
print(photo.shape, photo.dtype)
Image.fromarray(photo)

# %% [markdown]
# *Photo: [vultilion on Flickr](https://www.flickr.com/photos/vultilion/6056698931/), under [CC BY 2.0](https://creativecommons.org/licenses/by/2.0/). It comes with scikit-learn, whose notice reads "Some rights reserved by danielbuechele". The versions below have fewer colours.*
#
# Forget where each pixel is, and you have a table of points in three dimensions. Similar colours are close together. To keep things quick, we work with every 67th pixel.

# %% locked="sample"
sample = photo.reshape(-1, 3)[::67].astype(float)
sample.shape

# %% [markdown]
# Here is that sample from one side, with each point in its own colour.

# %%
table = pd.DataFrame(sample, columns=["red", "green", "blue"])
table["colour"] = [f"rgb({r:.0f}, {g:.0f}, {b:.0f})" for r, g, b in sample]
alt.Chart(table).mark_circle().encode(x="red", y="green", color=alt.Color("colour", scale=None))

# %% [markdown]
# ## 2. From centroids to a picture
#
# K-means sorts points into K groups, called *clusters*. It starts from K centres, the *centroids*. In each *iteration* it assigns every point to its nearest centroid, and then updates each centroid to the mean of its points. It stops when no point changes cluster. `trace_kmeans` does all this for you.
#
# Here a centroid is a colour, and the 16 together are a *palette*. This run starts from 16 pixels that are picked at random.


# %% locked="first_run"
def round_colours(centroids):
    """Return the nearest colours that an image can hold."""
    return np.round(centroids).astype(np.uint8)


first_run = trace_kmeans(sample, 16, init="random", random_state=0)
first_palette = round_colours(first_run.centroids)
Image.fromarray(first_palette[np.newaxis]).resize((640, 40), Image.Resampling.NEAREST)

# %% [markdown]
# To *quantise* an image is to replace each pixel by the nearest colour of a palette. Before you try, look at what `uint8` does when a result does not fit in 0 to 255. It *wraps round*, without a warning.

# %%
dark, light = np.array([10], dtype=np.uint8), np.array([30], dtype=np.uint8)
dark - light, (light - dark) ** 2

# %% [markdown]
# You will write three functions. Each has two checks, one for ordinary inputs and one for edge cases, and the same rules hold for all:
#
# - They take NumPy arrays, which they must leave unchanged. There may be a single point or centroid, or very many, and points may repeat.
# - Distance is Euclidean, the length of the straight line. Never round it or add a small number to it, since data can be very small or very large.
# - Use NumPy, pandas, your own functions and distance functions as you like. SciPy's `cdist(a, b)` gives the distance from every row of `a` to every row of `b`. A function earns nothing if it calls a library's K-means, scikit-learn's `kmeans_plusplus`, or `kmeans_lab`'s clustering code, such as `trace_kmeans`.
#
# **Task (4 points).** Write `quantize_image`. `image` has shape (height, width, c) and `palette` has shape (K, c), for any number of channels c. Return a new array with the shape and the dtype of `image`, in which each pixel is its nearest palette colour. If two colours are equally near, the lower index wins.
#
# Either input may hold `uint8` or floats. With a `uint8` image, the palette's values are always whole numbers from 0 to 255.


# %% function="quantize_image" points=[2, 2]
def quantize_image(image: np.ndarray, palette: np.ndarray) -> np.ndarray:
    """Return a copy of image in which each pixel is its nearest palette colour."""
    ### BEGIN SOLUTION
    pixels = image.reshape(-1, image.shape[-1]).astype(float)
    labels = cdist(pixels, palette.astype(float)).argmin(axis=1)
    return palette[labels].reshape(image.shape).astype(image.dtype)
    ### END SOLUTION


# %%
Image.fromarray(quantize_image(photo, first_palette))

# %% [markdown]
# The petals have gone flat, and the shadows in the middle of the flower have turned green. Look at the palette again: most of it went to the leaves. That is where most of the starting pixels fell, and an iteration only moves a centroid among the points near it. The run ended in a *local minimum*: no iteration improves it, although better palettes exist.
#
# ## 3. How good is a palette?
#
# To compare palettes we need a number. The *inertia* is the sum, over all points, of the squared distance to the nearest centroid. It is the *objective* of K-means, the number that it tries to make small.
#
# **Task (2 points).** Write `compute_inertia`, for points of shape (n, d) and centroids of shape (K, d), with any number of columns d. Both hold floats or signed integers. Use the centroids as they are given, even if one is nearest to no point. A point that is equally near two centroids counts once.


# %% function="compute_inertia" points=[1, 1]
def compute_inertia(points: np.ndarray, centroids: np.ndarray) -> float:
    """Return the summed squared distance from each point to its nearest centroid."""
    ### BEGIN SOLUTION
    return float(cdist(points, centroids, "sqeuclidean").min(axis=1).sum())
    ### END SOLUTION


# %% [markdown]
# Your number should agree with the one that the run reports.

# %%
compute_inertia(sample, first_run.centroids), first_run.inertia

# %% [markdown]
# ## 4. A better start
#
# *k-means++* spreads the starting centroids out. It picks them from the points, one at a time:
#
# 1. Draw the first at random, with the same chance for every row.
# 2. Give each point a weight: its squared distance to the nearest centroid chosen so far.
# 3. Draw one more point, with chances in proportion to the weights.
# 4. Repeat steps 2 and 3 until there are K.
#
# Say that four points lie on a line, at 0, 1, 2 and 5, and that 0 was drawn first. The weights are 0, 1, 4 and 25, so the far point has 25 chances in 30.
#
# A *generator* makes random draws, and its *seed* is a whole number that fixes them. Run this cell twice, and then change the seed.

# %%
rng = np.random.default_rng(seed=1)
weights = np.array([0, 1, 4, 25])
rng.choice(4, size=20, p=weights / weights.sum())  # Twenty draws of an index.

# %% [markdown]
# **Task (5 points).** Write `init_kmeans_plus_plus`. `points` has shape (n, d) and holds floats or signed integers. Return the chosen rows in the order in which they were drawn, as an array of shape (n_clusters, d). There are at least `n_clusters` different rows, and maybe no more than that.
#
# The same `seed`, which may be 0, must give the same rows. Any generator will do: the check calls your function with hundreds of seeds, and looks at how often each row comes up.


# %% function="init_kmeans_plus_plus" points=[3, 2]
def init_kmeans_plus_plus(points: np.ndarray, n_clusters: int, seed: int) -> np.ndarray:
    """Return n_clusters rows of points, drawn by k-means++."""
    ### BEGIN SOLUTION
    rng = np.random.default_rng(seed)
    chosen = [rng.integers(len(points))]
    while len(chosen) < n_clusters:
        weights = cdist(points, points[chosen], "sqeuclidean").min(axis=1)
        chosen.append(rng.choice(len(points), p=weights / weights.sum()))
    return points[chosen]
    ### END SOLUTION


# %% [markdown]
# ## 5. Try again, and keep the best
#
# k-means++ is still random, so one run can be unlucky. A *restart* is a whole new run from another start.
#
# **Task (2 points).** Run K-means on `sample` ten times with K = 16, each time from your k-means++ with another seed. `trace_kmeans(sample, init=start).centroids` gives the centroids with which a run ends. Collect those ten arrays in the list `palettes`. Set `best_palette` to the one with the lowest inertia on `sample`.

# %% answer="restarts"
palettes = None
best_palette = None
### BEGIN SOLUTION
palettes = []
for seed in range(10):
    start = init_kmeans_plus_plus(sample, 16, seed)
    palettes.append(trace_kmeans(sample, init=start).centroids)
best_palette = min(palettes, key=lambda palette: compute_inertia(sample, palette))
### END SOLUTION

# %% test="test_best_palette" points=2
check_result("best_palette", palettes=palettes, best_palette=best_palette, sample=sample)

# %% [markdown]
# Was it worth the trouble? In this chart each dot is one finished run. Compare the best run of each kind, and then the worst.

# %%
random_inertias = [
    trace_kmeans(sample, 16, init="random", random_state=seed).inertia for seed in range(10)
]
your_inertias = [compute_inertia(sample, palette) for palette in palettes]
charts.plot_restarts({"random start": random_inertias, "k-means++": your_inertias})

# %% [markdown]
# Here is the photo in your best palette. Compare its petals with the first attempt.

# %%
Image.fromarray(quantize_image(photo, round_colours(best_palette)))

# %% [markdown]
# ## 6. What did we save?
#
# A *bit* is a 0 or a 1, and b bits can tell $2^b$ values apart. The quantised photo does not need three channels for each pixel. It is enough to store each pixel's index in the palette, and the palette itself.
#
# **Task (1 point).** The photo is 427 pixels high and 640 wide. Set `original_bits` to its size at 8 bits a channel. Set `quantized_bits` to its size with 16 colours: one index for each pixel, in the fewest bits that can number 16 colours, plus the 16 colours themselves at 8 bits a channel.

# %% answer="bit_counts"
original_bits = None
quantized_bits = None
### BEGIN SOLUTION
original_bits = 427 * 640 * 3 * 8
quantized_bits = 427 * 640 * 4 + 16 * 3 * 8
### END SOLUTION
original_bits, quantized_bits

# %% test="test_bit_counts" points=1
check_result("bit_counts", original_bits=original_bits, quantized_bits=quantized_bits)

# %% [markdown]
# ## 7. Would you have chosen these colours?
#
# Here is another photo, above its version in the best of five k-means++ palettes. Look at the pillars, and at the sky.

# %%
palace = load_sample_image("china.jpg")
runs = [trace_kmeans(palace.reshape(-1, 3)[::67], 16, "k-means++", seed) for seed in range(5)]
palace_palette = round_colours(min(runs, key=lambda run: run.inertia).centroids)
Image.fromarray(np.vstack([palace, quantize_image(palace, palace_palette)]))

# %% [markdown]
# *Photo: [danielbuechele on Flickr](https://www.flickr.com/photos/danielbuechele/6061409035/), under [CC BY 2.0](https://creativecommons.org/licenses/by/2.0/). The lower version has fewer colours.*

# %% [markdown]
# **Question (2 points).** Even a palette with a low inertia can look wrong. Give two different reasons why the objective and the eye can disagree, and point to something in these pictures for each. Answer in four or five sentences.

# %% [markdown] answer="objective_and_eye" points=2
# Inertia counts every pixel equally, so a large area outweighs a small one, however striking the small one is. The red pillars are few pixels, and turning them brown costs less than taking a colour from the sky or the trees, but they are what we look at. Inertia also ignores where a pixel is, and the eye does not. In the sky each pixel is only slightly off, yet the errors line up into edges that were never there, while larger errors among the leaves go unnoticed.
#
# **Marking guide.** 1 point: a first reason, with an example from the pictures. 1 point: a second, different reason, with an example. Reasons that count are that every pixel has the same weight (the pillars), that position and neighbours are ignored (bands in the sky), and that distance in red, green and blue is not the difference that we perceive. No credit for "it found a local minimum" or "16 colours are too few", which do not explain a disagreement.

# %% [markdown]
# ## 8. Watch it happen
#
# There is nothing to hand in here. The stepper replays a whole run on the flower. Press **Next** to see k-means++ draw the centroids one at a time, and then to see the photo change with each iteration.

# %%
KMeansStepper(photo, 16, init="k-means++")
