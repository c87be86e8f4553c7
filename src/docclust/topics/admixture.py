"""The base of the admixture (mixed-membership) models, in which each word has a topic of its own."""

from typing import NamedTuple

import numpy as np

from docclust._base.matrix import row_nnz
from docclust._base.padded import PaddedMatrix
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Matrix
from docclust._core.sparse.rows import Rows
from docclust.topics.model import TopicModel


class WordTopics(NamedTuple):
    """The likeliest topic of each term in each document.

    Each array has an item for each non-zero of the count matrix, in the order of its rows.

    Attributes
    ----------
    documents : int32 array of shape (nnz,)
        The row of the non-zero.
    terms : int32 array of shape (nnz,)
        Its column.
    topics : int32 array of shape (nnz,)
        Its likeliest topic. The lowest topic wins a tie, and -1 stands for PLSI's background.
    probabilities : float32 array of shape (nnz,)
        The probability that the word came from that topic.
    """

    documents: Labels
    terms: Labels
    topics: Labels
    probabilities: Floats


class Admixture(TopicModel):
    """A topic model in which each document is a mixture of the topics."""

    def transform(self, X: Matrix) -> Floats:
        """Return each document's topic proportions.

        A document's proportions do not depend on the other rows of X.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            Rows sum to 1. An empty document gets the prior.
        """
        with Runner(self.n_threads) as runner:
            doc_topic = self._doc_topic(self._validate_counts(X, runner), runner)
        return np.ascontiguousarray(doc_topic.values)

    def word_topics(self, X: Matrix) -> WordTopics:
        """Return the likeliest topic of each term in each document.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        WordTopics
            The document, the term, the topic and its probability, for each non-zero of X.
        """
        with Runner(self.n_threads) as runner:
            rows = self._validate_counts(X, runner)
            doc_topic, term_topic = self._doc_topic(rows, runner), self._table
            background = self._background_likelihoods(rows)
            docs = np.repeat(np.arange(rows.n_rows, dtype=np.int32), row_nnz(rows))
            topics, probabilities = np.empty_like(docs), np.empty_like(rows.data)

            def assign_block(block: tuple[int, int]) -> None:
                start, stop = block
                nonzeros = slice(rows.indptr[start], rows.indptr[stop])
                joint = doc_topic.values[docs[nonzeros]] * term_topic.values[rows.indices[nonzeros]]
                from_topic = joint.max(axis=1)
                from_background = 0 if background is None else background[nonzeros]
                topics[nonzeros] = np.where(from_background > from_topic, -1, joint.argmax(axis=1))
                likelihoods = joint.sum(axis=1) + from_background
                probabilities[nonzeros] = np.maximum(from_topic, from_background) / likelihoods

            runner.map(assign_block, term_topic.product_blocks(rows))
        return WordTopics(docs, rows.indices.copy(), topics, probabilities)

    def _doc_topic(self, rows: Rows, runner: Runner) -> PaddedMatrix:
        """Return each document's topic proportions."""
        raise NotImplementedError

    def _background_likelihoods(self, rows: Rows) -> Floats | None:
        """Return each non-zero's weight under the background topic, if the model has one.

        The scale is that on which the proportions of the other topics sum to 1.
        """
        return None
