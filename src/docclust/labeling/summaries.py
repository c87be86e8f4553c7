"""Summaries of the clusters of a counted collection."""

from collections.abc import Iterable, Sequence

import numpy as np

from docclust._base.matrix import document_frequencies, to_matrix
from docclust._base.sums import cluster_sums, group_members
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.rows import Rows
from docclust.labeling.cluster import Cluster
from docclust.text.corpus import Corpus


def summarize(
    corpus: Corpus,
    weights: Rows,
    labels: Array,
    n_clusters: int,
    runner: Runner,
    *,
    similarities: Array | None = None,
    only: Sequence[int] | None = None,
    taken: Iterable[str] = (),
    avoid: Iterable[str] = (),
) -> list[Cluster]:
    """One Cluster for each of `only`, in that order; by default for all."""
    members, bounds = group_members(labels, n_clusters)
    held = cluster_sums(corpus.counts, labels, n_clusters, runner, presence=True)
    frequencies, names, clusters = document_frequencies(corpus.counts, runner), corpus.encoder.terms, []
    for cluster in range(n_clusters) if only is None else only:
        docs = members[bounds[cluster] : bounds[cluster + 1]]
        span = slice(*held.offsets[cluster : cluster + 2])
        inside, ids = held.values[span], held.terms[span]
        best = np.argsort(-(inside**2) / frequencies[ids], kind="stable")[:10]
        terms = [f"term{term}" for term in ids[best]] if names is None else names.take(ids[best]).tolist()
        rows = to_matrix(weights)[docs]
        center = rows.sum(axis=0)
        near = rows @ center / (np.linalg.norm(center) or 1)
        central = docs[np.argsort(-near, kind="stable")[:5]].tolist()
        title = str((corpus.titles or corpus.texts or {central[0]: ""})[central[0]])[:80]
        coverage = float(inside[best].max(initial=0) / len(docs))
        name = ", ".join(terms[:4])
        clusters.append(
            Cluster(cluster, len(docs), name, terms, docs, central, title, float(near.mean()), coverage)
        )
    return clusters


def name_clusters(
    corpus: Corpus,
    labels: Array,
    n_clusters: int,
    runner: Runner,
    *,
    only: Sequence[int] | None = None,
    taken: Iterable[str] = (),
    avoid: Iterable[str] = (),
) -> list[str]:
    """The names that `summarize` gives."""
    return [c.name for c in summarize(corpus, corpus.counts, labels, n_clusters, runner, only=only)]
