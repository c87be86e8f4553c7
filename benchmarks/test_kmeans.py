"""k-means on a ready matrix."""

import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics

import docclust
from benchmarks import peers

LLOYD = {"algorithm": "lloyd", "refine": False, "max_iter": 15, "tol": 0}


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize("estimator", [docclust.SphericalKMeans, docclust.KMeans])
@pytest.mark.parametrize(("k", "target"), [(20, 7), (100, 15)])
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
        quality=lambda model: f"{model.n_iter_} passes",
    )


@pytest.mark.against("sparsekmeans", "sparsekmeans (Elkan)")
def test_many_clusters(race, corpora, threads):
    import sparsekmeans

    X = peers.weights(corpora, "20ng")
    options = {"n_clusters": 500, "max_iter": 15, "tol": 0, "n_threads": threads, "random_state": 0}
    functions = {
        "docclust": lambda: docclust.KMeans(500, **LLOYD).fit_predict(X),
        "sparsekmeans": lambda: sparsekmeans.LloydKmeans(**options).fit(X),
        "sparsekmeans (Elkan)": lambda: sparsekmeans.ElkanKmeans(**options).fit(X),
    }
    race("KMeans, seeding and 15 Lloyd passes, k=500, 20ng", functions, target=10, quality=inertia_of(X))


@pytest.mark.against("faiss", "superkmeans", "superkmeans, all rows", "scikit-learn")
def test_dense(race, corpora, threads):
    import faiss
    from superkmeans import SuperKMeans

    X = lsa_vectors(corpora)

    def with_faiss():
        model = faiss.Kmeans(X.shape[1], 100, max_points_per_centroid=len(X))
        model.train(X)
        return model.assign(X)[1]

    def with_superkmeans(**options):
        model = SuperKMeans(100, X.shape[1], n_threads=threads, **options)
        return model.assign_training_points(X, model.train(X))

    functions = {
        "docclust": lambda: docclust.KMeans(100).fit_predict(X),
        "faiss": with_faiss,
        "superkmeans": with_superkmeans,
        "superkmeans, all rows": lambda: with_superkmeans(
            sampling_fraction=1.0, max_points_per_cluster=len(X), iters=25
        ),
        "scikit-learn": lambda: sklearn.cluster.KMeans(100, random_state=0).fit_predict(X),
    }
    race(f"KMeans, k=100, dense {len(X):,} x 256", functions, target=2, quality=inertia_of(X))


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize("k", [20, 200])
def test_bisecting(race, corpora, k):
    X = peers.weights(corpora, "20ng")
    functions = {
        "docclust": lambda: docclust.BisectingKMeans(k).fit_predict(X),
        "scikit-learn": lambda: sklearn.cluster.BisectingKMeans(k, random_state=0).fit_predict(X),
    }
    race(f"BisectingKMeans, k={k}, 20ng", functions, target=3, quality=peers.nmi_of(corpora.load("20ng")[1]))


@pytest.mark.against("scikit-learn")
def test_silhouette(race, corpora):
    X, labels = peers.weights(corpora, "20ng"), corpora.load("20ng")[1]
    functions = {
        "docclust": lambda: docclust.metrics.silhouette(X, labels),
        "scikit-learn": lambda: sklearn.metrics.silhouette_score(X, labels, metric="cosine"),
    }
    race("silhouette, 20ng", functions, target=50, quality="{:.5f}".format)


def lsa_vectors(corpora):
    """Real dense rows that need no model: 256 LSA components of half of imdb, scaled to length 1."""
    X = docclust.LSA(256).fit_transform(
        docclust.Vectorizer(min_df=10).fit_transform(corpora.texts("imdb")[:50_000])
    )
    return np.ascontiguousarray(X / np.maximum(np.linalg.norm(X, axis=1, keepdims=True), 1e-9), np.float32)


def inertia_of(X):
    import scipy.sparse

    def inertia(labels):
        labels = np.unique(labels, return_inverse=True)[1]
        rows = scipy.sparse.csr_array(X, dtype=np.float64)
        sums = scipy.sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels))))) @ rows
        return f"inertia {(rows**2).sum() - ((sums**2).sum(axis=1) / np.bincount(labels)).sum():,.0f}"

    return inertia
