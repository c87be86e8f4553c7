"""k-means on a ready matrix."""

import functools

import faiss
import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
import sklearn.metrics
import sparsekmeans
from superkmeans import SuperKMeans

import docclust
from benchmarks import peers
from benchmarks.scores import nmi_of

LLOYD = {"algorithm": "lloyd", "refine": False, "max_iter": 15, "tol": 0}


@pytest.mark.parametrize(
    "estimator", [pytest.param(docclust.KMeans, marks=pytest.mark.headline), docclust.SphericalKMeans]
)
@pytest.mark.parametrize(("k", "target"), [(20, 7), (100, 20)])
def test_lloyd(race, corpora, estimator, k, target):
    X = peers.weights(corpora, "20ng")
    centers = X[:k].toarray()
    functions = {
        "docclust": lambda: estimator(k, init=centers, **LLOYD).fit(X),
        "scikit-learn": lambda: sklearn.cluster.KMeans(k, init=centers, max_iter=15, tol=0).fit(X),
    }
    race(
        f"{estimator.__name__}, 15 Lloyd passes, k={k}, 20ng",
        functions,
        target=target,
        quality=lambda model: f"passes {model.n_iter_}",
    )


def test_many_clusters(race, corpora, threads, slow):
    X = peers.weights(corpora, "20ng")
    options = {"n_clusters": 500, "max_iter": 15, "tol": 0, "n_threads": threads, "random_state": 0}
    functions = {
        "docclust": lambda: docclust.KMeans(500, **LLOYD).fit_predict(X),
        "sparsekmeans": lambda: sparsekmeans.LloydKmeans(**options).fit(X),
    }
    if slow:
        functions["sparsekmeans (Elkan)"] = lambda: sparsekmeans.ElkanKmeans(**options).fit(X)
    race("KMeans, seeding and 15 Lloyd passes, k=500, 20ng", functions, target=10, quality=inertia_of(X))


@pytest.mark.parametrize("name", ["20ng", "stackoverflow"])
def test_whole_fit(race, corpora, name):
    X = peers.weights(corpora, name)
    functions = {
        "docclust": lambda: docclust.KMeans(20).fit_predict(X),
        "MiniBatchKMeans": lambda: sklearn.cluster.MiniBatchKMeans(20, random_state=0).fit_predict(X),
        "KMeans": lambda: sklearn.cluster.KMeans(20, random_state=0).fit_predict(X),
    }
    race(f"KMeans with its defaults, k=20, {name}", functions, quality=inertia_of(X))


def super_k_means(X, threads, **options):
    model = SuperKMeans(100, X.shape[1], n_threads=threads, **options)
    return model.assign_training_points(X, model.train(X))


@pytest.mark.headline
def test_dense(race, corpora, threads):
    X = lsa_vectors(corpora)

    def with_faiss():
        model = faiss.Kmeans(X.shape[1], 100)
        model.train(X)
        return model.assign(X)[1]

    all_rows = {"sampling_fraction": 1.0, "max_points_per_cluster": len(X), "iters": 25}
    functions = {
        "docclust": lambda: docclust.KMeans(100).fit_predict(X),
        "superkmeans": lambda: super_k_means(X, threads),
        "superkmeans, all rows": lambda: super_k_means(X, threads, **all_rows),
        "faiss": with_faiss,
        "MiniBatchKMeans": lambda: sklearn.cluster.MiniBatchKMeans(100, random_state=0).fit_predict(X),
        "KMeans": lambda: sklearn.cluster.KMeans(100, random_state=0).fit_predict(X),
    }
    race(
        f"KMeans, k=100, dense {len(X):,} x 256", functions, target={"superkmeans": 1}, quality=inertia_of(X)
    )


@pytest.mark.headline
def test_dense_to_the_peers_objective(race, corpora, threads):
    """docclust gets the fewest passes with which its inertia is no higher than the peer's."""
    X = lsa_vectors(corpora)

    def ours(max_iter):
        return docclust.KMeans(100, max_iter=max_iter, refine=False).fit_predict(X)

    goal = inertia(X, super_k_means(X, threads))
    max_iter = next((count for count in range(1, 30) if inertia(X, ours(count)) <= goal), 30)
    functions = {"docclust": lambda: ours(max_iter), "superkmeans": lambda: super_k_means(X, threads)}
    race("The same, stopped at superkmeans's inertia", functions, target=2, quality=inertia_of(X))


@pytest.mark.parametrize("k", [20, 200])
def test_bisecting(race, corpora, k):
    X = peers.weights(corpora, "20ng")
    functions = {
        "docclust": lambda: docclust.BisectingKMeans(k).fit_predict(X),
        "scikit-learn": lambda: sklearn.cluster.BisectingKMeans(k, random_state=0).fit_predict(X),
    }
    race(f"BisectingKMeans, k={k}, 20ng", functions, target=3, quality=nmi_of(corpora.load("20ng")[1]))


def test_silhouette(race, corpora):
    X, labels = peers.weights(corpora, "20ng"), corpora.load("20ng")[1]
    functions = {
        "docclust": lambda: docclust.metrics.silhouette(X, labels),
        "scikit-learn": lambda: sklearn.metrics.silhouette_score(X, labels, metric="cosine"),
    }
    race("silhouette, 20ng", functions, target=50, quality="{:.5f}".format)


@functools.cache
def lsa_vectors(corpora):
    """Real dense rows that need no model: 256 LSA components of half of imdb, scaled to length 1."""
    X = docclust.LSA(256).fit_transform(
        docclust.Vectorizer(min_df=10).fit_transform(corpora.texts("imdb")[:50_000])
    )
    return np.ascontiguousarray(X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-9), np.float32)


def inertia(X, labels):
    """Return the total squared distance of the rows to the means of their clusters."""
    labels = np.unique(labels, return_inverse=True)[1]
    rows = scipy.sparse.csr_array(X, dtype=np.float64) if scipy.sparse.issparse(X) else X.astype(np.float64)
    sums = scipy.sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ rows
    return (rows**2).sum() - ((sums**2).sum(axis=1) / np.bincount(labels)).sum()


def inertia_of(X):
    return lambda labels: f"inertia {inertia(X, labels):,.0f}"
