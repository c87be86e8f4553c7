"""How well a clustering agrees with known classes.

Every score takes `(truth, labels)`, one label of any hashable type per document. -1 counts as a cluster.
Only the non-zero cells of the table of classes by clusters are stored, so time is O(n log n) and
memory O(n) however many groups there are.
"""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import scipy.sparse

from docclust._base.types import Array, Matrix
from docclust.metrics.groups import number_groups

# Up to this size, a table of classes by clusters is quicker to handle whole.
_FEW_CELLS = 1 << 12


class _Contingency(NamedTuple):
    """The cells of the table of classes by clusters that hold any document, and its margins."""

    classes: Array
    clusters: Array
    counts: Array
    class_sizes: Array
    cluster_sizes: Array
    n_documents: int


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
    if len(table.counts) == len(table.class_sizes) == len(table.cluster_sizes):
        return 1.0
    apart = _bits(table.class_sizes) + _bits(table.cluster_sizes)
    return max(0.0, 2 * (apart - _bits(table.counts)) / apart)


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
    both, in_class, in_cluster = map(_pairs, (table.counts, table.class_sizes, table.cluster_sizes))
    total = math.comb(table.n_documents, 2)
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
    commonest = np.zeros_like(table.cluster_sizes)
    np.maximum.at(commonest, table.clusters, table.counts)
    return int(commonest.sum()) / table.n_documents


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
    bits = np.log2(table.cluster_sizes[table.clusters] / table.counts)
    return float((bits * table.counts).sum() / table.n_documents)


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
    table = _contingency(truth, labels)
    shape = len(table.class_sizes), len(table.cluster_sizes)
    if shape[0] * shape[1] > _FEW_CELLS:
        matrix = scipy.sparse.csr_array((table.counts, (table.classes, table.clusters)))
        return _matched(matrix if shape[0] <= shape[1] else matrix.T.tocsr()) / table.n_documents
    from scipy.optimize import linear_sum_assignment

    array = np.zeros(shape)
    array[table.classes, table.clusters] = table.counts
    return float(array[linear_sum_assignment(array, maximize=True)].sum() / table.n_documents)


def _matched(table: Matrix) -> int:
    """The most that a matching of a sparse table's rows to its columns, which are no fewer, adds up to."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # A spare column for each row lets a full matching exist. It is worth nothing once the 1 that
    # every edge gets (the solver takes 0 for no edge) is taken off again.
    edges = scipy.sparse.hstack([table + table.sign(), scipy.sparse.eye_array(table.shape[0])], format="csr")
    edges.indices, edges.indptr = edges.indices.astype(np.int32), edges.indptr.astype(np.int32)
    return int((edges[min_weight_full_bipartite_matching(edges, maximize=True)] - 1).sum())


def _contingency(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> _Contingency:
    classes, class_sizes = number_groups(truth, "truth")
    clusters, cluster_sizes = number_groups(labels, "labels")
    if len(classes) != len(clusters):
        raise ValueError(f"truth has {len(classes)} entries and labels has {len(clusters)}; they must match.")
    if not len(classes):
        raise ValueError("truth and labels are empty, so there is nothing to score.")
    places = classes * len(cluster_sizes)
    places += clusters
    if len(class_sizes) * len(cluster_sizes) <= max(_FEW_CELLS, len(places)):
        counts = np.bincount(places)
        cells = counts.nonzero()[0]
        counts = counts[cells]
    else:
        cells, counts = np.unique(places, return_counts=True)
    return _Contingency(
        *np.divmod(cells, len(cluster_sizes)), counts, class_sizes, cluster_sizes, len(classes)
    )


def _bits(sizes: Array) -> float:
    shares = sizes / sizes.sum()
    return float(-(shares * np.log2(shares)).sum())


def _pairs(sizes: Array) -> int:
    """A Python integer, since products of these overflow 64 bits."""
    return int((sizes * (sizes - 1) // 2).sum())
