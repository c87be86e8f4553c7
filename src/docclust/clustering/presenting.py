"""Turns a result into the plain data that pages and plots show."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from docclust._base.matrix import take_rows, to_matrix, unit_rows
from docclust._base.parameters import as_generator
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.text.strings import pack
from docclust.clustering.collection import Collection
from docclust.clustering.fitting import fit
from docclust.clustering.model import Model
from docclust.clustering.space import Space
from docclust.clustering.state import State
from docclust.labeling.cluster import Cluster
from docclust.labeling.names import name_clusters
from docclust.text.corpus import Corpus, numbered_terms
from docclust.views.cards import Card, Excerpt, Subtopic, Summary

CARDS, NOTEBOOK_CARDS, DOCUMENTS_ON_A_CARD = 60, 24, 3
_MOST_SUBTOPICS, _DOCUMENTS_PER_SUBTOPIC = 5, 8
# Markup may fill most of a text's head, so far more is cleaned than is shown.
_HEAD, _EXCERPT = 4_000, 320


def summary_of(
    clusters: Sequence[Cluster],
    state: State | None,
    runner: Runner,
    *,
    n_cards: int = CARDS,
    lines: bool = True,
    subtopics: bool = True,
) -> Summary:
    """The largest clusters get cards, and with `lines` the rest get a line each."""
    places = largest_first(clusters)
    cards = [card_of(clusters[place]) for place in places]
    n_assigned = sum(card.size for card in cards)
    shown, rest = cards[:n_cards], cards[n_cards:]
    summary = Summary(n_assigned, shown, rest if lines else (), 0 if lines else len(rest))
    if state is None:
        return summary
    central = [clusters[place].central[:DOCUMENTS_ON_A_CARD] for place in places[:n_cards]]
    shown = with_documents(shown, state.collection, central)
    if subtopics:
        shown = [
            card._replace(subtopics=_subtopics(state, place, runner))
            for card, place in zip(shown, places, strict=False)
        ]
    return summary._replace(
        n_documents=len(state.places),
        cards=shown,
        n_unassigned=len(state.places) - n_assigned,
        note=state.choice.note if state.choice else "",
    )


def largest_first(clusters: Sequence[Cluster]) -> list[int]:
    """The places of the clusters by falling size, then by id."""
    return sorted(range(len(clusters)), key=lambda place: -clusters[place].size)


def card_of(cluster: Cluster) -> Card:
    return Card(cluster.id, cluster.size, cluster.name, cluster.is_mixed, cluster.terms)


def with_documents(cards: Sequence[Card], collection: Collection, positions: list[list[int]]) -> list[Card]:
    """Each card with excerpts of the documents at its own list of positions."""
    found = iter(excerpts_of(collection, [position for group in positions for position in group]))
    return [
        card._replace(documents=list(islice(found, len(group))))
        for card, group in zip(cards, positions, strict=True)
    ]


def excerpts_of(collection: Collection, positions: Sequence[int]) -> list[Excerpt]:
    """The start of each document on one line, without what cleaning takes out, unless that is all of it."""
    documents = [document_at(collection, position) for position in positions]
    heads = [document.text[:_HEAD] for document in documents]
    cleaner = collection.corpus.featurizer.cleaner
    cleaned = cleaner(pack(heads)).tolist() if cleaner and heads else heads
    return [
        Excerpt(document.position, _one_line(document.title), _one_line(clean) or _one_line(head))
        for document, head, clean in zip(documents, heads, cleaned, strict=True)
    ]


def document_at(collection: Collection, position: int) -> Excerpt:
    """The whole document at this position of the original collection, which `collection` must hold."""
    doc, corpus = int(np.searchsorted(collection.indices, position)), collection.corpus
    return Excerpt(position, corpus.titles[doc] if corpus.titles else "", text_of(corpus, doc))


def text_of(corpus: Corpus, doc: int) -> str:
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


def cosines_between_centers(model: Model, places: Sequence[int], runner: Runner) -> Array:
    """The cosine of each pair of these clusters' centres."""
    sums = take_rows(model.centers.sums, np.array(places, np.int64), runner)
    centers = to_matrix(unit_rows(sums, runner))
    cosines = centers @ centers.T
    return cosines if sums.dense else cosines.toarray()


def _subtopics(state: State, place: int, runner: Runner) -> list[Subtopic]:
    """A scatter of one cluster, so that what all its members share neither groups nor names them."""
    docs = np.flatnonzero(state.places == place)
    if (wanted := min(_MOST_SUBTOPICS, len(docs) // _DOCUMENTS_PER_SUBTOPIC)) < 2:
        return []
    members, settings = state.collection.take(docs, runner), state.settings
    _, features = Space.learn(members.corpus, members.vectors, settings.word_weight, runner)
    parts = fit(features, wanted, as_generator(settings.seed), runner).labels
    if len(sizes := np.bincount(parts + 1)[1:].tolist()) < 2:
        return []
    names = name_clusters(members.corpus, parts, len(sizes), runner)
    return sorted(map(Subtopic, names, sizes), key=lambda subtopic: -subtopic.size)


def _one_line(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _EXCERPT else line[: _EXCERPT - 1] + "…"
