"""How well a clustering agrees with known classes.

Every score takes `(truth, labels)`, one label of any hashable type per document. -1 counts as a cluster.
Only the non-zero cells of the contingency table are stored, so time is O(n log n) and
memory O(n) however many groups there are.
"""

import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
import scipy.sparse

from docclust._base.types import Array
from docclust.metrics.groups import number_groups


class _Contingency(NamedTuple):
    """The cells of the table of classes by clusters that hold any document, and its margins."""

    classes: Array
    clusters: Array
    counts: Array
    class_sizes: Array
    cluster_sizes: Array
    n_documents: int


def nmi(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the normalised mutual information (NMI) of the classes and the clusters.

    The mutual information is divided by the arithmetic mean of the two entropies.

    Parameters
    ----------
    truth, labels : sequences of n hashable values
        The known class and the cluster of each document. The label -1 counts as a cluster.

    Returns
    -------
    float
        From 0 to 1, where higher is better. One class against one cluster scores 1.

    Examples
    --------
    >>> nmi(["cat", "cat", "bond", "bond"], [1, 1, 0, 0])
    1.0
    """
    table = _contingency(truth, labels)
    if len(table.counts) == len(table.class_sizes) == len(table.cluster_sizes):
        return 1.0
    marginal_entropies = _entropy(table.class_sizes) + _entropy(table.cluster_sizes)
    mutual_information = marginal_entropies - _entropy(table.counts)
    return max(0.0, 2 * mutual_information / marginal_entropies)


def ari(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the adjusted Rand index (Hubert and Arabie, 1985), which counts agreement on pairs.

    Parameters
    ----------
    truth, labels : sequences of n hashable values
        The known class and the cluster of each document. The label -1 counts as a cluster.

    Returns
    -------
    float
        The index is 1 for perfect agreement and about 0 by chance. It can be negative.

    Examples
    --------
    >>> ari([0, 0, 1, 1], [0, 1, 0, 1])
    -0.5
    """
    table = _contingency(truth, labels)
    both, in_class, in_cluster = map(_n_pairs, (table.counts, table.class_sizes, table.cluster_sizes))
    total = math.comb(table.n_documents, 2)
    if both == in_class == in_cluster:
        return 1.0
    chance = in_class * in_cluster
    return 2 * (both * total - chance) / ((in_class + in_cluster) * total - 2 * chance)


def purity(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the share of the documents that are in their cluster's commonest class.

    Parameters
    ----------
    truth, labels : sequences of n hashable values
        The known class and the cluster of each document. The label -1 counts as a cluster.

    Returns
    -------
    float
        From 0 to 1, where higher is better. More clusters tend to score higher.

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
    """Return the entropy of the classes within a cluster, averaged over the clusters by their size.

    Parameters
    ----------
    truth, labels : sequences of n hashable values
        The known class and the cluster of each document. The label -1 counts as a cluster.

    Returns
    -------
    float
        The conditional entropy in bits, where 0 is best.

    Examples
    --------
    >>> entropy(["a", "b", "c", "c"], [0, 0, 1, 1])
    0.5
    """
    table = _contingency(truth, labels)
    bits = np.log2(table.cluster_sizes[table.clusters] / table.counts)
    return float((bits * table.counts).sum() / table.n_documents)


def accuracy(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> float:
    """Return the share of the documents that are right under the best matching of clusters to classes.

    The matching is one to one. The documents of a cluster that is left unmatched count as wrong.

    Parameters
    ----------
    truth, labels : sequences of n hashable values
        The known class and the cluster of each document. The label -1 counts as a cluster.

    Returns
    -------
    float
        From 0 to 1, where higher is better.

    Examples
    --------
    >>> accuracy(["a", "a", "b", "b"], [0, 1, 2, 2])
    0.75
    """
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    table = _contingency(truth, labels)
    rows, columns = table.classes, table.clusters
    n_rows, n_columns = len(table.class_sizes), len(table.cluster_sizes)
    if n_rows > n_columns:  # the solver is faster with the smaller side as rows
        rows, columns, n_rows, n_columns = columns, rows, n_columns, n_rows
    # A dummy column for each row lets a full matching exist. The solver takes a weight of 0 for no edge,
    # so every edge gets 1 more, which adds the same to every full matching.
    dummies = np.arange(n_rows)
    weights = np.concatenate([table.counts + 1.0, np.ones(n_rows)])
    edge_rows = np.concatenate([rows, dummies], dtype=np.int32)
    edge_columns = np.concatenate([columns, n_columns + dummies], dtype=np.int32)
    graph = scipy.sparse.csr_array((weights, (edge_rows, edge_columns)))
    _, matches = min_weight_full_bipartite_matching(graph, maximize=True)
    return int(table.counts[matches[rows] == columns].sum()) / table.n_documents


def _contingency(truth: Iterable[Hashable], labels: Iterable[Hashable]) -> _Contingency:
    classes, class_sizes = number_groups(truth, "truth")
    clusters, cluster_sizes = number_groups(labels, "labels")
    if len(classes) != len(clusters):
        raise ValueError(f"truth has {len(classes)} entries and labels has {len(clusters)}; they must match.")
    if not len(classes):
        raise ValueError("truth and labels are empty, so there is nothing to score.")
    cell_of_document = classes * len(cluster_sizes)
    cell_of_document += clusters
    # Counting avoids a sort, and keeps memory linear while there are no more cells than documents.
    if len(class_sizes) * len(cluster_sizes) <= len(classes):
        counts = np.bincount(cell_of_document)
        cells = counts.nonzero()[0]
        counts = counts[cells]
    else:
        cells, counts = np.unique(cell_of_document, return_counts=True)
    cell_classes, cell_clusters = np.divmod(cells, len(cluster_sizes))
    return _Contingency(cell_classes, cell_clusters, counts, class_sizes, cluster_sizes, len(classes))


def _entropy(sizes: Array) -> float:
    probabilities = sizes / sizes.sum()
    return float(-(probabilities * np.log2(probabilities)).sum())


def _n_pairs(sizes: Array) -> int:
    """Count the pairs within groups, as a Python integer: products of these overflow 64 bits."""
    return int((sizes * (sizes - 1) // 2).sum())
