"""Products of sparse matrices of positive values, cut to each row's largest entries, in no order."""

import numpy as np

from docclust._base.matrix import offsets_of, row_nnz
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._core.search.ranking import Accumulator
from docclust._core.sparse.rows import Rows

# Multiply-adds in one block of a product.
_BLOCK_WORK = 1 << 22


def largest_of_product(left: Rows, right: Rows, limit: int, runner: Runner) -> Rows:
    """`top_entries(left @ right)`, without ever holding more than a row of the product."""
    shape = left.n_rows, min(limit, right.n_columns)
    values, terms = np.empty(shape, np.float32), np.empty(shape, np.int32)
    lists, biases = np.arange(right.n_rows, dtype=np.int32), np.zeros(right.n_columns, np.float32)

    def multiply(start: int, stop: int) -> None:
        Accumulator(right, biases).best(left, lists, start, stop, False, values[start:], terms[start:])

    work = row_sums(left, row_nnz(right)[left.indices]).astype(np.int64) + shape[1]
    runner.over(offsets_of(work), multiply, max(_BLOCK_WORK, right.n_columns))
    found = terms >= 0
    return Rows(values[found], terms[found], offsets_of(found.sum(axis=1)), right.n_columns)
