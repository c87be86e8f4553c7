"""Counts a whole collection on all threads, and lays the counts out under the final columns."""

import math
import threading
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows, count_kept, renumber
from docclust._core.sparse.sorting import sort_rows
from docclust._core.text.counting import uncounted
from docclust._core.text.strings import Strings, pack
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.documents import AnyBatch, Batch, as_tokens, token_batch

Result = TypeVar("Result")

# The most text in a block. The steps between its kernels hold the GIL, and take the same time at any size.
_BLOCK_CHARACTERS = 1 << 20
# The least text that is worth a thread of its own, which needs a lexicon of its own too.
_THREAD_CHARACTERS = 1 << 18
# The fixed work for each document, in characters.
_DOCUMENT_COST = 16
# Adding up counts is so quick that a task takes this many.
_SUMMED_NONZEROS = 1 << 20


class Counted(NamedTuple):
    """Documents' counts, and their numbers of terms, including those that have no column."""

    counts: Rows
    lengths: Array

    def n_unknown(self, runner: Runner) -> Array:
        """How many of each document's terms have no column."""
        n_unknown = np.empty(self.counts.n_rows, np.int32)
        runner.over(
            self.counts.indptr,
            lambda start, stop: uncounted(self.counts, self.lengths, start, stop, n_unknown),
            _SUMMED_NONZEROS,
        )
        return n_unknown


class _Block(NamedTuple):
    reader: Reader
    counts: Rows
    lengths: Array


class Tally:
    """The counts of a collection, each block under the term ids of the reader that met it.

    Which reader meets which block depends on timing. Nothing that leaves this class does, as long as
    columns are chosen from the terms' text and totals, never from their ids.
    """

    def __init__(
        self, analyzer: Analyzer, batches: Iterable[AnyBatch], runner: Runner, report: Report = silent
    ) -> None:
        self._analyzer, self._runner = analyzer, runner
        self._readers: dict[int, Reader] = {}
        self._blocks: list[_Block] = []
        self._merged_ids: dict[Reader, Labels] = {}
        self.n_documents = 0
        for batch in batches:
            if analyzer.tokenizer is not None and not batch.tokenized:
                batch = self._tokenize(batch, analyzer.tokenizer)
            self._blocks += over_blocks(batch, partial(self._count, batch), runner)
            self.n_documents += len(batch.lengths)
            report("Reading", self.n_documents, None)

    def _tokenize(self, batch: AnyBatch, tokenizer: Callable[[str], Iterable[str]]) -> Batch:
        # On the caller's thread: a user's function need not be safe in threads.
        clean = self._analyzer.clean
        packed = batch.texts(0, len(batch.lengths))
        texts = (clean(packed) if clean else packed).tolist()
        return token_batch(
            [as_tokens(tokenizer(text), "The tokenizer's result") if text else [] for text in texts]
        )

    def _count(self, batch: AnyBatch, n_characters: int, start: int, stop: int) -> _Block:
        thread = threading.get_ident()
        if thread not in self._readers:
            # One block can make a huge vocabulary grow, and only the main thread hears Ctrl-C.
            self._readers[thread] = Reader(self._analyzer, n_characters, self._runner.check)
        reader = self._readers[thread]
        return _Block(reader, *reader.count(batch.block(start, stop)))

    def merge(self) -> tuple[Strings, Array]:
        """Return every term, in no fixed order, and its document frequency, which may be 0."""
        if not self._readers:
            return pack([]), np.zeros(0, np.int64)
        first, *others = self._readers.values()
        first_frequencies = first.frequencies
        self._merged_ids = {first: np.arange(len(first_frequencies), dtype=np.int32)}
        for reader in others:
            self._merged_ids[reader] = first.terms.ids(reader.terms.strings(), add=True)
        frequencies = np.zeros(len(first.terms), np.int64)
        frequencies[: len(first_frequencies)] = first_frequencies
        for reader in others:
            frequencies[self._merged_ids[reader]] += reader.frequencies
        return first.terms.strings(), frequencies

    def totals(self, n_terms: int) -> Array:
        """The collection frequency of each of the merged terms."""
        totals = np.zeros(n_terms)
        for reader, counts, _ in self._blocks:
            np.add.at(totals, self._merged_ids[reader][counts.indices], counts.data.astype(np.float64))
        return totals

    def matrix_of_merged(self, columns: Labels, n_columns: int) -> Counted:
        """The counts, with merged term i in `columns[i]`; -1 leaves it out."""
        return self._lay_out({reader: columns[ids] for reader, ids in self._merged_ids.items()}, n_columns)

    def matrix(self, columns_of: Callable[[Strings], Labels], n_columns: int) -> Counted:
        """The counts, with each term where `columns_of` puts it. Terms that share a column are not added."""
        readers = list(self._readers.values())
        columns = self._runner.map(lambda reader: columns_of(reader.terms.strings()), readers)
        return self._lay_out(dict(zip(readers, columns, strict=True)), n_columns)

    def _lay_out(self, columns: dict[Reader, Labels], n_columns: int) -> Counted:
        blocks = [(block.counts, columns[block.reader]) for block in self._blocks]
        lengths = np.concatenate(
            [np.zeros(0, int), *(block.lengths for block in self._blocks)], dtype=np.int32
        )
        self._blocks = []
        return Counted(join_blocks(blocks, n_columns, self._runner), lengths)


def over_blocks(batch: AnyBatch, task: Callable[[int, int, int], Result], runner: Runner) -> list[Result]:
    """Return `task(the batch's size in characters, start, stop)` for each block of its documents."""
    work = offsets_of(batch.lengths + _DOCUMENT_COST)
    total = int(work[-1])
    n_blocks = max(math.ceil(total / _BLOCK_CHARACTERS), 1)
    if total >= 2 * _THREAD_CHARACTERS:
        # Each thread gets the same number of blocks.
        n_blocks += -n_blocks % min(runner.n_threads, total // _THREAD_CHARACTERS)
    return runner.over(work, partial(task, total), math.ceil(total / n_blocks))


def join_blocks(blocks: list[tuple[Rows, Labels]], n_columns: int, runner: Runner) -> Rows:
    """Stack blocks of unsorted counts, each with the column of each of its terms or -1, as one CSR matrix.

    One pass sizes the rows, and one fills them. The list is emptied, to free each block once it is copied.
    """
    first_rows = offsets_of(np.array([counts.n_rows for counts, _ in blocks], np.int64))
    sizes = np.empty(first_rows[-1], np.int64)
    pending = dict(enumerate(blocks))
    blocks.clear()

    def measure(at: int) -> None:
        counts, columns = pending[at]
        count_kept(counts, columns, 0, counts.n_rows, sizes[first_rows[at] :])

    def write(at: int) -> None:
        counts, columns = pending.pop(at)
        renumber(counts, columns, indptr[first_rows[at] :], 0, counts.n_rows, data, indices)
        sort_rows(indptr, n_columns, first_rows[at], first_rows[at + 1], data, indices)

    runner.map(measure, list(pending))
    indptr = offsets_of(sizes)
    data, indices = np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32)
    runner.map(write, list(pending))
    return Rows(data, indices, indptr, n_columns)
