"""Takes the documents' own text, positions and private words out of what a result keeps for `predict`.

A term is *private* unless two documents hold it of which one is no copy of the other. Copies are told by
containment (Broder, "On the resemblance and containment of documents", 1997), so a reply that quotes a ticket
is a copy of it, however much it adds.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations, compress
from typing import Any, TypeAlias

import numpy as np

from docclust._base.labels import compact_labels, first_members
from docclust._base.matrix import (
    document_frequencies,
    offsets_of,
    row_nnz,
    take_columns,
    take_rows,
    to_matrix,
    transposed,
    with_data,
)
from docclust._base.parameters import warn
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings
from docclust.clustering.model import Model
from docclust.clustering.weighting import Weighting
from docclust.labeling.cluster import Cluster
from docclust.text.characters import fold
from docclust.text.corpus import Corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import as_documents
from docclust.text.embedder import Embedder, distinct_texts
from docclust.text.featurizer import Featurizer
from docclust.text.projection import hashed_words
from docclust.text.tokens import tokenize
from docclust.text.vocabulary import Vocabulary, blanked
from docclust.text.word_counter import WordCounter

# Tells, for each of some short texts, whether it shows a private term.
_Detector: TypeAlias = Callable[[list[str]], Array]

# A copy has more than this share of the original's words, the one in question aside.
_CONTAINMENT = 0.5
_SEPARATOR = ", "


class Redaction:
    """The private terms of a corpus. Finding them takes one more count of its texts, or two if stemmed."""

    def __init__(self, corpus: Corpus, runner: Runner) -> None:
        self._corpus, self._runner = corpus, runner
        self._detectors: list[_Detector] = []
        featurizer, counter = corpus.featurizer, corpus.featurizer.counter
        if counter is None or corpus.texts is None:
            self._is_shared = shared_columns(corpus.counts, corpus.counts, runner)
            if featurizer.terms is not None:
                self._detectors.append(_token_detector(featurizer.terms, self._is_shared))
            return
        # The corpus's own columns may be hashed, n-grams, or without the rare words that tell texts apart.
        # Names show words as they were written, so a word can be private though its stem is not.
        batch = as_documents(corpus.texts)
        if isinstance(counter, WordCounter):
            words, written = counter.count_written(batch, runner, featurizer.cleaner)
            is_shared = shared_columns(words, words, runner)
            self._shared_words = written.take(np.flatnonzero(is_shared))
            self._is_shared = shared_columns(corpus.counts, words, runner)
            private = np.flatnonzero(~is_shared & (document_frequencies(words, runner) > 0))
            if batch.tokenized:
                self._detectors.append(_token_detector(written, ~np.isin(np.arange(len(written)), private)))
            else:
                self._detectors.append(
                    _word_detector(replace(featurizer, cleaner=None), written.take(private))
                )
            self._detectors.append(_token_detector(featurizer.vocabulary.terms, self._is_shared))
            return
        for stemmer in dict.fromkeys([None, counter.stemmer]):
            word_counter = TermCounter(counter.stop_words, stemmer=stemmer, tokenizer=counter.tokenizer)
            own, words = Featurizer.learn(word_counter, [batch], runner, featurizer.cleaner)
            is_shared, terms = shared_columns(words, words, runner), own.vocabulary.terms
            if batch.tokenized:
                self._detectors.append(_token_detector(terms, is_shared))
            else:
                self._detectors.append(_text_detector(replace(own, cleaner=None), is_shared, runner))
        self._is_shared = shared_columns(corpus.counts, words, runner)
        if featurizer.terms is not None and counter.ngram_range[1] > 1:
            # Two replies can share an n-gram that runs into the ticket that they quote.
            self._is_shared &= ~_token_detector(terms, is_shared)(featurizer.terms.tolist())
        elif featurizer.terms is not None and counter.vocabulary is None:
            # The texts may be excerpts, which lack some of the terms that names were made from.
            self._detectors.append(_token_detector(featurizer.terms, self._is_shared))

    def clusters(self, clusters: Sequence[Cluster]) -> list[Cluster]:
        """Return the clusters without their documents, private terms, or parts of names that show one."""
        shown = list({text for cluster in clusters for text in _shown(cluster)})
        private = {text for detect in self._detectors for text in compress(shown, detect(shown))}

        def public(texts: list[str]) -> list[str]:
            return [text for text in texts if text not in private]

        taken = {cluster.name for cluster in clusters}
        redacted = []
        for cluster in clusters:
            name, parts, terms = cluster.name, cluster.name.split(_SEPARATOR), public(cluster.terms)
            if public(parts) != parts:
                name = _unused(_SEPARATOR.join(public(parts) or terms[:1]) or "unnamed", taken)
                taken.add(name)
                if cluster.is_name_given:
                    warn(
                        f"The name {cluster.name!r} is saved as {name!r}, since it has a word that only one "
                        "document holds. To keep it, rename the loaded result and save that."
                    )
            frequent, topical = public(cluster.frequent_terms), public(cluster.topical_terms)
            cluster = replace(cluster, name=name, terms=terms, frequent_terms=frequent, topical_terms=topical)
            redacted.append(without_documents(cluster))
        return redacted

    def featurizer(self) -> Featurizer:
        """Return a featurizer with the same columns, in which no private term is spelled or counted."""
        return replace(self._counting_featurizer(), embedder=self._embedder())

    def _embedder(self) -> Embedder | None:
        """A projection's row for a private word would confirm a guess at it, and tell of its text."""
        corpus, embedder = self._corpus, self._corpus.featurizer.embedder
        if embedder is None or embedder.projection is None or corpus.texts is None:
            return embedder
        texts, _ = distinct_texts(corpus.texts, corpus.featurizer.cleaner)
        words = hashed_words(texts or [""], self._runner)
        known = take_columns(words, embedder.projection.columns, self._runner)
        projection = embedder.projection.limited_to(shared_columns(known, words, self._runner))
        return replace(embedder, projection=projection)

    def _counting_featurizer(self) -> Featurizer:
        featurizer = without_text(self._corpus.featurizer)
        if featurizer.counter is None:
            return featurizer
        if isinstance(featurizer.counter, WordCounter):
            counter = featurizer.counter.limited_to(self._shared_words, self._is_shared)
            return Featurizer.of(counter, featurizer.cleaner)
        if featurizer.terms is None:
            return self._refitted(featurizer)
        if featurizer.counter.vocabulary is None:
            return featurizer.with_vocabulary(blanked(featurizer.terms, self._is_shared))
        # The terms of a given vocabulary must differ, and no word starts with a space.
        terms = featurizer.terms.tolist()
        for column in np.flatnonzero(~self._is_shared).tolist():
            terms[column] = f" {column}"
        return self._refitted(featurizer, vocabulary=terms)

    def model(self, model: Model, labels: Labels) -> Model:
        """Return the model to go with `featurizer`.

        A column that has lost its term tells nothing. A hashed column would confirm a guess at its word, so
        a model of hashed columns is fitted again without the private ones.
        """
        corpus, runner = self._corpus, self._runner
        if corpus.featurizer.counter is None or corpus.featurizer.terms is not None or not len(model.sizes):
            return model
        data = np.where(self._is_shared[corpus.counts.indices], corpus.counts.data, np.float32(0))
        counts = as_rows(to_matrix(with_data(corpus.counts, data)), runner)
        weighting, features = Weighting.learn(replace(corpus, counts=counts), 1.0, runner)
        word_share = model.weighting.word_share
        weighting, features = (
            replace(weighting, word_share=word_share),
            replace(features, word_share=word_share),
        )
        outliers = bool(model.outliers.thresholds.any())
        if model.unions is None:
            return Model.fit(weighting, features, labels, runner, outliers)
        # The parts of a union are its members that the classifier gives to one finer cluster.
        finer = model.classifier.predict(model.features(corpus, runner), runner).clip(0)
        parts, n_parts = compact_labels(np.where(labels < 0, -1, labels * len(model.unions) + finer))
        unions = labels[first_members(parts, n_parts)]
        return Model.fit(weighting, features, parts, runner, outliers).merged(
            unions, features, labels, runner
        )

    def _refitted(self, featurizer: Featurizer, **parameters: Any) -> Featurizer:
        """Return a featurizer whose parameters fix its columns, and which knows no document frequency."""
        assert featurizer.counter is not None
        counter = type(featurizer.counter)(**featurizer.counter.get_params() | parameters)
        return Featurizer.learn(counter, [as_documents([""])], self._runner, featurizer.cleaner)[0]


def without_documents(cluster: Cluster) -> Cluster:
    return replace(cluster, indices=np.zeros(0, np.int64), central=[], title="", phrases=[])


def without_text(featurizer: Featurizer) -> Featurizer:
    """Return a featurizer that counts alike, without the boilerplate's text or a matrix's terms."""
    if featurizer.counter is None:
        return replace(featurizer, terms=None)
    return replace(featurizer, cleaner=featurizer.cleaner and featurizer.cleaner.without_text())


def shared_columns(counts: Rows, words: Rows, runner: Runner) -> Array:
    """For each column of `counts`, whether some document holds it that is no copy of its original.

    `words` has the same documents, and is what they are compared by. A column's original is the document with
    the fewest words that holds it, the first on a tie. A document of one word is a copy of any that holds it.
    """
    is_shared = _held_apart(counts, words, runner)
    # What most documents hold, such as a footer that was not cleaned away, does not make the rest a copy.
    half = counts.n_rows / 2
    rarer_words = np.flatnonzero(document_frequencies(words, runner) <= half)
    if len(rarer_words) < words.n_columns:
        columns = np.flatnonzero(~is_shared & (document_frequencies(counts, runner) <= half))
        counts, words = take_columns(counts, columns, runner), take_columns(words, rarer_words, runner)
        is_shared[columns] = _held_apart(counts, words, runner)
    return is_shared


def _held_apart(counts: Rows, words: Rows, runner: Runner) -> Array:
    """`shared_columns`, comparing by all of `words`."""
    n_words = row_nnz(words)
    docs = np.argsort(n_words, kind="stable")
    docs = docs[n_words[docs] > 1]
    postings = transposed(take_rows(counts, docs, runner))
    starts, lengths = postings.indptr[:-1], row_nnz(postings)
    is_shared = np.zeros(counts.n_columns, bool)
    # Most columns are settled by their second document, so the postings are read in ranges that double.
    first = 1
    while len(columns := np.flatnonzero(~is_shared & (lengths > first))):
        n_read = np.minimum(lengths[columns] - first, first)
        columns = np.repeat(columns, n_read)
        ranks = first + np.arange(len(columns)) - np.repeat(offsets_of(n_read)[:-1], n_read)
        originals = docs[postings.indices[starts[columns]]]
        others = docs[postings.indices[starts[columns] + ranks]]
        n_common = _count_common(words, originals, others, runner)
        is_shared[columns[n_common - 1 <= _CONTAINMENT * (n_words[originals] - 1)]] = True
        first *= 2
    return is_shared


def _count_common(words: Rows, left: Positions, right: Positions, runner: Runner) -> Array:
    """Return the number of words that the two documents of each pair have in common."""
    pairs, inverse = np.unique(left * words.n_rows + right, return_inverse=True)
    left, right = np.divmod(pairs, words.n_rows)
    matrix, n_words = to_matrix(words), row_nnz(words)

    def count(start: int, stop: int) -> Array:
        return np.diff(matrix[left[start:stop]].multiply(matrix[right[start:stop]]).indptr)

    return np.concatenate(runner.over(offsets_of(n_words[left] + n_words[right]), count))[inverse]


def _text_detector(featurizer: Featurizer, is_shared: Array, runner: Runner) -> _Detector:
    """Find private words by reading a text as the documents were read."""

    def detect(texts: list[str]) -> Array:
        counts = featurizer.count(texts, runner)
        return row_sums(counts, ~is_shared[counts.indices]) > 0

    return detect


def _word_detector(featurizer: Featurizer, private: Strings) -> _Detector:
    """Find private forms of words, though their terms may be shared."""
    vocabulary = Vocabulary(private)

    def detect(texts: list[str]) -> Array:
        tokens = tokenize(texts, featurizer)
        is_private = vocabulary.columns_of(tokens.spellings)[tokens.words] >= 0
        return np.diff(offsets_of(is_private)[tokens.offsets]) > 0

    return detect


def _token_detector(terms: Strings, is_shared: Array) -> _Detector:
    """Find private terms that came ready, and so may hold spaces and commas, among a text's runs of words."""
    private, public = (
        {
            " ".join(fold(part).split())
            for term in terms.take(columns).tolist()
            for part in term.split(_SEPARATOR)
        }
        for columns in (np.flatnonzero(~is_shared), np.flatnonzero(is_shared))
    )
    private -= public

    def is_private(text: str) -> bool:
        words = fold(text.replace(_SEPARATOR, " ")).split()
        return any(
            " ".join(words[start:stop]) in private for start, stop in combinations(range(len(words) + 1), 2)
        )

    return lambda texts: np.fromiter(map(is_private, texts), bool, len(texts))


def _shown(cluster: Cluster) -> list[str]:
    return [*cluster.name.split(_SEPARATOR), *cluster.terms, *cluster.frequent_terms, *cluster.topical_terms]


def _unused(name: str, taken: set[str]) -> str:
    numbered, number = name, 1
    while numbered in taken:
        number += 1
        numbered = f"{name} ({number})"
    return numbered
