"""Names the nodes of a tree from the matrix that it was made of."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._base.types import Array, Matrix, Positions
from docclust._base.validation import as_terms
from docclust._core.sparse.rows import Rows

NAME_TERMS = 4


@dataclass(frozen=True, eq=False)
class TermNamer:
    """Names a group by the terms whose mean weight in it most exceeds their mean weight outside."""

    weights: Matrix
    terms: list[str]

    @classmethod
    def of(cls, rows: Rows, terms: Any) -> Self:
        """From unit rows, and a name for each of their columns."""
        return cls(scipy.sparse.csr_array(to_matrix(rows), copy=True), as_terms(terms, rows.n_columns))

    def __call__(self, groups: list[Positions]) -> list[str]:
        totals = self.weights.sum(axis=0)
        return [self._name(docs, totals) for docs in groups]

    def _name(self, docs: Positions, totals: Array) -> str:
        inside = self.weights[docs].sum(axis=0)
        held = np.flatnonzero(inside > 0)
        lead = inside[held] / len(docs) - (totals - inside)[held] / max(self.weights.shape[0] - len(docs), 1)
        return ", ".join(self.terms[term] for term in held[np.argsort(-lead, kind="stable")[:NAME_TERMS]])
