"""Turns users' matrices and labels into the forms that kernels trust."""

from collections.abc import Iterable, KeysView, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import as_contiguous, dense_rows, sort_indices, to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix
from docclust._core.sparse.rows import Rows, inspect

MAX_IDS = 2**31 - 1


def as_rows(X: Matrix, runner: Runner, name: str = "X", *, allow_empty: bool = False) -> Rows:
    """Validate a matrix. The result may share memory with it, so nothing may write to the result."""
    sparse = scipy.sparse.issparse(X)
    if not sparse:
        X = _as_array(X, name)
    _check_kind_and_shape(X, name, allow_empty)
    with np.errstate(over="ignore"):  # what overflows becomes infinity, and is reported as such
        rows = _sparse_rows(X, name) if sparse else dense_rows(X)
    unsorted, has_zeros = _inspect(rows, runner, name)
    if not sparse or not (unsorted or has_zeros):
        return rows
    rows = Rows(rows.data.copy(), rows.indices.copy(), rows.indptr, rows.n_columns)
    sort_indices(rows, runner)
    if not any(_inspect(rows, runner, name)):
        return rows
    matrix = to_matrix(Rows(rows.data, rows.indices, rows.indptr.copy(), rows.n_columns))
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return as_rows(matrix, runner, name, allow_empty=allow_empty)


def as_counts(X: Matrix, runner: Runner, name: str = "X", *, allow_empty: bool = False) -> Rows:
    """Like `as_rows`, for term counts: the result is sparse and has no negative value."""
    rows = as_rows(X, runner, name, allow_empty=allow_empty)
    if rows.data.min(initial=0) < 0:
        raise ValueError(f"Negative values in data: {name} must hold term counts, which are 0 or more.")
    return _sparse_rows(scipy.sparse.csr_array(to_matrix(rows)), name) if rows.dense else rows


def as_vectors(vectors: Matrix, n_documents: int, runner: Runner, width: int | None = None) -> Floats:
    """Validate embeddings, a matrix or a column of arrays, and return a copy with rows of length 1."""
    if scipy.sparse.issparse(vectors):
        raise TypeError("vectors must be a dense array of embeddings; pass a count matrix as documents.")
    rows = as_rows(vectors, runner, "vectors", allow_empty=n_documents == 0)
    if rows.n_rows != n_documents:
        raise ValueError(
            f"vectors has {rows.n_rows} rows, but there are {n_documents} documents; pass one for each."
        )
    if width not in (None, rows.n_columns):
        raise ValueError(
            f"vectors has {rows.n_columns} columns, but the fit had {width}; use the same encoder."
        )
    return to_matrix(unit_rows(rows, runner))


def as_labels(labels: Any, n_documents: int, name: str = "labels") -> Labels:
    """Validate one whole-number cluster id per document; -1 means no cluster."""
    array = np.asarray(labels)
    if array.shape != (n_documents,):
        raise ValueError(
            f"{name} must have one entry for each of {n_documents} documents; got {array.shape}."
        )
    if array.size and array.dtype.kind not in "iu":
        raise TypeError(f"{name} must be whole numbers; got {array.dtype}.")
    if array.size and not -1 <= array.min() <= array.max() < MAX_IDS:
        raise ValueError(f"{name} must be between -1 and {MAX_IDS - 1}; got {array.min()} to {array.max()}.")
    return array.astype(np.int32)


def is_ordered(values: object) -> bool:
    """Whether iterating gives items that stand for positions: not letters, keys, or the members of a set."""
    return isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | set | frozenset)


def as_terms(terms: Any, n_terms: int) -> list[str]:
    """Validate a name for each column of a matrix."""
    # A vocabulary's keys need not be in the order of its columns.
    if not is_ordered(terms) or isinstance(terms, KeysView):
        raise TypeError(
            "terms must list the columns' names in order, as get_feature_names_out() does; "
            f"got {type(terms).__name__}."
        )
    names = list(map(str, terms))
    if len(names) != n_terms:
        raise ValueError(f"terms has {len(names)} names, but the matrix has {n_terms} columns.")
    return names


def _as_array(X: Any, name: str) -> Array:
    """A column whose cells are arrays, as tables hold embeddings, becomes a matrix."""
    array = np.asarray(X)
    if array.dtype.kind != "O" or array.ndim == 0 or array.shape[1:] not in ((), (1,)):
        return array
    cells = array.ravel().tolist()
    lengths = [len(cell) if isinstance(cell, list | tuple | np.ndarray) else None for cell in cells]
    width = next((length for length in lengths if length is not None), None)
    if width is None:
        return array
    for row, length in enumerate(lengths):
        if length != width:
            found = f"{cells[row]!r:.40}" if length is None else f"one of {length}"
            raise ValueError(
                f"{name} must have an array of {width} numbers in every row, but row {row} has {found}."
            )
    return np.array(cells)


def _check_kind_and_shape(X: Matrix, name: str, allow_empty: bool) -> None:
    if X.dtype.kind in "UST" or (X.dtype.kind == "O" and X.size and isinstance(X.flat[0], str)):
        raise ValueError(
            f"{name} holds text, but this takes a matrix of numbers; "
            "pass docclust.Vectorizer().fit_transform(texts), or call docclust.cluster(texts)."
        )
    if X.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if X.ndim != 2:
        raise ValueError(
            f"{name} must be a matrix of documents by terms; got shape {X.shape}. "
            "Reshape your data with reshape(1, -1) if it is one document."
        )
    for size, noun in zip(X.shape, ("sample", "feature"), strict=True):
        if size == 0 and not allow_empty:
            raise ValueError(f"{name} has 0 {noun}(s) (shape={X.shape}) while a minimum of 1 is required.")
        if size > MAX_IDS:
            raise ValueError(
                f"{name} has shape {X.shape}; the limit is {MAX_IDS:,} rows and as many columns."
            )


def _sparse_rows(X: Matrix, name: str) -> Rows:
    # SciPy's conversions trust the indices too, so they are checked first.
    if X.format == "coo":
        for ids, size in zip(X.coords, X.shape, strict=True):
            _check_range(ids, size, name)
    elif X.format in ("csr", "csc", "bsr"):
        n_major, n_minor = X.shape[::-1] if X.format == "csc" else X.shape
        if X.format == "bsr":
            n_major, n_minor = n_major // X.blocksize[0], n_minor // X.blocksize[1]
        _check_indptr(X, n_major, name)
        if X.format != "csr" or X.indices.dtype != np.int32:
            _check_range(X.indices[: X.indptr[-1]], n_minor, name)
    # SciPy adds repeated entries in their own type, where small integers would wrap.
    if X.format == "coo":
        X = scipy.sparse.coo_array((X.data.astype(np.float32), X.coords), shape=X.shape)
    X = X.tocsr()
    nnz = X.indptr[-1]
    data, indices = as_contiguous(X.data[:nnz], np.float32), as_contiguous(X.indices[:nnz], np.int32)
    return Rows(data, indices, as_contiguous(X.indptr, np.int64), X.shape[1])


def _check_indptr(X: Matrix, n_major: int, name: str) -> None:
    indptr = X.indptr
    if (
        indptr.shape != (n_major + 1,)
        or indptr[0] != 0
        or indptr[-1] > min(len(X.indices), len(X.data))
        or (indptr[1:] < indptr[:-1]).any()
    ):
        raise ValueError(f"{name} is a damaged sparse matrix: its indptr does not match its indices.")


def _check_range(ids: Array, size: int, name: str) -> None:
    if ids.size and not 0 <= ids.min() <= ids.max() < size:
        raise ValueError(f"{name} is a damaged sparse matrix: an index is out of range for its shape.")


def _inspect(rows: Rows, runner: Runner, name: str) -> tuple[bool, bool]:
    """Raise for what cannot be mended; return whether there is (an unsorted row, a stored zero)."""
    found = runner.over(rows.indptr, lambda start, stop: inspect(rows, start, stop), 1 << 19)
    not_finite, out_of_range, unsorted, has_zeros = map(any, zip((False,) * 4, *found, strict=True))
    if out_of_range:
        _check_range(rows.indices, rows.n_columns, name)
    if not_finite:
        row = np.searchsorted(rows.indptr, np.argmin(np.isfinite(rows.data)), side="right") - 1
        raise ValueError(f"{name} contains NaN, infinity or a value too large for float32, in row {row}.")
    return unsorted, has_zeros
