"""Brings a result up to date with more documents: `Clustering.add`, and `cluster` with `init`."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from docclust._base.labels import (
    by_falling_size,
    cluster_sizes,
    compact_labels,
    leading_members,
    map_labels,
    match_clusters,
    select_clusters,
    unassigned,
)
from docclust._base.matrix import row_hashes, take_rows, to_matrix
from docclust._base.parameters import as_generator
from docclust._base.progress import Report
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust.clustering.classifiers import MixtureClassifier
from docclust.clustering.copies import embeddings_differ, find_copies
from docclust.clustering.features import Features
from docclust.clustering.fitting import fit_model
from docclust.clustering.model import Model
from docclust.clustering.novelty import find_new_themes
from docclust.clustering.options import Options
from docclust.clustering.relabeling import changed_ids, described, reassigned, with_labels
from docclust.clustering.seeding import merge_unnamed
from docclust.clustering.weighting import Weighting
from docclust.kmeans.assignment import warn_if_fewer
from docclust.kmeans.sampling import draw, sample_size
from docclust.text.corpus import Corpus

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

# An added document stays recent until this many have followed it,
_WINDOW = 1_000
# or this share of the collection: recent documents must be few, to be told from the rest.
_WINDOW_SHARE = 1 / 8
# New themes are sought in a sample of at most this many recent documents,
_MAX_RECENT = 5_000
# against earlier ones that have about this many nonzeros,
_EARLIER_NNZ = 400_000
# among which are this many of each cluster.
_MIN_PER_CLUSTER = 10
# A large theme is wider than the regions in which it is found, and takes in the rest in this many passes.
_N_PASSES = 4
# Where no document is known to be earlier, new themes need this many documents.
_MIN_OUTLIERS = 10


def add(result: "Clustering", corpus: Corpus, runner: Runner) -> "Clustering":
    """`corpus` is the result's own documents, followed by the new ones."""
    n, n_old, options = corpus.counts.n_rows, len(result._labels), result._options
    if n == n_old:
        return result
    labels = np.append(result._labels, _predicted(result, corpus, np.arange(n_old, n), options, runner))
    is_free = ~result._steering.is_moved(corpus)
    is_added = np.isin(corpus.indices, result._recent)
    is_added[n_old:] = True
    first_recent = min(n_old, n - min(_WINDOW, int(_WINDOW_SHARE * n)))
    is_recent = is_added & is_free & ((np.arange(n) >= first_recent) | (labels < 0))

    weighting, features = Weighting.learn(corpus, options.word_weight, runner)
    updated = replace(result, _featurizer=corpus.featurizer, _corpus=corpus)
    is_young = 2 * cluster_sizes(result._labels[first_recent:], len(result)) > result._model.sizes
    labels = _with_new_themes(updated, weighting, features, labels, is_recent, is_young, runner)

    # The founders of a theme are what later documents are compared with, so they are no longer recent.
    is_added &= labels < len(result)
    waiting = np.flatnonzero(is_added & (labels < 0))[-_WINDOW:]
    recent = np.union1d(np.flatnonzero(is_added)[-_WINDOW:], waiting)
    updated = replace(updated, _recent=corpus.indices[recent])
    updated = with_labels(updated, weighting, features, labels, runner)
    updated = _with_late_matches(updated, features, is_added, runner)
    before = np.append(result.labels, unassigned(n - n_old))
    return described(updated, features, runner, changed_ids(before, updated))


def refit(
    earlier: "Clustering",
    corpus: Corpus,
    n_clusters: int | None,
    options: Options,
    seed: int,
    runner: Runner,
    report: Report,
) -> "Clustering":
    """Cluster a corpus, and depart from the `earlier` result only where there is a reason to."""
    report("Clustering", 0, 2)
    sources = _sources(earlier, corpus, runner)
    is_known = sources >= 0
    before = map_labels(sources, earlier._labels)
    labels, unknown = before.copy(), np.flatnonzero(~is_known)
    labels[unknown] = _predicted(earlier, corpus, unknown, options, runner)
    is_moved = np.zeros(len(labels), bool)
    if is_known.any():
        is_moved[is_known] = earlier._steering.is_moved(earlier._documents)[sources[is_known]]
    result = replace(
        earlier,
        _featurizer=corpus.featurizer,
        _corpus=corpus,
        _seed=seed,
        _options=options,
        _steering=replace(
            earlier._steering,
            seeds=earlier._steering.seeds if corpus.texts else {},
            moved=np.flatnonzero(is_moved),
        ),
        _recent=np.zeros(0, np.int64),
    )

    weighting, features = Weighting.learn(corpus, options.word_weight, runner)
    if n_clusters is None or n_clusters > compact_labels(labels)[1]:
        is_recent = ~is_known if is_known.any() else labels < 0
        opened = _with_new_themes(
            result, weighting, features, labels, is_recent, np.zeros(len(result), bool), runner
        )
        if is_known.any() or cluster_sizes(opened)[len(result) :].sum() >= _MIN_OUTLIERS:
            labels = opened
    if _needs_search(earlier, corpus, labels, n_clusters, options):
        labels = _searched(result, weighting, features, labels, n_clusters, runner)
    else:
        labels = _following_new_documents(features, before, labels, is_known, runner)
    labels[is_moved] = map_labels(before[is_moved], _successors(before, labels, len(earlier)))

    report("Naming", 0, 1)
    result = with_labels(result, weighting, features, labels, runner)
    if not options.limits_sizes:
        result = _with_late_matches(result, features, ~is_known, runner)
    changed = changed_ids(map_labels(before, earlier._ids), result)
    sizes = dict(zip(result._ids.tolist(), result._model.sizes.tolist(), strict=False))
    changed |= {one.id for one in earlier if one.size != sizes.get(one.id)}
    return described(result, features, runner, changed)


def _successors(before: Labels, labels: Labels, k: int) -> Labels:
    """Return each earlier cluster's label now: its own, or if it is gone, that of most of its members."""
    successors = np.arange(k, dtype=np.int32)
    for gone in np.setdiff1d(before[before >= 0], labels).tolist():
        sizes = cluster_sizes(labels[before == gone])
        successors[gone] = sizes.argmax() if sizes.any() else -1
    return successors


def _predicted(
    earlier: "Clustering", corpus: Corpus, docs: Positions, options: Options, runner: Runner
) -> Labels:
    """The labels that the earlier model gives to these rows, which it reads in its own way."""
    if not len(docs):
        return unassigned(0)
    if corpus.texts is None:
        documents = to_matrix(take_rows(corpus.counts, docs, runner))
    else:
        documents = [corpus.texts[doc] for doc in docs.tolist()]
    theirs, ours = earlier._featurizer.embedder, corpus.featurizer.embedder
    has_other_encoder = theirs is not None and ours is not None and not theirs.has_encoder_of(ours)
    vectors = None
    if corpus.vectors is not None and earlier._model.weighting.mean is not None and not has_other_encoder:
        vectors = corpus.vectors[docs]
    features = earlier._read(documents, vectors, runner)
    return (earlier._model.predict if options.outliers else earlier._model.nearest)(features, runner)


def _with_new_themes(
    result: "Clustering",
    weighting: Weighting,
    features: Features,
    labels: Labels,
    is_recent: Array,
    is_young: Array,
    runner: Runner,
) -> Labels:
    """Open clusters from label ``len(result)`` on. Only recent and unassigned documents can join them."""
    k, rng = len(result), as_generator(result._seed)
    docs = _sample(features, labels, is_recent, rng)
    if not is_recent[docs].any():
        return labels
    sample = features.take(docs, runner)
    found = unassigned(len(labels))
    found[docs] = find_new_themes(sample, labels[docs], is_recent[docs], is_young, rng, runner)
    labels = np.where((found >= 0) & (found < k), found, labels)
    if (n_themes := int(found.max()) + 1 - k) <= 0:
        return labels
    is_open = (is_recent | (labels < 0)) & ~result._steering.is_moved(result._documents)
    others = np.flatnonzero(is_open & (found < 0))
    candidates, themes = features.take(others, runner), np.maximum(found - k, -1)
    for _ in range(_N_PASSES if len(others) else 0):
        opened = np.where(themes >= 0, k + themes, labels)
        model = Model.fit(weighting, sample, opened[docs], runner, result._options.outliers)
        themes[others] = np.maximum(model.predict(candidates, runner) - k, -1)
    order = by_falling_size(themes, n_themes)
    is_large_enough = cluster_sizes(themes, n_themes)[order] >= result._options.min_size
    themes = select_clusters(themes, order[is_large_enough], n_themes)
    return np.where(themes >= 0, k + themes, labels)


def _sample(features: Features, labels: Labels, is_recent: Array, rng: "np.random.Generator") -> Positions:
    """Recent documents, and earlier members of clusters. An earlier outlier speaks against no theme."""
    has_content = features.self_similarities() > 0
    # Those that fit no cluster come first, as they are the likeliest to be of a new theme.
    unplaced = draw(np.flatnonzero(is_recent & has_content & (labels < 0)), _MAX_RECENT, rng)
    placed = draw(np.flatnonzero(is_recent & has_content & (labels >= 0)), _MAX_RECENT - len(unplaced), rng)
    recent = np.append(unplaced, placed)
    earlier = np.flatnonzero(~is_recent & has_content & (labels >= 0))
    limits = np.full(int(labels.max()) + 1, _MIN_PER_CLUSTER)
    size = sample_size(1, features.cost(), _EARLIER_NNZ, 4 * len(recent))
    of_each_cluster = earlier[leading_members(labels[earlier], limits)]
    return np.unique(np.concatenate([recent, draw(earlier, size, rng), of_each_cluster]))


def _with_late_matches(
    result: "Clustering", features: Features, is_new: Array, runner: Runner
) -> "Clustering":
    """Place the unassigned documents that the updated model accepts: with outliers, only the new ones."""
    is_open = (result._labels < 0) & ~result._steering.is_moved(result._documents)
    docs = np.flatnonzero(is_open & is_new if result._options.outliers else is_open)
    labels = result._labels.copy()
    if len(docs):
        labels[docs] = result._model.predict(features.take(docs, runner), runner)
    return reassigned(result, features, labels, runner)


def _following_new_documents(
    features: Features, before: Labels, labels: Labels, is_known: Array, runner: Runner
) -> Labels:
    """Move the known documents whose best cluster is another one because of the new documents.

    That is judged by two classifiers, one fitted with the new documents and one without. Any difference
    between a classifier and the labels that it was fitted to is then common to both.
    """
    if is_known.all() or before.max() < 0:
        return labels
    without, with_new = (_nearest(features, own, features, runner) for own in (before, labels))
    follows = (labels >= 0) & (labels == before) & (without == before) & (with_new >= 0)
    followed = np.where(follows, with_new, labels)
    return np.where(np.isin(labels, followed), followed, labels)


def _nearest(features: Features, labels: Labels, queries: Features, runner: Runner) -> Labels:
    return MixtureClassifier.fit(features, labels, int(labels.max()) + 1, runner).predict(queries, runner)


def _needs_search(
    earlier: "Clustering", corpus: Corpus, labels: Labels, n_clusters: int | None, options: Options
) -> bool:
    """Whether the call asks for something that these labels cannot give."""
    sizes = cluster_sizes(compact_labels(labels)[0])
    if not len(sizes) or len(sizes) != (n_clusters or len(sizes)):
        return True
    has_new_embeddings = corpus.vectors is not None and earlier._model.weighting.mean is None
    return has_new_embeddings or sizes.min() < options.min_size or sizes.max() > (options.max_size or np.inf)


def _searched(
    result: "Clustering",
    weighting: Weighting,
    features: Features,
    start: Labels,
    n_clusters: int | None,
    runner: Runner,
) -> Labels:
    """Run the engine from these labels. A cluster that it finds takes the label of the one it matches."""
    copies, rng = find_copies(result._documents, runner), as_generator(result._seed)
    options, wanted = result._options, n_clusters
    if n_clusters is None and not options.limits_sizes:
        wanted = compact_labels(start)[1] or None
    n_given = sum(one.is_name_given for one in result)
    if n_clusters and 0 < n_given <= n_clusters and start.max() < len(result):
        start = merge_unnamed(result, features, start, n_clusters, runner)
    labels = fit_model(weighting, features, copies, wanted, options, rng, runner, start).labels
    k = int(labels.max()) + 1
    warn_if_fewer(k, n_clusters or 0, "are alike or empty")
    matches = match_clusters(labels, np.where(start < len(result), start, -1))
    order = by_falling_size(labels, k)
    new = order[matches[order] < 0]
    matches[new] = len(result) + np.arange(len(new))
    return map_labels(labels, matches)


def _sources(earlier: "Clustering", corpus: Corpus, runner: Runner) -> Positions:
    """Return the earlier result's row for each document that it also has, or -1.

    Copies are paired in order, since a user may have moved only one. Any further ones follow the last.
    """
    own = earlier._corpus
    if own is None or (own.texts is None) != (corpus.texts is None):
        return np.full(corpus.counts.n_rows, -1)
    rows: dict[Any, list[int]] = {}
    for row, key in reversed(list(enumerate(_keys(own, runner)))):
        rows.setdefault(key, []).append(row)
    matches = (rows.get(key, [-1]) for key in _keys(corpus, runner))
    sources = np.array([same.pop() if len(same) > 1 else same[0] for same in matches], np.int64)
    if (
        own.vectors is not None
        and corpus.vectors is not None
        and own.vectors.shape[1] == corpus.vectors.shape[1]
    ):
        sources[embeddings_differ(own.vectors[sources], corpus.vectors)] = -1
    return sources


def _keys(corpus: Corpus, runner: Runner) -> list[Any]:
    if corpus.texts is None:
        return row_hashes(corpus.counts, runner).tolist()
    return corpus.texts if isinstance(corpus.texts[0], str) else list(map(tuple, corpus.texts))
