"""The whole job as a Dask graph. The driver sees sizes, and at the end the model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of, squared_norms
from docclust._base.parameters import as_generator, check_flag, check_int
from docclust._base.threads import Runner
from docclust._base.types import Seed
from docclust._core.sparse.center_table import MAX_CLUSTERS
from docclust.clustering.model import Model
from docclust.clustering.result import Clustering
from docclust.distributed import fitting, reading
from docclust.distributed.graph import (
    Lazy,
    compute,
    constant,
    is_partitioned,
    label_array,
    merged,
    persist,
    task,
)
from docclust.distributed.result import DistributedClustering
from docclust.distributed.sampling import quotas, sample_size
from docclust.kmeans.closing import warn_if_fewer
from docclust.kmeans.recipe import MAX_SOFT_CLUSTERS
from docclust.text.stop_words import StopWords, packed_stop_words

# Languages and boilerplate are learned from this many partitions, whose text waits in memory meanwhile.
_PROBES = 4
# A collection with fewer entries than this is fitted in one task.
_SMALL = 500_000


def cluster(
    texts: Any, n_clusters: int, *, stop_words: StopWords = (), clean: bool = True, random_state: Seed = 0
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
    n_clusters : int
        At most 65,535.
    stop_words : iterable of str
        Words to leave out, beside the function words of the languages found.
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
    k = check_int("n_clusters", n_clusters, 1, MAX_CLUSTERS)
    seed = int(as_generator(random_state).integers(2**31))
    partitions = list(texts.to_delayed())
    conventions = _learn(partitions, packed_stop_words(stop_words).tolist(), check_flag("clean", clean))
    counted = _read(partitions, conventions, k, seed)
    return _finish(counted, _fit(counted, k, seed), k)


@dataclass(frozen=True)
class _Counted:
    """The collection under one vocabulary. `drawn` is each partition's texts in `sample`."""

    blocks: list[Lazy]
    columns: Lazy
    sample: Lazy
    drawn: list[Lazy]
    sizes: list[int]
    is_small: bool


def _learn(partitions: list[Lazy], stop_words: list[str], clean: bool) -> Lazy:
    """Learn the conventions from evenly spaced partitions, which are replaced by what was read."""
    stride = -(-len(partitions) // _PROBES)
    for first in range(stride):  # goes on only past partitions that hold no text
        partitions[first::stride] = chosen = persist(*partitions[first::stride])
        probes = [task(reading.probe, partition, len(chosen)) for partition in chosen]
        # Waiting here keeps Dask from loading every partition before any can be counted.
        (conventions,) = compute(task(reading.learn_conventions, probes, stop_words, clean))
        if conventions is not None:
            return constant(conventions)
    raise ValueError("There is nothing to cluster: there are no documents, or all are empty.")


def _read(partitions: list[Lazy], conventions: Lazy, k: int, seed: int) -> _Counted:
    own = persist(
        *(
            task(reading.count, partition, conventions, k, len(partitions), [seed, at])
            for at, partition in enumerate(partitions)
        )
    )
    (terms,) = persist(merged(reading.merge_terms, [task(reading.list_terms, block) for block in own]))
    sizes, filled, entries, reserves = zip(*compute(*(task(reading.measure, b) for b in own)), strict=True)
    n, n_filled = sum(sizes), sum(filled)
    if not n_filled:
        raise ValueError(f"There is nothing to cluster: all {n} documents are empty or only stop words.")
    if k > n:
        raise ValueError(f"n_clusters={k} exceeds the {n} documents; ask for at most {n}.")
    shares, firsts = quotas(sample_size(k, n_filled, sum(entries)), filled), offsets_of(np.array(sizes))
    drawn = persist(
        *(
            task(reading.draw_texts, own[at], partitions[at] if share > reserves[at] else None, share, first)
            for at, (share, first) in enumerate(zip(shares, firsts.tolist(), strict=False))
        )
    )
    partitions.clear()  # frees the probes' text
    (columns,) = persist(task(reading.choose_columns, terms, conventions, n, n_filled))
    # One at a time, so that the two forms of the counts are never both whole.
    blocks = [persist(task(reading.recount, own.pop(0), columns))[0] for _ in sizes]
    parts = [task(reading.draw_counts, block, share) for block, share in zip(blocks, shares, strict=True)]
    (sample,) = persist(task(fitting.join_sample, parts))
    return _Counted(
        blocks, columns, sample, drawn, list(sizes), sum(shares) == n_filled and sum(entries) < _SMALL
    )


def _fit(counted: _Counted, k: int, seed: int) -> Lazy:
    """Return the rule that gives the labels."""
    sample, columns = counted.sample, counted.columns
    if counted.is_small:
        return persist(task(fitting.fit_sample, sample, columns, k, seed))[0]
    attempts = range(2 if k <= MAX_SOFT_CLUSTERS else 1)
    searches = [task(fitting.search, sample, columns, k, seed, attempt) for attempt in attempts]
    (rule,) = persist(task(fitting.best_rule, sample, columns, searches))
    totals = merged(fitting.merge_totals, [task(fitting.sum_usage, block, rule) for block in counted.blocks])
    return persist(task(fitting.final_rule, sample, columns, totals, k, seed))[0]


def _finish(counted: _Counted, rule: Lazy, n_clusters: int) -> DistributedClustering:
    """Label every document while the sample is named, and number the clusters by falling size."""
    (naming,) = persist(task(fitting.name, counted.sample, counted.drawn, counted.columns, rule))
    places = persist(*(task(fitting.place, block, rule) for block in counted.blocks))
    parts = [
        task(fitting.sum_weights, block, own, counted.columns, rule)
        for block, own in zip(counted.blocks, places, strict=True)
    ]
    (named, inverse_temperature), totals, columns, rule = compute(
        naming, merged(fitting.merge_totals, parts), counted.columns, rule
    )
    k, sizes, order = len(named), totals.sizes, np.argsort(-totals.sizes, kind="stable")
    warn_if_fewer(k, n_clusters, "share no term with any other" if k == 0 else "are alike or empty")
    # The mean cosine of unit rows with their sum is its length over their number.
    cohesions = np.minimum(np.sqrt(squared_norms(totals.rule.sums)) / sizes, 1)
    clusters = [
        replace(named[place], id=id, size=int(sizes[place]), cohesion=float(cohesions[place]))
        for id, place in enumerate(order.tolist())
    ]
    with Runner() as runner:
        rule, centers = rule.in_order(order, runner), totals.rule.in_order(order, runner)
    model = Model(columns.featurizer, columns.space, rule, centers, sizes[order], inverse_temperature, k)
    ids = constant(np.append(np.argsort(order), -1).astype(np.int32))
    labels = label_array([task(fitting.renumber, own, ids) for own in places], counted.sizes)
    return DistributedClustering(Clustering(clusters, None, model), labels)
