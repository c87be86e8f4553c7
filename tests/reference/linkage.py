"""The linkages by their definitions, and a replay that accepts any order of tied merges."""

import numpy as np

from tests.data import unit


def distance(first, second, method):
    """Between two clusters of unit rows: 1 - similarity, or for Ward the rise in the sum of squares."""
    cross, union = first @ second.T, np.vstack([first, second])
    if method == "ward":
        spread = [((rows - rows.mean(axis=0)) ** 2).sum() for rows in (union, first, second)]
        return spread[0] - spread[1] - spread[2]
    if method == "group_average":
        return 1 - (union @ union.T)[np.triu_indices(len(union), 1)].mean()
    if method == "centroid":
        sums = np.array([first.sum(axis=0), second.sum(axis=0)])
        return 1 - np.dot(*unit(np.where(np.abs(sums) > 1e-9, sums, 0)))
    return 1 - {"single": np.max, "complete": np.min, "average": np.mean}[method](cross)


def check_merges(matrix, X, method, tolerance=1e-5):
    """Assert that every merge joins a closest pair of its time, at the right height. No row is empty."""
    rows, n = unit(X), X.shape[0]
    assert matrix.shape == (n - 1, 4)
    members, distances = {}, np.full((2 * n, 2 * n), np.inf)

    def add(node, docs):
        for other, other_docs in members.items():
            distances[other, node] = distance(rows[other_docs], rows[docs], method)
        members[node] = docs

    for doc in range(n):
        add(doc, [doc])
    for node, (left, right, height, size) in enumerate(matrix, n):
        pair = [int(left), int(right)]
        actual = distances[pair[0], pair[1]]
        slack = tolerance * max(1, actual)
        assert actual <= distances.min() + slack
        assert abs((height**2 / 2 if method == "ward" else height) - actual) <= slack
        distances[pair] = distances[:, pair] = np.inf
        add(node, members.pop(pair[0]) + members.pop(pair[1]))
        assert size == len(members[node])


def members_of(matrix):
    """The documents under each node, from left to right."""
    members = [[doc] for doc in range(len(matrix) + 1)]
    for left, right in matrix[:, :2].astype(int):
        members.append(members[left] + members[right])
    return members
