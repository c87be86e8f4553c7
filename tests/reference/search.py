"""Slow, obvious forms of the search kernels and models, on dense arrays."""

import numpy as np


def best_columns(query, postings, biases, n):
    totals = query @ postings
    scores = totals + query.sum() * biases
    columns = sorted(np.flatnonzero(totals), key=lambda column: (-scores[column], column))[:n]
    return columns, scores[columns]


def log_likelihood_ratios(counts, mu, borrowed=0.0):
    """Documents by terms: ln(P(w|d) / P(w|collection))."""
    background = (counts > 0).sum(axis=0) / (counts > 0).sum()
    borrowed = borrowed + np.zeros(counts.shape)
    smoothing = borrowed + (1 - borrowed.sum(axis=1, keepdims=True)) * background
    return np.log((counts + mu * smoothing) / (counts.sum(axis=1, keepdims=True) + mu) / background)


def cluster_mixtures(counts, cosines):
    """Every other document is a neighbour."""
    weights = cosines**2
    np.fill_diagonal(weights, 0)
    np.fill_diagonal(weights, weights.max(axis=1))
    return weights / (1 + weights.sum(axis=1, keepdims=True)) @ (counts / counts.sum(axis=1, keepdims=True))


def ties(rows, labels, n_groups):
    products = rows @ rows.T
    np.fill_diagonal(products, 0)
    return products @ (labels[:, None] == np.arange(n_groups))


def appeals(ties, labels, least):
    members = labels[:, None] == np.arange(ties.shape[1])
    others = members.sum(axis=0) - members
    return (ties - least * others) / np.maximum(others, 1) ** 0.25


def stem(word):
    if any(character.isdigit() for character in word):
        return word
    plural = len(word.encode()) > 3 and word.endswith("s") and not word.endswith("ss")
    return word[: len(word) - plural][:5]


def features(lines, query, stems):
    found = []
    for line in lines:
        for before, word, after in zip(["", *line], line, [*line[1:], ""], strict=False):
            if word != query:
                found += [
                    3 * stems[word] + kind
                    for kind, near in enumerate((query, before, after))
                    if near == query
                ]
    return found


def worths(holds, members):
    inside = holds[members].sum(axis=0)
    return inside / len(members) * inside / holds.sum(axis=0)
