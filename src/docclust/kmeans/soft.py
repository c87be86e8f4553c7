"""Clusters as word distributions: the leave-one-out mixture of _core/mixture.pyx, and the rule it leaves."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from docclust._base.matrix import row_nnz, with_data
from docclust._base.padded import term_major_sums
from docclust._base.sums import column_sums, row_sums, scaled_rows
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats, Labels
from docclust._core.kmeans.mixture import Mixture
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import Scorer, scoring_work

# A cluster borrows this many times its own mass from the collection, so common words tell little.
_BORROWED = 1.5
# Every term counts in the collection as if it were in this many more documents.
_PSEUDO_DOCUMENTS = 2.0
# A typical document prefers its cluster to the runner-up by 2 ** this, whatever the length of the texts.
_TYPICAL_LEAD = 11.0


@dataclass(frozen=True)
class Background:
    """The collection's word distribution, and the least that a cluster borrows from it."""

    rarities: Floats  # one over each term's probability
    floor: float

    @classmethod
    def of(cls, totals: Array, n_entries: int) -> "Background":
        """`totals` is the sum of the rows, which have `n_entries` entries."""
        mean_entry = float(totals.sum(dtype=np.float64)) / n_entries
        smoothed = totals + _PSEUDO_DOCUMENTS * mean_entry
        return cls((smoothed.sum() / smoothed).astype(np.float32), mean_entry * int(np.count_nonzero(totals)))


def soften(
    usage: Rows,
    background: Background,
    labels: Labels,
    n_clusters: int,
    n_passes: int,
    runner: Runner,
    judged: bool = True,
) -> tuple[Mixture, float]:
    """Run the mixture from these labels, two or more. Return it, and if `judged` the mean best fit."""
    lines = term_major_sums(usage, labels, n_clusters)
    mixture = Mixture(usage, labels, n_clusters, lines, background.rarities, _BORROWED, background.floor)
    inverse_temperature = _TYPICAL_LEAD / max(mixture.mean_lead(1 + usage.n_rows // 512), 1e-3)
    ranges = blocks(scoring_work(usage, lines.shape[1]), 1 << 25)
    for n_done in range(n_passes):
        # The fit is only complete after a pass over everyone.
        sweep = partial(mixture.sweep, inverse_temperature, everyone=judged and n_done == n_passes - 1)
        total = sum(runner.in_order(sweep, ranges))
    return mixture, total / usage.n_rows


def word_scorer(sums: Rows, n_entries: int, runner: Runner) -> Scorer:
    """Scores counts by their fit to clusters with these sums, nothing left out."""
    sizes = row_nnz(sums)
    background = Background.of(column_sums(sums), n_entries)
    masses = row_sums(sums, sums.data)
    scales = 1 / (_BORROWED * masses + background.floor)
    lifts = scaled_rows(sums, scales).data
    lifts *= background.rarities.take(sums.indices)
    np.log2(np.add(lifts, 1, out=lifts), out=lifts)
    return Scorer.linear(
        with_data(sums, lifts), np.where(sizes, -np.log2(1 + masses * scales), -np.inf), "l1", runner
    )
