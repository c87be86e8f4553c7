"""A named hierarchy over flat clusters."""

from dataclasses import dataclass

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.greedy import greedy_merges
from docclust.hierarchy.tree import Tree
from docclust.kmeans.moves import new_partition
from docclust.kmeans.search import center_products
from docclust.kmeans.top_down import divide, document_linkage
from docclust.labeling.cluster import Cluster
from docclust.labeling.names import name_clusters
from docclust.text.corpus import Corpus

_SUBTOPICS = 8


@dataclass(frozen=True, eq=False)
class NodeNamer:
    """Names groups of documents. A group that is one of the flat clusters has that cluster's name."""

    corpus: Corpus
    places: Labels
    clusters: list[Cluster]
    n_threads: int | None

    def __call__(self, groups: list[Positions]) -> list[str]:
        labels = np.full(len(self.places), -1, np.int32)
        names = {}
        for group, docs in enumerate(groups):
            labels[docs], place = group, self.places[docs[0]]
            if len(docs) == self.clusters[place].size and (self.places[docs] == place).all():
                names[group] = self.clusters[place].name
        rest = [group for group in range(len(groups)) if group not in names]
        with Runner(self.n_threads) as runner:
            found = name_clusters(self.corpus, labels, len(groups), runner, only=rest, taken=names.values())
        names.update(zip(rest, found, strict=True))
        return [names[group] for group in range(len(groups))]


def topic_tree(weights: Rows, namer: NodeNamer, rng: "np.random.Generator", runner: Runner) -> Tree:
    """Above the flat clusters, the joins that lose the least; below, the splits that gain the most."""
    places, k = namer.places, len(namer.clusters)
    if k == 0:
        return Tree(document_linkage(places, np.zeros((0, 2), int), np.zeros(0)), namer, places < 0)
    partition = new_partition(weights, places, k, runner)
    joins, changes = greedy_merges(center_products(partition, runner), partition.sizes, "spherical", 1)
    leaves, splits, gains = divide(weights, places, k, max(_SUBTOPICS * k, 64), rng, runner)
    linkage = document_linkage(
        leaves, np.concatenate([splits[::-1], joins]), np.append(gains[::-1], -changes)
    )
    return Tree(linkage, namer, places < 0)
