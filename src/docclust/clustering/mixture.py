"""Truncated, leave-one-out EM for a mixture of multinomials over words and directions over embeddings."""

import numpy as np

from docclust._base.labels import group_members
from docclust._base.matrix import unit_rows
from docclust._base.sums import column_sums, group_work, row_sums, scaled_columns
from docclust._base.threads import BLOCK_ENTRIES, Runner
from docclust._base.types import Floats, Labels
from docclust._core.kmeans.mixture import score_vectors, score_words, top_candidates
from docclust.clustering.classifiers import SMOOTHING, Background, MixtureClassifier
from docclust.clustering.features import Features
from docclust.clustering.tuning import TUNING

# The clusters that EM weighs for each document. More change nothing but the time.
_N_CANDIDATES = 4
# A responsibility below this is set to 0, so that the pair need not be added to its cluster's sum.
_MIN_RESPONSIBILITY = 0.01
# Margins are measured on about this many documents.
_MARGIN_SAMPLE = 1024


def fit_mixture(features: Features, labels: Labels, runner: Runner) -> Labels:
    """Run EM from these clusters. Every document takes part, also one with label -1, and gets a label.

    A cluster may be left empty.
    """
    k = int(labels.max()) + 1
    # Arrays over pairs have the shape (n_candidates, n_documents): NumPy is slow along a short last axis.
    candidates = _candidates(features, labels, k, runner)
    responsibilities = (candidates == labels).astype(np.float32)
    e_step = _EStep(features, candidates, k, runner)
    for n_done in range(TUNING.n_passes):
        word_scores, vector_scores = e_step.scores(responsibilities)
        if n_done == 0:
            # The inverse temperatures give each score its share of the margin, whatever the texts' length.
            word_scale = TUNING.margin * features.word_share / _mean_margin(word_scores)
            vector_scale = TUNING.margin * (1 - features.word_share) / _mean_margin(vector_scores)
        sizes = np.bincount(candidates.ravel(), responsibilities.ravel(), k).astype(np.float32)
        log_priors = np.log2(np.maximum(sizes[candidates] - responsibilities, 0) + np.float32(0.5))
        responsibilities = _softmax(log_priors + word_scale * word_scores + vector_scale * vector_scores)
        responsibilities[responsibilities < _MIN_RESPONSIBILITY] = 0
    return candidates[responsibilities.argmax(axis=0), np.arange(features.n_rows)]


def _candidates(features: Features, labels: Labels, k: int, runner: Runner) -> Labels:
    """Return each document's likeliest clusters, among which is its own."""
    if k <= _N_CANDIDATES:
        return np.repeat(np.arange(k, dtype=np.int32), features.n_rows).reshape(k, -1)
    classifier = MixtureClassifier.fit(features, labels, k, runner)
    candidates = np.empty((_N_CANDIDATES, features.n_rows), np.int32)
    classifier.for_each_block(
        features, lambda docs, scores: top_candidates(scores, candidates.T[docs]), runner
    )
    lacks_own = (labels >= 0) & (candidates != labels).all(axis=0)
    candidates[-1, lacks_own] = labels[lacks_own]
    return candidates


class _EStep:
    """Scores every pair of a document and a candidate."""

    def __init__(self, features: Features, candidates: Labels, k: int, runner: Runner) -> None:
        self._features, self._runner = features, runner
        self._pairs, self._bounds = group_members(candidates.ravel(), k)
        docs = self._pairs % features.n_rows
        self._work = np.sum([group_work(rows, docs, self._bounds) for rows, _ in features.views], axis=0)
        self._counts = unit_rows(features.counts, runner)
        self._background = Background.of(column_sums(self._counts), len(self._counts.data))
        self._ratios = scaled_columns(self._counts, self._background.inverse_probabilities).data
        self._masses = row_sums(self._counts, self._counts.data).astype(np.float32)

    def scores(self, responsibilities: Floats) -> Floats:
        """Return the words' scores and the embeddings' scores, one above the other."""
        features = self._features
        scores = np.zeros((2, *responsibilities.shape), np.float32)
        pairs = self._pairs, self._bounds, responsibilities.ravel()
        words = self._counts, self._ratios, self._masses, SMOOTHING, self._background.mu

        def score_clusters(start: int, stop: int) -> None:
            if features.word_share > 0:
                score_words(*words, *pairs, start, stop, scores[0].ravel())
            if features.vectors is not None and features.word_share < 1:
                score_vectors(features.vectors, *pairs, start, stop, scores[1].ravel())

        self._runner.over(self._work, score_clusters, max(BLOCK_ENTRIES, self._counts.n_columns))
        return scores


def _mean_margin(scores: Floats) -> float:
    """The mean lead of a document's best score over its second. Documents are columns."""
    if len(scores) < 2:
        return 1.0
    second, first = np.sort(scores[:, :: 1 + scores.shape[1] // _MARGIN_SAMPLE], axis=0)[-2:]
    return max(float((first - second).mean()), 1e-3)


def _softmax(logits: Floats) -> Floats:
    """In base 2, down the columns, in place."""
    logits -= logits.max(axis=0)
    weights = np.exp2(np.maximum(logits, -60, out=logits), out=logits)
    weights /= weights.sum(axis=0)
    return weights
