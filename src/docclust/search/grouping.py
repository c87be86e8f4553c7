"""Finds the groups on a page, and how many there are.

Average linkage joins results for as long as two groups are more alike than two results at random. The
largest groups are kept, and every result then moves to the one that it is most tied to.
"""

import numpy as np

from docclust._base.matrix import document_frequencies, take_rows, take_terms
from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust._core.page_groups import choose_groups, ties
from docclust._core.rows import Rows
from docclust.kmeans.search import after_joins, join_order
from docclust.text.documents import spread

# Linkage takes quadratic time, so it sees a sample: this many results, or more for many groups.
_SAMPLE, _SAMPLE_PER_GROUP, _LARGEST_SAMPLE = 250, 10, 1000
# Mean similarities, as multiples of the page's: to join two groups, to be in one, and to be in a second.
_JOIN, _BELONG, _BELONG_TWICE = 1.0, 0.5, 2.0
# A second group must appeal at least this much, as a share of the first.
_NEARLY = 0.85
_PASSES = 3


def find_groups(features: Rows, max_groups: int, runner: Runner) -> tuple[Labels, Labels]:
    """Return each result's group and its second one, or -1. A group may be left with any number of members."""
    n = features.n_rows
    sample = spread(n, min(max(_SAMPLE, _SAMPLE_PER_GROUP * max_groups), _LARGEST_SAMPLE))
    linked, typical = _link(features if len(sample) == n else _compact(features, sample, runner))
    sizes = np.bincount(linked)
    kept = np.argsort(-sizes, kind="stable")[: min(max_groups, np.count_nonzero(sizes > 1))]
    labels, seconds = np.full((2, n), -1, np.int32)
    if len(kept) == 0:
        return labels, seconds
    ids = np.full(len(sizes), -1, np.int32)
    ids[kept] = np.arange(len(kept))
    labels[sample] = ids[linked]
    for _ in range(_PASSES):
        labels, seconds = choose_groups(
            ties(features, labels, len(kept)), labels, _BELONG * typical, _BELONG_TWICE * typical, _NEARLY
        )
    return labels, seconds


def _compact(features: Rows, sample: Positions, runner: Runner) -> Rows:
    """The sampled rows, with only the terms that tie two of them."""
    rows = take_rows(features, sample, runner)
    return take_terms(rows, np.flatnonzero(document_frequencies(rows, runner) > 1), runner)


def _link(rows: Rows) -> tuple[Labels, float]:
    """Return a label for each row, and the mean similarity of the rows."""
    n = rows.n_rows
    similarities = ties(rows, np.arange(n, dtype=np.int32), n).astype(np.float64)
    typical = float(similarities.sum()) / n**2
    pairs, means = join_order(similarities, np.ones(n), "affinity", 1)
    return after_joins(pairs[: np.count_nonzero(means > _JOIN * typical)], n)[:n], typical
