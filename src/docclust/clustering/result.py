"""The result of `cluster`: reading it, applying it, and the steps of Scatter/Gather."""

import os
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib.util import find_spec
from itertools import pairwise
from numbers import Integral
from typing import Any, Literal

import numpy as np

from docclust._base.labels import (
    group_members,
    map_labels,
    unassigned,
)
from docclust._base.parameters import as_generator, check_flag, check_int, check_number
from docclust._base.progress import Progress, Report, reporting, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Positions, Seed
from docclust.clustering import analysis, presenting, relabeling, steps, updating
from docclust.clustering.choosing import ChosenK
from docclust.clustering.contexts import ask_names
from docclust.clustering.coordinates import Layout, coordinates_of, lay_out_sample
from docclust.clustering.copies import find_copies
from docclust.clustering.dates import Period
from docclust.clustering.encoding import encode_corpus
from docclust.clustering.features import Features
from docclust.clustering.fitting import finish_fit, fit_model
from docclust.clustering.model import Model
from docclust.clustering.options import Options
from docclust.clustering.redaction import Redaction, without_documents, without_text
from docclust.clustering.steering import Steering
from docclust.clustering.themes import Themes, find_themes
from docclust.clustering.topic_tree import topic_tree
from docclust.clustering.weighting import Weighting
from docclust.hierarchy.naming import CorpusNamer
from docclust.hierarchy.tree import Tree
from docclust.labeling.cluster import Cluster, ClusterInContext, restore_labels
from docclust.persistence import Field, FilePath, State, save_model
from docclust.text.cleaning import Removed
from docclust.text.corpus import Corpus, read_corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents
from docclust.text.embedder import EncoderLike, as_encoder
from docclust.text.featurizer import Featurizer, is_matrix
from docclust.text.stop_words import StopWords
from docclust.views.pages import notebook_view, report_page


@dataclass(eq=False, repr=False)
class Clustering:
    """Named clusters of documents, as `cluster` returns them.

    A result never changes: each step, such as `split` or `add`, returns a new one. A document's position is
    always that in the original collection. `len`, iteration and ``result[id]`` are over the clusters.

    Attributes
    ----------
    clusters : list of Cluster
        The clusters, in order of id.
    choice : ChosenK or None
        The evidence for the number of clusters, if that was not given.

    Examples
    --------
    >>> from docclust import cluster
    >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
    >>> result.labels.tolist(), result[1].terms[0], result.predict(["cat nap", "zebra"]).tolist()
    ([0, 0, 1, 1], 'bond', [0, -1])
    """

    clusters: list[Cluster]
    _featurizer: Featurizer
    _model: Model
    # The id that the next new cluster will take. Ids are never used twice.
    _next_id: int
    # A result that was saved without its documents has no corpus, and nothing by document.
    _corpus: Corpus | None = None
    # Each document's cluster, as an index into `clusters`, or -1.
    _labels: Labels = field(default_factory=lambda: unassigned(0))
    _similarities: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    # What later steps take over from the first call.
    _seed: int = 0
    _options: Options = field(default_factory=Options)
    _n_threads: int | None = None
    choice: ChosenK | None = None
    _steering: Steering = field(default_factory=Steering)
    # The positions of the added documents that may yet turn out to be of a new theme.
    _recent: Positions = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def from_labels(
        cls,
        documents: Documents,
        labels: Iterable[Hashable],
        *,
        outliers: bool = True,
        encoder: EncoderLike = None,
        titles: Documents | None = None,
        terms: Iterable[str] | None = None,
        vectors: Matrix = None,
        stop_words: StopWords = (),
        clean: bool = True,
        vectorizer: TermCounter | None = None,
        n_threads: int | None = None,
    ) -> "Clustering":
        """Make a result of any labelling, so that it has names, `predict`, a report and a saved file.

        Parameters
        ----------
        documents : sequence of n texts, or matrix of shape (n, n_terms)
            The documents, in any form that `cluster` takes.
        labels : sequence of n whole numbers or texts
            Whole numbers from 0 are the clusters' ids, and names are made. Any other values are the names,
            and ids follow their sorted order. -1 or a missing value puts a document in no cluster.
        outliers : bool
            Whether `predict` and `add` give -1 to a new document that fits no cluster.
        encoder : True, str, path, Encoder or callable, optional
            A sentence encoder, as in `cluster`. The model then uses embeddings too.
        titles : sequence of n texts, optional
            A title for each document, as in `cluster`.
        terms : sequence of n_terms strings, optional
            The names of a matrix's columns.
        vectors : array of shape (n, width), optional
            Embeddings of the documents, to use together with their words.
        stop_words : iterable of str, optional
            Words to leave out, beside the function words of each document's language.
        clean : bool, default True
            Whether to ignore markup, links, addresses and passages that many documents repeat.
        vectorizer : TermCounter or Vectorizer, optional
            Turns the texts into terms, in place of the default reading.
        n_threads : int, optional
            The number of threads. By default, all the processors that this process may use.

        Returns
        -------
        Clustering
            Every document has the cluster that it was given. Time is linear in the text.

        Examples
        --------
        >>> texts = ["cat purr", "cat meow", "bond yield", "bond price"]
        >>> result = Clustering.from_labels(texts, ["Pets", "Pets", "Money", "Money"])
        >>> result[result.predict(["cat"])[0]].name
        'Pets'
        """
        options, encode = Options(outliers=check_flag("outliers", outliers)), as_encoder(encoder)
        with Runner(n_threads) as runner:
            corpus = read_corpus(
                documents,
                runner,
                titles=titles,
                terms=terms,
                vectors=vectors,
                stop_words=stop_words,
                clean=clean,
                vectorizer=vectorizer,
            )
            if encode is not None:
                corpus, options = encode_corpus(corpus, encode, options, runner, silent)
            return replace(relabeling.from_labels(cls, corpus, labels, options, runner), _n_threads=n_threads)

    @property
    def removed(self) -> Removed | None:
        """What cleaning took out of the texts, as a `Removed`. It is None if they were not cleaned."""
        cleaner = self._featurizer.cleaner
        return cleaner.removed if cleaner else None

    @cached_property
    def labels(self) -> Labels:
        """Each document's cluster id, as an int32 array. A document that fits no cluster has -1."""
        return self._by_document(map_labels(self._labels, self._ids))

    @property
    def similarities(self) -> Floats:
        """Each document's cosine with the centre of its cluster. It is 0 if the label is -1."""
        return self._by_document(self._similarities)

    @cached_property
    def outlier_scores(self) -> Floats:
        """How badly each document fits its best cluster, from 0 to 1. See `outlier_score`."""
        with Runner(self._n_threads) as runner:
            features = self._model.features(self._documents, runner)
            return self._by_document(self._model.outlier_scores(features, runner))

    @property
    def indices(self) -> Positions:
        """Each document's position in the original collection, in ascending order."""
        return self._by_document(self._documents.indices)

    @cached_property
    def tree(self) -> Tree:
        """A named hierarchy: its cut at ``len(result)`` is these clusters, and finer cuts are subtopics.

        Leaf i is the document at ``indices[i]``. It is built on first use, in about the time of the fit.
        """
        corpus = self._documents
        namer = CorpusNamer(corpus, self._labels, self.clusters, self._n_threads)
        with Runner(self._n_threads) as runner:
            features = self._model.features(corpus, runner)
            return topic_tree(self._model, features, namer, as_generator(self._seed), runner)

    def __len__(self) -> int:
        return len(self.clusters)

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self.clusters)

    def __getitem__(self, id: int) -> Cluster:
        return self.clusters[self._label_of(id)]

    def __repr__(self) -> str:
        return presenting.overview_of(self)

    def __getstate__(self) -> State:
        return {one.name: getattr(self, one.name) for one in fields(self)}

    def to_dict(self) -> dict[str, Any]:
        """Return a table with a row for each document, ready for pandas or polars.

        Returns
        -------
        dict of columns
            The columns are ``index``, ``label``, ``name`` and ``similarity``. The label -1 has the name "".
        """
        names = np.array([cluster.name for cluster in self] + [""], dtype=object)
        return {
            "index": self.indices.copy(),
            "label": self.labels.copy(),
            "name": names[self._labels].tolist(),
            "similarity": self.similarities.copy(),
        }

    def crosstab(self, values: Iterable[Hashable]) -> dict[str, Any]:
        """Count each cluster's documents by the values of another column, in linear time.

        Parameters
        ----------
        values : sequence of n hashable values
            One for each document, in order; after `gather`, the whole collection's column will do too. None,
            NaN and blank text are one value, None.

        Returns
        -------
        dict of columns
            A row for each label and value that occur together, with the unassigned under label -1: ``label``,
            ``name``, ``value``, ``count``, ``share`` (of the documents that have the value) and ``lift``
            (that share over the cluster's share of all the documents).

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> table = result.crosstab(["app", "app", "app", "web"])
        >>> table["label"].tolist(), table["value"], table["lift"].round(2).tolist()
        ([0, 1, 1], ['app', 'app', 'web'], [1.33, 0.67, 2.0])
        """
        return analysis.crosstab(self, values)

    def trends(
        self, dates: Iterable[Any], period: Period | None = None, *, dayfirst: bool | None = None
    ) -> dict[str, Any]:
        """Count each cluster's documents by calendar period, in linear time.

        Parameters
        ----------
        dates : sequence of n dates, times or texts
            One for each document, as in `crosstab`. Text that is not ISO 8601 needs the `dates` extra.
        period : {"day", "week", "month", "quarter", "year"}, optional
            By default the shortest that cuts the span into about 36 parts or fewer. Weeks start on Monday.
        dayfirst : bool, optional
            Whether 03/04/2024 is in April. By default the whole column decides, and is refused if it cannot.

        Returns
        -------
        dict of columns
            A row for each label and each period that has any document: ``label``, ``name``, ``period`` (its
            first day; None for missing dates), ``count``, ``share`` (of the period's documents) and
            ``surprise``. That is how far the count lies above what the earlier periods and this period's
            volume predict, in standard deviations; 0 in the first period and for missing dates.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> table = result.trends(["2024-01-05", "2024-01-20", "2024-01-31", "2024-02-10"], "month")
        >>> str(table["period"][1]), table["count"].tolist()
        ('2024-02-01', [2, 0, 1, 1])
        """
        return analysis.trends(self, dates, period, dayfirst)

    def coordinates(self) -> Floats:
        """Place each document in the plane, near those that are like it. Needs the `map` extra.

        Up to 5,000 documents are laid out by t-SNE, once for each result. Any others are placed among their
        nearest neighbours in that sample. Only nearness has a meaning: the axes and long distances have none.

        Returns
        -------
        float32 array of shape (n, 2)
            From -1 to 1. A document that is like no other, such as an empty one, is at (-1, -1).

        Examples
        --------
        >>> from docclust import cluster
        >>> cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2).coordinates().shape
        (4, 2)
        """
        return coordinates_of(self, self._layout)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str = "Clusters",
        by: Any = None,
        dates: Iterable[Any] | None = None,
        period: Period | None = None,
        dayfirst: bool | None = None,
    ) -> str | None:
        """Make a report that is one self-contained page, and quotes documents. Needs the `html` extra.

        More than 30 clusters are grouped under 12 themes. Fewer are shown with their subtopics, which take
        about the time of the fit to find.

        Parameters
        ----------
        path : str or path, optional
            The file to write. By default the page is returned.
        title : str
            The heading of the page.
        by : sequence of n values, or dict from names to such sequences, optional
            Other columns, as in `crosstab`. The page shows the values in which each cluster is
            over-represented.
        dates : sequence of n dates, times or texts, optional
            With a date for each document, the page shows each cluster's trend, and says which are rising.
        period : {"day", "week", "month", "quarter", "year"}, optional
            The period by which documents are counted, as in `trends`.
        dayfirst : bool, optional
            Whether 03/04/2024 is in April, as in `trends`.

        Returns
        -------
        str or None
            The page, if there is no `path` to write it to.

        Examples
        --------
        >>> from docclust import cluster
        >>> cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2).to_html()[:15]
        '<!doctype html>'
        """
        columns = analysis.read_columns(self, by, dates, period, dayfirst)
        if path is None:
            return report_page(presenting.report_summary(self, columns), title)
        presenting.write_report(self, path, title, columns)
        return None

    def plot(
        self,
        n_clusters: int | None = None,
        *,
        kind: Literal["clusters", "documents", "trends"] = "clusters",
        dates: Iterable[Any] | None = None,
        period: Period | None = None,
        dayfirst: bool | None = None,
    ) -> Any:
        """Draw the clusters, the documents or the trends. Needs the `plot` extra.

        Parameters
        ----------
        n_clusters : int, optional
            The most clusters to show or to name: by default 30, or 12 for trends.
        kind : {"clusters", "documents", "trends"}
            "clusters" draws the sizes of the largest clusters, beside a map on which similar ones lie near
            each other. "documents" draws the documents at their `coordinates`, with names in place. "trends"
            draws each cluster's share over time, with the rising ones first.
        dates : sequence of n dates, times or texts, optional
            The date of each document, which ``kind="trends"`` needs.
        period : {"day", "week", "month", "quarter", "year"}, optional
            The period by which documents are counted, as in `trends`.
        dayfirst : bool, optional
            Whether 03/04/2024 is in April, as in `trends`.

        Returns
        -------
        matplotlib.figure.Figure
            A new figure.

        Examples
        --------
        >>> from docclust import cluster
        >>> cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2).plot().get_suptitle()
        '4 documents in 2 clusters'
        """
        columns = analysis.read_columns(self, None, dates, period, dayfirst)
        return presenting.plot(self, kind, n_clusters, columns)

    def _repr_html_(self) -> str | None:
        """None makes a notebook show the text table."""
        if find_spec("jinja2") is None:
            return None
        return notebook_view(presenting.notebook_summary(self))

    def predict(self, documents: Documents, vectors: Matrix = None, min_similarity: float = 0) -> Labels:
        """Return the cluster of each new document.

        The documents are cleaned and counted as those of the fit were. After a fresh fit without size limits,
        the fitted documents get their `labels`.

        Parameters
        ----------
        documents : sequence of m texts, or matrix of shape (m, n_terms)
            The new documents, in the form of those in the fit.
        vectors : array of shape (m, width), optional
            Their embeddings, which are needed if the fit was given embeddings and no encoder.
        min_similarity : float, default 0
            A document also gets -1 if its cosine with its cluster's centre is less than this. 0 sets no
            limit.

        Returns
        -------
        int32 array of shape (m,)
            The cluster ids. A document that fits no cluster gets -1.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.predict(["bond rally", "zebra"]).tolist()
        [1, -1]
        """
        if check_number("min_similarity", min_similarity, 0, 1):
            labels, similarities = self.assign(documents, vectors)
            labels[similarities < min_similarity] = -1
            return labels
        with Runner(self._n_threads) as runner:
            labels = self._model.predict(self._read(documents, vectors, runner), runner)
        return map_labels(labels, self._ids)

    def assign(self, documents: Documents, vectors: Matrix = None) -> tuple[Labels, Floats]:
        """Return the cluster of each new document, and how similar the document is to it.

        Parameters
        ----------
        documents : sequence of m texts, or matrix of shape (m, n_terms)
            The new documents, in the form of those in the fit.
        vectors : array of shape (m, width), optional
            Their embeddings, which are needed if the fit was given embeddings and no encoder.

        Returns
        -------
        labels : int32 array of shape (m,)
            The cluster ids, as `predict` gives them.
        similarities : float32 array of shape (m,)
            Each document's cosine with the centre of its cluster, or 0 if its label is -1.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> labels, similarities = result.assign(["bond rally", "zebra"])
        >>> labels.tolist(), (similarities > 0).tolist()
        ([1, -1], [True, False])
        """
        with Runner(self._n_threads) as runner:
            features = self._read(documents, vectors, runner)
            labels = self._model.predict(features, runner)
            return map_labels(labels, self._ids), self._model.similarities(features, labels, runner)

    def outlier_score(self, documents: Documents, vectors: Matrix = None) -> Floats:
        """Return how badly each new document fits its best cluster.

        The score is 1 less the IDF-weighted share of the document's words that the cluster uses, mixed with 1
        less the cosine of its embedding if there are vectors. It does not depend on the document's length.

        Parameters
        ----------
        documents : sequence of m texts, or matrix of shape (m, n_terms)
            The new documents, in the form of those in the fit.
        vectors : array of shape (m, width), optional
            Their embeddings, which are needed if the fit was given embeddings and no encoder.

        Returns
        -------
        float32 array of shape (m,)
            From 0 to 1, where higher fits worse. An empty document gets 1.
        """
        with Runner(self._n_threads) as runner:
            return self._model.outlier_scores(self._read(documents, vectors, runner), runner)

    def memberships(
        self, documents: Documents | None = None, top: int | None = None, vectors: Matrix = None
    ) -> Matrix:
        """Return how each document divides among the clusters.

        Parameters
        ----------
        documents : sequence of m texts, or matrix of shape (m, n_terms), optional
            New documents. By default they are the result's own.
        top : int, optional
            Keep only this many of each document's largest memberships, in a sparse matrix.
        vectors : array of shape (m, width), optional
            Their embeddings, which are needed if the fit was given embeddings and no encoder.

        Returns
        -------
        float32 array or csr_array of shape (m, n_clusters)
            The columns are in the order of `clusters`. Without `top`, rows sum to 1. The largest value is at
            `predict`'s label. A document with the label -1 gets the clusters' shares of the collection.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.memberships(["bond rally"]).argmax(axis=1).tolist()
        [1]
        """
        if documents is None and vectors is not None:
            raise ValueError("vectors must come with documents; the result's own documents have theirs.")
        with Runner(self._n_threads) as runner:
            if documents is not None:
                return self._model.memberships(self._read(documents, vectors, runner), top, runner)
            return self._model.memberships(self._model.features(self._documents, runner), top, runner)

    def gather(self, ids: int | Iterable[int]) -> "Clustering":
        """Keep only these clusters and their documents. This is the gather step of Scatter/Gather.

        Parameters
        ----------
        ids : int or iterable of int
            The clusters to keep. The id -1 keeps the documents that are in no cluster.

        Returns
        -------
        Clustering
            The clusters keep their ids and names.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.gather([1]).indices.tolist()
        [2, 3]
        """
        with Runner(self._n_threads) as runner:
            return steps.gather(self, self._labels_of(ids, allow_unassigned=True), runner)

    def scatter(
        self, n_clusters: int | None = None, *, random_state: Seed = 0, progress: Progress = False
    ) -> "Clustering":
        """Cluster this result's documents afresh. This is the scatter step of Scatter/Gather.

        The texts are not read again. Terms are weighed within these documents, so what they all share neither
        groups nor names them. The first call's `resolution`, `outliers` and size limits still hold.

        Parameters
        ----------
        n_clusters : int, optional
            The number of clusters. By default it is chosen from the data.
        random_state : int, Generator, RandomState or None, default 0
            The same seed gives the same result at any number of threads.
        progress : bool or callable, default False
            True shows a progress bar. A callable is called with (stage, done, total).

        Returns
        -------
        Clustering
            New clusters of the same documents.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.gather([0, 1]).scatter(2).labels.tolist()
        [0, 0, 1, 1]
        """
        return scatter_documents(self, None, n_clusters, random_state, progress)

    def split(self, id: int, n_clusters: int = 2) -> "Clustering":
        """Replace a cluster by its parts.

        Parameters
        ----------
        id : int
            The cluster to split.
        n_clusters : int, default 2
            The number of parts.

        Returns
        -------
        Clustering
            The parts have new ids, and the other clusters keep theirs.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 1)
        >>> result.split(0).labels.tolist()
        [1, 1, 2, 2]
        """
        label, n_clusters = self._label_of(id), check_int("n_clusters", n_clusters, 2)
        with Runner(self._n_threads) as runner:
            return steps.split(self, label, n_clusters, runner)

    def join(self, ids: Iterable[int]) -> "Clustering":
        """Replace two or more clusters by their union.

        Parameters
        ----------
        ids : iterable of int
            The clusters to join.

        Returns
        -------
        Clustering
            The union has a new id, and the other clusters keep theirs.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.join([0, 1]).labels.tolist()
        [2, 2, 2, 2]
        """
        if len(labels := self._labels_of(ids)) < 2:
            raise ValueError("join needs the ids of at least two different clusters.")
        with Runner(self._n_threads) as runner:
            return steps.join(self, labels, runner)

    def reduce(self, n_clusters: int) -> "Clustering":
        """Put the same documents in fewer, broader clusters, each a union of these.

        The labels are those of ``tree.cut(n_clusters)``. `predict` gives the union that holds the cluster
        which this result predicts, until a later step other than `rename` or `reduce` fits the model again.

        Parameters
        ----------
        n_clusters : int
            From 1 to ``len(result)``.

        Returns
        -------
        Clustering
            Its ids run from 0, by falling size. A cluster that stays alone keeps its name.

        Examples
        --------
        >>> from docclust import cluster
        >>> texts = ["cat purr", "cat purr pet", "dog bark", "dog bark pet", "bond yield", "bond price"]
        >>> cluster(texts, 3).reduce(2).labels.tolist()
        [0, 0, 0, 0, 1, 1]
        """
        with Runner(self._n_threads) as runner:
            return steps.reduce(self, check_int("n_clusters", n_clusters, 1), runner)

    def rename(self, names: Mapping[int, str] | Callable[[ClusterInContext], str | None]) -> "Clustering":
        """Give clusters names of your own, which later steps keep. Their `coverage` is measured again.

        Parameters
        ----------
        names : dict from id to str, or function
            A function is called once for each cluster, in order and on this thread. It gets the `Cluster`
            with two more attributes: `samples`, the start of up to ten members, and `siblings`, the present
            names of the three nearest clusters. It returns the name, or None to leave it as it is.

        Returns
        -------
        Clustering
            The same clusters, with the new names.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.rename({0: "Pets"})[0].name
        'Pets'
        >>> result.rename(lambda one: f"{one.samples[0]}, not {one.siblings[0]}")[0].name
        'cat purr, not bond'
        """
        if isinstance(names, Mapping) and all(isinstance(name, str) for name in names.values()):
            by_label = {self._label_of(id): name for id, name in names.items()}
        elif callable(names):
            by_label = ask_names(self, names)
        else:
            raise TypeError(
                "names must map cluster ids to text, such as {3: 'Billing'}, or be a function from a cluster "
                "to its name."
            )
        with Runner(self._n_threads) as runner:
            return steps.rename(self, by_label, runner)

    def move(self, indices: int | Iterable[int], id: int) -> "Clustering":
        """Put these documents in that cluster, and learn from it. Time is linear in the collection.

        No other label changes, but `predict` and `add` send documents like these there too. The documents
        stay there through `add` and a refit. A cluster that is left empty is dropped.

        Parameters
        ----------
        indices : int or sequence of int
            Positions in the original collection, from 0. They are not the index of a data frame.
        id : int
            The cluster, or -1 for none.

        Returns
        -------
        Clustering
            The result with the documents moved.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "cat bond", "bond yield", "bond price"], 2)
        >>> moved = result.move([2], result.labels[3])
        >>> bool(moved.labels[2] == moved.labels[3])
        True
        """
        [label] = self._labels_of([id], allow_unassigned=True)
        with Runner(self._n_threads) as runner:
            return relabeling.move(self, indices, label, runner)

    def add(
        self, documents: Documents, *, titles: Documents | None = None, vectors: Matrix = None
    ) -> "Clustering":
        """Take in more documents, at the next positions, and open clusters for the themes that are new.

        A document of a known theme gets `predict`'s label. Earlier labels stay, except that a new cluster can
        take unassigned documents and those of recent calls, so a theme may arrive a few documents at a time.
        A cluster that changes is named again, unless you gave its name. Time is linear in the collection's
        counts, but the texts of a large collection are not read again.

        Parameters
        ----------
        documents : sequence of m texts, or matrix of shape (m, n_terms)
            The new documents, in the form of those in the fit.
        titles : sequence of m texts, optional
            A title for each new document.
        vectors : array of shape (m, width), optional
            Their embeddings, which are needed if the fit was given embeddings and no encoder.

        Returns
        -------
        Clustering
            New clusters come last, with ids that were never used.

        Examples
        --------
        >>> from docclust import cluster
        >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
        >>> result.add(["cat", "goal match", "goal team"]).labels[4:].tolist()
        [0, 2, 2]
        """
        with Runner(self._n_threads) as runner:
            return updating.add(self, self._documents.extended(documents, titles, vectors, runner), runner)

    def save(self, path: FilePath, documents: bool = True) -> None:
        """Write the result to one file, which `docclust.load` opens.

        Parameters
        ----------
        path : str or path
            The file to write. An existing file is replaced only once the new one is complete.
        documents : bool, default True
            If False, the file holds no text, title, phrase or position of any document, and no word that only
            one document and its copies held. Such a result can print, predict, be renamed and serve as
            `init`. It takes the dropped words as unknown.

        Raises
        ------
        TypeError
            If the result has a callable tokenizer, stemmer or encoder. Use pickle for such a result.
        """
        if check_flag("documents", documents):
            save_model(self, path)
            return
        if self._corpus is None:
            clusters = [without_documents(cluster) for cluster in self]
            featurizer, model = without_text(self._featurizer), self._model
        else:
            with Runner(self._n_threads) as runner:
                redaction = Redaction(self._corpus, runner)
                clusters, featurizer = redaction.clusters(self.clusters), redaction.featurizer()
                model = redaction.model(self._model, self._labels)
        save_model(Clustering(clusters, featurizer, model, self._next_id), path)

    def to_state(self) -> State:
        """Return the result as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values and arrays, by the name of each field.
        """
        documents = None
        if self._corpus is not None:
            documents = {
                "corpus": self._corpus.to_state(),
                "labels": self._labels,
                "similarities": self._similarities,
                "seed": self._seed,
                "options": self._options.to_state(),
                "choice": self.choice and self.choice.to_state(),
            }
            if self._steering.seeds or len(self._steering.moved):
                documents["steering"] = self._steering.to_state()
            if len(self._recent):
                documents["recent"] = self._recent
        return {
            "clusters": [cluster.to_state() for cluster in self],
            "next_id": self._next_id,
            "featurizer": self._featurizer.to_state(),
            "model": self._model.to_state(),
            "documents": documents,
        }

    @classmethod
    def from_state(cls, saved: Field) -> "Clustering":
        """Return the result that `to_state` described. `load` calls this.

        Parameters
        ----------
        saved : Field
            The fields of a saved file, which are checked as they are read.

        Returns
        -------
        Clustering
            The restored result.
        """
        clusters = [Cluster.from_state(item) for item in saved["clusters"].items()]
        ids = [cluster.id for cluster in clusters] + [saved["next_id"].size()]
        saved.require(all(a < b for a, b in pairwise(ids)), "has cluster ids out of order")
        featurizer = Featurizer.from_state(saved["featurizer"])
        model = Model.from_state(saved["model"], len(clusters), featurizer.n_terms)
        embedder, mean = featurizer.embedder, model.weighting.mean
        is_alike = embedder is None or (mean is not None and len(mean) == embedder.n_dimensions)
        saved.require(is_alike, "has an encoder that does not belong to its model")
        if not (documents := saved.optional("documents")):
            return cls(clusters, featurizer, model, ids[-1])
        corpus = Corpus.from_state(documents["corpus"], featurizer)
        vectors = corpus.vectors
        same_width = (None if mean is None else mean.shape) == (
            None if vectors is None else vectors.shape[1:]
        )
        documents.require(same_width, "has vectors that do not belong to its model")
        central = [position for cluster in clusters for position in cluster.central]
        documents.require(np.isin(central, corpus.indices).all(), "lacks a central document")
        labels = restore_labels(documents["labels"], clusters, corpus.counts.n_rows)
        members, bounds = group_members(labels, len(clusters))
        positions = corpus.indices[members]
        positions.flags.writeable = False
        clusters = [
            replace(cluster, indices=positions[start:stop])
            for cluster, (start, stop) in zip(clusters, pairwise(bounds.tolist()), strict=True)
        ]
        similarities = documents["similarities"].array("float32", labels.shape)
        choice = ChosenK.from_state(documents["choice"]) if documents.optional("choice") else None
        seed, options = documents["seed"].count(), Options.from_state(documents["options"])
        result = cls(
            clusters, featurizer, model, ids[-1], corpus, labels, similarities, seed, options, None, choice
        )
        if "steering" in documents.names():
            result._steering = Steering.from_state(documents["steering"], corpus)
        if "recent" in documents.names():
            result._recent = documents["recent"].array("int64", (None,), 0, corpus.n_seen - 1, ascending=True)
        return result

    @property
    def _documents(self) -> Corpus:
        if self._corpus is None:
            raise ValueError(
                "This result was saved with documents=False, so it can only predict, give memberships of new "
                "documents, and be renamed."
            )
        return self._corpus

    @cached_property
    def _ids(self) -> Labels:
        return np.array([cluster.id for cluster in self], np.int32)

    @cached_property
    def _themes(self) -> Themes:
        return find_themes(self)

    @cached_property
    def _layout(self) -> Layout:
        return lay_out_sample(self)

    def _by_document(self, array: Array) -> Any:
        """Return a read-only view of an array that has a value for each document."""
        view = array[: self._documents.counts.n_rows]
        view.flags.writeable = False
        return view

    def _read(self, documents: Documents, vectors: Matrix, runner: Runner) -> Features:
        """Validate new documents, and return their features."""
        texts = None
        if self._model.weighting.mean is not None and not is_matrix(documents):
            documents = texts = as_documents(documents).documents  # they are read twice
        counts, n_unknown = self._featurizer.read(documents, runner)
        vectors = self._featurizer.embed(texts, runner) if vectors is None else vectors
        vectors = self._model.check_vectors(vectors, counts.n_rows, runner)
        if vectors is not None:
            self._featurizer.drop_non_answers(vectors, texts, counts)
        return self._model.weighting.features(counts, vectors, runner, n_unknown)

    def _label_of(self, id: int) -> int:
        found = np.flatnonzero(isinstance(id, Integral) and self._ids == id)
        if not len(found):
            if isinstance(id, Integral) and id == -1:
                raise KeyError(
                    "There is no cluster with id -1, which is the label of documents that fit none."
                )
            ids = [*map(str, self._ids[:30]), "..."] if len(self) > 30 else map(str, self._ids)
            raise KeyError(f"There is no cluster with id {id!r}; the ids are {', '.join(ids) or 'none'}.")
        return int(found[0])

    def _labels_of(self, ids: Any, allow_unassigned: bool = False) -> list[int]:
        ids = ids if isinstance(ids, Iterable) else [ids]
        return sorted({-1 if allow_unassigned and id == -1 else self._label_of(id) for id in ids})


def check_cluster_count(n_clusters: int | None, corpus: Corpus) -> None:
    n = corpus.counts.n_rows
    if n_clusters is not None and check_int("n_clusters", n_clusters, 1) > n:
        raise ValueError(f"n_clusters={n_clusters} exceeds the {n} documents; ask for at most {n}.")


def fit_clustering(
    corpus: Corpus,
    n_clusters: int | None,
    rng: "np.random.Generator",
    runner: Runner,
    *,
    options: Options,
    seed: int,
    n_threads: int | None,
    report: Report = silent,
    subdivide: bool = False,
) -> Clustering:
    """Weigh, cluster and name a corpus: all that `cluster` does after reading it."""
    check_cluster_count(n_clusters, corpus)
    weighting, features = Weighting.learn(corpus, options.word_weight, runner)
    copies = find_copies(corpus, runner)
    model, labels, choice = fit_model(
        weighting, features, copies, n_clusters, options, rng, runner, report=report, subdivide=subdivide
    )
    model, labels = finish_fit(model, labels, n_clusters, runner)

    report("Naming", 0, 1)
    similarities = model.similarities(features, labels, runner)
    result = Clustering(
        [], corpus.featurizer, model, 0, corpus, labels, similarities, seed, options, n_threads, choice
    )
    return steps.name_all(result, features.weights, runner)


def scatter_documents(
    result: Clustering,
    docs: Array | None,
    n_clusters: int | None,
    random_state: Seed = 0,
    progress: Progress = False,
) -> Clustering:
    """Cluster these rows of a result afresh; all of them, if `docs` is None."""
    with Runner(result._n_threads) as runner, reporting(progress) as report:
        return fit_clustering(
            result._documents if docs is None else result._documents.take(docs, runner),
            n_clusters,
            as_generator(random_state),
            runner,
            options=result._options,
            seed=result._seed,
            n_threads=result._n_threads,
            report=report,
            subdivide=True,
        )
