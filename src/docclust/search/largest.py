"""Sparse matrices of positive values, cut down to each row's largest entries. Rows come out unsorted."""

import numpy as np

from docclust._base.matrix import offsets_of, with_values
from docclust._base.sums import row_totals
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.ranking import Accumulator, keep_largest
from docclust._core.rows import Rows

# Multiply-adds in one block of a product.
_BLOCK_WORK = 1 << 22


def largest(rows: Rows, limit: int, runner: Runner) -> Rows:
    offsets = offsets_of(np.minimum(np.diff(rows.offsets), limit))
    values, terms = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32)
    runner.over(rows.offsets, lambda start, stop: keep_largest(rows, offsets, start, stop, values, terms))
    return Rows(values, terms, offsets, rows.n_terms)


def largest_of_product(left: Rows, right: Rows, limit: int, runner: Runner) -> Rows:
    """`largest(left @ right)`, without ever holding more than a row of the product."""
    shape = left.n_rows, min(limit, right.n_terms)
    values, terms = np.empty(shape, np.float32), np.empty(shape, np.int32)
    lists, biases = np.arange(right.n_rows, dtype=np.int32), np.zeros(right.n_terms, np.float32)

    def multiply(start: int, stop: int) -> None:
        Accumulator(right, biases).best(left, lists, start, stop, False, values[start:], terms[start:])

    work = row_totals(left, np.diff(right.offsets)[left.terms]).astype(np.int64) + shape[1]
    runner.over(offsets_of(work), multiply, max(_BLOCK_WORK, right.n_terms))
    found = terms >= 0
    return Rows(values[found], terms[found], offsets_of(found.sum(axis=1)), right.n_terms)


def scaled_terms(rows: Rows, factors: Array) -> Rows:
    """Each column of sparse rows times its factor."""
    return with_values(rows, rows.values * factors.astype(np.float32)[rows.terms])
