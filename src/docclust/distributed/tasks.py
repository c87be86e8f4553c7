"""What the workers do: the steps that the command line takes on batches, here on partitions."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from docclust._base.labels import select_clusters
from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust._core.text.strings import pack
from docclust.clustering import totals
from docclust.clustering.presenting import summary_of
from docclust.clustering.reservoir import Extent, Reservoir, Sample, fit_sample
from docclust.clustering.result import Clustering
from docclust.clustering.totals import Totals
from docclust.text.documents import Batch, Documents, as_documents
from docclust.views.cards import Summary


class Fitted(NamedTuple):
    """The sample's result, and the warnings of its fit, which the driver gives again."""

    result: Clustering
    warnings: list[Warning | str]


class Labelled(NamedTuple):
    labels: Labels
    totals: Totals


class Finished(NamedTuple):
    """All that reaches the driver. Cluster `order[i]` of the fit has the id i in the rest."""

    whole: Clustering
    redacted: Clustering
    summary: Summary
    order: Positions
    warnings: list[Warning | str]


def reserve(
    partition: Documents, n_clusters: int | None, seed: list[int], share: float, _: Runner
) -> Reservoir:
    batch, reservoir = _read(partition), Reservoir(n_clusters, seed, share)
    sizes = batch.lengths if batch.tokenized else np.diff(pack(batch.documents).offsets)
    reservoir.add(sizes, lambda docs: (_take(batch, docs), []))
    return reservoir


def measure(reservoir: Reservoir, _: Runner) -> Extent:
    return reservoir.extent


def draw(reservoir: Reservoir, whole: Extent, _: Runner) -> Sample:
    return reservoir.draw(whole)


def fit(
    parts: Sequence[Sample],
    sizes: list[int],
    whole: Extent,
    n_clusters: int | None,
    options: dict[str, Any],
    _: Runner,
) -> Fitted:
    """The other workers wait for this task, so it takes all the threads that its process may use."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = fit_sample(Sample.joined(parts, sizes), whole, n_clusters, **options)
    return Fitted(result, [warning.message for warning in caught])


def labeller(fitted: Fitted, _: Runner) -> Clustering:
    return totals.labeller(fitted.result)


def count_clusters(model: Clustering, _: Runner) -> int:
    return len(model)


def label(partition: Documents, model: Clustering, runner: Runner) -> Labelled:
    batch = _read(partition)
    labels, similarities = totals.assign_batch(model, batch.documents, runner.n_threads)
    return Labelled(labels, Totals.of(model, labels, similarities, lambda docs: _take(batch, docs)))


def list_totals(labelled: Labelled, _: Runner) -> Totals:
    return labelled.totals


def add_totals(parts: Sequence[Totals], _: Runner) -> Totals:
    return Totals.total(parts)


def finish(fitted: Fitted, counted: Totals | None, runner: Runner) -> Finished:
    """Number the clusters by their sizes in the collection. `counted` is None if the fit had all of it."""
    result, order = fitted.result, np.arange(len(fitted.result))
    if counted is None:
        summary = summary_of(result)
    else:
        order = np.argsort(-counted.sizes, kind="stable")
        result = totals.renumbered(totals.with_totals(result, counted), order, runner)
        summary = totals.whole_summary(summary_of(result), counted)
    return Finished(totals.labeller(result), totals.redacted(result, runner), summary, order, fitted.warnings)


def slice_labels(fitted: Fitted, start: int, stop: int, _: Runner) -> Labels:
    return fitted.result.labels[start:stop].copy()


def renumber(labelled: Labelled, order: Positions, _: Runner) -> Labels:
    return select_clusters(labelled.labels, order, len(order))


def _read(partition: Documents) -> Batch:
    return as_documents(partition, "a partition of texts")


def _take(batch: Batch, docs: Positions) -> list[Any]:
    return [batch.documents[doc] for doc in docs.tolist()]
