"""How well a document fits its cluster, and the rule that leaves out those that fit none."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from docclust._base.labels import cluster_sizes, group_members
from docclust._base.matrix import dense_rows, non_empty, to_matrix, unit_rows
from docclust._base.sums import over_clusters
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels
from docclust._core.kmeans.term_use import used_shares
from docclust.clustering.classifiers import Classifier, MixtureClassifier
from docclust.clustering.features import Features
from docclust.clustering.tuning import TUNING
from docclust.kmeans.sampling import sample_size
from docclust.persistence import Field, State
from docclust.similarity.centers import paired_products
from docclust.text.documents import spread

# A cluster half uses a term that this many of its members hold, as BM25 saturates a count.
_HALF_SATURATION = 2.0
# The threshold is measured on a sample of at most this many documents, and about this many nonzeros.
_MAX_DOCUMENTS = 2_000
_MAX_NNZ = 30_000


@dataclass(frozen=True, eq=False)
class OutlierRule:
    """A document's *fit* to a cluster runs from 0 to 1. It is an outlier below that cluster's threshold.

    The fit of its words is the IDF-weighted share of them that the cluster uses, where a word that the model
    does not know counts as the rarest. It does not depend on the document's length. The fit of its embedding
    is the cosine with the cluster's. The two are mixed by their shares.

    A term whose sum in the classifier is `half_sum` counts as half used.
    """

    half_sum: float
    thresholds: Array

    @classmethod
    def fit(cls, classifier: "MixtureClassifier") -> "OutlierRule":
        """Return a rule that rejects nothing."""
        mean_value = float(classifier.word_sums.data.sum(dtype=np.float64)) / max(classifier.nnz, 1)
        return cls(_HALF_SATURATION * mean_value or 1.0, np.zeros(classifier.n_clusters))

    def fits(
        self, features: Features, labels: Labels, classifier: Classifier, idf: Array, runner: Runner
    ) -> Floats:
        """Return each document's fit to the cluster that its label names; 0 for -1."""
        word_fits = self._word_fits(features, labels, classifier, idf, runner, leave_one_out=False)
        cosines = np.zeros(features.n_rows)
        if features.vectors is not None and classifier.vector_sums is not None:
            cosines = paired_products(
                features.vectors, unit_rows(classifier.vector_sums, runner), labels, runner
            )
        return _mixed(features, word_fits, cosines)

    def calibrated(
        self, features: Features, labels: Labels, classifier: Classifier, idf: Array, runner: Runner
    ) -> "OutlierRule":
        """Return the rule whose threshold few new documents of these clusters would miss.

        A member fits better than a new document, since it is part of its cluster's sums. So the threshold
        comes from the members' fits with their own part left out.
        """
        docs = np.flatnonzero(labels >= 0)
        if not len(docs):
            return self
        size = min(sample_size(features.n_rows, len(features.counts.data), _MAX_NNZ, 1), _MAX_DOCUMENTS)
        docs = docs[spread(len(docs), size)]
        fits = self._held_out_fits(features.take(docs, runner), labels[docs], classifier, idf, runner)
        quantile, median = np.quantile(fits, [TUNING.outlier_quantile, 0.5], method="lower")
        threshold = min(quantile, TUNING.outlier_fraction * median)
        return replace(self, thresholds=np.full(len(self.thresholds), threshold, np.float64))

    def sparing(self, fits: Floats, labels: Labels, n_kept: int) -> "OutlierRule":
        """Return the rule with thresholds lowered so that each cluster keeps `n_kept` of these members."""
        k = len(self.thresholds)
        thresholds = self.thresholds.copy()
        n_fitting = cluster_sizes(self.reject(fits, labels), k)
        members, bounds = group_members(labels, k)
        for cluster in np.flatnonzero((n_fitting < n_kept) & (np.diff(bounds) > 0)).tolist():
            thresholds[cluster] = np.sort(fits[members[bounds[cluster] : bounds[cluster + 1]]])[-n_kept:][0]
        return replace(self, thresholds=thresholds)

    def reject(self, fits: Floats, labels: Labels) -> Labels:
        """Return the labels with -1 for the outliers."""
        return np.where(fits < np.append(self.thresholds, 0)[labels], np.int32(-1), labels)

    def take(self, clusters: Array) -> "OutlierRule":
        return replace(self, thresholds=self.thresholds[clusters])

    def to_state(self) -> State:
        return {"half_sum": self.half_sum, "thresholds": self.thresholds}

    @classmethod
    def from_state(cls, saved: Field, n_clusters: int) -> "OutlierRule":
        return cls(
            saved["half_sum"].number(1e-30, 1e30), saved["thresholds"].array("float64", (n_clusters,), 0, 1)
        )

    def _word_fits(
        self,
        features: Features,
        labels: Labels,
        classifier: Classifier,
        idf: Array,
        runner: Runner,
        leave_one_out: bool,
    ) -> Floats:
        counts, fits = features.counts, np.zeros(features.n_rows, np.float32)
        unknown_idfs = features.n_unknown * float(idf.max(initial=0))
        rule = idf.astype(np.float32), unknown_idfs, classifier.word_sums, self.half_sum, leave_one_out
        kernel = partial(used_shares, counts, *rule, shares_out=fits)
        over_clusters(counts, labels, classifier.n_clusters, kernel, runner)
        return fits

    def _held_out_fits(
        self, features: Features, labels: Labels, classifier: Classifier, idf: Array, runner: Runner
    ) -> Floats:
        word_fits = self._word_fits(features, labels, classifier, idf, runner, leave_one_out=True)
        cosines = np.zeros(features.n_rows)
        if features.vectors is not None and classifier.vector_sums is not None:
            others = dense_rows(to_matrix(classifier.vector_sums)[labels] - to_matrix(features.vectors))
            cosines = np.einsum("ij,ij->i", to_matrix(unit_rows(others, runner)), to_matrix(features.vectors))
        return _mixed(features, word_fits, cosines)


def _mixed(features: Features, word_fits: Array, cosines: Array) -> Floats:
    """A document without an embedding is judged by its words alone."""
    word_share = np.ones(features.n_rows)
    if features.vectors is not None:
        word_share[non_empty(features.vectors)] = features.word_share
    return (word_share * word_fits + (1 - word_share) * np.maximum(cosines, 0)).clip(0, 1).astype(np.float32)
