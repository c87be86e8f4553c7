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
from docclust.distributed.tasks import Finished
from docclust.labeling.cluster import Cluster
from docclust.text.documents import Documents
from docclust.views.overview import format_overview


class DistributedClustering:
    """Named clusters whose labels stay on the workers.

    `cluster` makes one. `len`, iteration and ``result[id]`` are over the clusters.

    Parameters
    ----------
    finished : Finished
        What the job's last task sends to the driver.
    labels : Dask array
        As the attribute.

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

    Examples
    --------
    >>> import dask.bag
    >>> from docclust.distributed import cluster
    >>> result = cluster(dask.bag.from_sequence(["cat purr", "cat meow", "bond yield", "bond price"], 2), 2)
    >>> len(result), result[1].name, result.predict(["cat nap"]).tolist()
    (2, 'bond', [0])
    """

    def __init__(self, finished: Finished, labels: Any) -> None:
        self._whole, self._summary = finished.whole, finished.summary
        self.labels, self.clusters, self.model = labels, finished.whole.clusters, finished.redacted

    def __len__(self) -> int:
        return len(self.clusters)

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self.clusters)

    def __getitem__(self, id: int) -> Cluster:
        return self._whole[id]

    def __repr__(self) -> str:
        return format_overview(self._summary)

    def predict(self, documents: Documents, *, min_similarity: float = 0) -> Any:
        """Return the cluster id of each new document, as `Clustering.predict` does.

        Parameters
        ----------
        documents : Dask bag or series, or texts in memory
            They are cleaned and counted as the first were.
        min_similarity : float
            A document whose cosine with its cluster's centre is below this gets -1.

        Returns
        -------
        array of int32
            For a bag or a series, a lazy Dask array with a chunk for each partition. Otherwise a NumPy array.
        """
        check_number("min_similarity", min_similarity, 0, 1)
        if not is_partitioned(documents):
            return self._whole.predict(documents, min_similarity=min_similarity)
        model, partitions = constant(self._whole), partitions_of(documents)
        parts = [task(_predict, model, partition, min_similarity) for partition in partitions]
        return label_array(parts, [math.nan] * len(parts))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `model` to one file, atomically, for `docclust.load`.

        Parameters
        ----------
        path : str or path
            The file. It holds no text, title or position of any document.
        """
        self.model.save(path, documents=False)


def _predict(model: Clustering, partition: Documents, min_similarity: float, _: Runner) -> Labels:
    return model.predict(partition, min_similarity=min_similarity)
