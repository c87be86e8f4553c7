"""Each row's most similar rows, without holding all pairs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from docclust._base.matrix import offsets_of, sort_indices, to_matrix
from docclust._base.memory import require_memory
from docclust._base.parameters import check_flag, check_int, check_number
from docclust._base.threads import Runner
from docclust._base.types import Matrix
from docclust._core.similarity.neighbors import BlockSearch, NeighborHeaps, commonest_terms
from docclust._core.similarity.panels import PanelMultiplier
from docclust._core.similarity.products import InvertedIndex
from docclust._core.sparse.rows import Rows
from docclust.similarity.approximate import approximate_neighbors, in_search_format, is_worthwhile
from docclust.similarity.cosine import unit_products
from docclust.similarity.products import Products, query_blocks

# Heaps larger than this may stay mostly empty, so a first pass counts the matches.
LARGE_HEAP = 1024
# The threshold that means "above 0". It is well above the subnormal numbers, on which processors are slow.
SMALLEST_POSITIVE = 1e-30
# Blocks of queries differ in cost, so with fewer than this some threads would finish long before the others.
MIN_BLOCKS_PER_THREAD = 8


def nearest_neighbors(
    X: Matrix,
    Y: Matrix = None,
    *,
    n_neighbors: int | None = 10,
    min_similarity: float = 0,
    exact: bool = True,
    n_threads: int | None = None,
) -> Matrix:
    """Find, for each row of X, the rows of Y with the largest cosines.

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
    exact : bool
        False allows an approximate search where that is faster. Its cosines are true, but a few of a row's
        best neighbours may be replaced by the next best. The same input always gives the same result. With
        `Y`, `n_neighbors=None` or a negative `min_similarity`, the search is always exact.
    n_threads : int, optional
        The exact search of two dense matrices goes to BLAS, which has its own threads.

    Returns
    -------
    float32 csr_array of shape (n, m)
        The cosines, each row in column order. Memory is linear in the input and the answer. The exact
        search takes O(n m) time, or for short texts time proportional to the pairs that share a term. The
        approximate one takes O(n) for sparse rows, and O(n^1.5) for dense ones.

    Examples
    --------
    >>> graph = nearest_neighbors([[1, 0, 0], [3, 4, 0], [0, 1, 0], [0, 0, 1]], n_neighbors=1)
    >>> [ids.tolist() for ids in graph.nonzero()], graph.data
    ([[0, 1, 2], [1, 2, 1]], array([0.6, 0.8, 0.8], dtype=float32))
    """
    if n_neighbors is not None:
        n_neighbors = check_int("n_neighbors", n_neighbors, 1)
    min_similarity = check_number("min_similarity", min_similarity, -1, 1)
    exact = check_flag("exact", exact)
    with Runner(n_threads) as runner:
        products = unit_products(X, Y, runner)
        if exact or Y is not None or n_neighbors is None or min_similarity < 0:
            return find_neighbors(products, n_neighbors, min_similarity, others_only=Y is None)
        return neighbor_graph(products.targets, n_neighbors, runner, min_similarity)


def neighbor_graph(rows: Rows, n_neighbors: int, runner: Runner, min_similarity: float = 0) -> Matrix:
    """Do `nearest_neighbors(X, exact=False)` on unit rows, by the faster of the two searches."""
    rows = in_search_format(rows, runner)
    products = Products(rows, rows, runner)
    if not is_worthwhile(products.targets, n_neighbors, runner):
        return find_neighbors(products, n_neighbors, min_similarity, others_only=True)
    min_similarity = max(min_similarity, SMALLEST_POSITIVE)
    return to_matrix(approximate_neighbors(products.targets, n_neighbors, min_similarity, runner))


def find_neighbors(
    products: Products, n_neighbors: int | None, min_similarity: float, *, others_only: bool
) -> Matrix:
    """Do `nearest_neighbors` on validated input. With `others_only`, no row is its own neighbour."""
    n, m, runner = products.queries.n_rows, products.targets.n_rows, products.runner
    if min_similarity > -SMALLEST_POSITIVE:
        min_similarity = max(min_similarity, SMALLEST_POSITIVE)
    search = _choose_search(products, min_similarity)
    max_neighbors = min(m, n_neighbors or m)
    capacities = np.full(n, max_neighbors)
    if max_neighbors > LARGE_HEAP:
        counter = NeighborHeaps(np.zeros(n + 1, np.int64), min_similarity, others_only)
        search(counter)
        capacities = np.minimum(capacities, counter.counts())
    total = int(capacities.sum())
    require_memory(16 * total, f"Keeping {total:,} neighbours", "Lower n_neighbors or raise min_similarity.")
    heaps = NeighborHeaps(offsets_of(capacities), min_similarity, others_only)
    search(heaps)
    indptr = offsets_of(np.minimum(capacities, heaps.counts()))
    graph = Rows(np.empty(indptr[-1], np.float32), np.empty(indptr[-1], np.int32), indptr, m)
    runner.over(indptr, lambda start, stop: heaps.write(start, stop, indptr, graph.data, graph.indices))
    sort_indices(graph, runner)
    matrix = to_matrix(graph)
    if min_similarity < 0:
        matrix.eliminate_zeros()
    return matrix


def _choose_search(products: Products, min_similarity: float) -> Callable[[NeighborHeaps], None]:
    """Return the cheapest function that pushes every match onto the heaps."""
    queries, targets = products.queries, products.targets
    sparse = not (queries.dense or targets.dense)
    positive = sparse and all(rows.data.min(initial=1) > 0 for rows in {queries, targets})
    if positive and min_similarity > 0 and (index := products.postings_index()):
        return partial(_search_postings, products, index)
    return partial(_search_blocks, products)


def _search_postings(products: Products, index: InvertedIndex, heaps: NeighborHeaps) -> None:
    queries = products.queries
    order = np.argsort(commonest_terms(index, queries))
    products.runner.map(
        lambda block: heaps.push_postings(index, queries, order[block]), query_blocks(len(order))
    )


def _search_blocks(products: Products, heaps: NeighborHeaps) -> None:
    """If the queries are the targets, each pair is computed once, and pushed for both its rows."""
    symmetric = products.queries is products.targets

    def search_block(block: slice) -> None:
        ids = np.arange(block.start, block.stop)
        n_targets = block.stop if symmetric else products.targets.n_rows
        search = BlockSearch(heaps, block.start, block.stop, symmetric)
        if products.dense:
            for first, tile in products.tiles(ids, n_targets):
                search.push_tile(tile, first)
        else:
            multiplier = PanelMultiplier(products.index, products.queries, ids, 0)
            for _ in range(0, n_targets, products.index.panel_width):
                search.push_panel(multiplier)
        search.finish()

    # A search of panels holds no tile, so its blocks can be larger, and share more of their terms.
    n_queries = products.queries.n_rows
    is_plenty = len(query_blocks(n_queries, 2)) >= MIN_BLOCKS_PER_THREAD * products.runner.n_threads
    products.each_block(n_queries, search_block, 2 if is_plenty and not products.dense else 1)
