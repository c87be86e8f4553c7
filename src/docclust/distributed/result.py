"""The result of `distributed.cluster`."""

import math
import os
from collections.abc import Iterator
from typing import Any

from docclust._base.parameters import check_number
from docclust._base.threads import Runner
from docclust._base.types import Labels
from docclust.clustering.result import Clustering
from docclust.distributed.graph import constant, is_partitioned, label_array, partitions_of, task
from docclust.labeling.cluster import Cluster
from docclust.text.documents import Documents
from docclust.views.cards import Card, Summary
from docclust.views.overview import format_overview


class DistributedClustering:
    """Named clusters whose labels stay on the workers.

    `len`, iteration and ``result[id]`` are over the clusters.

    Attributes
    ----------
    labels : Dask array of int32, shape (n,)
        Each document's cluster id, with a chunk for each partition; -1 if it fits no cluster.
    clusters : list of Cluster
        By falling size. `size` and `cohesion` are over all the members, and the rest comes from the sample.
        `central` holds positions in the collection; `indices` is empty.
    model : Clustering
        The clusters without their documents, and without the words that only one document of the sample and
        its copies hold. It needs no Dask.
    """

    def __init__(self, whole: Clustering, redacted: Clustering, labels: Any) -> None:
        self._whole, self.model = whole, redacted
        self.labels, self.clusters = labels, whole.clusters

    def __len__(self) -> int:
        return len(self.clusters)

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self.clusters)

    def __getitem__(self, id: int) -> Cluster:
        return self._whole[id]

    def __repr__(self) -> str:
        cards, n_documents = list(map(Card.of, self.clusters)), len(self.labels)
        n_unassigned = n_documents - sum(card.size for card in cards)
        return format_overview(Summary(n_documents, cards, n_unassigned=n_unassigned))

    def predict(self, documents: Documents, *, min_similarity: float = 0) -> Any:
        """As `Clustering.predict`. A Dask bag or series gives a lazy Dask array, a chunk per partition."""
        check_number("min_similarity", min_similarity, 0, 1)
        if not is_partitioned(documents):
            return self._whole.predict(documents, min_similarity=min_similarity)
        model, partitions = constant(self._whole), partitions_of(documents)
        parts = [task(_predict, model, partition, min_similarity) for partition in partitions]
        return label_array(parts, [math.nan] * len(parts))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `model`, for `docclust.load`."""
        self.model.save(path, documents=False)


def _predict(model: Clustering, partition: Documents, min_similarity: float, _: Runner) -> Labels:
    return model.predict(partition, min_similarity=min_similarity)
