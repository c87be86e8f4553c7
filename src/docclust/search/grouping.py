"""Clusters a page of results, and finds the number of groups.

Average linkage (UPGMA) merges results for as long as two groups are more similar than two random results.
The largest groups are kept. Then every result is reassigned a few times, to the group with which it has
the most similarity beyond chance.
"""

from typing import NamedTuple

import numpy as np

from docclust._base.labels import cluster_sizes, select_clusters, unassigned
from docclust._base.matrix import document_frequencies, take_columns, take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.search.page_groups import assign_groups, group_similarities
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.greedy import greedy_merges, merged_labels
from docclust.text.documents import spread

# Linkage takes quadratic time, so it runs on a sample of at least this many results.
_MIN_SAMPLE = 250
# The sample has this many results for each group that is allowed.
_SAMPLE_PER_GROUP = 10
# The sample has at most this many results.
_MAX_SAMPLE = 1000
# A result's mean similarity to a second group must be this many times the page's mean similarity.
_SECOND_SIMILARITY_RATIO = 2.0
# A result's score for a second group must be this fraction of its score for the first.
_SECOND_SCORE_RATIO = 0.8
# At least this fraction of the page's mean similarity is attributed to chance.
_MIN_CHANCE_FRACTION = 0.5
# The number of times that every result is reassigned.
_N_ITERATIONS = 3


class Groups(NamedTuple):
    """Each result's best group and its second, or -1 for none. A group may be empty."""

    labels: Labels
    second_labels: Labels


def find_groups(features: Rows, max_groups: int, runner: Runner) -> Groups:
    """Cluster rows of length 1 into at most `max_groups` groups."""
    n_results = features.n_rows
    sample_size = min(max(_MIN_SAMPLE, _SAMPLE_PER_GROUP * max_groups), _MAX_SAMPLE)
    sample = spread(n_results, sample_size)
    similarities = _pairwise_similarities(features, sample, runner)
    mean_similarity = float(similarities.sum()) / similarities.size
    # The more pairs share a word, as all long texts do, the more of their similarity is due to chance.
    density = int(np.count_nonzero(similarities > 0)) / similarities.size
    chance = mean_similarity * max(density, _MIN_CHANCE_FRACTION)

    sample_labels = _average_linkage(similarities, mean_similarity)
    sizes = cluster_sizes(sample_labels)
    n_groups = min(max_groups, int(np.count_nonzero(sizes > 1)))
    labels = unassigned(n_results)
    second_labels = unassigned(n_results)
    if n_groups == 0:
        return Groups(labels, second_labels)
    largest = np.argsort(-sizes, kind="stable")[:n_groups]
    labels[sample] = select_clusters(sample_labels, largest, len(sizes))

    min_second_similarity = _SECOND_SIMILARITY_RATIO * mean_similarity
    for _ in range(_N_ITERATIONS):
        totals = group_similarities(features, labels, n_groups)
        labels, second_labels = assign_groups(
            totals, labels, chance, min_second_similarity, _SECOND_SCORE_RATIO
        )
    return Groups(labels, second_labels)


def _pairwise_similarities(features: Rows, sample: Positions, runner: Runner) -> Array:
    """Return the cosines between the sampled rows, with 0 on the diagonal."""
    if len(sample) < features.n_rows:
        # The kernel's table has a row for each feature, so those that no two sampled rows share are dropped.
        features = take_rows(features, sample, runner)
        shared = np.flatnonzero(document_frequencies(features, runner) > 1)
        features = take_columns(features, shared, runner)
    singletons = np.arange(len(sample), dtype=np.int32)
    return group_similarities(features, singletons, len(sample)).astype(np.float64)


def _average_linkage(similarities: Array, threshold: float) -> Labels:
    """Return the labels after the merges above `threshold`. `similarities` is overwritten."""
    n_rows = len(similarities)
    pairs, merge_similarities = greedy_merges(similarities, np.ones(n_rows), "affinity", 1)
    n_merges = np.count_nonzero(merge_similarities > threshold)
    return merged_labels(pairs[:n_merges], n_rows)
