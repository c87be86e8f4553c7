"""Cosines and neighbours, from the whole matrix in double precision."""

import numpy as np

from tests.data import unit


def cosines(X, Y=None):
    return unit(X) @ unit(X if Y is None else Y).T


def check_neighbors(graph, X, Y=None, n_neighbors=10, min_similarity=0, tolerance=2e-6):
    """Assert that each row of the graph is a best choice; rounding may decide near-ties either way."""
    exact, stored = cosines(X, Y), graph.toarray()
    if Y is None:
        np.fill_diagonal(exact, -np.inf)
    kept, limit = stored != 0, n_neighbors or np.inf
    assert graph.nnz == kept.sum()
    assert np.allclose(stored[kept], exact[kept], rtol=0, atol=tolerance)
    assert (stored[kept] >= np.float32(min_similarity)).all()
    for row, chosen in zip(exact, kept, strict=True):
        zero = ~chosen & (np.abs(row) < tolerance)
        assert chosen.sum() <= limit
        if (best_left := row[~chosen & ~zero].max(initial=-np.inf)) > min_similarity + tolerance:
            # A cosine of 0 is not stored, but it does come before the negative ones.
            assert chosen.sum() + (best_left < 0) * zero.sum() >= limit
            assert best_left <= row[chosen].min(initial=np.inf) + tolerance


def recall(graph, exact, tolerance=1e-5):
    """The share of the exact graph's entries that `graph` matches. Any row that ties for a place counts."""
    rows = np.repeat(np.arange(graph.shape[0]), np.diff(graph.indptr))
    n_wanted = np.diff(exact.indptr)
    worst = np.full(graph.shape[0], np.inf)
    worst[n_wanted > 0] = np.minimum.reduceat(exact.data, exact.indptr[:-1][n_wanted > 0])
    n_found = np.bincount(rows[graph.data >= worst[rows] - tolerance], minlength=graph.shape[0])
    return np.minimum(n_found, n_wanted).sum() / n_wanted.sum()


def quantized_scores(vectors, origin):
    """Minus half the squared distances between the rows in 8 bits, and the rows in 7 bits as columns."""
    centered = vectors - origin
    factors = np.float32(126) / np.abs(centered).max(axis=1, keepdims=True)
    codes = np.floor(centered * factors + np.float32(128.5)).astype(float) - 128
    rows, columns = codes / factors, 2 * np.rint(codes / 2) / factors
    return -np.square(rows[:, None] - columns).sum(axis=2) / 2


def partial_products(X, budget):
    """The products of dense unit rows, if each term reads only the largest weights that its share allows."""
    products = np.zeros((len(X), len(X)))
    for query, term in zip(*X.nonzero(), strict=True):
        head = np.argsort(-np.abs(X[:, term]))[: int(budget * X[query, term] ** 2) + 1]
        products[query, head] += X[query, term] * X[head, term]
    np.fill_diagonal(products, 0)
    return products
