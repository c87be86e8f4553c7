"""All cosines between two sets of unit rows, a cache-sized tile at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from docclust._base.matrix import document_frequencies, to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Floats, Positions
from docclust._core.similarity.products import Index, Sweep, place, place_both_ways
from docclust._core.sparse.rows import Rows

# A term in this share of the rows costs less as a dense line than as postings.
FREQUENT_SHARE = 1 / 14
# Terms that a pair of rows shares, on average.
FEW_SHARED_TERMS = 0.25
# Queries that pass over a panel while it is in cache.
BLOCK_QUERIES = 512
# The width of a tile that BLAS computes.
DENSE_WIDTH = 4096

# Takes the `firsts`, `starts` and `out` of `Products.fill`.
Write: TypeAlias = Callable[[Positions, Positions, Floats], None]


class Products:
    """The products of `queries` with `targets`. No row may be longer than 1."""

    def __init__(self, queries: Rows, targets: Rows, runner: Runner) -> None:
        self.dense = queries.dense and targets.dense
        if not (queries.dense or targets.dense):
            queries, targets = _without_unused_terms(queries, targets)
        self.queries, self.targets, self.runner = queries, targets, runner

    @cached_property
    def frequencies(self) -> Positions:
        return document_frequencies(self.targets, self.runner)

    @cached_property
    def index(self) -> Index:
        frequent = np.flatnonzero(self.frequencies > max(1, FREQUENT_SHARE * self.targets.n_rows))
        return Index(self.targets, self.frequencies, frequent)

    def postings(self) -> Index | None:
        """An index of postings alone, if rows share so few terms that most pairs are best skipped."""
        queries, targets = self.queries, self.targets
        if queries.dense or targets.dense:
            return None
        asked = self.frequencies if queries is targets else document_frequencies(queries, self.runner)
        n_shared = (asked * self.frequencies.astype(float)).sum()
        if n_shared < FEW_SHARED_TERMS * queries.n_rows * targets.n_rows:
            return Index(targets, self.frequencies, np.empty(0, np.int64))
        return None

    def each_block(self, count: int, task: Callable[[slice], object]) -> None:
        """Run `task` on slices of `count` queries: side by side, unless BLAS brings its own threads."""
        if self.dense:
            for block in query_blocks(count):
                task(block)
        else:
            _ = self.index  # built once, before the threads ask for it
            self.runner.map(task, query_blocks(count))

    def fill(self, firsts: Positions, starts: Positions, out: Floats) -> None:
        """Write query q's product with each target t from `firsts[q]` on to `out[starts[q] + t]`."""
        docs = np.arange(self.queries.n_rows)

        def task(block: slice) -> None:
            for _, write in self._panels(self.queries, docs[block], int(firsts[block].min())):
                write(firsts[block], starts[block], out)

        self.each_block(len(docs), task)

    def fill_square(self, out: Floats) -> None:
        """Write the products of the targets with themselves: each is computed once, and mirrored."""

        def task(block: slice) -> None:
            for first, tile in self.tiles(np.arange(block.start, block.stop), block.stop):
                place_both_ways(tile, block.start, first, out)

        self.each_block(len(out), task)

    def tiles(self, docs: Positions, stop: int | None = None) -> Iterator[tuple[int, Floats]]:
        """Yield (first target, products of queries `docs` with a run of targets), as far as `stop`.

        The tiles share memory.
        """
        firsts, places = np.zeros(len(docs), np.int64), np.arange(len(docs))
        memory = np.empty(0, np.float32)
        for span, write in self._panels(self.queries, docs, 0, stop):
            size = len(docs) * len(span)
            memory = memory[:size] if size <= len(memory) else np.empty(size, np.float32)
            write(firsts, places * len(span) - span.start, memory)
            yield span.start, memory.reshape(len(docs), len(span))

    def with_row(self, row: Rows) -> Floats:
        """The products of the targets with one more row, which has the form and the terms of `targets`."""
        zero, products = np.zeros(1, np.int64), np.empty(self.targets.n_rows, np.float32)
        for _, write in self._panels(row, zero, 0):
            write(zero, zero, products)
        return products

    def _panels(
        self, queries: Rows, docs: Positions, first: int, stop: int | None = None
    ) -> Iterator[tuple[range, Write]]:
        """Yield runs of targets that cover `first` to `stop`, each with the call that writes it."""
        n_targets = self.targets.n_rows
        if self.dense:
            left, right = to_matrix(queries)[docs], to_matrix(self.targets)
            for low in range(first, stop or n_targets, DENSE_WIDTH):
                tile = left @ right[low : low + DENSE_WIDTH].T
                yield range(low, low + tile.shape[1]), partial(place, tile, low)
        else:
            width = self.index.width
            sweep = Sweep(self.index, queries, docs, first // width)
            for low in range(first // width * width, stop or n_targets, width):
                yield range(low, min(low + width, n_targets)), sweep.advance


def query_blocks(count: int) -> list[slice]:
    return [slice(at, min(at + BLOCK_QUERIES, count)) for at in range(0, count, BLOCK_QUERIES)]


def _without_unused_terms(queries: Rows, targets: Rows) -> tuple[Rows, Rows]:
    """Renumber the terms if most are unused, so that no cost grows with the width of the matrix."""
    terms = targets.indices if queries is targets else np.concatenate([targets.indices, queries.indices])
    if targets.n_columns <= 4 * len(terms):
        return queries, targets
    used, inverse = np.unique(terms, return_inverse=True)
    ids = inverse.astype(np.int32)
    return (
        Rows(queries.data, ids[len(ids) - len(queries.indices) :], queries.indptr, len(used)),
        Rows(targets.data, ids[: len(targets.indices)], targets.indptr, len(used)),
    )
