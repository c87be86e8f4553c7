"""A sample of each group's texts, as tokens that phrases can be counted in and quoted from."""

import functools
import re
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.counting import BOUND, BREAK, FREE, weighted_modes
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.labeling.groups import Groups, ranges, row_indices
from docclust.labeling.words import as_headline, word_class
from docclust.text.corpus import Corpus
from docclust.text.tokens import Tokens, tokenize

# At most this many members of a group are read.
_SAMPLE_SIZE = 48
# Only this many characters of a text are read.
_HEAD = 800
# Fewer members are read where that would be more than about this many characters.
_GROUP_CHARACTERS = 12_000
_CHARACTERS_PER_TOKEN = 6
# A text in capitals shows nothing about case if it is longer than an acronym can be.
_LONGEST_ACRONYM = 10

# The votes for a written form. A capital may be due to a headline, and after a full stop it says nothing.
_LOWER_CASE_VOTE, _CAPITAL_VOTE, _SENTENCE_START_VOTE = 1.0, 0.45, 0.01

# The scanner makes no token of a lone letter or digit, so those are in the gaps between tokens.
_FREE_GAP = re.compile(r"(?:[^\S\n\r\t]|\w[-‐‑]?|[-‐‑'’]\w){,6}")
_BOUND_GAP = re.compile(r"[-‐‑&'’.](?:\w[-‐‑.])?|")
_SENTENCE_GAP = re.compile(r"[.!?:\n\"“¿¡(\[]")
# The ends of a gap that belong to the token before it (vitamin D, Q-1) and to the one after it (X-ray, @ann).
_SUFFIX = re.compile(r"(?:[-‐‑]\w|[^\S\n][B-HJ-Z\d])(?![-‐‑\w'’]|[.,:]\d)")
_PREFIX = re.compile(r"(?<!['’])\w[-‐‑]$|@$")

# A typographic apostrophe has this many bytes more than the plain one in a word's spelling.
_APOSTROPHE_BYTES = 2

_OTHER, _OMITTED, _CONNECTIVE, _MODIFIER, _NEGATOR, _PARTICLE = range(6)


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
    votes: Array  # the weight of its case in the choice of a written form
    stopped_share: float  # of the tokens that have no term, omitted words included
    is_stemmed: bool = False  # whether the vocabulary spells terms as stems

    def quote(self, firsts: Positions, lengths: Positions, offsets: Positions) -> list[str]:
        """The commonest written form of each phrase; phrase p starts at `firsts[offsets[p]:offsets[p + 1]]`.

        `lengths` has each phrase's number of tokens. As in a unigram truecaser (Lita et al., "tRuEcasIng",
        2003), the case is taken from the middle of sentences.
        """
        lasts = firsts + (lengths - 1).repeat(offsets[1:] - offsets[:-1])
        quoted = self.texts.slices(self.starts[firsts], self.stops[lasts])
        forms = Lexicon(len(firsts))
        votes = self.votes[firsts]
        modes = weighted_modes(forms.ids(quoted, add=True), votes, offsets, len(forms))
        starts_sentence = (votes[modes] == _SENTENCE_START_VOTE).tolist()
        return list(map(as_headline, quoted.take(modes).tolist(), starts_sentence))


def read_passages(corpus: Corpus, groups: Groups) -> Passages:
    """Tokenize the start of some members of each group. The corpus must have texts."""
    texts, counter = corpus.texts, corpus.featurizer.counter
    assert texts is not None
    assert counter is not None
    sample = groups.sample(_SAMPLE_SIZE)
    unit = 1 if isinstance(texts[0], str) else _CHARACTERS_PER_TOKEN
    lengths = np.minimum([len(texts[doc]) * unit for doc in sample.members.tolist()], _HEAD)
    totals = np.diff(offsets_of(lengths.astype(np.int64))[sample.bounds])
    sample = sample.sample(sample.sizes * _GROUP_CHARACTERS // np.maximum(totals, 1))
    heads = [texts[doc][: _HEAD // unit] for doc in sample.members.tolist()]
    in_capitals = np.zeros(len(heads), bool)
    if unit == 1:
        in_capitals[:] = [head.isupper() and len(head) > _LONGEST_ACRONYM for head in heads]
        for at in np.flatnonzero(in_capitals).tolist():
            heads[at] = heads[at].lower()
    tokens = tokenize(heads, corpus.featurizer)
    passages = as_passages(tokens, Groups(np.arange(len(heads)), sample.bounds), corpus.counts.n_columns)
    passages.votes[in_capitals[passages.docs]] = _SENTENCE_START_VOTE
    return passages._replace(is_stemmed=counter.stemmer is not None)


def as_passages(tokens: Tokens, groups: Groups, n_terms: int) -> Passages:
    """The members of `groups` are texts of `tokens`."""
    kept, offsets = ranges(tokens.offsets[groups.members], np.diff(tokens.offsets)[groups.members])
    docs = row_indices(offsets)
    starts, stops = tokens.spans[kept, 0], tokens.spans[kept, 1]
    outer = _outermost(starts, stops, docs)
    kept, docs, starts, stops = kept[outer], docs[outer], starts[outer], stops[outer]
    words, terms = tokens.words[kept], tokens.terms[kept]

    is_first = np.diff(docs, prepend=-1) > 0
    is_last = np.roll(is_first, -1)
    text_bounds = tokens.texts.offsets
    gap_starts = np.where(is_first, text_bounds[groups.members[docs]], np.roll(stops, 1))
    before = _read_gaps(tokens.texts, gap_starts, starts)
    suffixes = np.roll(before.suffixes, -1)
    ends = text_bounds[groups.members[docs[is_last]] + 1]
    suffixes[is_last] = _read_gaps(tokens.texts, stops[is_last], ends).suffixes

    joins = np.where(is_first, BREAK, before.joins).astype(np.uint8)
    starts_word = joins != BOUND
    classes = _classes(tokens.spellings)[words]
    # A content word may be spelt like a listed one ("IT"), and a negation starts with one ("not working").
    is_longer = stops - starts > np.diff(tokens.spellings.offsets)[words] + _APOSTROPHE_BYTES
    classes[is_longer | ((terms >= 0) & (classes == _OMITTED))] = _OTHER
    terms[classes != _OTHER] = -1
    shown = np.flatnonzero((classes != _OMITTED) | ~starts_word)
    # A break before an omitted word also parts the words around it.
    follows_break = np.diff(np.cumsum(joins == BREAK)[shown], prepend=-1) > 0
    is_number = _is_digit(tokens.texts.data[starts]) & _is_digit(tokens.texts.data[stops - 1])
    symbols = np.where(terms >= 0, terms, n_terms + 1 + words)
    symbols[classes == _NEGATOR] = n_terms
    binds_previous = (classes == _PARTICLE) | is_number
    binds_next = (classes == _NEGATOR) | (classes == _MODIFIER)
    is_bound = binds_previous[shown] | np.roll(binds_next[shown], 1)
    joins = np.where(follows_break, BREAK, np.where(is_bound, BOUND, joins[shown])).astype(np.uint8)

    votes = np.where(_is_lower_case(tokens, words, starts), _LOWER_CASE_VOTE, _CAPITAL_VOTE)
    votes[(is_first | before.ends_sentence) & (votes == _CAPITAL_VOTE)] = _SENTENCE_START_VOTE
    return Passages(
        texts=tokens.texts,
        bounds=np.searchsorted(docs[shown], groups.bounds),
        n_texts=groups.sizes,
        docs=docs[shown].astype(np.int32),
        terms=terms[shown],
        symbols=symbols[shown].astype(np.int32),
        joins=joins,
        starts_word=starts_word[shown],
        starts=(starts - before.prefixes)[shown],
        stops=(stops + suffixes)[shown],
        votes=votes[shown],
        stopped_share=np.count_nonzero(terms < 0) / max(len(terms), 1),
    )


def _outermost(starts: Positions, stops: Positions, docs: Positions) -> Array:
    """Whether each token lies within no other, as "satisfied" does within "not satisfied"."""
    # Each text is moved beyond the one before it, so that one running maximum serves them all.
    shifted_stops = stops + docs * (stops.max(initial=0) + 1)
    is_outer = np.diff(np.maximum.accumulate(shifted_stops), prepend=-1) > 0
    is_outer[:-1] &= (starts[:-1] != starts[1:]) | (shifted_stops[:-1] >= shifted_stops[1:])
    return is_outer


class _Gaps(NamedTuple):
    joins: Array
    ends_sentence: Array
    suffixes: Array  # how many of its first bytes belong to the token before it
    prefixes: Array  # how many of its last bytes belong to the token after it


def _read_gaps(texts: Strings, starts: Positions, stops: Positions) -> _Gaps:
    """Each distinct gap is read once. Most are one space, and overlapping tokens have an empty one."""
    unusual = np.flatnonzero((stops != starts + 1) | (texts.data[starts] != ord(" ")))
    gaps = Lexicon()
    ids = np.zeros(len(starts), np.int32)
    gaps.ids(pack([" "]), add=True)
    ids[unusual] = gaps.ids(texts.slices(starts[unusual], np.maximum(starts, stops)[unusual]), add=True)
    table = np.array(list(map(_read_gap, gaps.strings().tolist())), np.uint8)
    joins, ends_sentence, suffixes, prefixes = table.T.take(ids, axis=1)
    return _Gaps(joins, ends_sentence > 0, suffixes, prefixes)


@functools.lru_cache(maxsize=1 << 12)
def _read_gap(gap: str) -> tuple[int, bool, int, int]:
    if _BOUND_GAP.fullmatch(gap):
        return BOUND, False, 0, 0
    join = FREE if _FREE_GAP.fullmatch(gap) else BREAK
    suffix, prefix = _SUFFIX.match(gap), _PREFIX.search(gap[-3:])
    n_suffix_bytes = len(suffix[0].encode()) if suffix else 0
    n_prefix_bytes = len(prefix[0].encode()) if prefix else 0
    return join, bool(_SENTENCE_GAP.search(gap)), n_suffix_bytes, n_prefix_bytes


def _is_lower_case(tokens: Tokens, words: Labels, starts: Positions) -> Array:
    """Whether each token starts as its case-folded spelling does. A letter with case has up to two bytes."""
    written, folded = tokens.texts.data, tokens.spellings.data
    spelling_starts = tokens.spellings.offsets[words]
    first = written[starts]
    return (first == folded[spelling_starts]) & (
        (first < 0x80) | (written[starts + 1] == folded[spelling_starts + 1])
    )


def _is_digit(data: Array) -> Array:
    return (data >= ord("0")) & (data <= ord("9"))


def _classes(spellings: Strings) -> Array:
    lexicon, classes = _class_table()
    return classes[lexicon.ids(spellings)]


@functools.cache
def _class_table() -> tuple[Lexicon, Array]:
    """The listed words and their classes; the last class answers for the id -1."""
    names = {
        "omitted": _OMITTED,
        "connectives": _CONNECTIVE,
        "modifiers": _MODIFIER,
        "negators": _NEGATOR,
        "particles": _PARTICLE,
    }
    classes = {word: value for name, value in names.items() for word in word_class(name)}
    lexicon = Lexicon(len(classes))
    lexicon.ids(pack(list(classes)), add=True)
    return lexicon, np.array([*classes.values(), _OTHER], np.uint8)
