"""Slow, obvious forms of the search kernels and models, on dense arrays."""

import numpy as np


def top_k(query, postings, biases, n):
    totals = query @ postings
    scores = totals + query.sum() * biases
    docs = sorted(np.flatnonzero(totals), key=lambda doc: (-scores[doc], doc))[:n]
    return docs, scores[docs]


def log_likelihood_ratios(counts, mu, expansion=0.0):
    """Documents by terms: ln(P(w|d) / P(w|collection))."""
    background = (counts > 0).sum(axis=0) / (counts > 0).sum()
    expansion = expansion + np.zeros(counts.shape)
    smoothing = expansion + (1 - expansion.sum(axis=1, keepdims=True)) * background
    return np.log((counts + mu * smoothing) / (counts.sum(axis=1, keepdims=True) + mu) / background)


def neighbor_mixtures(counts, cosines):
    """Every other document is a neighbour."""
    weights = cosines**2
    np.fill_diagonal(weights, 0)
    np.fill_diagonal(weights, weights.max(axis=1))
    return weights / (1 + weights.sum(axis=1, keepdims=True)) @ (counts / counts.sum(axis=1, keepdims=True))


def group_similarities(rows, labels, n_groups):
    products = rows @ rows.T
    np.fill_diagonal(products, 0)
    return products @ (labels[:, None] == np.arange(n_groups))


def group_scores(totals, labels, chance):
    members = labels[:, None] == np.arange(totals.shape[1])
    others = members.sum(axis=0) - members
    return (totals - chance * others) / np.maximum(others, 1) ** 0.25


def stem(word):
    if any(character.isdigit() for character in word):
        return word
    plural = len(word.encode()) > 3 and word.endswith("s") and not word.endswith("ss")
    singular = word[:-1] if plural else word
    return singular[:5]


def features(lines, query, stems):
    found = []
    for line in lines:
        for before, word, after in zip(["", *line], line, [*line[1:], ""], strict=False):
            if word == query:
                continue
            found.append(3 * stems[word])
            if before == query:
                found.append(3 * stems[word] + 1)
            if after == query:
                found.append(3 * stems[word] + 2)
    return found
