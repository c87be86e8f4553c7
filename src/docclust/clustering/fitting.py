"""From features to a model and labels: samples the documents, runs the engine, and assigns them all."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from docclust._base.labels import by_falling_size, cluster_sizes, leading_members, select_clusters, unassigned
from docclust._base.progress import Report, silent
from docclust._base.table import check_capacity
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust.clustering import engine
from docclust.clustering.choosing import ChosenK, evidence_for
from docclust.clustering.classifiers import Centers, MixtureClassifier
from docclust.clustering.copies import Copies
from docclust.clustering.features import Features
from docclust.clustering.model import Model
from docclust.clustering.options import Options
from docclust.clustering.outliers import OutlierRule
from docclust.clustering.weighting import Weighting
from docclust.kmeans.assignment import final_assignment, spread_unassigned, warn_if_fewer
from docclust.kmeans.sampling import sample_documents
from docclust.kmeans.size_limits import assign_within

# Copies count little if there are at least this many distinct documents for each cluster.
_MIN_DISTINCT = 4
# Where the number of clusters is chosen, each has at least this many members.
_MIN_THEME_SIZE = 2
# The weights of the classifier's prior that are tried in turn.
_PRIOR_WEIGHTS = (1.0, 1 / 4, 1 / 16, 1 / 256)


class Fit(NamedTuple):
    model: Model
    labels: Labels
    choice: ChosenK | None = None


def fit_model(
    weighting: Weighting,
    features: Features,
    copies: Copies,
    n_clusters: int | None,
    options: Options,
    rng: "np.random.Generator",
    runner: Runner,
    start: Labels | None = None,
    report: Report = silent,
    *,
    subdivide: bool = False,
) -> Fit:
    """Cluster the non-empty documents, of which there may be none.

    The labels `start` are improved, in place of a search. With `subdivide`, the caller wants the parts of
    these documents, so even a dominant theme is split.
    """
    docs = features.non_empty()
    if not len(docs):
        return _no_clusters(weighting, features, runner)
    fewest, most = options.cluster_range(len(docs))
    k = check_capacity(min(n_clusters or fewest, len(docs)))
    if not fewest <= k <= most:
        raise ValueError(
            f"{len(docs)} documents cannot form {n_clusters or 'any number of'} clusters "
            f"with min_size={options.min_size} and max_size={options.max_size}."
        )
    report("Clustering", 0, 2)
    counted = _without_copies(docs, copies.groups, n_clusters)
    labels, choice = _search(features, counted, n_clusters and k, options, rng, runner, start, subdivide)
    report("Clustering", 1, 2)
    classifier, labels = _assign_all(features, counted, labels, n_clusters and k, runner)
    if labels.max() < 0:  # embeddings can cancel exactly
        return _no_clusters(weighting, features, runner)
    labels = _shared_by_copies(labels, copies.originals)
    if options.limits_sizes:
        classifier, labels = _assign_within_limits(features, labels, docs, options, n_clusters, runner)

    rule, labels = reject_outliers(
        features, labels, classifier, weighting, options, runner, counted, copies.originals
    )
    choice = choice and replace(choice, n_clusters=classifier.n_clusters)
    return Fit(Model.of(weighting, classifier, rule, features, labels, runner), labels, choice)


def reject_outliers(
    features: Features,
    labels: Labels,
    classifier: MixtureClassifier,
    weighting: Weighting,
    options: Options,
    runner: Runner,
    counted: Positions,
    originals: Positions,
) -> tuple[OutlierRule, Labels]:
    """Return the outlier rule of the `counted` documents' clusters, and the labels that it leaves."""
    rule = OutlierRule.fit(classifier)
    if not options.outliers:
        return rule, labels
    members = unassigned(features.n_rows)
    members[counted] = labels[counted]
    fits = rule.fits(features, labels, classifier, weighting.idf, runner)[originals]
    rule = rule.calibrated(features, members, classifier, weighting.idf, runner)
    rule = rule.sparing(fits, labels, max(options.min_size, _MIN_THEME_SIZE))
    return rule, rule.reject(fits, labels)


def finish_fit(model: Model, labels: Labels, n_clusters: int | None, runner: Runner) -> tuple[Model, Labels]:
    """Warn if there are fewer than `n_clusters`, and number the clusters by falling size."""
    k = len(model.sizes)
    warn_if_fewer(k, n_clusters or 0, "are alike or empty" if k else "share no term with any other")
    order = by_falling_size(labels, k)
    return model.take(order, runner), select_clusters(labels, order, k)


def _without_copies(docs: Positions, originals: Positions, n_clusters: int | None) -> Positions:
    """Return the documents that count in the fit: of a group of c near-copies, only log2(c), or one.

    Copies vouch for each other, so a search would spend its clusters on the most repeated documents. But a
    group that fills half an average cluster is a theme, and keeps that many. Where few documents differ,
    copies are the only evidence, and each group keeps up to a whole average cluster.
    """
    sizes = np.bincount(originals[docs])
    copied = np.flatnonzero(sizes > 1)
    if not len(copied):
        return docs
    n_distinct, groups = np.count_nonzero(sizes), select_clusters(originals[docs], copied, len(sizes))
    sizes = sizes[copied]
    k = n_clusters or math.sqrt(len(docs)) / 2
    theme_size = math.ceil(len(docs) / (2 * k))
    limits = np.where(sizes >= theme_size, theme_size, np.maximum(np.log2(sizes).astype(int), 1))
    if n_distinct < _MIN_DISTINCT * k:
        limits[:] = max(2 * theme_size, _MIN_DISTINCT)
    is_counted = groups < 0
    is_counted[leading_members(groups, limits)] = True
    return docs[is_counted]


def _shared_by_copies(labels: Labels, originals: Positions) -> Labels:
    """Give each copy its original's label, unless that would leave a cluster with no member."""
    shared = labels[originals]
    return shared if cluster_sizes(shared, int(labels.max()) + 1).all() else labels


def _search(
    features: Features,
    docs: Positions,
    k: int | None,
    options: Options,
    rng: "np.random.Generator",
    runner: Runner,
    start: Labels | None,
    subdivide: bool,
) -> tuple[Labels, ChosenK | None]:
    """Run the engine on a sample of `docs`. The other documents get -1."""
    n_leaves = engine.n_leaves_for(k) if k else engine.n_leaves_without_k(len(docs), options.resolution)
    n_documents = len(features.non_empty())
    docs = sample_documents(docs, features.cost(), n_leaves, rng)
    sample = features.take(docs, runner)
    labels, choice = unassigned(features.n_rows), None
    if k is None:
        labels[docs], qualities = engine.find_clusters(sample, n_leaves, options.resolution, rng, runner)
        labels[docs] = _within_range(sample, labels[docs], options, len(docs) / n_documents, rng, runner)
        choice = evidence_for(int(labels.max()) + 1, qualities, sample, engine.MAX_LEAVES, runner)
    elif start is None or start[docs].max() < 0:
        labels[docs] = engine.find_k_clusters(sample, min(k, len(docs)), rng, runner, subdivide=subdivide)
    else:
        labels[docs] = engine.refine_clusters(sample, start[docs], min(k, len(docs)), rng, runner)
    return labels, choice


def _within_range(
    features: Features,
    labels: Labels,
    options: Options,
    fraction: float,
    rng: "np.random.Generator",
    runner: Runner,
) -> Labels:
    """Merge or split the themes of a sample, which is this `fraction` of all, to suit the size limits."""
    sizes = cluster_sizes(labels) / fraction
    n_too_small = int(np.count_nonzero(sizes < options.min_size))
    # Two small themes may make one cluster, and a large one needs several.
    n_parts = np.ceil(sizes / (options.max_size or np.inf)).clip(1)
    fewest, most = options.cluster_range(round(features.n_rows / fraction))
    k = min(max(int(n_parts.sum()) - (n_too_small + 1) // 2, fewest), most, features.n_rows)
    return labels if k == len(sizes) else engine.refine_clusters(features, labels, k, rng, runner)


def _assign_all(
    features: Features, counted: Positions, labels: Labels, n_clusters: int | None, runner: Runner
) -> tuple[MixtureClassifier, Labels]:
    """Fit the classifier to the `counted` documents, and label every document by it.

    Smoothing lets large clusters take all the members of a small one. If `n_clusters` is given, the prior is
    weakened until none is emptied. If not, the clusters that keep too few members are dissolved.
    """
    is_counted = np.zeros(features.n_rows, bool)
    is_counted[counted] = True

    def fit_and_assign(labels: Labels, k: int) -> tuple[MixtureClassifier, Labels, Array]:
        classifier = MixtureClassifier.fit(features, np.where(is_counted, labels, np.int32(-1)), k, runner)
        for prior_weight in _PRIOR_WEIGHTS if n_clusters else _PRIOR_WEIGHTS[:1]:
            classifier = replace(classifier, prior_weight=prior_weight)
            assigned, scores = classifier.best(features, runner)
            if cluster_sizes(assigned, k).all():
                break
        return classifier, assigned, scores

    def distances_of(labels: Labels, _: Array) -> Array:
        centers = Centers.fit(features, labels, int(labels.max()) + 1, runner)
        return 1 - 1e-6 - centers.similarities(features, labels, runner)

    k = int(labels.max()) + 1
    if (labels[counted] < 0).any():  # only a sample was searched
        rest = counted[labels[counted] < 0]
        classifier = MixtureClassifier.fit(features, labels, k, runner)
        labels[rest] = classifier.predict(features, runner)[rest]
        labels = spread_unassigned(labels, counted, np.arange(k))
    while n_clusters is None:
        classifier, assigned, _ = fit_and_assign(labels, k)
        kept = np.flatnonzero(cluster_sizes(assigned, k) >= _MIN_THEME_SIZE)
        if len(kept) == k:
            return classifier, assigned
        if not len(kept):
            break
        labels, k = select_clusters(labels, kept, k), len(kept)
    classifier, labels, _ = final_assignment(
        features.leading_rows, labels, fit_and_assign, distances_of, runner, n_clusters or 0
    )
    return classifier, labels


def _no_clusters(weighting: Weighting, features: Features, runner: Runner) -> Fit:
    labels = unassigned(features.n_rows)
    return Fit(Model.fit(weighting, features, labels, runner, outliers=False), labels)


def _assign_within_limits(
    features: Features, labels: Labels, docs: Array, options: Options, n_clusters: int | None, runner: Runner
) -> tuple[MixtureClassifier, Labels]:
    """Assign under the size limits and fit the classifier again, a few times."""
    sizes = cluster_sizes(labels)
    fewest, _ = options.cluster_range(len(docs))
    k = max(fewest, len(sizes) if n_clusters else int(np.count_nonzero(sizes >= options.min_size)))
    labels = select_clusters(labels, np.argsort(-sizes, kind="stable")[:k], len(sizes))
    for _ in range(4):
        classifier = MixtureClassifier.fit(features, labels, k, runner)
        scores = np.maximum(classifier.scores(features, runner)[docs], -1e30)
        earlier = labels.copy()
        labels[docs] = assign_within(scores, options.min_size, options.max_size or len(docs))
        if np.array_equal(labels, earlier):
            break
    return classifier, labels
