"""Tasks that find clusters in the sample, fit them to the whole collection, and name them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from docclust._base.labels import compact_labels
from docclust._base.matrix import non_empty
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.clustering.fitting import fit
from docclust.clustering.rule import Rule, judged_rows
from docclust.distributed.reading import Block, Columns
from docclust.distributed.sampling import stacked
from docclust.kmeans.features import Features
from docclust.kmeans.lloyd import spread_unassigned
from docclust.kmeans.recipe import Found, best_of, one_attempt
from docclust.labeling.cluster import Cluster
from docclust.labeling.summaries import summarize
from docclust.text.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Totals:
    """The sums and the sizes of the clusters, over some partitions."""

    rule: Rule
    sizes: Array

    def __sizeof__(self) -> int:
        return 8 * len(self.rule.sums.data)


def join_sample(parts: Sequence[Rows], _: Runner) -> Rows:
    return stacked(parts)


def search(sample: Rows, columns: Columns, k: int, seed: int, attempt: int, runner: Runner) -> Found:
    """One of the default recipe's searches, so that each can have a worker."""
    if not (n_filled := len(non_empty(sample))):
        return Found(0.0, np.full(sample.n_rows, -1, np.int32))
    features = columns.space.features(sample, None, runner)
    return one_attempt(features, min(k, n_filled), attempt, np.random.default_rng(seed), runner)


def best_rule(sample: Rows, columns: Columns, searches: list[Found], runner: Runner) -> Rule:
    labels, k = compact_labels(best_of(searches).labels)
    return Rule.of(columns.space.features(sample, None, runner), labels, k, runner)


def fit_sample(sample: Rows, columns: Columns, k: int, seed: int, runner: Runner) -> Rule:
    """The whole local fit, whose rule gives every cluster a member of the sample."""
    return fit(columns.space.features(sample, None, runner), k, np.random.default_rng(seed), runner).rule


def place(block: Block, rule: Rule, runner: Runner) -> Labels:
    return _places(block.counts, rule, runner)


def _places(usage: Rows, rule: Rule, runner: Runner) -> Labels:
    if not rule.sums.n_rows:
        return np.full(usage.n_rows, -1, np.int32)
    return rule.scorer(runner).best(usage, runner)[0]


def sum_usage(block: Block, rule: Rule, runner: Runner) -> Totals:
    """This partition's part of the next rule, which also knows the terms that the sample lacks."""
    usage, k = block.counts, rule.sums.n_rows
    places = _places(usage, rule, runner)
    if k:
        places = spread_unassigned(places, non_empty(usage), np.arange(k))
    return _totals(Features(usage, usage), places, k, runner)


def sum_weights(block: Block, places: Labels, columns: Columns, rule: Rule, runner: Runner) -> Totals:
    """This partition's part of the centres."""
    weights = columns.space.weighter._weigh(block.counts, runner)
    return _totals(Features(weights), places, rule.sums.n_rows, runner)


def _totals(features: Features, places: Labels, k: int, runner: Runner) -> Totals:
    return Totals(Rule.of(features, places, k, runner), np.bincount(places + 1, minlength=k + 1)[1:])


def merge_totals(parts: Sequence[Totals], runner: Runner) -> Totals:
    k = len(parts[0].sizes)
    rows = stacked([part.rule.sums for part in parts])
    sums = cluster_sums(rows, np.tile(np.arange(k), len(parts)), k, runner)
    n_entries = sum(part.rule.n_entries for part in parts)
    return Totals(Rule(sums, n_entries), np.sum([part.sizes for part in parts], axis=0))


def final_rule(sample: Rows, columns: Columns, totals: Totals, k: int, seed: int, runner: Runner) -> Rule:
    """The collection's rule, unless it leaves a cluster with no member of the sample to be named by."""
    places = _places(sample, totals.rule, runner)
    if compact_labels(places)[1] == len(totals.sizes):
        return totals.rule
    features = columns.space.features(sample, None, runner)
    return fit(features, k, np.random.default_rng(seed), runner, start=places).rule


def name(
    sample: Rows, drawn: list[tuple[Positions, list[Any]]], columns: Columns, rule: Rule, runner: Runner
) -> tuple[list[Cluster], float]:
    """Return what the sample says about each cluster, and the inverse_temperature of memberships."""
    if not (k := rule.sums.n_rows):
        return [], 1.0
    features = columns.space.features(sample, None, runner)
    corpus = Corpus(sample, columns.featurizer, [text for _, texts in drawn for text in texts])
    clusters = summarize(corpus, features.weights, _places(judged_rows(features), rule, runner), k, runner)
    positions = np.concatenate([positions for positions, _ in drawn])
    named = [
        replace(cluster, indices=np.empty(0, np.int64), central=positions[cluster.central].tolist())
        for cluster in clusters
    ]
    return named, rule.scorer(runner).inverse_temperature(judged_rows(features), runner)


def renumber(places: Labels, ids: Labels, _: Runner) -> Labels:
    return ids[places]
