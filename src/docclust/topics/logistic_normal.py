"""CTM's logistic-normal prior, and a Laplace approximation to each document's posterior under it.

C. Wang and D. Blei, "Variational inference in nonconjugate models", JMLR 14, 2013.
"""

from functools import cached_property, reduce
from typing import Self

import numpy as np

from docclust._base.padded import PaddedMatrix
from docclust._base.types import Array, Floats, Positions
from docclust._core.topics.logistic_normal import add_posterior_covariances, coordinate_ascent
from docclust.topics.factors import Factor, constant_pseudo_counts

# The multiply-adds in one block of documents.
BLOCK_WORK = 1 << 22
# A posterior covariance costs n_topics^3 operations, so their mean is over a sample that costs this many.
SAMPLE_WORK = 1 << 26
MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE = 16, 512
# Added to a document's count for each topic before the initial logits are taken.
INITIAL_SMOOTHING = 0.3
# The scale of the Cauchy loss at each iteration of the robust regression, in units of a topic's variance.
CAUCHY_SCALES = np.geomspace(1.0, 0.05, 30)


class LogisticNormal:
    """A Gaussian over log topic weights, with each document's posterior mode.

    `logits` holds the modes, and `proportions` their softmax.
    """

    def __init__(self, docs: Factor, mean: Array, covariance: Array) -> None:
        self.docs, self.mean, self.covariance = docs, mean, covariance
        self.precision = np.linalg.inv(covariance)
        self.logits = PaddedMatrix(docs.rows.n_rows, docs.n_topics)
        self.logits.values[:] = mean.astype(np.float32)
        weights = np.exp(mean - mean.max()) + 1e-10
        self.proportions = PaddedMatrix(docs.rows.n_rows, docs.n_topics)
        self.proportions.values[:] = (weights / weights.sum()).astype(np.float32)
        self._no_pseudo_counts = constant_pseudo_counts(0, docs.n_topics)

    @classmethod
    def from_counts(cls, docs: Factor) -> Self:
        """Initialise from the documents' expected counts under another model."""
        model = cls(docs, np.zeros(docs.n_topics), np.eye(docs.n_topics))
        weights = docs.counts.values + INITIAL_SMOOTHING
        model.proportions.values[:] = weights / weights.sum(axis=1, keepdims=True)
        logits = np.log(weights, out=weights)
        model.logits.values[:] = logits - logits.mean(axis=1, keepdims=True)
        model.m_step()
        return model

    def e_step(self, term_topic: PaddedMatrix, scale: Floats) -> None:
        """Update each document's expected counts, then move its logits toward their mode."""
        docs = self.docs
        docs.weights.copy_from(self.proportions)
        docs.em_update(term_topic, scale, self._no_pseudo_counts)
        mean = self.mean.astype(np.float32)
        precision = PaddedMatrix.from_array(self.precision.T)

        def ascend(start: int, stop: int) -> None:
            coordinate_ascent(
                docs.counts.buffer,
                mean,
                precision.buffer,
                start,
                stop,
                self.logits.buffer,
                self.proportions.buffer,
            )

        docs_per_block = BLOCK_WORK / (docs.n_topics + 16) ** 2
        docs.runner.over(np.arange(docs.rows.n_rows + 1), ascend, docs_per_block)

    def m_step(self) -> float:
        """Fit the Gaussian to the posteriors. Return the relative change in its covariance."""
        k, n_documents = self.docs.n_topics, len(self._non_empty)
        deviations = self.logits.values[self._non_empty]
        self.mean = deviations.mean(axis=0, dtype=np.float64)
        deviations -= self.mean.astype(np.float32)
        scatter = deviations.T @ deviations + n_documents * self._mean_posterior_covariance()
        previous = self.covariance
        # Shrinkage by k more documents with unit covariance keeps it invertible on any data.
        self.covariance = (scatter + k * np.eye(k)) / (n_documents + k)
        self.precision = np.linalg.inv(self.covariance)
        return float(np.linalg.norm(self.covariance - previous) / np.linalg.norm(self.covariance))

    @cached_property
    def _non_empty(self) -> Positions:
        return np.flatnonzero(self.docs.lengths)

    @cached_property
    def _sample(self) -> Positions:
        """Documents stratified by length, which is what a posterior's variance depends on most."""
        n_documents = len(self._non_empty)
        size = max(SAMPLE_WORK // self.docs.n_topics**3, MIN_SAMPLE_SIZE)
        size = min(size, MAX_SAMPLE_SIZE, n_documents)
        by_length = self._non_empty[np.argsort(self.docs.lengths[self._non_empty], kind="stable")]
        ranks = (np.arange(size) + 0.5) * n_documents / size
        return by_length[ranks.astype(int)]

    def _mean_posterior_covariance(self) -> Array:
        docs, k, sample = self.docs, self.docs.n_topics, self._sample

        def sum_block(start: int, stop: int) -> Array:
            total = np.zeros((k, k))
            add_posterior_covariances(
                self.precision, self.proportions.buffer, docs.lengths, sample[start:stop], total
            )
            return total

        lower = reduce(np.add, docs.runner.over(np.arange(len(sample) + 1), sum_block, BLOCK_WORK / k**3))
        total = lower + lower.T
        np.fill_diagonal(total, lower.diagonal())
        return total / len(sample)


def identified_covariance(covariance: Array) -> Array:
    """Of the covariances that give the same topic proportions, return the one with most pairs near 0.

    The softmax identifies a covariance only up to `covariance[i, j] - u[i] - u[j]`, for any u. A robust
    regression finds the u that explains most pairs, so independent topics are reported as such and the few
    correlated ones stand out in full.
    """
    k = len(covariance)
    if k == 1:
        return covariance
    # Double centring makes the answer the same for all equivalent inputs.
    centered = covariance - covariance.mean(axis=0) - covariance.mean(axis=1)[:, None] + covariance.mean()
    mean_variance = centered.diagonal().mean()

    # Iteratively reweighted least squares for a Cauchy loss, whose scale shrinks step by step.
    residuals = centered
    for scale in CAUCHY_SCALES * mean_variance:
        weights = (1 - np.eye(k)) / (1 + (residuals / scale) ** 2)
        normal_matrix = weights + np.diag(weights.sum(axis=1) + 1e-9)
        shift = np.linalg.solve(normal_matrix, (weights * residuals).sum(axis=1))
        residuals = residuals - shift - shift[:, None]

    # The result is positive definite only if the logits' mean varies more than their differences explain.
    cross_covariance = residuals.mean(axis=1) - residuals.mean()
    explained = cross_covariance @ np.linalg.solve(centered + 1 / k, cross_covariance)
    residuals = residuals + max(0, explained + 0.1 * mean_variance / k - residuals.mean())
    return (residuals + residuals.T) / 2
