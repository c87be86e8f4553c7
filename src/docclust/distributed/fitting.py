"""Tasks that find clusters in the sample, fit them to the whole collection, and name them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels, select_clusters, unassigned
from docclust._base.matrix import non_empty, stacked
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.clustering.classifiers import Classifier, MultinomialClassifier
from docclust.clustering.fitting import find_labels
from docclust.clustering.model import Model
from docclust.clustering.redaction import Redaction
from docclust.clustering.weighting import Weighting
from docclust.distributed.counting import Block
from docclust.kmeans.assignment import spread_unassigned
from docclust.kmeans.recipe import Solution, best_of, one_restart
from docclust.labeling.cluster import Cluster
from docclust.labeling.summaries import summarize
from docclust.text.corpus import Corpus
from docclust.text.featurizer import Featurizer


@dataclass(frozen=True, eq=False)
class Totals:
    """The clusters' sums and sizes over some partitions, and the nonzeros of the rows that were summed."""

    sums: Rows
    sizes: Array
    nnz: int = 0

    def __sizeof__(self) -> int:
        return 8 * len(self.sums.data)


def join_sample(parts: Sequence[Rows], _: Runner) -> Rows:
    return stacked(parts)


def search(sample: Rows, weighting: Weighting, k: int, seed: int, restart: int, runner: Runner) -> Solution:
    """One of the default recipe's restarts, so that each can have a worker."""
    n_non_empty = len(non_empty(sample))
    if not n_non_empty:
        return Solution(0.0, unassigned(sample.n_rows))
    features = weighting.features(sample, None, runner)
    return one_restart(features, min(k, n_non_empty), restart, np.random.default_rng(seed), runner)


def best_classifier(sample: Rows, solutions: list[Solution], runner: Runner) -> Classifier:
    labels, k = compact_labels(best_of(solutions).labels)
    return MultinomialClassifier.fit(sample, labels, k, runner)


def fit_sample(
    sample: Rows, weighting: Weighting, k: int, seed: int, start: Labels | None, runner: Runner
) -> Classifier:
    """The whole local fit, whose classifier gives every cluster a member of the sample."""
    features = weighting.features(sample, None, runner)
    return find_labels(features, k, np.random.default_rng(seed), runner, start=start)[1]


def predict(block: Block, classifier: Classifier, runner: Runner) -> Labels:
    return classifier.predict(block.counts, runner)


def sum_counts(block: Block, classifier: Classifier, runner: Runner) -> Totals:
    """This partition's part of the next classifier, which also knows the terms that the sample lacks."""
    labels, k = classifier.predict(block.counts, runner), classifier.n_clusters
    if k:
        labels = spread_unassigned(labels, non_empty(block.counts), np.arange(k))
    own = MultinomialClassifier.fit(block.counts, labels, k, runner)
    return Totals(own.sums, cluster_sizes(labels, k), own.nnz)


def sum_weights(
    block: Block, labels: Labels, weighting: Weighting, classifier: Classifier, runner: Runner
) -> Totals:
    """This partition's part of the centres."""
    weights, k = weighting.features(block.counts, None, runner).weights, classifier.n_clusters
    return Totals(cluster_sums(weights, labels, k, runner), cluster_sizes(labels, k))


def merge_totals(parts: Sequence[Totals], runner: Runner) -> Totals:
    k = len(parts[0].sizes)
    sums = cluster_sums(stacked([part.sums for part in parts]), np.tile(np.arange(k), len(parts)), k, runner)
    return Totals(sums, np.sum([part.sizes for part in parts], axis=0), sum(part.nnz for part in parts))


def final_classifier(
    sample: Rows, weighting: Weighting, totals: Totals, k: int, seed: int, runner: Runner
) -> Classifier:
    """The collection's classifier, unless it leaves a cluster with no member of the sample to be named by."""
    classifier = MultinomialClassifier(totals.sums, totals.nnz)
    labels = classifier.predict(sample, runner)
    if cluster_sizes(labels, classifier.n_clusters).all():
        return classifier
    return fit_sample(sample, weighting, k, seed, labels, runner)


def name(
    sample: Rows,
    drawn: list[tuple[Positions, list[Any]]],
    featurizer: Featurizer,
    weighting: Weighting,
    classifier: Classifier,
    runner: Runner,
) -> tuple[list[Cluster], Model]:
    """Return what the sample says about each cluster, and its model."""
    features = weighting.features(sample, None, runner)
    labels = classifier.predict(sample, runner)
    corpus = Corpus(sample, featurizer, [text for _, texts in drawn for text in texts])
    clusters = summarize(corpus, features.weights, labels, classifier.n_clusters, runner)
    positions = np.concatenate([positions for positions, _ in drawn])
    named = [
        replace(cluster, indices=np.empty(0, np.int64), central=positions[cluster.central].tolist())
        for cluster in clusters
    ]
    return named, Model.fit(weighting, features, labels, runner, classifier)


def redact(
    drawn: list[tuple[Positions, list[Any]]],
    featurizer: Featurizer,
    naming: tuple[list[Cluster], Model],
    runner: Runner,
) -> tuple[list[Cluster], Featurizer]:
    """Return the clusters and the featurizer with only the words that the sample shows not to be private."""
    texts = [text for _, texts in drawn for text in texts]
    redaction = Redaction(Corpus(featurizer.count(texts, runner), featurizer, texts), runner)
    # The cleaner stays whole for `removed`. Saving drops its text.
    return redaction.clusters(naming[0]), replace(redaction.featurizer(), cleaner=featurizer.cleaner)


def renumber(labels: Labels, order: Positions, _: Runner) -> Labels:
    return select_clusters(labels, order, len(order))
