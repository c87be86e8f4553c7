"""Nearest neighbours, exact and approximate."""

import re

import numpy as np
import pytest
import scipy.sparse
from sp_matmul_rs import sp_matmul_topn

import docclust
from benchmarks import peers
from tests.reference.similarity import recall

# Recall is measured on this many rows, the first of a shuffled collection.
N_CHECKED = 2000


def recall_of(X, n_neighbors):
    """A function that gives a graph's recall as text."""
    # Each row finds itself too, and that entry is then removed.
    exact = docclust.nearest_neighbors(X[:N_CHECKED], X, n_neighbors=n_neighbors + 1)
    return lambda graph: f"recall {recall(graph[:N_CHECKED], without_self(exact)):.3f}"


def without_self(graph):
    entries = graph.tocoo()
    others = entries.row != entries.col
    return scipy.sparse.csr_array(
        (entries.data[others], (entries.row[others], entries.col[others])), graph.shape
    )


def embeddings(corpora, kind):
    """100,000 x 384: MiniLM vectors of WordNet's glosses, or 100 Gaussian clusters."""
    size = corpora.size(100_000)
    if kind == "blobs":
        rng = np.random.default_rng(0)
        centers = rng.standard_normal((100, 384), np.float32)
        return centers[rng.integers(100, size=size)] + rng.standard_normal((size, 384), np.float32)
    return corpora.vectors(kind)[:size]


@pytest.mark.parametrize(
    ("name", "target"),
    [
        pytest.param("20ng", 3, marks=pytest.mark.headline),
        ("wordnet", 2),
        ("stackoverflow", 2),
        pytest.param("imdb", 2, marks=pytest.mark.slow),
    ],
)
def test_exact(race, corpora, threads, name, target):
    X = peers.weights(corpora, name)
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, n_neighbors=10),
        # One more, since it counts a row as its own neighbour.
        "sp-matmul-rs": lambda: sp_matmul_topn(X, X.T.tocsr(), top_n=11, n_threads=threads),
    }
    race(f"nearest_neighbors, top 10, {name}", functions, target=target)


@pytest.mark.large
@pytest.mark.parametrize(
    ("kind", "peer_neighbors"),
    [
        ("blobs", 15),
        pytest.param("wordnet", 15, marks=pytest.mark.real),
        # With its default of 30, cut to 15 afterwards, the peer reaches 98% on real vectors too.
        pytest.param("wordnet", 29, marks=pytest.mark.real),
    ],
)
def test_approximate_dense(race, corpora, threads, kind, peer_neighbors):
    X = embeddings(corpora, kind)

    def peer(rows):
        from pynndescent import NNDescent

        index = NNDescent(rows, "cosine", n_neighbors=peer_neighbors + 1, n_jobs=threads, random_state=0)
        ids, distances = (part[:, 1:16].ravel() for part in index.neighbor_graph)
        return scipy.sparse.csr_array((1 - distances, ids, 15 * np.arange(len(rows) + 1)), (len(rows),) * 2)

    # The peer compiles its kernels on first use.
    peer(X[:5000])
    docclust.nearest_neighbors(X[:5000], n_neighbors=15, exact=False)
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, n_neighbors=15, exact=False),
        "pynndescent": lambda: peer(X),
    }
    job = f"approximate neighbours, top 15, {kind} vectors, peer keeps {peer_neighbors}"
    race(job, functions, target=2, quality=recall_of(X, 15))


@pytest.mark.large
@pytest.mark.real
def test_approximate_sparse(race, corpora):
    X = docclust.Vectorizer().fit_transform(corpora.texts("imdb"))
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, exact=False),
        "the exact search": lambda: docclust.nearest_neighbors(X),
    }
    race("approximate neighbours, top 10, imdb", functions, target=5, quality=recall_of(X, 10))


@pytest.mark.large
@pytest.mark.real
def test_approximate_growth(race, corpora):
    pieces = (piece for text in corpora.texts("imdb") for piece in re.split(r"(?<=[.!?])\s+|<br />", text))
    sentences = [piece for piece in pieces if len(piece) > 20]
    order = np.random.default_rng(0).permutation(len(sentences))[: corpora.size(1_000_000)]
    whole, tenth = (
        docclust.Vectorizer().fit_transform([sentences[at] for at in part]) for part in (order, order[::10])
    )
    functions = {
        "docclust": lambda: (whole, docclust.nearest_neighbors(whole, exact=False)),
        "15 x a tenth": lambda: (tenth, docclust.nearest_neighbors(tenth, exact=False)),
    }

    def quality(result):
        X, graph = result
        return recall_of(X, 10)(graph)

    race(
        "approximate neighbours, top 10, a million sentences",
        functions,
        target=1,
        quality=quality,
        multiple=15,
    )
