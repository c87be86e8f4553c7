"""A collection as `cluster` and `describe` read it: counted once, with its texts kept for naming."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import take_rows
from docclust._base.parameters import check_flag
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._base.validation import as_counts, as_terms
from docclust._core.rows import Rows
from docclust._core.strings import Strings, pack
from docclust.text.analyzer import Analyzer
from docclust.text.cleaning import Cleaner, learn_cleaner
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, as_tokens, batches
from docclust.text.languages import detect_languages
from docclust.text.stop_words import StopWords, function_words, packed_stop_words

# Most languages spread a word over many more forms than these do, and are stemmed.
_FEW_FORMS = {"english", "chinese", "japanese", "thai", "vietnamese"}


@dataclass(frozen=True)
class Encoder:
    """Counts new documents as the collection was counted. It has no counter if that came as a matrix."""

    n_terms: int
    terms: Strings | None
    counter: TermCounter | None = None
    cleaner: Cleaner | None = None

    def analyzer(self) -> Analyzer:
        return self.counter._analyzer(self.cleaner) if self.counter else Analyzer()

    def count(self, documents: Documents, runner: Runner) -> Rows:
        if _is_matrix(documents):
            counts = as_counts(documents, runner, "documents", allow_empty=True)
            if counts.n_terms != self.n_terms:
                raise ValueError(f"documents has {counts.n_terms} columns, but the fit had {self.n_terms}.")
            return counts
        if self.counter is None:
            raise TypeError(
                "The fit was on a count matrix, so new documents must be one with the same columns."
            )
        return self.counter._count(batches(documents), runner, clean=self.cleaner)


@dataclass(frozen=True)
class Corpus:
    """`texts` holds one text, or one list of ready tokens, per row of `counts`; a matrix has none."""

    counts: Rows
    encoder: Encoder
    texts: list[Any] | None = None
    titles: list[str] | None = None

    def take(self, docs: Array, runner: Runner) -> "Corpus":
        texts, titles = (
            None if column is None else [column[doc] for doc in docs.tolist()]
            for column in (self.texts, self.titles)
        )
        return replace(self, counts=take_rows(self.counts, docs, runner), texts=texts, titles=titles)


def read_corpus(
    documents: Documents,
    runner: Runner,
    *,
    titles: Documents | None = None,
    terms: Iterable[str] | None = None,
    stop_words: StopWords = (),
    clean: bool = True,
    vectorizer: TermCounter | None = None,
    min_df: int = 2,
    report: Report = silent,
) -> Corpus:
    """Validate and count the input of `cluster` or `describe`. `min_df` is for the default vectorizer."""
    check_flag("clean", clean)
    extra_stop_words = packed_stop_words(stop_words).tolist()
    if _is_matrix(documents):
        if vectorizer is not None or extra_stop_words:
            raise ValueError("vectorizer and stop_words apply to texts, but documents is already a matrix.")
        corpus = _from_matrix(as_counts(documents, runner, "documents"), terms)
    else:
        if terms is not None:
            raise ValueError("terms names the columns of a count matrix, but documents holds texts.")
        batch = as_documents(documents)
        if not batch.documents:
            raise ValueError("There are no documents.")
        if vectorizer is None:
            counter = _default_counter(detect_languages(batch), min_df)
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
        counts = counter._learn([batch], runner, report, cleaner)
        names = None if counter.n_features else counter._vocabulary.terms
        corpus = Corpus(counts, Encoder(counts.n_terms, names, counter, cleaner), batch.documents)
    return replace(corpus, titles=as_titles(titles, corpus.counts.n_rows))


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


def _is_matrix(documents: Any) -> bool:
    dense = isinstance(documents, np.ndarray) and documents.ndim == 2 and documents.dtype.kind in "biuf"
    return dense or scipy.sparse.issparse(documents)


def _from_matrix(counts: Rows, terms: Iterable[str] | None) -> Corpus:
    if terms is None:
        return Corpus(counts, Encoder(counts.n_terms, None))
    terms = list(terms) if isinstance(terms, Iterator) else terms
    as_tokens(terms, "terms")  # `as_terms` would turn a stray number into a name
    names = pack(as_terms(terms, counts.n_terms))
    return Corpus(counts, Encoder(counts.n_terms, names))


def _default_counter(languages: list[str], min_df: int) -> TermCounter:
    if len(languages) == 1:
        return TermCounter(languages[0], min_df=min_df)
    stop_words = [word for language in languages for word in function_words(language).tolist()]
    return TermCounter(stop_words, min_df=min_df, stemmer=None if set(languages) <= _FEW_FORMS else "prefix")
