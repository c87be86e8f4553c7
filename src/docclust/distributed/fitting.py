"""Tasks that find clusters in the sample, fit them to the whole collection, and name them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docclust._base.labels import cluster_sizes, select_clusters
from docclust._base.matrix import non_empty, stacked
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.clustering.classifiers import MixtureClassifier
from docclust.clustering.copies import find_copies
from docclust.clustering.features import Features
from docclust.clustering.fitting import Fit, fit_model, reject_outliers
from docclust.clustering.model import Model
from docclust.clustering.options import Options
from docclust.clustering.redaction import Redaction
from docclust.clustering.weighting import Weighting
from docclust.distributed.counting import Block
from docclust.kmeans.assignment import spread_unassigned
from docclust.labeling.cluster import Cluster
from docclust.labeling.summaries import summarize
from docclust.text.corpus import Corpus
from docclust.text.featurizer import Featurizer
from docclust.text.word_counter import count_unknown

# For each partition, the positions and the texts of its documents in the sample.
Drawn = list[tuple[Positions, list[Any]]]


@dataclass(frozen=True, eq=False)
class Totals:
    """The clusters' sums and sizes over some partitions, and the nonzeros of the rows that were summed."""

    sums: Rows
    sizes: Array
    nnz: int = 0

    def __sizeof__(self) -> int:
        return 8 * len(self.sums.data)


def join_sample(parts: Sequence[Block], _: Runner) -> Block:
    lengths = np.concatenate([part.lengths for part in parts])
    return Block(stacked([part.counts for part in parts]), lengths, np.zeros(0, np.int64))


def fit_sample(
    sample: Block,
    weighting: Weighting,
    drawn: Drawn,
    k: int | None,
    options: Options,
    seed: int,
    runner: Runner,
) -> Fit:
    """The local fit, on the sample."""
    corpus = Corpus(sample.counts, Featurizer(sample.counts.n_columns, None), _texts(drawn))
    copies = find_copies(corpus, runner)
    features = _features(sample, weighting, runner)
    return fit_model(weighting, features, copies, k, options, np.random.default_rng(seed), runner)


def predict(block: Block, model: Model, runner: Runner) -> Labels:
    return model.predict(_features(block, model.weighting, runner), runner)


def sum_counts(block: Block, fit: Fit, runner: Runner) -> Totals:
    """This partition's part of the final classifier, which also knows the terms that the sample lacks."""
    features, k = _features(block, fit.model.weighting, runner), len(fit.model.sizes)
    labels = fit.model.classifier.predict(features, runner)
    if k:
        labels = spread_unassigned(labels, non_empty(block.counts), np.arange(k))
    own = MixtureClassifier.fit(features, labels, k, runner)
    return Totals(own.word_sums, cluster_sizes(labels, k), own.nnz)


def sum_weights(block: Block, labels: Labels, model: Model, runner: Runner) -> Totals:
    """This partition's part of the centres."""
    weights, k = _features(block, model.weighting, runner).weights, len(model.sizes)
    return Totals(cluster_sums(weights, labels, k, runner), cluster_sizes(labels, k))


def merge_totals(parts: Sequence[Totals], runner: Runner) -> Totals:
    k = len(parts[0].sizes)
    sums = cluster_sums(stacked([part.sums for part in parts]), np.tile(np.arange(k), len(parts)), k, runner)
    return Totals(sums, np.sum([part.sizes for part in parts], axis=0), sum(part.nnz for part in parts))


def final_model(sample: Block, fit: Fit, totals: Totals | None, options: Options, runner: Runner) -> Model:
    """The model with the whole collection's `totals`, unless a cluster then has no sampled member."""
    if totals is None:
        return fit.model
    weighting = fit.model.weighting
    features = _features(sample, weighting, runner)
    classifier = MixtureClassifier(totals.sums, None, totals.nnz)
    labels = classifier.predict(features, runner)
    if not cluster_sizes(labels, classifier.n_clusters).all():
        return fit.model
    rule, labels = reject_outliers(features, labels, classifier, weighting, options, runner)
    return Model.of(weighting, classifier, rule, features, labels, runner)


def name(sample: Block, drawn: Drawn, featurizer: Featurizer, model: Model, runner: Runner) -> list[Cluster]:
    """Return what the sample says about each cluster."""
    features = _features(sample, model.weighting, runner)
    corpus = Corpus(sample.counts, featurizer, _texts(drawn))
    clusters = summarize(corpus, features.weights, model.predict(features, runner), len(model.sizes), runner)
    positions = np.concatenate([positions for positions, _ in drawn])
    return [
        replace(cluster, indices=np.empty(0, np.int64), central=positions[cluster.central].tolist())
        for cluster in clusters
    ]


def redact(
    drawn: Drawn,
    featurizer: Featurizer,
    clusters: list[Cluster],
    runner: Runner,
) -> tuple[list[Cluster], Featurizer]:
    """Return the clusters and the featurizer with only the words that the sample shows not to be private."""
    texts = _texts(drawn)
    redaction = Redaction(Corpus(featurizer.count(texts, runner), featurizer, texts), runner)
    # The cleaner stays whole for `removed`. Saving drops its text.
    return redaction.clusters(clusters), replace(redaction.featurizer(), cleaner=featurizer.cleaner)


def renumber(labels: Labels, order: Positions, _: Runner) -> Labels:
    return select_clusters(labels, order, len(order))


def _features(block: Block, weighting: Weighting, runner: Runner) -> Features:
    return weighting.features(block.counts, None, runner, count_unknown(block.counts, block.lengths))


def _texts(drawn: Drawn) -> list[Any]:
    return [text for _, texts in drawn for text in texts]
