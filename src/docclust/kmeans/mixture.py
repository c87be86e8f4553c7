"""Clusters as word distributions: a mixture of multinomials, fitted by the EM of _core/kmeans/mixture.pyx."""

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

# Jelinek-Mercer smoothing: the collection's distribution weighs this many times a cluster's own.
_SMOOTHING = 1.5
# Additive smoothing of the collection's distribution: every term counts as if in this many more documents.
_PSEUDO_DOCUMENTS = 2.0
# The inverse temperature is set so that a typical document's odds over its second cluster are 2 ** this.
_TYPICAL_MARGIN = 11.0


@dataclass(frozen=True)
class Background:
    """The collection's word distribution, and the weight `mu` of the Dirichlet prior that is made from it."""

    inverse_probabilities: Floats
    mu: float

    @classmethod
    def of(cls, totals: Array, nnz: int) -> "Background":
        """`totals` is the sum of the rows, which have `nnz` nonzeros."""
        mean_value = float(totals.sum(dtype=np.float64)) / nnz
        smoothed = totals + _PSEUDO_DOCUMENTS * mean_value
        return cls((smoothed.sum() / smoothed).astype(np.float32), mean_value * int(np.count_nonzero(totals)))


def fit_mixture(
    counts: Rows,
    background: Background,
    labels: Labels,
    n_clusters: int,
    n_passes: int,
    runner: Runner,
    scored: bool = True,
) -> tuple[Mixture, float]:
    """Run EM from two or more clusters. Return the mixture and, if `scored`, its mean log-likelihood."""
    sums = term_major_sums(counts, labels, n_clusters)
    mixture = Mixture(
        counts, labels, n_clusters, sums, background.inverse_probabilities, _SMOOTHING, background.mu
    )
    inverse_temperature = _TYPICAL_MARGIN / max(mixture.mean_margin(1 + counts.n_rows // 512), 1e-3)
    ranges = blocks(scoring_work(counts, sums.shape[1]), 1 << 25)
    for n_done in range(n_passes):
        # The log-likelihood is only complete after a pass that skips no document.
        sweep = partial(mixture.sweep, inverse_temperature, all_documents=scored and n_done == n_passes - 1)
        total = sum(runner.in_order(sweep, ranges))
    return mixture, total / counts.n_rows


def multinomial_scorer(sums: Rows, nnz: int, runner: Runner) -> Scorer:
    """Score counts by their log-likelihood per word under clusters with these sums, nothing left out."""
    background = Background.of(column_sums(sums), nnz)
    masses = row_sums(sums, sums.data)
    scales = 1 / (_SMOOTHING * masses + background.mu)
    log_ratios = scaled_rows(sums, scales).data
    log_ratios *= background.inverse_probabilities.take(sums.indices)
    np.log2(np.add(log_ratios, 1, out=log_ratios), out=log_ratios)
    biases = np.where(row_nnz(sums), -np.log2(1 + masses * scales), -np.inf)
    return Scorer.linear(with_data(sums, log_ratios), biases, "l1", runner)
