"""The last steps for a collection that is read in batches: label each batch, and count every document.

The clusters come from `reservoir.fit_sample`.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from docclust._base.labels import cluster_sizes, map_labels, select_clusters, unassigned
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.text.markup import KINDS
from docclust.clustering.analysis import Columns, profiles_of
from docclust.clustering.redaction import Redaction
from docclust.clustering.result import Clustering
from docclust.text.cleaning import Removed
from docclust.text.documents import Documents
from docclust.views.cards import Card, Subtopic, Summary


class Totals(NamedTuple):
    """What is added up over labelled documents: by cluster, their number and their similarities."""

    sizes: Array
    similarity_sums: Array
    n_documents: int
    n_blank: int
    n_non_answers: int

    @classmethod
    def of(
        cls, model: Clustering, labels: Labels, similarities: Floats, fetch: Callable[[Positions], list[Any]]
    ) -> "Totals":
        """Count one batch. `fetch` gives the texts at some of its positions."""
        n_blank = n_non_answers = 0
        if cleaner := model._featurizer.cleaner:
            is_blank, is_non_answer = cleaner.find_empty(fetch(np.flatnonzero(labels < 0)))
            n_blank, n_non_answers = int(is_blank.sum()), int(is_non_answer.sum())
        sizes = cluster_sizes(labels, model._next_id)[model._ids]
        similarity_sums = cluster_sizes(labels, model._next_id, similarities)[model._ids]
        return cls(sizes, similarity_sums, len(labels), n_blank, n_non_answers)

    @classmethod
    def total(cls, parts: Iterable["Totals"]) -> "Totals":
        sums: list[Any] = list(map(sum, zip(*parts, strict=True)))
        return cls(*sums)


def labeller(result: Clustering) -> Clustering:
    """Return what labels new documents as the result does, without its documents. It is not redacted."""
    clusters = [replace(one, indices=np.zeros(0, np.int64)) for one in result]
    return Clustering(clusters, result._featurizer, result._model, result._next_id)


def assign_batch(model: Clustering, texts: Documents, n_threads: int | None) -> tuple[Labels, Floats]:
    """Do `Clustering.assign` on this many threads."""
    return replace(model, _n_threads=n_threads).assign(texts)


def has_encoder(model: Clustering) -> bool:
    return model._featurizer.embedder is not None


def with_totals(fitted: Clustering, totals: Totals) -> Clustering:
    """Return the sample's result with the collection's sizes, cohesions and counts of what was removed."""
    cohesions = totals.similarity_sums / np.maximum(totals.sizes, 1)
    clusters = [
        replace(one, size=size, cohesion=cohesion)
        for one, size, cohesion in zip(fitted, totals.sizes.tolist(), cohesions.tolist(), strict=True)
    ]
    featurizer = fitted._featurizer
    if cleaner := featurizer.cleaner:
        scale = (totals.n_documents - totals.n_blank) / max(len(fitted.labels) - cleaner.removed.blanks, 1)
        removed = _scaled_up(cleaner.removed, scale)
        removed = replace(removed, blanks=totals.n_blank, non_answers=totals.n_non_answers)
        featurizer = replace(featurizer, cleaner=replace(cleaner, removed=removed))
    # A saved model has no empty cluster, and one may lose its few members when all are labelled alike.
    model = replace(fitted._model, sizes=np.maximum(totals.sizes, 1))
    corpus = replace(fitted._documents, featurizer=featurizer)
    return replace(fitted, clusters=clusters, _featurizer=featurizer, _model=model, _corpus=corpus)


def renumbered(result: Clustering, order: Positions, runner: Runner) -> Clustering:
    """Return the result in which cluster `order[i]` has the id i."""
    return replace(
        result,
        clusters=[replace(result.clusters[label], id=id) for id, label in enumerate(order.tolist())],
        _model=result._model.take(order, runner),
        _labels=select_clusters(result._labels, order, len(order)),
    )


def redacted(result: Clustering, runner: Runner) -> Clustering:
    """Return the result without its documents, and without the words that they do not show to be shared."""
    redaction = Redaction(result._documents, runner)
    # The cleaner stays whole for `removed`. Saving drops its text.
    featurizer = replace(redaction.featurizer(), cleaner=result._featurizer.cleaner)
    model = redaction.model(result._model, result._labels)
    return Clustering(redaction.clusters(result.clusters), featurizer, model, result._next_id)


def whole_summary(summary: Summary, totals: Totals) -> Summary:
    """Return the summary of a `with_totals` result with the collection's numbers of documents.

    Subtopics are found in the sample, so their sizes are estimates.
    """
    cards = sorted(map(_with_scaled_subtopics, summary.cards), key=lambda card: -card.size)
    return summary._replace(
        n_documents=totals.n_documents,
        cards=cards,
        n_unassigned=totals.n_documents - int(totals.sizes.sum()),
        n_blank=totals.n_blank,
        n_non_answers=totals.n_non_answers,
    )


def with_profiles(summary: Summary, labels: Labels, columns: Columns) -> Summary:
    """Return the summary with lifts and trends, from every document's cluster id and columns."""
    n_ids = 1 + max((card.id for card in summary.clusters), default=-1)
    profiles = profiles_of(labels, n_ids, columns)

    def profiled(cards: Sequence[Card]) -> list[Card]:
        return [card._replace(profile=profiles[card.id]) for card in cards]

    if not summary.has_themes:
        return summary._replace(cards=profiled(summary.cards), columns=list(columns.by))
    themes = unassigned(n_ids)
    for theme in summary.cards:
        themes[[part.id for part in theme.parts]] = theme.id
    of_themes = profiles_of(map_labels(labels, themes), len(summary.cards), columns)
    cards = [one._replace(profile=of_themes[one.id], parts=profiled(one.parts)) for one in summary.cards]
    return summary._replace(cards=cards, columns=list(columns.by))


def _with_scaled_subtopics(card: Card) -> Card:
    """The rounded sizes still add up to the cluster's."""
    if not card.subtopics:
        return card
    bounds = np.cumsum([0, *(subtopic.size for subtopic in card.subtopics)])
    sizes = np.diff(bounds * card.size // bounds[-1]).tolist()
    return card._replace(
        subtopics=[Subtopic(one.name, size) for one, size in zip(card.subtopics, sizes, strict=True)]
    )


def _scaled_up(removed: Removed, scale: float) -> Removed:
    counts: dict[str, Any] = {
        kind: round(scale * getattr(removed, kind)) for kind in (*KINDS, "repeats", "residue")
    }
    line_counts = [round(scale * count) for count in removed.line_counts]
    return replace(removed, **counts, line_counts=line_counts, estimated=True)
