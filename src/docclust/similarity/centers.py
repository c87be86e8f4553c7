"""The similarity of each row to the centre of its own cluster."""

import numpy as np

from docclust._base.labels import group_members
from docclust._base.sums import group_work
from docclust._base.threads import BLOCK_ENTRIES, Runner
from docclust._base.types import Array, Floats
from docclust._core.similarity.centers import center_similarities, own_products
from docclust._core.sparse.rows import Rows


def similarities_to_centers(weights: Rows, labels: Array, n_clusters: int, runner: Runner) -> Floats:
    """The cosine of each unit row with the sum of its cluster; 0 for -1."""
    members, bounds = group_members(labels, n_clusters)
    similarities = np.zeros(weights.n_rows, np.float32)
    runner.over(
        group_work(weights, members, bounds),
        lambda start, stop: center_similarities(weights, members, bounds, start, stop, similarities),
        max(BLOCK_ENTRIES, weights.n_columns),
    )
    return similarities


def paired_products(rows: Rows, centers: Rows, labels: Array, runner: Runner) -> Array:
    """Return the product of each row with the centre that its label names; 0 for -1."""
    members, bounds = group_members(labels, centers.n_rows)
    products = np.zeros(rows.n_rows)
    runner.over(
        group_work(rows, members, bounds),
        lambda start, stop: own_products(rows, centers, members, bounds, start, stop, products),
        max(BLOCK_ENTRIES, rows.n_columns),
    )
    return products
