"""The first pass of `cluster` over a collection: its tokens, and what they show about each distinct word.

Tokens are kept as word ids, since a word's term is known only once the whole collection has been seen.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.text.conflation import classify
from docclust._core.text.filters import TokenFilter
from docclust._core.text.languages import count_words, identify
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.strings import Strings, pack
from docclust.text import characters
from docclust.text.analyzer import Clean, expected_words, normal_ids, with_capacity
from docclust.text.documents import AnyBatch
from docclust.text.listed_words import ENGLISH, NO_WORD, listed_words
from docclust.text.orthography import normalize
from docclust.text.slabs import Slabs
from docclust.text.tally import over_blocks


class TokenBlock(NamedTuple):
    """Document i has the word ids tokens[offsets[i]:offsets[i + 1]]."""

    tokens: Labels
    offsets: Positions
    negations: Positions  # rows of two positions in `tokens`: a negator, and the word that it negates
    languages: Array  # by document: the languages whose function words fit it best
    certain: Array  # by document: whether it shows its language beyond doubt
    spoken: Array  # by document: whether it is transcribed speech


@dataclass(frozen=True, eq=False)
class WordStatistics:
    """A collection's distinct words, which start with the listed ones. None of it depends on row order."""

    words: Lexicon
    frequencies: Array  # how many documents hold each word
    certain: Array  # the languages of those of them that are certain of theirs
    possible: Array  # the languages that the others may have, unless English is among them
    n_by_languages: Counter[int]  # the number of non-empty documents with each `TokenBlock.languages`
    n_tokens: int
    tokenized: bool  # whether the words are ready tokens

    @cached_property
    def kinds(self) -> Array:
        """What `classify` makes of each word."""
        listed = listed_words().kinds
        return np.concatenate([listed, classify(self.words.strings(len(listed)))])[: len(self.frequencies)]


def _merged(first: WordStatistics, *others: WordStatistics) -> tuple[WordStatistics, list[Labels]]:
    """Add the others' words to the first's lexicon. Return the statistics of all, and the others' ids."""
    if not others:
        return first, []
    words = first.words
    ids = [words.ids(other.words.strings(), add=True) for other in others]
    n_new = len(words) - len(first.frequencies)
    frequencies, certain, possible = (
        np.pad(column, (0, n_new)) for column in (first.frequencies, first.certain, first.possible)
    )
    for own, other in zip(ids, others, strict=True):
        rows = own.astype(np.intp)
        frequencies[rows] += other.frequencies
        certain[rows] |= other.certain
        possible[rows] |= other.possible
    n_by_languages = sum((other.n_by_languages for other in others), first.n_by_languages)
    n_tokens = first.n_tokens + sum(other.n_tokens for other in others)
    tokenized = any(part.tokenized for part in (first, *others))
    return WordStatistics(words, frequencies, certain, possible, n_by_languages, n_tokens, tokenized), ids


class WordReader:
    """Reads blocks of documents on one thread at a time, under word ids of its own.

    With `ideographs`, each Han character is a token beside its bigrams. `checkpoint` is as for `Lexicon`.
    """

    def __init__(
        self, n_characters: int, checkpoint: Callable[[], object] | None = None, *, ideographs: bool = True
    ) -> None:
        listed = self._listed = listed_words()
        self.words = listed.lexicon.copy(expected_words(n_characters), checkpoint)
        self._scanner = Scanner(self.words, characters.TABLE, characters.look_up, True, ideographs)
        self._filter = TokenFilter(
            self.words, listed.traits, listed.variants, listed.stop_languages, listed.negator_languages
        )
        # By word: 1 more than the id of its normal form; 0 until that is needed.
        self._normal_ids = np.zeros(0, np.int32)
        self._table = np.zeros((0, 4), np.uint32)
        self._n_by_languages = Counter[int]()
        self._n_documents = self._n_tokens = 0
        self._tokenized = False
        self._slabs = Slabs()

    def read_texts(self, texts: Strings) -> tuple[TokenBlock, Positions]:
        """Return the tokens and their byte spans."""
        tokens, offsets, unnormalized, spans = self._scanner.scan(texts, True)
        if len(unnormalized):
            tokens[unnormalized] = self._normalized(tokens[unnormalized])
        negations = self._filter.apply(texts, tokens, offsets, spans)
        return self._survey(self._slabs.copy(tokens), offsets, negations), spans

    def read_tokens(self, documents: list[list[str]]) -> TokenBlock:
        self._tokenized = True
        tokens = self.words.ids(pack(list(chain.from_iterable(documents))), add=True)
        offsets = offsets_of(np.fromiter(map(len, documents), np.int64))
        return self._survey(tokens, offsets, np.empty((0, 2), np.int64))

    def statistics(self) -> WordStatistics:
        _, frequencies, certain, possible = with_capacity(self._table, len(self.words))[: len(self.words)].T
        return WordStatistics(
            self.words,
            frequencies.astype(np.int64),
            certain.copy(),
            possible.copy(),
            self._n_by_languages,
            self._n_tokens,
            self._tokenized,
        )

    def _normalized(self, tokens: Labels) -> Labels:
        """The id of each token's normal form, which is worked out once for each word."""
        self._normal_ids = with_capacity(self._normal_ids, len(self.words))
        new = tokens[self._normal_ids[tokens] == 0]
        if len(new):
            new = np.unique(new)
            self._normal_ids[new] = 1 + np.maximum(normal_ids(self.words, new, normalize), NO_WORD)
        return self._normal_ids[tokens] - 1

    def _survey(self, tokens: Labels, offsets: Positions, negations: Positions) -> TokenBlock:
        listed = self._listed
        languages, certain, spoken = identify(
            tokens, offsets, listed.evidence, listed.weights, listed.english_leads, listed.hesitations
        )
        self._table = with_capacity(self._table, len(self.words))
        certain_languages = np.where(certain, languages, 0)
        possible_languages = np.where(certain | (languages & ENGLISH != 0), 0, languages)
        count_words(
            tokens, offsets, certain_languages, possible_languages, self._n_documents + 1, self._table
        )
        self._n_documents += len(languages)
        self._n_tokens += len(tokens)
        non_empty = languages[offsets[1:] > offsets[:-1]]
        others = non_empty[non_empty != ENGLISH].tolist()
        self._n_by_languages.update(others)
        self._n_by_languages[ENGLISH] += len(non_empty) - len(others)
        return TokenBlock(tokens, offsets, negations, languages, certain, spoken)


class TokenStreams(NamedTuple):
    """A collection's tokens, in order. A block has the word ids of whichever reader met it."""

    statistics: WordStatistics
    blocks: list[tuple[int, TokenBlock]]  # each with its reader's number
    # For each reader but the first, whose lexicon it is: its words' ids in `statistics`.
    word_ids: list[Labels]


def read_streams(
    batches: Iterable[AnyBatch],
    runner: Runner,
    clean: Clean = None,
    report: Report = silent,
    *,
    ideographs: bool = True,
) -> TokenStreams:
    """Read a collection on all threads. `ideographs` is as for `WordReader`."""
    readers: dict[int, WordReader] = {}

    def read(batch: AnyBatch, n_characters: int, start: int, stop: int) -> tuple[int, TokenBlock]:
        thread = threading.get_ident()
        if thread not in readers:
            readers[thread] = WordReader(n_characters, runner.check, ideographs=ideographs)
        documents = batch.block(start, stop)
        if not isinstance(documents, Strings):
            return thread, readers[thread].read_tokens(documents)
        texts = clean(documents) if clean else documents
        return thread, readers[thread].read_texts(texts)[0]

    blocks = []
    n_documents = 0
    for batch in batches:
        blocks += over_blocks(batch, partial(read, batch), runner)
        n_documents += len(batch.lengths)
        report("Reading", n_documents, None)
    # A reader's statistics are copied out of its table, so the threads share that work.
    statistics, word_ids = _merged(*runner.map(WordReader.statistics, [*readers.values()] or [WordReader(0)]))
    numbers = {thread: number for number, thread in enumerate(readers)}
    return TokenStreams(statistics, [(numbers[thread], block) for thread, block in blocks], word_ids)
