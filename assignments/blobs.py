# %% [markdown]
# # K-means by hand: the first iterations
#
# K-means sorts points into K groups, called *clusters*, so that the points of a cluster lie close together. Here you work its first iterations yourself, with a pencil and then one line of NumPy at a time, and put the pieces together into the whole algorithm.
#
# **You will learn** to work K-means on paper, to write it with NumPy arrays, to draw its result with the chart library Altair, and to tell when the algorithm has finished.
#
# **20 points, about two hours.** Work from the top, and run each cell with Shift+Enter. In a task's cell, delete the line `raise NotImplementedError()` and write your code in its place. In a question's cell, double-click and replace `YOUR ANSWER HERE` with your words. Add cells wherever you like.
#
# The `check` cell after a task shows ✓ for right, ✗ for wrong, or ○ for not attempted. *Run All* stops at the first ○ or ✗: if the page jumps to the end, scroll back up to find it. The grader repeats the checks of your functions on other numbers.
#
# **To submit,** restart the kernel and run all cells (from the *Kernel* menu, or Colab's *Runtime*), save, and hand in this file, `blobs.ipynb`, in the way that your course asks.

# %% locked="setup"
import altair as alt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from kmeans_lab import KMeansStepper, charts, check, check_result
from kmeans_lab import explain_assignment, explain_update, squared_distances, trace_kmeans
from kmeans_lab.checks.unanswered import mark_unanswered_tasks
from kmeans_lab.practice.chart import draw_problem

mark_unanswered_tasks()

# %% [markdown]
# ## 1. The algorithm
#
# Each cluster has a centre, called its *centroid*. The centroids are numbered from 0, as Python counts.
#
# 1. **Choose** K places for the centroids. This choice is the *start*.
# 2. **Assign** each point to its nearest centroid. That centroid's number, or *index*, is the point's *label*.
# 3. **Update** each centroid: move it to the mean of the points that have its label.
# 4. **Repeat** from 2, until an assignment changes no label.
#
# One assignment and the update after it make one **iteration**.
#
# The next cell shows the *stepper*, with a run on eight points. Press **Next** to see each assignment and each update.

# %%
KMeansStepper(
    [[1, 1], [2, 3], [3, 1], [4, 4], [6, 7], [7, 5], [8, 8], [9, 6]], init=[[1, 2], [4, 2]]
)

# %% [markdown]
# ## 2. With pencil and paper
#
# Here are six other points, numbered 0 to 5, and a start with K = 2. Each is written as `[x, y]`. In the chart, the dots are the points and the crosses are the centroids.

# %% locked="pencil_problem"
PENCIL_POINTS = [[0, 0]]  # Each course draws its own problem.
PENCIL_START = [[0, 0]]

# %%
draw_problem(PENCIL_POINTS, PENCIL_START)

# %% [markdown]
# To find the nearest centroid, compare *squared* distances: square the gap in x and the gap in y, and add the squares. From the point (1, 2) to a centroid at (4, 6), that is
#
# $$(1 - 4)^2 + (2 - 6)^2 = 25 .$$
#
# No square root is needed: the smallest distance also has the smallest square.
#
# **Task (1 point).** Work the first iteration on paper, and type your numbers in place of each `None`. They all come out whole. Then delete the line `raise NotImplementedError()`. The check for this task is named "first round".
#
# - `first_distances`: six pairs, one for each point: its squared distance to centroid 0 and to centroid 1, as in `[[25, 8], [13, 2], ...]`.
# - `first_labels`: six labels, each 0 or 1, as in `[1, 1, ...]`.
# - `first_centroids`: the new `[x, y]` of centroid 0 and of centroid 1, each the mean of its points, as in `[[3, 4], [7, 1]]`.

# %% answer="pencil_first"
first_distances = None
first_labels = None
first_centroids = None
### BEGIN SOLUTION
# On paper these are typed in as numbers. Python does the same sums here, to fit any problem.
first_distances = []
for x, y in PENCIL_POINTS:
    first_distances.append([(x - a) ** 2 + (y - b) ** 2 for a, b in PENCIL_START])
first_labels = np.array(first_distances).argmin(axis=1)
first_centroids = [np.array(PENCIL_POINTS)[first_labels == k].mean(axis=0) for k in (0, 1)]
### END SOLUTION

# %% test="test_pencil_first" points=1
check_result(
    "first round",
    first_distances=first_distances,
    first_labels=first_labels,
    first_centroids=first_centroids,
)

# %% [markdown]
# **Task (1 point).** Now work the second iteration, measuring to your `first_centroids`. Type in `second_labels` and `second_centroids`, in the same form as before. At least one point changes cluster.

# %% answer="pencil_second"
second_labels = None
second_centroids = None
### BEGIN SOLUTION
second_distances = []
for x, y in PENCIL_POINTS:
    second_distances.append([(x - a) ** 2 + (y - b) ** 2 for a, b in first_centroids])
second_labels = np.array(second_distances).argmin(axis=1)
second_centroids = [np.array(PENCIL_POINTS)[second_labels == k].mean(axis=0) for k in (0, 1)]
### END SOLUTION

# %% test="test_pencil_second" points=1
check_result(
    "second round",
    first_centroids=first_centroids,
    second_labels=second_labels,
    second_centroids=second_centroids,
)

# %% [markdown]
# For more problems like this one, with a hint at each slip, run `from kmeans_lab import Practice` and then `Practice()` in a new cell.
#
# ## 3. The data
#
# These 500 points lie in four round clumps, or *blobs*, and we will ask for three clusters. That is on purpose: in real work nobody tells you the true number.

# %% locked="data"
X = make_blobs(n_samples=500, n_features=2, centers=4, random_state=1)[0]
X[:3]

# %% [markdown]
# `X` is a NumPy array with a row for each point and a column for each coordinate, so its *shape* is (500, 2). Altair needs columns with names, so we also keep the points in a pandas table, a *DataFrame*.

# %%
df = pd.DataFrame(X, columns=["x", "y"])
df.head(3)

# %% [markdown]
# ## 4. A start
#
# We pick three centroids by hand, and not very well, so that there is something to watch. Note that this is an array of *integers*. That will matter later.

# %% locked="start"
start = np.array([[-4, -10], [-4, -8], [-10, -10]])
start_df = pd.DataFrame(start, columns=["x", "y"])

# %% [markdown]
# ## 5. Two charts, then one
#
# An Altair chart has three parts: a table, a *mark* (the shape to draw for each row), and an *encoding* (which column goes on which axis, or sets the colour). `alt.hconcat` puts charts side by side.

# %%
point_chart = alt.Chart(df).mark_circle().encode(x="x", y="y")
start_chart = (
    alt.Chart(start_df)
    .mark_point(shape="cross", size=400, fill="white", stroke="black", opacity=1)
    .encode(x="x", y="y")
)
alt.hconcat(point_chart, start_chart)

# %% [markdown]
# The two have different axes, so they are hard to compare. `+` lays one over the other, on shared axes.

# %%
point_chart + start_chart

# %% [markdown]
# ## 6. One point chooses
#
# Take the point `z = X[20]`. Subtracting it, shape (2,), from `start`, shape (3, 2), subtracts it from every row. NumPy calls this *broadcasting*.

# %%
z = X[20]
start - z

# %% [markdown]
# **Task (1 point).** Square these differences and add them up, so that `sums` holds three numbers: the squared distance from `z` to each centroid. `.sum(axis=0)` adds down each column, and `.sum(axis=1)` adds along each row: which do you need? Then set `winner` to the index of the smallest of the three, which `.argmin()` finds.

# %% answer="one_point"
sums = None
winner = None
### BEGIN SOLUTION
sums = ((start - z) ** 2).sum(axis=1)
winner = sums.argmin()
### END SOLUTION
sums, winner

# %% test="test_one_point" points=1
check_result("one point", sums=sums, winner=winner)

# %% [markdown]
# Here is the same working as a table.

# %%
explain_assignment(z, start)

# %% [markdown]
# You will write four functions. Each has two checks, one for ordinary inputs and one for edge cases, such as ties or empty clusters, and the same three rules hold for all:
#
# - They take NumPy arrays of floats or integers, with any number of rows and columns. Leave those unchanged.
# - Never round, since data can be very small or very large.
# - Write the arithmetic yourself, with NumPy, pandas, SciPy's `cdist`, `squared_distances(z, centroids)`, which takes one point, and your own earlier functions. A function earns nothing if it calls a library's K-means, such as scikit-learn's `KMeans`, or `kmeans_lab`'s `trace_kmeans`, stepper or other internals. Compare with those outside your function.
#
# Nor may a function hand over its own step. `closest_centroid_index` and `assign_clusters` may not call a library's nearest-neighbour search, such as SciPy's `vq` or `KDTree`, or scikit-learn's `pairwise_distances_argmin`. `closest_centroid_index` may not call `explain_assignment` or `kmeans_lab`'s function of the same name, and `update_centroids` may not call `explain_update`.
#
# **Task (1 point).** Turn your working into a function for any point `z` with d coordinates, so of shape (d,), and any K centroids, of shape (K, d). It returns the index of the nearest centroid. If two centroids are equally near, the lower index wins. The point may lie exactly on a centroid, and K may be 1. Do the arithmetic yourself, without `explain_assignment`.

# %% function="closest_centroid_index" points=[0.5, 0.5]
from kmeans_lab.instructor.reference import closest_centroid_index

# %% [markdown]
# ## 7. Every point chooses
#
# `DataFrame.apply` with `axis=1` calls a function on each row. There is a catch. A row arrives as a pandas Series, which has room for two values, x and y. The subtraction gives 3 × 2 values, so pandas raises an error.

# %%
row = df[["x", "y"]].iloc[20]
try:
    start - row
except ValueError as error:
    print("With a Series:", error)
print("With an array:", start - row.to_numpy(), sep="\n")

# %% [markdown]
# So we turn each row into an array first. We also name the two coordinate columns, so that the cell still works once `df` has more columns.

# %%
df[["x", "y"]].apply(lambda row: closest_centroid_index(row.to_numpy(), start), axis=1).head()

# %% [markdown]
# That is one Python call per row, which is slow on large data. Broadcasting can do all rows at once. `np.newaxis` gives the points a middle axis of length 1, so shape (500, 1, 2), and the subtraction yields every point's difference from every centroid:

# %%
(X[:, np.newaxis, :] - start).shape  # points, centroids, coordinates

# %% [markdown]
# **Task (3 points).** Write `assign_clusters`, for n points, of shape (n, d), and centroids of shape (K, d). It returns an array of n labels. A tie again goes to the lower index. A loop is allowed, but try it without one.

# %% function="assign_clusters" points=[2, 1]
from kmeans_lab.instructor.reference import assign_clusters

# %% [markdown]
# The next cell stores the first labels in a new column. It takes them from `kmeans_lab`, so that you can go on even if your function is not finished. The output counts the points with each label: 9 points have label 0, 326 have label 1, and 165 have label 2.

# %%
df["first cluster"] = trace_kmeans(X, init=start).steps[1].labels
df["first cluster"].value_counts().sort_index()

# %% [markdown]
# **Task (2 points).** Make your own layered Altair chart, called `first_chart`: all the points, `x` across and `y` up, coloured by `"first cluster"`, and the three centroids of `start` on the same axes. A cluster's number is a name and not an amount, so it needs a colour of its own and no gradient: write `color="first cluster:N"`, where N stands for *nominal*, a name. Draw the points yourself, not with `kmeans_lab.charts`.

# %% answer="first_chart"
first_chart = None
### BEGIN SOLUTION
coloured = alt.Chart(df).mark_circle().encode(x="x", y="y", color="first cluster:N")
first_chart = coloured + start_chart
### END SOLUTION
first_chart

# %% test="test_first_chart" points=2
check_result("first chart", first_chart=first_chart)

# %% [markdown]
# ## 8. The centroids move
#
# Each centroid now moves to the mean of its points: one sum per column, divided by the count.

# %%
explain_update(df[["x", "y"]], df["first cluster"], start)

# %% [markdown]
# **Task (4 points).** Write `update_centroids`, without `explain_update`. `labels` holds one integer per point; use them as they are given. Return a *new* array of floats, of shape (K, d), even if `centroids` holds integers. A cluster with no points keeps its centroid, and a point that appears twice counts twice.
#
# `points[labels == k]` selects the points of cluster `k`.

# %% function="update_centroids" points=[2, 2]
from kmeans_lab.instructor.reference import update_centroids

# %% [markdown]
# The stepper can run your two functions beside the right ones. It stops at the first assignment or update that differs, and says how. Press **Next** to step, and click a point to see its arithmetic.

# %%
KMeansStepper(X, init=start, assign=assign_clusters, update=update_centroids)

# %% [markdown]
# **Task (5 points).** Write `run_kmeans`. Begin with `initial_centroids`, then assign and update in turn until an assignment changes no label, *however many iterations that takes*. Set no limit on iterations, and do not stop just because the centroids move very little. A cluster with no points keeps the centroid that it had in the iteration before. Return the final `(centroids, labels)`. You may call your own `assign_clusters` and `update_centroids`.
#
# `np.array_equal(a, b)` tells whether two arrays are the same. The second check includes a run of over 500 iterations. With Python loops over the points it takes a while, which costs no points.


# %% function="run_kmeans" points=[3, 2]
def run_kmeans(points: np.ndarray, initial_centroids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Assign and update until no label changes. Return (centroids, labels)."""
    ### BEGIN SOLUTION
    centroids = initial_centroids
    labels = np.array(assign_clusters(points, centroids))
    while True:
        centroids = update_centroids(points, labels, centroids)
        new_labels = np.array(assign_clusters(points, centroids))
        if np.array_equal(new_labels, labels):
            return centroids, labels
        labels = new_labels
    ### END SOLUTION


# %% [markdown]
# The library scikit-learn has a K-means too. From the same start it should end where you do, in iteration 6, the first to change no label. It also reports the *inertia*: the sum of the squared distances from the points to their centroids.

# %%
model = KMeans(n_clusters=3, init=start, n_init=1, tol=0).fit(X)
print(f"scikit-learn: {model.n_iter_} iterations, inertia {model.inertia_:.2f}")
charts.points(X, model.labels_) + charts.centroids(model.cluster_centers_)

# %%
centroids, labels = run_kmeans(X, start)
print("Same centroids:", np.allclose(centroids, model.cluster_centers_))
print("Same labels:", np.array_equal(labels, model.labels_))

# %% [markdown]
# **Question (2 points).** The data has four blobs and we asked for three clusters. How did K-means share the four blobs among the three clusters, and why in that way? Would anything in its output, without the picture, have told you that K was too small? Answer in three or four sentences.

# %% [markdown] answer="three_for_four" points=2
# Two blobs got a cluster each, and the two that lie closest together share the third, whose centroid sits in the gap between them. Merging the closest pair adds the least squared distance. K-means returns K clusters whatever the data looks like, and it converged normally, so nothing announced a problem. One cluster being twice as large is only a clue; we would have to compare the inertia for several K.
#
# **Marking guide.** 1 point: two neighbouring blobs share a cluster, because they are close. 1 point: K-means always returns the K it was asked for, so one run does not reveal the right K. No credit for "it did not converge", or for reading meaning into the cluster numbers.
