"""The whole job as a Dask graph. The driver sees sizes, and at the end the model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.parameters import as_generator, check_flag, check_int
from docclust._base.threads import Runner
from docclust._base.types import Seed
from docclust._core.sparse.center_table import MAX_CLUSTERS
from docclust.clustering.classifiers import Centers
from docclust.clustering.fitting import finish_fit
from docclust.clustering.options import Options
from docclust.clustering.result import Clustering
from docclust.distributed import counting, fitting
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
from docclust.distributed.sampling import n_sampled, quotas
from docclust.labeling.cluster import Cluster
from docclust.text.featurizer import Featurizer
from docclust.text.stop_words import StopWords, packed_stop_words

# Boilerplate is learned from this many partitions, whose text waits in memory meanwhile.
_PILOT_PARTITIONS = 4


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

    This is `docclust.cluster` with the text, its counts and the labels left on the workers of the current
    `Client`; without one it runs on Dask's threads. Clusters are found and named on a uniform sample, and
    fitted to every document. Work is linear in the text. Each partition is read once, or twice if it holds
    far more than an equal share of the documents. The same partitions and seed give the same labels, on any
    number of workers and if some are lost.

    Parameters
    ----------
    texts : Dask bag or series of n texts
        A missing text is an empty document, and gets label -1. A partition must come out the same each time
        that it is computed.
    n_clusters : int, optional
        At most 65,535. By default it follows the sample.
    resolution, outliers
        As in `docclust.cluster`.
    stop_words : iterable of str
        Words to leave out, beside the function words of each document's language.
    clean : bool
        Ignore markup, links, addresses and lines that many documents repeat.
    random_state : int, RandomState, Generator or None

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
    options = Options.checked(resolution, outliers, 1, None, None)
    seed = int(as_generator(random_state).integers(2**31))
    partitions = partitions_of(texts)
    pilot = _learn_pilot(partitions, packed_stop_words(stop_words).tolist(), check_flag("clean", clean))
    counted = _read(partitions, pilot, k or 1, seed)
    return _finish(counted, _fit(counted, k, options, seed), k)


@dataclass(frozen=True)
class _Counted:
    """The collection under one vocabulary. `drawn` is each partition's texts in `sample`."""

    blocks: list[Lazy]
    featurizer: Lazy
    weighting: Lazy
    sample: Lazy
    drawn: list[Lazy]
    sizes: list[int]
    is_whole: bool  # whether the sample is every non-empty document


def _learn_pilot(partitions: list[Lazy], stop_words: list[str], clean: bool) -> Lazy:
    """Learn a first featurizer from evenly spaced partitions, which are replaced by what was read."""
    stride = -(-len(partitions) // _PILOT_PARTITIONS)
    for first in range(stride):  # goes on only past partitions that hold no text
        partitions[first::stride] = chosen = persist(*partitions[first::stride])
        samples = [task(counting.pilot_sample, partition, len(chosen)) for partition in chosen]
        # Waiting here keeps Dask from loading every partition before any can be counted.
        (pilot,) = compute(task(counting.learn_featurizer, samples, stop_words, clean))
        if pilot is not None:
            return constant(pilot)
    raise ValueError("There is nothing to cluster: there are no documents, or all are empty.")


def _read(partitions: list[Lazy], pilot: Lazy, k: int, seed: int) -> _Counted:
    own = persist(
        *(
            task(counting.tokenize, partition, pilot, k, len(partitions), [seed, at])
            for at, partition in enumerate(partitions)
        )
    )
    words = merged(counting.merge_words, [task(counting.list_words, block) for block in own])
    (terms,) = persist(task(counting.find_terms, words, pilot))
    del words  # its graph refers to every block
    sizes, non_empty_sizes, nnz, reserves = zip(
        *compute(*(task(counting.measure, b) for b in own)), strict=True
    )
    n, n_non_empty = sum(sizes), sum(non_empty_sizes)
    if not n_non_empty:
        raise ValueError(f"There is nothing to cluster: all {n} documents are empty or only stop words.")
    if k > n:
        raise ValueError(f"n_clusters={k} exceeds the {n} documents; ask for at most {n}.")
    draws, firsts = quotas(n_sampled(k, n_non_empty, sum(nnz)), non_empty_sizes), offsets_of(np.array(sizes))
    drawn = persist(
        *(
            task(counting.draw_texts, own[at], partitions[at] if quota > reserves[at] else None, quota, first)
            for at, (quota, first) in enumerate(zip(draws, firsts.tolist(), strict=False))
        )
    )
    partitions.clear()  # frees the pilot partitions' text
    # One at a time, so that two forms of the collection are never both whole.
    own = [persist(task(counting.count, own.pop(0), terms, pilot))[0] for _ in sizes]
    (frequencies,) = persist(
        merged(counting.add_frequencies, [task(counting.list_frequencies, b) for b in own])
    )
    featurizer, weighting = persist(
        task(counting.common_featurizer, terms, frequencies, pilot, n),
        task(counting.common_weighting, frequencies, n_non_empty),
    )
    blocks = [persist(task(counting.keep_shared, own.pop(0), frequencies))[0] for _ in sizes]
    parts = [task(counting.draw_counts, block, quota) for block, quota in zip(blocks, draws, strict=True)]
    (sample,) = persist(task(fitting.join_sample, parts))
    return _Counted(
        blocks,
        featurizer,
        weighting,
        sample,
        drawn,
        list(sizes),
        sum(draws) == n_non_empty,
    )


def _fit(counted: _Counted, k: int | None, options: Options, seed: int) -> Lazy:
    """Return the model that gives the labels."""
    (fit,) = persist(
        task(fitting.fit_sample, counted.sample, counted.weighting, counted.drawn, k, options, seed)
    )
    totals = None
    if not counted.is_whole:
        totals = merged(
            fitting.merge_totals, [task(fitting.sum_counts, block, fit) for block in counted.blocks]
        )
    return persist(task(fitting.final_model, counted.sample, fit, totals, options))[0]


def _finish(counted: _Counted, lazy_model: Lazy, n_clusters: int | None) -> DistributedClustering:
    """Label every document while the sample is named, and number the clusters by falling size."""
    (naming,) = persist(task(fitting.name, counted.sample, counted.drawn, counted.featurizer, lazy_model))
    labels = persist(*(task(fitting.predict, block, lazy_model) for block in counted.blocks))
    parts = [
        task(fitting.sum_weights, block, own, lazy_model)
        for block, own in zip(counted.blocks, labels, strict=True)
    ]
    redaction = task(fitting.redact, counted.drawn, counted.featurizer, naming)
    named, model, (redacted, redacted_featurizer), totals, featurizer = compute(
        naming, lazy_model, redaction, merged(fitting.merge_totals, parts), counted.featurizer
    )
    model = replace(model, centers=Centers(totals.sums, None, 1.0), sizes=totals.sizes)
    with Runner() as runner:
        model, order = finish_fit(model, n_clusters, np.arange(len(named)), runner)
    # The mean cosine of unit rows with their sum is its length over their number.
    cohesions = np.minimum(np.sqrt(model.centers.squared_norms()) / model.sizes, 1)

    def clustering(clusters: list[Cluster], featurizer: Featurizer) -> Clustering:
        clusters = [
            replace(clusters[label], id=id, size=int(model.sizes[id]), cohesion=float(cohesions[id]))
            for id, label in enumerate(order.tolist())
        ]
        return Clustering(clusters, featurizer, model, len(clusters))

    shared_order = constant(order)
    renumbered = label_array([task(fitting.renumber, own, shared_order) for own in labels], counted.sizes)
    return DistributedClustering(
        clustering(named, featurizer), clustering(redacted, redacted_featurizer), renumbered
    )
