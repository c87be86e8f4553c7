"""`choose_k`, and the evidence for a number of clusters."""

from dataclasses import dataclass, replace

import numpy as np

from docclust._base.labels import compact_labels
from docclust._base.matrix import non_empty, take_rows, unit_rows
from docclust._base.parameters import as_generator, check_int, check_n_clusters
from docclust._base.sums import to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.clustering import engine
from docclust.clustering.evidence import chance_of_structure
from docclust.clustering.features import Features
from docclust.clustering.weighting import centered_unit_rows, mean_to_remove
from docclust.kmeans.sampling import sample_documents
from docclust.persistence import Field, State


@dataclass(frozen=True, eq=False)
class ChosenK:
    """A chosen number of clusters, and the evidence for it.

    Attributes
    ----------
    n_clusters : int
        The number of clusters that was chosen.
    candidates : array of shape (n_candidates,)
        Each k at which the tree of merges can be cut, in ascending order.
    scores : array of shape (n_candidates,)
        The quality of each cut, which is its modularity plus a reward for cohesion. Each branch of the tree
        is pruned by itself, so `n_clusters` need not be the candidate with the best score.
    chance : float
        The cohesion that shuffled labels reach, as a fraction of that of real clusters, and at most 1. For
        this test, clusters are made from half of the columns and their cohesion is measured in the rest.
    has_structure : bool
        Whether real clusters are more cohesive than shuffled ones. If not, any k is as good as another.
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
        """A warning for a reader of the clusters, or "" if the choice needs none."""
        if not self.has_structure:
            return "Found no structure: these documents group no better than shuffled ones."
        if self.at_edge:
            return f"k={self.n_clusters} is at the edge of the range tried; a better k may lie beyond."
        return ""

    def __repr__(self) -> str:
        tried = f"tried {self.candidates[0]} to {self.candidates[-1]}"
        return f"ChosenK(n_clusters={self.n_clusters}, {tried}) {self.note}".rstrip()

    def to_state(self) -> State:
        """Return the choice as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values and arrays, by the name of each field.
        """
        return dict(vars(self))

    @classmethod
    def from_state(cls, saved: Field) -> "ChosenK":
        """Return the choice that `to_state` described. `load` calls this.

        Parameters
        ----------
        saved : Field
            The fields of a saved file, which are checked as they are read.

        Returns
        -------
        ChosenK
            The restored choice.
        """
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

    The rule is that of `cluster`: k-means makes many small clusters on a sample, those are merged, and each
    merge is kept if it raises modularity by more than it lowers cohesion.

    Parameters
    ----------
    X : matrix of shape (n, n_terms), sparse or dense
        The documents, as term weights or as embeddings. Empty rows are ignored.
    min_clusters, max_clusters : int
        The range to choose from. The choice is also held to half the number of rows.
    random_state : int, RandomState, Generator or None
        The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Returns
    -------
    ChosenK
        The number of clusters, with the score of each candidate.

    Examples
    --------
    >>> choose_k(np.repeat(np.eye(3), 10, axis=0)).n_clusters
    3
    """
    with Runner(n_threads) as runner:
        rows = unit_rows(as_rows(X, runner), runner)
        fewest = check_n_clusters(check_int("min_clusters", min_clusters, 1), len(non_empty(rows)))
        most = check_int("max_clusters", max_clusters, fewest)
        rng = as_generator(random_state)
        docs = non_empty(rows)
        n_leaves = max(engine.n_leaves_without_k(len(docs), 1), fewest)
        docs = sample_documents(docs, len(rows.data) / len(docs), n_leaves, rng)
        features = _features_of(take_rows(rows, docs, runner), runner)
        leaves, _ = compact_labels(engine.overcluster(features, n_leaves, rng, runner))
        labels, qualities = engine.prune_leaves(features, leaves, 1, runner)
        k = min(max(int(labels.max()) + 1, fewest), most)
        choice = evidence_for(k, qualities, features, most, runner)
    tried = (choice.candidates >= min(fewest, len(qualities))) & (choice.candidates <= most)
    at_edge = choice.at_edge or k == fewest > 2
    return replace(choice, candidates=choice.candidates[tried], scores=choice.scores[tried], at_edge=at_edge)


def evidence_for(k: int, qualities: Array, features: Features, most: int, runner: Runner) -> ChosenK:
    """`qualities` are those of the cuts at 1, 2, ... clusters. No more than `most` were allowed."""
    chance = chance_of_structure(features.leading_rows, runner)
    return ChosenK(k, np.arange(1, len(qualities) + 1), qualities, chance, chance < 1, k >= most)


def _features_of(rows: Rows, runner: Runner) -> Features:
    """Dense rows, and rows with negative values, are embeddings and are centred. Others stand for words."""
    n_unknown = np.zeros(rows.n_rows)
    if rows.dense or rows.data.min() < 0:
        vectors = to_dense(rows)
        return Features(
            rows, rows, n_unknown, centered_unit_rows(vectors, mean_to_remove(vectors), runner), 0.0
        )
    return Features(rows, rows, n_unknown)
