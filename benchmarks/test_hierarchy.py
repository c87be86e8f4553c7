"""Similarity and trees."""

import fastcluster
import numpy as np
import pytest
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


@pytest.mark.against("scikit-learn + fastcluster")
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
    race(f"linkage, {method}, 20ng", functions, target=target, quality=method == peer_method and total_height)


@pytest.mark.against("fastcluster")
@pytest.mark.parametrize("method", ["average", "ward", "complete", "single"])
def test_merge_loop(race, corpora, method):
    condensed = distances(peers.weights(corpora, "20ng"), method).astype(np.float64)
    functions = {
        "docclust": lambda: docclust.linkage(condensed, method, precomputed=True),
        "fastcluster": lambda: fastcluster.linkage(condensed, method),
    }
    race(f"linkage, {method}, precomputed, 20ng", functions, target=2, quality=total_height)


@pytest.mark.large
@pytest.mark.against("15 x the peer route on 20ng")
def test_large_ward(race, corpora, side):
    X = peers.weights(corpora, "imdb" if side == "docclust" else "20ng")
    function = docclust.linkage if side == "docclust" else peer_linkage
    race(
        "linkage, ward, imdb",
        {side: lambda: function(X, "ward")},
        target=1,
        per=1 if side == "docclust" else 1 / 15,
    )


@pytest.mark.against("2 x 20ng")
@pytest.mark.parametrize("kind", ["identical", "unrelated"])
def test_degenerate(race, corpora, side, kind):
    import scipy.sparse

    X = peers.weights(corpora, "20ng")
    if side == "docclust":
        X = (
            X[np.zeros(X.shape[0], int)]
            if kind == "identical"
            else scipy.sparse.eye_array(X.shape[0], format="csr")
        )
    race(
        f"linkage, ward, {kind} documents",
        {side: lambda: docclust.linkage(X, "ward")},
        target=1,
        per=1 if side == "docclust" else 1 / 2,
    )


@pytest.mark.against("scikit-learn")
def test_cosine(race, corpora):
    X = peers.weights(corpora, "20ng")
    functions = {
        "docclust": lambda: docclust.cosine_similarity(X),
        "scikit-learn": lambda: sklearn.metrics.pairwise.cosine_similarity(X),
    }
    race("cosine_similarity, 20ng", functions, target=3)
