# %% [markdown]
# # K-means
#
# How to find groups in data when nobody has told us what they are.
#
# > **Speaker notes:** twenty minutes, or twenty-five with the optional slides, which ↓ skips. N shows and hides these notes.

# %%
# To give the talk, choose Run ▸ Run All Cells, and then press the Present button at the end.
import numpy as np
import pandas as pd
from sklearn.datasets import load_sample_image
from sklearn.metrics import silhouette_score

from kmeans_lab import KMeansStepper, charts, datasets, trace_kmeans
from kmeans_lab.slideshow import Slideshow
from kmeans_lab.slideshow.figures import mark_elbow, show_assignment, show_update, style_for_slide


def find_best_run(points, k):
    """Run K-means from ten starts, and keep the lowest sum of squared distances."""
    runs = [trace_kmeans(points, k, "k-means++", random_state=seed) for seed in range(10)]
    return min(runs, key=lambda run: run.inertia)


def plot_clusters(run):
    """Draw the end of a run, without the paths that its centroids took."""
    chart = charts.snapshot(trace_kmeans(run.points, init=run.centroids))
    return chart.properties(title=f"The best run with K = {len(run.centroids)}")


X = datasets.blobs()
best_runs = {k: find_best_run(X, k) for k in range(1, 9)}
style_for_slide(plot_clusters(best_runs[4]).properties(title="")).configure_axis(disable=True)

# %% [markdown]
# ## How many groups do you see?
#
# Here are 500 points with no labels. Your eye groups them at once. How could a program?
#
# > **Speaker notes:** 1 min. Expect both two and four. The slides on choosing K come back to this.

# %%
style_for_slide(charts.points(X).properties(title=""))

# %% [markdown]
# ## Two steps, repeated
#
# We choose K, the number of clusters. Each has a **centroid**, its centre. One assign and one update make an **iteration**. Repeat until no point changes cluster.
#
# > **Speaker notes:** 4 min for this slide and the next three.

# %%
start = np.array([[-4, -10], [-4, -8], [-10, -10]])
run = trace_kmeans(X, init=start)
titles = [
    {"text": "Start", "subtitle": ["Put down K centroids,", "anywhere."]},
    {"text": "1. Assign", "subtitle": ["Each point joins", "its nearest centroid."]},
    {"text": "2. Update", "subtitle": ["Each centroid moves", "to the mean of its points."]},
]
panels = [charts.snapshot(run, step).properties(title=title) for step, title in enumerate(titles)]
style_for_slide(*panels, width=230, height=230).configure_axis(disable=True)

# %% [markdown]
# ## Three centroids find their clusters
#
# Watch the sum of squared distances from the points to their centroids. Does it ever rise?

# %%
KMeansStepper(X, init=start)

# %% [markdown]
# ## Assign: which centroid is nearest?
#
# Subtract, square and add to get each **squared distance**, d². Take the smallest.

# %%
points = [[4, 3], [2, 1], [6, 3], [4, 1], [1, 5], [2, 9], [3, 7], [6, 8], [8, 9], [8, 7]]
centroids = [[1, 7], [9, 6], [8, 1]]
show_assignment(points, centroids, index=0)

# %% [markdown]
# ## Update: where does the centroid go?
#
# Add up the points of its cluster, and divide by how many there are.

# %%
show_update(points, centroids, k=2)

# %% [markdown]
# ## Your turn
#
# Predict each step before it happens.
#
# > **Speaker notes:** 2 min. Ask for a show of hands, and then go on to reveal the answer.

# %%
KMeansStepper(X[X[:, 1] < 0], init=[[-10, -6.5], [-8, -2], [-3, -4]], quiz=True)

# %% [markdown]
# ## The start matters
#
# K-means always stops, but perhaps at a **local minimum**. Which centroid would you move, and where to?
#
# > **Speaker notes:** 3 min with the empty cluster. Neither step can raise the sum, which is why the run stops. In JupyterLab, drag the centroid that the room chooses.

# %%
example = datasets.example("local-minimum")
KMeansStepper(example.points, init=example.start)

# %% [markdown]
# ## k-means++ spreads the start out <small>optional</small>
#
# The same points again. Draw the centroids one by one, and favour points far from those already drawn.
#
# > **Speaker notes:** 2 min. A good start is likely but not certain, so run several times and keep the lowest sum.

# %%
KMeansStepper("local-minimum", n_clusters=3, init="k-means++", random_state=1)

# %% [markdown]
# ## A centroid can lose all of its points
#
# From a bad start, we ask for three clusters and get two.

# %%
KMeansStepper("empty-cluster")

# %% [markdown]
# ## Can K-means separate two rings?
#
# Each border lies midway between two centroids. Would another start help?
#
# > **Speaker notes:** 3 min for this slide and the next three. No start helps here or on the next slide: K-means favours round groups of similar spread.

# %%
example = datasets.example("rings")
KMeansStepper(example.points, init=example.start)

# %% [markdown]
# ## Will it keep the small clusters?
#
# One cloud is large and two are small, and we start from the true answer.

# %%
example = datasets.example("unequal-sizes")
KMeansStepper(example.points, init=example.start)

# %% [markdown]
# ## Distance depends on units
#
# Two groups lie 2 metres apart, but x is measured in centimetres. Where will the border end up?

# %%
example = datasets.example("unscaled")
KMeansStepper(pd.DataFrame(example.points, columns=["x (cm)", "y (m)"]), init=example.start)

# %% [markdown]
# ## The remedy: standardise
#
# Rescale x and y so that each has the same spread, and run again.

# %%
KMeansStepper("unscaled", standardise=True)

# %% [markdown]
# ## Which six colours paint this photo best? <small>optional</small>
#
# Each pixel is a point, and each centroid is a colour.
# <small>Photo: [vultilion](https://www.flickr.com/photos/vultilion/6056698931/), [CC BY 2.0](https://creativecommons.org/licenses/by/2.0/), with fewer colours.</small>
#
# > **Speaker notes:** 1 min. A pixel has three coordinates: red, green and blue. The photo comes with scikit-learn, whose notice reads "Some rights reserved by danielbuechele".

# %%
KMeansStepper(load_sample_image("flower.jpg"), n_clusters=6, random_state=1)

# %% [markdown]
# ## Where should ten parking lots go?
#
# A taxi company wants them near to where its rides end. Each point is one drop-off.
#
# > **Speaker notes:** 4 min. {{ rides_story }} K-means lowers *squared* distance, but fuel is paid by plain distance, which can even rise in a step. Moving each centroid to the median of its points would aim at that instead.

# %%
RIDES_FILE = "@RIDES_FILE@"
rides = datasets.taxi_rides(RIDES_FILE)
basemap = datasets.basemap_for(rides)
# Count kilometres from the south-west corner, so that the axes have small numbers.
corner = np.array(basemap.extent[::2] if basemap else rides.min())
if basemap:
    basemap = datasets.Basemap(basemap.image, tuple(basemap.extent - np.repeat(corner, 2)))
KMeansStepper(rides - corner, n_clusters=10, basemap=basemap, mean_distance=True)

# %% [markdown]
# ## Choosing K: look for the elbow <small>optional</small>
#
# More clusters always lower the best sum of squared distances, or **inertia**. It falls fast up to K = 4, and then slowly.
#
# > **Speaker notes:** 1 min. The curve bends at 2 and again at 4.

# %%
inertias = {k: run.inertia for k, run in best_runs.items()}
style_for_slide(mark_elbow(inertias, 4), plot_clusters(best_runs[4]))

# %% [markdown]
# ## The silhouette prefers two <small>optional</small>
#
# It is near 1 when points are much closer to their own cluster than to the next. Is two wrong?
#
# > **Speaker notes:** 1 min. The points were drawn from four blobs, but three of them are close together. Neither score knows what the clusters are for.

# %%
silhouettes = {k: silhouette_score(X, run.labels) for k, run in best_runs.items() if k > 1}
style_for_slide(charts.plot_silhouette_by_k(silhouettes), plot_clusters(best_runs[2]))

# %% [markdown]
# ## How many lots? Let prices choose
#
# With 100,000 rides a month, what happens to the best K if a lot costs twice as much? And if a km does?
#
# > **Speaker notes:** 3 min. More lots always mean shorter drives, so distance cannot choose K. The clicker doubles each price in turn.

# %%
sample = rides.sample(min(len(rides), 5_000), random_state=0)


def find_best_step(k, previous):
    """Restart on a sample, which is fast, and finish the best run on all the rides."""
    step = trace_kmeans(rides, init=find_best_run(sample, k).centroids).steps[-1]
    if previous is None or step.mean_distance <= previous.mean_distance:
        return step
    # That is a poor local minimum. Adding a lot to the previous ones cannot lengthen any drive.
    extended = trace_kmeans(rides, init=np.vstack([previous.centroids, sample[:1]]))
    return min(extended.steps[1], extended.steps[-1], key=lambda step: step.mean_distance)


best_steps = {}
for k in range(1, 26):
    best_steps[k] = find_best_step(k, best_steps.get(k - 1))
mean_distances = {k: step.mean_distance for k, step in best_steps.items()}
style_for_slide(charts.cost_against_k(mean_distances).properties(title=""), width=640, height=250)

# %% [markdown]
# ## To take away
#
# 1. **Assign, update, repeat.**<br>Neither step can raise the sum of squared distances.
# 2. **It finds a local minimum.**<br>Spread the start out, and run it several times.
# 3. **K is your choice.**<br>It splits the data whether or not there are clusters.
#
# Next, work a small problem with a pencil, and then write K-means yourself.
#
# > **Speaker notes:** after `from kmeans_lab import Practice`, `Practice()` sets pencil problems. The assignments are `blobs/blobs.ipynb` and `taxi/taxi.ipynb`.

# %%
Slideshow()
