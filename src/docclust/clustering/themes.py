"""Broad themes: unions of a result's clusters, from the same merges as the top of its tree."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docclust._base.labels import (
    by_falling_size,
    cluster_sizes,
    compact_labels,
    group_members,
    map_labels,
    select_clusters,
)
from docclust._base.threads import Runner
from docclust._base.types import Labels
from docclust.clustering.topic_tree import cluster_merges
from docclust.hierarchy.greedy import merged_labels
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
        names = lone_names(result, unions)
        rest = [theme for theme in range(N_THEMES) if theme not in names]
        if result._corpus is None:
            found = [_borrowed_name(result, unions == theme) for theme in rest]
        else:
            labels = map_labels(result._labels, unions)
            found = name_clusters(result._corpus, labels, N_THEMES, runner, only=rest, taken=names.values())
    names.update(zip(rest, found, strict=True))
    return Themes(unions, [names[theme] for theme in range(N_THEMES)])


def merge_clusters(result: "Clustering", n_unions: int, runner: Runner) -> Labels:
    """Return each cluster's union. Unions are numbered as `Tree.cut` numbers them."""
    k = len(result)
    pairs, _ = cluster_merges(result._model, runner)
    unions, _ = compact_labels(merged_labels(pairs[: k - n_unions], k)[:k])
    if result._corpus is None:
        order = np.argsort(-cluster_sizes(unions, n_unions, result._model.sizes), kind="stable")
    else:
        order = by_falling_size(map_labels(result._labels, unions), n_unions)
    return select_clusters(unions, order, n_unions)


def lone_names(result: "Clustering", unions: Labels) -> dict[int, str]:
    """Return the names of the unions that are one cluster each, which keep that cluster's name."""
    members, bounds = group_members(unions, 0)
    return {
        union: result.clusters[members[bounds[union]]].name
        for union in np.flatnonzero(np.diff(bounds) == 1).tolist()
    }


def _borrowed_name(result: "Clustering", is_member: Labels) -> str:
    members = sorted(
        (result.clusters[label] for label in np.flatnonzero(is_member)), key=lambda one: -one.size
    )
    return ", ".join(list(dict.fromkeys(one.name.partition(", ")[0] for one in members))[:_NAMESAKES])
