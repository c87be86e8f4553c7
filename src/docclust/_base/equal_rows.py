"""Exact duplicates among the rows of a matrix."""

import numpy as np

from docclust._base.matrix import row_hashes, take_rows, to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust._core.sparse.rows import Rows


def first_equal_rows(rows: Rows, runner: Runner) -> Positions:
    """Return, for each row, the position of the first row that equals it, which may be its own."""
    _, firsts, inverse = np.unique(row_hashes(rows, runner), return_index=True, return_inverse=True)
    originals = firsts[inverse]
    copies = np.flatnonzero(originals != np.arange(rows.n_rows))
    if len(copies):
        # A row whose hash collides with that of a different row stands alone.
        expected = to_matrix(take_rows(rows, originals[copies], runner))
        differences = to_matrix(take_rows(rows, copies, runner)) != expected
        collisions = copies[differences.sum(axis=1) > 0]
        originals[collisions] = collisions
    return originals
