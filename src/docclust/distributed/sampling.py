"""The uniform sample on which clusters are found and named."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of
from docclust.kmeans.sampling import MAX_NNZ, min_documents, sample_size

# The largest sample that a search reads, with its allowance for a collection that is only a little larger.
_NNZ_BUDGET = 1.25 * MAX_NNZ
_END_CHARACTERS = 1 << 12


def n_sampled(n_clusters: int, n_documents: int, nnz: int) -> int:
    """How many documents to draw from a collection whose documents are as long as these."""
    return sample_size(n_documents, nnz, _NNZ_BUDGET, min_documents(n_clusters))


def quotas(size: int, populations: Sequence[int]) -> list[int]:
    """Divide a sample among partitions, in proportion."""
    bounds = offsets_of(np.array(populations))
    return np.diff(bounds * min(size, int(bounds[-1])) // bounds[-1]).tolist()


def excerpt(document: Any) -> Any:
    """A text, or list of tokens, of bounded length. Titles and boilerplate lie at the ends."""
    if len(document) <= 2 * _END_CHARACTERS:
        return document
    return document[:_END_CHARACTERS] + document[-_END_CHARACTERS:]
