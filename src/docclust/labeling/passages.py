"""A sample of each group's texts, as tokens that phrases can be counted in and quoted from."""

import functools
import re
from itertools import compress, count
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.passages import (
    BOUND,
    BREAK,
    CONNECTIVE,
    FREE,
    GENITIVE,
    MODAL,
    MODIFIER,
    NEGATOR,
    OMITTED,
    OTHER,
    PARTICLE,
    SENTENCE_START,
    symbolize,
)
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.labeling.asides import in_paths, in_signatures
from docclust.labeling.groups import Groups
from docclust.labeling.words import Spelling, word_class
from docclust.text.corpus import Corpus
from docclust.text.tokens import Tokens, tokenize
from docclust.text.word_counter import WordCounter

# At most this many members of a group are read.
_SAMPLE_SIZE = 24
# Only this many characters of a text are read.
_HEAD = 800
# Fewer members are read where that would be more than about this many characters.
_GROUP_CHARACTERS = 12_000
_CHARACTERS_PER_TOKEN = 6
# A text in capitals shows nothing about case if it is longer than an acronym can be.
_LONGEST_ACRONYM = 10

# The scanner makes no token of a lone letter or digit, so those are in the gaps between tokens.
_FREE_GAP = re.compile(r"(?:[^\S\n\r\t]|\w[-‐‑]?|[-‐‑'’]\w){,6}")
_BOUND_GAP = re.compile(r"[-‐‑&'’.](?:\w[-‐‑.])?|")
_SENTENCE_GAP = re.compile(r"[.!?:\n\"“¿¡(\[]")
# The ends of a gap that belong to the token before it (vitamin D, Q-1) and to the one after it (X-ray, @ann).
_SUFFIX = re.compile(r"(?:[-‐‑]\w|[^\S\n][B-HJ-Z\d])(?![-‐‑\w'’]|[.,:]\d)")
_PREFIX = re.compile(r"(?<!['’])\w[-‐‑]$|@$")


class Passages(NamedTuple):
    """Group g has the tokens `bounds[g]:bounds[g + 1]`, without the words that a headline leaves out."""

    texts: Strings
    bounds: Positions
    n_texts: Positions  # by group
    docs: Labels  # each token's text, counted over all groups
    terms: Labels  # -1 for a function word
    symbols: Labels  # the term, or for a token with none, a number for its spelling
    joins: Array  # BREAK, FREE or BOUND: how it is joined to the token before it
    starts_word: Array  # false inside a compound, and inside a run of a script without spaces
    starts: Positions  # its first byte in `texts`
    stops: Positions
    cases: Array  # LOWER_CASE, CAPITAL or SENTENCE_START
    is_aside: Array  # whether it is in a signature or a path
    stopped_share: float  # of the tokens that have no term, omitted words included
    spelling: Spelling = Spelling.FOLDED


def no_passages(n_groups: int) -> Passages:
    """The passages of groups that have no texts."""
    nothing = np.zeros(0, np.int32)
    tokens = Tokens(pack([]), np.zeros(1, np.int64), np.zeros((0, 2), np.int64), nothing, nothing, pack([]))
    return as_passages(tokens, Groups.of([nothing] * n_groups), 0)


def read_passages(corpus: Corpus, groups: Groups) -> Passages:
    """Tokenize the start of some members of each group. The corpus must have texts."""
    texts, counter = corpus.texts, corpus.featurizer.counter
    assert texts is not None
    assert counter is not None
    sample = groups.sample(_SAMPLE_SIZE)
    unit = 1 if isinstance(texts[0], str) else _CHARACTERS_PER_TOKEN
    heads = [texts[doc][: _HEAD // unit] for doc in sample.members.tolist()]
    lengths = np.fromiter(map(len, heads), np.int64, len(heads))
    totals = np.diff(offsets_of(lengths)[sample.bounds]) * unit
    read = Groups(np.arange(len(heads)), sample.bounds)
    if totals.max() > _GROUP_CHARACTERS:
        read = read.sample(read.sizes * _GROUP_CHARACTERS // np.maximum(totals, 1))
        heads = [heads[at] for at in read.members.tolist()]
    in_capitals = _lower_capitals(heads) if unit == 1 else []
    tokens = tokenize(heads, corpus.featurizer)
    passages = as_passages(tokens, Groups(np.arange(len(heads)), read.bounds), corpus.counts.n_columns)
    passages.is_aside[in_signatures(tokens.texts, passages.starts)] = True
    if in_capitals:
        passages.cases[np.isin(passages.docs, in_capitals)] = SENTENCE_START
    if counter.stemmer is not None:
        return passages._replace(spelling=Spelling.STEMMED)
    if isinstance(counter, WordCounter) and unit == 1:
        return passages._replace(spelling=Spelling.TRUECASED)
    return passages


def _lower_capitals(texts: list[str]) -> list[int]:
    """Put the texts that are all in capitals into small letters, and return their positions."""
    in_capitals = compress(count(), map(str.isupper, texts))
    positions = [at for at in in_capitals if len(texts[at]) > _LONGEST_ACRONYM]
    for at in positions:
        texts[at] = texts[at].lower()
    return positions


def as_passages(tokens: Tokens, groups: Groups, n_terms: int) -> Passages:
    """The members of `groups` are texts of `tokens`."""
    stopped_share, columns = symbolize(tokens, groups.members, n_terms, *_class_table(), _read_gap)
    docs, terms, symbols, joins, starts_word, starts, stops, cases = columns
    return Passages(
        texts=tokens.texts,
        bounds=docs.searchsorted(groups.bounds.astype(np.int32)),
        n_texts=groups.sizes,
        docs=docs,
        terms=terms,
        symbols=symbols,
        joins=joins,
        starts_word=starts_word,
        starts=starts,
        stops=stops,
        cases=cases,
        is_aside=in_paths(tokens.texts, joins, starts),
        stopped_share=stopped_share,
    )


@functools.lru_cache(maxsize=1 << 12)
def _read_gap(gap: str) -> tuple[int, bool, int, int]:
    """Return (the join, whether it ends a sentence, the bytes of its suffix, and those of its prefix)."""
    if _BOUND_GAP.fullmatch(gap):
        return BOUND, False, 0, 0
    join = FREE if _FREE_GAP.fullmatch(gap) else BREAK
    suffix, prefix = _SUFFIX.match(gap), _PREFIX.search(gap[-3:])
    n_suffix_bytes = len(suffix[0].encode()) if suffix else 0
    n_prefix_bytes = len(prefix[0].encode()) if prefix else 0
    return join, bool(_SENTENCE_GAP.search(gap)), n_suffix_bytes, n_prefix_bytes


@functools.cache
def _class_table() -> tuple[Lexicon, Array]:
    """The listed words and their classes; the last class answers for the id -1."""
    names = {
        "determiners": OMITTED,
        "omitted": OMITTED,
        "modals": MODAL,
        "connectives": CONNECTIVE,
        "modifiers": MODIFIER,
        "negators": NEGATOR,
        "particles": PARTICLE,
        "genitives": GENITIVE,
    }
    classes = {word: value for name, value in names.items() for word in word_class(name)}
    lexicon = Lexicon(len(classes))
    lexicon.ids(pack(list(classes)), add=True)
    return lexicon, np.array([*classes.values(), OTHER], np.uint8)
