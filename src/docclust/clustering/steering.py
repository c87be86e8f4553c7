"""What a user has said about the clusters, by seeds and moves, and how the model learns from it."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse

from docclust._base.labels import cluster_sizes
from docclust._base.matrix import dense_rows, row_nnz, to_matrix
from docclust._base.sums import cluster_sums, to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._base.validation import as_rows
from docclust.clustering.classifiers import MixtureClassifier
from docclust.clustering.features import Features
from docclust.persistence import Field, State
from docclust.text.corpus import Corpus

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

# An example weighs as much as this share of its cluster's members,
_EXAMPLE_SHARE = 0.15
# and all of a cluster's examples as much as this share at most.
_TOTAL_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Steering:
    """`seeds` has the examples of each seeded cluster, by id. `moved` has ascending document positions.

    A moved document stays in the cluster that it is in, whatever that becomes.
    """

    seeds: dict[int, list[str]] = field(default_factory=dict)
    moved: Positions = field(default_factory=lambda: np.zeros(0, np.int64))

    def is_moved(self, corpus: Corpus) -> Array:
        return np.isin(corpus.indices, self.moved)

    def to_state(self) -> State:
        seeds = [{"id": id, "examples": examples} for id, examples in self.seeds.items()]
        return {"seeds": seeds, "moved": self.moved}

    @classmethod
    def from_state(cls, saved: Field, corpus: Corpus) -> "Steering":
        seeds = {item["id"].size(): item["examples"].texts() for item in saved["seeds"].items()}
        saved.require(all(seeds.values()) and (corpus.texts or not seeds), "has seeds that it cannot read")
        return cls(seeds, saved["moved"].array("int64", (None,), 0, corpus.n_seen - 1, ascending=True))


class Examples(NamedTuple):
    """Texts whose clusters a user has given."""

    features: Features
    labels: Labels

    def weights(self, sizes: Array) -> Array:
        """Return the weight of one example of each cluster, in documents. `sizes` are the clusters'."""
        n_examples = np.maximum(cluster_sizes(self.labels, len(sizes)), 1)
        return sizes * np.minimum(_EXAMPLE_SHARE, _TOTAL_SHARE / n_examples)


def read_seeds(result: "Clustering", seeds: dict[int, list[str]], runner: Runner) -> Examples:
    """`seeds` is by label. Without an encoder, they have words but no embeddings."""
    texts = [text for examples in seeds.values() for text in examples]
    labels = np.repeat(list(seeds), list(map(len, seeds.values()))).astype(np.int32)
    mean, vectors = result._model.weighting.mean, None
    if mean is not None and result._featurizer.embedder is None:
        vectors = np.zeros((len(texts), len(mean)), np.float32)
    return Examples(result._read(texts, vectors, runner), labels)


def taught(result: "Clustering", features: Features, runner: Runner) -> "Clustering":
    """Add the seeds and the moved documents to a classifier that has just been fitted to the labels.

    Those of clusters and documents that the result no longer has are forgotten.
    """
    steering, corpus, model = result._steering, result._documents, result._model
    seeds = {label: steering.seeds[one.id] for label, one in enumerate(result) if one.id in steering.seeds}
    moved = np.flatnonzero(steering.is_moved(corpus))
    lessons = [read_seeds(result, seeds, runner)] if seeds else []
    if (result._labels[moved] >= 0).any():
        lessons.append(Examples(features.take(moved, runner), result._labels[moved]))
    for examples in lessons:
        assert isinstance(model.classifier, MixtureClassifier)
        classifier = with_examples(model.classifier, examples, model.sizes, runner)
        model = replace(model, classifier=classifier)
    by_id = {result.clusters[label].id: examples for label, examples in seeds.items()}
    return replace(result, _model=model, _steering=Steering(by_id, corpus.indices[moved]))


def with_examples(
    classifier: MixtureClassifier, examples: Examples, sizes: Array, runner: Runner
) -> MixtureClassifier:
    features, labels = examples
    k, weights = len(sizes), examples.weights(sizes).astype(np.float32)
    own_sums = to_matrix(cluster_sums(features.counts, labels, k, runner, unit=True))
    word_sums = to_matrix(classifier.word_sums) + scipy.sparse.csr_array(own_sums.multiply(weights[:, None]))
    nnz = int(np.ceil(weights @ cluster_sizes(labels, k, row_nnz(features.counts))))
    vector_sums = classifier.vector_sums
    if vector_sums is not None and features.vectors is not None:
        own_vectors = to_dense(cluster_sums(features.vectors, labels, k, runner))
        vector_sums = dense_rows(to_matrix(vector_sums) + weights[:, None] * own_vectors)
    return replace(
        classifier,
        word_sums=as_rows(word_sums, runner, allow_empty=True) if nnz else classifier.word_sums,
        vector_sums=vector_sums,
        nnz=classifier.nnz + nnz,
    )
