"""The products with X and with X^T X that a randomised SVD needs. Neither copies X."""

import numpy as np

from docclust._base.matrix import to_matrix
from docclust._base.padded import LANES, PaddedMatrix, aligned_zeros, sparse_product
from docclust._base.threads import BLOCK_ENTRIES, Runner, blocks
from docclust._base.types import Floats
from docclust._core.sparse.rows import Rows
from docclust._core.topics.gram_product import add_gram_product

# The most columns of the operand that are multiplied at once, so that they and their result stay in cache.
PANEL_WIDTH = 8 * LANES
# A shard has a result of its own, which costs little beside this many non-zeros for each column of X.
SHARD_NNZ_PER_COLUMN = 64
# The non-zeros between two checks for Ctrl-C.
BLOCK_NNZ = 1 << 20


def product(rows: Rows, matrix: PaddedMatrix, runner: Runner) -> Floats:
    """Return `X @ matrix`."""
    if rows.dense:
        return to_matrix(rows) @ matrix.values
    result = PaddedMatrix(rows.n_rows, matrix.n_columns)
    sparse_product(rows, matrix, runner, result)
    return result.values


class GramOperator:
    """Multiplies matrices of `n_columns` columns by X^T X.

    For a sparse X, each task is one shard of its rows and one panel of the operand's columns. The results of
    the shards are added in order, so the product does not depend on the number of threads.
    """

    def __init__(self, rows: Rows, n_columns: int, runner: Runner) -> None:
        self.rows, self.runner = rows, runner
        self._panels = [slice(first, first + PANEL_WIDTH) for first in range(0, n_columns, PANEL_WIDTH)]
        self._shards = blocks(rows.indptr, max(SHARD_NNZ_PER_COLUMN * rows.n_columns, BLOCK_ENTRIES))

    def apply(self, matrix: PaddedMatrix, out: PaddedMatrix) -> None:
        """Write `X.T @ X @ matrix` into `out`."""
        rows, runner = self.rows, self.runner
        if rows.dense:
            np.matmul(to_matrix(rows).T, product(rows, matrix, runner), out=out.values)
            return

        def multiply(task: tuple[slice, tuple[int, int]]) -> Floats:
            panel, (start, stop) = task
            operand = PaddedMatrix.from_array(matrix.buffer[:, panel]).buffer
            total = aligned_zeros(*operand.shape)
            for block in blocks(rows.indptr[start : stop + 1], BLOCK_NNZ):
                runner.check()
                add_gram_product(rows, operand, start + block[0], start + block[1], total)
            return total

        tasks = [(panel, shard) for panel in self._panels for shard in self._shards]
        # Tasks run in waves, so that each thread holds only one result at a time.
        wave_size = runner.n_threads if len(tasks) > 1 else 1
        out.buffer[:] = 0
        for first in range(0, len(tasks), wave_size):
            wave = tasks[first : first + wave_size]
            for (panel, _), total in zip(wave, runner.map(multiply, wave), strict=True):
                out.buffer[:, panel] += total
