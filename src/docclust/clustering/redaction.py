"""Takes the documents' own text and positions out of what a result keeps for `predict`."""

import copy
from dataclasses import replace

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Positions
from docclust._core.text.strings import Strings
from docclust.clustering.model import Model
from docclust.labeling.cluster import Cluster
from docclust.text.vocabulary import Vocabulary


def redacted_cluster(cluster: Cluster) -> Cluster:
    return replace(cluster, indices=np.zeros(0, np.int64), central=[], title="", phrases=[])


def redacted_model(model: Model) -> Model:
    """One that predicts alike. A word that only one document held has no weight, so its column is blanked."""
    counter, cleaner, shared = model.featurizer.counter, model.featurizer.cleaner, model.space.shared
    if counter is not None and shared is not None and len(counter._vocabulary) and counter.vocabulary is None:
        counter = copy.copy(counter)
        counter._vocabulary = Vocabulary(_only(counter._vocabulary.terms, shared))
    featurizer = replace(
        model.featurizer, terms=None, counter=counter, cleaner=cleaner and cleaner.without_text()
    )
    return replace(model, featurizer=featurizer)


def _only(terms: Strings, kept: Positions) -> Strings:
    taken, sizes = terms.take(kept), np.zeros(len(terms), np.int64)
    sizes[kept] = np.diff(taken.offsets)
    return Strings(taken.data, offsets_of(sizes))
