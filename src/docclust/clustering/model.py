"""What a result needs to place new documents; it holds none of the collection's."""

from dataclasses import dataclass

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix
from docclust._core.sparse.rows import Rows
from docclust.clustering.rule import Rule, judged_rows
from docclust.clustering.space import Space, as_vectors
from docclust.clustering.state import State
from docclust.kmeans.features import Features
from docclust.similarity.assignment import as_cosines
from docclust.text.documents import Documents
from docclust.text.featurizer import Featurizer


@dataclass(frozen=True, eq=False)
class Model:
    """Clusters are known here by their place, 0 to k - 1. `centers` gives cosines; `rule` gives labels."""

    featurizer: Featurizer
    space: Space
    rule: Rule
    centers: Rule
    sizes: Array
    inverse_temperature: float
    next_id: int

    @classmethod
    def of(cls, state: State, runner: Runner) -> "Model":
        features, places, rule = state.features(runner), state.places, state.rule
        sizes = np.bincount(places + 1)[1:]
        centers = Rule.of(Features(features.weights), places, len(sizes), runner)
        if rule is None:
            rule = Rule.of(features, places, len(sizes), runner) if state.space.by_usage else centers
        inverse_temperature = (
            rule.scorer(runner).inverse_temperature(judged_rows(features), runner) if len(sizes) else 1.0
        )
        return cls(
            state.collection.corpus.featurizer,
            state.space,
            rule,
            centers,
            sizes,
            inverse_temperature,
            state.next_id,
        )

    def read(self, documents: Documents, vectors: Matrix, runner: Runner) -> tuple[Rows, Floats | None]:
        """Validate new input, and return its counts and vectors."""
        if (vectors is None) != (self.space.mean is None):
            raise ValueError(
                "The fit used vectors, so new documents need theirs: pass vectors=."
                if vectors is None
                else "The fit used no vectors, so new documents cannot have any."
            )
        counts = self.featurizer.count(documents, runner)
        if self.space.mean is None:
            return counts, None
        return counts, as_vectors(vectors, counts.n_rows, runner, len(self.space.mean))

    def places(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Labels:
        if not len(self.sizes):
            return np.full(counts.n_rows, -1, np.int32)
        return self.rule.scorer(runner).best(self._judged(counts, vectors, runner), runner)[0]

    def similarities(self, counts: Rows, vectors: Floats | None, places: Labels, runner: Runner) -> Floats:
        if not len(self.sizes):
            return np.zeros(counts.n_rows, np.float32)
        weights = self.space.features(counts, vectors, runner).weights
        return as_cosines(self.centers.scorer(runner).chosen(weights, places, runner))

    def memberships(self, counts: Rows, vectors: Floats | None, top: int | None, runner: Runner) -> Matrix:
        if not len(self.sizes):
            raise ValueError("There are no clusters to be a member of: no two documents share a term.")
        rows = self._judged(counts, vectors, runner)
        return self.rule.scorer(runner).memberships(rows, self.inverse_temperature, self.sizes, top, runner)

    def _judged(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Rows:
        if self.space.by_usage:
            return self.space.narrowed(counts, runner)
        return self.space.features(counts, vectors, runner).weights
