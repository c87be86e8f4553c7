"""Seeded clustering (Basu, Banerjee and Mooney, 2002): known themes beside those that a fit has found.

Each theme starts from the documents that are most like its examples. EM then sets its borders against the
clusters that were found, with the examples as heavy members. Last, what is left of those clusters is merged.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from docclust._base.labels import by_falling_size, cluster_sizes, compact_labels, map_labels, select_clusters
from docclust._base.matrix import dense_rows, stacked, take_rows, to_matrix
from docclust._base.parameters import as_generator, warn
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._base.validation import is_ordered
from docclust.clustering.classifiers import Centers
from docclust.clustering.features import Features
from docclust.clustering.merging import MergeTree
from docclust.clustering.mixture import fit_mixture
from docclust.clustering.options import Options
from docclust.clustering.relabeling import described, reassigned, undescribed, with_labels
from docclust.clustering.steering import Examples, read_seeds
from docclust.kmeans.sampling import sample_documents

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

Seeds = dict[str, list[str]]

# A theme starts from no document that is less like its examples than this share of the best ones are.
_MIN_LIKENESS = 0.3
# The best ones are this many.
_N_BEST = 5
# Without k, a theme takes a whole cluster whose members have, on average, this share of that likeness.
_WHOLE_LIKENESS = 0.25


def check_seeds(seeds: Any, n_clusters: int | None, options: Options) -> Seeds:
    if seeds is None:
        return {}
    form = "seeds must map each theme's name to texts, such as {'Billing': ['charged twice', 'invoice']}"
    if not isinstance(seeds, Mapping):
        raise TypeError(f"{form}; got {type(seeds).__name__}.")
    checked = {}
    for name, examples in seeds.items():
        is_several = is_ordered(examples) and not isinstance(examples, str)
        texts = list(examples) if is_several else [examples]
        if not isinstance(name, str) or not all(isinstance(text, str) for text in texts):
            raise TypeError(f"{form}; {name!r} does not.")
        if not name.strip() or not texts:
            raise ValueError(f"The seed {name!r} needs a name and at least one example.")
        checked[str(name)] = list(map(str, texts))
    if n_clusters is not None and len(checked) > n_clusters:
        raise ValueError(
            f"n_clusters={n_clusters} is fewer than the {len(checked)} seeds, which it includes."
        )
    if checked and options.limits_sizes:
        raise ValueError("seeds cannot be combined with min_size or max_size: a theme has the size it has.")
    return checked


def seeded(result: "Clustering", seeds: Seeds, n_clusters: int | None, runner: Runner) -> "Clustering":
    """Return a fresh fit with the seeds' clusters first, in which `predict` gives the labels again."""
    features = result._model.features(result._documents, runner)
    labels, k = _seeded_labels(result, features, seeds, n_clusters, runner), len(result)
    found = by_falling_size(np.where(labels < k, labels, -1), k)
    labels = select_clusters(labels, np.append(k + np.arange(len(seeds)), found), k + len(seeds))
    fresh = _with_seed_clusters(replace(result, clusters=[], _next_id=0), seeds)
    fresh = with_labels(fresh, result._model.weighting, features, labels, runner)

    labels = _with_examples_placed(fresh._model.predict(features, runner), result, seeds, 0)
    if cluster_sizes(labels, len(fresh._model.sizes)).all():
        fresh = reassigned(fresh, features, labels, runner)
    return described(fresh, features, runner)


def reseeded(result: "Clustering", seeds: Seeds, n_clusters: int | None, runner: Runner) -> "Clustering":
    """Return a refit with these seeds. One that has a cluster's given name belongs to that cluster."""
    ids = {one.name: one.id for one in result if one.is_name_given}
    known = {ids[name]: _with_name(texts, name) for name, texts in seeds.items() if name in ids}
    new = {name: texts for name, texts in seeds.items() if name not in ids}
    _check_matches(result, seeds, runner)
    result = replace(result, _steering=replace(result._steering, seeds=result._steering.seeds | known))
    features = result._model.features(result._documents, runner)
    labels = _seeded_labels(result, features, new, n_clusters, runner) if new else result._labels
    for name in (name for name in seeds if name in ids):
        labels = _with_examples_placed(
            labels.copy(), result, {name: seeds[name]}, result._label_of(ids[name])
        )
    refit = with_labels(_with_seed_clusters(result, new), result._model.weighting, features, labels, runner)
    return described(refit, features, runner, () if np.array_equal(labels, result._labels) else None)


def _with_name(examples: list[str], name: str) -> list[str]:
    """A name says what its theme is about, so it is an example too, also if it is written as lost_luggage."""
    return [*examples, name.replace("_", " ")]


def _with_seed_clusters(result: "Clustering", seeds: Seeds) -> "Clustering":
    """Append a cluster for each seed."""
    clusters = [undescribed(id, name) for id, name in enumerate(seeds, result._next_id)]
    examples = {one.id: _with_name(seeds[one.name], one.name) for one in clusters}
    return replace(
        result,
        clusters=result.clusters + clusters,
        _next_id=result._next_id + len(seeds),
        _steering=replace(result._steering, seeds=result._steering.seeds | examples),
    )


def _check_matches(result: "Clustering", seeds: Seeds, runner: Runner) -> None:
    if result._documents.texts is None:
        raise ValueError("seeds are texts, so they cannot be used when documents is a matrix.")
    features, labels = read_seeds(result, dict(enumerate(seeds.values())), runner)
    matches = features.self_similarities() > 0
    for label, (name, texts) in enumerate(seeds.items()):
        unmatched = [text for text, found in zip(texts, matches[labels == label], strict=True) if not found]
        if len(unmatched) == len(texts):
            raise ValueError(
                f"The seed {name!r} matches nothing: no word of its examples, stop words aside, is in two "
                "or more documents. Give examples in the documents' own words."
            )
        if unmatched:
            warn(f"The example {unmatched[0]!r:.60} of the seed {name!r} matches no document.")


def _seeded_labels(
    result: "Clustering", features: Features, seeds: Seeds, n_clusters: int | None, runner: Runner
) -> Labels:
    """Return labels in which seed i is cluster ``len(result) + i``, and some of the others may be empty."""
    _check_matches(result, seeds, runner)
    k, n_seeds = len(result), len(seeds)
    texts = {label: _with_name(examples, name) for label, (name, examples) in enumerate(seeds.items())}
    examples = read_seeds(result, texts, runner)
    likenesses = Centers.fit(*examples, n_seeds, runner).scores(features, runner)
    start = _starting_labels(likenesses, result._labels, k)
    if n_clusters is None:
        start = _with_whole_clusters(start, likenesses, result._labels, k)

    # EM runs on a sample that holds some of every theme, however rare.
    rng = as_generator(result._seed)
    docs = np.union1d(
        sample_documents(features.non_empty(), features.cost(), k + n_seeds, rng),
        sample_documents(np.flatnonzero(start >= k), features.cost(), n_seeds, rng),
    )
    examples = Examples(examples.features, examples.labels + np.int32(k))
    labels = np.where(start >= k, start, result._labels)
    refined = _fit_with_examples(features.take(docs, runner), start[docs], examples, runner)
    labels[docs] = np.where(refined >= k, refined, result._labels[docs])
    labels = _with_examples_placed(labels, result, seeds, k)
    is_moved = result._steering.is_moved(result._documents)
    labels[is_moved] = result._labels[is_moved]
    for label, name in enumerate(seeds, k):
        if not (labels == label).any():
            labels[(start == label) & ~is_moved] = label
        if not (labels == label).any():
            raise ValueError(f"The seed {name!r} matches no document better than another seed does.")
    return merge_unnamed(result, features, labels, n_clusters and n_clusters - n_seeds, runner)


def _starting_labels(likenesses: Array, labels: Labels, k: int) -> Labels:
    """Give each seed the documents that are most like it, up to the mean size of a cluster."""
    size = max(len(labels) // max(k, likenesses.shape[1]), 1)
    best, start = likenesses.argmax(axis=1), labels.copy()
    for seed, own in enumerate(likenesses.T):
        # The mean of a document's cluster speaks for members that happen to lack the examples' words.
        means = cluster_sizes(labels, k, own) / np.maximum(cluster_sizes(labels, k), 1)
        scores = np.where((best == seed) & (own > 0), own + np.append(means, 0)[labels], 0)
        docs = np.argsort(-scores, kind="stable")[:size]
        start[docs[scores[docs] > _MIN_LIKENESS * scores[docs[:_N_BEST]].mean()]] = k + seed
    return start


def _with_whole_clusters(start: Labels, likenesses: Array, labels: Labels, k: int) -> Labels:
    """Give each seed the clusters that are like it throughout. Themes that were found may be of any size."""
    sizes, best = cluster_sizes(labels, k), likenesses.argmax(axis=1)
    for seed, own in enumerate(likenesses.T):
        is_alike = cluster_sizes(labels, k, own) > _WHOLE_LIKENESS * np.sort(own)[-_N_BEST:].mean() * sizes
        is_nearest = 2 * cluster_sizes(labels, k, best == seed) > sizes
        start = np.where(np.isin(labels, np.flatnonzero(is_alike & is_nearest)), np.int32(k + seed), start)
    return start


def _fit_with_examples(features: Features, labels: Labels, examples: Examples, runner: Runner) -> Labels:
    """Run EM with as many copies of each example as it weighs."""
    weights = examples.weights(cluster_sizes(labels, int(examples.labels.max()) + 1))
    matching = examples.features.non_empty()
    copies = np.repeat(matching, np.ceil(weights[examples.labels[matching]]).astype(int))
    own, vectors = examples.features, None
    if features.vectors is not None and own.vectors is not None:
        vectors = dense_rows(np.concatenate([to_matrix(features.vectors), to_matrix(own.vectors)[copies]]))
    both = Features(
        stacked([features.counts, take_rows(own.counts, copies, runner)]),
        stacked([features.weights, take_rows(own.weights, copies, runner)]),
        np.append(features.n_unknown, own.n_unknown[copies]),
        vectors,
        features.word_share,
    )
    return fit_mixture(both, np.append(labels, examples.labels[copies]), runner)[: features.n_rows]


def _with_examples_placed(labels: Labels, result: "Clustering", seeds: Seeds, first: int) -> Labels:
    """Put each document that is itself an example into its seed's cluster. Those start at `first`."""
    label_of = {text: label for label, texts in enumerate(seeds.values(), first) for text in texts if text}
    for doc, text in enumerate(result._documents.texts or ()):
        if isinstance(text, str) and text in label_of:
            labels[doc] = label_of[text]
    return labels


def merge_unnamed(
    result: "Clustering", features: Features, labels: Labels, n_wanted: int | None, runner: Runner
) -> Labels:
    """Merge the result's clusters down to `n_wanted`; by default, to as many as kept most of their members.

    Clusters that a user has named stay as they are, and so do labels beyond the result's.
    """
    k = len(result)
    sizes = cluster_sizes(labels, k)[:k]
    is_given = np.array([one.is_name_given for one in result], bool)
    free = np.flatnonzero(~is_given & (sizes > 0))
    has_kept_most = 2 * sizes[free] > result._model.sizes[free]
    n_free = int(has_kept_most.sum() if n_wanted is None else n_wanted - (sizes[is_given] > 0).sum())
    if n_free >= len(free):
        return labels
    mapping = np.arange(int(labels.max()) + 1)
    if n_free <= 0:
        mapping[free] = -1
        labels = map_labels(labels, mapping)
        return _with_rest_predicted(result, features, labels, runner)
    leaves = select_clusters(labels, free, len(mapping))
    unions, _ = compact_labels(MergeTree(features, leaves, runner).cut(n_free))
    for union in range(int(unions.max()) + 1):
        parts = free[unions == union]
        mapping[parts] = parts[sizes[parts].argmax()]
    return map_labels(labels, mapping)


def _with_rest_predicted(result: "Clustering", features: Features, labels: Labels, runner: Runner) -> Labels:
    """Place the documents of dissolved clusters with the nearest centre."""
    nearest = Centers.fit(features, labels, int(labels.max()) + 1, runner).predict(features, runner)
    is_dissolved = (labels < 0) & (result._labels >= 0)
    return np.where(is_dissolved, nearest, labels)
