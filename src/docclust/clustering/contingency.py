"""Clusters counted against a column: lifts by value, and surprises by period."""

from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np

from docclust._base.types import Array, Labels, Positions
from docclust.clustering.categories import Categories

# The chance that columns which have nothing to do with the texts yield any finding in one table.
_SIGNIFICANCE = 0.01
# In a large collection nearly every difference is significant. A finding must also be this many times the
# share that it is compared with.
MIN_LIFT = 1.5
# A rise is measured against at least this share of the documents.
_MIN_BASELINE = 1 / 3
# A rise must still hold in this last share of the documents, or it was a burst that has ended.
_LATEST = 0.1
# A cluster that came from nothing has fallen back once it is under this fraction of its new share.
_FALLEN_SHARE = 0.25


class Cells(NamedTuple):
    """The cells of a contingency table that hold a document, by label from -1 and then by code."""

    labels: Positions
    codes: Positions
    counts: Positions
    label_totals: Positions
    value_totals: Positions
    n_documents: int

    @property
    def shares(self) -> Array:
        """The cluster's share of the documents that have the value."""
        return self.counts / self.value_totals

    @property
    def lifts(self) -> Array:
        return self.shares * self.n_documents / self.label_totals

    @property
    def scores(self) -> Array:
        """The standard score of the cluster's share, against its share of the other documents."""
        elsewhere = self.label_totals - self.counts
        return g_scores(self.counts, self.value_totals, elsewhere, self.n_documents - self.value_totals)


class ChangePoint(NamedTuple):
    """A cluster's share of the documents, before the period `start` and from then on."""

    start: int
    before: float
    after: float
    score: float


def count_cells(labels: Labels, categories: Categories) -> Cells:
    n_values = len(categories.values)
    keys = _cell_keys(labels, categories)
    if keys.max(initial=0) < 4 * len(keys):
        counts = np.bincount(keys)
        keys = np.flatnonzero(counts)
        counts = counts[keys]
    else:
        keys, counts = np.unique(keys, return_counts=True)
    rows, codes = np.divmod(keys, n_values)
    label_totals, value_totals = (np.bincount(axis, counts).astype(np.int64)[axis] for axis in (rows, codes))
    return Cells(rows - 1, codes, counts, label_totals, value_totals, len(labels))


def count_table(labels: Labels, n_clusters: int, categories: Categories) -> Positions:
    """Return the whole table: a row for -1 and then for each cluster, and a column for each value."""
    shape = n_clusters + 1, len(categories.values)
    return np.bincount(_cell_keys(labels, categories), minlength=shape[0] * shape[1]).reshape(shape)


def g_scores(count: Any, total: Any, other_count: Any, other_total: Any) -> Array:
    """Return how far `count / total` lies above `other_count / other_total`, in standard deviations.

    This is the signed root of the G statistic of the 2 by 2 table (Dunning, "Accurate methods for the
    statistics of surprise and coincidence", 1993). Yates's continuity correction keeps it from overstating
    small counts. The score is 0 where either total is.
    """
    n = np.maximum(total + other_total, 1)
    share = (count + other_count) / n
    excess = count - share * total
    excess = np.sign(excess) * np.maximum(np.abs(excess) - 0.5, 0)
    cells = [
        (share * total, excess),
        ((1 - share) * total, -excess),
        (share * other_total, -excess),
        ((1 - share) * other_total, excess),
    ]
    g = np.zeros(np.shape(excess))
    for expected, shift in cells:
        # A cell in which nothing is expected has no shift either.
        g += 2 * (expected + shift) * np.log1p(shift / np.where(expected > 0, expected, 1))
    return np.sign(excess) * np.sqrt(np.maximum(g, 0))


def critical_score(n_tests: int) -> float:
    """Return the score that a finding must exceed, by Bonferroni's correction."""
    return -NormalDist().inv_cdf(_SIGNIFICANCE / max(n_tests, 1))


def surprises(counts: Positions) -> Array:
    """Score each cell of a table of clusters by periods against the earlier cells of its row."""
    volumes = counts.sum(axis=0)
    return g_scores(counts, volumes, np.cumsum(counts, axis=1) - counts, np.cumsum(volumes) - volumes)


def find_rises(counts: Positions, volumes: Positions) -> dict[int, ChangePoint]:
    """Return, by row, the rises in a table of clusters by periods. Every period must hold a document.

    Each late period is tried as a change point, and the one with the highest score is kept.
    """
    if len(volumes) < 2:
        return {}
    # Column j compares the periods from j + 1 on with those before them.
    earlier, earlier_volumes = np.cumsum(counts, axis=1)[:, :-1], np.cumsum(volumes)[:-1]
    later, later_volumes = counts.sum(axis=1, keepdims=True) - earlier, volumes.sum() - earlier_volumes
    before, after = earlier / earlier_volumes, later / later_volumes
    first = min(int(np.searchsorted(earlier_volumes, _MIN_BASELINE * volumes.sum())), len(volumes) - 2)
    latest = np.flatnonzero(later_volumes >= _LATEST * volumes.sum()).max(initial=first)
    latest_shares = after[:, np.maximum(np.arange(len(volumes) - 1), latest)]

    scores = g_scores(later, later_volumes, earlier, earlier_volumes)
    scores[:, :first] = 0
    threshold = critical_score(scores[:, first:].size)
    # The latest share must be nearer to the new level than to the old one, on a logarithmic scale.
    has_lasted = (latest_shares > 0) & (latest_shares**2 >= before * after)
    scores[(after < MIN_LIFT * before) | ~has_lasted] = 0
    rises = {}
    for row, column in enumerate(scores.argmax(axis=1).tolist()):
        score, old, new = (float(table[row, column]) for table in (scores, before, after))
        if score > threshold and not _has_ended(old, new, later[row, column:], later_volumes[column:]):
            rises[row] = ChangePoint(column + 1, old, new, score)
    return rises


def _has_ended(before: float, after: float, tail_counts: Positions, tail_volumes: Positions) -> bool:
    """Whether the cluster has clearly fallen back in the last few periods, however few documents they hold.

    The tails run from each period to the end. Their counts are taken as Poisson, by Anscombe's transform.
    """
    expected = max((before * after) ** 0.5, _FALLEN_SHARE * after) * tail_volumes
    shortfalls = 2 * (np.sqrt(expected + 3 / 8) - np.sqrt(tail_counts + 3 / 8))
    return bool(shortfalls.max() > NormalDist().inv_cdf(1 - _SIGNIFICANCE))


def _cell_keys(labels: Labels, categories: Categories) -> Positions:
    keys = np.add(labels, 1, dtype=np.int64)
    keys *= len(categories.values)
    keys += categories.codes
    return keys
