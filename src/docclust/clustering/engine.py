"""The clustering engine. Every input takes the same four stages:

1. Overcluster: spherical k-means makes more clusters, the *leaves*, than there can be themes.
2. EM moves documents between the leaves, by their words and embeddings together.
3. Merge: the leaves are agglomerated, and the tree is cut at k, or pruned where k is not given.
4. EM again.

The one exception, a given k and one theme that holds most documents, is in dominant.py.

Every document here is non-empty, and every function returns a label for each.
"""

import math

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels, map_labels, unassigned
from docclust._base.matrix import document_frequencies, non_empty, take_rows, unit_rows
from docclust._base.sums import scaled_columns
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.clustering.dominant import cut_around_dominant_theme
from docclust.clustering.evidence import chance_of_structure, cohesion
from docclust.clustering.features import Features
from docclust.clustering.merging import MergeTree
from docclust.clustering.mixture import fit_mixture
from docclust.clustering.projection import project
from docclust.clustering.tuning import TUNING
from docclust.kmeans.sampling import draw, min_documents, sample_size
from docclust.kmeans.split_merge import bisecting_kmeans
from docclust.text.weighter import smoothed_idf

# The merge tree takes quadratic memory, so overclustering stops at this many leaves.
MAX_LEAVES = 4096
# A leaf has at least this many documents on average: fewer say little about what they share.
_MIN_LEAF_SIZE = 4


def n_leaves_for(k: int) -> int:
    return max(min(k + int(TUNING.extra_leaves * math.sqrt(k)), MAX_LEAVES), TUNING.min_leaves, k)


def n_leaves_without_k(n_documents: int, resolution: float) -> int:
    return min(int(TUNING.leaves_per_root * math.sqrt(n_documents * max(resolution, 1))), MAX_LEAVES)


def find_k_clusters(
    features: Features, k: int, rng: "np.random.Generator", runner: Runner, *, subdivide: bool = False
) -> Labels:
    """Find k clusters, or one for each document. A dominant theme stays whole, unless `subdivide`."""
    if k == 1:
        return np.zeros(features.n_rows, np.int32)
    n_leaves = max(min(n_leaves_for(k), _most_leaves(features)), k)
    # k-means only has to give EM a start, so it reads a sample.
    rows, leaves = _kmeans_rows(features, runner), unassigned(features.n_rows)
    size = sample_size(rows.n_rows, len(rows.data), TUNING.nnz_per_leaf * n_leaves, min_documents(n_leaves))
    docs = draw(non_empty(rows), size, rng)
    leaves[docs] = _kmeans(take_rows(rows, docs, runner), n_leaves, rng, runner)
    leaves = _em_keeping(k, features, leaves, runner)
    # EM would let the small themes grow into parts of the dominant one, so such a cut is final.
    uneven = None if subdivide else cut_around_dominant_theme(features, leaves, k, runner)
    return refine_clusters(features, leaves, k, rng, runner) if uneven is None else uneven


def refine_clusters(
    features: Features, labels: Labels, k: int, rng: "np.random.Generator", runner: Runner
) -> Labels:
    """Merge or split these clusters until there are k, and run EM. Labels may be -1."""
    labels, count = compact_labels(labels)
    if count > k:
        labels = map_labels(labels, MergeTree(features, labels, runner).cut(k))
    elif count < k:
        labels = _kmeans(_kmeans_rows(features, runner), k, rng, runner, labels)
    return _em_keeping(k, features, labels, runner)


def _em_keeping(k: int, features: Features, labels: Labels, runner: Runner) -> Labels:
    """Run EM. If it leaves fewer than k clusters, those that it has emptied keep their old members."""
    refined = fit_mixture(features, labels, runner)
    if np.count_nonzero(cluster_sizes(refined)) >= k:
        return refined
    while len(emptied := np.setdiff1d(labels[labels >= 0], refined)):
        members = np.isin(labels, emptied)
        refined[members] = labels[members]
    return refined


def find_clusters(
    features: Features, n_leaves: int, resolution: float, rng: "np.random.Generator", runner: Runner
) -> tuple[Labels, Array]:
    """Find as many clusters as there are themes. Also return the quality of each cut of the merge tree."""
    leaves = overcluster(features, n_leaves, rng, runner)
    leaves, _ = compact_labels(fit_mixture(features, leaves, runner))
    labels, qualities = prune_leaves(features, leaves, resolution, runner)
    return compact_labels(fit_mixture(features, labels, runner))[0], qualities


def prune_leaves(
    features: Features, leaves: Labels, resolution: float, runner: Runner
) -> tuple[Labels, Array]:
    """Merge the leaves into themes. Return the documents' labels, and the quality of each cut."""
    tree = MergeTree(features, leaves, runner)
    clusters, qualities = tree.prune(resolution)
    labels, nodes = clusters[leaves], tree.large_uniform_nodes()[leaves]
    # k-means finds cohesive leaves even in one plain theme, so a large node is only split if it has
    # structure.
    for node in np.unique(nodes[nodes >= 0]).tolist():
        docs = np.flatnonzero(nodes == node)
        is_split = np.ptp(labels[docs]) > 0
        if is_split and chance_of_structure(take_rows(features.leading_rows, docs, runner), runner) == 1:
            labels[docs] = labels[docs[0]]
    return compact_labels(labels)[0], qualities


def overcluster(features: Features, n_leaves: int, rng: "np.random.Generator", runner: Runner) -> Labels:
    """Make at least `n_leaves`, if there are documents enough, and more while leaves hold unrelated themes.

    Halving a cluster of unrelated themes doubles its cohesion. Halving one theme adds far less.
    """
    rows, most = _kmeans_rows(features, runner), _most_leaves(features)
    n_leaves = max(min(n_leaves, most), 1)
    labels = _kmeans(rows, max(n_leaves // 2, 1), rng, runner)
    before = cohesion(rows, labels, runner)
    while True:
        labels = _kmeans(rows, n_leaves, rng, runner, labels)
        after = cohesion(rows, labels, runner)
        if n_leaves >= most or not 0 < TUNING.cohesion_growth * before < after:
            return labels
        n_leaves, before = min(2 * n_leaves, most), after


def _most_leaves(features: Features) -> int:
    """A handful of documents may go in pairs."""
    return min(max(features.n_rows // _MIN_LEAF_SIZE, min(features.n_rows // 2, 8)), MAX_LEAVES)


def _kmeans_rows(features: Features, runner: Runner) -> Rows:
    """The rows that leaves are made from: projected embeddings, or words with more weight on rare ones."""
    rows = features.leading_rows
    if rows.dense:
        return project(rows, TUNING.n_components, runner)
    idf = smoothed_idf(document_frequencies(rows, runner), rows.n_rows)
    return unit_rows(scaled_columns(rows, idf**TUNING.extra_idf_power), runner)


def _kmeans(
    rows: Rows, k: int, rng: "np.random.Generator", runner: Runner, start: Labels | None = None
) -> Labels:
    """A document whose row is empty gets -1, and is placed by EM."""
    labels, docs = unassigned(rows.n_rows), non_empty(rows)
    if len(docs) < rows.n_rows:
        rows = take_rows(rows, docs, runner)
    labels[docs] = bisecting_kmeans(
        rows, min(k, len(docs)), rng, runner, None if start is None else start[docs]
    )
    return labels
