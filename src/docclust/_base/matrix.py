"""Whole-matrix operations on validated rows."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse

from docclust._base.memory import require_columns
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix, Positions
from docclust._core.sparse import rows as kernels
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.sorting import sort_rows


def offsets_of(sizes: Array) -> Positions:
    """The running total of sizes, from 0."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.add.accumulate(sizes, dtype=np.int64, out=offsets[1:])
    return offsets


def as_contiguous(array: Array, dtype: type) -> Array:
    """The array as kernels read it: of this type, contiguous and aligned. It is copied only if need be."""
    array = np.ascontiguousarray(array, dtype)
    return array if array.flags.aligned else array.copy()


def row_nnz(rows: Rows) -> Positions:
    return rows.indptr[1:] - rows.indptr[:-1]


def dense_rows(array: Array) -> Rows:
    n_rows, n_columns = array.shape
    data = as_contiguous(array, np.float32).reshape(-1)
    indptr = np.arange(n_rows + 1, dtype=np.int64) * n_columns
    return Rows(data, np.arange(n_columns, dtype=np.int32), indptr, n_columns, dense=True)


def to_matrix(rows: Rows) -> Matrix:
    """A NumPy array or a `csr_array` on the same data, with int32 indices where they fit."""
    shape = (rows.n_rows, rows.n_columns)
    if rows.dense:
        return rows.data.reshape(shape)
    indptr = rows.indptr.astype(np.int32) if rows.indptr[-1] < 2**31 else rows.indptr
    return scipy.sparse.csr_array((rows.data, rows.indices, indptr), shape=shape)


def with_data(rows: Rows, data: Array) -> Rows:
    return Rows(data, rows.indices, rows.indptr, rows.n_columns, rows.dense)


def transposed(rows: Rows) -> Rows:
    """Terms by documents. Products with it add up in document order, with no table for each thread."""
    columns = to_matrix(rows).tocsc()
    docs = columns.indices.astype(np.int32, copy=False)
    return Rows(columns.data, docs, columns.indptr.astype(np.int64), rows.n_rows)


def widened(rows: Rows, n_columns: int) -> Rows:
    """Sparse rows with empty columns added."""
    return Rows(rows.data, rows.indices, rows.indptr, n_columns)


def squared_norms(rows: Rows) -> Array:
    squares = np.empty(rows.n_rows)
    kernels.measure(rows, squares)
    return squares


def unit_rows(rows: Rows, runner: Runner) -> Rows:
    """The rows scaled to length 1; empty ones stay empty."""
    data = np.empty_like(rows.data)
    runner.over(rows.indptr, lambda start, stop: kernels.normalize(rows, start, stop, data))
    return with_data(rows, data)


def non_empty(rows: Rows) -> Positions:
    """The positions of the rows that hold something."""
    return (kernels.any_entries(rows) if rows.dense else row_nnz(rows)).nonzero()[0]


def row_range(rows: Rows, start: int, stop: int) -> Rows:
    """Rows [start, stop), on the same data."""
    if rows.dense:
        return dense_rows(to_matrix(rows)[start:stop])
    indptr = rows.indptr[start : stop + 1]
    stored = slice(indptr[0], indptr[-1])
    return Rows(rows.data[stored], rows.indices[stored], indptr - indptr[0], rows.n_columns)


def stacked(parts: Sequence[Rows]) -> Rows:
    """Sparse rows in the same columns, one part under another."""
    return Rows(
        np.concatenate([part.data for part in parts]),
        np.concatenate([part.indices for part in parts]),
        offsets_of(np.concatenate([row_nnz(part) for part in parts])),
        parts[0].n_columns,
    )


def take_rows(rows: Rows, docs: Array, runner: Runner) -> Rows:
    if rows.dense:
        return dense_rows(to_matrix(rows)[docs])
    docs = np.ascontiguousarray(docs, np.int64)
    indptr = offsets_of(rows.indptr[docs + 1] - rows.indptr[docs])
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    runner.over(indptr, lambda start, stop: kernels.copy_rows(rows, docs, indptr, start, stop, data, indices))
    return Rows(data, indices, indptr, rows.n_columns)


def take_columns(rows: Rows, kept: Array, runner: Runner) -> Rows:
    """Sparse rows in which column `kept[i]` has become column i, and the others are gone."""
    new_ids: Labels = np.full(rows.n_columns, -1, np.int32)
    new_ids[kept] = np.arange(len(kept), dtype=np.int32)
    sizes = np.empty(rows.n_rows, np.int64)
    runner.over(rows.indptr, lambda start, stop: kernels.count_kept(rows, new_ids, start, stop, sizes))
    indptr = offsets_of(sizes)
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    runner.over(
        rows.indptr, lambda start, stop: kernels.renumber(rows, new_ids, indptr, start, stop, data, indices)
    )
    return Rows(data, indices, indptr, len(kept))


def top_entries(rows: Rows, limit: int, runner: Runner) -> Rows:
    """Each sparse row cut to its entries of largest magnitude; the lower term wins a tie."""
    sizes = row_nnz(rows)
    limit = min(limit, int(sizes.max(initial=1)))
    indptr = offsets_of(np.minimum(sizes, limit))
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    runner.over(
        rows.indptr,
        lambda start, stop: kernels.keep_largest(rows, limit, indptr, start, stop, data, indices),
    )
    return Rows(data, indices, indptr, rows.n_columns)


def sort_indices(rows: Rows, runner: Runner) -> None:
    """Put each row in term order, in place."""
    runner.over(
        rows.indptr,
        lambda start, stop: sort_rows(rows.indptr, rows.n_columns, start, stop, rows.data, rows.indices),
    )


def document_frequencies(rows: Rows, runner: Runner) -> Positions:
    """For each term, the number of rows that hold it."""

    def count(start: int, stop: int) -> Positions:
        frequencies = np.zeros(rows.n_columns, np.int64)
        kernels.count_terms(rows, start, stop, frequencies)
        return frequencies

    require_columns(rows.n_columns, 8)
    # Each block has counters of its own, so it must be long against the vocabulary.
    partial_counts = runner.over(rows.indptr, count, max(1 << 19, 16 * rows.n_columns))
    return (
        sum(partial_counts[1:], partial_counts[0]) if partial_counts else np.zeros(rows.n_columns, np.int64)
    )


def row_hashes(rows: Rows, runner: Runner) -> Array:
    """A 64-bit hash of each row, equal for equal rows."""
    hashes = np.empty(rows.n_rows, np.uint64)
    runner.over(rows.indptr, lambda start, stop: kernels.fingerprint(rows, start, stop, hashes))
    return hashes
