"""What a user's own namer is told about each cluster."""

from collections.abc import Callable, Iterator
from dataclasses import fields
from typing import TYPE_CHECKING

import numpy as np

from docclust._base.threads import Runner
from docclust.clustering.presenting import excerpts_of, has_documents
from docclust.clustering.topic_tree import cosines_of
from docclust.labeling.cluster import Cluster, ClusterInContext
from docclust.text.documents import spread

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

_N_SAMPLES = 10
_N_SIBLINGS = 3


def ask_names(result: "Clustering", namer: Callable[[ClusterInContext], str | None]) -> dict[int, str]:
    """Return the names that `namer` gives, by label."""
    names = {}
    for label, cluster in enumerate(_in_context(result)):
        name = namer(cluster)
        if not isinstance(name, str | None):
            raise TypeError(
                f"The function must return a name as text, or None to leave it; for cluster {cluster.id} it "
                f"returned {name!r:.60}."
            )
        if name is not None:
            names[label] = name
    return names


def _in_context(result: "Clustering") -> Iterator[ClusterInContext]:
    if not len(result):
        return
    with Runner(result._n_threads) as runner:
        cosines = cosines_of(result._model.centers.gram(runner))
    for label, cluster in enumerate(result):
        nearest = np.argsort(-cosines[label], kind="stable")
        siblings = [result.clusters[other].name for other in nearest[nearest != label][:_N_SIBLINGS]]
        own = {one.name: getattr(cluster, one.name) for one in fields(Cluster)}
        yield ClusterInContext(**own, samples=_samples(result, cluster), siblings=siblings)


def _samples(result: "Clustering", cluster: Cluster) -> list[str]:
    """The central members, and then members from all over the cluster, which show its range."""
    if not has_documents(result):
        return []
    positions = cluster.central + cluster.indices[spread(cluster.size, _N_SAMPLES)].tolist()
    texts = (": ".join(filter(None, [one.title, one.text])) for one in excerpts_of(result, positions))
    return list(filter(None, dict.fromkeys(texts)))[:_N_SAMPLES]
