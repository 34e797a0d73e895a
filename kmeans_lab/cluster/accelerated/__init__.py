"""Faster implementations of the arithmetic in by_hand.py, with the same results.

Nothing here is needed to understand K-means. `Partition` combines five optimizations:

- duplicates.py: identical points, such as a photo's pixels, are processed once.
- direct_search.py: distances are estimated in float32, and only near ties are recomputed.
- bounded_search.py: a point is skipped until the centroids have moved enough to change its label.
- tiled_search.py: in a plane, neighbouring points far from any boundary are labelled together.
- running_totals.py: the sums are updated from only the points that change cluster.
"""

from kmeans_lab.cluster.accelerated.direct_search import create_direct_search
from kmeans_lab.cluster.accelerated.partition import Partition

__all__ = ["Partition", "create_direct_search"]
