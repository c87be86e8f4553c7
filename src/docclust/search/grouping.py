"""Finds the groups on a page, and how many there are.

Average linkage joins results for as long as two groups are more alike than two results at random. The
largest groups are kept, and every result then moves to the one that it is most tied to, beyond chance.
"""

import numpy as np

from docclust._base.matrix import document_frequencies, take_columns, take_rows
from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust._core.search.page_groups import choose_groups, ties
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.greedy import greedy_merges, merged_labels
from docclust.text.documents import spread

# Linkage takes quadratic time, so it sees a sample: this many results, or more for many groups.
_SAMPLE, _SAMPLE_PER_GROUP, _LARGEST_SAMPLE = 250, 10, 1000
# A second group needs this many times the page's mean similarity, and this share of the first's appeal.
_BELONG_TWICE, _NEARLY = 2.0, 0.8
# The more pairs share a word, as long texts all do, the more of the mean similarity is put down to chance.
_LEAST_CHANCE = 0.5
_PASSES = 3


def find_groups(features: Rows, max_groups: int, runner: Runner) -> tuple[Labels, Labels]:
    """Return each result's group and its second one, or -1. A group may end up empty."""
    n = features.n_rows
    sample = spread(n, min(max(_SAMPLE, _SAMPLE_PER_GROUP * max_groups), _LARGEST_SAMPLE))
    linked, typical, chance = _link(features if len(sample) == n else _compact(features, sample, runner))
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
            ties(features, labels, len(kept)), labels, chance, _BELONG_TWICE * typical, _NEARLY
        )
    return labels, seconds


def _compact(features: Rows, sample: Positions, runner: Runner) -> Rows:
    """The sampled rows, with only the terms that tie two of them."""
    rows = take_rows(features, sample, runner)
    return take_columns(rows, np.flatnonzero(document_frequencies(rows, runner) > 1), runner)


def _link(rows: Rows) -> tuple[Labels, float, float]:
    """Return a label for each row, the mean similarity of the rows, and how much of that is chance."""
    n = rows.n_rows
    similarities = ties(rows, np.arange(n, dtype=np.int32), n).astype(np.float64)
    typical = float(similarities.sum()) / n**2
    chance = typical * max(_LEAST_CHANCE, np.count_nonzero(similarities > 0) / n**2)
    pairs, means = greedy_merges(similarities, np.ones(n), "affinity", 1)
    return merged_labels(pairs[: np.count_nonzero(means > typical)], n)[:n], typical, float(chance)
