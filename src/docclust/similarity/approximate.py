"""Approximate nearest neighbours: a cheap search proposes candidates, and their true cosines rank them."""

import math

import numpy as np
import scipy.sparse

from docclust._base.matrix import (
    dense_rows,
    document_frequencies,
    non_empty,
    offsets_of,
    sort_indices,
    to_matrix,
    transposed,
)
from docclust._base.memory import require_memory
from docclust._base.sums import column_sums
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.similarity.candidates import find_candidates, rerank, sort_by_impact
from docclust._core.similarity.graph import NeighborGraph
from docclust._core.sparse.rows import Rows
from docclust.similarity.ivf import InvertedFile

# The postings that a sparse row reads, over the square root of the number of neighbours.
POSTINGS_PER_ROOT = 1900
# The candidates of a sparse row, over the number of neighbours and the square root of the mean row's nnz.
SPARSE_CANDIDATES = 1.15
# The candidates of a dense row, over the number of neighbours. The surplus covers the error of quantisation.
DENSE_CANDIDATES = 1.3
# The cost of reranking sparse rows, in postings of the exact search, for each neighbour and stored entry.
RERANKING_COST = 55
# Above this mean cosine of two sparse rows, common terms decide the neighbours, and the heads miss too many.
MAX_MEAN_COSINE = 0.03
# The exact search is faster on fewer rows than this.
MIN_ROWS = 3500
# It is also faster with fewer rows than this for each neighbour.
MIN_ROWS_PER_NEIGHBOR = 250
# Rows with more than this share of non-zero entries are searched as dense ones, and the others as sparse.
DENSE_SHARE = 1 / 16
# Products of longer dense rows could overflow the 32-bit sums of the quantised search.
MAX_DIMENSIONS = 1 << 16
# The rows that one task searches.
BLOCK_ROWS = 2048


def in_search_format(rows: Rows, runner: Runner) -> Rows:
    """Return the rows as dense or sparse by how full they are, whichever way they were stored."""
    if rows.dense and np.count_nonzero(rows.data) < DENSE_SHARE * len(non_empty(rows)) * rows.n_columns:
        return as_rows(scipy.sparse.csr_array(to_matrix(rows)), runner)
    if not rows.dense and len(rows.data) > DENSE_SHARE * rows.n_rows * rows.n_columns:
        return dense_rows(to_matrix(rows).toarray())
    return rows


def is_worthwhile(rows: Rows, n_neighbors: int, runner: Runner) -> bool:
    """Tell whether `approximate_neighbors` is likely to be accurate, and faster than the exact search."""
    n_rows = len(non_empty(rows))
    if n_rows < max(MIN_ROWS, MIN_ROWS_PER_NEIGHBOR * n_neighbors):
        return False
    if rows.dense:
        return rows.n_columns <= MAX_DIMENSIONS
    n_postings = np.square(document_frequencies(rows, runner), dtype=float).sum()
    reranking_cost = RERANKING_COST * n_neighbors * len(rows.data)
    if n_postings < max(n_rows * _budget(n_neighbors), reranking_cost):
        return False
    mean_cosine = np.square(column_sums(rows) / n_rows).sum()
    return bool(mean_cosine < MAX_MEAN_COSINE)


def approximate_neighbors(rows: Rows, n_neighbors: int, min_similarity: float, runner: Runner) -> Rows:
    """Return most of the best neighbours of each unit row. `min_similarity` must be above 0."""
    total = rows.n_rows * n_neighbors
    require_memory(40 * total, f"Keeping {total:,} neighbours", "Lower n_neighbors.")
    graph = NeighborGraph(rows.n_rows, n_neighbors, min_similarity)
    if rows.dense:
        _search_dense(rows, n_neighbors, graph, runner)
    else:
        _search_sparse(rows, n_neighbors, graph, runner)
    neighbors, similarities = graph.to_arrays()
    found = neighbors >= 0
    result = Rows(similarities[found], neighbors[found], offsets_of(found.sum(axis=1)), rows.n_rows)
    sort_indices(result, runner)
    return result


def impact_ordered_postings(rows: Rows, runner: Runner) -> Rows:
    """Return each term's documents, by falling magnitude of their weights."""
    by_doc = transposed(rows)
    data, indices = np.empty_like(by_doc.data), np.empty_like(by_doc.indices)
    runner.over(by_doc.indptr, lambda start, stop: sort_by_impact(by_doc, start, stop, data, indices))
    return Rows(data, indices, by_doc.indptr, rows.n_rows)


def _search_sparse(rows: Rows, n_neighbors: int, graph: NeighborGraph, runner: Runner) -> None:
    """Read only the heads of impact-ordered posting lists (Anh and Moffat, 2006)."""
    postings = impact_ordered_postings(rows, runner)
    # The longer the rows, the less of a product the heads hold, and the more candidates are needed.
    mean_nnz = len(rows.data) / len(non_empty(rows))
    n_candidates = math.ceil(SPARSE_CANDIDATES * n_neighbors * math.sqrt(mean_nnz))

    def search_block(start: int, stop: int) -> None:
        candidates = np.empty((stop - start, n_candidates), np.int32)
        find_candidates(rows, postings, _budget(n_neighbors), start, stop, candidates)
        rerank(rows, np.arange(start, stop), candidates, graph)

    runner.over(np.arange(rows.n_rows + 1), search_block, BLOCK_ROWS)


def _search_dense(rows: Rows, n_neighbors: int, graph: NeighborGraph, runner: Runner) -> None:
    n_candidates = math.ceil(DENSE_CANDIDATES * n_neighbors) + 1
    docs, candidates = InvertedFile(rows, runner).search(n_neighbors, n_candidates)

    def rerank_block(start: int, stop: int) -> None:
        rerank(rows, docs[start:stop], candidates[docs[start:stop]], graph)

    runner.over(np.arange(len(docs) + 1), rerank_block, BLOCK_ROWS)


def _budget(n_neighbors: int) -> int:
    return int(POSTINGS_PER_ROOT * math.sqrt(n_neighbors))
