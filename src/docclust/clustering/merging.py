"""Merges many small clusters into themes, and decides which of the merges to keep."""

from functools import cached_property

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust.clustering.classifiers import Centers
from docclust.clustering.features import Features
from docclust.clustering.tuning import TUNING
from docclust.hierarchy.greedy import greedy_merges, merged_labels

# The members of each cluster that earn no reward for cohesion.
_UNREWARDED = 1.5
# A node may be one plain theme if it has this fraction of the documents, and children that are so alike.
_LARGE_FRACTION = 0.15
_ALIKE = 0.5


class MergeTree:
    """The agglomeration of some clusters, the leaves, by how alike their members are.

    Two clusters are as alike as the mean similarity between their members, over the geometric mean of that
    within each. This relative similarity is 1 for two random halves of a theme, however loose the theme is.

    Node i is leaf i, and node n_leaves + i is made by merge i.
    """

    def __init__(self, features: Features, labels: Labels, runner: Runner) -> None:
        self.sizes = cluster_sizes(labels)
        self.n_leaves = len(self.sizes)
        # Embeddings are all somewhat alike, so their similarities are squared. Those of words stay as they
        # are.
        self._edge_power = min(3 - 2 * features.word_share, 2)
        self._gram = pair_similarities(features, labels, runner)
        self._merges, _ = greedy_merges(self._gram.copy(), self.sizes, "relative", 1, TUNING.size_power)
        nodes, children = list(range(self.n_leaves)), []
        for merge, (kept, absorbed) in enumerate(self._merges.tolist()):
            children.append((nodes[kept], nodes[absorbed]))
            nodes[kept] = self.n_leaves + merge
        self._children = np.array(children, np.int64).reshape(-1, 2)

    @cached_property
    def _node_sizes(self) -> Array:
        return self._node_totals(self.sizes.astype(np.float64))

    @cached_property
    def _similarities_within(self) -> Array:
        """For each node, the total similarity over the ordered pairs of its documents."""
        return self._node_insides(self._gram)

    @cached_property
    def _cohesions(self) -> Array:
        sizes = self._node_sizes
        return np.maximum(self._similarities_within / np.maximum(sizes * (sizes - 1), 1), 1e-9)

    def cut(self, n_clusters: int) -> Labels:
        """Return the cluster of each leaf after the merges that leave `n_clusters`."""
        merges = self._merges[: max(self.n_leaves - n_clusters, 0)]
        return compact_labels(merged_labels(merges, self.n_leaves))[0]

    def prune(self, resolution: float) -> tuple[Labels, Array]:
        """Return each leaf's cluster in the best pruning, and the quality of the cuts at 1, 2, ... clusters.

        Quality is a sum over clusters, so each merge is decided by itself, bottom up: a large, loose theme
        stays whole, while a small, tight one beside it stays apart. The root is never taken.
        """
        qualities, n = self._node_qualities(resolution), self.n_leaves
        best = qualities.tolist()
        is_whole = [True] * n
        for node, (first, second) in enumerate(self._children.tolist(), n):
            is_whole.append(best[node] >= best[first] + best[second])
            best[node] = max(best[node], best[first] + best[second])
        gains = qualities[n:] - qualities[self._children].sum(axis=1)
        cuts = qualities[:n].sum() + np.append(0, np.cumsum(gains))
        return compact_labels(self._highest(np.array(is_whole)))[0], cuts[::-1]

    def large_uniform_nodes(self) -> Labels:
        """Return, for each leaf, the highest large node above it whose two children are alike; or -1."""
        sizes, within, n = self._node_sizes, self._similarities_within, self.n_leaves
        first, second = self._children.T
        between = (within[n:] - within[first] - within[second]) / (2 * sizes[first] * sizes[second])
        are_alike = between >= _ALIKE * np.sqrt(self._cohesions[first] * self._cohesions[second])
        is_large = sizes[n:] >= _LARGE_FRACTION * sizes[-1]
        return self._highest(np.append(np.zeros(n, bool), are_alike & is_large))

    def _highest(self, is_marked: Array) -> Labels:
        """Return, for each leaf, the highest marked node above it but for the root; or -1."""
        highest = np.where(is_marked, np.arange(len(is_marked)), -1).tolist()
        for node, children in reversed(list(enumerate(self._children[:-1].tolist(), self.n_leaves))):
            for child in children if highest[node] >= 0 else ():
                highest[child] = highest[node]
        return np.array(highest[: self.n_leaves], np.int32)

    def _node_qualities(self, resolution: float) -> Array:
        """A node's modularity (Newman and Girvan, 2004), plus a reward for its cohesion.

        In the graph, each document has one vote, which it shares among the others by how far the mean
        similarity of their leaves exceeds the collection's. Modularity alone has a resolution limit, and
        would merge every small theme away. Cohesion is the mean similarity between two members.
        """
        sizes, n_documents = self.sizes.astype(np.float64), self.sizes.sum()
        n_pairs = np.outer(sizes, sizes) - np.diag(sizes)
        baseline = max(self._gram.sum() / max(n_pairs.sum(), 1), 0)
        edges = n_pairs * np.maximum(mean_similarities(self._gram, sizes) - baseline, 0) ** self._edge_power
        edges *= (sizes / n_documents / np.maximum(edges.sum(axis=1), 1e-300))[:, None]
        sent, received = self._node_totals(edges.sum(axis=1)), self._node_totals(edges.sum(axis=0))
        modularities = self._node_insides(edges) - resolution * sent * received
        # Any two documents that share a word are cohesive, so the first members of a cluster earn nothing.
        rewards = np.maximum(self._node_sizes - _UNREWARDED, 0) / n_documents * self._cohesions
        return modularities + resolution * TUNING.cohesion_weight * rewards

    def _node_totals(self, values: Array) -> Array:
        """The sum of the leaves' values under each node."""
        totals = values.tolist()
        for first, second in self._children.tolist():
            totals.append(totals[first] + totals[second])
        return np.array(totals)

    def _node_insides(self, matrix: Array) -> Array:
        """The sum of a leaves-by-leaves matrix over the pairs of leaves under each node."""
        both_ways = matrix + matrix.T
        current, insides = matrix.diagonal().tolist(), matrix.diagonal().tolist()
        for kept, absorbed in self._merges.tolist():
            current[kept] += current[absorbed] + both_ways[kept, absorbed]
            insides.append(current[kept])
            both_ways[kept] += both_ways[absorbed]
            both_ways[:, kept] = both_ways[kept]
        return np.array(insides)


def pair_similarities(features: Features, labels: Labels, runner: Runner) -> Array:
    """For each two clusters, the total similarity over the pairs of different documents, one from each."""
    k = int(labels.max()) + 1
    gram = Centers.fit(features, labels, k, runner).gram(runner)
    gram[np.diag_indices(k)] -= cluster_sizes(labels, k, weights=features.self_similarities())
    return gram


def mean_similarities(totals: Array, sizes: Array) -> Array:
    """Turn the totals of `pair_similarities` into means over the pairs. `sizes` are the clusters'."""
    return totals / np.maximum(np.outer(sizes, sizes) - np.diag(sizes), 1)
