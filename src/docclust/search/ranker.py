"""Ranks a collection's documents for a query."""

from typing import Any, ClassVar, Self

import numpy as np

from docclust._base.estimator import Estimator
from docclust._base.matrix import document_frequencies, offsets_of, row_nnz
from docclust._base.memory import require_memory
from docclust._base.parameters import as_generator, check_choice, check_int, check_number
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Seed
from docclust._core.sparse.rows import Rows
from docclust.search.borrowing import from_clusters, from_topics
from docclust.search.index import Index, Searcher, bm25_index, likelihood_index
from docclust.text.analyzer import Stemmer
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, batches
from docclust.text.featurizer import Featurizer
from docclust.text.stop_words import StopWords
from docclust.topics.lda import LDA

_METHODS = ("clusters", "topics", "collection", "bm25")
_MU_IN_MEAN_LENGTHS = 8
_BORROW = {"clusters": 0.4, "topics": 0.2}
# A query's work is taken as its characters times the documents, and a block holds this much.
_BLOCK_WORK = 1 << 27


class Ranker(Estimator):
    """Search a collection, by query likelihood or by BM25.

    A document's model is P(w|d) = (count + mu * Q(w|d)) / (length + mu). Q takes up to the share `borrow`
    from the document's cluster or topics, and the rest from the collection, so a document can match a query
    in words that only its neighbours use. Time and memory are linear in the text. A query reads only the
    postings of its own terms. A fitted ranker may be searched from many threads.

    Parameters
    ----------
    method : {"clusters", "topics", "collection", "bm25"}
        What a document borrows from: the cluster of its nearest neighbours, its LDA topics, or only the
        collection. ``bm25`` uses `TermWeighter`'s weights instead of a language model.
    stop_words : str, iterable of str or None
    stemmer : str or callable, optional
        Both as in `TermCounter`.
    mu : float, optional
        The weight of the smoothing, in words; eight mean document lengths by default.
    borrow : float, optional
        From 0 to 0.99; by default 0.4 from clusters and 0.2 from topics.
    n_neighbors : int
        The other documents in a document's cluster, at most 1,000.
    n_topics : int, optional
        By default twice the root of the number of documents, and at most 100.
    k1, b : float
        For ``bm25``.
    random_state : int, Generator, RandomState or None
        Only ``topics`` uses chance.
    n_threads : int, optional
    progress : bool or callable

    Attributes
    ----------
    n_documents_ : int
        Empty ones included; they match no query.

    Examples
    --------
    >>> ranker = Ranker().fit(["cat purr", "cat meow", "bond yield", "bond price"])
    >>> indices, scores = ranker.search("meow")
    >>> indices.tolist()
    [1, 0]
    >>> ranker.search(["price", "zebra"], n=2)[0].tolist()
    [[3, 2], [-1, -1]]
    """

    _input_tags: ClassVar[dict[str, bool]] = {"string": True, "two_d_array": False}

    def __init__(
        self,
        method: str = "clusters",
        *,
        stop_words: StopWords = "english",
        stemmer: Stemmer | None = None,
        mu: float | None = None,
        borrow: float | None = None,
        n_neighbors: int = 20,
        n_topics: int | None = None,
        k1: float = 1.2,
        b: float = 0.75,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.method = method
        self.stop_words = stop_words
        self.stemmer = stemmer
        self.mu = mu
        self.borrow = borrow
        self.n_neighbors = n_neighbors
        self.n_topics = n_topics
        self.k1 = k1
        self.b = b
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def fit(self, texts: Documents, y: object = None) -> Self:
        """Index any iterable or column of texts. The texts themselves are not kept."""
        self._check_parameters()
        with self._refitting(), Runner(self.n_threads) as runner, reporting(self.progress) as report:
            self._counter = TermCounter(self.stop_words, stemmer=self.stemmer)
            _, counts = Featurizer.learn(self._counter, batches(texts, "texts"), runner, report=report)
            if counts.n_rows == 0:
                raise ValueError("There are no documents to search.")
            if counts.n_columns == 0:
                raise ValueError(f"The {counts.n_rows} documents are empty or hold only stop words.")
            self._postings, self._biases = self._index(counts, runner, report)
            self.n_documents_ = counts.n_rows
        return self

    def search(self, query: str | Documents, n: int = 10) -> tuple[Labels, Floats]:
        """Return (indices, scores) of the best documents, best first; the earlier wins a tie.

        Only documents that hold or borrow a word of the query are returned, and unknown words are ignored.
        A score is BM25's, or the log of the query's likelihood over its likelihood in the collection.

        Parameters
        ----------
        query : str, or an iterable of them
        n : int
            The most documents for a query.

        Returns
        -------
        indices : int32 array
        scores : float32 array
            For one query, as long as its hits, which may be none. For several, of shape
            (n_queries, min(n, n_documents_)), with rows filled up by -1 and minus infinity.
        """
        self._check_fitted()
        n = min(check_int("n", n, 1), len(self._biases))
        if isinstance(query, str):
            docs, scores = np.empty((1, n), np.int32), np.empty((1, n), np.float32)
            self._answer([query], False, scores, docs)
            n_hits = n if docs[0, -1] >= 0 else docs.argmin()
            return docs[0, :n_hits], scores[0, :n_hits]
        queries, lengths, tokenized = as_documents(query, "query")
        job = f"Keeping {n:,} hits for each of {len(queries):,} queries"
        require_memory(8 * n * len(queries), job, "Lower n, or pass fewer queries at a time.")
        docs, scores = np.empty((len(queries), n), np.int32), np.empty((len(queries), n), np.float32)
        with Runner(self.n_threads) as runner:
            runner.over(
                offsets_of((lengths + 16) * (len(self._biases) + 64 * n)),
                lambda start, stop: self._answer(
                    queries[start:stop], tokenized, scores[start:], docs[start:]
                ),
                _BLOCK_WORK,
            )
        return docs, scores

    def _answer(self, queries: list[Any], tokenized: bool, scores_out: Floats, docs_out: Labels) -> None:
        idle: list[Searcher] = self._cached("searchers", list)
        try:
            searcher = idle.pop()
        except IndexError:
            featurizer = Featurizer(self._postings.n_rows, None, self._counter)
            searcher = Searcher(featurizer, Index(self._postings, self._biases))
        searcher.search(queries, tokenized, scores_out, docs_out)
        idle.append(searcher)  # not after a failure, which may have left it halfway

    def _check_parameters(self) -> None:
        check_choice("method", self.method, _METHODS)
        check_int("n_neighbors", self.n_neighbors, 1, 1000)
        if self.borrow is not None:
            check_number("borrow", self.borrow, 0, 0.99)
        if self.mu is not None:
            check_number("mu", self.mu, 1e-6, 1e9)
        if self.n_topics is not None:
            check_int("n_topics", self.n_topics, 1)

    def _index(self, counts: Rows, runner: Runner, report: Report) -> Index:
        report("Indexing", 0, None)
        if self.method == "bm25":
            return bm25_index(counts, self.k1, self.b, runner)
        # By documents, not by uses: a term's repeats within a document say little about the collection.
        background = document_frequencies(counts, runner) / len(counts.indices)
        n_filled = int(np.count_nonzero(row_nnz(counts)))
        mu = float(self.mu or _MU_IN_MEAN_LENGTHS * counts.data.sum(dtype=np.float64) / n_filled)
        if self.method == "collection" or self.borrow == 0:
            return likelihood_index(counts, background, mu)
        if self.method == "clusters":
            loan = from_clusters(counts, background, self.n_neighbors, runner)
        else:
            n_topics = self.n_topics or min(int(2 * n_filled**0.5), n_filled, 100)
            rng = as_generator(self.random_state)
            model = LDA(n_topics, random_state=rng, n_threads=self.n_threads, progress=self.progress)
            loan = from_topics(counts, background, model, runner)
        return likelihood_index(counts, background, mu, loan, self.borrow or _BORROW[self.method])
