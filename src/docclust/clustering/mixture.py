"""Sparse, leave-one-out EM for a mixture of multinomials over words and directions over embeddings.

The first pass scores every document against every cluster. Most documents then have one plausible cluster,
and are *settled*. The later passes score only the others, and those only against their candidates.
"""

from dataclasses import replace

import numpy as np

from docclust._base.labels import cluster_sizes, group_members
from docclust._base.matrix import offsets_of, unit_rows
from docclust._base.padded import padded_width
from docclust._base.sums import group_work, segment_sums
from docclust._base.threads import BLOCK_ENTRIES, Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.kmeans.mixture import (
    score_vectors,
    score_words,
    select_candidates,
    update_responsibilities,
)
from docclust.clustering.classifiers import MixtureClassifier, Smoothing
from docclust.clustering.features import Features
from docclust.clustering.tuning import TUNING
from docclust.similarity.assignment import margin_sample, mean_margin

# The most clusters that EM weighs for one document. More change nothing but the time.
_N_CANDIDATES = 4
# The pseudo-count that is added to a cluster's size in its prior.
_PRIOR_COUNT = 0.5
# Counts beyond this, or below its inverse, could overflow in single precision. A row's scale does not matter.
_MAX_COUNT = 1e18


class _Mixture(MixtureClassifier):
    """While clusters form, a rare word that a few members share by chance must count for less."""

    @property
    def smoothing(self) -> Smoothing:
        return Smoothing(TUNING.background_weight, TUNING.pseudo_documents)


def fit_mixture(features: Features, labels: Labels, runner: Runner) -> Labels:
    """Run EM from these clusters. Every document takes part, also one with label -1, and gets a label.

    A cluster may be left empty.
    """
    data = features.counts.data
    if not 1 / _MAX_COUNT < data.min(initial=1) <= data.max(initial=1) < _MAX_COUNT:
        features = replace(features, counts=unit_rows(features.counts, runner))
    k = int(labels.max()) + 1
    mixture = _Mixture.of_sums(features, labels, k, runner)
    own_scores = _own_scores(features, labels, mixture, runner)
    scales = _inverse_temperatures(mixture, features, labels, own_scores, runner)
    tempered = mixture.scaled(*scales)
    candidates, shares = _first_pass(tempered, features, labels, _weighted_sum(own_scores, scales), runner)

    labels = candidates[:, 0].copy()
    unsettled = np.flatnonzero(candidates[:, 1] >= 0)
    chosen, labels[unsettled] = labels[unsettled], -1
    candidates, shares = candidates.take(unsettled, axis=0).ravel(), shares.take(unsettled, axis=0).ravel()
    slots = np.flatnonzero(candidates >= 0)
    owners, clusters = slots // _N_CANDIDATES, candidates[slots]
    indptr = offsets_of(np.bincount(owners))
    pairs = _Pairs(features, unsettled[owners], clusters, labels, mixture, runner)
    responsibilities = pairs.responsibilities
    responsibilities[pairs.positions] = shares[slots]
    for _ in range(TUNING.n_passes - 1):
        scores, sizes = _weighted_sum(pairs.scores(), scales), pairs.sizes() + np.float32(_PRIOR_COUNT)
        update_responsibilities(indptr, pairs.positions, clusters, scores, sizes, responsibilities, chosen)
    labels[unsettled] = chosen
    return labels


def _weighted_sum(scores: Floats, scales: Floats) -> Floats:
    """A matrix product would go through BLAS, whose rounding differs between processors."""
    return scales[0] * scores[0] + scales[1] * scores[1]


def _log_priors(sizes: Array) -> Floats:
    return np.log2(np.maximum(sizes, 0) + _PRIOR_COUNT).astype(np.float32)


def _own_scores(features: Features, labels: Labels, mixture: _Mixture, runner: Runner) -> Floats:
    """Return `_Pairs.scores` of each document for the cluster that its label names; 0 for -1."""
    docs = np.flatnonzero(labels >= 0)
    pairs = _Pairs(features, docs, labels[docs], labels[:0], mixture, runner)
    scores = np.zeros((2, features.n_rows), np.float32)
    scores[:, docs] = pairs.scores().take(pairs.positions, axis=1)
    return scores


def _inverse_temperatures(
    mixture: _Mixture, features: Features, labels: Labels, own_scores: Floats, runner: Runner
) -> Floats:
    """Return the factors on the words' and the embeddings' scores that give each its share of the margin.

    They make EM as decisive on short texts as on long ones.
    """
    docs = margin_sample(features.n_rows)
    few, scales = features.take(docs, runner), np.zeros(2, np.float32)
    members = np.flatnonzero(labels[docs] >= 0)
    is_used = cluster_sizes(labels) > 0
    for view, share in enumerate((features.word_share, 1 - features.word_share)):
        if share > 0:
            scores = mixture.scaled(*np.eye(2)[view]).scores(few, runner)
            scores[members, labels[docs[members]]] = own_scores[view, docs[members]]
            margin = max(mean_margin(scores[:, is_used]), 1e-3) if np.count_nonzero(is_used) > 1 else 1.0
            scales[view] = TUNING.margin * share / margin
    return scales


def _first_pass(
    mixture: _Mixture, features: Features, labels: Labels, own_scores: Floats, runner: Runner
) -> tuple[Labels, Floats]:
    """Return each document's candidates, best first and padded with -1, and their responsibilities."""
    sizes = cluster_sizes(labels)
    log_priors = np.full(padded_width(len(sizes)), -np.inf, np.float32)
    log_priors[np.flatnonzero(sizes)] = _log_priors(sizes[sizes > 0])
    own_logits = own_scores + _log_priors(sizes - 1)[labels]
    candidates = np.empty((features.n_rows, _N_CANDIDATES), np.int32)
    shares = np.empty(candidates.shape, np.float32)

    def select(docs: slice, scores: Floats) -> None:
        select_candidates(
            scores, log_priors, labels[docs], own_logits[docs], TUNING.max_gap, candidates[docs], shares[docs]
        )

    mixture.for_each_block(features, select, runner)
    return candidates, shares


class _Pairs:
    """The pairs (`docs[i]`, `clusters[i]`), sorted by cluster for the kernels. Pair i is at `positions[i]`.

    The documents that `settled_labels` puts in a cluster count toward it in full, and are not scored.
    """

    def __init__(
        self,
        features: Features,
        docs: Positions,
        clusters: Labels,
        settled_labels: Labels,
        mixture: _Mixture,
        runner: Runner,
    ) -> None:
        self._features, self._runner = features, runner
        background, k = mixture.background, mixture.n_clusters
        self._word_model = (
            background.inverse_probabilities,
            mixture.smoothing.background_weight,
            background.mu,
        )
        settled = np.flatnonzero(settled_labels >= 0)
        order, self._bounds = group_members(np.append(2 * clusters, 2 * settled_labels[settled] + 1), 2 * k)
        self._docs = np.append(docs, settled)[order]
        positions = np.empty_like(order)
        positions[order] = np.arange(len(order))
        self.positions = positions[: len(docs)]
        self.responsibilities = np.ones(len(order), np.float32)
        self._work = np.sum(
            [group_work(rows, self._docs, self._bounds[::2]) for rows, _ in features.views], 0
        )

    def sizes(self) -> Floats:
        """Return the total responsibility of each cluster."""
        return segment_sums(self.responsibilities, self._bounds[::2]).astype(np.float32)

    def scores(self) -> Floats:
        """Return the words' scores and the embeddings' scores, one above the other."""
        features = self._features
        scores = np.zeros((2, len(self._docs)), np.float32)
        pairs = self._docs, self._bounds, self.responsibilities

        def score_clusters(start: int, stop: int) -> None:
            if features.word_share > 0:
                score_words(features.counts, *self._word_model, *pairs, start, stop, scores[0])
            if features.vectors is not None and features.word_share < 1:
                score_vectors(features.vectors, *pairs, start, stop, scores[1])

        self._runner.over(self._work, score_clusters, max(BLOCK_ENTRIES // 2, features.counts.n_columns))
        return scores
