"""Candidate neighbours of dense rows, from an inverted file with scalar quantisation.

K-means divides the rows into cells, and each row is compared with the members of its nearest cells (Sivic and
Zisserman, 2003; IVF-SQ8 in Faiss). A comparison serves both rows, so a pair is found if either probes the
other's cell.
"""

import math
from functools import partial

import numpy as np
import scipy.sparse

from docclust._base.labels import compact_labels
from docclust._base.matrix import dense_rows, non_empty, offsets_of, row_nnz, to_matrix, transposed, unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Positions
from docclust._core.similarity.graph import NeighborGraph
from docclust._core.similarity.quantized import MIN_SCORE, QuantizedRows, QuantizedTable
from docclust._core.sparse.rows import Rows

# The number of cells, over the square root of the number of rows.
CELLS_PER_ROOT = 3
# The iterations of spherical k-means. The cells need not have converged.
N_ITERATIONS = 3
# Each iteration draws a new sample, with this many rows for each cell.
SAMPLE_PER_CELL = 24
# The number of probes is the least that finds this share of the neighbours of a sample.
TARGET_RECALL = 0.988
# The rows in that sample.
RECALL_SAMPLE = 512
# Rows without structure would need every cell, so this bounds the time.
MAX_PROBES = 128
# Only duplicates make a cell this many times as large as planned. Its further members are only queries.
MAX_CELL_RATIO = 16
# The pairs that one task compares.
BLOCK_PAIRS = 1 << 22


class InvertedFile:
    """The cells of dense unit rows. Empty rows are in none."""

    def __init__(self, rows: Rows, runner: Runner) -> None:
        self.vectors, self.docs, self.runner = to_matrix(rows), non_empty(rows), runner
        self.rng = np.random.default_rng(0)
        # Many encoders give all rows a large common part, on which no bits should be spent.
        self.origin = self.vectors[self._sample(RECALL_SAMPLE)].mean(axis=0)
        self.quantized = self._quantize(self.vectors)
        self._set_centers(self.vectors[self._sample(int(CELLS_PER_ROOT * math.sqrt(len(self.docs))))])
        for _ in range(N_ITERATIONS):
            sample = self._sample(SAMPLE_PER_CELL * self.n_cells)
            labels, n_cells = compact_labels(self._nearest_cells(sample, 1)[:, 0])
            membership = scipy.sparse.csr_array(
                (np.ones(len(sample), np.float32), (labels, sample)), shape=(n_cells, rows.n_rows)
            )
            sums = membership @ self.vectors
            self._set_centers(to_matrix(unit_rows(dense_rows(sums), runner)))

    def search(self, n_neighbors: int, n_candidates: int) -> tuple[Positions, Labels]:
        """Return the rows that are not empty, cell by cell, and the candidates of every row, or -1."""
        probes = self._nearest_cells(self.docs, self._choose_n_probes(n_neighbors))
        members, visitors = self._by_cell(probes[:, :1]), self._by_cell(probes[:, 1:])
        planned_size = math.sqrt(len(self.docs)) / CELLS_PER_ROOT
        max_size = max(int(MAX_CELL_RATIO * planned_size), n_candidates + 1)
        sizes = np.minimum(row_nnz(members), max_size)
        graph = NeighborGraph(len(self.vectors), n_candidates, MIN_SCORE)

        def search_cells(queries: Rows, start: int, stop: int) -> None:
            for cell in range(start, stop):
                if sizes[cell]:
                    table = QuantizedTable(self.quantized, self._docs_of(members, cell)[: sizes[cell]])
                    table.search(self.quantized, self._docs_of(queries, cell), True, graph)

        # Each row's own cell comes first, so that few of the later pairs pass the graph's thresholds.
        for queries in members, visitors:
            self.runner.over(
                offsets_of(sizes * row_nnz(queries)), partial(search_cells, queries), BLOCK_PAIRS
            )
        return self.docs[members.indices], graph.to_arrays()[0]

    def _by_cell(self, cells: Labels) -> Rows:
        """Invert the lists of cells that the rows have."""
        indptr = np.arange(len(cells) + 1) * cells.shape[1]
        return transposed(Rows(np.ones(cells.size, np.float32), cells.flatten(), indptr, self.n_cells))

    def _docs_of(self, lists: Rows, cell: int) -> Positions:
        return self.docs[lists.indices[lists.indptr[cell] : lists.indptr[cell + 1]]]

    def _choose_n_probes(self, n_neighbors: int) -> int:
        """Search a sample exhaustively, and count the probes that would find each of its neighbours."""
        sample = self._sample(RECALL_SAMPLE)
        table = QuantizedTable(self.quantized, sample)
        graph = NeighborGraph(len(self.vectors), n_neighbors, MIN_SCORE)
        self.runner.over(
            np.arange(len(self.docs) + 1),
            lambda start, stop: table.search(self.quantized, self.docs[start:stop], False, graph),
            BLOCK_PAIRS // len(sample),
        )
        neighbors = graph.to_arrays()[0][sample].ravel().astype(np.int64)
        max_probes = min(MAX_PROBES, self.n_cells)
        own = np.repeat(self._nearest_cells(sample, max_probes), n_neighbors, axis=0)
        theirs = self._nearest_cells(neighbors, max_probes)
        found = np.logical_or.accumulate((own == theirs[:, :1]) | (theirs == own[:, :1]), axis=1)
        return min(int(np.searchsorted(found.mean(axis=0), TARGET_RECALL)) + 1, max_probes)

    def _nearest_cells(self, queries: Positions, n_nearest: int) -> Labels:
        cells = np.empty((len(queries), n_nearest), np.int32)
        self.runner.over(
            np.arange(len(queries) + 1),
            lambda start, stop: self.centers.nearest_columns(
                self.quantized, queries[start:stop], cells[start:stop]
            ),
            BLOCK_PAIRS // self.n_cells,
        )
        return cells

    def _set_centers(self, centers: Floats) -> None:
        self.n_cells = len(centers)
        self.centers = QuantizedTable(self._quantize(centers), np.arange(self.n_cells))

    def _quantize(self, vectors: Floats) -> QuantizedRows:
        quantized = QuantizedRows(*vectors.shape)
        indptr = np.arange(len(vectors) + 1) * vectors.shape[1]
        self.runner.over(indptr, lambda start, stop: quantized.fill(vectors, self.origin, start, stop))
        return quantized

    def _sample(self, size: int) -> Positions:
        return np.sort(self.rng.choice(self.docs, min(size, len(self.docs)), replace=False))
