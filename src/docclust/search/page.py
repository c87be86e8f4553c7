"""A page of search results, scanned once for both grouping and naming."""

import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import take_columns, unit_rows
from docclust._base.sums import scaled_columns
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.glossary import AVOIDED, VAGUE, Glossary
from docclust._core.search.page_features import CONTENT, IGNORED, QUERY, list_features, number_stems
from docclust._core.sparse.rows import Rows
from docclust._core.text import counting
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack, text_lengths
from docclust.labeling.glossary import make_glossary
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.cleaning import Cleaner
from docclust.text.corpus import Corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Batch
from docclust.text.featurizer import Featurizer
from docclust.text.languages import detect_languages
from docclust.text.stop_words import function_words
from docclust.text.vocabulary import concatenate

# With no query given, a word in this share of the results stands for it, if there are enough to tell.
_QUERY_SHARE, _ENOUGH_RESULTS = 0.8, 10
# On a page, the commonest words mark the main senses, so rarity counts for far less than in a collection.
_IDF_POWER = 0.25
_MARKUP = Cleaner()
_PIECES = re.compile(r"[^\s-]+")


class Page(NamedTuple):
    """Result i has the tokens offsets[i]:offsets[i + 1]. Each has a span in `texts`, and a word or -1."""

    texts: Strings
    words: Labels
    offsets: Positions
    spans: Positions
    counts: Rows  # of words
    glossary: Glossary
    features: Rows  # of length 1, or empty


def read_page(results: list[str], query: str, runner: Runner) -> Page:
    languages = detect_languages(Batch(results, text_lengths(results), False))
    texts = _MARKUP(pack([*results, query]))
    reader = Reader(_analyzer(*languages), len(texts.data))
    tokens, offsets, spans = reader.scan(texts, with_spans=True)
    spellings, words, offsets = reader.terms.strings(), reader.term_of_word.take(tokens), offsets[:-1]
    tokens, bounds = tokens[: offsets[-1]], offsets.copy()
    counting.translate(reader.term_of_word, tokens, bounds)
    counts, frequencies = _count(tokens, bounds, len(spellings))
    featurizer = Featurizer(len(spellings), spellings, TermCounter())
    glossary = make_glossary(Corpus(counts, featurizer, results), runner)

    # The query was scanned as one more text, after the results.
    asked: Array = words[offsets[-1] :]
    if not query and len(results) >= _ENOUGH_RESULTS:
        asked = np.flatnonzero(frequencies >= _QUERY_SHARE * len(results))
    stems, is_asked = number_stems(spellings), np.zeros(len(spellings), bool)
    is_asked[stems[asked[asked >= 0]]] = True
    roles = np.full(len(spellings), CONTENT, np.uint8)
    for role, flag, chosen in (
        (IGNORED, VAGUE, _page_words().ids(spellings) >= 0),
        (QUERY, AVOIDED, is_asked.take(stems)),
    ):
        roles[chosen] = role
        glossary.flags[chosen] |= np.uint64(flag)
    listed, ends = list_features(texts, words, offsets, spans, stems, roles)
    features = _weigh(*_count(listed, ends, 3 * len(stems)), runner)
    if len(_PIECES.findall(query)) > 1:
        # A phrase could quote only part of such a query, as "Plata County" does, so none quotes any.
        words[roles.take(words) == QUERY] = -1
    return Page(texts, words, offsets, spans, counts, glossary, features)


def _count(tokens: Labels, offsets: Positions, n_terms: int) -> tuple[Rows, Array]:
    """Return the counts, which take over `offsets`, and the number of rows that hold each term."""
    tallies = np.zeros((n_terms, 2), np.int32)
    values, terms = np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32)
    counting.count(tokens, offsets, tallies, values, terms)
    return Rows(values[: offsets[-1]], terms[: offsets[-1]], offsets, n_terms), tallies[:, 1]


def _weigh(counts: Rows, frequencies: Array, runner: Runner) -> Rows:
    shared = np.flatnonzero(frequencies > 1)
    factors = np.log((counts.n_rows + 1) / frequencies[shared]) ** _IDF_POWER
    return unit_rows(scaled_columns(take_columns(counts, shared, runner), factors), runner)


@functools.lru_cache(maxsize=64)
def _analyzer(*languages: str) -> Analyzer:
    analyzer = Analyzer()
    analyzer.stop_words = functools.reduce(concatenate, map(function_words, languages))
    return analyzer


@functools.cache
def _page_words() -> Lexicon:
    """Words about a page itself, which results on any subject share."""
    lexicon = Lexicon(1 << 9)
    lexicon.ids(pack(Path(__file__).with_name("page_words.txt").read_text("utf-8").split()), add=True)
    return lexicon
