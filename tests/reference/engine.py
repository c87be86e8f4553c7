"""Slow, obvious versions of the engine's kernels and of its merge tree."""

from itertools import combinations

import numpy as np


def word_scores(X, responsibilities, doc, background, smoothing, mu):
    """The document's mean log2 likelihood ratio per word, in each cluster made of the other documents."""
    others = np.delete(responsibilities, doc, axis=0).T @ np.delete(X, doc, axis=0)
    masses = others.sum(axis=1, keepdims=True)
    prior = smoothing * masses + mu
    probabilities = (others + prior * background) / (masses + prior)
    return np.log2(probabilities / background) @ X[doc] / max(X[doc].sum(), 1e-30)


def vector_scores(V, responsibilities, doc):
    """The document's cosine with each cluster made of the other documents."""
    others = np.delete(responsibilities, doc, axis=0).T @ np.delete(V, doc, axis=0)
    return others @ V[doc] / np.maximum(np.linalg.norm(others, axis=1), 1e-30)


def used_shares(X, sums, idf, unknown_idfs, half_sum):
    """The IDF-weighted mean saturation of each row's terms in the row of `sums` beside it."""
    weights = (X > 0) * idf
    used = (weights * sums / (sums + half_sum)).sum(axis=1)
    return used / np.maximum(weights.sum(axis=1) + unknown_idfs, 1e-30)


def mean_similarity(similarities, first, second):
    """Over the pairs of different documents; 1 if there is none."""
    pairs = [similarities[a, b] for a in first for b in second if a != b]
    return np.mean(pairs) if pairs else 1.0


def relative_merges(similarities, labels, size_power):
    """Look at every pair of clusters before every merge. Return the partition after each."""
    groups = [np.flatnonzero(labels == label).tolist() for label in range(labels.max() + 1)]

    def cost(pair):
        a, b = pair
        within = mean_similarity(similarities, a, a) * mean_similarity(similarities, b, b)
        relative = min(mean_similarity(similarities, a, b) / np.sqrt(within), 1)
        return (1.02 - relative) * (len(a) * len(b) / (len(a) + len(b))) ** size_power

    partitions = []
    while len(groups) > 1:
        a, b = min(combinations(groups, 2), key=cost)
        groups = [group for group in groups if group not in (a, b)] + [a + b]
        partitions.append(
            [next(at for at, group in enumerate(groups) if doc in group) for doc in range(len(labels))]
        )
    return partitions
