# %% [markdown]
# # Clusters that you cannot see
#
# With two columns, you can look at a clustering and judge it. With thirteen you cannot, so you need numbers that do the looking for you. Here you cluster wines by their chemistry, and decide how many kinds there are.
#
# **You will learn** why columns need a common scale, how to chart inertia against K, how to compute the silhouette, and how to choose K with it.
#
# **15 points, about 90 minutes.** Work from the top, and run each cell with Shift+Enter. In a task's cell, delete the line `raise NotImplementedError()` and write your code in its place. In a question's cell, double-click and replace `YOUR ANSWER HERE` with your words. Add cells wherever you like.
#
# The `check` cell after a task shows ✓ for right, ✗ for wrong, or ○ for not attempted. *Run All* stops at the first ○ or ✗: if the page jumps to the end, scroll back up to find it. The grader repeats the checks of your functions on other numbers.
#
# **To submit,** restart the kernel and run all cells (from the *Kernel* menu, or Colab's *Runtime*), save, and hand in this file, `wine.ipynb`, in the way that your course asks.

# %% locked="setup"
import altair as alt
import numpy as np
import pandas as pd
from PIL import Image
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.preprocessing import StandardScaler

from kmeans_lab import KMeansStepper, charts, check, check_result
from kmeans_lab.checks.unanswered import mark_unanswered_tasks

mark_unanswered_tasks()

# %% [markdown]
# ## 1. The wines
#
# Each row is one of 178 Italian wines, and each column is a chemical measurement. The wines were made from three *cultivars*, or varieties of grape. We keep those aside: K-means never sees them, and we use them only to see how it did.
#
# *The data is by Forina and others, from the UCI Machine Learning Repository, and comes with scikit-learn.*

# %% locked="data"
wines, cultivars = load_wine(return_X_y=True, as_frame=True)
cultivars = cultivars.rename("cultivar")
measurements = wines.to_numpy()
wines.head(3)

# %% [markdown]
# ## 2. A first try
#
# K-means sorts points into K groups, called *clusters*. It starts from K centres, the *centroids*. In each *iteration* it assigns every point to its nearest centroid, and then updates each centroid to the mean of its points. It stops when no point changes cluster. A point's *label* is the number of its cluster.
#
# The *inertia* is the sum of the squared distances from the points to their centroids. With `n_init=10`, scikit-learn runs from ten starts, and keeps the run with the lowest inertia.

# %%
raw_labels = KMeans(n_clusters=3, n_init=10, random_state=0).fit(measurements).labels_
pd.crosstab(cultivars, raw_labels, colnames=["cluster"])

# %% [markdown]
# The table counts the wines of each cultivar in each cluster. The clusters' numbers are arbitrary, so a perfect match would have one count in each row and each column, and zeros elsewhere. This is far from that. Two of the columns show what happened.


# %%
def plot_wines(labels):
    """Chart two of the thirteen columns, with a colour for each label."""
    chart = alt.Chart(wines.assign(cluster=labels)).mark_circle(size=50)
    return chart.encode(x="proline", y="flavanoids", color="cluster:N")


plot_wines(raw_labels)

# %% [markdown]
# Each cluster is a range of values in the column `proline`, as if the other twelve columns were not there. The *standard deviation* says why. It is a column's typical distance from its mean $\bar x$:
#
# $$s = \sqrt{\frac{1}{n} \sum_{i=1}^{n} (x_i - \bar x)^2} .$$

# %%
spreads = wines.std(ddof=0).rename_axis("column").reset_index(name="standard deviation")
alt.Chart(spreads).mark_bar().encode(x="standard deviation", y=alt.Y("column", sort="-x"))

# %% [markdown]
# Two wines differ by hundreds in proline, and by about 1 in flavanoids. Distance squares those differences, so proline decides everything, only because its unit gives big numbers.
#
# ## 3. One scale for all columns
#
# To *scale* a column, subtract its mean, and divide by its standard deviation. Every column then has mean 0 and standard deviation 1, whatever its unit was.
#
# A column whose values are all equal has no spread to divide by. Take care how you spot one: floats are rounded, so its standard deviation may not come out as exactly 0.

# %%
constant = np.array([0.1, 0.1, 0.1])
constant.std(), constant.max() - constant.min()

# %% [markdown]
# You will write two functions. Each has two checks, one for ordinary inputs and one for edge cases, and the same rules hold for both:
#
# - `points` is a NumPy array of floats or signed integers, of shape (n, d), with any number of columns d. Rows may repeat. Leave the inputs unchanged.
# - Never round, and use no fixed tolerance such as `1e-9` or `np.isclose`, since data can be very small or very large.
# - Use NumPy, pandas and distance functions as you like. A function earns nothing if it calls a ready-made version of itself (`StandardScaler`, `scale`, `zscore`, `silhouette_score` or `silhouette_samples`) or any K-means. To compare your result with one of those, do so outside the function.
#
# **Task (3 points).** Write `scale_columns`. Return a new array of floats with the shape of `points`. The standard deviation divides by n, as above. A column whose values are all equal becomes zeros, and so does a table with a single row.


# %% function="scale_columns" points=[2, 1]
def scale_columns(points: np.ndarray) -> np.ndarray:
    """Return a copy of points in which each column has mean 0 and standard deviation 1."""
    ### BEGIN SOLUTION
    varies = points.max(axis=0) > points.min(axis=0)
    columns = points[:, varies]
    result = np.zeros(points.shape)
    result[:, varies] = (columns - columns.mean(axis=0)) / columns.std(axis=0)
    return result
    ### END SOLUTION


# %% [markdown]
# scikit-learn's `StandardScaler` does the same job. We take `scaled` from it, so that you can go on even if your function is not finished.

# %% locked="scaled"
scaled = StandardScaler().fit_transform(measurements)

# %%
scaled_labels = KMeans(n_clusters=3, n_init=10, random_state=0).fit(scaled).labels_
pd.crosstab(cultivars, scaled_labels, colnames=["cluster"])

# %% [markdown]
# Now nearly every wine is with its own cultivar. The clusters overlap in the chart, because eleven other columns have a say too.

# %%
plot_wines(scaled_labels)

# %% [markdown]
# ## 4. How many clusters?
#
# We asked for three because we knew of three cultivars. Suppose that nobody had told us. We would try several values of K, the number of clusters, and compare.
#
# **Task (2 points).** For each K from 1 to 8, fit `KMeans` to `scaled`, with `n_init=10`. Fill two dictionaries whose keys are K: `labels_by_k` with each model's `.labels_`, and `inertia_by_k` with its `.inertia_`.

# %% answer="search"
labels_by_k = {}
inertia_by_k = {}
### BEGIN SOLUTION
for k in range(1, 9):
    model = KMeans(n_clusters=k, n_init=10, random_state=0).fit(scaled)
    labels_by_k[k] = model.labels_
    inertia_by_k[k] = model.inertia_
### END SOLUTION

# %% test="test_inertia_by_k" points=2
check_result("inertia_by_k", labels_by_k=labels_by_k, inertia_by_k=inertia_by_k, scaled=scaled)

# %% [markdown]
# A chart of inertia against K is called an *elbow chart*, after the bend that people look for in it.
#
# **Task (1 point).** Make an Altair line chart called `elbow_chart`, with K across and the inertia up, for all eight values. Put them in a DataFrame first, and use `mark_line(point=True)`. Draw it yourself, not with `kmeans_lab.charts`.

# %% answer="elbow_chart"
elbow_chart = None
### BEGIN SOLUTION
curve = pd.DataFrame({"K": list(inertia_by_k), "inertia": list(inertia_by_k.values())})
elbow_chart = alt.Chart(curve).mark_line(point=True).encode(x="K:Q", y="inertia:Q")
### END SOLUTION
elbow_chart

# %% test="test_elbow_chart" points=1
check_result("elbow_chart", elbow_chart=elbow_chart, inertia_by_k=inertia_by_k)

# %% [markdown]
# **Question (2 points).** A classmate says: "K-means makes the inertia small, so the best K is the one with the lowest inertia." Which K would that rule pick if you could try every K, and why? Where does your chart bend, and what does that bend tell you? Answer in three or four sentences.

# %% [markdown] answer="lowest_inertia" points=2
# The rule would pick K = 178, where every wine is its own centroid and the inertia is 0. One more centroid can always take over some points and shorten their distances, so the best inertia falls with K whether or not the new cluster is real. What the chart can show is where the gain slows down. It drops steeply up to K = 3 and gently after that, and this bend, the elbow, suggests three clusters, though reading it takes judgement.
#
# **Marking guide.** 1 point: the rule picks the largest K, because another centroid can always lower the inertia. 1 point: the bend is at about K = 3, and more clusters than that gain little. No credit for K = 3 on the sole ground that there are three cultivars.

# %% [markdown]
# ## 5. The silhouette
#
# Here is another measure. It asks of each point: are you closer to your own cluster than to the next best one?
#
# - $a$ is the point's mean distance to the *other* points of its own cluster.
# - For each other cluster, take the point's mean distance to that cluster's points. $b$ is the smallest of these means.
#
# The point's *silhouette* is
#
# $$\frac{b - a}{\max(a, b)} .$$
#
# It is near 1 deep inside a well-separated cluster, near 0 on a border, and negative if another cluster suits the point better.
#
# Take five points on a line, in the clusters {0, 1, 3} and {7, 9}. For the point at 3, $a = (3 + 2) / 2 = 2.5$ and $b = (4 + 6) / 2 = 5$, so its silhouette is 0.5. Work out the point at 7, and find both values in the chart. It has a bar for each point, sorted by value within each cluster.

# %%
charts.plot_point_silhouettes([0, 1, 3, 7, 9], labels=[0, 0, 0, 1, 1])

# %% [markdown]
# **Task (5 points).** Write `compute_silhouette`, which returns the mean of all the points' silhouettes. Distances are Euclidean, the length of the straight line, and are not squared. `cdist(points, points)` gives all of them.
#
# `labels` is an array with one integer for each point. There are at least two clusters, and their numbers may have gaps, as in 0, 3 and 7. Two points at the same position are still two points. A point scores 0 if it is alone in its cluster, or if its $a$ and $b$ are both 0, and it still counts in the mean.


# %% function="compute_silhouette" points=[3, 2]
def compute_silhouette(points: np.ndarray, labels: np.ndarray) -> float:
    """Return the mean silhouette of the points."""
    ### BEGIN SOLUTION
    distances = cdist(points, points)
    scores = np.zeros(len(points))
    for i, label in enumerate(labels):
        own = distances[i, labels == label]
        if len(own) > 1:
            a = own.sum() / (len(own) - 1)  # The distance to itself is 0, and does not count.
            b = min(distances[i, labels == k].mean() for k in np.unique(labels) if k != label)
            scores[i] = (b - a) / max(a, b) if max(a, b) > 0 else 0
    return float(scores.mean())
    ### END SOLUTION


# %% [markdown]
# **Task (2 points).** For each K from 2 to 8, compute the mean silhouette of `labels_by_k[k]` in `scaled`. Store them, unrounded, in the dictionary `silhouette_by_k`. Set `best_k` to the K with the highest mean silhouette. For a dictionary `d`, `max(d, key=d.get)` gives the key of the highest value.

# %% answer="choice"
silhouette_by_k = {}
best_k = None
### BEGIN SOLUTION
for k in range(2, 9):
    silhouette_by_k[k] = compute_silhouette(scaled, labels_by_k[k])
best_k = max(silhouette_by_k, key=silhouette_by_k.get)
### END SOLUTION
best_k

# %% test="test_best_k" points=2
check_result(
    "best_k", silhouette_by_k=silhouette_by_k, best_k=best_k, labels_by_k=labels_by_k, scaled=scaled
)

# %% [markdown]
# Here are the two measures side by side.

# %%
charts.plot_inertia_by_k(inertia_by_k) | charts.plot_silhouette_by_k(silhouette_by_k)

# %% [markdown]
# A mean can hide a weak cluster, so look at the single wines too. Which cluster is the least distinct? Try another K, and see what becomes of the bars.

# %%
charts.plot_point_silhouettes(scaled, labels_by_k[best_k])

# %% [markdown]
# ## 6. Centroids that you can see
#
# There is nothing to hand in here. Each of these 1,797 handwritten digits is a picture of 8 × 8 pixels, and so a point with 64 columns. A centroid has 64 columns too, so we can draw it as a picture.
#
# We do not scale this time. All the columns already share one unit, ink, and scaling would make a stray dot in a corner count as much as a stroke in the middle.
#
# *The digits are by Alpaydin and Kaynak, from the same repository.*

# %%
digits = load_digits().data  # From 0 for no ink to 16 for full ink.
digit_centroids = KMeans(n_clusters=10, n_init=3, random_state=0).fit(digits).cluster_centers_
strip = np.hstack(digit_centroids.reshape(10, 8, 8))
Image.fromarray((255 - 15 * strip).astype(np.uint8)).resize((800, 80), Image.Resampling.NEAREST)

# %% [markdown]
# Nobody told K-means what a digit is. Which ones did it find, and which did it mix up?
#
# The stepper replays such a run. Press **Next**, and watch the pictures change with each iteration.

# %%
KMeansStepper(digits, 10, image_shape=(8, 8))
