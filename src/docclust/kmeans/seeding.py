"""Initial centres. Each method returns groups of documents, whose sums or means are the seeds."""

import math
from collections.abc import Callable

import numpy as np
import scipy.sparse

from docclust._base.labels import unassigned
from docclust._base.matrix import (
    document_frequencies,
    non_empty,
    offsets_of,
    squared_norms,
    take_rows,
    to_matrix,
    unit_rows,
)
from docclust._base.parameters import as_generator, check_int, check_n_clusters, check_number
from docclust._base.sums import cluster_sums, to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.sparse.center_table import MAX_CLUSTERS
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.agglomerate import merge_rows
from docclust.hierarchy.tree import Tree
from docclust.kmeans.sampling import draw, sample_size
from docclust.similarity.assignment import Scorer

# Buckshot's time is the square of its sample, and that of k-means++ the sample times k.
_MAX_SAMPLE = 3000
# Long rows make the sample of k-means++ smaller, to hold about this many nonzeros.
_SAMPLE_NNZ = 400_000
# k-means++ draws the candidates for at most this many seeds at once.
_POOLED_SEEDS = 16


def _agglomerate(rows: Rows, n_groups: int, runner: Runner) -> Labels:
    # Ward's linkage, since the others spend their groups on outliers and leave one giant.
    return Tree(merge_rows(unit_rows(rows, runner), "ward", runner)).cut(n_groups)


def buckshot_groups(rows: Rows, docs: Array, k: int, rng: "np.random.Generator", runner: Runner) -> Labels:
    """Agglomerate a sample of sqrt(k n) of `docs` into k groups; other rows get -1."""
    size = max(min(math.isqrt(k * len(docs)), _MAX_SAMPLE), min(2 * k, k + _MAX_SAMPLE))
    sample, labels = draw(docs, size, rng), unassigned(rows.n_rows)
    labels[sample] = _agglomerate(take_rows(rows, sample, runner), k, runner)
    return labels


def fractionation_groups(
    rows: Rows,
    docs: Array,
    k: int,
    rng: "np.random.Generator | None",
    runner: Runner,
    bucket_size: int | None = None,
    reduction: float = 0.25,
    key_rank: int = 3,
) -> Labels:
    """Agglomerate buckets of like documents, then buckets of those groups, until k are left."""
    bucket_size = bucket_size or max(200, 2 * k)
    labels = unassigned(rows.n_rows)
    labels[docs] = np.arange(len(docs))
    groups = take_rows(rows, docs, runner)
    while groups.n_rows > k:
        order = np.argsort(_sort_keys(groups, key_rank, runner), kind="stable")
        buckets = np.array_split(order, max(groups.n_rows // bucket_size, 1))
        # Each bucket gives up its share of the groups that must go, so that the last round ends at k.
        n_left = max(k, int(reduction * groups.n_rows), len(buckets))
        quotient, remainder = divmod(n_left, len(buckets))
        firsts = offsets_of(quotient + (np.arange(len(buckets)) < remainder))

        def reduce(
            at: int, groups: Rows = groups, buckets: list[Array] = buckets, firsts: Array = firsts
        ) -> Array:
            bucket = take_rows(groups, buckets[at], runner)
            return firsts[at] + _agglomerate(bucket, int(firsts[at + 1] - firsts[at]), runner)

        merged = np.empty(groups.n_rows, np.int32)
        merged[order] = np.concatenate(runner.map(reduce, range(len(buckets))))
        labels[docs] = merged[labels[docs]]
        groups = cluster_sums(groups, merged, n_left, runner)
    return labels


def _sort_keys(rows: Rows, key_rank: int, runner: Runner) -> Array:
    """Of each row's terms, the one that is `key_rank`-th most common in the collection, as its rank there."""
    if rows.dense:
        return to_matrix(rows).argmax(axis=1)
    ranks = np.argsort(np.argsort(-document_frequencies(rows, runner), kind="stable")).astype(np.int32)
    ranked = scipy.sparse.csr_array(
        (rows.data.copy(), ranks[rows.indices], rows.indptr), (rows.n_rows, rows.n_columns)
    )
    ranked.sort_indices()
    return np.append(ranked.indices, [0])[np.minimum(rows.indptr[:-1] + key_rank, rows.indptr[1:]) - 1]


def random_groups(rows: Rows, docs: Array, k: int, rng: "np.random.Generator", runner: Runner) -> Labels:
    """k of `docs`, each a group of its own."""
    labels = unassigned(rows.n_rows)
    labels[draw(docs, k, rng)] = np.arange(k)
    return labels


def plus_plus_groups(rows: Rows, docs: Array, k: int, rng: "np.random.Generator", runner: Runner) -> Labels:
    """Greedy k-means++ (Arthur and Vassilvitskii, 2007) on a sample.

    Of a few candidates drawn by squared distance, it keeps the one that lowers the inertia most. Candidates
    for several seeds are drawn and scored at once, which is faster. Distances only fall, so rejection
    sampling turns that pool into draws by the current distances.
    """
    size = min(
        sample_size(len(docs), len(rows.data), _SAMPLE_NNZ, max(10 * k, _MAX_SAMPLE // 3)), _MAX_SAMPLE
    )
    sample = draw(docs, min(max(size, 3 * k), MAX_CLUSTERS), rng)
    distances_from = _squared_distances(take_rows(rows, sample, runner), k, runner)
    n_trials, seeds = 2 + int(math.log(k)), list[int]()
    nearest, weights = np.full(len(sample), np.inf, np.float32), np.ones(len(sample), np.float32)
    floors = np.full(len(sample), 1e-30, np.float32)
    while len(seeds) < k:
        # The pools grow, since the first seeds change the distances most.
        n_steps = min(max(len(seeds), 1), k - len(seeds), _POOLED_SEEDS)
        running = np.cumsum(weights, dtype=np.float64)
        pool = np.searchsorted(running, rng.random(n_steps * n_trials) * running[-1], side="right")
        thresholds, distances = rng.random(len(pool)) * weights[pool], distances_from(pool)
        while len(trials := (thresholds < weights[pool]).nonzero()[0][:n_trials]) == n_trials:
            after = np.minimum(distances[trials], nearest)
            best = after.sum(axis=1).argmin()
            nearest, thresholds[: trials[-1] + 1] = after[best], np.inf
            seeds.append(pool[trials[best]])
            # Copies of a seed are drawn only when nothing else is left, and a seed never twice.
            nearest[seeds[-1]] = floors[seeds[-1]] = 0
            weights = np.maximum(nearest, floors)
    labels = unassigned(rows.n_rows)
    labels[sample[seeds]] = np.arange(k)
    return labels


def _squared_distances(rows: Rows, k: int, runner: Runner) -> Callable[[Array], Floats]:
    """Return a function that gives the squared distances from some of the rows to all of them."""
    squares = squared_norms(rows).astype(np.float32)
    scorer = Scorer.linear(rows, -squares / 2, "none", runner)

    def distances_from(some: Array) -> Floats:
        distances = scorer.scores(take_rows(rows, some, runner), runner)
        distances *= -2
        distances += squares[some, None]
        return np.maximum(distances, 0, out=distances)

    # For a few rows, one product of all pairs costs less than several calls.
    if rows.n_rows <= min(20 * k, 500):
        return distances_from(np.arange(rows.n_rows)).__getitem__
    return distances_from


SEEDINGS = {
    "buckshot": buckshot_groups,
    "fractionation": fractionation_groups,
    "k-means++": plus_plus_groups,
    "random": random_groups,
}


def _centroids(rows: Rows, labels: Labels, k: int, runner: Runner) -> Floats:
    return to_dense(unit_rows(cluster_sums(rows, labels, k, runner), runner))


def buckshot(X: Matrix, k: int, *, random_state: Seed = 0, n_threads: int | None = None) -> Floats:
    """Find k centroids by agglomerating a random sample (Cutting, Karger, Pedersen and Tukey, 1992).

    The sample has sqrt(k n) of the n non-empty rows, but at most a few thousand more than k, and is merged
    by Ward's linkage. Time is the square of the sample.

    Parameters
    ----------
    X : matrix of shape (n, n_terms)
        A row for each document, sparse or dense.
    k : int
        The number of centroids.
    random_state : int, RandomState, Generator or None
        The seed. The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.

    Returns
    -------
    float32 array of shape (k, n_terms)
        The centroids, of length 1.

    Examples
    --------
    >>> buckshot([[2, 0], [0, 3]], 2)
    array([[1., 0.],
           [0., 1.]], dtype=float32)
    """
    with Runner(n_threads) as runner:
        rows = unit_rows(as_rows(X, runner), runner)
        docs = non_empty(rows)
        k = check_n_clusters(k, len(docs))
        return _centroids(rows, buckshot_groups(rows, docs, k, as_generator(random_state), runner), k, runner)


def fractionation(
    X: Matrix,
    k: int,
    *,
    bucket_size: int | None = None,
    reduction: float = 0.25,
    key_rank: int = 3,
    n_threads: int | None = None,
) -> Floats:
    """Find k centroids by agglomerating buckets of documents (Cutting, Karger, Pedersen and Tukey, 1992).

    It uses every non-empty row and no chance. Time is the number of rows times `bucket_size`.

    Parameters
    ----------
    X : matrix of shape (n, n_terms)
        A row for each document, sparse or dense.
    k : int
        The number of centroids.
    bucket_size : int, optional
        More than k; by default 2 k, and at least 200.
    reduction : float
        The share of a bucket's groups that is left after merging.
    key_rank : int
        Rows are sorted by their `key_rank`-th most common term, so that a bucket's rows share words.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.

    Returns
    -------
    float32 array of shape (k, n_terms)
        The centroids, of length 1.

    Examples
    --------
    >>> fractionation([[2, 0], [5, 0], [0, 3]], 2)
    array([[1., 0.],
           [0., 1.]], dtype=float32)
    """
    with Runner(n_threads) as runner:
        rows = unit_rows(as_rows(X, runner), runner)
        docs = non_empty(rows)
        k = check_n_clusters(k, len(docs))
        size = None if bucket_size is None else check_int("bucket_size", bucket_size, k + 1)
        options = (
            size,
            check_number("reduction", reduction, 0.01, 0.9),
            check_int("key_rank", key_rank, 1, 2**31),
        )
        return _centroids(rows, fractionation_groups(rows, docs, k, None, runner, *options), k, runner)
