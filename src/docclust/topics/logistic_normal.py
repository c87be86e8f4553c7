"""CTM's prior on topic shares, and each document's posterior under it."""

import numpy as np

from docclust._base.padded import BLOCK_CELLS, aligned_zeros, padded, term_major
from docclust._base.threads import blocks
from docclust._base.types import Array, Floats
from docclust._core.topics.logistic_normal import climb
from docclust.topics.sides import Side

# A posterior covariance costs n_topics^3, so their mean is taken over a sample that this much work allows.
SAMPLE_WORK = 1 << 26
SAMPLE_RANGE = (16, 512)
# Added to a topic's words in a document before the first logarithm.
FIRST_SMOOTHING = 0.3
# From, to and how many, in units of a topic's variance.
CAUCHY_WIDTHS = (1.0, 0.05, 30)


class LogisticNormal:
    """A Gaussian over log topic weights, with each document's mode (`logits`) and its softmax (`shares`)."""

    def __init__(self, docs: Side, mean: Array, covariance: Array) -> None:
        self.docs, self.mean, self.covariance = docs, mean, covariance
        self.precision = np.linalg.inv(covariance)
        self.logits, self.shares = (aligned_zeros(docs.rows.n_rows, docs.n_topics) for _ in range(2))
        weights = np.exp(mean - mean.max()) + 1e-10
        self.logits[:], self.shares[:] = padded(mean), padded(weights / weights.sum())
        self._blocks = blocks(np.arange(docs.rows.n_rows + 1), BLOCK_CELLS / (docs.n_topics + 16) ** 2)

    @classmethod
    def from_counts(cls, docs: Side) -> "LogisticNormal":
        """Start from the documents' words by topic under another model."""
        k = docs.n_topics
        prior = cls(docs, np.zeros(k), np.eye(k))
        weights = docs.counts[:, :k] + FIRST_SMOOTHING
        prior.shares[:, :k] = weights / weights.sum(axis=1, keepdims=True)
        logits = np.log(weights, out=weights)
        prior.logits[:, :k] = logits - logits.mean(axis=1, keepdims=True)
        prior.learn()
        return prior

    def climb(self, topics: Floats, scale: Floats) -> None:
        """Share each document's words among the topics, then move its logits toward their mode."""
        docs, mean = self.docs, self.mean.astype(np.float32)
        precision = term_major(self.precision)
        docs.weights[:] = self.shares
        docs.step(topics, scale, np.zeros_like(scale))
        docs.runner.map(
            lambda block: climb(docs.counts, mean, precision, *block, self.logits, self.shares), self._blocks
        )

    def learn(self) -> float:
        """Fit the Gaussian to the posteriors. Return the change in its covariance, over its norm."""
        k, filled = self.docs.n_topics, np.flatnonzero(self.docs.lengths)
        offsets = self.logits[filled, :k]
        self.mean = offsets.mean(axis=0, dtype=np.float64)
        offsets -= self.mean.astype(np.float32)
        scatter = offsets.T @ offsets + len(filled) * self._mean_posterior_covariance(filled)
        # As if from k more documents with unit covariance, so that it has an inverse on any data.
        earlier, self.covariance = self.covariance, (scatter + k * np.eye(k)) / (len(filled) + k)
        self.precision = np.linalg.inv(self.covariance)
        return float(np.linalg.norm(self.covariance - earlier) / np.linalg.norm(self.covariance))

    def _mean_posterior_covariance(self, filled: Array) -> Array:
        k, lengths = self.docs.n_topics, self.docs.lengths
        size = min(int(np.clip(SAMPLE_WORK // k**3, *SAMPLE_RANGE)), len(filled))
        # Evenly spaced by length, which is what a posterior's width depends on most.
        ranks = ((np.arange(size) + 0.5) * len(filled) / size).astype(int)
        sample = filled[np.argsort(lengths[filled], kind="stable")[ranks]]
        total = np.zeros((k, k))
        for group in np.array_split(sample, min(size, 1 + size * k**3 // SAMPLE_WORK)):
            shares = self.shares[group, :k, None].astype(np.float64)
            shares /= shares.sum(axis=1, keepdims=True)
            curvatures = lengths[group, None, None] * shares * (np.eye(k) - shares.mT)
            total += np.linalg.inv(self.precision + curvatures).sum(axis=0)
        return (total + total.T) / (2 * size)


def plainest_covariance(covariance: Array) -> Array:
    """Of the covariances that give the same shares, the one in which most pairs are nearest 0.

    They are `covariance[i, j] - u[i] - u[j]` for any u. A robust regression finds the u that explains most
    pairs, so topics that are independent are reported as such and the few that are not stand out in full.
    """
    k = len(covariance)
    if k == 1:
        return covariance
    # Centring first makes the answer the same for all of them.
    plain = centred = (
        covariance - covariance.mean(axis=0) - covariance.mean(axis=1)[:, None] + covariance.mean()
    )
    # Reweighted least squares for a Cauchy loss, whose width shrinks from that of plain least squares.
    for width in np.geomspace(*CAUCHY_WIDTHS) * centred.diagonal().mean():
        weights = (1 - np.eye(k)) / (1 + (plain / width) ** 2)
        normal = weights + np.diag(weights.sum(axis=1) + 1e-9)
        shift = np.linalg.solve(normal, (weights * plain).sum(axis=1))
        plain = plain - shift - shift[:, None]
    # It is a covariance only if the logits' mean varies more than their differences account for.
    cross = plain.mean(axis=1) - plain.mean()
    explained = cross @ np.linalg.solve(centred + 1 / k, cross)
    plain = plain + max(0, explained + 0.1 * centred.diagonal().mean() / k - plain.mean())
    return (plain + plain.T) / 2
