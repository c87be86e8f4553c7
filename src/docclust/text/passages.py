"""Finds the fixed passages that many texts repeat: the candidates for boilerplate.

Passages are made of the shingles of _core/text/passages.pyx. A *use* of a shingle is the position of the
token at which it starts.
"""

from collections import Counter
from functools import cached_property

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.text.passages import LONG_PASSAGE_WIDTH, Case, Eraser, Tokens, count_documents
from docclust._core.text.strings import Strings

# A whole sentence need only be in a few texts. This share must hold a part of one, since a language has many
# set phrases.
_PHRASE_SHARE = 0.05
# And at least this many texts must.
_PHRASE_DOCUMENTS = 10
# A short passage is fixed if it accounts for this share of the texts that hold its rarest word.
_FIXED_SHARE = 1 / 3
# A text with this many capitalised words and numbers in its passages may have a signature.
_SIGNATURE_WORDS = 4


class Sample:
    """Distinct texts as tokens. Text i stands for copies[i] documents, and `docs` has each token's text."""

    def __init__(self, texts: Strings, copies: Array) -> None:
        self.tokens, self.copies = Tokens(texts), copies
        self.n_documents = len(texts)
        self.docs = np.repeat(np.arange(len(texts), dtype=np.int32), np.diff(self.tokens.indptr))
        self._covered: dict[bytes, Array] = {}

    @cached_property
    def words(self) -> tuple[Array, Array, Array]:
        """Each token's word id, each id's document frequency, and whether a token is a first use."""
        return count_documents(self.tokens.words, self.tokens.indptr)

    @cached_property
    def shingles(self) -> tuple[Array, Array, Array]:
        """The same for the shingle at each token."""
        return count_documents(self.tokens.shingles, self.tokens.indptr)

    @cached_property
    def is_verbatim(self) -> Array:
        """Whether each token is in a shingle that another text has too."""
        ids, frequencies, _ = self.shingles
        uses = np.flatnonzero((frequencies > 1).take(ids) & (self.tokens.lengths > 0))
        is_verbatim = np.zeros(len(ids), bool)
        is_verbatim[self.words_of(uses)[1]] = True
        return is_verbatim

    def frequencies_at(self, positions: Positions) -> Array:
        """The document frequencies of the words at these tokens."""
        ids, frequencies, _ = self.words
        return frequencies.take(ids.take(positions))

    def keys(self, uses: Positions) -> Array:
        """The sorted, distinct hashes of these shingles."""
        return np.unique(self.tokens.shingles[uses])

    def covered(self, uses: Positions) -> Array:
        """Whether each token would be erased, if these shingles were boilerplate."""
        keys = self.keys(uses)
        if (name := keys.tobytes()) not in self._covered:
            self._covered[name] = Eraser(keys).covered(self.tokens)
        return self._covered[name]

    def by_majority(self, uses: Positions, votes: Array) -> Positions:
        """All the uses of each shingle for which at least half of the documents that hold it vote."""
        shingles = np.unique(self.tokens.shingles[uses], return_inverse=True)[1]
        copies = self.copies[self.docs[uses]]
        has_majority = 2 * np.bincount(shingles, np.where(votes, copies, 0)) >= np.bincount(shingles, copies)
        return uses[has_majority[shingles]]

    def words_of(self, uses: Positions) -> tuple[Positions, Positions]:
        """Return (its shingle's index in `uses`, its token) for each word of each of these shingles."""
        lengths = self.tokens.lengths[uses].astype(np.int64)
        owners = np.repeat(np.arange(len(uses)), lengths)
        positions = np.arange(len(owners)) + (uses + lengths - np.cumsum(lengths)).take(owners)
        words = np.flatnonzero(self.tokens.cases.take(positions) != Case.NO_WORD)
        return owners.take(words), positions.take(words)


def candidate_uses(sample: Sample) -> Positions:
    """The uses of the shingles that make up fixed passages, at most one for each shingle and text."""
    tokens, n_documents = sample.tokens, sample.n_documents
    ids, frequencies, is_first = sample.shingles
    is_frequent = frequencies >= min_support(n_documents)
    uses = np.flatnonzero(is_frequent.take(ids) & is_first & (tokens.lengths > 0))
    if not len(uses):
        return uses
    supports = frequencies[ids[uses]]
    owners, positions = sample.words_of(uses)
    covered = sample.covered(uses)
    is_fixed = np.bincount(owners, ~_are_fixed(sample, covered, positions, supports[owners])) == 0
    # A shingle that starts a passage in mid-sentence may start with a message's last word, so it must be a
    # collocation by itself.
    follows_text = (tokens.cases[uses] != Case.NO_WORD) & (tokens.cases[uses - 1] != Case.NO_WORD)
    shares = supports[owners] / sample.frequencies_at(positions)
    is_collocation = np.bincount(owners, shares >= _FIXED_SHARE) > 0
    return sample.by_majority(uses, is_fixed & (is_collocation | covered[uses - 1] | ~follows_text))


def signature_uses(sample: Sample, uses: Positions) -> Positions:
    """Those of the candidates that are mostly names and numbers, in texts that have several."""
    owners, positions = sample.words_of(uses)
    is_name = sample.tokens.cases[positions] != Case.LOWER
    is_named = 3 * np.bincount(owners, is_name) >= 2 * np.bincount(owners)
    names = np.unique(positions[is_named[owners] & is_name])
    # A word that most texts have, such as "Dear", names no sender.
    names = names[2 * sample.frequencies_at(names) < sample.n_documents]
    is_signed = np.bincount(sample.docs[names], minlength=sample.n_documents) >= _SIGNATURE_WORDS
    return sample.by_majority(uses, is_named & is_signed[sample.docs[uses]])


def count_passages(sample: Sample, uses: Positions) -> tuple[Counter[str], int]:
    """Return (how many documents lose each passage, how many passages go in all).

    Passages that differ only in case or numbers share one spelling.
    """
    if not len(uses):
        return Counter(), 0
    tokens, covered = sample.tokens, sample.covered(uses)
    is_left = ~covered & (tokens.cases != Case.NO_WORD)
    changes = np.logical_or.reduceat(is_left, tokens.indptr[:-1])
    spellings: dict[bytes, str] = {}
    holders: set[tuple[str, int]] = set()
    n_passages = 0
    for first, stop in (np.flatnonzero(covered[1:] != covered[:-1]) + 1).reshape(-1, 2).tolist():
        doc, words = int(sample.docs[first]), tokens.words[first:stop].tobytes()
        if not changes[doc]:
            continue
        if words not in spellings:
            text = tokens.texts.data[tokens.starts[first] : tokens.ends[stop - 1]].tobytes()
            spellings[words] = " ".join(text.decode("utf-8", "surrogatepass").split())
        holders.add((spellings[words], doc))
        n_passages += int(sample.copies[doc])
    counts: Counter[str] = Counter()
    for spelling, doc in holders:
        counts[spelling] += int(sample.copies[doc])
    return counts, n_passages


def min_support(n_documents: int, share: float = 0, fewest: int = 5) -> int:
    """The share of the documents, and at least `fewest`. In a tiny collection a quarter will do, or 3."""
    return max(round(share * n_documents), min(max(n_documents // 4, 3), fewest))


def _are_fixed(sample: Sample, covered: Array, positions: Positions, supports: Array) -> Array:
    """Whether the word at each position is in a common, fixed passage. `supports` are its shingles'."""
    words = np.flatnonzero(covered)
    if not len(words):
        return covered[positions]
    support_at = np.zeros(len(covered), supports.dtype)
    np.maximum.at(support_at, positions, supports)
    is_fixed = np.zeros(len(covered), bool)
    support = support_at[words]
    is_fixed[words] = _are_common(sample, words, support) & _are_collocations(sample, words, support)
    return is_fixed[positions]


def _are_common(sample: Sample, words: Positions, support: Array) -> Array:
    """Whether each covered word is in a repeated sentence, or in a phrase that is far more common."""
    tokens, n_documents = sample.tokens, sample.n_documents
    firsts, passage_of = _runs(np.diff(words) > 1)
    starts, stops = words[firsts], words[np.append(firsts[1:], len(words)) - 1] + 1
    # Frequent shingles also add up to passages that are each written only once, so count the passages.
    hashes = np.add.reduceat(tokens.words[words], firsts)
    _, spellings, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    counts = counts[spellings]

    opens = (tokens.cases[starts - 1] == Case.NO_WORD) | (tokens.cases[starts] == Case.CAPITAL)
    closes = tokens.cases[stops] == Case.NO_WORD
    is_sentence = opens & closes & (counts >= min_support(n_documents))
    # Where text has lost its case and its line breaks, only length marks a footer.
    is_footer = closes & _are_long(sample, words, firsts) & (counts >= _PHRASE_DOCUMENTS)
    is_phrase = support >= min_support(n_documents, _PHRASE_SHARE, _PHRASE_DOCUMENTS)
    return (is_sentence | is_footer)[passage_of] | is_phrase


def _are_collocations(sample: Sample, words: Positions, support: Array) -> Array:
    """Whether each covered word is in a passage that is long, or whose rarest word seldom occurs outside it.

    The last word of a message can make a frequent shingle with the footer that follows it. So a passage is
    cut wherever the support of its words changes twofold, and each part is judged alone.
    """
    is_step = (support[1:] > 2 * support[:-1]) | (support[:-1] > 2 * support[1:])
    firsts, part_of = _runs((np.diff(words) > 1) | is_step)
    shares = np.maximum.reduceat(support / sample.frequencies_at(words), firsts)
    return (_are_long(sample, words, firsts) | (shares >= _FIXED_SHARE))[part_of]


def _are_long(sample: Sample, words: Positions, firsts: Positions) -> Array:
    """Whether each run of these words is long. The runs start at words[firsts]."""
    return np.add.reduceat(sample.tokens.widths[words], firsts, dtype=np.int64) >= LONG_PASSAGE_WIDTH


def _runs(is_cut: Array) -> tuple[Positions, Positions]:
    """Return (each run's first item, each item's run), given whether a cut parts each two items."""
    is_first = np.append(True, is_cut)
    return np.flatnonzero(is_first), np.cumsum(is_first) - 1
