"""Finds the themes that only the recent documents of a collection have.

A theme is new if the documents nearest to it are recent far more often than chance allows. That is the test
of the spatial scan statistic (Kulldorff, 1997). The regions to test start from the recent documents' own
clusters and from their bursty terms, and each is sharpened by a classifier that tells it from the earlier
documents around it.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import scipy.sparse

from docclust._base.labels import cluster_sizes, compact_labels, map_labels, unassigned
from docclust._base.matrix import document_frequencies, to_matrix, transposed, unit_rows, with_data
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust.clustering import engine
from docclust.clustering.classifiers import Centers
from docclust.clustering.features import Features
from docclust.clustering.merging import mean_similarities, pair_similarities

# The log-likelihood ratio, in nats, from which a region is too recent for chance.
_MIN_EVIDENCE = 13.0
# A region ends where fewer of the documents are recent than this share of the way from chance to all.
_EDGE = 0.2
# A region lies among this many documents that are nearest to its centre.
_N_NEIGHBORS = 300
# The times that a region's classifier is fitted again to its members.
_N_ROUNDS = 4
# The ridge penalty of that classifier.
_PENALTY = 1.0
# Weights are raised to this power, so that a common word counts beside a rare one: "remove" may be all that
# is new.
_DAMPING = 0.2
# The search ends after this many starts in a row have led to nothing.
_PATIENCE = 6
# This many of the burstiest terms give a start.
_N_TERMS = 20
# Documents that fit no cluster need no other evidence once there are this many, or half a median cluster.
_MIN_UNASSIGNED = 10
# Two random halves of a theme have a relative similarity of 1. From this one on, a region is an old cluster.
_SAME_THEME = 0.9
# Regions are merged down to the relative similarity of a typical cluster to its nearest, within these bounds.
_MERGE_BOUNDS = (0.3, 0.55)
# A region is halved if its halves are less alike than the first bound, and each has this many documents.
_MIN_PART = 15
# A document leaves a region if its cosine with its cluster is this many times that with the region.
_MISFIT_RATIO = 1.5


class _Region(NamedTuple):
    """Some documents, the recent ones among them, and the evidence that those are too many."""

    docs: Positions
    members: Positions
    evidence: float


def find_new_themes(
    features: Features,
    labels: Labels,
    is_recent: Array,
    is_young: Array,
    rng: "np.random.Generator",
    runner: Runner,
) -> Labels:
    """Return the label of each recent document that is of a new theme. All the other documents get -1.

    Every document is non-empty, and `labels` has the cluster that it is in or would join, or -1. `is_young`
    tells for each cluster whether it was opened lately, so that more of its theme may still be found. Other
    themes take the labels from ``len(is_young)`` on.
    """
    groups = unassigned(len(labels))
    if np.count_nonzero(is_recent) < 2:
        return groups
    scan = _Scan(features, compact_labels(labels)[0], is_recent, runner)
    baseline, n_failures = _mean_similarity_across(features, is_recent, runner), 0
    for start in scan.starts(rng):
        if (groups[start] >= 0).mean() > 0.5:
            continue
        region = scan.region_from(start[groups[start] < 0], groups >= 0)
        if scan.is_significant(region, groups >= 0):
            for part in _unrelated_parts(features, region.members, baseline, rng, runner):
                groups[part] = groups.max() + 1
            n_failures = 0
        elif (n_failures := n_failures + 1) == _PATIENCE:
            break
    if groups.max() >= 0:
        groups = _without_misfits(features, labels, groups, runner)
    if groups.max() < 0:
        return groups
    return _distinct_themes(features, np.where(is_recent, -1, labels), groups, is_young, baseline, runner)


class _Scan:
    def __init__(self, features: Features, labels: Labels, is_recent: Array, runner: Runner) -> None:
        damped = unit_rows(with_data(features.weights, features.weights.data**_DAMPING), runner)
        self._features, self._runner = replace(features, weights=damped), runner
        self._views = [(to_matrix(rows), share) for rows, share in self._features.views]
        self._labels, self._is_recent, self._chance = labels, is_recent, float(is_recent.mean())

    def starts(self, rng: "np.random.Generator") -> list[Positions]:
        """Return groups of recent documents to start from, the most promising first."""
        recent = np.flatnonzero(self._is_recent)
        starts = [recent[docs] for docs in self._groups_of(self._features.take(recent, self._runner), rng)]
        starts = [start for start in starts if len(start) > 1]
        evidence = [self._best_prefix(self._neighbors(start, False)).evidence for start in starts]
        is_unassigned = [(self._labels[start] < 0).mean() > 0.5 for start in starts]
        return [starts[at] for at in np.lexsort((is_unassigned, evidence))[::-1]]

    def region_from(self, members: Positions, is_taken: Array) -> _Region:
        """Grow a region by self-training, with the other recent documents as unlabelled."""
        for _ in range(_N_ROUNDS):
            docs = self._neighbors(members, is_taken)
            is_member = np.isin(docs, members)
            scores = _held_out_scores(self._kernel(docs), is_member, is_member | ~self._is_recent[docs])
            region = self._best_prefix(docs[np.argsort(-scores, kind="stable")])
            if len(region.members) < 2 or np.array_equal(region.members, members):
                break
            members = region.members
        return region

    def is_significant(self, region: _Region, is_taken: Array) -> bool:
        """Chance is now that of the rest of the region's clusters, so one that merely grows opens nothing."""
        if len(region.members) < 2:
            return False
        # A region may run on past its theme, so any prefix of it may be the one that no cluster explains.
        n_unplaced = np.cumsum(self._labels[region.docs] < 0)
        enough = np.clip(np.median(cluster_sizes(self._labels, 1)) / 2, 2, _MIN_UNASSIGNED)
        if ((n_unplaced >= enough) & (2 * n_unplaced > np.arange(1, len(n_unplaced) + 1))).any():
            return True
        hosts = self._labels[region.members]
        n_unassigned = np.count_nonzero(hosts < 0)
        rest = np.where(is_taken, -1, self._labels)
        rest[region.docs] = -1
        k = int(self._labels.max()) + 1
        shares = (cluster_sizes(rest, k, self._is_recent) + self._chance) / (cluster_sizes(rest, k) + 1)
        chance = (shares[hosts[hosts >= 0]].sum() + n_unassigned * self._chance) / len(hosts)
        return self._evidence(region.docs, max(chance, self._chance)) >= _MIN_EVIDENCE

    def _groups_of(self, recent: Features, rng: "np.random.Generator") -> Iterator[Array]:
        leaves = engine.overcluster(recent, engine.n_leaves_without_k(recent.n_rows, 1), rng, self._runner)
        yield from (np.flatnonzero(leaves == leaf) for leaf in range(leaves.max() + 1))
        postings = transposed(recent.counts)
        frequencies = np.maximum(document_frequencies(self._features.counts, self._runner), 1)
        bursts = _log_likelihood_ratio(np.diff(postings.indptr), frequencies, self._chance)
        for term in np.argsort(-bursts, kind="stable")[:_N_TERMS].tolist():
            yield postings.indices[postings.indptr[term] : postings.indptr[term + 1]]

    def _neighbors(self, members: Positions, is_taken: Array | bool) -> Positions:
        """Return the documents by falling similarity to the members, each leaving itself out."""
        similarities = np.zeros(len(self._labels))
        for rows, share in self._views:
            own = rows[members]
            similarities += share * (rows @ own.sum(axis=0))
            similarities[members] -= share * (own * own).sum(axis=1)
        docs = np.flatnonzero((similarities > 1e-4) & np.logical_not(is_taken))
        if len(docs) > _N_NEIGHBORS:
            docs = docs[np.argpartition(-similarities[docs], _N_NEIGHBORS)[:_N_NEIGHBORS]]
        return docs[np.lexsort((docs, -similarities[docs]))]

    def _kernel(self, docs: Positions) -> Array:
        """A polynomial kernel of degree 2, in which a pair of words can mean more than each."""
        cosines = np.zeros((len(docs), len(docs)))
        for rows, share in self._views:
            products = rows[docs] @ rows[docs].T
            cosines += share * (products.toarray() if scipy.sparse.issparse(products) else products)
        return (cosines + cosines**2) / 2

    def _best_prefix(self, ranked: Positions) -> _Region:
        gains = np.cumsum(self._is_recent[ranked] - (self._chance + _EDGE * (1 - self._chance)))
        docs = ranked[: len(gains) - int(gains[::-1].argmax())] if len(gains) else ranked
        return _Region(docs, np.sort(docs[self._is_recent[docs]]), self._evidence(docs, self._chance))

    def _evidence(self, ranked: Positions, chance: float) -> float:
        """The highest log-likelihood ratio of any prefix in which most documents are recent."""
        n_recent, sizes = np.cumsum(self._is_recent[ranked]), np.arange(1, len(ranked) + 1)
        return float(_log_likelihood_ratio(n_recent, sizes, chance)[2 * n_recent >= sizes].max(initial=0))


def _log_likelihood_ratio(n_recent: Array, sizes: Array, chance: float) -> Array:
    """The binomial evidence for a share of recent documents above `chance`; 0 if it is below."""
    from scipy.special import rel_entr  # slow to import, and only `add` needs it

    shares = np.maximum(n_recent / sizes, chance)
    return sizes * (rel_entr(shares, chance) + rel_entr(1 - shares, 1 - chance))


def _held_out_scores(kernel: Array, targets: Array, is_labelled: Array) -> Array:
    """Kernel ridge regression. A labelled document gets its leave-one-out prediction, in closed form."""
    gram = kernel[np.ix_(is_labelled, is_labelled)]
    inverse = np.linalg.inv(gram + _PENALTY * np.eye(len(gram)))
    coefficients = inverse @ targets[is_labelled]
    scores = kernel[:, is_labelled] @ coefficients
    scores[is_labelled] = targets[is_labelled] - coefficients / inverse.diagonal()
    return scores.round(9)


def _unrelated_parts(
    features: Features, docs: Positions, baseline: float, rng: "np.random.Generator", runner: Runner
) -> list[Positions]:
    """Bisect a region that has run on from one new theme into another, since both are recent."""
    if len(docs) < 2 * _MIN_PART:
        return [docs]
    own = features.take(docs, runner)
    halves = engine.find_k_clusters(own, 2, rng, runner, subdivide=True)
    if (sizes := cluster_sizes(halves, 2)).min() < _MIN_PART:
        return [docs]
    if (
        _relative_similarities(pair_similarities(own, halves, runner), sizes, baseline).max()
        >= _MERGE_BOUNDS[0]
    ):
        return [docs]
    parts = (_unrelated_parts(features, docs[halves == half], baseline, rng, runner) for half in (0, 1))
    return [*chain.from_iterable(parts)]


def _without_misfits(features: Features, labels: Labels, groups: Labels, runner: Runner) -> Labels:
    """Release the members of a region that are far nearer to the centre of their own cluster."""
    by_cluster, by_group = (
        Centers.fit(features, own, max(int(own.max()) + 1, 1), runner).similarities(features, own, runner)
        for own in (labels, groups)
    )
    return compact_labels(np.where(by_cluster > _MISFIT_RATIO * by_group, np.int32(-1), groups))[0]


def _distinct_themes(
    features: Features, earlier: Labels, groups: Labels, is_young: Array, baseline: float, runner: Runner
) -> Labels:
    """Merge the groups that are one theme, and drop those that are a cluster of the `earlier` documents."""
    present = np.flatnonzero(cluster_sizes(earlier))
    earlier, k = compact_labels(earlier)
    labels = np.where(groups >= 0, k + groups, earlier)
    totals, sizes = pair_similarities(features, labels, runner), cluster_sizes(labels)
    nearest = _relative_similarities(totals, sizes, baseline)[:k, :k].max(axis=1, initial=0)
    threshold = np.clip(np.median(nearest) if k else 0, *_MERGE_BOUNDS)

    merged = np.arange(len(sizes) - k)
    among_new, new_sizes = totals[k:, k:].copy(), sizes[k:].copy()
    while (similarities := _relative_similarities(among_new, new_sizes, baseline)).max() >= threshold:
        kept, absorbed = np.unravel_index(similarities.argmax(), similarities.shape)
        for table in (among_new, among_new.T, new_sizes):
            table[kept] += table[absorbed]
            table[absorbed] = 0
        merged[merged == absorbed] = kept
    groups, n_groups = compact_labels(map_labels(groups, merged))

    labels = np.where(groups >= 0, k + groups, earlier)
    totals, sizes = pair_similarities(features, labels, runner), cluster_sizes(labels)
    similarities = _relative_similarities(totals, sizes, baseline)
    themes, n_themes = unassigned(n_groups), 0
    for group, to_clusters in enumerate(similarities[k:, :k]):
        to_young = np.where(is_young[present], to_clusters, 0)
        if to_young.max(initial=0) >= threshold:
            themes[group] = present[to_young.argmax()]
        elif to_clusters.max(initial=0) < _SAME_THEME:
            themes[group] = len(is_young) + n_themes
            n_themes += 1
    return map_labels(groups, themes)


def _mean_similarity_across(features: Features, is_recent: Array, runner: Runner) -> float:
    """The mean similarity between a recent and an earlier document."""
    if is_recent.all():
        return 0.0
    sides = is_recent.astype(np.int32)
    return float(pair_similarities(features, sides, runner)[0, 1] / cluster_sizes(sides).prod())


def _relative_similarities(totals: Array, sizes: Array, baseline: float) -> Array:
    """The mean similarity between two groups, over the geometric mean of that within each; 0 with itself.

    Only what exceeds the `baseline` counts, since any two long texts share some words.
    """
    means = np.maximum(mean_similarities(totals, sizes) - baseline, 0)
    within = np.where(means.diagonal() > 1e-6, means.diagonal(), 1)
    similarities = means / np.sqrt(np.outer(within, within))
    np.fill_diagonal(similarities, 0)
    return similarities
