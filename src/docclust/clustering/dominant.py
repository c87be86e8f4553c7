"""Recognizes a collection in which one theme holds most of the documents, and small ones the rest.

The merge tree favours clusters of like size, as k-means does, and the IDF all but hides the words of a theme
that most documents have. So it would cut such a theme into parts, and lump the small themes together. Average
linkage on plain counts has neither bias. But elsewhere it only peels tight groups off one mass of unrelated
documents, so its cut is taken only where the large cluster is as cohesive as the others, and unlike them.
"""

from dataclasses import replace

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels, map_labels
from docclust._base.matrix import unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Labels
from docclust.clustering.features import Features
from docclust.clustering.merging import mean_similarities, pair_similarities
from docclust.clustering.tuning import TUNING
from docclust.hierarchy.greedy import greedy_merges, merged_labels

# The cohesion of fewer documents than this is mostly chance.
_MIN_MEDIAN_SIZE = 10


def cut_around_dominant_theme(features: Features, leaves: Labels, k: int, runner: Runner) -> Labels | None:
    """Merge the leaves into one large theme and k - 1 small ones. Return None if they have no such shape."""
    leaves, n_leaves = compact_labels(leaves)
    room = (1 - TUNING.dominant_share) * features.n_rows
    if n_leaves <= k or features.word_share < 0.5 or room < _MIN_MEDIAN_SIZE * (k // 2):
        return None
    plain = replace(features, weights=unit_rows(features.counts, runner), vectors=None, word_share=1.0)
    gram, leaf_sizes = pair_similarities(plain, leaves, runner), cluster_sizes(leaves)
    merges, _ = greedy_merges(gram.copy(), leaf_sizes, "affinity", k)
    clusters, _ = compact_labels(merged_labels(merges, n_leaves))

    sizes = cluster_sizes(clusters, k, leaf_sizes)
    large = sizes.argmax()
    is_small = np.arange(k) != large
    if sizes[is_small].sum() > room or np.median(sizes[is_small]) < _MIN_MEDIAN_SIZE:
        return None
    totals = np.zeros((k, k))
    np.add.at(totals, (clusters[:, None], clusters), gram)
    means = mean_similarities(totals, sizes)
    own, others = means[large, large], means.diagonal()[is_small]
    if own <= TUNING.dominant_cohesion * np.median(others):
        return None
    if np.median(means[large, is_small] / np.sqrt(own * np.maximum(others, 1e-9))) > TUNING.dominant_likeness:
        return None
    return map_labels(leaves, clusters)
