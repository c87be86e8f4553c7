"""Makes a `Clustering` from labels that are already decided: by a user, or by an update."""

from collections.abc import Collection
from dataclasses import replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from docclust._base.labels import cluster_sizes, map_labels, select_clusters
from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust._base.validation import MAX_IDS
from docclust.clustering import steps
from docclust.clustering.categories import as_list, categorize, check_column
from docclust.clustering.classifiers import Centers
from docclust.clustering.features import Features
from docclust.clustering.model import Model
from docclust.clustering.options import Options
from docclust.clustering.steering import taught
from docclust.clustering.weighting import Weighting
from docclust.labeling.cluster import Cluster
from docclust.text.corpus import Corpus

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering


def undescribed(id: int, name: str | None = None) -> Cluster:
    """Return a cluster that has only an id, and perhaps a user's name, until `described` fills it in."""
    return Cluster(id, 0, name or "", [], np.zeros(0, np.int64), [], "", 0, 0, is_name_given=name is not None)


def with_labels(
    result: "Clustering", weighting: Weighting, features: Features, labels: Labels, runner: Runner
) -> "Clustering":
    """Fit the model to these labels, in which those beyond `result.clusters` are new clusters.

    A cluster that has no member is dropped. The others are yet to be `described`.
    """
    sizes = cluster_sizes(labels, len(result))
    kept = np.flatnonzero(sizes)
    labels = select_clusters(labels, kept, len(sizes))
    fitted = replace(
        result,
        clusters=[result.clusters[label] for label in kept[kept < len(result)]],
        choice=None,
        _model=Model.fit(weighting, features, labels, runner, result._options.outliers),
        _labels=labels,
    )
    return taught(fitted, features, runner)


def described(
    result: "Clustering", features: Features, runner: Runner, changed: Collection[int] | None = None
) -> "Clustering":
    """Measure and name the clusters. Only the ids that have `changed` get new names; by default all do."""
    result = replace(result, _similarities=result._model.similarities(features, result._labels, runner))
    given = {one.name for one in result if one.is_name_given}
    unchanged = [
        label
        for label, one in enumerate(result)
        if changed is not None and one.id not in changed and one.name not in given
    ]
    return steps.name_all(result, features.weights, runner, unchanged)


def reassigned(result: "Clustering", features: Features, labels: Labels, runner: Runner) -> "Clustering":
    """Take labels that the result's classifier has given, and keep that classifier. None may be missing."""
    if np.array_equal(labels, result._labels):
        return result
    k = len(result._model.sizes)
    centers, sizes = Centers.fit(features, labels, k, runner), cluster_sizes(labels, k)
    return replace(result, _labels=labels, _model=replace(result._model, centers=centers, sizes=sizes))


def changed_ids(before: Labels, result: "Clustering") -> set[int]:
    """The ids of the clusters that have gained or lost a document, if those had the ids `before`."""
    after = map_labels(np.where(result._labels < len(result), result._labels, -1), result._ids)
    differs = before != after
    return set(np.union1d(before[differs], after[differs]).tolist())


def move(result: "Clustering", indices: Any, label: int, runner: Runner) -> "Clustering":
    corpus, docs = result._documents, _rows_at(result._documents, indices)
    labels = result._labels.copy()
    labels[docs] = label
    steering = replace(result._steering, moved=np.union1d(result._steering.moved, corpus.indices[docs]))
    weighting, features = result._model.weighting, result._model.features(corpus, runner)
    moved = with_labels(replace(result, _steering=steering), weighting, features, labels, runner)
    return described(moved, features, runner, changed_ids(result.labels, moved))


def from_labels(
    cls: type["Clustering"], corpus: Corpus, column: Any, options: Options, runner: Runner
) -> "Clustering":
    column, n = check_column(column, "labels"), corpus.counts.n_rows
    if len(column) != n:
        raise ValueError(f"labels must have one entry for each of {n} documents; got {len(column)}.")
    codes, values = categorize(column, "labels")
    kept = [code for code, value in enumerate(values) if value is not None and value != -1]
    if not kept:
        raise ValueError("labels puts no document in a cluster: every one is -1 or missing.")
    if all(_is_id(values[code]) for code in kept):
        clusters = [undescribed(int(values[code])) for code in kept]
    else:
        clusters = [undescribed(id, str(values[code])) for id, code in enumerate(kept)]
    labels = select_clusters(codes, kept, len(values))
    weighting, features = Weighting.learn(corpus, options.word_weight, runner)
    model = Model.fit(weighting, features, labels, runner, options.outliers)
    result = cls(clusters, corpus.featurizer, model, clusters[-1].id + 1, corpus, labels, _options=options)
    return described(result, features, runner)


def _is_id(value: Any) -> bool:
    """A column of whole numbers turns into floats in pandas once one is missing."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    return is_number and 0 <= value < MAX_IDS // 2 and value == int(value)


def _rows_at(corpus: Corpus, indices: Any) -> Positions:
    """Validate a user's positions in the original collection, and return their rows."""
    positions = np.array(as_list(indices) if np.iterable(indices) else [indices])
    if positions.ndim != 1 or (len(positions) and positions.dtype.kind not in "iu"):
        raise TypeError("indices must be the positions of documents; for a mask, pass np.flatnonzero(mask).")
    if len(absent := positions[~np.isin(positions, corpus.indices)]):
        raise ValueError(
            f"This result has no document at position {absent[0]}; `indices` lists its "
            f"{len(corpus.indices)}, from {corpus.indices[0]} to {corpus.indices[-1]}."
        )
    return np.searchsorted(corpus.indices, positions)
