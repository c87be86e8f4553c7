"""The cosines of all pairs of rows."""

from functools import partial

import numpy as np

from docclust._base.matrix import non_empty, unit_rows
from docclust._base.memory import require_memory
from docclust._base.threads import Runner
from docclust._base.types import Floats, Matrix
from docclust._base.validation import as_rows
from docclust._core.similarity.products import multiply_postings
from docclust.similarity.products import Products, query_blocks


def cosine_similarity(X: Matrix, Y: Matrix = None, *, n_threads: int | None = None) -> Floats:
    """Return the cosine of every row of X with every row of Y.

    Parameters
    ----------
    X : sparse matrix or array of shape (n, n_terms)
        Rows need not be normalised. An empty row has similarity 0 to every row, itself included.
    Y : sparse matrix or array of shape (m, n_terms), optional
        X itself by default.
    n_threads : int, optional
        For sparse input; two dense matrices go to BLAS, which has its own threads.

    Returns
    -------
    float32 array of shape (n, m)
        A cosine within 1e-6 of 1 is given as 1. Time and memory are O(n m); `nearest_neighbors` keeps only
        the best of each row.

    Examples
    --------
    >>> cosine_similarity([[2, 0], [1, 1], [0, 0]], [[1, 0]]).round(2).ravel()
    array([1.  , 0.71, 0.  ], dtype=float32)
    """
    with Runner(n_threads) as runner:
        products = unit_products(X, Y, runner)
        n, m = products.queries.n_rows, products.targets.n_rows
        require_memory(
            4 * n * m,
            f"The similarities of {n:,} by {m:,} rows",
            "nearest_neighbors(X, Y, n_neighbors=10) keeps only the best of each row.",
        )
        result = np.zeros((n, m), np.float32)
        if index := products.postings_index():
            multiply = partial(multiply_postings, index, products.queries)
            runner.map(lambda block: multiply(block.start, block.stop, result), query_blocks(n))
        elif Y is None:
            products.fill_symmetric(result)
        else:
            products.fill(np.zeros(n, np.int64), np.arange(n, dtype=np.int64) * m, result.reshape(-1))
        if Y is None:
            docs = non_empty(products.queries)
            result[docs, docs] = 1  # which rounding misses in a very long row
    return result


def unit_products(X: Matrix, Y: Matrix, runner: Runner) -> Products:
    """Validate two matrices, or X alone, and scale their rows to length 1."""
    queries = unit_rows(as_rows(X, runner, allow_empty=True), runner)
    targets = queries if Y is None else unit_rows(as_rows(Y, runner, "Y", allow_empty=True), runner)
    if queries.n_columns != targets.n_columns:
        raise ValueError(
            f"X has {queries.n_columns} columns and Y has {targets.n_columns}; make both with one vectorizer."
        )
    return Products(queries, targets, runner)
