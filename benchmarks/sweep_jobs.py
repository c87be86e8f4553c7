"""Every public job, with the most documents that make sense for it and its fastest peer."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import scipy.cluster.hierarchy
import scipy.optimize
import sklearn.cluster
import sklearn.decomposition
import sklearn.metrics
from sklearn.feature_extraction import text as sklearn_text
from sklearn.metrics.cluster import contingency_matrix
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sp_matmul_rs import sp_matmul_topn

import docclust
from benchmarks import peers, topic_peers
from benchmarks.test_hierarchy import peer_linkage
from docclust import metrics

K = 10
MILLION = 1_000_000


class Data:
    """One corpus at one size, in each form that a job starts from. The matrices are the peer's own."""

    def __init__(self, corpora, name, size, threads):
        self.name, self.threads, self.settings = name, threads, peers.settings(name)
        self.texts = list(corpora.stream(name, size))
        self.counts = peers.counts(self.texts, name).sorted_indices()
        self.X = sklearn_text.TfidfTransformer().fit_transform(self.counts)
        self.model = docclust.SphericalKMeans(K).fit(self.X)
        self.labels, self.centers = np.maximum(self.model.labels_, 0), self.model.cluster_centers_
        self.truth = np.resize(corpora.load(name)[1], size)

    @functools.cached_property
    def result(self):
        return docclust.cluster(self.texts, K)

    @functools.cached_property
    def peer_model(self):
        return sklearn.cluster.KMeans(K, init=self.centers, max_iter=1).fit(self.X)

    @functools.cached_property
    def peer_pipeline(self):
        vectorizer = sklearn_text.TfidfVectorizer(**self.settings)
        return make_pipeline(vectorizer, sklearn.cluster.KMeans(K, random_state=0)).fit(self.texts[:20_000])


class Job(NamedTuple):
    most: int
    ours: Callable
    peer: Callable | None = None
    labels: bool = False  # whether both give labels, to be scored


def top_terms(d):
    """The usual way to name clusters: the heaviest terms of each one's mean TF-IDF row."""
    vectorizer = sklearn_text.TfidfVectorizer(**d.settings)
    X, terms = vectorizer.fit_transform(d.texts), vectorizer.get_feature_names_out()
    return [
        terms[np.argsort(np.asarray(X[d.labels == label].sum(axis=0)).ravel())[-4:]] for label in range(K)
    ]


def matched_share(truth, labels):
    table = contingency_matrix(truth, labels)
    return table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum() / len(labels)


def bm25s_index(d):
    import bm25s

    stop_words = list(sklearn_text.ENGLISH_STOP_WORDS)
    # As for scikit-learn, Chinese is read in pairs of characters.
    pattern = {"token_pattern": r"(?=(\w\w))"} if d.settings is peers.CHINESE else {}
    tokens = bm25s.tokenize(d.texts, stopwords=stop_words, show_progress=False, **pattern)
    return bm25s.BM25().index(tokens, show_progress=False)


def agreement(ours, peer):
    return Job(MILLION, lambda d: ours(d.truth, d.labels), lambda d: peer(d.truth, d.labels))


def flat(ours, peer):
    return Job(
        MILLION,
        lambda d: ours(K).fit_predict(d.X),
        lambda d: peer(K, random_state=0).fit_predict(d.X),
        labels=True,
    )


JOBS = {
    "TermCounter": Job(
        MILLION,
        lambda d: docclust.TermCounter(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.CountVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "TermWeighter": Job(
        MILLION,
        lambda d: docclust.TermWeighter().fit_transform(d.counts),
        lambda d: sklearn_text.TfidfTransformer(sublinear_tf=True).fit_transform(d.counts),
    ),
    "Vectorizer": Job(
        MILLION,
        lambda d: docclust.Vectorizer(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.TfidfVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "cluster": Job(
        MILLION,
        lambda d: docclust.cluster(d.texts, K).labels,
        lambda d: peers.main_job(d.texts, K, name=d.name),
        labels=True,
    ),
    "Clustering.predict": Job(
        MILLION, lambda d: d.result.predict(d.texts), lambda d: d.peer_pipeline.predict(d.texts)
    ),
    "describe": Job(MILLION, lambda d: docclust.describe(d.texts, d.labels), top_terms),
    "SphericalKMeans": flat(docclust.SphericalKMeans, sklearn.cluster.KMeans),
    "KMeans": flat(docclust.KMeans, sklearn.cluster.KMeans),
    "BisectingKMeans": flat(docclust.BisectingKMeans, sklearn.cluster.BisectingKMeans),
    "SphericalKMeans.predict": Job(
        MILLION, lambda d: d.model.predict(d.X), lambda d: d.peer_model.predict(d.X)
    ),
    "assign": Job(
        MILLION,
        lambda d: docclust.assign(d.X, d.centers),
        lambda d: sklearn.metrics.pairwise_distances_argmin_min(d.X, d.centers, metric="cosine"),
    ),
    "assign against a bare product": Job(
        MILLION, lambda d: docclust.assign(d.X, d.centers), lambda d: (d.X @ d.centers.T).argmax(axis=1)
    ),
    "cosine_similarity": Job(
        10_000,
        lambda d: docclust.cosine_similarity(d.X),
        lambda d: sklearn.metrics.pairwise.cosine_similarity(d.X),
    ),
    "nearest_neighbors": Job(
        10_000,
        lambda d: docclust.nearest_neighbors(d.X),
        lambda d: sp_matmul_topn(d.X, d.X.T.tocsr(), top_n=11, n_threads=d.threads),
    ),
    "linkage": Job(10_000, lambda d: docclust.linkage(d.X, "ward"), lambda d: peer_linkage(d.X, "ward")),
    "AgglomerativeClustering": Job(
        10_000,
        lambda d: docclust.AgglomerativeClustering(K).fit_predict(d.X),
        lambda d: scipy.cluster.hierarchy.fcluster(peer_linkage(d.X, "ward"), K, "maxclust"),
        labels=True,
    ),
    "silhouette": Job(
        10_000,
        lambda d: metrics.silhouette(d.X, d.labels),
        lambda d: sklearn.metrics.silhouette_score(d.X, d.labels, metric="cosine"),
    ),
    "nmi": agreement(metrics.nmi, sklearn.metrics.normalized_mutual_info_score),
    "ari": agreement(metrics.ari, sklearn.metrics.adjusted_rand_score),
    "entropy": agreement(metrics.entropy, sklearn.metrics.homogeneity_score),
    "purity": agreement(metrics.purity, lambda *pair: contingency_matrix(*pair).max(axis=0).sum()),
    "accuracy": agreement(metrics.accuracy, matched_share),
    "LSA": Job(
        MILLION,
        lambda d: docclust.LSA(K).fit(d.X),
        lambda d: sklearn.decomposition.TruncatedSVD(K, random_state=0).fit(d.X),
    ),
    "PLSI": Job(
        10_000, lambda d: docclust.PLSI(K).fit(d.counts), lambda d: topic_peers.sklearn_nmf(d.counts, K)
    ),
    "LDA": Job(
        10_000,
        lambda d: docclust.LDA(K).fit(d.counts),
        lambda d: topic_peers.tomotopy_lda(d.counts, K, d.threads),
    ),
    "CTM": Job(
        10_000,
        lambda d: docclust.CTM(K).fit(d.counts),
        lambda d: topic_peers.topica_ctm(d.counts, K, d.threads),
    ),
    "NaiveBayes": Job(
        MILLION,
        lambda d: docclust.NaiveBayes().fit(d.counts, d.labels).predict(d.counts),
        lambda d: MultinomialNB().fit(d.counts, d.labels).predict(d.counts),
    ),
    "Ranker.fit with bm25": Job(MILLION, lambda d: docclust.Ranker("bm25").fit(d.texts), bm25s_index),
    "Ranker.fit": Job(MILLION, lambda d: docclust.Ranker().fit(d.texts)),
    "cluster with k chosen": Job(MILLION, lambda d: docclust.cluster(d.texts)),
    "Clustering.split": Job(MILLION, lambda d: d.result.split(0)),
    "Clustering.join": Job(MILLION, lambda d: d.result.join([0, 1])),
    "Clustering.add": Job(MILLION, lambda d: d.result.add(d.texts[: len(d.texts) // 10])),
    "Clustering.memberships": Job(MILLION, lambda d: d.result.memberships()),
    "Clustering.to_html": Job(MILLION, lambda d: d.result.to_html()),
    "choose_k": Job(MILLION, lambda d: docclust.choose_k(d.X)),
    "buckshot": Job(MILLION, lambda d: docclust.buckshot(d.X, K)),
    "fractionation": Job(MILLION, lambda d: docclust.fractionation(d.X, K)),
    "split": Job(MILLION, lambda d: docclust.split(d.X, d.labels)),
    "join": Job(MILLION, lambda d: docclust.join(d.X, d.labels)),
    "Unigram": Job(MILLION, lambda d: docclust.Unigram().fit(d.counts)),
    "UnigramMixture": Job(MILLION, lambda d: docclust.UnigramMixture(K).fit(d.counts)),
    "perplexity": Job(MILLION, lambda d: metrics.perplexity(d.centers + 1e-6, d.counts)),
    "coherence": Job(MILLION, lambda d: metrics.coherence(d.centers, d.counts)),
}
