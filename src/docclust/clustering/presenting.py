"""Turns a result into the plain data that pages and plots show."""

from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from docclust._base.files import atomic_write
from docclust._base.labels import cluster_sizes, map_labels
from docclust._base.parameters import check_int
from docclust._base.threads import Runner
from docclust._core.text.strings import pack
from docclust.clustering.analysis import NO_COLUMNS, Columns, profiles_of
from docclust.clustering.steps import subclusters
from docclust.clustering.themes import MAX_UNGROUPED
from docclust.clustering.topic_tree import cosines_of
from docclust.labeling.names import name_clusters
from docclust.persistence import FilePath
from docclust.text.corpus import Corpus, numbered_terms
from docclust.views.cards import Card, Excerpt, Subtopic, Summary
from docclust.views.cluster_map import draw_clusters
from docclust.views.document_map import draw_documents
from docclust.views.overview import MAX_ROWS, format_overview
from docclust.views.pages import report_page
from docclust.views.trend_plot import draw_trends

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

DOCUMENTS_ON_A_CARD = 3
# The kinds of plot, and the number of clusters that each shows by default.
_N_PLOTTED = {"clusters": 30, "documents": 30, "trends": 12}
_MOST_SUBTOPICS, _DOCUMENTS_PER_SUBTOPIC = 5, 8
# Markup may fill most of a text's head, so far more is cleaned than is shown.
_HEAD, _EXCERPT = 4_000, 320


def write_report(result: "Clustering", path: FilePath, title: str, columns: Columns) -> None:
    page = report_page(report_summary(result, columns), title)
    with atomic_write(path) as file:
        file.write(page.encode())


def report_summary(result: "Clustering", columns: Columns = NO_COLUMNS) -> Summary:
    """Return all that a report shows. A short list of clusters has no themes, and gets subtopics instead."""
    summary = with_central_documents(summary_of(result, columns), result)
    if summary.has_themes or not has_documents(result):
        return summary
    with Runner(result._n_threads) as runner:
        cards = [card._replace(subtopics=_subtopics(result, card.id, runner)) for card in summary.cards]
    return summary._replace(cards=cards)


def notebook_summary(result: "Clustering") -> Summary:
    """Return what a notebook shows, which needs no further clustering."""
    summary = summary_of(result)
    return summary if summary.has_themes else with_central_documents(summary, result)


def overview_of(result: "Clustering", columns: Columns = NO_COLUMNS, most: int | None = MAX_ROWS) -> str:
    """Return the table for a terminal."""
    return format_overview(summary_of(result, columns), most)


def summary_of(result: "Clustering", columns: Columns = NO_COLUMNS) -> Summary:
    """Return a card for each cluster; or, for a long list, a card for each theme with its clusters."""
    summary = flat_summary(result, columns)
    if len(result) <= MAX_UNGROUPED:
        return summary
    of_cluster, names = result._themes
    theme_of_id = dict(zip(result._ids.tolist(), of_cluster.tolist(), strict=True))
    profiles = profiles_of(map_labels(result._labels, of_cluster), len(names), columns)
    themes = []
    for theme, (name, profile) in enumerate(zip(names, profiles, strict=True)):
        parts = [card for card in summary.cards if theme_of_id[card.id] == theme]
        themes.append(
            Card(theme, sum(card.size for card in parts), name, False, (), profile=profile, parts=parts)
        )
    return summary._replace(cards=themes)


def flat_summary(result: "Clustering", columns: Columns = NO_COLUMNS) -> Summary:
    """Return a card for each cluster, by falling size and then by id. `columns` are of the result's rows."""
    profiles = profiles_of(result._labels, len(result), columns)
    cards = [Card.of(one)._replace(profile=profile) for one, profile in zip(result, profiles, strict=True)]
    n_assigned = sum(card.size for card in cards)
    n_documents = len(result._labels) if has_documents(result) else n_assigned
    summary = Summary(
        n_documents,
        sorted(cards, key=lambda card: -card.size),
        n_unassigned=n_documents - n_assigned,
        note=result.choice.note if result.choice else "",
        columns=list(columns.by),
    )
    # What cleaning counted is of the whole collection, and a gather may have kept only a part of it.
    removed = result.removed if result._corpus and result._corpus.n_seen == n_documents else None
    if removed and removed.blanks + removed.non_answers <= summary.n_unassigned:
        return summary._replace(n_blank=removed.blanks, n_non_answers=removed.non_answers)
    return summary


def with_central_documents(summary: Summary, result: "Clustering") -> Summary:
    """Return the summary with a few excerpts on each cluster's card, or one if it is under a theme."""
    if not has_documents(result):
        return summary
    central = {cluster.id: cluster.central for cluster in result}

    def quoting(cards: Sequence[Card], n_documents: int) -> list[Card]:
        return with_documents(cards, result, [central[card.id][:n_documents] for card in cards])

    if summary.has_themes:
        return summary._replace(cards=[card._replace(parts=quoting(card.parts, 1)) for card in summary.cards])
    return summary._replace(cards=quoting(summary.cards, DOCUMENTS_ON_A_CARD))


def plot(result: "Clustering", kind: str, n_clusters: int | None, columns: Columns) -> Any:
    """Do `Clustering.plot`."""
    if kind not in _N_PLOTTED:
        raise ValueError(f"kind must be one of {', '.join(map(repr, _N_PLOTTED))}; got {kind!r}.")
    if (kind == "trends") != (columns.timeline is not None):
        raise ValueError("kind='trends' and dates go together: plot(kind='trends', dates=...).")
    n_clusters = _N_PLOTTED[kind] if n_clusters is None else check_int("n_clusters", n_clusters, 1, 200)
    if kind == "trends":
        return draw_trends(flat_summary(result, columns), n_clusters)
    if kind == "documents":
        docs, points = result._layout
        return draw_documents(summary_of(result), points, result.labels[docs], n_clusters)
    summary = flat_summary(result)
    cards = summary.cards[:n_clusters]
    labels = np.array([result._label_of(card.id) for card in cards], np.int64)
    with Runner(result._n_threads) as runner:
        cosines = cosines_of(result._model.centers.gram(runner)[np.ix_(labels, labels)])
    return draw_clusters(summary._replace(cards=cards, n_left_out=len(result) - len(cards)), cosines)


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


def _subtopics(result: "Clustering", id: int, runner: Runner) -> list[Subtopic]:
    label = result._label_of(id)
    n_parts = min(_MOST_SUBTOPICS, len(result.clusters[label].indices) // _DOCUMENTS_PER_SUBTOPIC)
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
