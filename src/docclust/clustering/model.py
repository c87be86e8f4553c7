"""The model: from rows of counts to labels and scores. It holds none of the collection's documents."""

from dataclasses import dataclass, replace

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix
from docclust._base.validation import as_vectors
from docclust._core.sparse.rows import Rows
from docclust.clustering.classifiers import (
    Classifier,
    MultinomialClassifier,
    NearestCentroid,
    fit_classifier,
    scored_rows,
)
from docclust.clustering.weighting import Weighting
from docclust.kmeans.sampling import Features
from docclust.persistence import Field, State, named_state, restore_named
from docclust.similarity.assignment import as_cosines


@dataclass(frozen=True, eq=False)
class Model:
    """Clusters are known here by their labels, 0 to k - 1.

    `classifier` gives labels and memberships, and `centers` gives similarities. `inverse_temperature` turns
    the classifier's scores into log memberships.
    """

    weighting: Weighting
    classifier: Classifier
    centers: NearestCentroid
    sizes: Array
    inverse_temperature: float

    @classmethod
    def fit(
        cls,
        weighting: Weighting,
        features: Features,
        labels: Labels,
        runner: Runner,
        classifier: Classifier | None = None,
    ) -> "Model":
        """Return the model of these clusters. `classifier` is the one that gave the labels, if one did."""
        sizes = cluster_sizes(labels)
        centers = NearestCentroid.fit(features.weights, labels, len(sizes), runner)
        if classifier is None:
            is_cosine = weighting.scoring == "cosine"
            classifier = centers if is_cosine else fit_classifier(features, labels, len(sizes), runner)
        inverse_temperature = 1.0
        if len(sizes):
            inverse_temperature = classifier.scorer(runner).inverse_temperature(scored_rows(features), runner)
        return cls(weighting, classifier, centers, sizes, inverse_temperature)

    def take(self, clusters: Array, runner: Runner) -> "Model":
        """Return the model in which cluster `clusters[i]` has the label i."""
        classifier, centers = self.classifier.take(clusters, runner), self.centers.take(clusters, runner)
        return replace(self, classifier=classifier, centers=centers, sizes=self.sizes[clusters])

    def check_vectors(self, vectors: Matrix, n_documents: int, runner: Runner) -> Floats | None:
        """Validate the embeddings of new documents."""
        mean = self.weighting.mean
        if mean is None and vectors is not None:
            raise ValueError("The fit used no vectors, so new documents cannot have any.")
        if mean is not None and vectors is None:
            raise ValueError("The fit used vectors, so new documents need theirs: pass vectors=.")
        return None if mean is None else as_vectors(vectors, n_documents, runner, len(mean))

    def predict(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Labels:
        return self.classifier.predict(self.weighting.scored_rows(counts, vectors, runner), runner)

    def similarities(self, counts: Rows, vectors: Floats | None, labels: Labels, runner: Runner) -> Floats:
        if not len(self.sizes):
            return np.zeros(counts.n_rows, np.float32)
        weights = self.weighting.features(counts, vectors, runner).weights
        return as_cosines(self.centers.scorer(runner).chosen(weights, labels, runner))

    def memberships(self, counts: Rows, vectors: Floats | None, top: int | None, runner: Runner) -> Matrix:
        if not len(self.sizes):
            raise ValueError("There are no clusters to be a member of: no two documents share a term.")
        rows = self.weighting.scored_rows(counts, vectors, runner)
        return self.classifier.scorer(runner).memberships(
            rows, self.inverse_temperature, self.sizes, top, runner
        )

    def to_state(self) -> State:
        return {
            "weighting": self.weighting.to_state(),
            "classifier": named_state(self.classifier),
            "centers": self.centers.sums,
            "sizes": self.sizes,
            "inverse_temperature": self.inverse_temperature,
        }

    @classmethod
    def from_state(cls, saved: Field, n_clusters: int, n_terms: int) -> "Model":
        weighting = Weighting.from_state(saved["weighting"], n_terms)
        shape = n_clusters, weighting.n_features
        classifier = restore_named(saved["classifier"], [MultinomialClassifier, NearestCentroid])
        saved.require(
            (classifier.sums.n_rows, classifier.sums.n_columns) == shape, "has sums of the wrong shape"
        )
        centers = NearestCentroid(saved["centers"].rows(*shape))
        sizes = saved["sizes"].counts(n_clusters)
        return cls(weighting, classifier, centers, sizes, saved["inverse_temperature"].number(0))
