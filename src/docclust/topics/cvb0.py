"""Zero-order collapsed variational Bayes (CVB0) for LDA, with priors learned along the way.

A. Asuncion, M. Welling, P. Smyth and Y. W. Teh, "On smoothing and inference for topic models", UAI 2009.
The priors follow the fixed-point iteration of T. Minka, "Estimating a Dirichlet distribution", 2000.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from docclust._base.padded import PaddedMatrix
from docclust._base.progress import Report
from docclust._base.types import Array, Floats
from docclust.topics.factors import EPSILON, Factor, constant_pseudo_counts

MOMENTUM = 0.9
# The likelihood is evaluated, and the priors are learned, once in this many iterations.
EVALUATE_EVERY = 4
MIN_PRIOR, MAX_PRIOR = 1e-4, 1e4
# The fixed-point iterations in one update of a prior.
PRIOR_ITERATIONS = 3
# The most that the learned document-topic prior sums to, as a fraction of the mean document length. On little
# text it would diverge: topics that are still alike call for a larger prior, which makes them more alike.
DOC_PRIOR_CAP = 1.0
# The same for the topic-word prior, as a fraction of the words in a mean topic.
TERM_PRIOR_CAP = 0.5
# The number of documents, or of terms, that a prior is learned from.
PRIOR_SAMPLE_SIZE = 2000
# Stands in for a count of 0, which would give 0 / 0.
MIN_COUNT = 1e-20
# Topics count as the same if their Bhattacharyya coefficient is above this, over terms and over documents.
MAX_OVERLAP = 0.9
# The relative size of the noise that then sets them apart, and the iterations of EM that follow.
PERTURBATION, EM_ITER = 1e-4, 50


@dataclass
class Priors:
    """The Dirichlet priors: `doc` (alpha) has a value for each topic, and `term` (eta) is symmetric."""

    doc: Array
    term: float
    learn_doc: bool = True
    learn_term: bool = True

    def doc_pseudo_counts(self) -> PaddedMatrix:
        return constant_pseudo_counts(self.doc, len(self.doc))

    def term_pseudo_counts(self, past_counts: Floats | None = None) -> PaddedMatrix:
        """Return the prior, plus the term-topic counts of past batches if there are any."""
        if past_counts is None:
            return constant_pseudo_counts(self.term, len(self.doc))
        return PaddedMatrix.from_array(past_counts + np.float32(self.term))


def fit_lda(
    docs: Factor,
    terms: Factor,
    priors: Priors,
    max_iter: int,
    tol: float,
    rng: "np.random.Generator",
    report: Report,
) -> int:
    """Fit as `fit_cvb0` does, but never end with topics that are all the same.

    CVB0 judges each word by the others. On a handful of short texts that leaves so little evidence that it
    averages over all the ways to divide them, and every topic becomes the unigram model. The fit then takes
    the maximum-likelihood topics, which commit to one way, and keeps the priors that it started with.
    """
    initial_priors = priors.doc, priors.term
    n_iter = fit_cvb0(docs, terms, priors, max_iter, tol, rng, report)
    are_alike = all(factor.bhattacharyya_coefficients().min() > MAX_OVERLAP for factor in (terms, docs))
    if are_alike and terms.n_topics > 1:
        priors.doc, priors.term = initial_priors
        _break_symmetry(docs, terms, rng, report)
    return n_iter


def _break_symmetry(docs: Factor, terms: Factor, rng: "np.random.Generator", report: Report) -> None:
    """Run EM without smoothing, from a small perturbation of the factors. The broadest themes grow first."""
    epsilon = constant_pseudo_counts(EPSILON, docs.n_topics)
    docs.counts.values *= 1 + PERTURBATION * rng.random(docs.counts.values.shape, np.float32)
    docs.reset_weights(epsilon)
    terms.reset_weights(epsilon)
    for iteration in range(1, EM_ITER + 1):
        scale = terms.normalizers()
        docs.em_update(terms.weights, scale, epsilon)
        terms.em_update(docs.weights, scale, epsilon)
        report("likelihood", iteration, None)


def fit_cvb0(
    docs: Factor,
    terms: Factor,
    priors: Priors,
    max_iter: int,
    tol: float,
    rng: "np.random.Generator",
    report: Report,
    *,
    stage: str = "topics",
    past_counts: Floats | None = None,
) -> int:
    """Update both factors and `priors` until convergence, and return the number of iterations.

    The objective is the leave-one-out log likelihood per word. `past_counts` holds the term-topic counts
    of documents that are no longer at hand.
    """
    n_words = docs.lengths.sum()
    doc_sample, term_sample = sample_rows(docs, rng), sample_rows(terms, rng)
    learns_priors = priors.learn_doc or priors.learn_term
    doc_pseudo_counts = priors.doc_pseudo_counts()
    term_pseudo_counts = priors.term_pseudo_counts(past_counts)
    docs.reset_weights(doc_pseudo_counts)
    terms.reset_weights(term_pseudo_counts)
    frequencies = terms.lengths[terms.lengths > 0] / n_words
    unigram_objective = (frequencies * np.log(frequencies)).sum()
    objective, gain, converged = -np.inf, np.inf, False
    for iteration in range(1, max_iter + 1):
        is_last = converged or iteration == max_iter
        momentum = 0 if iteration == 1 or is_last else MOMENTUM
        evaluate = iteration % EVALUATE_EVERY == 0 and not is_last and (tol > 0 or learns_priors)
        scale = terms.normalizers()
        alpha = priors.doc.astype(np.float32)
        eta = np.full_like(alpha, priors.term)
        log_likelihood = docs.cvb0_update(
            terms.weights, scale, doc_pseudo_counts, alpha, eta, momentum=momentum, evaluate=evaluate
        )
        terms.cvb0_update(docs.weights, scale, term_pseudo_counts, eta, alpha, momentum=momentum)
        report(stage, iteration, None)
        if is_last:
            break
        if not evaluate:
            continue

        # A document's weights sum to its other words plus the prior, and not to 1.
        weight_sums = np.maximum(docs.lengths - 1, 0) + priors.doc.sum()
        log_likelihood -= (docs.lengths * np.log(weight_sums)).sum()
        previous_objective, previous_gain = objective, gain
        objective = log_likelihood / n_words
        gain = abs(objective - previous_objective) / EVALUATE_EVERY
        # A gain that is small but growing means that the topics have only begun to separate.
        is_slowing = gain <= previous_gain < np.inf
        converged = is_slowing and gain < tol * max(1, objective - unigram_objective)
        if priors.learn_doc:
            priors.doc = learn_doc_prior(docs.counts.values[doc_sample], priors.doc)
            doc_pseudo_counts = priors.doc_pseudo_counts()
        if priors.learn_term:
            priors.term = learn_term_prior(terms, term_sample, priors.term)
            term_pseudo_counts = priors.term_pseudo_counts(past_counts)
    return iteration


def learn_doc_prior(counts: Floats, prior: Array) -> Array:
    """Update the asymmetric prior from expected counts, documents by topics, by Minka's fixed point."""
    lengths = counts.sum(axis=1)
    by_topic, overall = _Restaurants.of_expected(counts), _Restaurants.of_observed(lengths)
    for _ in range(PRIOR_ITERATIONS):
        prior_sum = float(prior.sum())
        fractions = by_topic.n_tables(prior.astype(np.float32)) / overall.n_tables(prior_sum)
        prior = (prior_sum * fractions).clip(MIN_PRIOR, MAX_PRIOR)
    max_sum = DOC_PRIOR_CAP * lengths.sum(dtype=np.float64) / len(counts)
    return np.maximum(prior * min(max_sum / prior.sum(), 1), MIN_PRIOR)


def learn_term_prior(terms: Factor, sample: Array, prior: float) -> float:
    """Update the symmetric topic-word prior likewise. `sample` is drawn from the terms that occur."""
    n_terms, n_occurring = terms.rows.n_rows, int(np.count_nonzero(terms.lengths))
    by_term = _Restaurants.of_expected(terms.counts.values[sample].ravel())
    overall = _Restaurants.of_observed(np.maximum(terms.totals - prior * n_terms, 1))
    for _ in range(PRIOR_ITERATIONS):
        in_all_terms = by_term.n_tables(prior) * n_occurring / len(sample)
        prior *= float(in_all_terms / overall.n_tables(prior * n_terms))
        prior = min(max(prior, MIN_PRIOR), MAX_PRIOR)
    max_prior = TERM_PRIOR_CAP * float(terms.lengths.sum()) / (terms.n_topics * n_terms)
    return max(min(prior, max_prior), MIN_PRIOR)


class _Restaurants:
    """Counts as the customers of Chinese restaurant processes, whose tables drive Minka's fixed point.

    A count that is no integer stands for either 0 or a larger count. `p_nonzero` is the chance of the latter.
    """

    def __init__(self, counts: Array, p_nonzero: Array) -> None:
        self.p_nonzero = p_nonzero
        # The first customer always opens a table.
        self.n_first_tables = p_nonzero.sum(axis=0, dtype=np.float64)
        self.n_later_customers = counts / p_nonzero - 1

    @classmethod
    def of_observed(cls, counts: Array) -> Self:
        counts = np.maximum(counts, MIN_COUNT)
        return cls(counts, np.minimum(counts, 1))

    @classmethod
    def of_expected(cls, counts: Array) -> Self:
        """Their chance, tanh(count), lies between that of a Poisson count and that of an observed one."""
        counts = np.maximum(counts, MIN_COUNT)
        return cls(counts, np.tanh(counts))

    def n_tables(self, prior: Array | float) -> Array:
        """Return the expected number of tables, summed over the first axis.

        For n customers that is prior * (digamma(n + prior) - digamma(prior)), here with digamma(x) taken as
        log(x - 1/2).
        """
        logs = np.log1p(self.n_later_customers / (prior + 0.5))
        logs *= self.p_nonzero
        return self.n_first_tables + prior * logs.sum(axis=0, dtype=np.float64)


def sample_rows(factor: Factor, rng: "np.random.Generator") -> Array:
    """Return the non-empty rows to learn a prior from."""
    non_empty = np.flatnonzero(factor.lengths)
    return np.sort(rng.choice(non_empty, min(len(non_empty), PRIOR_SAMPLE_SIZE), replace=False))
