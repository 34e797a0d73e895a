# %% [markdown]
# # Where should a taxi company rent parking lots?
#
# After each ride, a taxi drives to the nearest of the company's parking lots, to wait for the next call. Every km of that is a cost, and so is every lot. Where should the lots be, and how many?
#
# **You will learn** to turn a business question into a number to minimise, to minimise it with your own K-means, to see where K-means falls short, and to choose K without fooling yourself.
#
# **50 points, about three hours.** Work from the top, and run each cell with Shift+Enter. In a task's cell, delete the line `raise NotImplementedError()` and write your code in its place. In a question's cell, double-click and replace `YOUR ANSWER HERE` with your words. Add cells wherever you like.
#
# The `check` cell after a task shows ✓ for right, ✗ for wrong, or ○ for not attempted. *Run All* stops at the first ○ or ✗: if the page jumps to the end, scroll back up to find it. The grader repeats the checks of your functions on other numbers. Results are judged from your own split and your own lots, so they need not match a classmate's. The grader stops any cell that runs too long, usually after a minute.
#
# **To submit,** restart the kernel and run all cells (from the *Kernel* menu, or Colab's *Runtime*), save, and hand in this file, `taxi.ipynb`, in the way that your course asks.

# %% locked="setup"
import altair as alt
import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans

from kmeans_lab import KMeansStepper, charts, check, check_result, datasets
from kmeans_lab import closest_centroid_index, squared_distances, trace_kmeans
from kmeans_lab.checks.unanswered import mark_unanswered_tasks

mark_unanswered_tasks()

# %% [markdown]
# ## Background
#
# *Clustering* sorts data into groups, or *clusters*, when nobody has told us what the groups are. We do it to infer something about a member from its group, as when a shop suggests what similar customers bought, or to treat the groups differently, as when each district gets its own lot.
#
# There is no one right grouping. Each algorithm has its own idea of a group, and they disagree. Below, beside K-means, Ward's method keeps merging the two groups that are most alike, and DBSCAN follows chains of close neighbours. You will need only K-means.

# %%
moons = datasets.example("moons").points
methods = {
    "K-means": KMeans(2, random_state=0),
    "Ward's merging": AgglomerativeClustering(2),
    "DBSCAN": DBSCAN(eps=0.2, min_samples=3),
}
groupings = pd.concat(
    pd.DataFrame(moons, columns=["x", "y"]).assign(method=name, group=method.fit_predict(moons))
    for name, method in methods.items()
)
alt.Chart(groupings, width=200, height=120).mark_circle().encode(
    x="x", y="y", color=alt.Color("group:N", legend=None), column=alt.Column("method", title=None)
)

# %% [markdown]
# K-means describes each group by one point, its *centroid*, and begins with K of them, its *start*. **Assign** each point to its nearest centroid, whose index becomes the point's *label*. **Update** each centroid to the mean of its points. One assignment and the update after it make one **iteration**, which K-means repeats.
#
# Write $\|x - y\|$ for the straight-line, or *Euclidean*, distance between two points. K-means tries to minimise the sum of the squared distances from the points of each group $S_i$ to its centroid $\mu_i$:
#
# $$\sum_{i=1}^{K} \sum_{x \in S_i} \|x - \mu_i\|^2 .$$
#
# Neither half of an iteration can raise this sum, so the labels eventually stop changing.
#
# *If you are curious:* this also keeps a group's members close to one another. With $|S_i|$ for the number of points in a group, the sum equals $\sum_{i=1}^{K} \frac{1}{2|S_i|} \sum_{x, y \in S_i} \|x - y\|^2$. To see why, write $x - y$ as $(x - \mu_i) - (y - \mu_i)$ and expand the square.
#
# ## The data
#
# We follow the usual workflow: inspect the data, define the problem, choose a model, learn, evaluate.
#
# {{ rides_story }} Each row is a *drop-off*, the place where a ride ended. Its two numbers are km east and km north on the *UTM* grid (Universal Transverse Mercator), a flat map grid that surveyors use. Unlike degrees of longitude and latitude, its units are equally long in both directions, so distances come out in km.

# %% locked="data"
RIDES_FILE = "@RIDES_FILE@"
rides_df = datasets.taxi_rides(RIDES_FILE)
BASEMAP = datasets.basemap_for(rides_df)
rides = rides_df.to_numpy()
print(rides.shape)
charts.points(rides_df, basemap=BASEMAP)

# %% [markdown]
# ## The problem
#
# Call the lots $c_1, \dots, c_K$. In machine learning, the **risk** of a decision is what it loses on average; the word has nothing to do with danger. Our risk $R$ is the distance from a random drop-off $X$ to its nearest lot, averaged over all the rides that could ever happen. That average is the *expectation*, written $\mathbb{E}$.
#
# We cannot see all those rides, so we estimate $R$ by the **empirical risk** $\hat R$: the mean over the $N$ rides $x_1, \dots, x_N$ that we do have. It can also be written cluster by cluster, where $S_i$ holds the rides that are nearest to lot $i$:
#
# $$R = \mathbb{E}\left[\min_i \|X - c_i\|\right], \qquad \hat R = \frac{1}{N} \sum_{j=1}^{N} \min_i \|x_j - c_i\| = \frac{1}{N} \sum_{i=1}^{K} \sum_{x \in S_i} \|x - c_i\| .$$
#
# Each lot serves a cluster of rides, so K-means is a natural model to try.
#
# ## Training rides and test rides
#
# We place, or *fit*, the lots using 80% of the rides, the *training* rides. We keep the other 20%, the *test* rides, to measure how the lots do on rides that they have never seen.
#
# You will write five functions. Each has two checks, one for ordinary inputs and one for edge cases, such as ties or empty clusters, and the same three rules hold for all:
#
# - Points and centroids are NumPy arrays of floats or integers, with any number of rows and columns. Leave them unchanged.
# - Never round a distance or a cost, since data can be very small or very large.
# - Write the arithmetic yourself, with NumPy, pandas, SciPy's `cdist`, `squared_distances(z, centroids)`, which takes one point, and your own earlier functions. A function earns nothing if it calls a library's K-means, such as scikit-learn's `KMeans`, or `kmeans_lab`'s `trace_kmeans`, stepper or other internals. Compare with those outside your function.
#
# A library's nearest-neighbour search is allowed, and so are `kmeans_lab`'s `closest_centroid_index`, `explain_assignment` and `explain_update`.
#
# **Task (3 points).** Write `split_indices`. Shuffle the row numbers 0 to `n` − 1, and cut them into one array per entry of `fractions`. That list can have any length, and adds up to 1. You may assume that each part gets at least one row. Every row is in exactly one part. Sizes may round either way, and the last part may take the remainder. For example, `n = 10` and `fractions = [0.8, 0.2]` give a list of two arrays, with 8 and 2 row numbers.
#
# A *seed* is a number that makes random choices repeatable. The same `seed`, 0 included, must always give the same split, and another seed another.
#
# `np.random.default_rng(seed)` and `np.random.RandomState(seed)` both make a seeded random generator. Their `.permutation(n)` gives the shuffled numbers.

# %% function="split_indices" points=[2, 1]
from kmeans_lab.instructor.reference import split_indices

# %% [markdown]
# The next cell sets placeholders: unshuffled splits and ten arbitrary lots. Your answers will replace them, so if you run it again, run your answers again too. If one task defeats you, the later ones still have something to work with.

# %%
in_order, cuts = np.arange(len(rides)), [len(rides) * 3 // 5, len(rides) * 4 // 5]
train_rows, test_rows = np.split(in_order, cuts[1:])
fit_rows, validation_rows, final_rows = np.split(in_order, cuts)  # For Exercise 4.5.
start = lots = rides[:10]

# %% [markdown]
# **Task (1 point).** Split the row numbers of `rides` into `train_rows` (80%) and `test_rows` (20%), with any seed.

# %% answer="two_way_split"
### BEGIN SOLUTION
train_rows, test_rows = split_indices(len(rides), [0.8, 0.2], seed=0)
### END SOLUTION

# %% test="test_two_way_split" points=1
check_result("two-way split", RIDES_FILE, train_rows=train_rows, test_rows=test_rows)

# %% [markdown]
# The next cell picks out those rows. Run it again whenever you change your split.

# %%
train, test = rides[train_rows], rides[test_rows]
train.shape, test.shape

# %% [markdown]
# ## All rows at once
#
# A Python loop over tens of thousands of rows, repeated for dozens of iterations, takes minutes. `cdist` gives every distance in one call, with a row per point and a column per centroid. Along an axis, `min` then gives the smallest distance, and `argmin` gives its index. A loop over the K clusters is fine.

# %%
cdist(train[:4], train[-3:])  # 4 points, 3 centroids

# %% [markdown]
# ## Exercise 4.1: ten lots
#
# **Task (8 points).** Write `run_kmeans`. Begin with `initial_centroids`, then assign and update in turn until an assignment changes no label, *however many iterations that takes*. Set no limit on iterations, and do not stop just because the centroids move very little. Return the final `(centroids, labels)`: float centroids of shape (K, d) for points with d columns, even if the start holds integers, and one label per point.
#
# A point that is equally near two centroids goes to the lower index, and a point that appears twice counts twice. A cluster with no points keeps the centroid that it had in the iteration before. K may be 1.
#
# `points[labels == k]` selects the points of cluster `k`, and `np.array_equal(a, b)` tells whether two arrays are the same.

# %% function="run_kmeans" points=[5, 3]
from kmeans_lab.instructor.reference import run_kmeans

# %% [markdown]
# **Task (3 points).** Set `start` to 10 distinct rows of `train`, drawn at random with a fixed seed. A generator's `.choice(n, size=10, replace=False)` draws distinct row numbers. Run your K-means on `train` from there, and call the final centroids `lots`, of shape (10, 2).

# %% answer="lots"
### BEGIN SOLUTION
start = train[np.random.default_rng(0).choice(len(train), size=10, replace=False)]
lots, labels = run_kmeans(train, start)
### END SOLUTION

# %% test="test_lots" points=3
check_result("lots", RIDES_FILE, lots=lots, train_rows=train_rows, test_rows=test_rows)

# %% [markdown]
# Here is the run from your start, at iterations 1, 2, 4, 8, … and the last. Most of the work is done early.

# %%
training_rides = rides_df.iloc[train_rows]
charts.step_grid(trace_kmeans(training_rides, init=start), basemap=BASEMAP)

# %% [markdown]
# And here it is in the *stepper*, where **Next** shows each assignment and each update. Step through it, and watch the lots settle.

# %%
KMeansStepper(training_rides, init=start, basemap=BASEMAP)

# %% [markdown]
# **Task (3 points).** Write `mean_distance`, the empirical risk: the mean Euclidean distance from each point to its nearest centroid, as one number. Every row counts, also one that repeats or lies on a centroid.

# %% function="mean_distance" points=[2, 1]
from kmeans_lab.instructor.reference import mean_distance

# %% [markdown]
# **Task (1 point).** Set `train_risk` to the empirical risk of your `lots` on `train`, in km, unrounded.

# %% answer="train_risk"
train_risk = None
### BEGIN SOLUTION
train_risk = mean_distance(train, lots)
### END SOLUTION
train_risk

# %% test="test_train_risk" points=1
check_result(
    "train risk",
    RIDES_FILE,
    train_risk=train_risk,
    lots=lots,
    train_rows=train_rows,
    test_rows=test_rows,
)

# %% [markdown]
# ## Exercise 4.2: how good are they?
#
# **Task (1 point).** Set `test_risk` to the empirical risk of the same `lots` on `test`, in km, unrounded. The lots are built before the test rides happen, so do not fit again.

# %% answer="test_risk"
test_risk = None
### BEGIN SOLUTION
test_risk = mean_distance(test, lots)
### END SOLUTION
test_risk

# %% test="test_test_risk" points=1
check_result(
    "test risk",
    RIDES_FILE,
    test_risk=test_risk,
    lots=lots,
    train_rows=train_rows,
    test_rows=test_rows,
)

# %% [markdown]
# **Question (2 points).** Even on the training rides, these are probably not the ten lots with the lowest risk. Give two separate reasons, and say for each how it leads to worse lots.

# %% [markdown] answer="two_reasons" points=2
# First, K-means stops at a local minimum that depends on its start, so other lots may have a lower sum of squares. Second, it minimises squared distance while our risk is plain distance. The mean is the best centre only for the square, which gives far-off rides too much pull.
#
# **Marking guide.** 1 point: a local minimum, or dependence on the start. 1 point: squared against plain distance. No credit for "K should be larger" (K is fixed), for overfitting (the question is about the training rides), or for streets not being straight (the risk is defined by straight lines).

# %% [markdown]
# **Question (2 points).** Suggest a remedy for each reason, and say why it helps. The points are for the why, and a name alone earns none. For one of them, work out an example: rides end at 1, 2, 3, 4 and 20 km along one road. Where would K-means put a single lot, where would you, and how far do the taxis drive in each case?

# %% [markdown] answer="two_remedies" points=2
# Run from several different starts and keep the run with the lowest training risk: each start may reach another local minimum. And in the update step, move each lot to the geometric median of its rides, which is the place with the least summed plain distance. On the road, the far ride drags the mean to 6, for 28 km in all, while a lot at the median, 3, needs only 21 km.
#
# **Marking guide.** 1 point: restarts, or a better start such as k-means++, with the choice made on training rides. 1 point: an update that minimises plain distance, such as the geometric median, with the reason: 21 km at 3 against 28 km at 6. Half for "the median" of each column. No credit for the name of the stretch task alone, for more iterations, for restarts with one seed, or for choosing by the test risk.

# %% [markdown]
# ## Exercise 4.3: lots cost money
#
# More lots always shorten the drives, so distance alone cannot choose K. Money can. A lot costs {{ PRICES.lot_cost }} dollars a month. There are {{ PRICES.rides_per_month }} rides a month, whatever the size of our sample, and each km driven to a lot costs {{ PRICES.cost_per_km }} dollars.

# %% locked="prices"
PRICES = {"lot_cost": 10_000, "rides_per_month": 100_000, "cost_per_km": 3}

# %% [markdown]
# **Question (2 points).** The risk is now the expected monthly cost, in dollars. Write a formula for it, and one for its empirical version over $N$ rides. Put in the prices, and multiply out the constants. Plain text will do, as in `mean of ...`.

# %% [markdown] answer="cost_formula" points=2
# Each lot costs {{ PRICES.lot_cost }} dollars. A km of mean distance costs {{ PRICES.rides_per_month }} × {{ PRICES.cost_per_km }} = {{ PRICES.rides_per_month * PRICES.cost_per_km }} dollars. So the risk is
#
# $$R = {{ "%.10g" % PRICES.lot_cost }} K + {{ "%.10g" % (PRICES.rides_per_month * PRICES.cost_per_km) }} \cdot \mathbb{E}\left[\min_i \|X - c_i\|\right] ,$$
#
# and the empirical risk has $\frac{1}{N} \sum_{j=1}^{N} \min_i \|x_j - c_i\|$ in place of the expectation.
#
# **Marking guide.** 1 point: both terms, with the right constants in one unit. 1 point: an expectation in the risk and a mean over rides in the empirical risk, of the unsquared distance to the nearest lot. A sum over clusters is as good.

# %% [markdown]
# **Task (3 points).** Write `monthly_cost`, in dollars, for any prices: use its parameters, not `PRICES`. `points` are the rides and `centroids` are the lots. `lot_cost` is per lot per month, and every lot is paid for, used or not.

# %% function="monthly_cost" points=[2, 1]
from kmeans_lab.instructor.reference import monthly_cost

# %% [markdown]
# ## Exercise 4.4: how many lots?
#
# K is a *hyper-parameter*: the algorithm does not learn it, and we must choose it beforehand. Trial and error tries a value, looks, and guesses again. A *grid search* tries every value in a list and keeps the best. It costs more runs, but it can be repeated and misses nothing on the list.
#
# From here on, use scikit-learn: `KMeans(n_clusters=k, random_state=0).fit(points).cluster_centers_` gives the lots. `random_state` is its seed. Leave its other settings alone, so that it runs until the lots have settled. Your costs need not lie on a perfectly smooth curve.
#
# **Task (4 points).** For each K from 1 to 25, fit lots to `train`. Keep them in the dictionary `lots_by_k`, and their monthly cost on `train`, in dollars, in `cost_by_k`. The keys of both are K. `monthly_cost(points, centroids, **PRICES)` passes all three prices at once.

# %% answer="search"
lots_by_k = {}
cost_by_k = {}
### BEGIN SOLUTION
for k in range(1, 26):
    lots_by_k[k] = KMeans(n_clusters=k, random_state=0).fit(train).cluster_centers_
    cost_by_k[k] = monthly_cost(train, lots_by_k[k], **PRICES)
### END SOLUTION

# %% test="test_search" points=4
check_result(
    "search",
    RIDES_FILE,
    lots_by_k=lots_by_k,
    cost_by_k=cost_by_k,
    train_rows=train_rows,
    test_rows=test_rows,
)

# %% [markdown]
# **Task (2 points).** Make your own Altair chart, `cost_chart`, with K across and the monthly cost up. It has three curves: the cost of the lots, the cost of the rides, and the total. All three are in dollars. Do not use `kmeans_lab.charts` for this one. The variables `rides` and `lots` still hold your data, so give new variables other names, such as `ride_costs`.
#
# Altair draws a line per colour from a *long* table, which has one row for each point of each line. Given a DataFrame with one column per line, `.melt("K")` makes one, with the columns `K`, `variable` and `value`.

# %% answer="cost_chart"
cost_chart = None
### BEGIN SOLUTION
costs = pd.DataFrame({"K": list(cost_by_k), "total": list(cost_by_k.values())})
costs["lots"] = PRICES["lot_cost"] * costs["K"]
costs["rides"] = costs["total"] - costs["lots"]
long_costs = costs.melt("K", var_name="cost of", value_name="dollars")
cost_chart = alt.Chart(long_costs).mark_line(point=True).encode(x="K", y="dollars", color="cost of")
### END SOLUTION
cost_chart

# %% test="test_cost_chart" points=2
check_result("cost chart", cost_chart=cost_chart, cost_by_k=cost_by_k)

# %% [markdown]
# **Task (2 points).** Set `best_k` to the K with the lowest cost, and `best_lots` to the lots that you kept for it. `min(d, key=d.get)` gives the key of a dictionary's smallest value.

# %% answer="best_k"
best_k = None
best_lots = None
### BEGIN SOLUTION
best_k = min(cost_by_k, key=cost_by_k.get)
best_lots = lots_by_k[best_k]
### END SOLUTION
best_k

# %% test="test_best_k" points=2
check_result(
    "choice of K",
    RIDES_FILE,
    best_k=best_k,
    best_lots=best_lots,
    lots_by_k=lots_by_k,
    cost_by_k=cost_by_k,
)

# %% [markdown]
# **Task (2 points).** Set `test_cost` to the monthly cost of `best_lots` on `test`, in dollars.

# %% answer="test_cost"
test_cost = None
### BEGIN SOLUTION
test_cost = monthly_cost(test, best_lots, **PRICES)
### END SOLUTION
test_cost

# %% test="test_test_cost" points=2
check_result(
    "test cost",
    RIDES_FILE,
    test_cost=test_cost,
    best_lots=best_lots,
    train_rows=train_rows,
    test_rows=test_rows,
)

# %% [markdown]
# ## Exercise 4.5: a validation set
#
# We chose K by the cost on the very rides that placed the lots, and that cost is *optimistic*: it tends to be lower than the cost on new rides. Next month's rides will end somewhere else.
#
# Choosing K on the test set would spoil the one honest measurement that we have. So we use three sets: one to *fit* the lots, one to *validate*, that is, to choose K, and one for a *final* test.
#
# **Task (1 point).** Split the row numbers of all the `rides` afresh: `fit_rows` (60%), `validation_rows` (20%) and `final_rows` (20%). Any seed will do, the same one included: nothing has been chosen by the test rides so far.

# %% answer="three_way_split"
### BEGIN SOLUTION
fit_rows, validation_rows, final_rows = split_indices(len(rides), [0.6, 0.2, 0.2], seed=0)
### END SOLUTION

# %% test="test_three_way_split" points=1
check_result(
    "three-way split",
    RIDES_FILE,
    fit_rows=fit_rows,
    validation_rows=validation_rows,
    final_rows=final_rows,
)

# %% [markdown]
# **Task (3 points).** Search K from 1 to 25 again. Fit the lots to `rides[fit_rows]` and keep them in `fitted_lots_by_k`. Keep their monthly cost on `rides[validation_rows]`, in dollars, in `validation_cost_by_k`.

# %% answer="validated_search"
fitted_lots_by_k = {}
validation_cost_by_k = {}
### BEGIN SOLUTION
fit, validation = rides[fit_rows], rides[validation_rows]
for k in range(1, 26):
    fitted_lots_by_k[k] = KMeans(n_clusters=k, random_state=0).fit(fit).cluster_centers_
    validation_cost_by_k[k] = monthly_cost(validation, fitted_lots_by_k[k], **PRICES)
### END SOLUTION

# %% test="test_validated_search" points=3
check_result(
    "validated search",
    RIDES_FILE,
    fitted_lots_by_k=fitted_lots_by_k,
    validation_cost_by_k=validation_cost_by_k,
    fit_rows=fit_rows,
    validation_rows=validation_rows,
    final_rows=final_rows,
)

# %% [markdown]
# **Task (2 points).** Set `validated_k` to the K with the lowest validation cost, and `validated_lots` to the lots that you kept for it. Set `final_cost` to their monthly cost on `rides[final_rows]`, in dollars.

# %% answer="validated_k"
validated_k = validated_lots = final_cost = None
### BEGIN SOLUTION
validated_k = min(validation_cost_by_k, key=validation_cost_by_k.get)
validated_lots = fitted_lots_by_k[validated_k]
final_cost = monthly_cost(rides[final_rows], validated_lots, **PRICES)
### END SOLUTION
validated_k, final_cost

# %% test="test_validated_k" points=1
check_result(
    "validated choice",
    RIDES_FILE,
    validated_k=validated_k,
    validated_lots=validated_lots,
    fitted_lots_by_k=fitted_lots_by_k,
    validation_cost_by_k=validation_cost_by_k,
)

# %% test="test_final_cost" points=1
check_result(
    "final cost",
    RIDES_FILE,
    final_cost=final_cost,
    validated_lots=validated_lots,
    fit_rows=fit_rows,
    validation_rows=validation_rows,
    final_rows=final_rows,
)

# %% [markdown]
# **Question (3 points).** Compare your K and test cost with those of Exercise 4.4. Did the result change much? Explain why, bearing in mind that the lots are now fitted to 60% of the rides, and describe a situation in which the validation set would matter more.

# %% [markdown] answer="did_it_change" points=3
# Hardly. K is the same or a near neighbour, and the test costs are within about 1%. With tens of thousands of rides and at most 25 lots, each lot is the mean of thousands of rides, so there is almost nothing to overfit and the training cost is already a good estimate. The curve is flat near its minimum, so a small change in K comes from the random start and costs little. Validation would matter with few rides or very many lots, where each lot can sit on the rides that placed it.
#
# **Marking guide.** 1 point: a comparison that matches the student's own numbers. 1 point: many rides for few parameters, so little overfitting. 1 point: few rides, or K near the number of rides. A different K is fine if it is put down to the flat curve or to local minima.

# %% [markdown]
# ## Try your remedies
#
# This part is optional, and has no points. If you would like to try a remedy from Exercise 4.2, compute ten new lots with it in a new cell, and pass them to `compare_with_lots`. A few metres may look like little, but each one is driven {{ PRICES.rides_per_month }} times a month.


# %% locked="remedies"
def compare_with_lots(new_lots):
    for name, points in (("Training", train), ("Test", test)):
        before, after = mean_distance(points, lots), mean_distance(points, new_lots)
        print(f"{name} risk: {before:.3f} km with `lots`, {after:.3f} km with the new lots")


# %% [markdown]
# ## A stretch: the geometric median
#
# The *geometric median* of the points $x_j$ is the place $m$ for which $\sum_j \|x_j - m\|$ is least. No formula gives it directly. Weiszfeld's method begins with a guess for $m$, the mean, and improves it again and again with a weighted mean, in which near points weigh more:
#
# $$m \leftarrow \frac{\sum_j w_j x_j}{\sum_j w_j}, \qquad w_j = \frac{1}{\|x_j - m\|} .$$
#
# **Stretch task (2 points).** These points are part of the total, but nothing else depends on them. Write `geometric_median`, which returns one point, of shape (d,). Its summed distance must be within 0.1% of the least possible, on data as small as a millionth or as large as a million. Repeated points count each time. Here you may limit the number of repetitions, and a thousand are enough. `np.average(points, axis=0, weights=...)` gives a weighted mean.
#
# Beware of dividing by zero: $m$ can land on a data point, and that point may or may not be the best place. One way out is to leave such points out of that weighted mean, to stop if none is left, and to remember the best $m$ that you have seen.

# %% function="geometric_median" points=[1, 1]
from kmeans_lab.instructor.reference import geometric_median
