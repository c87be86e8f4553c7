"""Candidate neighbours of dense rows, from an inverted file with scalar quantisation.

K-means divides the rows into cells, and each row is compared with the members of its nearest cells (Sivic and
Zisserman, 2003; IVF-SQ8 in Faiss). A comparison serves both rows, so a pair is found if either probes the
other's cell.
"""

import math

import numpy as np
import scipy.sparse

from docclust._base.labels import compact_labels, group_members
from docclust._base.matrix import dense_rows, non_empty, offsets_of, to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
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
        order, bounds = group_members(probes[:, 0], self.n_cells)
        members = self.docs[order]
        max_size = max(int(MAX_CELL_RATIO * math.sqrt(len(members)) / CELLS_PER_ROOT), n_candidates + 1)
        sizes = np.minimum(np.diff(bounds), max_size)
        graph = NeighborGraph(len(self.vectors), n_candidates, MIN_SCORE)

        def probe(cells: Labels) -> None:
            positions, query_bounds = group_members(cells.ravel(), self.n_cells)

            def search_cells(start: int, stop: int) -> None:
                for cell in range(start, stop):
                    if sizes[cell]:
                        table = QuantizedTable(self.quantized, members[bounds[cell] :][: sizes[cell]])
                        queries = positions[query_bounds[cell] : query_bounds[cell + 1]] // cells.shape[1]
                        table.search(self.quantized, self.docs[queries], True, graph)

            self.runner.over(offsets_of(sizes * np.diff(query_bounds)), search_cells, BLOCK_PAIRS)

        # Each row's own cell comes first, so that few of the later pairs pass the graph's thresholds.
        probe(probes[:, :1])
        probe(probes[:, 1:])
        return members, graph.to_arrays()[0]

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

    def _sample(self, size: int) -> Array:
        return np.sort(self.rng.choice(self.docs, min(size, len(self.docs)), replace=False))
