"""A collection as `cluster` and `describe` read it: counted once, with its texts kept for naming."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from docclust._base.matrix import take_rows
from docclust._base.parameters import check_flag
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._base.validation import as_counts, as_terms
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import pack
from docclust.text.cleaning import learn_cleaner
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, as_tokens
from docclust.text.featurizer import Featurizer, is_matrix
from docclust.text.languages import detect_languages
from docclust.text.stop_words import StopWords, function_words, packed_stop_words

# Most languages spread a word over many more forms than these do, and are stemmed.
_FEW_FORMS = {"english", "chinese", "japanese", "thai", "vietnamese"}


@dataclass(frozen=True)
class Corpus:
    """`texts` holds one text, or one list of ready tokens, per row of `counts`; a matrix has none."""

    counts: Rows
    featurizer: Featurizer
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
    if is_matrix(documents):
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
        featurizer, counts = Featurizer.learn(counter, [batch], runner, cleaner, report)
        corpus = Corpus(counts, featurizer, batch.documents)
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


def _from_matrix(counts: Rows, terms: Iterable[str] | None) -> Corpus:
    if terms is None:
        return Corpus(counts, Featurizer(counts.n_columns, None))
    terms = list(terms) if isinstance(terms, Iterator) else terms
    as_tokens(terms, "terms")  # `as_terms` would turn a stray number into a name
    names = pack(as_terms(terms, counts.n_columns))
    return Corpus(counts, Featurizer(counts.n_columns, names))


def _default_counter(languages: list[str], min_df: int) -> TermCounter:
    if len(languages) == 1:
        return TermCounter(languages[0], min_df=min_df)
    stop_words = [word for language in languages for word in function_words(language).tolist()]
    return TermCounter(stop_words, min_df=min_df, stemmer=None if set(languages) <= _FEW_FORMS else "prefix")
