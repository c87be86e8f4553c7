"""Labels added documents, and opens clusters for the themes that are new."""

from typing import NamedTuple

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels, map_labels
from docclust._base.matrix import squared_norms, to_matrix
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix
from docclust._core.sparse.rows import Rows
from docclust.clustering.classifiers import MixtureClassifier
from docclust.clustering.engine import find_themes, n_leaves_without_k
from docclust.clustering.features import Features

# A group is a new theme if it is hardly more akin to any cluster than a typical one is to its nearest.
# That threshold is held between these two; two draws from one theme have a relative linkage of 1.
_LOWEST_THRESHOLD, _HIGHEST_THRESHOLD = 0.3, 0.55
_LEEWAY = 1.1
# A new theme must also hold this share of the mean size of a cluster: any few documents can happen to agree.
_LEAST_SIZE = 0.1
_COMPARED_CLUSTERS = 100  # that stand for the typical one


def label_added(features: Features, old: Labels, rng: "np.random.Generator", runner: Runner) -> Labels:
    """Labels for all documents. The first ones keep `old`; new clusters are numbered on from there."""
    n_old, k = len(old), int(old.max(initial=-1)) + 1
    labels = np.full(features.n_rows, -1, np.int32)
    labels[:n_old] = old
    open_docs = features.non_empty()
    open_docs = open_docs[labels[open_docs] < 0]  # an old document may only now share a term
    if not len(open_docs):
        return labels
    added = features.take(open_docs, runner)
    least = max(2, _LEAST_SIZE * np.count_nonzero(old >= 0) / max(k, 1))
    if len(open_docs) >= least:
        groups, _ = find_themes(added, n_leaves_without_k(added.n_rows, 1), 1, rng, runner)
        sizes = cluster_sizes(groups) * (len(groups) / np.count_nonzero(groups >= 0))
        is_new = (sizes >= least) & _is_unrelated(
            added.leading_rows, groups, features.leading_rows, labels, runner
        )
        labels[open_docs] = map_labels(groups, np.where(is_new, k + np.cumsum(is_new) - 1, -1))
    if labels.max() >= 0:
        classifier = MixtureClassifier.fit(features, labels, int(labels.max()) + 1, runner)
        labels[open_docs] = classifier.predict(added, runner)
    return compact_labels(labels)[0]


def _is_unrelated(added: Rows, groups: Labels, rows: Rows, labels: Labels, runner: Runner) -> Array:
    """Whether each group hangs together, and resembles no cluster."""
    new = _profile(added, groups, runner)
    if labels.max() < 0:
        return new.within > 1e-6
    old = _profile(rows, labels, runner)
    among_old = _relative_linkage(_Profile(*(part[:_COMPARED_CLUSTERS] for part in old)), old)
    np.fill_diagonal(among_old, 0)
    threshold = np.clip(_LEEWAY * np.median(among_old.max(axis=1)), _LOWEST_THRESHOLD, _HIGHEST_THRESHOLD)
    return (new.within > 1e-6) & (_relative_linkage(new, old).max(axis=1) <= threshold)


class _Profile(NamedTuple):
    """Each cluster's sum, size, and mean cosine between two different members, which is 1 if it has one."""

    sums: Matrix
    sizes: Array
    within: Array


def _profile(rows: Rows, labels: Labels, runner: Runner) -> _Profile:
    sizes = cluster_sizes(labels)
    sums = cluster_sums(rows, labels, len(sizes), runner)
    within = (squared_norms(sums) - sizes) / np.maximum(sizes * (sizes - 1), 1)
    return _Profile(to_matrix(sums), np.maximum(sizes, 1), np.where(sizes > 1, np.maximum(within, 1e-12), 1))


def _relative_linkage(first: _Profile, second: _Profile) -> Array:
    """The mean cosine across two clusters, over the geometric mean of that within each."""
    across = (first.sums @ second.sums.T).toarray() / np.outer(first.sizes, second.sizes)
    return across / np.sqrt(np.outer(first.within, second.within))
