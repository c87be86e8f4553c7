"""The sample of rows on which a fit looks for clusters."""

import numpy as np

from docclust._base.types import Array

# The sample for k clusters has k times this many nonzeros, from _MIN_NNZ to MAX_NNZ.
_NNZ_PER_CLUSTER = 30_000
_MIN_NNZ = 480_000
MAX_NNZ = 2_400_000
# It also has at least this many documents for each cluster, and _MIN_DOCUMENTS in all.
_DOCUMENTS_PER_CLUSTER = 20
_MIN_DOCUMENTS = 2_000
# To read a row costs as much as this many nonzeros.
_ROW_COST = 8


def sample_size(n_rows: int, nnz: float, nnz_budget: float, min_rows: int) -> int:
    """Return how many rows of a matrix with `nnz` nonzeros can be read for the budget."""
    return max(int(nnz_budget / (nnz / max(n_rows, 1) + _ROW_COST)), min_rows)


def min_documents(n_clusters: int) -> int:
    return max(_DOCUMENTS_PER_CLUSTER * n_clusters, _MIN_DOCUMENTS)


def draw(docs: Array, size: int, rng: "np.random.Generator") -> Array:
    """Return a uniform sample of `docs`, ascending; all of them if they are too few."""
    return docs if size >= len(docs) else np.sort(rng.choice(docs, size, replace=False))


def sample_documents(docs: Array, row_nnz: float, k: int, rng: "np.random.Generator") -> Array:
    """Return as many of `docs` as are needed to find k clusters, ascending. `row_nnz` is their mean."""
    nnz_budget = min(max(_NNZ_PER_CLUSTER * k, _MIN_NNZ), MAX_NNZ)
    size = sample_size(1, row_nnz, nnz_budget, min_documents(k))
    return docs if 1.2 * size >= len(docs) else draw(docs, size, rng)
