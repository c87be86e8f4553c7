"""The model: from rows of counts to labels and scores. It holds none of the collection's documents."""

from dataclasses import dataclass, replace

from docclust._base.labels import cluster_sizes, map_labels
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix
from docclust._base.validation import as_vectors
from docclust.clustering.classifiers import Centers, Classifier, MixtureClassifier, UnionScorer
from docclust.clustering.features import Features
from docclust.clustering.outliers import OutlierRule
from docclust.clustering.weighting import Weighting
from docclust.persistence import Field, State, named_state, restore_named
from docclust.similarity.assignment import margin_sample
from docclust.text.corpus import Corpus


@dataclass(frozen=True, eq=False)
class Model:
    """Clusters are known here by their labels, 0 to k - 1.

    `classifier` gives labels and memberships, `outliers` takes labels away again, and `centers` gives
    similarities. `inverse_temperature` turns the classifier's scores into log memberships.

    After `merged`, the classifier and the outlier rule are still those of the finer clusters, and `unions`
    has the label of each of those.
    """

    weighting: Weighting
    classifier: Classifier
    outliers: OutlierRule
    centers: Centers
    sizes: Array
    inverse_temperature: float
    unions: Labels | None = None

    @classmethod
    def fit(
        cls,
        weighting: Weighting,
        features: Features,
        labels: Labels,
        runner: Runner,
        outliers: bool,
    ) -> "Model":
        """Return the model of given clusters. With `outliers`, it rejects new documents that fit none."""
        classifier = MixtureClassifier.fit(features, labels, int(labels.max()) + 1, runner)
        rule = OutlierRule.fit(classifier)
        if outliers:
            rule = rule.calibrated(features, labels, classifier, weighting.idf, runner)
        return cls.of(weighting, classifier, rule, features, labels, runner)

    @classmethod
    def of(
        cls,
        weighting: Weighting,
        classifier: Classifier,
        outliers: OutlierRule,
        features: Features,
        labels: Labels,
        runner: Runner,
    ) -> "Model":
        """Return the model whose classifier and outlier rule gave these labels."""
        k = classifier.n_clusters
        few = features.take(margin_sample(features.n_rows), runner)
        inverse_temperature = classifier.inverse_temperature(few, runner) if k else 1.0
        centers = Centers.fit(features, labels, k, runner)
        return cls(weighting, classifier, outliers, centers, cluster_sizes(labels, k), inverse_temperature)

    def take(self, clusters: Array, runner: Runner) -> "Model":
        """Return the model in which cluster `clusters[i]` has the label i."""
        assert self.unions is None
        return replace(
            self,
            classifier=self.classifier.take(clusters, runner),
            outliers=self.outliers.take(clusters),
            centers=self.centers.take(clusters, runner),
            sizes=self.sizes[clusters],
        )

    def merged(self, unions: Labels, features: Features, labels: Labels, runner: Runner) -> "Model":
        """Return the model in which cluster i is part of `unions[i]`. `labels` are the documents' unions."""
        k = int(unions.max()) + 1
        return replace(
            self,
            centers=Centers.fit(features, labels, k, runner),
            sizes=cluster_sizes(labels, k),
            unions=unions if self.unions is None else unions[self.unions],
        )

    def check_vectors(self, vectors: Matrix, n_documents: int, runner: Runner) -> Floats | None:
        """Validate the embeddings of new documents."""
        mean = self.weighting.mean
        if mean is None and vectors is not None:
            raise ValueError("The fit used no vectors, so new documents cannot have any.")
        if mean is not None and vectors is None:
            raise ValueError("The fit used vectors, so new documents need theirs: pass vectors=.")
        return None if mean is None else as_vectors(vectors, n_documents, runner, len(mean))

    def features(self, corpus: Corpus, runner: Runner) -> Features:
        return self.weighting.features(corpus.counts, corpus.vectors, runner, corpus.n_unknown)

    def predict(self, features: Features, runner: Runner) -> Labels:
        """Return each document's best cluster, or -1 if it is an outlier there or shares nothing with any."""
        labels = self.classifier.predict(features, runner)
        if self.outliers.thresholds.any():
            labels = self.outliers.reject(self.fits(features, labels, runner), labels)
        return self._in_unions(labels)

    def nearest(self, features: Features, runner: Runner) -> Labels:
        """Return `predict`'s labels, without rejecting outliers."""
        return self._in_unions(self.classifier.predict(features, runner))

    def fits(self, features: Features, labels: Labels, runner: Runner) -> Floats:
        return self.outliers.fits(features, labels, self.classifier, self.weighting.idf, runner)

    def outlier_scores(self, features: Features, runner: Runner) -> Floats:
        return 1 - self.fits(features, self.classifier.predict(features, runner), runner)

    def similarities(self, features: Features, labels: Labels, runner: Runner) -> Floats:
        return self.centers.similarities(features, labels, runner)

    def memberships(self, features: Features, top: int | None, runner: Runner) -> Matrix:
        if not len(self.sizes):
            raise ValueError("There are no clusters to be a member of: no two documents share a term.")
        is_outlier = self.predict(features, runner) < 0 if self.outliers.thresholds.any() else None
        scorer = self.classifier if self.unions is None else UnionScorer(self.classifier, self.unions)
        return scorer.memberships(features, self.inverse_temperature, self.sizes, top, runner, is_outlier)

    def to_state(self) -> State:
        return {
            "weighting": self.weighting.to_state(),
            "classifier": named_state(self.classifier),
            "outliers": self.outliers.to_state(),
            "centers": self.centers.to_state(),
            "sizes": self.sizes,
            "inverse_temperature": self.inverse_temperature,
            "unions": self.unions,
        }

    @classmethod
    def from_state(cls, saved: Field, n_clusters: int, n_terms: int) -> "Model":
        weighting = Weighting.from_state(saved["weighting"], n_terms)
        unions, n_parts = None, n_clusters
        if saved.optional("unions"):
            unions = saved["unions"].array("int32", (None,), 0, n_clusters - 1)
            saved.require(len(unions) and cluster_sizes(unions, n_clusters).all(), "has an empty union")
            n_parts = len(unions)
        # Files of version 1 may assign by cosine.
        classifier = restore_named(saved["classifier"], [MixtureClassifier, Centers], n_parts, weighting)
        return cls(
            weighting,
            classifier,
            OutlierRule.from_state(saved["outliers"], n_parts),
            Centers.from_state(saved["centers"], n_clusters, weighting),
            saved["sizes"].counts(n_clusters),
            saved["inverse_temperature"].number(0),
            unions,
        )

    def _in_unions(self, labels: Labels) -> Labels:
        return labels if self.unions is None else map_labels(labels, self.unions)
