"""A sample of each group's texts, as tokens that phrases can be counted in and quoted from."""

import functools
import re
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.counting import BOUND, BREAK, FREE, weighted_modes
from docclust._core.labeling.passages import (
    CONNECTIVE,
    MODIFIER,
    NEGATOR,
    OMITTED,
    OTHER,
    PARTICLE,
    symbolize,
)
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.labeling.groups import Groups
from docclust.labeling.words import as_headline, word_class
from docclust.text.corpus import Corpus
from docclust.text.tokens import Tokens, tokenize
from docclust.text.word_counter import WordCounter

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
_VOTES_BY_CASE = np.array([_LOWER_CASE_VOTE, _CAPITAL_VOTE, _SENTENCE_START_VOTE])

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
    votes: Array  # the weight of its case in the choice of a written form
    stopped_share: float  # of the tokens that have no term, omitted words included
    is_stemmed: bool = False  # whether the vocabulary spells terms as stems
    is_truecased: bool = False  # whether it has capitals only in names that are spelt like function words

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
    lengths = np.fromiter(map(len, map(texts.__getitem__, sample.members.tolist())), np.int64)
    totals = np.diff(offsets_of(np.minimum(lengths * unit, _HEAD))[sample.bounds])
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
    is_truecased = isinstance(counter, WordCounter) and unit == 1
    return passages._replace(is_stemmed=counter.stemmer is not None, is_truecased=is_truecased)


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
        votes=_VOTES_BY_CASE.take(cases),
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
        "omitted": OMITTED,
        "connectives": CONNECTIVE,
        "modifiers": MODIFIER,
        "negators": NEGATOR,
        "particles": PARTICLE,
    }
    classes = {word: value for name, value in names.items() for word in word_class(name)}
    lexicon = Lexicon(len(classes))
    lexicon.ids(pack(list(classes)), add=True)
    return lexicon, np.array([*classes.values(), OTHER], np.uint8)
