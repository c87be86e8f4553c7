"""The uniform sample on which clusters are found and named."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of, row_nnz
from docclust._core.sparse.rows import Rows

# Enough for the largest search, which takes what it needs.
_ENTRIES, _DOCUMENT_COST = 3_000_000, 8
_DOCUMENTS_PER_CLUSTER, _FEWEST_DOCUMENTS = 20, 2_000
_END_CHARACTERS = 1 << 12


def sample_size(n_clusters: int, n_documents: int, n_entries: int) -> int:
    """How many documents to draw from a collection whose documents are as long as these."""
    affordable = _ENTRIES / (n_entries / max(n_documents, 1) + _DOCUMENT_COST)
    return max(int(affordable), _DOCUMENTS_PER_CLUSTER * n_clusters, _FEWEST_DOCUMENTS)


def quotas(size: int, populations: Sequence[int]) -> list[int]:
    """Divide a sample among partitions, in proportion."""
    bounds = offsets_of(np.array(populations))
    return np.diff(bounds * min(size, int(bounds[-1])) // bounds[-1]).tolist()


def excerpt(document: Any) -> Any:
    """A text, or list of tokens, of bounded length. Titles and boilerplate lie at the ends."""
    if len(document) <= 2 * _END_CHARACTERS:
        return document
    return document[:_END_CHARACTERS] + document[-_END_CHARACTERS:]


def stacked(parts: Sequence[Rows]) -> Rows:
    """Sparse rows in the same columns, one part under another."""
    return Rows(
        np.concatenate([part.data for part in parts]),
        np.concatenate([part.indices for part in parts]),
        offsets_of(np.concatenate([row_nnz(part) for part in parts])),
        parts[0].n_columns,
    )
