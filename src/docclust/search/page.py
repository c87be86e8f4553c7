"""A page of search results, tokenized once for both grouping and naming."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import take_columns, unit_rows
from docclust._base.sums import scaled_columns
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.search.page_features import (
    CONTENT,
    FEATURES_PER_STEM,
    IGNORED,
    QUERY,
    extract_features,
    stem_ids,
)
from docclust._core.sparse.rows import Rows
from docclust._core.text import counting
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack, text_lengths
from docclust.labeling.words import LAST_RESORT
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.cleaning import Cleaner
from docclust.text.documents import Batch, spread
from docclust.text.languages import detect_languages
from docclust.text.stop_words import function_words
from docclust.text.tokens import Tokens
from docclust.text.vocabulary import concatenate
from docclust.text.weighter import smoothed_idf

# With no query given, the terms that this fraction of the results contain are taken to be the query.
_IMPLIED_QUERY_FRACTION = 0.8
# The query is inferred only from a page with at least this many results.
_MIN_RESULTS_TO_IMPLY_QUERY = 10
# On a page the commonest terms mark the main senses, so the IDF counts for far less than in a collection.
_IDF_POWER = 0.5
# The languages are found from this many results, enough to show one that a few in a hundred have.
_LANGUAGE_SAMPLE = 200
_STRIP_MARKUP = Cleaner()
_QUERY_WORD = re.compile(r"[^\s-]+")


class Page(NamedTuple):
    """The analysed results."""

    tokens: Tokens  # of the texts without markup
    terms: Strings
    counts: Rows  # results by terms
    factors: Array  # by term: the factor on its weight in a name
    features: Rows  # TF-IDF vectors of length 1, or empty, for clustering


def read_page(results: list[str], query: str, runner: Runner) -> Page:
    """Tokenize the results, and build their vectors. `query` may be empty."""
    sample = [results[at] for at in spread(len(results), _LANGUAGE_SAMPLE).tolist()]
    languages = detect_languages(Batch(sample, text_lengths(sample), False))
    # The query is scanned as one more text, after the results, so that it shares their term ids.
    texts = _STRIP_MARKUP(pack([*results, query]))
    reader = Reader(_analyzer(*languages), len(texts.data))
    tokens, offsets, spans = reader.scan(texts, with_spans=True)
    terms = reader.terms.strings()
    words = reader.term_of_word.take(tokens)
    offsets = offsets[:-1]
    query_start = offsets[-1]

    counts, doc_frequencies = _count_terms(
        tokens[:query_start].copy(), offsets, reader.term_of_word, len(terms)
    )

    query_terms: Array = words[query_start:]
    if not query and len(results) >= _MIN_RESULTS_TO_IMPLY_QUERY:
        query_terms = np.flatnonzero(doc_frequencies >= _IMPLIED_QUERY_FRACTION * len(results))
    stems = stem_ids(terms)
    is_query_term = _shares_stem(stems, query_terms[query_terms >= 0])
    is_page_word = _page_words().ids(terms) >= 0

    roles = np.full(len(terms), CONTENT, np.uint8)
    roles[is_page_word] = IGNORED
    roles[is_query_term] = QUERY
    feature_ids, feature_offsets = extract_features(texts, words, offsets, spans, stems, roles)
    feature_counts, feature_frequencies = _count(feature_ids, feature_offsets, FEATURES_PER_STEM * len(stems))
    features = _tfidf(feature_counts, feature_frequencies, runner)

    if len(_QUERY_WORD.findall(query)) > 1:
        # A name might quote only part of the query, such as "Plata County" for "La Plata". To prevent
        # that, the words of a longer query become stop words.
        words[is_query_term.take(words)] = -1
    factors = np.where(is_page_word | is_query_term, LAST_RESORT, 1)
    return Page(
        Tokens(texts, offsets, spans, words, tokens, reader.words.strings()), terms, counts, factors, features
    )


def _shares_stem(stems: Labels, term_ids: Array) -> Array:
    """Return, for every term, whether it has the stem of one of `term_ids`."""
    is_wanted_stem = np.zeros(len(stems), bool)
    is_wanted_stem[stems[term_ids]] = True
    return is_wanted_stem.take(stems)


def _count_terms(
    tokens: Labels, offsets: Positions, term_of_word: Labels, n_terms: int
) -> tuple[Rows, Array]:
    """As `_count`, after `tokens` are mapped to term ids in place and the stop words are dropped."""
    offsets = offsets.copy()
    counting.translate(term_of_word, tokens, offsets)
    return _count(tokens, offsets, n_terms)


def _count(ids: Labels, offsets: Positions, n_columns: int) -> tuple[Rows, Array]:
    """Return the counts and the document frequencies. `offsets` is overwritten, and becomes the indptr."""
    statistics = np.zeros((n_columns, 2), np.int32)
    data = np.empty(offsets[-1], np.float32)
    indices = np.empty(offsets[-1], np.int32)
    counting.count(ids, offsets, statistics, data, indices)
    nnz = offsets[-1]
    doc_frequencies = statistics[:, 1]
    return Rows(data[:nnz], indices[:nnz], offsets, n_columns), doc_frequencies


def _tfidf(counts: Rows, doc_frequencies: Array, runner: Runner) -> Rows:
    """Return TF-IDF vectors of length 1, over the features that at least two results have."""
    shared = np.flatnonzero(doc_frequencies > 1)
    idf = smoothed_idf(doc_frequencies[shared], counts.n_rows)
    weights = scaled_columns(take_columns(counts, shared, runner), idf**_IDF_POWER)
    return unit_rows(weights, runner)


@functools.lru_cache(maxsize=64)
def _analyzer(*languages: str) -> Analyzer:
    """An analyzer that drops the function words of all these languages."""
    analyzer = Analyzer()
    analyzer.stop_words = functools.reduce(concatenate, map(function_words, languages))
    return analyzer


@functools.cache
def _page_words() -> Lexicon:
    """Stop words about a web page itself, such as "homepage", which results on any subject share."""
    words = Path(__file__).with_name("page_words.txt").read_text("utf-8").split()
    lexicon = Lexicon(len(words))
    lexicon.ids(pack(words), add=True)
    return lexicon
