"""Broad themes: unions of a result's clusters, from the same merges as the top of its tree."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docclust._base.labels import (
    by_falling_size,
    cluster_sizes,
    compact_labels,
    map_labels,
    select_clusters,
)
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust.clustering.topic_tree import cluster_merges
from docclust.hierarchy.greedy import merged_labels
from docclust.labeling.cluster import Cluster
from docclust.labeling.names import name_clusters

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

# Views list up to this many clusters as they are,
MAX_UNGROUPED = 30
# and group any more under this many themes.
N_THEMES = 12
# Without documents, a theme is named after this many of its largest clusters.
_NAMESAKES = 3


class Themes(NamedTuple):
    """Each cluster's theme, and each theme's name. Themes are numbered by falling size."""

    of_cluster: Labels
    names: list[str]


def find_themes(result: "Clustering") -> Themes:
    """Return the themes under which views group a long list of clusters."""
    with Runner(result._n_threads) as runner:
        unions = merge_clusters(result, N_THEMES, runner)
        return Themes(unions, name_unions(result, unions, runner))


def merge_clusters(result: "Clustering", n_unions: int, runner: Runner) -> Labels:
    """Return each cluster's union. Unions are numbered as `Tree.cut` numbers them."""
    k = len(result)
    pairs, _ = cluster_merges(result._model, runner)
    unions, _ = compact_labels(merged_labels(pairs[: k - n_unions], k))
    if result._corpus is None:
        order = np.argsort(-cluster_sizes(unions, n_unions, result._model.sizes), kind="stable")
    else:
        order = by_falling_size(map_labels(result._labels, unions), n_unions)
    return select_clusters(unions, order, n_unions)


def name_unions(result: "Clustering", unions: Labels, runner: Runner) -> list[str]:
    """Return a name for each union. One that is a single cluster has that cluster's name."""
    names = {union: cluster.name for union, cluster in lone_clusters(result, unions).items()}
    n_unions = int(unions.max()) + 1
    rest = [union for union in range(n_unions) if union not in names]
    if result._corpus is None:
        found = [_borrowed_name(result, unions == union) for union in rest]
    else:
        labels = map_labels(result._labels, unions)
        found = name_clusters(result._corpus, labels, n_unions, runner, only=rest, taken=names.values())
    names.update(zip(rest, found, strict=True))
    return [names[union] for union in range(n_unions)]


def lone_clusters(result: "Clustering", unions: Labels) -> dict[int, Cluster]:
    """Return, by union, the clusters that are merged with no other."""
    sizes = cluster_sizes(unions)
    return {union: one for one, union in zip(result, unions.tolist(), strict=True) if sizes[union] == 1}


def _borrowed_name(result: "Clustering", is_member: Array) -> str:
    members = sorted(
        (result.clusters[label] for label in np.flatnonzero(is_member)), key=lambda one: -one.size
    )
    return ", ".join(list(dict.fromkeys(one.name.partition(", ")[0] for one in members))[:_NAMESAKES])
