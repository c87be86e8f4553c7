"""Slow, obvious forms of the topic kernels, and documents drawn from each model's own story."""

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.special


def e_step_row(row, own, other, scale, priors=None, background=None):
    """Return (a dense row's expected counts by topic, the likelihood of each of its non-zeros)."""
    counts, likelihoods = np.zeros(len(own)), []
    for term in np.flatnonzero(row):
        joint = own * other[term] * scale
        if priors is not None:
            left_out = min(row[term], 1) * joint / joint.sum()
            theirs = other[term] if priors[1] is None else np.maximum(other[term] - left_out, priors[1])
            joint = np.maximum(own - left_out, priors[0]) * theirs * scale
        likelihoods.append(joint.sum() + (0 if background is None else background[term]))
        counts += row[term] * joint / likelihoods[-1]
    return counts, likelihoods


def fold_in_row(row, topics_by_term, prior, collapsed, steps):
    own, priors = prior, (prior, None) if collapsed else None
    for _ in range(steps):
        own = prior + e_step_row(row, own, topics_by_term, 1, priors)[0]
    return own / own.sum()


def logistic_normal_mode(counts, mean, precision):
    def loss(logits):
        return (logits - mean) @ precision @ (logits - mean) / 2 - counts @ scipy.special.log_softmax(logits)

    return scipy.optimize.minimize(loss, mean).x


def posterior_covariance(precision, proportions, length):
    return np.linalg.inv(precision + length * (np.diag(proportions) - np.outer(proportions, proportions)))


def draw_topics(rng, n_topics, n_terms=200):
    return rng.dirichlet(np.full(n_terms, 0.05), n_topics)


def draw_counts(rng, word_probabilities, length):
    return scipy.sparse.csr_array(rng.multinomial(length, word_probabilities))


def match_topics(planted, found):
    """Return (the found topic for each planted one, the worst total variation distance of a pair)."""
    distances = np.abs(planted[:, None] - found).sum(axis=2) / 2
    rows, order = scipy.optimize.linear_sum_assignment(distances)
    return order, distances[rows, order].max()
