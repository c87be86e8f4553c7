"""A place in the plane for each document, by t-SNE on the graph of nearest neighbours."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy.sparse

from docclust._base.extras import import_extra
from docclust._base.labels import cluster_sizes
from docclust._base.matrix import take_rows, to_matrix, top_entries, unit_rows
from docclust._base.parameters import as_generator
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Positions
from docclust.clustering.themes import MAX_UNGROUPED
from docclust.clustering.topic_tree import cosines_of
from docclust.similarity.neighbors import nearest_neighbors
from docclust.views.cluster_map import lay_out

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

# At most this many documents are laid out. More would not show in a picture.
SAMPLE_SIZE = 5_000
_N_NEIGHBORS = 30
# A centre is cut to this many terms, so that the rows stay sparse.
_CENTER_TERMS = 10
# A document outside the sample is placed among this many of its neighbours in it.
_N_ANCHORS = 5
# The iterations of t-SNE and the exaggeration of its attraction, stage by stage. The start is already in
# order, so the first stage is short.
_STAGES = ((30, 4.0), (200, 1.0))


class Layout(NamedTuple):
    """The sampled documents that have a neighbour, as rows of the result, and their points."""

    docs: Positions
    points: Floats


def lay_out_sample(result: "Clustering") -> Layout:
    """Lay out a sample of the documents by t-SNE (van der Maaten and Hinton, 2008)."""
    open_tsne = import_extra("openTSNE", "map")
    n, rng = result._documents.counts.n_rows, as_generator(result._seed)
    docs = np.sort(rng.choice(n, min(n, SAMPLE_SIZE), replace=False))
    if not len(result):
        return Layout(docs[:0], np.zeros((0, 2), np.float32))
    graph = nearest_neighbors(_rows(result, docs), n_neighbors=_N_NEIGHBORS, n_threads=result._n_threads)
    graph = graph + graph.T
    connected = np.flatnonzero(np.diff(graph.indptr))
    docs, graph = docs[connected], graph[connected][:, connected]
    if not len(docs):
        return Layout(docs, np.zeros((0, 2), np.float32))

    # Each document spreads the same total attraction over its neighbours, in proportion to their cosines.
    affinities = scipy.sparse.diags_array(1 / graph.sum(axis=1, dtype=np.float64)) @ graph
    affinities = scipy.sparse.csr_matrix((affinities + affinities.T) / (2 * len(docs)))
    embedding = open_tsne.TSNEEmbedding(
        _start(result, docs, rng),
        open_tsne.affinity.PrecomputedAffinities(affinities, normalize=False),
        negative_gradient_method="bh",
        # Tails lighter than the usual keep a group from shrinking to a dot (Kobak and others, 2019).
        dof=3,
        # Threads would add the gradient up in an order that varies.
        n_jobs=1,
    )
    for n_iterations, exaggeration in _STAGES:
        embedding = embedding.optimize(n_iterations, exaggeration=exaggeration, inplace=True)
    points = np.asarray(embedding) - np.asarray(embedding).mean(axis=0)
    return Layout(docs, (points / max(np.abs(points).max(), 1e-30)).astype(np.float32))


def coordinates_of(result: "Clustering", layout: Layout) -> Floats:
    """Place every document. One that is like no sampled document goes to the corner (-1, -1)."""
    points = np.full((result._documents.counts.n_rows, 2), -1, np.float32)
    points[layout.docs] = layout.points
    rest = np.setdiff1d(np.arange(len(points)), layout.docs, assume_unique=True)
    if len(rest) and len(layout.docs):
        rows, anchors = _rows(result, rest), _rows(result, layout.docs)
        graph = nearest_neighbors(rows, anchors, n_neighbors=_N_ANCHORS, n_threads=result._n_threads)
        n_found = np.diff(graph.indptr)
        # The median stays within one group of neighbours, where the mean would fall between two.
        for count in range(1, _N_ANCHORS + 1):
            some = np.flatnonzero(n_found == count)
            neighbors = graph.indices[graph.indptr[some, None] + np.arange(count)]
            points[rest[some]] = np.quantile(layout.points[neighbors], 0.5, axis=1, method="lower")
    return points


def _rows(result: "Clustering", docs: Positions) -> Matrix:
    """Return each of these documents' row, as k-means read it, plus the centre of its cluster.

    Short texts alone fall into crumbs, each held together by one rare word.
    """
    model = result._model
    with Runner(result._n_threads) as runner:
        # The choice between words and embeddings is made on all the documents, so that it is always the same.
        features = model.features(result._documents, runner)
        rows = take_rows(features.leading_rows, docs, runner)
        if features.leading_rows is features.vectors and model.centers.vector_sums is not None:
            centers = unit_rows(model.centers.vector_sums, runner)
        else:
            centers = unit_rows(top_entries(model.centers.word_sums, _CENTER_TERMS, runner), runner)
    labels = result._labels[docs]
    assigned = np.flatnonzero(labels >= 0)
    ones = np.ones(len(assigned), np.float32)
    membership = scipy.sparse.csr_array((ones, (assigned, labels[assigned])), (len(docs), len(result)))
    return to_matrix(rows) + membership @ to_matrix(centers)


def _start(result: "Clustering", docs: Positions, rng: "np.random.Generator") -> Array:
    """Start each cluster within a disc for its theme. The discs of similar themes lie near each other."""
    k = len(result)
    themes = result._themes.of_cluster if k > MAX_UNGROUPED else np.arange(k)
    sizes = cluster_sizes(themes, weights=result._model.sizes)
    radii = np.sqrt(sizes / sizes.sum())
    with Runner(result._n_threads) as runner:
        members = np.eye(len(sizes))[themes]
        discs = lay_out(cosines_of(members.T @ result._model.centers.gram(runner) @ members), radii)
    centers = discs[themes] + 0.3 * radii[themes, None] * rng.normal(size=(k, 2))
    # The last row is for the label -1.
    centers = np.vstack([centers, discs.mean(axis=0)])
    points = centers[result._labels[docs]] + rng.normal(0, 0.01, (len(docs), 2))
    # t-SNE expects a start that is tiny beside its result.
    return 1e-4 * (points - points.mean(axis=0)) / points.std()
