"""Picks the route of an agglomeration, and turns its closeness into heights."""

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.rows import Rows
from docclust.hierarchy.merges import Merges
from docclust.hierarchy.pair_matrix import Triangle, merge_triangle


def merge_rows(rows: Rows, method: str, runner: Runner) -> Array:
    """SciPy's linkage matrix for rows of length 1."""
    merges = Merges(rows.n_rows, method)
    merge_triangle(Triangle.of_products(rows, runner), merges, runner)
    matrix = merges.linkage_matrix()
    distances = np.maximum(1 - matrix[:, 2], 0)
    matrix[:, 2] = np.sqrt(2 * distances) if method == "ward" else distances
    return matrix
