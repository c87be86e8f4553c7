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
