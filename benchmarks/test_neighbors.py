"""Nearest neighbours, exact and approximate."""

import re

import numpy as np
import pytest
import scipy.sparse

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


def embeddings(corpora, request, kind):
    """100,000 x 384: MiniLM vectors of WordNet's glosses, or 100 Gaussian clusters."""
    if kind == "blobs":
        rng = np.random.default_rng(0)
        centers = rng.standard_normal((100, 384), np.float32)
        return centers[rng.integers(100, size=100_000)] + rng.standard_normal((100_000, 384), np.float32)
    path = request.config.cache.mkdir("minilm") / "wordnet.npy"
    if not path.exists():
        np.save(path, docclust.Encoder()(corpora.texts("wordnet")[:100_000]))
    return np.load(path)[:100_000]


@pytest.mark.against("sp-matmul-rs")
@pytest.mark.parametrize(
    "name", ["20ng", pytest.param("imdb", marks=pytest.mark.large), "wordnet", "stackoverflow"]
)
def test_exact(race, corpora, threads, name):
    from sp_matmul_rs import sp_matmul_topn

    X = peers.weights(corpora, name)
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, n_neighbors=10),
        # One more, since it counts a row as its own neighbour.
        "sp-matmul-rs": lambda: sp_matmul_topn(X, X.T.tocsr(), top_n=11, n_threads=threads),
    }
    race(f"nearest_neighbors, top 10, {name}", functions, target=2)


@pytest.mark.large
@pytest.mark.against("pynndescent")
@pytest.mark.parametrize(
    ("kind", "peer_neighbors"),
    [
        ("blobs", 15),
        pytest.param("wordnet", 15, marks=pytest.mark.real),
        # With its default of 30, cut to 15 afterwards, the peer reaches 98% on real vectors too.
        pytest.param("wordnet", 29, marks=pytest.mark.real),
    ],
)
def test_approximate_dense(race, corpora, request, threads, side, kind, peer_neighbors):
    X = embeddings(corpora, request, kind)

    def peer(rows):
        from pynndescent import NNDescent

        index = NNDescent(rows, "cosine", n_neighbors=peer_neighbors + 1, n_jobs=threads, random_state=0)
        ids, distances = (part[:, 1:16].ravel() for part in index.neighbor_graph)
        return scipy.sparse.csr_array((1 - distances, ids, 15 * np.arange(len(rows) + 1)), (len(rows),) * 2)

    if side == "pynndescent":
        peer(X[:5000])  # compiles it
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, n_neighbors=15, exact=False),
        "pynndescent": lambda: peer(X),
    }
    job = f"approximate neighbours, top 15, {kind} vectors, peer keeps {peer_neighbors}"
    race(job, functions, target=2, quality=recall_of(X, 15))


@pytest.mark.large
@pytest.mark.real
@pytest.mark.against("the exact search")
def test_approximate_sparse(race, corpora):
    X = docclust.Vectorizer().fit_transform(corpora.texts("imdb"))
    functions = {
        "docclust": lambda: docclust.nearest_neighbors(X, exact=False),
        "the exact search": lambda: docclust.nearest_neighbors(X),
    }
    race("approximate neighbours, top 10, imdb", functions, target=5, quality=recall_of(X, 10))


@pytest.mark.large
@pytest.mark.real
@pytest.mark.against("15 x 100,000")
def test_approximate_growth(race, corpora, side):
    pieces = (piece for text in corpora.texts("imdb") for piece in re.split(r"(?<=[.!?])\s+|<br />", text))
    sentences = [piece for piece in pieces if len(piece) > 20]
    order = np.random.default_rng(0).permutation(len(sentences))[: 10**6 if side == "docclust" else 10**5]
    X = docclust.Vectorizer().fit_transform([sentences[at] for at in order])
    race(
        "approximate neighbours, top 10, a million sentences",
        {side: lambda: docclust.nearest_neighbors(X, exact=False)},
        target=1,
        quality=recall_of(X, 10),
        per=1 if side == "docclust" else 1 / 15,
    )
