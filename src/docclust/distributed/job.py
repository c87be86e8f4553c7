"""The whole job as a Dask graph. The driver sees sizes, and at the end the model."""

import math
from itertools import accumulate, pairwise
from numbers import Integral
from typing import Any

from docclust._base.parameters import as_generator, check_flag, check_int, warn
from docclust._base.types import Seed
from docclust._core.sparse.center_table import MAX_CLUSTERS
from docclust.clustering.options import Options
from docclust.clustering.reservoir import Extent, has_enough
from docclust.distributed import tasks
from docclust.distributed.graph import (
    Lazy,
    compute,
    constant,
    is_partitioned,
    label_array,
    merged,
    partitions_of,
    persist,
    task,
)
from docclust.distributed.result import DistributedClustering
from docclust.text.stop_words import StopWords, packed_stop_words

# A partition keeps this many times an equal share of the sample, not knowing its true share yet.
_RESERVE = 2


def cluster(
    texts: Any,
    n_clusters: int | None = None,
    *,
    resolution: float = 1.0,
    outliers: bool = True,
    stop_words: StopWords = (),
    clean: bool = True,
    random_state: Seed = 0,
) -> DistributedClustering:
    """Group the texts of a Dask bag or series by subject, and name the groups.

    This is `docclust.cluster` with the text and the labels left on the workers of the current `Client`.
    Without one it runs on Dask's threads. Clusters are found and named on a uniform sample of about 64 MB,
    and then every partition is read again and labelled, so work is linear in the text. A collection that fits
    in the sample gets the result of `docclust.cluster`. The same partitions and seed give the same labels, on
    any number of workers and if some are lost.

    Parameters
    ----------
    texts : Dask bag or series of n texts
        A missing text is an empty document, and gets label -1. A partition must come out the same each time
        that it is computed.
    n_clusters : int, optional
        At most 65,535. By default it follows the sample.
    resolution : float
        Without `n_clusters`, a larger value gives more and finer clusters, and a smaller one broader ones.
    outliers : bool
        Whether a document that fits no cluster gets -1.
    stop_words : iterable of str
        Words to leave out, beside the function words of each document's language.
    clean : bool
        Ignore markup, links, addresses and lines that many documents repeat.
    random_state : int, RandomState, Generator or None
        Decides the sample and the search.

    Returns
    -------
    DistributedClustering
        The named clusters, and a Dask array of labels.

    Examples
    --------
    >>> import dask.bag
    >>> texts = dask.bag.from_sequence(["cat purr", "bond yield", "cat meow", "bond price", "cat nap"], 2)
    >>> result = cluster(texts, 2)
    >>> result.labels.compute().tolist(), [(c.terms[0], c.size) for c in result]
    ([0, 1, 0, 1, 0], [('cat', 3), ('bond', 2)])
    """
    if not is_partitioned(texts):
        raise TypeError(
            f"texts must be a Dask bag or series; got {type(texts).__name__}. "
            "For texts in memory, call docclust.cluster."
        )
    k = None if n_clusters is None else check_int("n_clusters", n_clusters, 1, MAX_CLUSTERS)
    Options.checked(resolution, outliers, 1, None, None)
    rng = as_generator(random_state)
    seed = int(random_state if isinstance(random_state, Integral) else rng.integers(2**31))
    options = {
        "resolution": resolution,
        "outliers": outliers,
        "stop_words": packed_stop_words(stop_words).tolist(),
        "clean": check_flag("clean", clean),
        "random_state": seed,
    }
    partitions = partitions_of(texts)
    parts, sizes, whole = _draw_sample(partitions, k, seed)
    (fitted,) = persist(task(tasks.fit, parts, sizes, whole, k, constant(options)))
    del parts  # its graph refers to every reservoir
    finished, labels = _slice_labels(fitted, sizes) if whole.fits() else _label(partitions, fitted)
    for message in finished.warnings:
        warn(str(message))
    return DistributedClustering(finished, label_array(labels, sizes))


def _draw_sample(partitions: list[Lazy], k: int | None, seed: int) -> tuple[list[Lazy], list[int], Extent]:
    """Return each partition's part of the sample and its number of documents, and the collection's extent."""

    def reserve(at: int, share: float) -> Lazy:
        return task(tasks.reserve, partitions[at], k, [seed, at], share)

    share = _RESERVE / len(partitions)
    reservoirs = persist(*(reserve(at, share) for at in range(len(partitions))))
    extents = compute(*(task(tasks.measure, reservoir) for reservoir in reservoirs))
    whole = Extent.total(extents)
    if not whole.n_texts:
        raise ValueError("There is nothing to cluster: there are no documents, or all are empty.")
    if k and k > (n := whole.n_documents):
        raise ValueError(f"n_clusters={k} exceeds the {n} documents; ask for at most {n}.")
    for at, extent in enumerate(extents):
        if not has_enough(extent, share, whole, k):
            reservoirs[at] = reserve(at, math.inf)
    parts = [task(tasks.draw, reservoir, whole) for reservoir in reservoirs]
    return parts, [extent.n_documents for extent in extents], whole


def _slice_labels(fitted: Lazy, sizes: list[int]) -> tuple[tasks.Finished, list[Lazy]]:
    """The fit had every document, so it has their labels."""
    bounds = pairwise(accumulate(sizes, initial=0))
    labels = persist(*(task(tasks.slice_labels, fitted, start, stop) for start, stop in bounds))
    return compute(task(tasks.finish, fitted, None))[0], labels


def _label(partitions: list[Lazy], fitted: Lazy) -> tuple[tasks.Finished, list[Lazy]]:
    (model,) = persist(task(tasks.labeller, fitted))
    # Waiting here keeps Dask from loading every partition before any can be labelled.
    compute(task(tasks.count_clusters, model))
    labelled = persist(*(task(tasks.label, partition, model) for partition in partitions))
    totals = merged(tasks.add_totals, [task(tasks.list_totals, part) for part in labelled])
    (finished,) = compute(task(tasks.finish, fitted, totals))
    order = constant(finished.order)
    return finished, [task(tasks.renumber, part, order) for part in labelled]
