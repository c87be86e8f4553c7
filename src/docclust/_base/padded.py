"""Dense float32 matrices whose rows are padded to whole SIMD vectors, as the kernels read them."""

from collections.abc import Callable
from typing import Self

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats
from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.sums import add_to_lanes
from docclust._core.sparse.table_product import multiply

# The floats in one SIMD vector.
LANES = 8
# The multiply-adds in one block of a product with sparse rows.
BLOCK_CELLS = 1 << 22
# The values in one block of an elementwise operation.
_ELEMENTWISE_BLOCK = 1 << 19
# The fixed cost of a sparse row, in non-zeros.
_ROW_OVERHEAD = 4
# The fixed cost of a non-zero, in multiply-adds.
_NONZERO_OVERHEAD = 16
_CACHE_LINE_BYTES = 64
_ADVICE = "Ask for fewer clusters, or keep fewer terms with min_df or max_features."


def padded_width(n_clusters: int) -> int:
    """Round up to a whole number of SIMD vectors."""
    return -(-n_clusters // LANES) * LANES


def aligned_zeros(n_terms: int, n_clusters: int) -> Floats:
    """Return zeros that start on a cache line, with a padded row for each term, and at least one row."""
    width = padded_width(n_clusters)
    size = max(n_terms, 1) * width
    require_memory(4 * size, f"A table of {n_terms:,} terms by {n_clusters:,} clusters", _ADVICE)
    memory = np.zeros(size + _CACHE_LINE_BYTES // 4, np.float32)
    address = memory.__array_interface__["data"][0]
    start = -address % _CACHE_LINE_BYTES // 4
    return memory[start : start + size].reshape(-1, width)


def term_major_sums(rows: Rows, labels: Array, n_clusters: int, *, unit: bool = False) -> Floats:
    """Return the clusters' sums as padded columns. With `unit`, each row is scaled to length 1 first."""
    sums = aligned_zeros(rows.n_columns, n_clusters)
    labels = labels.astype(np.int32, copy=False)
    for block in blocks(rows.indptr, 1 << 24):
        add_to_lanes(rows, labels, unit, *block, sums)
    return sums


def dense_cluster_sums(rows: Rows, labels: Array, n_clusters: int, *, unit: bool = False) -> Floats:
    """Return `term_major_sums` in shape (n_clusters, n_terms)."""
    return term_major_sums(rows, labels, n_clusters, unit=unit).T[:n_clusters]


class PaddedMatrix:
    """A matrix, at first of zeros, that both NumPy and the kernels can work on.

    Attributes
    ----------
    values : float32 array of shape (n_rows, n_columns)
        The matrix, for NumPy. It is a view of `buffer`, so write into it and never rebind it.
    buffer : float32 array
        The matrix with its padding, which is zero, for kernels. Whole-matrix methods work on it too, since
        NumPy is faster on contiguous memory.
    """

    def __init__(self, n_rows: int, n_columns: int) -> None:
        self.n_rows, self.n_columns = n_rows, n_columns
        self.buffer = aligned_zeros(n_rows, n_columns)
        self.values = self.buffer[:n_rows, :n_columns]

    @classmethod
    def from_array(cls, array: Array) -> Self:
        matrix = cls(*array.shape)
        matrix.values[:] = array
        return matrix

    @classmethod
    def from_columns(cls, columns: Rows) -> Self:
        """Return the transpose of sparse rows."""
        matrix = cls(columns.n_columns, columns.n_rows)
        matrix.as_center_table().fill(columns, 0, columns.n_rows)
        return matrix

    def as_center_table(self) -> Table:
        """Return the same memory as a table of terms by clusters."""
        return Table(self.buffer, self.n_rows, self.n_columns)

    def copy_from(self, other: "PaddedMatrix") -> None:
        self.buffer[:] = other.buffer

    def fill_uniform(self, rng: "np.random.Generator") -> None:
        """Draw every value from [0, 1)."""
        rng.random(dtype=np.float32, out=self.buffer)
        self.buffer[:, self.n_columns :] = 0

    def normalize_rows(self) -> None:
        """Scale each row to a sum of 1."""
        self.buffer /= self.buffer.sum(axis=1, keepdims=True)

    def apply_elementwise(
        self, function: Callable[[slice, Floats, Floats], None], column_values: Array, runner: Runner
    ) -> None:
        """Call `function(rows, block, column_values)`, which changes `block` in place, on blocks of rows.

        The function may broadcast along either axis, but must not reduce, since it also sees the padding.
        """
        width = self.buffer.shape[1]
        padded_values = np.ones(width, np.float32)
        padded_values[: self.n_columns] = column_values

        def apply(start: int, stop: int) -> None:
            function(slice(start, stop), self.buffer[start:stop], padded_values)
            self.buffer[start:stop, self.n_columns :] = 0

        runner.over(np.arange(self.n_rows + 1) * width, apply, _ELEMENTWISE_BLOCK)

    def row_sums(self) -> Array:
        return self.buffer.sum(axis=1, dtype=np.float64)

    def column_sums(self) -> Array:
        return self.buffer.sum(axis=0, dtype=np.float64)[: self.n_columns]

    def product_blocks(self, rows: Rows, n_passes: int = 1) -> list[tuple[int, int]]:
        """Cut sparse rows into ranges that take about equal time to multiply by this matrix."""
        nnz_per_block = BLOCK_CELLS / ((self.buffer.shape[1] + _NONZERO_OVERHEAD) * n_passes)
        return blocks(rows.indptr + _ROW_OVERHEAD * np.arange(rows.n_rows + 1), nnz_per_block)


def sparse_product(
    rows: Rows, matrix: PaddedMatrix, runner: Runner, out: PaddedMatrix, first_row: int = 0
) -> None:
    """Write `rows @ matrix[first_row : first_row + rows.n_columns]` into `out`."""

    def multiply_block(block: tuple[int, int]) -> None:
        start, stop = block
        multiply(rows, matrix.buffer[first_row:], start, stop, out.buffer[start:])

    runner.map(multiply_block, matrix.product_blocks(rows))
