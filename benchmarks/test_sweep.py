"""Every public job at three sizes, on text that no speed was tuned to, beside its fastest peer."""

import functools
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn.cluster
import sklearn.decomposition
import sklearn.metrics
from sklearn.feature_extraction import text as sklearn_text
from sklearn.naive_bayes import MultinomialNB
from sp_matmul_rs import sp_matmul_topn

import docclust
from benchmarks import peers
from benchmarks.test_hierarchy import peer_linkage

K = 10
MILLION = 1_000_000
INPUTS = [
    *[(name, size) for size in (100, 10_000) for name in ("ohsumed", "biomedical", "zh_thucnews")],
    ("biomedical", MILLION),
]

# name: (the most documents that make sense, docclust, the peer)
JOBS = {
    "TermCounter": (
        MILLION,
        lambda d: docclust.TermCounter(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.CountVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "TermWeighter": (
        MILLION,
        lambda d: docclust.TermWeighter().fit_transform(d.counts),
        lambda d: sklearn_text.TfidfTransformer(sublinear_tf=True).fit_transform(d.counts),
    ),
    "Vectorizer": (
        MILLION,
        lambda d: docclust.Vectorizer(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.TfidfVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "cluster": (
        MILLION,
        lambda d: docclust.cluster(d.texts, K),
        lambda d: peers.main_job(d.texts, K, name=d.name),
    ),
    "describe": (MILLION, lambda d: docclust.describe(d.texts, d.labels), lambda d: top_terms(d)),
    "SphericalKMeans": (
        MILLION,
        lambda d: docclust.SphericalKMeans(K).fit(d.X),
        lambda d: sklearn.cluster.KMeans(K, random_state=0).fit(d.X),
    ),
    "KMeans": (
        MILLION,
        lambda d: docclust.KMeans(K).fit(d.X),
        lambda d: sklearn.cluster.KMeans(K, random_state=0).fit(d.X),
    ),
    "BisectingKMeans": (
        MILLION,
        lambda d: docclust.BisectingKMeans(K).fit(d.X),
        lambda d: sklearn.cluster.BisectingKMeans(K, random_state=0).fit(d.X),
    ),
    "assign": (
        MILLION,
        lambda d: docclust.assign(d.X, d.centers),
        lambda d: (d.X @ d.centers.T).argmax(axis=1),
    ),
    "cosine_similarity": (
        10_000,
        lambda d: docclust.cosine_similarity(d.X),
        lambda d: sklearn.metrics.pairwise.cosine_similarity(d.X),
    ),
    "nearest_neighbors": (
        10_000,
        lambda d: docclust.nearest_neighbors(d.X),
        lambda d: sp_matmul_topn(d.X, d.X.T.tocsr(), top_n=11, n_threads=d.threads),
    ),
    "linkage": (10_000, lambda d: docclust.linkage(d.X, "ward"), lambda d: peer_linkage(d.X, "ward")),
    "silhouette": (
        10_000,
        lambda d: docclust.metrics.silhouette(d.X, d.labels),
        lambda d: sklearn.metrics.silhouette_score(d.X, d.labels, metric="cosine"),
    ),
    "nmi": (
        MILLION,
        lambda d: docclust.metrics.nmi(d.labels, d.labels[::-1]),
        lambda d: sklearn.metrics.normalized_mutual_info_score(d.labels, d.labels[::-1]),
    ),
    "LSA": (
        MILLION,
        lambda d: docclust.LSA(K).fit(d.X),
        lambda d: sklearn.decomposition.TruncatedSVD(K, random_state=0).fit(d.X),
    ),
    "PLSI": (
        10_000,
        lambda d: docclust.PLSI(K).fit(d.counts),
        lambda d: sklearn.decomposition.NMF(K, beta_loss="kullback-leibler", solver="mu", random_state=0).fit(
            d.counts
        ),
    ),
    "LDA": (10_000, lambda d: docclust.LDA(K).fit(d.counts), lambda d: tomotopy_lda(d)),
    "NaiveBayes": (
        MILLION,
        lambda d: docclust.NaiveBayes().fit(d.counts, d.labels).predict(d.counts),
        lambda d: MultinomialNB().fit(d.counts, d.labels).predict(d.counts),
    ),
}


def top_terms(d):
    """The usual way to name clusters: the heaviest terms of each one's mean TF-IDF row."""
    vectorizer = sklearn_text.TfidfVectorizer(**d.settings)
    X, terms = vectorizer.fit_transform(d.texts), vectorizer.get_feature_names_out()
    return [
        terms[np.argsort(np.asarray(X[d.labels == label].sum(axis=0)).ravel())[-4:]] for label in range(K)
    ]


def tomotopy_lda(d):
    from benchmarks import topic_peers

    return topic_peers.tomotopy_lda(d.counts, K, d.threads)


@functools.cache
def prepared(corpora, name, size, threads):
    texts = list(corpora.stream(name, size))
    counts = peers.counts(texts, name).sorted_indices()
    X = sklearn_text.TfidfTransformer().fit_transform(counts)
    model = docclust.SphericalKMeans(K).fit(X)
    labels, centers = np.maximum(model.labels_, 0), model.cluster_centers_
    return SimpleNamespace(
        name=name,
        texts=texts,
        counts=counts,
        X=X,
        labels=labels,
        centers=centers,
        settings=peers.settings(name),
        threads=threads,
    )


CASES = [
    pytest.param(job, name, size, marks=[pytest.mark.large] * (size == MILLION))
    for name, size in INPUTS
    for job in JOBS
    if size <= JOBS[job][0]
]


@pytest.mark.against("peer")
@pytest.mark.parametrize(("job", "name", "size"), CASES)
def test_sweep(race, corpora, threads, job, name, size):
    data, (_, ours, theirs) = prepared(corpora, name, size, threads), JOBS[job]
    race(
        f"{job}, {size:,} of {name}", {"docclust": lambda: ours(data), "peer": lambda: theirs(data)}, target=2
    )


ALONE = {
    "cluster with k chosen": lambda d: docclust.cluster(d.texts),
    "choose_k": lambda d: docclust.choose_k(d.X),
    "buckshot": lambda d: docclust.buckshot(d.X, K),
    "fractionation": lambda d: docclust.fractionation(d.X, K),
    "split": lambda d: docclust.split(d.X, d.labels),
    "join": lambda d: docclust.join(d.X, d.labels),
    "UnigramMixture": lambda d: docclust.UnigramMixture(K).fit(d.counts),
    "Ranker.fit": lambda d: docclust.Ranker().fit(d.texts),
}


@pytest.mark.parametrize("job", ALONE)
@pytest.mark.parametrize("size", [100, 10_000, pytest.param(MILLION, marks=pytest.mark.large)])
def test_without_a_peer(race, corpora, threads, job, size):
    data = prepared(corpora, "biomedical", size, threads)
    race(f"{job}, {size:,} of biomedical", {"docclust": lambda: ALONE[job](data)})
