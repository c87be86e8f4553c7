"""Collapsed variational Bayes of order zero (CVB0) for LDA, with priors learned along the way."""

from dataclasses import dataclass

import numpy as np

from docclust._base.padded import padded
from docclust._base.progress import Report
from docclust._base.types import Array, Floats
from docclust.topics.sides import Side

MOMENTUM = 0.9
# The fit is measured, and the priors are learned, once in this many iterations.
ROUND = 4
PRIOR_RANGE = (1e-4, 1e4)
PRIOR_STEPS = 3
# The most that a learned prior weighs, over the words of a mean document or topic. On little text it would
# run away: topics that are still alike call for a larger prior, which makes them more alike.
DOC_PRIOR_CAP, TERM_PRIOR_CAP = 1.0, 0.5
# The rows of each side that a prior is learned from.
PRIOR_SAMPLE = 2000


@dataclass
class Priors:
    """The Dirichlet priors: one number per topic for documents, and one for all terms."""

    doc: Array
    term: float
    learn_doc: bool = True
    learn_term: bool = True

    @property
    def doc_line(self) -> Floats:
        return padded(self.doc)

    @property
    def term_line(self) -> Floats:
        return padded(np.full(len(self.doc), self.term))


def infer(
    docs: Side,
    terms: Side,
    priors: Priors,
    max_iter: int,
    tol: float,
    rng: "np.random.Generator",
    report: Report,
    *,
    stage: str = "topics",
    earlier: Floats | None = None,
) -> int:
    """Update both sides and `priors` until the fit settles; return the number of iterations.

    The fit is the mean log probability of a word given all the others. `earlier` holds the terms' counts
    from documents that are no longer at hand.
    """
    k, words = docs.n_topics, docs.lengths.sum()
    doc_sample, term_sample = sample_rows(docs, rng), sample_rows(terms, rng)
    learning = priors.learn_doc or priors.learn_term
    floors, term_priors = _tables(priors, earlier)
    docs.restart(floors[0])
    terms.restart(term_priors)
    frequencies = terms.lengths[terms.lengths > 0] / words
    unigram = (frequencies * np.log(frequencies)).sum()
    fit, gain, settled = -np.inf, np.inf, False
    for iteration in range(1, max_iter + 1):
        last = settled or iteration == max_iter
        momentum = 0 if iteration == 1 or last else MOMENTUM
        measure = iteration % ROUND == 0 and not last and (tol > 0 or learning)
        scale = terms.scale()
        evidence = docs.step(
            terms.weights, scale, floors[0], floors=floors, momentum=momentum, measure=measure
        )
        terms.step(docs.weights, scale, term_priors, floors=floors[::-1].copy(), momentum=momentum)
        report(stage, iteration, None)
        if last:
            break
        if not measure:
            continue
        evidence -= (docs.lengths * np.log(np.maximum(docs.lengths - 1, 0) + priors.doc.sum())).sum()
        earlier_gain, gain, fit = gain, abs(evidence / words - fit) / ROUND, evidence / words
        # A gain that is small but growing means that the topics have only begun to come apart.
        settled = gain < tol * max(1, fit - unigram) and gain <= earlier_gain < np.inf
        if learning:
            if priors.learn_doc:
                priors.doc = learn_doc_prior(docs.counts[doc_sample, :k], priors.doc)
            if priors.learn_term:
                priors.term = learn_term_prior(terms, term_sample, priors.term)
            floors, term_priors = _tables(priors, earlier)
    return iteration


def _tables(priors: Priors, earlier: Floats | None) -> tuple[Floats, Floats]:
    """Return (the lines of both priors, all that a step adds to the terms' counts)."""
    floors = np.array([priors.doc_line, priors.term_line])
    return floors, floors[1] if earlier is None else floors[1] + earlier


def learn_doc_prior(counts: Floats, prior: Array) -> Array:
    """Minka's fixed point for the Dirichlet behind expected counts, documents by topics."""
    for _ in range(PRIOR_STEPS):
        draws = _fresh_draws(counts, prior.astype(np.float32)).sum(axis=0, dtype=np.float64)
        total = _fresh_draws(counts.sum(axis=1), prior.sum(), certain=True).sum()
        prior = np.clip(prior.sum() * draws / total, *PRIOR_RANGE)
    most = DOC_PRIOR_CAP * counts.sum(dtype=np.float64) / len(counts)
    return np.maximum(prior * min(most / prior.sum(), 1), PRIOR_RANGE[0])


def learn_term_prior(terms: Side, sample: Array, prior: float) -> float:
    """The same for the symmetric prior of the topics. `sample` is drawn from the terms that occur."""
    n_terms, n_used = terms.rows.n_rows, int(np.count_nonzero(terms.lengths))
    counts, sizes = terms.counts[sample, : terms.n_topics], terms.totals[: terms.n_topics]
    sizes = np.maximum(sizes - prior * n_terms, 1)
    for _ in range(PRIOR_STEPS):
        draws = _fresh_draws(counts, prior).sum(dtype=np.float64) * n_used / len(sample)
        total = _fresh_draws(sizes, prior * n_terms, certain=True).sum()
        prior = float(np.clip(prior * draws / total, *PRIOR_RANGE))
    most = TERM_PRIOR_CAP * float(terms.lengths.sum()) / (terms.n_topics * n_terms)
    return max(min(prior, most), PRIOR_RANGE[0])


def _fresh_draws(counts: Array, prior: Array | float, *, certain: bool = False) -> Array:
    """How many of `counts` words came from the prior and not from repeating an earlier word.

    For a whole count n that is prior * (digamma(n + prior) - digamma(prior)). An expected count is taken
    as 0 or else as a larger count, with a chance between that of a Poisson count and a `certain` one.
    """
    counts = np.maximum(counts, 1e-20)
    chance = np.minimum(counts, 1) if certain else np.tanh(counts)
    return chance * (1 + prior * np.log1p((counts / chance - 1) / (prior + 0.5)))


def sample_rows(side: Side, rng: "np.random.Generator") -> Array:
    """The rows to learn a prior from; none is empty."""
    filled = np.flatnonzero(side.lengths)
    return np.sort(rng.choice(filled, min(len(filled), PRIOR_SAMPLE), replace=False))
