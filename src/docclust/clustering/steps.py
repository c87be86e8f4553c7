"""The edits that make one `Clustering` from another. Clusters are given by their labels, 0 to k - 1."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from docclust._base.labels import by_falling_size, group_members, map_labels, select_clusters
from docclust._base.parameters import as_generator
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.clustering.copies import find_copies
from docclust.clustering.fitting import fit_model
from docclust.clustering.model import Model
from docclust.clustering.steering import taught
from docclust.clustering.themes import lone_clusters, merge_clusters, name_unions
from docclust.clustering.weighting import Weighting
from docclust.kmeans.assignment import warn_if_fewer
from docclust.labeling.cluster import with_fields
from docclust.labeling.coverage import measure_coverages
from docclust.labeling.summaries import summarize
from docclust.text.corpus import Corpus

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering


def gather(result: "Clustering", chosen: list[int], runner: Runner) -> "Clustering":
    corpus = result._documents
    docs = np.flatnonzero(np.isin(result._labels, chosen))
    if not len(docs):
        raise ValueError("gather needs the id of at least one cluster.")
    kept = [label for label in chosen if label >= 0]
    corpus = corpus.take(docs, runner)
    labels = select_clusters(result._labels[docs], kept, len(result))
    weighting, features = result._model.weighting, result._model.features(corpus, runner)
    gathered = replace(
        result,
        clusters=[result.clusters[label] for label in kept],
        choice=None,
        _model=Model.fit(weighting, features, labels, runner, result._options.outliers),
        _corpus=corpus,
        _labels=labels,
        _similarities=result._similarities[docs],
    )
    return taught(gathered, features, runner)


def subclusters(result: "Clustering", label: int, n_parts: int, runner: Runner) -> tuple[Corpus, Labels]:
    """Cluster one cluster's members by themselves, so that what they all share does not group them."""
    members = result._documents.take(np.flatnonzero(result._labels == label), runner)
    options = replace(result._options.without_limits(), outliers=False)
    weighting, features = Weighting.learn(members, options.word_weight, runner)
    copies, rng = find_copies(members, runner), as_generator(result._seed)
    return members, fit_model(
        weighting, features, copies, n_parts, options, rng, runner, subdivide=True
    ).labels


def split(result: "Clustering", label: int, n_parts: int, runner: Runner) -> "Clustering":
    _, parts = subclusters(result, label, n_parts, runner)
    k = int(parts.max()) + 1
    if k < 2:
        raise ValueError(
            f"Cluster {result.clusters[label].id} cannot be split: no shared term tells its members apart."
        )
    warn_if_fewer(k, n_parts)
    parts = select_clusters(parts, by_falling_size(parts, k), k)
    # A member that shares no term with the others stays with the largest part.
    return _replace_clusters(result, [label], np.maximum(parts, 0), runner)


def join(result: "Clustering", chosen: list[int], runner: Runner) -> "Clustering":
    return _replace_clusters(result, chosen, 0, runner)


def reduce(result: "Clustering", n_unions: int, runner: Runner) -> "Clustering":
    corpus = result._documents
    if n_unions > len(result):
        raise ValueError(
            f"n_clusters={n_unions} exceeds the {len(result)} clusters that there are; for more, use scatter."
        )
    unions = merge_clusters(result, n_unions, runner)
    labels, features = map_labels(result._labels, unions), result._model.features(corpus, runner)
    model = result._model.merged(unions, features, labels, runner)
    old_seeds = result._steering.seeds
    lone = lone_clusters(result, unions)
    seeds = {union: old_seeds[one.id] for union, one in lone.items() if one.id in old_seeds}
    merged = replace(
        result,
        _steering=replace(result._steering, seeds=seeds),
        clusters=[],
        choice=None,
        _model=model,
        _next_id=0,
        _labels=labels,
        _similarities=model.similarities(features, labels, runner),
    )
    # The names are those that views give to themes, and a name that a user gave stays a user's.
    names = dict(enumerate(name_unions(result, unions, runner)))
    given = {union: one.name for union, one in lone.items() if one.is_name_given}
    return rename(_with_names(name_all(merged, features.weights, runner), names, runner), given, runner)


def rename(result: "Clustering", names: dict[int, str], runner: Runner) -> "Clustering":
    """Set a user's `names`, which are by label."""
    clusters = list(result.clusters)
    for label in names:
        clusters[label] = with_fields(clusters[label], is_name_given=True)
    return _with_names(replace(result, clusters=clusters), names, runner)


def name_all(
    result: "Clustering", weights: Rows, runner: Runner, unchanged: Collection[int] = ()
) -> "Clustering":
    """Summarise every cluster. The first ones keep the ids of `result.clusters`.

    They keep their names too if a user gave them, or if their labels are among `unchanged`.
    """
    given = {label: cluster.name for label, cluster in enumerate(result) if cluster.is_name_given}
    kept = {label: result.clusters[label].name for label in unchanged if label not in given}
    named = _summarize_from(result, 0, weights, [*given.values(), *kept.values()], runner)
    if kept:
        named = _with_names(named, kept, runner)
    return rename(named, given, runner) if given else named


def _with_names(result: "Clustering", names: dict[int, str], runner: Runner) -> "Clustering":
    """Without the documents, a name's coverage cannot be measured, and stays."""
    if result._corpus is None or not names:
        coverages = [result.clusters[label].coverage for label in names]
    else:
        members, bounds = group_members(result._labels, len(result))
        groups = [members[bounds[label] : bounds[label + 1]] for label in names]
        coverages = measure_coverages(result._corpus, list(names.values()), groups, runner)
    clusters = list(result.clusters)
    for (label, name), coverage in zip(names.items(), coverages, strict=True):
        clusters[label] = with_fields(clusters[label], name=name, coverage=coverage)
    return replace(result, clusters=clusters)


def _replace_clusters(
    result: "Clustering", gone: list[int], parts: Array | int, runner: Runner
) -> "Clustering":
    """The members of the clusters `gone` form new clusters, numbered from 0 in `parts`."""
    weighting, corpus = result._model.weighting, result._documents
    docs = np.flatnonzero(np.isin(result._labels, gone))
    kept = [label for label in range(len(result)) if label not in gone]
    labels = select_clusters(result._labels, kept, len(result))
    labels[docs] = len(kept) + parts
    features = result._model.features(corpus, runner)
    model = Model.fit(weighting, features, labels, runner, result._options.outliers)
    similarities = result._similarities.copy()
    similarities[docs] = model.similarities(features, labels, runner)[docs]
    edited = replace(
        result,
        clusters=[result.clusters[label] for label in kept],
        choice=None,
        _model=model,
        _labels=labels,
        _similarities=similarities,
    )
    edited = taught(edited, features, runner)
    return _summarize_from(edited, len(kept), features.weights, [cluster.name for cluster in edited], runner)


def _summarize_from(
    result: "Clustering", first: int, weights: Rows, taken: list[str], runner: Runner
) -> "Clustering":
    """Summarise the clusters from label `first` on. Those beyond `result.clusters` take the next ids."""
    corpus, k = result._documents, len(result._model.sizes)
    n_new = k - len(result)
    ids = [cluster.id for cluster in result] + list(range(result._next_id, result._next_id + n_new))
    clusters = summarize(
        corpus,
        weights,
        result._labels,
        k,
        runner,
        ids=ids,
        similarities=result._similarities,
        only=range(first, k) if first else None,
        taken=taken,
    )
    return replace(result, clusters=result.clusters[:first] + clusters, _next_id=result._next_id + n_new)
