"""All cosines between two sets of unit rows, a cache-sized tile at a time."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from docclust._base.matrix import document_frequencies, to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Floats, Positions
from docclust._core.similarity.panels import PanelIndex, PanelMultiplier
from docclust._core.similarity.products import InvertedIndex, write_symmetric, write_tile
from docclust._core.sparse.rows import Rows

# A term in more than this share of the rows is faster to multiply as a dense row than as a posting list.
FREQUENT_SHARE = 1 / 12
# If two rows share fewer terms than this on average, it pays to visit only the pairs that share one.
FEW_SHARED_TERMS = 0.25
# Building panels costs as much per non-zero as scoring this many pairs, which few queries do not repay.
PANEL_BUILDING_COST = 8
# The queries that pass over a panel of targets while it is in cache.
BLOCK_QUERIES = 512
# The targets in a tile that BLAS computes.
DENSE_WIDTH = 4096

# Computes a tile, and writes it as `Products.fill` does, with the same arguments.
TileWriter: TypeAlias = Callable[[Positions, Positions, Floats], None]


class Products:
    """The products of `queries` with `targets`. No row may be longer than 1."""

    def __init__(self, queries: Rows, targets: Rows, runner: Runner) -> None:
        self.dense = queries.dense and targets.dense
        if not (queries.dense or targets.dense):
            queries, targets = _without_unused_terms(queries, targets)
        self.queries, self.targets, self.runner = queries, targets, runner

    @cached_property
    def doc_frequencies(self) -> Positions:
        return document_frequencies(self.targets, self.runner)

    @cached_property
    def index(self) -> PanelIndex:
        frequent = np.flatnonzero(self.doc_frequencies > max(1, FREQUENT_SHARE * self.targets.n_rows))
        index = PanelIndex(self.targets, frequent)
        first_docs = np.minimum(np.arange(index.n_panels + 1) * index.panel_width, index.n_docs)
        self.runner.over(self.targets.indptr[first_docs], index.fill)
        index.link()
        return index

    def postings_index(self) -> InvertedIndex | None:
        """Return an index of posting lists alone, if the queries share few terms with the targets."""
        queries, targets = self.queries, self.targets
        if queries.dense or targets.dense:
            return None
        in_queries = (
            self.doc_frequencies if queries is targets else document_frequencies(queries, self.runner)
        )
        n_shared = (in_queries * self.doc_frequencies.astype(float)).sum()
        n_pairs = queries.n_rows * targets.n_rows
        if queries is not targets:
            n_pairs += PANEL_BUILDING_COST * len(targets.data)
        if n_shared < FEW_SHARED_TERMS * n_pairs:
            return InvertedIndex(targets, self.doc_frequencies)
        return None

    def each_block(self, n_queries: int, task: Callable[[slice], object], scale: int = 1) -> None:
        """Run `task` on each of the `query_blocks`: in parallel, unless BLAS brings its own threads."""
        if self.dense:
            for block in query_blocks(n_queries, scale):
                task(block)
        else:
            _ = self.index  # built once, before the threads ask for it
            self.runner.map(task, query_blocks(n_queries, scale))

    def fill(self, first_columns: Positions, row_starts: Positions, out: Floats) -> None:
        """Write query i's product with each target j >= `first_columns[i]` to `out[row_starts[i] + j]`."""
        ids = np.arange(self.queries.n_rows)

        def fill_block(block: slice) -> None:
            for _, write in self._writers(self.queries, ids[block], int(first_columns[block].min())):
                write(first_columns[block], row_starts[block], out)

        self.each_block(len(ids), fill_block)

    def fill_symmetric(self, out: Floats) -> None:
        """Write the products of the targets with themselves: each is computed once, and mirrored."""

        def fill_block(block: slice) -> None:
            for first, tile in self.tiles(np.arange(block.start, block.stop), block.stop):
                write_symmetric(tile, block.start, first, out)

        self.each_block(len(out), fill_block)

    def tiles(self, ids: Positions, stop: int | None = None) -> Iterator[tuple[int, Floats]]:
        """Yield (first target, products of the queries `ids` with a range of targets), as far as `stop`.

        Each tile overwrites the one before.
        """
        first_columns, buffer = np.zeros(len(ids), np.int64), np.empty(0, np.float32)
        for columns, write in self._writers(self.queries, ids, 0, stop):
            size = len(ids) * len(columns)
            buffer = buffer[:size] if size <= len(buffer) else np.empty(size, np.float32)
            write(first_columns, np.arange(len(ids)) * len(columns) - columns.start, buffer)
            yield columns.start, buffer.reshape(len(ids), len(columns))

    def with_row(self, row: Rows) -> Floats:
        """Return the products of the targets with one more row, which has their form and their terms."""
        zero, products = np.zeros(1, np.int64), np.empty(self.targets.n_rows, np.float32)
        for _, write in self._writers(row, zero, 0):
            write(zero, zero, products)
        return products

    def _writers(
        self, queries: Rows, ids: Positions, start: int, stop: int | None = None
    ) -> Iterator[tuple[range, TileWriter]]:
        """Yield ranges of targets that cover [start, stop), each with the function that writes its tile."""
        n_targets = self.targets.n_rows
        if self.dense:
            left, right = to_matrix(queries)[ids], to_matrix(self.targets)
            for low in range(start, stop or n_targets, DENSE_WIDTH):
                tile = left @ right[low : low + DENSE_WIDTH].T
                yield range(low, low + tile.shape[1]), partial(write_tile, tile, low)
        else:
            width = self.index.panel_width
            multiplier = PanelMultiplier(self.index, queries, ids, start // width)
            for low in range(start // width * width, stop or n_targets, width):
                yield range(low, min(low + width, n_targets)), multiplier.next_panel


def query_blocks(n_queries: int, scale: int = 1) -> list[slice]:
    """Cut the queries into blocks of `scale` times BLOCK_QUERIES."""
    size = scale * BLOCK_QUERIES
    return [slice(at, min(at + size, n_queries)) for at in range(0, n_queries, size)]


def _without_unused_terms(queries: Rows, targets: Rows) -> tuple[Rows, Rows]:
    """Renumber the terms if most are unused, so that no cost grows with the width of the matrix."""
    terms = targets.indices if queries is targets else np.concatenate([targets.indices, queries.indices])
    if targets.n_columns <= 4 * len(terms):
        return queries, targets
    used, inverse = np.unique(terms, return_inverse=True)
    indices = inverse.astype(np.int32)
    return (
        Rows(queries.data, indices[len(indices) - len(queries.indices) :], queries.indptr, len(used)),
        Rows(targets.data, indices[: len(targets.indices)], targets.indptr, len(used)),
    )
