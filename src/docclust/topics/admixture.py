"""The models in which each word of a document has a topic of its own."""

from typing import NamedTuple

import numpy as np

from docclust._base.matrix import row_nnz
from docclust._base.padded import table_blocks
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Matrix
from docclust._core.sparse.rows import Rows
from docclust.topics.model import TopicModel


class WordTopics(NamedTuple):
    """One item for each term of each document, in the order of the matrix's non-zeros."""

    documents: Labels
    terms: Labels
    topics: Labels
    probabilities: Floats


class Admixture(TopicModel):
    def transform(self, X: Matrix) -> Floats:
        """Each document's topic shares, of shape (n_documents, n_components); rows sum to 1.

        An empty document gets the prior. A row does not depend on the other rows.
        """
        with Runner(self.n_threads) as runner:
            shares = self._shares(self._new_counts(X, runner), runner)
        return np.ascontiguousarray(shares[:, : len(self.components_)])

    def word_topics(self, X: Matrix) -> WordTopics:
        """The likeliest topic of each term in each document, and its probability.

        The lowest topic wins a tie. Topic -1 is PLSI's background.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_counts(X, runner)
            shares, table, baselines = self._shares(rows, runner), self._table, self._baselines(rows)
            docs = np.repeat(np.arange(rows.n_rows, dtype=np.int32), row_nnz(rows))
            topics, probabilities = np.empty_like(docs), np.empty_like(rows.data)

            def attribute(block: tuple[int, int]) -> None:
                at = slice(*rows.indptr[list(block)])
                joint = shares[docs[at]] * table[rows.indices[at]]
                best, outside = joint.max(axis=1), 0 if baselines is None else baselines[at]
                topics[at] = np.where(outside > best, -1, joint.argmax(axis=1))
                probabilities[at] = np.maximum(best, outside) / (joint.sum(axis=1) + outside)

            runner.map(attribute, table_blocks(rows, table.shape[1]))
        return WordTopics(docs, rows.indices.copy(), topics, probabilities)

    def _shares(self, rows: Rows, runner: Runner) -> Floats:
        """A table of topic shares, with a line for each row."""
        raise NotImplementedError

    def _baselines(self, rows: Rows) -> Floats | None:
        """The weight of each entry under a background topic, against shares that sum to 1."""
        return None
