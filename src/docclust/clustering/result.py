"""The result of `cluster`: reading it, applying it, and the steps of Scatter/Gather."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib.util import find_spec
from numbers import Integral
from typing import Any

import numpy as np

from docclust._base.files import atomic_write
from docclust._base.format.archive import FilePath
from docclust._base.format.models import save_model
from docclust._base.parameters import as_generator, check_flag, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Matrix, Positions, Seed
from docclust.clustering import presenting, steps
from docclust.clustering.model import Model
from docclust.clustering.redaction import redacted_cluster, redacted_model
from docclust.clustering.state import State
from docclust.clustering.topic_tree import NodeNamer, topic_tree
from docclust.hierarchy.tree import Tree
from docclust.kmeans.choosing import ChosenK
from docclust.labeling.cluster import Cluster
from docclust.text.cleaning import Removed
from docclust.text.documents import Documents
from docclust.views.cluster_map import draw_clusters
from docclust.views.overview import format_overview
from docclust.views.pages import notebook_view, report_page


class Clustering:
    """Named clusters of documents, as `cluster` returns them. Nothing changes one: each step gives a new one.

    Every document position is one in the original collection. `len`, iteration and ``result[id]`` are over
    the clusters.

    Attributes
    ----------
    clusters : list of Cluster
        In order of id.
    choice : ChosenK or None
        The evidence for the number of clusters, if that was not given.
    removed : Removed or None
        What cleaning took out.

    Examples
    --------
    >>> from docclust import cluster
    >>> result = cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2)
    >>> result.labels.tolist(), result[1].terms[0], result.predict(["cat nap", "zebra"]).tolist()
    ([0, 0, 1, 1], 'bond', [0, -1])
    """

    def __init__(self, clusters: list[Cluster], state: State | None, model: Model | None = None) -> None:
        """Not for users. A result that was saved without its documents has a model and no state."""
        self.clusters, self._kept_state = clusters, state
        if model is not None:
            self._model = model
        self._ids = np.array([cluster.id for cluster in clusters] + [-1], np.int32)
        self._n_threads = state.settings.n_threads if state else None
        self.choice: ChosenK | None = state.choice if state else None
        cleaner = (state.collection.corpus.featurizer if state else self._model.featurizer).cleaner
        self.removed: Removed | None = cleaner.removed if cleaner else None

    @cached_property
    def labels(self) -> Labels:
        """Each document's cluster id; -1 if it shares no term with any other document."""
        return _read_only(self._ids[self._state.places])

    @property
    def similarities(self) -> Floats:
        """Each document's cosine with the centre of its cluster; 0 for -1."""
        return _read_only(self._state.similarities)

    @property
    def indices(self) -> Positions:
        """Each document's position in the original collection, ascending."""
        return _read_only(self._state.collection.indices)

    @cached_property
    def tree(self) -> Tree:
        """A named hierarchy: its cut at ``len(result)`` is these clusters, and finer cuts are subtopics.

        Leaf i is the document at ``indices[i]``. It is built on first use, in about the time of the fit.
        """
        state = self._state
        namer = NodeNamer(state.collection.corpus, state.places, self.clusters, self._n_threads)
        with Runner(self._n_threads) as runner:
            return topic_tree(
                state.features(runner).weights, namer, as_generator(state.settings.seed), runner
            )

    def __len__(self) -> int:
        return len(self.clusters)

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self.clusters)

    def __getitem__(self, id: int) -> Cluster:
        return self.clusters[self._place_of(id)]

    def __repr__(self) -> str:
        n_documents = len(self.indices) if self._kept_state else sum(cluster.size for cluster in self)
        return format_overview(n_documents, self.clusters, self.choice.note if self.choice else "")

    def __reduce__(self) -> tuple[Any, ...]:
        return Clustering, (self.clusters, self._kept_state, None if self._kept_state else self._model)

    def to_dict(self) -> dict[str, Any]:
        """The columns index, label, name and similarity, ready for pandas or polars. -1 has the name ""."""
        names = np.array([cluster.name for cluster in self] + [""], dtype=object)
        return {
            "index": self.indices.copy(),
            "label": self.labels.copy(),
            "name": names[self._state.places].tolist(),
            "similarity": self.similarities.copy(),
        }

    def to_html(self, path: str | os.PathLike[str] | None = None, *, title: str = "Clusters") -> str | None:
        """Write one self-contained page to `path`, or return it if there is none. Needs the `html` extra.

        It quotes central documents. Finding the subtopics takes about the time of the fit.
        """
        with Runner(self._n_threads) as runner:
            page = report_page(presenting.summary_of(self.clusters, self._kept_state, runner), title)
        if path is None:
            return page
        with atomic_write(path) as file:
            file.write(page.encode())
        return None

    def plot(self, n_clusters: int = 30) -> Any:
        """Draw the sizes of the largest `n_clusters`, and a map on which similar ones lie near each other.

        Returns a new matplotlib figure. Needs the `plot` extra.
        """
        places = presenting.largest_first(self.clusters)[: check_int("n_clusters", n_clusters, 1, 200)]
        with Runner(self._n_threads) as runner:
            summary = presenting.summary_of(
                self.clusters, self._kept_state, runner, n_cards=n_clusters, lines=False, subtopics=False
            )
            return draw_clusters(summary, presenting.cosines_between_centers(self._model, places, runner))

    def _repr_html_(self) -> str | None:
        """None makes a notebook show the text table."""
        if find_spec("jinja2") is None:
            return None
        with Runner(self._n_threads) as runner:
            summary = presenting.summary_of(
                self.clusters, self._kept_state, runner, n_cards=presenting.NOTEBOOK_CARDS, lines=False
            )
        return notebook_view(summary)

    def predict(self, documents: Documents, vectors: Matrix = None, min_similarity: float = 0) -> Labels:
        """Return the cluster id of each new document, which is cleaned and counted as the first were.

        One that shares no term with the clusters, or whose cosine with its centre is under a positive
        `min_similarity`, gets -1. After a fresh fit without size limits, the fitted documents get `labels`.
        """
        if check_number("min_similarity", min_similarity, 0, 1):
            labels, similarities = self.assign(documents, vectors)
            labels[similarities < min_similarity] = -1
            return labels
        with Runner(self._n_threads) as runner:
            return self._ids[self._model.places(*self._model.read(documents, vectors, runner), runner)]

    def assign(self, documents: Documents, vectors: Matrix = None) -> tuple[Labels, Floats]:
        """Return `predict`'s labels, and each document's cosine with that cluster's centre."""
        with Runner(self._n_threads) as runner:
            new = self._model.read(documents, vectors, runner)
            places = self._model.places(*new, runner)
            return self._ids[places], self._model.similarities(*new, places, runner)

    def memberships(
        self, documents: Documents | None = None, top: int | None = None, vectors: Matrix = None
    ) -> Matrix:
        """Return how each document divides among the clusters, a column for each of `clusters`.

        Rows sum to 1, and the largest is `predict`'s label; a document with label -1 gets the clusters'
        shares of the collection. By default the documents are the result's own. With `top`, the result is a
        `csr_array` of each row's largest few.
        """
        if documents is None and vectors is not None:
            raise ValueError("vectors must come with documents; the result's own documents have theirs.")
        with Runner(self._n_threads) as runner:
            if documents is not None:
                return self._model.memberships(*self._model.read(documents, vectors, runner), top, runner)
            own = self._state.collection
            return self._model.memberships(own.corpus.counts, own.vectors, top, runner)

    def gather(self, ids: int | Iterable[int]) -> "Clustering":
        """Keep only these clusters and their documents, as they are. -1 keeps the unassigned documents."""
        with Runner(self._n_threads) as runner:
            return Clustering(
                *steps.gather(self.clusters, self._state, self._places_of(ids, unassigned=True), runner)
            )

    def scatter(
        self, n_clusters: int | None = None, *, random_state: Seed = 0, progress: Progress = False
    ) -> "Clustering":
        """Cluster this result's documents afresh, without reading their texts again.

        Terms are weighed within these documents, so what they all share neither groups nor names them.
        """
        state = self._state
        with Runner(self._n_threads) as runner, reporting(progress) as report:
            rng = as_generator(random_state)
            return Clustering(
                *steps.scatter(state.collection, state.settings, n_clusters, rng, runner, report=report)
            )

    def split(self, id: int, n_clusters: int = 2) -> "Clustering":
        """Replace a cluster by its parts, which get new ids."""
        place, n_clusters = self._place_of(id), check_int("n_clusters", n_clusters, 2)
        with Runner(self._n_threads) as runner:
            return Clustering(*steps.split(self.clusters, self._state, place, n_clusters, runner))

    def join(self, ids: Iterable[int]) -> "Clustering":
        """Replace two or more clusters by their union, which gets a new id."""
        if len(places := self._places_of(ids)) < 2:
            raise ValueError("join needs the ids of at least two different clusters.")
        with Runner(self._n_threads) as runner:
            return Clustering(*steps.join(self.clusters, self._state, places, runner))

    def rename(self, names: Mapping[int, str]) -> "Clustering":
        """Give clusters names of your own, which later steps keep. Their `coverage` is measured again."""
        if not isinstance(names, Mapping) or not all(isinstance(name, str) for name in names.values()):
            raise TypeError("names must map cluster ids to text, such as {3: 'Billing'}.")
        by_place = {self._place_of(id): name for id, name in names.items()}
        with Runner(self._n_threads) as runner:
            clusters = steps.rename(self.clusters, self._kept_state, by_place, runner)
        return Clustering(clusters, self._kept_state, vars(self).get("_model"))

    def add(
        self, documents: Documents, *, titles: Documents | None = None, vectors: Matrix = None
    ) -> "Clustering":
        """Take in more documents, at the next positions. Time is linear in the whole collection.

        Labels and names stay, and the vocabulary grows. New documents join the clusters that they fit, and
        those that form a theme unlike any cluster open a new one.
        """
        with Runner(self._n_threads) as runner:
            collection = self._state.collection.extended(documents, titles, vectors, runner)
            return Clustering(*steps.add(self.clusters, self._state, collection, runner))

    def save(self, path: FilePath, documents: bool = True) -> None:
        """Write the result to one file, atomically, for `docclust.load`.

        With ``documents=False`` the file holds no text, title, phrase or position of any document, only
        names, terms and sums. That result can print, predict, be renamed and serve as `init`. A callable
        tokenizer or stemmer is refused with a TypeError.
        """
        if check_flag("documents", documents):
            save_model(self, path)
        else:
            save_model(Clustering(list(map(redacted_cluster, self)), None, redacted_model(self._model)), path)

    @property
    def _state(self) -> State:
        if self._kept_state is None:
            raise ValueError(
                "This result was saved with documents=False, so it can only predict, give memberships of new "
                "documents, and be renamed."
            )
        return self._kept_state

    @cached_property
    def _model(self) -> Model:
        with Runner(self._n_threads) as runner:
            return Model.of(self._state, runner)

    def _place_of(self, id: int) -> int:
        found = np.flatnonzero(isinstance(id, Integral) and self._ids[:-1] == id)
        if not len(found):
            ids = ", ".join(map(str, self._ids[:-1][:30])) + ", ..." * (len(self) > 30)
            raise KeyError(f"There is no cluster with id {id!r}; the ids are {ids or 'none'}.")
        return int(found[0])

    def _places_of(self, ids: Any, unassigned: bool = False) -> list[int]:
        ids = ids if isinstance(ids, Iterable) else [ids]
        return sorted({-1 if unassigned and id == -1 else self._place_of(id) for id in ids})


def _read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view
