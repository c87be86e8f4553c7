"""The similarity of each row to the centre of its own cluster."""

from functools import partial

import numpy as np

from docclust._base.sums import over_clusters
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.similarity.centers import center_similarities, own_products
from docclust._core.sparse.rows import Rows


def similarities_to_centers(weights: Rows, labels: Array, n_clusters: int, runner: Runner) -> Floats:
    """The cosine of each unit row with the sum of its cluster; 0 for -1."""
    similarities = np.zeros(weights.n_rows, np.float32)
    kernel = partial(center_similarities, weights, similarities_out=similarities)
    over_clusters(weights, labels, n_clusters, kernel, runner)
    return similarities


def paired_products(rows: Rows, centers: Rows, labels: Array, runner: Runner) -> Array:
    """Return the product of each row with the centre that its label names; 0 for -1."""
    products = np.zeros(rows.n_rows)
    kernel = partial(own_products, rows, centers, products_out=products)
    over_clusters(rows, labels, centers.n_rows, kernel, runner)
    return products
