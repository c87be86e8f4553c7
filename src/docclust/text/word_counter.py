"""How `cluster` and `describe` count texts unless they are given a vectorizer."""

import copy
import threading
from collections.abc import Iterable
from itertools import compress
from typing import NamedTuple

import numpy as np

from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust._core.text.conflation import COMPOUND, classify
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.analyzer import BlockCounter, Clean
from docclust.text.conflation import learn_terms
from docclust.text.counter import TermCounter
from docclust.text.documents import AnyBatch, Batch
from docclust.text.listed_words import cased_variants, listed_words
from docclust.text.stop_words import packed_stop_words, with_normal_forms
from docclust.text.tally import Counted, join_blocks
from docclust.text.token_streams import TokenStreams, read_streams
from docclust.text.vocabulary import Vocabulary, blanked
from docclust.text.word_forms import WordForms, WordTable


class WordCounter(TermCounter):
    """A `TermCounter` with one term for all the forms of a word, and a stop list for each document.

    Of the parameters it reads only `stop_words`, which are left out beside the function words, and `min_df`,
    as a number of documents. A term is spelt as its commonest form, never as a stem.
    """

    word_forms_: WordForms

    def packed_stop_words(self) -> Strings:
        return with_normal_forms(packed_stop_words(self.stop_words))

    def set_terms(self, forms: WordForms, terms: Strings, n_documents: int) -> None:
        """Take what a fit on `n_documents` has learned."""
        self._start()
        self.word_forms_, self._vocabulary, self.n_documents_ = forms, Vocabulary(terms), n_documents

    def count_written(self, batch: Batch, runner: Runner, clean: Clean = None) -> tuple[Rows, Strings]:
        """Return (counts, words) with a column for each word as it is written, however rare."""
        streams = read_streams([batch], runner, clean, ideographs=False)
        table = WordTable.of_plain_words(streams.statistics, self.packed_stop_words())
        blocks = count_streams(streams, table, runner).blocks
        columns = np.arange(table.n_terms, dtype=np.int32)
        return stack_blocks(blocks, columns, runner), streams.statistics.words.strings()

    def limited_to(self, written: Strings, is_kept: Array) -> "WordCounter":
        """A copy that counts only the kept columns, and spells no content word but the `written` ones.

        Any other term is left blank.
        """
        compounds = written.take(np.flatnonzero(classify(written) == COMPOUND))
        parts = self.word_forms_.split(compounds).words
        terms = self._vocabulary.terms
        # A Han character has no other form, so it is as widely held as its term.
        characters = pack([term for term in compress(terms.tolist(), is_kept) if len(term) == 1])
        capitals = listed_words().words.take(cased_variants().ravel())
        words = Lexicon(len(written))
        for some in (written, parts, characters, capitals, self.word_forms_.function_terms):
            words.ids(some, add=True)
        is_spelt = is_kept & (words.ids(terms) >= 0)
        counter = copy.copy(self)
        counter.set_terms(
            self.word_forms_.limited_to(words, is_kept), blanked(terms, is_spelt), self.n_documents_
        )
        return counter

    def with_words_of(self, batch: Batch, runner: Runner, clean: Clean = None) -> "WordCounter":
        """Return a copy that has further columns, for the batch's terms of which it knows no form."""
        other = WordCounter(**self.get_params())
        other._learn([batch], runner, clean=clean)
        forms, new_terms = self.word_forms_.extended(other.word_forms_, batch.tokenized)
        counter = copy.copy(self)
        terms = self._vocabulary.extended(other._vocabulary.terms.take(new_terms)).terms
        counter.set_terms(forms, terms, self.n_documents_)
        return counter

    def _learn(
        self,
        batches: Iterable[AnyBatch],
        runner: Runner,
        report: Report = silent,
        clean: Clean = None,
        *,
        resume: bool = False,
    ) -> Counted:
        assert not resume, "Terms depend on the whole collection, so they are learned at once."
        streams = read_streams(batches, runner, clean, report)
        terms = learn_terms(streams.statistics, self.packed_stop_words(), int(self.min_df))
        table = terms.forms.table(streams.statistics, self.packed_stop_words(), runner)
        counted = count_streams(streams, table, runner)
        forms, spellings, columns = terms.keep(counted.frequencies(table.n_terms) >= self.min_df)
        counts = stack_blocks(counted.blocks, columns, runner)
        self.set_terms(forms, spellings, counts.n_rows)
        return Counted(counts, counted.lengths)

    def _count(
        self, batches: Iterable[AnyBatch], runner: Runner, report: Report = silent, clean: Clean = None
    ) -> Counted:
        streams = read_streams(batches, runner, clean, report)
        table = self.word_forms_.table(streams.statistics, self.packed_stop_words(), runner)
        counted = count_streams(streams, table, runner)
        columns = np.arange(len(self._vocabulary), dtype=np.int32)
        return Counted(stack_blocks(counted.blocks, columns, runner), counted.lengths)

    def _save_fit(self) -> State:
        return {**super()._save_fit(), "word_forms": self.word_forms_.to_state()}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        saved.require(not self._n_hashed, "cannot have hashed columns")
        self.word_forms_ = WordForms.from_state(saved["word_forms"], len(self._vocabulary))


def stack_blocks(blocks: list[Rows], columns: Labels, runner: Runner) -> Rows:
    """The matrix of `count_streams`' blocks, with term t in `columns[t]`. The list is emptied."""
    pairs = [(block, columns) for block in blocks]
    blocks.clear()
    return join_blocks(pairs, int(columns.max(initial=-1)) + 1, runner)


class StreamCounts(NamedTuple):
    blocks: list[Rows]  # with terms in order of first use
    thread_frequencies: list[Array]  # the document frequencies in each thread's blocks
    lengths: Array  # by document: its number of content words

    def frequencies(self, n_terms: int) -> Array:
        """Each term's document frequency."""
        return sum(self.thread_frequencies, np.zeros(n_terms, np.int64))


def count_streams(streams: TokenStreams, table: WordTable, runner: Runner) -> StreamCounts:
    """Count each block. The streams are emptied, and their tokens freed or overwritten."""
    n_terms = table.n_terms
    tables = [table, *map(table.for_reader, streams.word_ids)]
    counters: dict[int, BlockCounter] = {}
    pending = dict(enumerate(streams.blocks))
    streams.blocks.clear()

    def count(at: int) -> tuple[Rows, Array]:
        reader, block = pending.pop(at)
        terms, offsets, lengths = tables[reader].terms_of(block)
        thread = threading.get_ident()
        if thread not in counters:
            counters[thread] = BlockCounter(n_terms)
        return counters[thread].count(terms, offsets, n_terms, block.tokens), lengths

    counted = runner.map(count, list(pending))
    return StreamCounts(
        [block for block, _ in counted],
        [counter.frequencies(n_terms) for counter in counters.values()],
        np.concatenate([np.zeros(0, np.int32), *(lengths for _, lengths in counted)]),
    )
