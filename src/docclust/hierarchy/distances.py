"""Precomputed distances, checked and turned into a triangle of closeness."""

import math

import numpy as np
import scipy.sparse

from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix
from docclust.hierarchy.merges import REDUCIBLE
from docclust.hierarchy.pair_matrix import Triangle

# How far rounding may take a distance below 0, above 2, or from its mirror image, relative to 1.
TOLERANCE = 1e-4
# Ward's updates multiply squared distances by sizes, in float32.
LARGEST_DISTANCE = 1e12
# Reading every column of a square matrix would cost more than the tree does.
MIRRORED_ROWS = 128
BLOCK_ENTRIES = 1 << 18


def triangle_of_distances(distances: Matrix, method: str, runner: Runner) -> Triangle:
    """Entries are -d, or -d² for Ward's linkage, or the cosine 1 - d for the two that need it."""
    distances, n = _checked_form(distances)
    triangle = Triangle.empty(n, "Pass the rows themselves, for which only complete linkage needs it.")
    bounds = triangle.starts + np.arange(1, n + 1)  # of the rows, the last of which is empty

    def convert(start: int, stop: int) -> None:
        out = triangle.values[bounds[start] : bounds[stop]]
        with np.errstate(over="ignore"):  # what overflows is reported as too large
            if distances.ndim == 1:
                out[:] = distances[bounds[start] : bounds[stop]]
            else:
                np.concatenate([distances[row, row + 1 :] for row in range(start, stop)], out=out)
        _to_closeness(out, method)

    runner.over(bounds, convert, BLOCK_ENTRIES)
    if distances.ndim == 2:
        _check_square(distances)
    return triangle


def heights_of_distances(closeness: Array, method: str) -> Array:
    """The inverse of the change that `triangle_of_distances` makes."""
    heights = np.maximum((0 if method in REDUCIBLE else 1) - closeness, 0)
    return np.sqrt(heights) if method == "ward" else heights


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


def _to_closeness(values: Floats, method: str) -> None:
    low, high = values.min(), values.max()
    if not -TOLERANCE <= low <= high <= LARGEST_DISTANCE:
        found = high if low >= -TOLERANCE else low
        raise ValueError(f"Precomputed distances must be between 0 and {LARGEST_DISTANCE:g}; got {found:g}.")
    if method not in REDUCIBLE and high > 2 + TOLERANCE:
        raise ValueError(f"{method} linkage needs cosine distances, which are at most 2; got {high:g}.")
    if method == "ward":
        np.square(values, out=values)
    np.subtract(0 if method in REDUCIBLE else 1, values, out=values)


def _check_square(distances: Array) -> None:
    picked = np.arange(0, len(distances), -(-len(distances) // MIRRORED_ROWS))
    rows, columns = distances[picked].astype(float), distances[:, picked].T
    slack = TOLERANCE * max(1, np.nanmax(np.triu(rows)))
    if not np.allclose(rows, columns, rtol=0, atol=slack):
        raise ValueError("A square matrix of precomputed distances must be symmetric and finite.")
    # Some libraries put an empty document at distance 1 from itself, so only the usual entry tells.
    if not np.median(np.abs(distances.diagonal())) <= 10 * slack:
        raise ValueError(
            "Precomputed distances must have zeros on the diagonal; for similarities, pass 1 - S."
        )
