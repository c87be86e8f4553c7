"""Tasks that turn partitions of text into counts under one vocabulary."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from docclust._base.matrix import document_frequencies, take_columns, take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.sparse.rows import Rows
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.markup import KINDS
from docclust.clustering.weighting import Weighting
from docclust.distributed.sampling import excerpt, n_sampled
from docclust.text.cleaning import Cleaner
from docclust.text.conflation import Terms, learn_terms
from docclust.text.corpus import read_corpus
from docclust.text.documents import Documents, as_documents, spread
from docclust.text.featurizer import Featurizer
from docclust.text.token_streams import TokenStreams, WordStatistics, merge_statistics, read_streams
from docclust.text.word_counter import WordCounter, count_streams, stack_blocks
from docclust.text.word_forms import WordTable

# The most text that boilerplate is learned from.
_PILOT_DOCUMENTS, _PILOT_CHARACTERS = 1 << 12, 1 << 21
# A partition keeps the texts of this many times an equal share of the sample, not knowing its true share yet.
_RESERVE = 2
# A term must be in this many documents.
_MIN_DF = 2


@dataclass(frozen=True, eq=False)
class TokenizedBlock:
    """One partition before terms are known.

    `shuffled` is its documents that hold a content word, in random order; `reserve` is the first ones' texts.
    """

    streams: TokenStreams
    n_documents: int
    nnz: int  # of the counts of its content words
    shuffled: Positions
    reserve: list[Any]

    def __sizeof__(self) -> int:
        """Dask places tasks, and spills to disk, by this."""
        tokens = sum(block.tokens.nbytes for _, block in self.streams.blocks)
        return (
            tokens
            + self.streams.statistics.__sizeof__()
            + 16 * self.n_documents
            + sum(map(len, self.reserve))
        )


@dataclass(frozen=True, eq=False)
class Block:
    """One partition's counts, its documents' numbers of content words, and its `TokenizedBlock.shuffled`."""

    counts: Rows
    lengths: Array
    shuffled: Positions

    def __sizeof__(self) -> int:
        return 8 * len(self.counts.data) + 20 * self.counts.n_rows


def pilot_sample(partition: Documents, n_pilots: int, _: Runner) -> list[Any]:
    """This partition's share of the documents that boilerplate is learned from."""
    batch = as_documents(partition, "a partition of texts")
    if not batch.lengths.any():
        return []
    size = min(_PILOT_DOCUMENTS, int(_PILOT_CHARACTERS / np.minimum(batch.lengths, 1 << 12).mean()))
    return [excerpt(batch.documents[doc]) for doc in spread(len(batch.documents), size // n_pilots).tolist()]


def learn_featurizer(
    samples: list[list[Any]], stop_words: list[str], clean: bool, runner: Runner
) -> Featurizer | None:
    """Learn how to clean from the pilot sample, unless that is empty."""
    texts = list(chain.from_iterable(samples))
    return read_corpus(texts, runner, stop_words=stop_words, clean=clean).featurizer if texts else None


def tokenize(
    partition: Documents, pilot: Featurizer, k: int, n_partitions: int, seed: list[int], runner: Runner
) -> TokenizedBlock:
    """Keep the tokens, since which words are forms of one term depends on the whole collection."""
    batch = as_documents(partition, "a partition of texts")
    streams = read_streams([batch], runner, pilot.cleaner)
    table = WordTable.of_plain_words(streams.statistics, _counter(pilot).packed_stop_words())
    blocks = count_streams(streams, table, runner).blocks
    sizes = np.concatenate([np.zeros(0, np.int64), *(np.diff(block.indptr) for block in blocks)])
    shuffled = np.random.default_rng(seed).permutation(np.flatnonzero(sizes))
    nnz = int(sizes.sum())
    n_kept = 1 + _RESERVE * n_sampled(k, len(shuffled), nnz) // n_partitions
    reserve = [excerpt(batch.documents[doc]) for doc in shuffled[:n_kept].tolist()]
    return TokenizedBlock(streams, len(sizes), nnz, shuffled, reserve)


def measure(block: TokenizedBlock, _: Runner) -> tuple[int, int, int, int]:
    """Return the numbers of (documents, non-empty ones, nonzeros, texts in reserve)."""
    return block.n_documents, len(block.shuffled), block.nnz, len(block.reserve)


def list_words(block: TokenizedBlock, _: Runner) -> WordStatistics:
    return block.streams.statistics


def merge_words(parts: Sequence[WordStatistics], _: Runner) -> WordStatistics:
    return merge_statistics(parts, Lexicon(2 * max(len(part.words) for part in parts)))[0]


def find_terms(statistics: WordStatistics, pilot: Featurizer, runner: Runner) -> Terms:
    # Learning adds to the lexicon, and a task must leave its input as it is.
    own_copy = merge_words([statistics], runner)
    return learn_terms(own_copy, _counter(pilot).packed_stop_words(), _MIN_DF)


def count(block: TokenizedBlock, terms: Terms, pilot: Featurizer, runner: Runner) -> Block:
    """Count all of the terms, of which some will turn out too rare to keep."""
    table = terms.forms.table(block.streams.statistics, _counter(pilot).packed_stop_words(), runner)
    blocks, _, lengths = count_streams(block.streams, table, runner)
    counts = stack_blocks(blocks, np.arange(table.n_terms, dtype=np.int32), runner)
    return Block(counts, lengths, block.shuffled)


def list_frequencies(block: Block, runner: Runner) -> Array:
    return document_frequencies(block.counts, runner)


def add_frequencies(parts: Sequence[Array], _: Runner) -> Array:
    return np.sum(parts, axis=0)


def common_featurizer(
    terms: Terms, frequencies: Array, pilot: Featurizer, n_documents: int, _: Runner
) -> Featurizer:
    """The featurizer whose columns are the terms that two or more documents of the collection hold."""
    counter = copy.copy(_counter(pilot))
    scale = n_documents / counter.n_documents_
    forms, spellings, _columns = terms.keep(frequencies >= _MIN_DF)
    counter.set_terms(forms, spellings, n_documents)
    if pilot.cleaner is None or scale <= 1:
        return Featurizer.of(counter, pilot.cleaner)
    return Featurizer.of(counter, _scaled_up(pilot.cleaner, scale))


def common_weighting(frequencies: Array, n_non_empty: int, runner: Runner) -> Weighting:
    """The weighting of those columns by the whole collection's document frequencies."""
    return Weighting.of_frequencies(frequencies[frequencies >= _MIN_DF], n_non_empty, runner)


def _counter(pilot: Featurizer) -> WordCounter:
    assert isinstance(pilot.counter, WordCounter)
    return pilot.counter


def _scaled_up(cleaner: Cleaner, scale: float) -> Cleaner:
    """The same cleaner, with what it removed from the pilot sample scaled to the whole collection."""
    removed = cleaner.removed
    kinds = (*KINDS, "repeats", "residue", "non_answers", "blanks")
    totals: dict[str, Any] = {kind: round(scale * getattr(removed, kind)) for kind in kinds}
    line_counts = [round(scale * count) for count in removed.line_counts]
    return replace(cleaner, removed=replace(removed, **totals, line_counts=line_counts, estimated=True))


def keep_shared(block: Block, frequencies: Array, runner: Runner) -> Block:
    """Move to the columns of `common_featurizer`."""
    return replace(block, counts=take_columns(block.counts, np.flatnonzero(frequencies >= _MIN_DF), runner))


def draw_counts(block: Block, quota: int, runner: Runner) -> Block:
    docs = np.sort(block.shuffled[:quota])
    return Block(take_rows(block.counts, docs, runner), block.lengths[docs], docs[:0])


def draw_texts(
    block: TokenizedBlock, partition: Documents | None, quota: int, first: int, _: Runner
) -> tuple[Positions, list[Any]]:
    """The positions and texts of `draw_counts`' rows. `partition` is given if the reserve is too small."""
    docs, texts = block.shuffled[:quota], block.reserve
    if partition is not None:
        documents = as_documents(partition).documents
        texts = [excerpt(documents[doc]) for doc in docs.tolist()]
    order = np.argsort(docs)
    return first + docs[order], [texts[at] for at in order.tolist()]
