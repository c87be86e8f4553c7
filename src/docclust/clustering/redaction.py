"""Takes the documents' own text and positions out of what a result keeps for `predict`."""

from dataclasses import replace

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Positions
from docclust._core.text.strings import Strings
from docclust.labeling.cluster import Cluster
from docclust.text.featurizer import Featurizer


def redacted_cluster(cluster: Cluster) -> Cluster:
    return replace(cluster, indices=np.zeros(0, np.int64), central=[], title="", phrases=[])


def redacted_featurizer(featurizer: Featurizer, columns: Positions | None) -> Featurizer:
    """One that counts alike in `columns`. The other words have no weight, so they are blanked."""
    counter, cleaner = featurizer.counter, featurizer.cleaner
    if counter is None:
        return replace(featurizer, terms=None)
    if columns is not None and featurizer.terms is not None and counter.vocabulary is None:
        featurizer = featurizer.with_vocabulary(_only(featurizer.terms, columns))
    return replace(featurizer, cleaner=cleaner and cleaner.without_text())


def _only(terms: Strings, kept: Positions) -> Strings:
    taken, sizes = terms.take(kept), np.zeros(len(terms), np.int64)
    sizes[kept] = np.diff(taken.offsets)
    return Strings(taken.data, offsets_of(sizes))
