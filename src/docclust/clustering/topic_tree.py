"""A named hierarchy over flat clusters."""

import numpy as np

from docclust._base.threads import Runner
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.cluster_linkage import document_linkage
from docclust.hierarchy.greedy import greedy_merges
from docclust.hierarchy.naming import CorpusNamer
from docclust.hierarchy.tree import Tree
from docclust.kmeans.divisive import bisect_clusters
from docclust.kmeans.hartigan import new_partition
from docclust.kmeans.split_merge import center_products

# The tree has this many leaves for each cluster, on average.
_SUBTOPICS = 8


def topic_tree(weights: Rows, namer: CorpusNamer, rng: "np.random.Generator", runner: Runner) -> Tree:
    """Above the flat clusters, the merges that lose the least; below, the splits that gain the most."""
    labels, k = namer.labels, len(namer.clusters)
    if k == 0:
        return Tree(document_linkage(labels, np.zeros((0, 2), int), np.zeros(0)), namer, labels < 0)
    partition = new_partition(weights, labels, k, runner)
    merges, changes = greedy_merges(center_products(partition, runner), partition.sizes, "spherical", 1)
    leaves, splits, gains = bisect_clusters(weights, labels, k, max(_SUBTOPICS * k, 64), rng, runner)
    linkage = document_linkage(
        leaves, np.concatenate([splits[::-1], merges]), np.append(gains[::-1], -changes)
    )
    return Tree(linkage, namer, labels < 0)
