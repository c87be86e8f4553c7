"""Turns a result into the plain data that pages and plots show."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.matrix import take_rows, to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.text.strings import pack
from docclust.clustering.steps import subclusters
from docclust.labeling.cluster import Cluster
from docclust.labeling.names import name_clusters
from docclust.text.corpus import Corpus, numbered_terms
from docclust.views.cards import Card, Excerpt, Subtopic, Summary

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

CARDS, NOTEBOOK_CARDS, DOCUMENTS_ON_A_CARD = 60, 24, 3
_MOST_SUBTOPICS, _DOCUMENTS_PER_SUBTOPIC = 5, 8
# Markup may fill most of a text's head, so far more is cleaned than is shown.
_HEAD, _EXCERPT = 4_000, 320


def summary_of(
    result: "Clustering", *, n_cards: int = CARDS, lines: bool = True, subtopics: bool = True
) -> Summary:
    """The largest clusters get cards, and with `lines` the rest get a line each."""
    labels = largest_first(result.clusters)
    cards = [card_of(result.clusters[label]) for label in labels]
    n_assigned = sum(card.size for card in cards)
    shown, rest = cards[:n_cards], cards[n_cards:]
    summary = Summary(n_assigned, shown, rest if lines else (), 0 if lines else len(rest))
    if not has_documents(result):
        return summary
    central = [result.clusters[label].central[:DOCUMENTS_ON_A_CARD] for label in labels[:n_cards]]
    shown = with_documents(shown, result, central)
    if subtopics:
        with Runner(result._n_threads) as runner:
            shown = [
                card._replace(subtopics=_subtopics(result, label, runner))
                for card, label in zip(shown, labels, strict=False)
            ]
    return summary._replace(
        n_documents=len(result.labels),
        cards=shown,
        n_unassigned=len(result.labels) - n_assigned,
        note=result.choice.note if result.choice else "",
    )


def largest_first(clusters: Sequence[Cluster]) -> list[int]:
    """The labels of the clusters by falling size, then by id."""
    return sorted(range(len(clusters)), key=lambda label: -clusters[label].size)


def card_of(cluster: Cluster) -> Card:
    return Card(cluster.id, cluster.size, cluster.name, cluster.is_mixed, cluster.terms)


def with_documents(cards: Sequence[Card], result: "Clustering", positions: list[list[int]]) -> list[Card]:
    """Each card with excerpts of the documents at its own list of positions."""
    found = iter(excerpts_of(result, [position for group in positions for position in group]))
    return [
        card._replace(documents=list(islice(found, len(group))))
        for card, group in zip(cards, positions, strict=True)
    ]


def excerpts_of(result: "Clustering", positions: Sequence[int]) -> list[Excerpt]:
    """The start of each document on one line, without what cleaning takes out, unless that is all of it."""
    documents = [document_at(result, position) for position in positions]
    heads = [document.text[:_HEAD] for document in documents]
    cleaner = result._featurizer.cleaner
    cleaned = cleaner(pack(heads)).tolist() if cleaner and heads else heads
    return [
        Excerpt(document.position, _one_line(document.title), _one_line(clean) or _one_line(head))
        for document, head, clean in zip(documents, heads, cleaned, strict=True)
    ]


def document_at(result: "Clustering", position: int) -> Excerpt:
    """The whole document at this position of the original collection, which `result` must hold."""
    corpus = result._documents
    doc = int(np.searchsorted(corpus.indices, position))
    return Excerpt(position, corpus.titles[doc] if corpus.titles else "", _text_of(corpus, doc))


def has_documents(result: "Clustering") -> bool:
    return result._corpus is not None


def searchable_texts(result: "Clustering") -> list[str]:
    """Each document's text, under its title if it has one."""
    corpus = result._documents
    texts = [_text_of(corpus, doc) for doc in range(corpus.counts.n_rows)]
    if not corpus.titles:
        return texts
    return [f"{title}\n{text}" for title, text in zip(corpus.titles, texts, strict=True)]


def _text_of(corpus: Corpus, doc: int) -> str:
    """A text as it was given, tokens with spaces between them, or a row's terms, commonest first."""
    if corpus.texts is not None:
        text = corpus.texts[doc]
        return text if isinstance(text, str) else " ".join(text)
    counts, names = corpus.counts, corpus.featurizer.terms
    start, stop = counts.indptr[doc : doc + 2]
    values = counts.data[start:stop]
    order = np.argsort(-values, kind="stable")[: np.count_nonzero(values)]
    terms = order if counts.dense else counts.indices[start:stop][order]
    return ", ".join(numbered_terms(terms) if names is None else names.take(terms).tolist())


def cosines_between_centers(result: "Clustering", labels: Sequence[int]) -> Array:
    """The cosine of each pair of these clusters' centres."""
    with Runner(result._n_threads) as runner:
        sums = take_rows(result._model.centers.sums, np.array(labels, np.int64), runner)
        centers = to_matrix(unit_rows(sums, runner))
    return (centers @ centers.T).toarray()


def _subtopics(result: "Clustering", label: int, runner: Runner) -> list[Subtopic]:
    n_parts = min(_MOST_SUBTOPICS, result.clusters[label].size // _DOCUMENTS_PER_SUBTOPIC)
    if n_parts < 2:
        return []
    members, parts = subclusters(result, label, n_parts, runner)
    sizes = cluster_sizes(parts).tolist()
    if len(sizes) < 2:
        return []
    names = name_clusters(members, parts, len(sizes), runner)
    return sorted(map(Subtopic, names, sizes), key=lambda subtopic: -subtopic.size)


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _EXCERPT else line[: _EXCERPT - 1] + "…"
