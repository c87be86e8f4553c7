"""From features to labels, and the order in which a fresh fit numbers its clusters."""

from dataclasses import dataclass

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels, select_clusters, unassigned
from docclust._base.matrix import non_empty
from docclust._base.progress import Report, silent
from docclust._base.table import check_capacity
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust.clustering.classifiers import Classifier, fit_classifier, scored_rows
from docclust.clustering.model import Model
from docclust.kmeans.assignment import final_assignment, spread_unassigned, warn_if_fewer
from docclust.kmeans.choosing import ChosenK, choose
from docclust.kmeans.recipe import find_clusters
from docclust.kmeans.sampling import Features
from docclust.kmeans.size_limits import assign_within
from docclust.similarity.centers import similarities_to_centers

# The largest number of clusters that is chosen.
_MOST_CHOSEN = 100


@dataclass(frozen=True)
class Limits:
    """The fewest and the most documents in a cluster."""

    min_size: int = 1
    max_size: int | None = None

    def cluster_range(self, n_documents: int) -> tuple[int, int]:
        """The fewest and the most clusters that can hold these documents."""
        return -(-n_documents // (self.max_size or n_documents)), n_documents // self.min_size


NO_LIMITS = Limits()


def find_labels(
    features: Features,
    n_clusters: int | None,
    rng: "np.random.Generator",
    runner: Runner,
    *,
    limits: Limits = NO_LIMITS,
    start: Labels | None = None,
    report: Report = silent,
) -> tuple[Labels, Classifier, ChosenK | None]:
    """Cluster the non-empty rows, of which there may be none.

    Return the labels, the classifier that gave them, and the evidence for the number of clusters if that was
    not given. The labels `start` are improved, in place of a search.
    """
    docs, choice = non_empty(features.weights), None
    if not len(docs):
        return _no_clusters(features, runner)
    fewest, most = limits.cluster_range(len(docs))
    k = check_capacity(min(n_clusters or fewest, len(docs)))
    if not fewest <= k <= most:
        raise ValueError(
            f"{len(docs)} documents cannot form {n_clusters or 'any number of'} clusters "
            f"with min_size={limits.min_size} and max_size={limits.max_size}."
        )
    if n_clusters is None:
        report("Choosing k", 0, 1)
        fewest = max(fewest, min(2, most))
        choice = choose(features.weights, fewest, min(most, max(_MOST_CHOSEN, fewest)), rng, runner)
        k = choice.n_clusters
    report("Clustering", 0, 2)
    labels = find_clusters(features, k, rng, runner, start)
    report("Clustering", 1, 2)
    rows = scored_rows(features)

    def fit_and_assign(labels: Labels, k: int) -> tuple[Classifier, Labels, Array]:
        classifier = fit_classifier(features, labels, k, runner)
        return classifier, *classifier.scorer(runner).best(rows, runner)

    def distances_of(labels: Labels, _: Array) -> Array:
        return 1 - 1e-6 - similarities_to_centers(features.weights, labels, int(labels.max()) + 1, runner)

    if (labels[docs] < 0).any():  # only a sample was searched
        _, labels, _ = fit_and_assign(labels, k)
        labels, _ = compact_labels(spread_unassigned(labels, docs, np.arange(k)))
    classifier, labels, _ = final_assignment(rows, labels, fit_and_assign, distances_of, runner, k)
    if limits != NO_LIMITS:
        classifier, labels = _assign_within_limits(features, labels, docs, limits, n_clusters, runner)
    return (labels, classifier, choice) if labels.max() >= 0 else _no_clusters(features, runner)


def finish_fit(
    model: Model, n_clusters: int | None, tie_breaks: Array, runner: Runner, ranks: Array | None = None
) -> tuple[Model, Positions]:
    """Warn if there are fewer than `n_clusters`, and number the clusters by `ranks`, then by falling size.

    Return the renumbered model, and the old label of each of its clusters.
    """
    k = len(model.sizes)
    warn_if_fewer(k, n_clusters or 0, "are alike or empty" if k else "share no term with any other")
    order = np.lexsort((tie_breaks, -model.sizes, np.zeros(k) if ranks is None else ranks))
    return model.take(order, runner), order


def _no_clusters(features: Features, runner: Runner) -> tuple[Labels, Classifier, None]:
    """For rows that are all empty, or for embeddings that cancel exactly."""
    labels = unassigned(features.weights.n_rows)
    return labels, fit_classifier(features, labels, 0, runner), None


def _assign_within_limits(
    features: Features, labels: Labels, docs: Array, limits: Limits, n_clusters: int | None, runner: Runner
) -> tuple[Classifier, Labels]:
    """Assign under the limits and fit the classifier again, a few times."""
    sizes = cluster_sizes(labels)
    fewest, _ = limits.cluster_range(len(docs))
    # Where k is free, a cluster that is too small is better dissolved than padded.
    k = max(fewest, len(sizes) if n_clusters else int(np.count_nonzero(sizes >= limits.min_size)))
    labels = select_clusters(labels, np.argsort(-sizes, kind="stable")[:k], len(sizes))
    for _ in range(4):
        classifier = fit_classifier(features, labels, k, runner)
        scores = classifier.scorer(runner).scores(scored_rows(features), runner)[docs]
        earlier = labels.copy()
        labels[docs] = assign_within(np.maximum(scores, -1e30), limits.min_size, limits.max_size or len(docs))
        if np.array_equal(labels, earlier):
            break
    return classifier, labels
