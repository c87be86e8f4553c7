"""Ranks a collection's documents for a query."""

import re
from typing import Any, ClassVar, Self

import numpy as np

from docclust._base.matrix import document_frequencies, offsets_of, row_nnz
from docclust._base.memory import require_memory
from docclust._base.parameters import as_generator, check_choice, check_int, check_number
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Seed
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import text_lengths
from docclust.persistence import Field, PersistentEstimator, State
from docclust.search.expansion import expand_with_neighbors, expand_with_topics
from docclust.search.index import InvertedIndex, Searcher, bm25_index, dirichlet_index, expanded_index
from docclust.text.analyzer import Stemmer
from docclust.text.counter import TermCounter
from docclust.text.documents import AnyBatch, Batch, Documents, as_documents, batches
from docclust.text.featurizer import Featurizer
from docclust.text.stop_words import StopWords
from docclust.topics.lda import LDA

_METHODS = ("clusters", "topics", "collection", "bm25")
# The default Dirichlet prior, mu, is this many mean document lengths.
_MU_IN_MEAN_LENGTHS = 8
# The default of `borrow`: the interpolation weight of the expansion model in the Dirichlet prior.
_EXPANSION_WEIGHTS = {"clusters": 0.4, "topics": 0.2}
# The default number of topics is at most this.
_MAX_DEFAULT_TOPICS = 100
# A query's fixed cost equals that of this many more characters.
_QUERY_OVERHEAD = 16
# Keeping one hit costs as much as scoring this many documents.
_HIT_COST = 64
# The work in one thread's block of queries. A query's work is its characters times the documents.
_BLOCK_WORK = 1 << 27
_HAN_RUN = re.compile("[\u3400-\u9fff]{2,}")


class Ranker(PersistentEstimator):
    """Search a collection, by query likelihood with document expansion, or by BM25.

    A document's language model has Dirichlet smoothing: P(w|d) = (count + mu * Q(w|d)) / (length + mu). The
    prior Q interpolates an expansion model, from the document's neighbours or topics, with the collection
    model. So a document can match a query in words that only its neighbours use. Time and memory are linear
    in the text. A query reads only the postings of its own terms. A fitted ranker may be searched from many
    threads.

    Parameters
    ----------
    method : {"clusters", "topics", "collection", "bm25"}
        ``clusters`` expands a document with its nearest neighbours [1]_, and ``topics`` with its LDA topics
        [2]_. ``collection`` is query likelihood with no expansion [3]_. ``bm25`` uses `TermWeighter`'s
        weights instead of a language model [4]_.
    stop_words : str, iterable of str or None
        A language or the words to drop, as in `TermCounter`.
    stemmer : str or callable, optional
        A language or a function, as in `TermCounter`.
    mu : float, optional
        The weight of the Dirichlet prior, in tokens; eight mean document lengths by default.
    borrow : float, optional
        The interpolation weight of the expansion model in Q, from 0 to 0.99; by default 0.4 for
        ``clusters`` and 0.2 for ``topics``.
    n_neighbors : int
        For ``clusters``: the number of neighbours that expand a document, at most 1,000.
    n_topics : int, optional
        For ``topics``: by default twice the square root of the number of documents, and at most 100.
    k1, b : float
        For ``bm25``: the saturation of term frequency, and the strength of length normalisation.
    random_state : int, Generator, RandomState or None
        Seeds LDA. The other methods are deterministic.
    n_threads : int, optional
        By default, all the CPUs that the process may use. Results do not depend on it.
    progress : bool or callable
        True shows a bar during the fit. A function is called with (stage, done, total).

    Attributes
    ----------
    n_documents_ : int
        Empty ones included; they match no query.

    References
    ----------
    .. [1] Tao, Wang, Mei and Zhai, "Language model information retrieval with document expansion", 2006.
    .. [2] Wei and Croft, "LDA-based document models for ad-hoc retrieval", 2006.
    .. [3] Zhai and Lafferty, "A study of smoothing methods for language models applied to ad hoc information
       retrieval", 2001.
    .. [4] Robertson and Zaragoza, "The probabilistic relevance framework: BM25 and beyond", 2009.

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
        """Build the index. The texts themselves are not kept.

        Parameters
        ----------
        texts : iterable of str
            Any iterable or column. It is read once.
        y : object, optional
            Ignored; it is there for scikit-learn's pipelines.

        Returns
        -------
        Ranker
            This ranker, fitted.
        """
        self._check_parameters()
        with self._refitting(), Runner(self.n_threads) as runner, reporting(self.progress) as report:
            self._counter = TermCounter(self.stop_words, stemmer=self.stemmer)
            indexed = map(_with_ideographs, batches(texts, "texts"))
            _, counts = Featurizer.learn(self._counter, indexed, runner, report=report)
            if counts.n_rows == 0:
                raise ValueError("There are no documents to search.")
            if counts.n_columns == 0:
                raise ValueError(f"The {counts.n_rows} documents are empty or hold only stop words.")
            self._postings, self._biases = self._build_index(counts, runner, report)
            self.n_documents_ = counts.n_rows
        return self

    def search(self, query: str | Documents, n: int = 10) -> tuple[Labels, Floats]:
        """Return (indices, scores) of the best documents, best first; the earlier wins a tie.

        A hit contains a word of the query, or has it in its expansion. Unknown words are ignored.
        A score is BM25's, or the log of the query's likelihood over its likelihood in the collection.

        Parameters
        ----------
        query : str, or an iterable of them
            Several queries run on all threads.
        n : int
            The largest number of hits for a query.

        Returns
        -------
        indices : int32 array
            The positions of the hits. For one query there may be none. For several, the shape is
            ``(n_queries, min(n, n_documents_))``, and rows are filled up by -1.
        scores : float32 array
            The score of each hit, in the same shape. Rows are filled up by minus infinity.
        """
        self._check_fitted()
        n = min(check_int("n", n, 1), len(self._biases))
        if isinstance(query, str):
            return self._search_one(query, n)
        return self._search_many(query, n)

    def _search_one(self, query: str, n: int) -> tuple[Labels, Floats]:
        docs = np.empty((1, n), np.int32)
        scores = np.empty((1, n), np.float32)
        self._search_into([query], False, scores, docs)
        # A row with fewer than n hits is padded with -1, and argmin finds the first of those.
        n_hits = n if docs[0, -1] >= 0 else docs.argmin()
        return docs[0, :n_hits], scores[0, :n_hits]

    def _search_many(self, query: Documents, n: int) -> tuple[Labels, Floats]:
        queries, lengths, tokenized = as_documents(query, "query")
        job = f"Keeping {n:,} hits for each of {len(queries):,} queries"
        require_memory(8 * n * len(queries), job, "Lower n, or pass fewer queries at a time.")
        docs = np.empty((len(queries), n), np.int32)
        scores = np.empty((len(queries), n), np.float32)

        def search_block(start: int, stop: int) -> None:
            self._search_into(queries[start:stop], tokenized, scores[start:], docs[start:])

        work = (lengths + _QUERY_OVERHEAD) * (len(self._biases) + _HIT_COST * n)
        with Runner(self.n_threads) as runner:
            runner.over(offsets_of(work), search_block, _BLOCK_WORK)
        return docs, scores

    def _search_into(self, queries: list[Any], tokenized: bool, scores_out: Floats, docs_out: Labels) -> None:
        """Run the queries on a searcher from the pool. A list's pop and append are atomic."""
        pool: list[Searcher] = self._cached("searchers", list)
        try:
            searcher = pool.pop()
        except IndexError:
            searcher = Searcher(Featurizer.of(self._counter), InvertedIndex(self._postings, self._biases))
        searcher.search(queries, tokenized, scores_out, docs_out)
        # A searcher that raised an error is not put back, since its state may be inconsistent.
        pool.append(searcher)

    def _check_parameters(self) -> None:
        check_choice("method", self.method, _METHODS)
        check_int("n_neighbors", self.n_neighbors, 1, 1000)
        if self.borrow is not None:
            check_number("borrow", self.borrow, 0, 0.99)
        if self.mu is not None:
            check_number("mu", self.mu, 1e-6, 1e9)
        if self.n_topics is not None:
            check_int("n_topics", self.n_topics, 1)

    def _build_index(self, counts: Rows, runner: Runner, report: Report) -> InvertedIndex:
        report("Indexing", 0, None)
        if self.method == "bm25":
            return bm25_index(counts, self.k1, self.b, runner)

        # The collection model is estimated from document frequencies, which a bursty term does not inflate.
        background = document_frequencies(counts, runner) / len(counts.indices)
        n_non_empty = int(np.count_nonzero(row_nnz(counts)))
        mean_length = counts.data.sum(dtype=np.float64) / n_non_empty
        mu = float(_MU_IN_MEAN_LENGTHS * mean_length if self.mu is None else self.mu)
        if self.method == "collection" or self.borrow == 0:
            return dirichlet_index(counts, background, mu)

        if self.method == "clusters":
            expansion = expand_with_neighbors(counts, background, self.n_neighbors, runner)
        else:
            expansion = expand_with_topics(counts, background, self._topic_model(n_non_empty), runner)
        expansion_weight = _EXPANSION_WEIGHTS[self.method] if self.borrow is None else self.borrow
        return expanded_index(counts, background, mu, expansion, expansion_weight)

    def _topic_model(self, n_documents: int) -> LDA:
        n_topics = self.n_topics
        if n_topics is None:
            n_topics = min(int(2 * n_documents**0.5), n_documents, _MAX_DEFAULT_TOPICS)
        rng = as_generator(self.random_state)
        return LDA(n_topics, random_state=rng, n_threads=self.n_threads, progress=self.progress)

    def _save_fit(self) -> State:
        return {
            "n_documents": self.n_documents_,
            "counter": self._counter.to_state(),
            "postings": self._postings,
            "biases": self._biases,
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_documents_ = saved["n_documents"].size(1)
        self._counter = TermCounter.from_state(saved["counter"])
        n_terms = Featurizer.of(self._counter).n_terms
        self._postings = saved["postings"].rows(n_terms, self.n_documents_, positive=True)
        self._biases = saved["biases"].array("float32", (self.n_documents_,))


def _with_ideographs(batch: AnyBatch) -> AnyBatch:
    """Have Han characters indexed alone as well as in bigrams, since a query may be a word of one."""
    if batch.tokenized:
        return batch
    texts = batch.documents if isinstance(batch, Batch) else batch.texts(0, len(batch.lengths)).tolist()
    if all(map(str.isascii, texts)):
        return batch
    texts = [text if text.isascii() else " ".join([text, *"".join(_HAN_RUN.findall(text))]) for text in texts]
    return Batch(texts, text_lengths(texts), False)
