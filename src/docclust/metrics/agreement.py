"""How well a clustering agrees with known classes.

Every score takes `(truth, labels)`, one label of any hashable type per document. -1 counts as a cluster.
Only the non-zero cells of the table of classes by clusters are stored, so time is O(n log n) and
memory O(n) however many groups there are.
"""

from collections.abc import Hashable, Iterable

import numpy as np
import scipy.sparse

from docclust._base.types import Array, Matrix
from docclust.metrics.groups import number_groups


def nmi(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Mutual information over the arithmetic mean of the two entropies: 0 to 1, higher is better.

    Parameters
    ----------
    truth, labels : sequences of n labels of any hashable type
        -1 counts as a cluster. One class against one cluster scores 1.

    Examples
    --------
    >>> nmi(["cat", "cat", "bond", "bond"], [1, 1, 0, 0])
    1.0
    """
    table = _contingency(truth, labels)
    if table.nnz == table.shape[0] == table.shape[1]:
        return 1.0
    apart = _bits(table.sum(axis=0)) + _bits(table.sum(axis=1))
    return max(0.0, 2 * (apart - _bits(table.data)) / apart)


def ari(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """The adjusted Rand index: agreement on pairs of documents, 0 by chance and 1 at best.

    Parameters
    ----------
    truth, labels : sequences of n labels of any hashable type
        -1 counts as a cluster.

    Examples
    --------
    >>> ari([0, 0, 1, 1], [0, 1, 0, 1])
    -0.5
    """
    table = _contingency(truth, labels)
    both, in_class, in_cluster, total = map(
        _pairs, (table.data, table.sum(axis=1), table.sum(axis=0), table.sum())
    )
    if both == in_class == in_cluster:
        return 1.0
    chance = in_class * in_cluster
    return 2 * (both * total - chance) / ((in_class + in_cluster) * total - 2 * chance)


def purity(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """The share of documents that are in their cluster's commonest class. More clusters score higher.

    Parameters
    ----------
    truth, labels : sequences of n labels of any hashable type
        -1 counts as a cluster.

    Examples
    --------
    >>> purity(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.75
    """
    table = _contingency(truth, labels)
    return float(table.max(axis=0).sum() / table.sum())


def entropy(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """The entropy of the classes within a cluster, in bits, averaged by cluster size. 0 is best.

    Parameters
    ----------
    truth, labels : sequences of n labels of any hashable type
        -1 counts as a cluster.

    Examples
    --------
    >>> entropy(["a", "b", "c", "c"], [0, 0, 1, 1])
    0.5
    """
    table = _contingency(truth, labels)
    return float(np.average(np.log2(table.sum(axis=0)[table.indices] / table.data), weights=table.data))


def accuracy(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """The share of documents that are right under the best one-to-one matching of clusters to classes.

    Parameters
    ----------
    truth, labels : sequences of n labels of any hashable type
        -1 counts as a cluster. The documents of a cluster that is left unmatched are wrong.

    Examples
    --------
    >>> accuracy(["a", "a", "b", "b"], [0, 1, 2, 2])
    0.75
    """
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    table = _contingency(truth, labels)
    if table.shape[0] > table.shape[1]:
        table = table.T.tocsr()
    # A spare column for each row lets a full matching exist. It is worth nothing once the 1 that
    # every edge gets (the solver takes 0 for no edge) is taken off again.
    edges = scipy.sparse.hstack([table + table.sign(), scipy.sparse.eye_array(table.shape[0])], format="csr")
    edges.indices, edges.indptr = edges.indices.astype(np.int32), edges.indptr.astype(np.int32)
    matched = edges[min_weight_full_bipartite_matching(edges, maximize=True)]
    return float((matched - 1).sum() / table.sum())


def _contingency(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> Matrix:
    """Documents counted by class (row) and cluster (column)."""
    classes, clusters = number_groups(truth, "truth"), number_groups(labels, "labels")
    if len(classes) != len(clusters):
        raise ValueError(f"truth has {len(classes)} entries and labels has {len(clusters)}; they must match.")
    if not len(classes):
        raise ValueError("truth and labels are empty, so there is nothing to score.")
    # In SciPy 1.13.0 the CSR constructor does not add up repeated cells.
    return scipy.sparse.coo_array((np.ones(len(classes), np.int64), (classes, clusters))).tocsr()


def _bits(sizes: Array) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log2(shares)).sum())


def _pairs(sizes: Array) -> int:
    """A Python integer, since products of these overflow 64 bits."""
    return int((sizes * (sizes - 1) // 2).sum())
