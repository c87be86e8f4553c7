"""A named hierarchy over flat clusters."""

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust.clustering.features import Features
from docclust.clustering.model import Model
from docclust.hierarchy.cluster_linkage import document_linkage
from docclust.hierarchy.greedy import greedy_merges
from docclust.hierarchy.naming import CorpusNamer
from docclust.hierarchy.tree import Tree
from docclust.kmeans.divisive import bisect_clusters

# The tree has this many leaves for each cluster, on average.
_SUBTOPICS = 8


def cosines_of(products: Array) -> Array:
    """Return the cosines of the vectors that have this Gram matrix."""
    norms = np.sqrt(products.diagonal())
    norms[norms == 0] = 1
    return products / np.outer(norms, norms)


def cluster_merges(model: Model, runner: Runner) -> tuple[Array, Array]:
    """Return the pairs (kept, absorbed) that merge all the clusters, and the change in the objective of each.

    Each merge is the one that lowers the objective of spherical k-means least. It needs no document.
    """
    return greedy_merges(model.centers.gram(runner), model.sizes, "spherical", 1)


def topic_tree(
    model: Model, features: Features, namer: CorpusNamer, rng: "np.random.Generator", runner: Runner
) -> Tree:
    """Above the flat clusters, the merges that lose the least; below, the splits that gain the most."""
    labels, k = namer.labels, len(namer.clusters)
    if k == 0:
        return Tree(document_linkage(labels, np.zeros((0, 2), int), np.zeros(0)), namer, labels < 0)
    merges, changes = cluster_merges(model, runner)
    n_leaves = max(_SUBTOPICS * k, 64)
    leaves, splits, gains = bisect_clusters(features.leading_rows, labels, k, n_leaves, rng, runner)
    linkage = document_linkage(
        leaves, np.concatenate([splits[::-1], merges]), np.append(gains[::-1], -changes)
    )
    return Tree(linkage, namer, labels < 0)
