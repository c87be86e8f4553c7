"""Slow, obvious versions of the k-means kernels, on dense float64 arrays."""

from itertools import combinations, product

import numpy as np


def scores(X, centers, scales, biases, norm):
    """What a Table and the assignment kernel compute together."""
    X = np.asarray(X, np.float64)
    sizes = [np.ones(len(X)), X.sum(axis=1), np.linalg.norm(X, axis=1)][norm]
    return X @ np.asarray(centers, np.float64).T / np.where(sizes > 0, sizes, 1)[:, None] * scales + biases


def sums(X, labels, k):
    return np.array([X[labels == cluster].sum(axis=0, dtype=np.float64) for cluster in range(k)])


def objective(X, labels, euclidean=False, weights=None):
    """The total over clusters of |S|, or of |S|² / n."""
    total, weights = 0.0, np.ones(len(X)) if weights is None else np.asarray(weights, np.float64)
    for cluster in set(labels.tolist()) - {-1}:
        is_member = labels == cluster
        length = np.linalg.norm(weights[is_member] @ X[is_member])
        total += length**2 / weights[is_member].sum() if euclidean else length
    return total


def optimum(X, k, euclidean=False):
    """The best objective of any partition into k clusters."""
    every = (np.array((0, *rest)) for rest in product(range(k), repeat=len(X) - 1))
    return max(objective(X, labels, euclidean) for labels in every if len(set(labels.tolist())) == k)


def move_gains(X, labels, doc, euclidean, weights=None):
    """By other cluster that has members: what moving the document there adds to the objective."""
    gains, before = {}, objective(X, labels, euclidean, weights)
    if labels[doc] >= 0 and np.count_nonzero(labels == labels[doc]) > 1:
        for cluster in sorted(set(labels.tolist()) - {-1, labels[doc]}):
            moved = labels.copy()
            moved[doc] = cluster
            gains[cluster] = objective(X, moved, euclidean, weights) - before
    return gains


def sweep(X, labels, euclidean, weights=None):
    """Each document in turn makes its best move, if that gains."""
    labels = labels.copy()
    for doc in range(len(X)):
        gains = move_gains(X, labels, doc, euclidean, weights)
        if gains and max(gains.values()) > 1e-6:
            labels[doc] = max(gains, key=gains.get)
    return labels


def bisect(X, bits, n_passes, euclidean, weights=None):
    """The best of four tries; bit t of `bits` is a row's first side in try t."""
    tries = []
    for attempt in range(4):
        sides = (bits >> attempt & 1).astype(int)
        sides[1] = 1 - sides[0]
        for _ in range(n_passes):
            sides = sweep(X, sides, euclidean, weights)
        tries.append(sides)
    return max(tries, key=lambda sides: objective(X, sides, euclidean, weights))


def join_greedily(products, sizes, criterion, n_joins):
    """Look at every pair before every join."""
    groups = {group: [group] for group in np.flatnonzero(sizes).tolist()}

    def worth(members):
        square = products[np.ix_(members, members)].sum()
        return np.sqrt(square) if criterion == "spherical" else square / sizes[members].sum()

    def appeal(pair):
        a, b = (groups[group] for group in pair)
        if criterion == "affinity":
            return products[np.ix_(a, b)].sum() / (sizes[a].sum() * sizes[b].sum())
        return worth(a + b) - worth(a) - worth(b)

    pairs, appeals = [], []
    for _ in range(n_joins):
        pair = max(combinations(groups, 2), key=appeal)
        pairs.append(list(pair))
        appeals.append(appeal(pair))
        groups[pair[0]] += groups.pop(pair[1])
    return pairs, appeals
