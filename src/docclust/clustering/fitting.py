"""From features to final labels."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from docclust._base.labels import compact_labels
from docclust._base.matrix import non_empty
from docclust._base.progress import Report, silent
from docclust._base.table import check_capacity
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust.clustering.rule import Rule, judged_rows
from docclust.kmeans.choosing import ChosenK, choose
from docclust.kmeans.closing import close
from docclust.kmeans.features import Features
from docclust.kmeans.lloyd import spread_unassigned
from docclust.kmeans.recipe import find_clusters
from docclust.kmeans.sizes import assign_within
from docclust.similarity.centers import similarities_to_centers

_MOST_CHOSEN = 100


@dataclass(frozen=True)
class Limits:
    """The fewest and the most documents in a cluster."""

    min_size: int = 1
    max_size: int | None = None

    def cluster_range(self, n_documents: int) -> tuple[int, int]:
        """The fewest and the most clusters that can hold these documents."""
        return -(-n_documents // (self.max_size or n_documents)), n_documents // self.min_size


class Fit(NamedTuple):
    labels: Labels
    rule: Rule
    choice: ChosenK | None = None


def fit(
    features: Features,
    n_clusters: int | None,
    rng: "np.random.Generator",
    runner: Runner,
    *,
    limits: Limits | None = None,
    start: Labels | None = None,
    report: Report = silent,
) -> Fit:
    """Cluster the non-empty rows; there may be none. Without `n_clusters`, it is chosen."""
    docs, limits, choice = non_empty(features.weights), limits or Limits(), None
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
    rows = judged_rows(features)

    def assign(labels: Labels, k: int) -> tuple[Rule, Labels, Array]:
        rule = Rule.of(features, labels, k, runner)
        return rule, *rule.scorer(runner).best(rows, runner)

    def misfits(labels: Labels, _: Array) -> Array:
        return 1 - 1e-6 - similarities_to_centers(features.weights, labels, int(labels.max()) + 1, runner)

    if (labels[docs] < 0).any():  # only a sample was searched
        labels = compact_labels(spread_unassigned(assign(labels, k)[1], docs, np.arange(k)))[0]
    rule, labels, _ = close(rows, labels, assign, misfits, runner, k)
    if limits != Limits():
        rule, labels = _within(features, labels, docs, limits, n_clusters, runner)
    return Fit(labels, rule, choice) if labels.max() >= 0 else _no_clusters(features, runner)


def _no_clusters(features: Features, runner: Runner) -> Fit:
    """For rows that are all empty, or for embeddings that cancel exactly."""
    labels = np.full(features.weights.n_rows, -1, np.int32)
    return Fit(labels, Rule.of(features, labels, 0, runner))


def _within(
    features: Features, labels: Labels, docs: Array, limits: Limits, n_clusters: int | None, runner: Runner
) -> tuple[Rule, Labels]:
    """Assign under the limits and fit the rule again, a few times."""
    sizes = np.bincount(labels + 1)[1:]
    fewest = limits.cluster_range(len(docs))[0]
    k = max(fewest, len(sizes) if n_clusters else int(np.count_nonzero(sizes >= limits.min_size)))
    # Where k is free, a cluster that is too small is better dissolved than padded.
    kept = np.full(len(sizes) + 1, -1, np.int32)
    kept[np.argsort(-sizes, kind="stable")[:k]] = np.arange(min(k, len(sizes)))
    labels = kept[labels]
    for _ in range(4):
        rule = Rule.of(features, labels, k, runner)
        scores = np.maximum(rule.scorer(runner).scores(judged_rows(features), runner)[docs], -1e30)
        earlier = labels.copy()
        labels[docs] = assign_within(scores, limits.min_size, limits.max_size or len(docs))
        if np.array_equal(labels, earlier):
            break
    return rule, labels
