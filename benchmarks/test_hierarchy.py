"""Similarity and trees."""

import fastcluster
import numpy as np
import pytest
import scipy.sparse
import sklearn.metrics.pairwise
from scipy.spatial.distance import squareform

import docclust
from benchmarks import peers


def distances(X, method):
    """Condensed, as fastcluster takes them; Ward's are Euclidean between unit rows."""
    condensed = squareform(sklearn.metrics.pairwise.cosine_distances(X), checks=False)
    return np.sqrt(2 * condensed) if method == "ward" else condensed


def peer_linkage(X, method):
    return fastcluster.linkage(distances(X, method), method, preserve_input=False)


def total_height(matrix):
    return f"heights {matrix[:, 2].sum():.2f}"


@pytest.mark.parametrize(
    ("method", "peer_method", "target"),
    [
        ("average", "average", 6),
        ("ward", "ward", 6),
        ("complete", "complete", 6),
        ("single", "single", 4),
        ("group_average", "average", 3),
        ("centroid", "average", 3),
    ],
)
def test_linkage(race, corpora, method, peer_method, target):
    X = peers.weights(corpora, "20ng")
    X = X[np.diff(X.indptr) > 0]
    functions = {
        "docclust": lambda: docclust.linkage(X, method),
        "scikit-learn + fastcluster": lambda: peer_linkage(X, peer_method),
    }
    race(
        f"linkage, {method}, 20ng",
        functions,
        target=target,
        quality=total_height if method == peer_method else None,
    )


@pytest.mark.parametrize("method", ["average", "ward", "complete", "single"])
def test_merge_loop(race, corpora, method):
    condensed = distances(peers.weights(corpora, "20ng"), method).astype(np.float64)
    functions = {
        "docclust": lambda: docclust.linkage(condensed, method, precomputed=True),
        "fastcluster": lambda: fastcluster.linkage(condensed, method),
    }
    race(f"linkage, {method}, precomputed, 20ng", functions, target=2, quality=total_height)


@pytest.mark.slow
def test_large_ward(race, corpora):
    large, small = (peers.weights(corpora, name) for name in ("imdb", "20ng"))
    functions = {
        "docclust": lambda: docclust.linkage(large, "ward"),
        "15 x the peer on 20ng": lambda: peer_linkage(small, "ward"),
    }
    race("linkage, ward, imdb", functions, target=1, multiple=15)


@pytest.mark.parametrize("kind", ["identical", "unrelated"])
def test_degenerate(race, corpora, kind):
    X = peers.weights(corpora, "20ng")
    size = X.shape[0]
    degenerate = X[np.zeros(size, int)] if kind == "identical" else scipy.sparse.eye_array(size, format="csr")
    functions = {
        "docclust": lambda: docclust.linkage(degenerate, "ward"),
        "2 x 20ng": lambda: docclust.linkage(X, "ward"),
    }
    race(f"linkage, ward, {kind} documents", functions, target=1, multiple=2)


def test_cosine(race, corpora):
    X = peers.weights(corpora, "20ng")
    functions = {
        "docclust": lambda: docclust.cosine_similarity(X).shape,
        "scikit-learn": lambda: sklearn.metrics.pairwise.cosine_similarity(X).shape,
    }
    race("cosine_similarity, 20ng", functions, target=3)
