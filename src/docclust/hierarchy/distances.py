"""Linkage on precomputed distances, which are checked and turned into similarities."""

import math

import numpy as np
import scipy.sparse

from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix
from docclust.hierarchy.condensed import CondensedMatrix
from docclust.hierarchy.merges import REDUCIBLE, Merges

# How far rounding may take a distance below 0, above 2, or from its mirror image, relative to 1.
TOLERANCE = 1e-4
# Ward's updates multiply squared distances by sizes, so larger distances could overflow float32.
LARGEST_DISTANCE = 1e12
# Symmetry is checked on this many rows, since reading every column would cost more than the tree does.
SYMMETRY_SAMPLE = 128
# The distances that one task converts while they are in cache.
BLOCK_SIZE = 1 << 18


def merge_distances(distances: Matrix, method: str, runner: Runner) -> Array:
    """Return SciPy's linkage matrix for a square or condensed matrix of distances."""
    distances, n = _checked_form(distances)
    merges = Merges(n, method)
    advice = "Pass the rows themselves, for which only complete linkage needs it."
    matrix = CondensedMatrix(merges, runner, advice)
    indptr = matrix.row_starts + np.arange(1, n + 1)  # the last row is empty, and is left out

    def convert(start: int, stop: int) -> None:
        out = matrix.data[indptr[start] : indptr[stop]]
        with np.errstate(over="ignore"):  # what overflows is reported as too large
            if distances.ndim == 1:
                out[:] = distances[indptr[start] : indptr[stop]]
            else:
                np.concatenate([distances[row, row + 1 :] for row in range(start, stop)], out=out)
        _to_similarities(out, method)

    runner.over(indptr, convert, BLOCK_SIZE)
    if distances.ndim == 2:
        _check_square(distances)
    matrix.merge_all(squared_norms=np.ones(n))
    result = merges.linkage_matrix()
    result[:, 2] = _to_distances(result[:, 2], method)
    return result


def _checked_form(distances: Matrix) -> tuple[Array, int]:
    if scipy.sparse.issparse(distances):
        raise TypeError("Precomputed distances must be dense; for sparse rows, leave precomputed=False.")
    array = np.asarray(distances)
    if array.dtype.kind not in "fiub":
        raise TypeError(f"Precomputed distances must be real numbers; got {array.dtype}.")
    n = len(array) if array.ndim == 2 else (1 + math.isqrt(1 + 8 * array.size)) // 2
    if n == 0 or array.shape not in ((n, n), (n * (n - 1) // 2,)):
        raise ValueError(
            "Precomputed distances must be a square matrix, or its n (n - 1) / 2 entries above the diagonal "
            f"as a vector; got shape {array.shape}."
        )
    return array, n


def _to_similarities(values: Floats, method: str) -> None:
    """Turn each distance d into -d, or -d² for Ward, or the cosine 1 - d for the linkages that need it."""
    low, high = values.min(), values.max()
    if not -TOLERANCE <= low <= high <= LARGEST_DISTANCE:
        found = high if low >= -TOLERANCE else low
        raise ValueError(f"Precomputed distances must be between 0 and {LARGEST_DISTANCE:g}; got {found:g}.")
    if method not in REDUCIBLE and high > 2 + TOLERANCE:
        raise ValueError(f"{method} linkage needs cosine distances, which are at most 2; got {high:g}.")
    if method == "ward":
        np.square(values, out=values)
    np.subtract(0 if method in REDUCIBLE else 1, values, out=values)


def _to_distances(similarities: Array, method: str) -> Array:
    distances = np.maximum((0 if method in REDUCIBLE else 1) - similarities, 0)
    return np.sqrt(distances) if method == "ward" else distances


def _check_square(distances: Array) -> None:
    sample = np.arange(0, len(distances), math.ceil(len(distances) / SYMMETRY_SAMPLE))
    rows, columns = distances[sample].astype(float), distances[:, sample].T
    tolerance = TOLERANCE * max(1, np.nanmax(np.triu(rows)))
    if not np.allclose(rows, columns, rtol=0, atol=tolerance):
        raise ValueError("A square matrix of precomputed distances must be symmetric and finite.")
    # Some libraries put an empty document at distance 1 from itself, so only the median is checked.
    if not np.median(np.abs(distances.diagonal())) <= 10 * tolerance:
        raise ValueError(
            "Precomputed distances must have zeros on the diagonal; for similarities, pass 1 - S."
        )
