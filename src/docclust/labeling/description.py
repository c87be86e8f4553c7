"""Naming a clustering that was made anywhere."""

import contextlib
import copy
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Labels
from docclust.labeling.cluster import Cluster
from docclust.labeling.summaries import summarize
from docclust.metrics.groups import number_groups
from docclust.text.corpus import read_corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, is_missing
from docclust.text.stop_words import StopWords
from docclust.text.weighter import TermWeighter, weighted

# Beyond this many documents, a word that only one of them holds is not worth a column.
_KEEP_EVERY_WORD = 5_000


def describe(
    documents: Documents,
    labels: Iterable[Hashable],
    *,
    titles: Documents | None = None,
    terms: Iterable[str] | None = None,
    stop_words: StopWords = (),
    clean: bool = True,
    vectorizer: TermCounter | None = None,
    n_threads: int | None = None,
) -> list[Cluster]:
    """Name and summarise the clusters of any clustering.

    A name is the few phrases that many members hold and few other documents do. Time and memory are
    linear in the text, whatever the number of clusters.

    Parameters
    ----------
    documents : n texts, n lists of tokens, or a count matrix of shape (n, n_terms)
        An empty document stays in its cluster, with similarity 0.
    labels : n whole numbers or strings
        -1 or a missing value puts a document in no cluster; it still serves as contrast.
    titles : n texts, optional
        What `Cluster.title` quotes, instead of a sentence of the text.
    terms : n_terms strings, optional
        The names of a matrix's columns; by default ``term0``, ``term1`` and so on.
    stop_words : iterable of str
        Words to leave out, beside the function words.
    clean : bool
        Whether to ignore markup, addresses and lines that many documents repeat.
    vectorizer : TermCounter or Vectorizer, optional
        Settings for finding terms, such as a stemmer. It is not changed.
    n_threads : int, optional
        By default, all the CPUs that the process may use. Results do not depend on it.

    Returns
    -------
    list of Cluster
        In order of label, with the label as `id`. Centres are those of TF-IDF weights. Where two clusters
        would get the same name, the larger keeps it; the first on a tie.

    Examples
    --------
    >>> texts = ["NASA launches a probe", "A probe reaches Mars", "Bond yields rise", "A bond sale"]
    >>> [(cluster.id, cluster.terms[0]) for cluster in describe(texts, ["space", "space", "money", "money"])]
    [('money', 'bond'), ('space', 'probe')]
    """
    ids, numbers = _number_clusters(labels)
    with Runner(n_threads) as runner:
        corpus = read_corpus(
            documents,
            runner,
            titles=titles,
            terms=terms,
            stop_words=stop_words,
            clean=clean,
            vectorizer=vectorizer,
            min_df=1 if len(numbers) <= _KEEP_EVERY_WORD else 2,
        )
        counts = corpus.counts
        if len(numbers) != counts.n_rows:
            raise ValueError(
                f"labels must have one entry for each of {counts.n_rows} documents; got {len(numbers)}."
            )
        weights = weighted(TermWeighter(), counts, runner)
        clusters = summarize(corpus, weights, numbers, len(ids), runner, ids=ids)
    # A copy has all its details, and so does not keep the documents in memory.
    return list(map(copy.copy, clusters))


def _number_clusters(labels: Any) -> tuple[list[Any], Labels]:
    """Return the distinct labels in order, and each document's place among them, or -1."""
    if isinstance(labels, Iterator):
        labels = list(labels)
    groups = number_groups(labels, "labels")[0]
    values = np.asarray(labels) if hasattr(labels, "__array__") else list(labels)
    firsts = [values[doc] for doc in np.unique(groups, return_index=True)[1].tolist()]
    found = [label.item() if isinstance(label, np.generic) else label for label in firsts]
    kept = [group for group, label in enumerate(found) if not is_missing(label) and label != -1]
    # Labels of several types have no order, and stay in that of their first documents.
    with contextlib.suppress(TypeError):
        kept = sorted(kept, key=found.__getitem__)
    places = np.full(len(found), -1, np.int32)
    places[kept] = np.arange(len(kept))
    return [found[group] for group in kept], places[groups]
