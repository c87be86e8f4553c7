"""Chooses the number of clusters by the modularity of the similarity graph."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.sparse

from docclust._base.labels import compact_labels
from docclust._base.matrix import dense_rows, non_empty, take_rows, to_matrix, unit_rows
from docclust._base.parameters import as_generator, check_int, check_n_clusters
from docclust._base.threads import Runner
from docclust._base.types import Array, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.kmeans.hartigan import new_partition
from docclust.kmeans.recipe import search_passes
from docclust.kmeans.sampling import Features
from docclust.kmeans.split_merge import grow, merge_down, split_capacity
from docclust.persistence import Field, State
from docclust.similarity.assignment import Scorer
from docclust.similarity.neighbors import find_neighbors
from docclust.similarity.products import Products

# Modularity undercounts small themes, so the largest k within this share of the peak is chosen.
_NEAR_PEAK = 0.94
# Splitting a real theme lowers it as k ** -0.5. Only a fall that is gentler than this power is forgiven.
_GENTLE_FALL = 0.15
# Larger k are tried until the modularity has fallen to this share of its peak.
_PAST_PEAK = 0.9
# Real structure has this many times the modularity that the same search finds in shuffled data.
_ABOVE_CHANCE = 1.2
_LANDMARKS, _NEAR_LANDMARKS = 512, 10


@dataclass(frozen=True, eq=False)
class ChosenK:
    """The choice, and the evidence for it.

    Attributes
    ----------
    n_clusters : int
    candidates, scores : arrays
        Each k that was tried, ascending, and its modularity.
    chance : float
        The modularity at `n_clusters` once the values of each column are dealt out at random.
    has_structure : bool
        Whether the data does clearly better than that. If not, any k is as good as another.
    at_edge : bool
        Whether the choice is an end of the allowed range, so that a better k may lie beyond.
    """

    n_clusters: int
    candidates: Array
    scores: Array
    chance: float
    has_structure: bool
    at_edge: bool

    @property
    def note(self) -> str:
        """What a reader of the clusters should know, or nothing."""
        if not self.has_structure:
            return "Solution no structure: these documents group no better than shuffled ones."
        return (
            f"k={self.n_clusters} is at the edge of the range tried; a better k may lie beyond."
            * self.at_edge
        )

    def __repr__(self) -> str:
        tried = f"tried {self.candidates[0]} to {self.candidates[-1]}"
        return f"ChosenK(n_clusters={self.n_clusters}, {tried}) {self.note}".rstrip()

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, saved: Field) -> "ChosenK":
        candidates = saved["candidates"].counts()
        scores = saved["scores"].array("float64", candidates.shape)
        flags = saved["has_structure"].flag(), saved["at_edge"].flag()
        return cls(saved["n_clusters"].count(), candidates, scores, saved["chance"].number(), *flags)


def choose_k(
    X: Matrix,
    *,
    min_clusters: int = 2,
    max_clusters: int = 100,
    random_state: Seed = 0,
    n_threads: int | None = None,
) -> ChosenK:
    """Choose the number of clusters for the rows of X, by cosine.

    A clustering's modularity is the share of a document's similarity to the others that lies inside its
    cluster, on average, less the share expected by chance. It is computed from cluster sums, on a sample
    of bounded size.

    Parameters
    ----------
    X : matrix of shape (n, n_terms), sparse or dense
        Empty rows are ignored.
    min_clusters, max_clusters : int
        The range. It is also held to half the rows, and the search stops once it is well past the peak.
    random_state : int, RandomState, Generator or None
    n_threads : int, optional

    Examples
    --------
    >>> choose_k(np.repeat(np.eye(3), 10, axis=0)).n_clusters
    3
    """
    with Runner(n_threads) as runner:
        rows = unit_rows(as_rows(X, runner), runner)
        fewest = check_n_clusters(check_int("min_clusters", min_clusters, 1), len(non_empty(rows)))
        most = check_int("max_clusters", max_clusters, fewest)
        return choose(rows, fewest, most, as_generator(random_state), runner)


def choose(rows: Rows, fewest: int, limit: int, rng: "np.random.Generator", runner: Runner) -> ChosenK:
    """`choose_k` on unit rows, of which at least `fewest` are non-empty."""
    rows = Features(rows).sample(max(fewest, limit // 20), rng, runner)[1].weights
    embedded = rows.dense or rows.data.min() < 0

    def graph(rows: Rows) -> Rows:
        return _by_landmarks(rows, rng, runner) if embedded else rows

    curve = _curve(graph(rows), fewest, max(min(limit, rows.n_rows // 2), fewest), rng, runner)
    candidates = np.array(sorted(curve))
    scores = np.array([curve[k] for k in candidates])
    peak = scores.argmax()
    bar = np.maximum(_NEAR_PEAK, (candidates[peak] / candidates) ** _GENTLE_FALL) * scores[peak]
    best = np.flatnonzero(scores >= bar).max(initial=peak)
    k = int(candidates[best])
    chance = _modularity(_grown(graph(_shuffled(rows, rng, runner)), None, k, rng, runner), runner)
    has_structure = bool(scores[best] > max(_ABOVE_CHANCE * chance, 1e-6))
    return ChosenK(k, candidates, scores, chance, has_structure, k == limit or (k == fewest and k > 2))


def _curve(
    rows: Rows, fewest: int, most: int, rng: "np.random.Generator", runner: Runner
) -> dict[int, float]:
    """Split until well past the peak, then join back down; joined partitions are the better ones."""
    k = min(max(fewest, 8), most)
    partition = _grown(rows, None, k, rng, runner)
    curve = {k: _modularity(partition, runner)}
    while k < most and curve[k] >= _PAST_PEAK * max(curve.values()):
        k = min(2 * k, most)
        partition = _grown(rows, partition, k, rng, runner)
        curve[k] = _modularity(partition, runner)
    while k > fewest:
        k = merge_down(partition, max(k - max(k // 8, 1), fewest), runner, cautious=True)
        if partition.table.width > split_capacity(k) + 8:
            partition = new_partition(rows, compact_labels(partition.labels)[0], k, runner)
        search_passes(runner, partition, 1)
        curve[k] = max(_modularity(partition, runner), curve.get(k, -np.inf))
    return curve


def _grown(
    rows: Rows, start: Partition | None, k: int, rng: "np.random.Generator", runner: Runner
) -> Partition:
    partition = new_partition(rows, start.labels if start else np.zeros(rows.n_rows), k, runner)
    grow(partition, k, partial(search_passes, runner), rng, runner)
    search_passes(runner, partition, 2)
    return partition


def _modularity(partition: Partition, runner: Runner) -> float:
    """Each document has one vote, which it shares among the others by similarity."""
    rows, labels, k = partition.rows, partition.labels, len(partition.sizes)
    votes = Scorer.of_table(partition.table, 1, np.zeros(k), "none").scores(rows, runner)
    own = np.arange(rows.n_rows), labels
    votes[own] -= 1  # its similarity to itself is no evidence
    weights = 1 / np.maximum(np.einsum("dc->d", votes), 1e-3)
    received = np.einsum("d,dc->c", weights, votes)
    inside = (weights * votes[own]).sum(dtype=np.float64)
    return float((inside - (received * partition.sizes).sum() / rows.n_rows) / rows.n_rows)


def _by_landmarks(rows: Rows, rng: "np.random.Generator", runner: Runner) -> Rows:
    """Embeddings are all somewhat alike, so each becomes its cosines with the nearest few of a sample.

    Those rows are sparse and positive, as a text's are.
    """
    if rows.dense:
        matrix = to_matrix(rows)
        rows = unit_rows(dense_rows(matrix - 0.999 * matrix.mean(axis=0, dtype=np.float64)), runner)
    landmarks = take_rows(rows, rng.permutation(rows.n_rows)[:_LANDMARKS], runner)
    count = min(_NEAR_LANDMARKS, 1 + landmarks.n_rows // 4)
    near = find_neighbors(Products(rows, landmarks, runner), count, 0, others_only=False)
    # A row that is near none is a landmark of its own.
    lone = scipy.sparse.diags_array((np.diff(near.indptr) == 0).astype(np.float32))
    return unit_rows(as_rows(scipy.sparse.hstack([near, lone], format="csr"), runner), runner)


def _shuffled(rows: Rows, rng: "np.random.Generator", runner: Runner) -> Rows:
    """Rows of the same sizes and columns of the same totals, with no tie between them."""
    if rows.dense:
        return unit_rows(dense_rows(rng.permuted(to_matrix(rows), axis=0)), runner)
    order = rng.permutation(len(rows.data))
    matrix = scipy.sparse.csr_array(
        (rows.data[order], rows.indices[order], rows.indptr), (rows.n_rows, rows.n_columns)
    )
    shuffled = unit_rows(as_rows(matrix, runner), runner)
    return take_rows(shuffled, non_empty(shuffled), runner)  # signed values can cancel
