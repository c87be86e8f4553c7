"""The two ways to score documents against clusters. Each keeps only sums of the clusters' rows."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from docclust._base.labels import group_members, unassigned
from docclust._base.matrix import (
    dense_rows,
    row_nnz,
    row_range,
    squared_norms,
    take_rows,
    to_matrix,
    with_data,
)
from docclust._base.memory import require_memory
from docclust._base.sums import cluster_sums, column_sums, row_sums, scaled_rows, to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels
from docclust._core.sparse.rows import Rows, any_entries
from docclust.clustering.features import Features, views_of
from docclust.persistence import Field, State
from docclust.similarity.assignment import (
    BlockScorer,
    Scorer,
    as_cosines,
    block_work,
    margin_sample,
    scoring_work,
)
from docclust.similarity.centers import paired_products

if TYPE_CHECKING:
    from docclust.clustering.weighting import Weighting


class Smoothing(NamedTuple):
    """How a cluster's word distribution is drawn toward the collection's.

    The collection's weighs `background_weight` times the cluster's own (Jelinek-Mercer smoothing). In the
    collection's, every term counts as if it were in `pseudo_documents` more (additive smoothing).
    """

    background_weight: float
    pseudo_documents: float


class Background(NamedTuple):
    """The collection's word distribution, and the weight `mu` of the Dirichlet prior that is made from it."""

    inverse_probabilities: Floats
    mu: float

    @classmethod
    def of(cls, totals: Array, nnz: int, pseudo_documents: float) -> "Background":
        """`totals` is the sum of the rows, which have `nnz` nonzeros."""
        mean_value = float(totals.sum(dtype=np.float64)) / nnz if nnz else 1.0
        smoothed = totals + pseudo_documents * mean_value
        mu = mean_value * max(int(np.count_nonzero(totals)), 1)
        return cls((smoothed.sum() / smoothed).astype(np.float32), mu)


@dataclass(frozen=True, eq=False)
class Classifier(BlockScorer[Features]):
    """`word_sums` is sparse, and `vector_sums` is dense, or None if there are no embeddings."""

    word_sums: Rows
    vector_sums: Rows | None
    _cache: dict[str, list[Scorer]] = field(default_factory=dict, init=False, repr=False)

    @property
    def n_clusters(self) -> int:
        return self.word_sums.n_rows

    def predict(self, features: Features, runner: Runner) -> Labels:
        """Return each document's best cluster, or -1 if it shares nothing with any."""
        return self.best(features, runner)[0] if self.n_clusters else unassigned(features.n_rows)

    def take(self, clusters: Array, runner: Runner) -> Self:
        """Return the classifier in which cluster `clusters[i]` has the label i."""
        vector_sums = self.vector_sums and take_rows(self.vector_sums, clusters, runner)
        return replace(self, word_sums=take_rows(self.word_sums, clusters, runner), vector_sums=vector_sums)

    def __getstate__(self) -> State:
        return {one.name: getattr(self, one.name) if one.init else {} for one in fields(self)}

    def to_state(self) -> State:
        state = {one.name: getattr(self, one.name) for one in fields(self) if one.init}
        return state | {"vector_sums": self.vector_sums and to_matrix(self.vector_sums)}

    def _make_scorers(self, runner: Runner) -> list[Scorer]:
        raise NotImplementedError

    def _scorers(self, runner: Runner) -> list[Scorer]:
        if not self._cache:
            self._cache["scorers"] = self._make_scorers(runner)
        return self._cache["scorers"]

    def _over_blocks(self, rows: Features, task: Callable[[int, int], object], runner: Runner) -> None:
        width = self._scorers(runner)[0].table.width
        work = np.sum([scoring_work(view, width) for view, _ in rows.views], axis=0)
        runner.over(work, task, block_work(width))


@dataclass(frozen=True, eq=False)
class Centers(Classifier):
    """Scores documents by their cosine with each cluster's sum, over words and embeddings together."""

    word_share: float

    @classmethod
    def fit(cls, features: Features, labels: Labels, n_clusters: int, runner: Runner) -> Self:
        word_sums = cluster_sums(features.weights, labels, n_clusters, runner)
        return cls(word_sums, _vector_sums(features, labels, n_clusters, runner), features.word_share)

    @property
    def views(self) -> list[tuple[Rows, float]]:
        """The sums that go with `Features.views`."""
        return views_of(self.word_sums, self.vector_sums, self.word_share)

    def gram(self, runner: Runner) -> Array:
        """Return the products between the clusters' sums."""
        k = self.n_clusters
        require_memory(12 * k * k, f"Comparing {k:,} clusters", "Ask for fewer.")
        gram = np.zeros((k, k))
        for sums, share in self.views if k else ():
            gram += share * Scorer.linear(sums, np.zeros(k), "none", runner).scores(sums, runner)
        return gram

    def squared_norms(self) -> Array:
        return np.sum([share * squared_norms(sums) for sums, share in self.views], axis=0)

    def similarities(self, features: Features, labels: Labels, runner: Runner) -> Floats:
        """Return each document's cosine with the centre of its cluster; 0 for -1."""
        products = np.zeros(features.n_rows)
        for (rows, share), (sums, _) in zip(features.views, self.views, strict=True):
            products += share * paired_products(rows, sums, labels, runner)
        squares = features.self_similarities() * np.append(self.squared_norms(), 0)[labels]
        return as_cosines((products / np.sqrt(np.maximum(squares, 1e-12))).astype(np.float32))

    def score_block(self, rows: Features, start: int, stop: int) -> tuple[Floats, Array]:
        scores = np.zeros((stop - start, self.n_clusters), np.float32)
        squares = np.zeros(stop - start, np.float32)
        for (view, share), scorer in zip(rows.views, self._cache["scorers"], strict=True):
            scores += scorer.score_block(view, start, stop)[0]
            squares += share * any_entries(row_range(view, start, stop))
        scores /= np.sqrt(np.maximum(squares, 1e-12))[:, None]
        return scores, np.any(scores, axis=1)

    @classmethod
    def from_state(cls, saved: Field, n_clusters: int, weighting: "Weighting") -> Self:
        return cls(
            *_restore_sums(saved, n_clusters, weighting),
            saved["word_share"].number(*[weighting.word_share] * 2),
        )

    def _make_scorers(self, runner: Runner) -> list[Scorer]:
        norms = np.sqrt(np.maximum(self.squared_norms(), 1e-12))
        no_biases = np.zeros(self.n_clusters)
        return [
            Scorer.linear(scaled_rows(sums, share / norms), no_biases, "none", runner)
            for sums, share in self.views
        ]


@dataclass(frozen=True, eq=False)
class MixtureClassifier(Classifier):
    """Scores documents by their likelihood under a mixture over words and embeddings.

    The score is `word_scale` times the multinomial log-likelihood ratio per word, plus `vector_scale` times
    the cosine of the embedding. `word_sums` adds up counts scaled to length 1, which had `nnz` nonzeros.
    `prior_weight` multiplies `Background.mu`.
    """

    nnz: int
    word_scale: float = 1.0
    vector_scale: float = 0.0
    prior_weight: float = 1.0
    # The scorers of the words and of the embeddings, at a scale of 1.
    _tables: dict[str, Scorer] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_sums(cls, features: Features, labels: Labels, n_clusters: int, runner: Runner) -> Self:
        """Return the classifier that scores by words alone, but has the embeddings' sums too."""
        word_sums = cluster_sums(features.counts, labels, n_clusters, runner, unit=True)
        nnz = int(row_nnz(features.counts)[labels >= 0].sum())
        return cls(word_sums, _vector_sums(features, labels, n_clusters, runner), nnz)

    @classmethod
    def fit(cls, features: Features, labels: Labels, n_clusters: int, runner: Runner) -> Self:
        """Each of the two scores is scaled so that its mean margin is its share of the similarity."""
        classifier = cls.of_sums(features, labels, n_clusters, runner)
        if features.word_share == 1 or not n_clusters:
            return classifier
        few = features.take(margin_sample(features.n_rows), runner)
        word_scale = features.word_share and features.word_share * classifier.inverse_temperature(few, runner)
        vector_scale = (1 - features.word_share) * classifier.scaled(0, 1).inverse_temperature(few, runner)
        return classifier.scaled(word_scale, vector_scale)

    @property
    def smoothing(self) -> Smoothing:
        """Saved models depend on these numbers."""
        return Smoothing(1.5, 2.0)

    @cached_property
    def background(self) -> Background:
        return Background.of(column_sums(self.word_sums), self.nnz, self.smoothing.pseudo_documents)

    def scaled(self, word_scale: float, vector_scale: float) -> Self:
        """Return the classifier with other scales. It shares this one's tables."""
        classifier = replace(self, word_scale=float(word_scale), vector_scale=float(vector_scale))
        object.__setattr__(classifier, "_tables", self._tables)
        return classifier

    def best(self, rows: Features, runner: Runner) -> tuple[Labels, Floats]:
        if self.word_scale and not self.vector_scale:  # one kernel then scores and chooses
            return self._scorers(runner)[0].best(rows.counts, runner)
        return super().best(rows, runner)

    def score_block(self, rows: Features, start: int, stop: int) -> tuple[Floats, Array]:
        scorers = self._cache["scorers"]
        if not self.word_scale and rows.vectors is not None:
            return scorers[0].score_block(rows.vectors, start, stop)
        scores, has_words = scorers[0].score_block(rows.counts, start, stop)
        if not self.vector_scale or rows.vectors is None:
            return scores, has_words
        scores[~has_words] = 0
        vector_scores, has_vector = scorers[1].score_block(rows.vectors, start, stop)
        scores += vector_scores
        return scores, has_words | has_vector

    @classmethod
    def from_state(cls, saved: Field, n_clusters: int, weighting: "Weighting") -> Self:
        word_sums, vector_sums = _restore_sums(saved, n_clusters, weighting)
        saved.require(word_sums.data.min(initial=1) > 0, "must have positive sums")
        nnz = saved["nnz"].count(min(len(word_sums.data), 1))
        word_scale = saved["word_scale"].number(0, 1e32)
        vector_scale = saved["vector_scale"].number(0, 0 if vector_sums is None else 1e32)
        saved.require(word_scale or vector_scale, "scores by nothing")
        return cls(
            word_sums, vector_sums, nnz, word_scale, vector_scale, saved["prior_weight"].number(1e-6, 1)
        )

    def _make_scorers(self, runner: Runner) -> list[Scorer]:
        if self.word_scale and "words" not in self._tables:
            self._tables["words"] = self._word_scorer(runner)
        if self.vector_scale and "vectors" not in self._tables:
            self._tables["vectors"] = self._vector_scorer(runner)
        scorers = []
        for view, scale in ("words", self.word_scale), ("vectors", self.vector_scale):
            if scale:
                scorer = self._tables[view]
                scorers.append(replace(scorer, scales=scorer.scales * scale, biases=scorer.biases * scale))
        if not self.vector_scale:
            scorers[0].biases[np.flatnonzero(row_nnz(self.word_sums) == 0)] = -np.inf
        return scorers

    def _vector_scorer(self, runner: Runner) -> Scorer:
        assert self.vector_sums is not None
        return Scorer.linear(self.vector_sums, np.zeros(self.n_clusters), "none", runner, unit=True)

    def _word_scorer(self, runner: Runner) -> Scorer:
        """The scores of `score_words` in _core/kmeans/mixture.pyx, with nothing left out."""
        sums, background = self.word_sums, self.background
        masses = row_sums(sums, sums.data)
        scales = 1 / (self.smoothing.background_weight * masses + self.prior_weight * background.mu)
        log_ratios = scaled_rows(sums, scales).data
        log_ratios *= background.inverse_probabilities.take(sums.indices)
        np.log2(np.add(log_ratios, 1, out=log_ratios), out=log_ratios)
        return Scorer.linear(with_data(sums, log_ratios), -np.log2(1 + masses * scales), "l1", runner)


@dataclass(frozen=True, eq=False)
class UnionScorer(BlockScorer[Features]):
    """Scores each union of a classifier's clusters by the best of them. Cluster i is in `unions[i]`."""

    parts: Classifier
    unions: Labels

    @property
    def n_clusters(self) -> int:
        return int(self.unions.max()) + 1

    def score_block(self, rows: Features, start: int, stop: int) -> tuple[Floats, Array]:
        scores, assigned = self.parts.score_block(rows, start, stop)
        members, bounds = group_members(self.unions, self.n_clusters)
        return np.maximum.reduceat(scores[:, members], bounds[:-1], axis=1), assigned

    def _over_blocks(self, rows: Features, task: Callable[[int, int], object], runner: Runner) -> None:
        self.parts._over_blocks(rows, task, runner)


def _vector_sums(features: Features, labels: Labels, n_clusters: int, runner: Runner) -> Rows | None:
    if features.vectors is None:
        return None
    return dense_rows(to_dense(cluster_sums(features.vectors, labels, n_clusters, runner)))


def _restore_sums(saved: Field, n_clusters: int, weighting: "Weighting") -> tuple[Rows, Rows | None]:
    word_sums = saved["word_sums"].rows(n_clusters, weighting.weighter.n_features_in_)
    if weighting.mean is None:
        saved.require(not saved.optional("vector_sums"), "has vectors that it cannot use")
        return word_sums, None
    return word_sums, dense_rows(saved["vector_sums"].array("float32", (n_clusters, len(weighting.mean))))
