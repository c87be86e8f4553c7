"""Sample weights. A row of weight w counts as w copies of it; without weights, every row counts once."""

from typing import Any, TypeAlias

import numpy as np

from docclust._base.equal_rows import first_equal_rows
from docclust._base.matrix import non_empty, row_hashes, take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.sparse.rows import Rows

Weights: TypeAlias = Array | None

# Copies are looked for among this many of the first rows, which costs next to nothing.
_PROBED_ROWS = 256
# Rows have many copies if at most this share of them is distinct.
_DISTINCT_SHARE = 2 / 3
# `repeated_rows` gives at most this many positions, or two for each row if that is more.
_MAX_REPEATED = 1 << 12
# The smallest weight, against their mean, whose square is safe in single precision.
_MIN_RELATIVE = 1e-9
_MAX_WEIGHT = 1e18


def as_sample_weight(sample_weight: Any, n_rows: int) -> Weights:
    """Validate a number for each row, or one for all. Return a float64 copy, or None if all are 1."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.dtype.kind not in "biufO":
        raise TypeError(f"sample_weight must hold real numbers; got {weights.dtype}.")
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(
            f"sample_weight must have one number for each of {n_rows} rows; got {weights.shape}."
        )
    weights = np.broadcast_to(weights, n_rows).astype(np.float64)
    is_valid = (weights >= 0) & (weights <= _MAX_WEIGHT)
    if not is_valid.all():
        row = is_valid.argmin()
        raise ValueError(f"sample_weight must be from 0 to {_MAX_WEIGHT:g}; row {row} has {weights[row]}.")
    if n_rows and not weights.any():
        raise ValueError("Every sample_weight is zero, so no row counts.")
    return None if (weights == 1).all() else weights


def weighted_sum(values: Array, weights: Weights) -> float:
    return float(values.sum(dtype=np.float64) if weights is None else (values * weights).sum())


def relative_weights(weights: Array) -> Floats:
    """Return positive weights as the kernels take them: in single precision, and with a mean of 1."""
    return np.maximum(weights / weights.mean(), _MIN_RELATIVE).astype(np.float32)


def has_many_copies(rows: Rows, runner: Runner) -> bool:
    """Whether a large part of the first rows repeat others. Empty rows do not count."""
    first = Rows(rows.data, rows.indices, rows.indptr[: _PROBED_ROWS + 1], rows.n_columns, rows.dense)
    hashes = row_hashes(first, runner)[non_empty(first)].tolist()
    return len(hashes) > 0 and len(set(hashes)) <= _DISTINCT_SHARE * len(hashes)


def distinct_rows(rows: Rows, weights: Weights, runner: Runner) -> tuple[Rows, Array]:
    """Return the distinct rows and the total weight of each, in the same order however they came.

    Rows of weight 0 are left out.
    """
    totals = np.bincount(first_equal_rows(rows, runner), weights).astype(np.float64)
    firsts = np.flatnonzero(totals)
    firsts = firsts[np.argsort(row_hashes(rows, runner)[firsts])]
    return take_rows(rows, firsts, runner), totals[firsts]


def repeated_rows(weights: Array) -> Positions:
    """Return positions that recur in proportion to their weights, by systematic resampling.

    There are at least as many as weights. Small whole weights are met exactly.
    """
    totals = np.cumsum(weights)
    size = int(np.clip(round(totals[-1]), len(weights), max(2 * len(weights), _MAX_REPEATED)))
    return np.searchsorted(totals, (np.arange(size) + 0.5) * (totals[-1] / size))


def priority_sample(weights: Array, size: int, rng: "np.random.Generator") -> tuple[Positions, Array]:
    """Return `size` of more positions, ascending, with weights that make their sums unbiased.

    This is priority sampling (Duffield, Lund and Thorup, 2007), which never misses a very heavy row.
    """
    priorities = weights / (1 - rng.random(len(weights)))
    order = np.argpartition(-priorities, size)
    drawn = np.sort(order[:size])
    return drawn, np.maximum(weights[drawn], priorities[order[size]])
