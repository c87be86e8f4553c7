"""A collection as `cluster` and `describe` read it: counted once, with its texts kept for naming."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of, row_range, stacked, take_rows, widened
from docclust._base.parameters import check_flag
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Positions
from docclust._base.validation import as_counts, as_terms, as_vectors
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.cleaning import learn_cleaner
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, as_tokens
from docclust.text.featurizer import Featurizer, is_matrix
from docclust.text.stop_words import StopWords, packed_stop_words
from docclust.text.word_counter import WordCounter

# The earlier documents that are always counted again with new ones, since a new word may come slowly.
_N_LATEST = 2_000
# The others are skipped if they are this share of the collection, so that its word forms still suit it.
_MIN_SKIPPED_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Corpus:
    """Documents, with one row of `counts` for each.

    Attributes
    ----------
    counts : Rows
    featurizer : Featurizer
        What made the counts.
    texts : list, optional
        Texts, or lists of ready tokens. A collection that came as a matrix has none.
    titles : list of str, optional
    vectors : float32 array, optional
        Embeddings of length 1.
    indices : int64 array
        Each document's position in the original collection, ascending. By default, these documents are it.
    n_seen : int
        The size of the original collection, so that added documents take the next positions.
    n_unknown : int32 array
        The number of each document's words that have no column; by default none.
    """

    counts: Rows
    featurizer: Featurizer
    texts: list[Any] | None = None
    titles: list[str] | None = None
    vectors: Floats | None = None
    indices: Positions = field(default_factory=lambda: np.zeros(0, np.int64))
    n_seen: int = 0
    n_unknown: Array = field(default_factory=lambda: np.zeros(0, np.int32))

    def __post_init__(self) -> None:
        if not self.n_seen:
            object.__setattr__(self, "indices", np.arange(self.counts.n_rows))
            object.__setattr__(self, "n_seen", self.counts.n_rows)
        if not len(self.n_unknown):
            object.__setattr__(self, "n_unknown", np.zeros(self.counts.n_rows, np.int32))

    def take(self, docs: Array, runner: Runner) -> "Corpus":
        return replace(
            self,
            counts=take_rows(self.counts, docs, runner),
            texts=None if self.texts is None else [self.texts[doc] for doc in docs.tolist()],
            titles=None if self.titles is None else [self.titles[doc] for doc in docs.tolist()],
            vectors=None if self.vectors is None else self.vectors[docs],
            indices=self.indices[docs],
            n_unknown=self.n_unknown[docs],
        )

    def extended(
        self, documents: Documents, titles: Documents | None, vectors: Matrix, runner: Runner
    ) -> "Corpus":
        """Return the corpus with more documents at the end.

        Texts are counted again, because a word that one document held may now be shared: all of them, or
        only the latest where a few join a large collection that is read in the default way.
        """
        embedder = self.featurizer.embedder
        if embedder is None and (vectors is None) != (self.vectors is None):
            raise ValueError(
                "The new documents must come with vectors if, and only if, the earlier ones did."
            )
        if self.texts is None:
            new_counts = self.featurizer.count(documents, runner)
            whole = Corpus(stacked([self.counts, new_counts]), self.featurizer)
        else:
            whole = self._recounted(self.texts + as_documents(documents).documents, runner)
            whole = replace(whole, featurizer=replace(whole.featurizer, embedder=embedder))
        n_old = self.counts.n_rows
        n_new = whole.counts.n_rows - n_old
        if titles is not None or self.titles is not None:
            new_titles = as_titles(titles, n_new) or [""] * n_new
            whole = replace(whole, titles=(self.titles or [""] * n_old) + new_titles)
        if self.vectors is not None:
            if vectors is None:
                vectors = whole.featurizer.embed(whole.texts and whole.texts[n_old:], runner)
            new_vectors = as_vectors(vectors, n_new, runner, self.vectors.shape[1])
            all_vectors = np.concatenate([self.vectors, new_vectors])
            whole.featurizer.drop_non_answers(all_vectors, whole.texts, whole.counts)
            whole = replace(whole, vectors=all_vectors)
        indices = np.append(self.indices, self.n_seen + np.arange(n_new))
        return replace(whole, indices=indices, n_seen=self.n_seen + n_new)

    def _recounted(self, texts: list[Any], runner: Runner) -> "Corpus":
        """Count `texts`, which begin with this corpus's own."""
        counter, cleaner = self.featurizer.counter, self.featurizer.cleaner
        first = self.counts.n_rows - _N_LATEST
        if not isinstance(counter, WordCounter) or first < _MIN_SKIPPED_SHARE * len(texts):
            return read_corpus(texts, runner, clean=cleaner is not None, vectorizer=counter)
        latest = as_documents(texts[first:])
        counter = counter.with_words_of(latest, runner, cleaner)
        featurizer = Featurizer.of(counter, cleaner)
        counts, n_unknown = featurizer.read(latest.documents, runner)
        earlier = widened(row_range(self.counts, 0, first), counts.n_columns)
        n_unknown = np.append(self.n_unknown[:first], n_unknown)
        return Corpus(stacked([earlier, counts]), featurizer, texts, n_unknown=n_unknown)

    def to_state(self) -> State:
        """Return all but the featurizer, which its owner saves."""
        return {
            "counts": self.counts,
            "texts": None if self.texts is None else _save_texts(self.texts),
            "titles": None if self.titles is None else pack(self.titles),
            "vectors": self.vectors,
            "indices": self.indices,
            "n_seen": self.n_seen,
            "n_unknown": self.n_unknown,
        }

    @classmethod
    def from_state(cls, saved: Field, featurizer: Featurizer) -> "Corpus":
        counts = saved["counts"].rows(None, featurizer.n_terms, positive=True)
        n = counts.n_rows
        saved.require(n, "has no document")
        texts = _restore_texts(saved["texts"], n) if saved.optional("texts") else None
        saved.require(
            (texts is None) == (featurizer.counter is None), "must have texts and a counter, or neither"
        )
        titles = saved["titles"].strings(n).tolist() if saved.optional("titles") else None
        vectors = saved["vectors"].array("float32", (n, None), -2, 2) if saved.optional("vectors") else None
        n_seen = saved["n_seen"].count()
        indices = saved["indices"].array("int64", (n,), 0, n_seen - 1, ascending=True)
        n_unknown = saved["n_unknown"].array("int32", (n,), low=0)
        return cls(counts, featurizer, texts, titles, vectors, indices, n_seen, n_unknown)


def _save_texts(texts: list[Any]) -> State | Strings:
    if isinstance(texts[0], str):
        return pack(texts)
    lengths = np.fromiter(map(len, texts), np.int64)
    return {"tokens": pack(list(chain.from_iterable(texts))), "offsets": offsets_of(lengths)}


def _restore_texts(saved: Field, n_documents: int) -> list[Any]:
    if "tokens" not in saved.names():
        return saved.strings(n_documents).tolist()
    tokens = saved["tokens"].strings().tolist()
    offsets = saved["offsets"].offsets(len(tokens), n_documents)
    return [tokens[start:stop] for start, stop in pairwise(offsets.tolist())]


def read_corpus(
    documents: Documents,
    runner: Runner,
    *,
    titles: Documents | None = None,
    terms: Iterable[str] | None = None,
    vectors: Matrix = None,
    stop_words: StopWords = (),
    clean: bool = True,
    vectorizer: TermCounter | None = None,
    min_df: int = 2,
    report: Report = silent,
) -> Corpus:
    """Validate and count the input of `cluster` or `describe`. `min_df` is for the default vectorizer."""
    check_flag("clean", clean)
    extra_stop_words = packed_stop_words(stop_words).tolist()
    if is_matrix(documents):
        if vectorizer is not None or extra_stop_words:
            raise ValueError("vectorizer and stop_words apply to texts, but documents is already a matrix.")
        counts = as_counts(documents, runner, "documents")
        # A result reads its counts again later, when the caller may have changed the matrix.
        corpus = _from_matrix(take_rows(counts, np.arange(counts.n_rows), runner), terms)
    else:
        if terms is not None:
            raise ValueError("terms names the columns of a count matrix, but documents holds texts.")
        batch = as_documents(documents)
        if not batch.documents:
            raise ValueError("There are no documents.")
        if vectorizer is None:
            counter: TermCounter = WordCounter((), min_df=min_df)
        elif isinstance(vectorizer, TermCounter):
            counter = type(vectorizer)(**vectorizer.get_params())
        else:
            raise TypeError(
                f"vectorizer must be a docclust Vectorizer or TermCounter; got {type(vectorizer).__name__}. "
                "With another library's, pass its matrix as documents and its feature names as terms."
            )
        if extra_stop_words:
            counter.stop_words = packed_stop_words(counter.stop_words).tolist() + extra_stop_words
        cleaner = learn_cleaner(batch, runner) if clean and not batch.tokenized else None
        counted = counter._learn([batch], runner, report, cleaner)
        featurizer = Featurizer.of(counter, cleaner)
        corpus = Corpus(counted.counts, featurizer, batch.documents, n_unknown=counted.n_unknown(runner))
    n = corpus.counts.n_rows
    if vectors is not None:
        vectors = as_vectors(vectors, n, runner)
        corpus.featurizer.drop_non_answers(vectors, corpus.texts, corpus.counts)
    return replace(corpus, titles=as_titles(titles, n), vectors=vectors)


def as_titles(titles: Documents | None, n_documents: int) -> list[str] | None:
    if titles is None:
        return None
    batch = as_documents(titles, "titles")
    if batch.tokenized or len(batch.documents) != n_documents:
        raise ValueError(
            f"titles must be one text for each of {n_documents} documents; got {len(batch.documents)}."
        )
    return batch.documents


def numbered_terms(columns: Iterable[int]) -> list[str]:
    """What the columns of a matrix are called if it came without terms."""
    return [f"term{column}" for column in columns]


def _from_matrix(counts: Rows, terms: Iterable[str] | None) -> Corpus:
    if terms is None:
        return Corpus(counts, Featurizer(counts.n_columns, None))
    terms = list(terms) if isinstance(terms, Iterator) else terms
    as_tokens(terms, "terms")  # `as_terms` would turn a stray number into a name
    names = pack(as_terms(terms, counts.n_columns))
    return Corpus(counts, Featurizer(counts.n_columns, names))
