"""A named hierarchy over flat clusters."""

import numpy as np

from docclust._base.matrix import to_matrix
from docclust._base.memory import require_memory
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.sparse.rows import Rows
from docclust.clustering.model import Model
from docclust.hierarchy.cluster_linkage import document_linkage
from docclust.hierarchy.greedy import greedy_merges
from docclust.hierarchy.naming import CorpusNamer
from docclust.hierarchy.tree import Tree
from docclust.kmeans.divisive import bisect_clusters

# The tree has this many leaves for each cluster, on average.
_SUBTOPICS = 8


def center_products(model: Model, runner: Runner) -> Array:
    """Return the Gram matrix of the clusters' sums."""
    k = len(model.sizes)
    require_memory(24 * k * k, f"Comparing {k:,} clusters", "Gather fewer of them first.")
    sums = to_matrix(model.centers.sums).astype(np.float64)
    return (sums @ sums.T).toarray()


def cosines_of(products: Array) -> Array:
    """Return the cosines of the vectors that have this Gram matrix."""
    norms = np.sqrt(products.diagonal())
    norms[norms == 0] = 1
    return products / np.outer(norms, norms)


def cluster_merges(model: Model, runner: Runner) -> tuple[Array, Array]:
    """Return the pairs (kept, absorbed) that merge all the clusters, and the change in the objective of each.

    Each merge is the one that lowers the objective of spherical k-means least. It needs no document.
    """
    return greedy_merges(center_products(model, runner), model.sizes, "spherical", 1)


def topic_tree(
    model: Model, weights: Rows, namer: CorpusNamer, rng: "np.random.Generator", runner: Runner
) -> Tree:
    """Above the flat clusters, the merges that lose the least; below, the splits that gain the most."""
    labels, k = namer.labels, len(namer.clusters)
    if k == 0:
        return Tree(document_linkage(labels, np.zeros((0, 2), int), np.zeros(0)), namer, labels < 0)
    merges, changes = cluster_merges(model, runner)
    leaves, splits, gains = bisect_clusters(weights, labels, k, max(_SUBTOPICS * k, 64), rng, runner)
    linkage = document_linkage(
        leaves, np.concatenate([splits[::-1], merges]), np.append(gains[::-1], -changes)
    )
    return Tree(linkage, namer, labels < 0)
