"""Each row's most similar rows, without holding all pairs."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from docclust._base.matrix import offsets_of, sort_indices, to_matrix
from docclust._base.memory import require_memory
from docclust._base.parameters import check_int, check_number
from docclust._base.threads import Runner
from docclust._base.types import Matrix
from docclust._core.similarity.neighbors import Shortlists, commonest_terms
from docclust._core.similarity.products import Index
from docclust._core.sparse.rows import Rows
from docclust.similarity.cosine import unit_products
from docclust.similarity.products import BLOCK_QUERIES, Products, query_blocks

# Lists longer than this may stay mostly empty, so a first pass counts the matches.
LONG_LIST = 1024
# Stands for "above 0", well clear of the subnormal numbers that processors are slow on.
SMALLEST_POSITIVE = 1e-30


def nearest_neighbors(
    X: Matrix,
    Y: Matrix = None,
    *,
    n_neighbors: int | None = 10,
    min_similarity: float = 0,
    n_threads: int | None = None,
) -> Matrix:
    """Find, for each row of X, the rows of Y with the largest cosines. The answer is exact.

    Parameters
    ----------
    X : sparse matrix or array of shape (n, n_terms)
        Rows need not be normalised.
    Y : sparse matrix or array of shape (m, n_terms), optional
        By default the other rows of X: no row is its own neighbour.
    n_neighbors : int or None
        The most to keep for a row; on a tie, the earlier rows. None keeps all that reach `min_similarity`.
    min_similarity : float
        The least cosine to keep. A cosine of 0 is never stored, so an empty row has no neighbours.
    n_threads : int, optional
        For sparse input; two dense matrices go to BLAS, which has its own threads.

    Returns
    -------
    float32 csr_array of shape (n, m)
        The cosines, each row in column order. Memory is linear in the input and the answer. Time is O(n m)
        for long texts, and for short ones proportional to the pairs that share a term.

    Examples
    --------
    >>> graph = nearest_neighbors([[1, 0, 0], [3, 4, 0], [0, 1, 0], [0, 0, 1]], n_neighbors=1)
    >>> [ids.tolist() for ids in graph.nonzero()], graph.data
    ([[0, 1, 2], [1, 2, 1]], array([0.6, 0.8, 0.8], dtype=float32))
    """
    limit = None if n_neighbors is None else check_int("n_neighbors", n_neighbors, 1)
    floor = check_number("min_similarity", min_similarity, -1, 1)
    with Runner(n_threads) as runner:
        return find_neighbors(unit_products(X, Y, runner), limit, floor, others_only=Y is None)


def find_neighbors(products: Products, limit: int | None, floor: float, *, others_only: bool) -> Matrix:
    """`nearest_neighbors` on validated input."""
    n, m, runner = products.queries.n_rows, products.targets.n_rows, products.runner
    floor = floor if floor <= -SMALLEST_POSITIVE else max(floor, SMALLEST_POSITIVE)
    search = _searcher(products, floor)
    most = min(m, limit or m)
    room = np.full(n, most)
    if most > LONG_LIST:
        tally = Shortlists(np.zeros(n + 1, np.int64), floor, others_only)
        search(tally)
        room = np.minimum(room, tally.counts())
    total = int(room.sum())
    require_memory(16 * total, f"Keeping {total:,} neighbours", "Lower n_neighbors or raise min_similarity.")
    shortlists = Shortlists(offsets_of(room), floor, others_only)
    search(shortlists)
    offsets = offsets_of(np.minimum(room, shortlists.counts()))
    graph = Rows(np.empty(offsets[-1], np.float32), np.empty(offsets[-1], np.int32), offsets, m)
    runner.over(
        offsets, lambda start, stop: shortlists.write(offsets, start, stop, graph.data, graph.indices)
    )
    sort_indices(graph, runner)
    matrix = to_matrix(graph)
    if floor < 0:
        matrix.eliminate_zeros()
    return matrix


def _searcher(products: Products, floor: float) -> Callable[[Shortlists], object]:
    """The call that offers every match to the lists, by the cheaper route."""
    queries, targets = products.queries, products.targets
    sparse = not (queries.dense or targets.dense)
    positive = floor > 0 and sparse and all(rows.data.min(initial=1) > 0 for rows in {queries, targets})
    if positive and (index := products.postings()):
        return partial(_read_postings, products, index)
    return partial(_read_half if queries is targets else _read_tiles, products)


def _read_postings(products: Products, index: Index, shortlists: Shortlists) -> None:
    queries = products.queries
    order = np.argsort(commonest_terms(index, queries))
    products.runner.map(
        lambda block: shortlists.read_postings(index, queries, order[block]), query_blocks(len(order))
    )


def _read_tiles(products: Products, shortlists: Shortlists) -> None:
    def task(block: slice) -> None:
        for first, tile in products.tiles(np.arange(block.start, block.stop)):
            shortlists.read_tile(block.start, first, tile, products.targets.n_rows)

    products.each_block(products.queries.n_rows, task)


def _read_half(products: Products, shortlists: Shortlists) -> None:
    """Each pair is computed once and offered to both its rows. The lists do not depend on the order."""
    blocks = query_blocks(products.queries.n_rows)
    locks = [threading.Lock() for _ in blocks]

    def task(block: slice) -> None:
        for first, tile in products.tiles(np.arange(block.start, block.stop), block.stop):
            with locks[block.start // BLOCK_QUERIES]:
                shortlists.read_tile(block.start, first, tile, block.stop)
            last = min(first + tile.shape[1], block.start)
            for earlier in range(first // BLOCK_QUERIES, -(-last // BLOCK_QUERIES)):
                start, stop = max(blocks[earlier].start, first), min(blocks[earlier].stop, last)
                if start < stop:
                    with locks[earlier]:
                        shortlists.read_columns(block.start, first, tile, start, stop)

    products.each_block(products.queries.n_rows, task)
