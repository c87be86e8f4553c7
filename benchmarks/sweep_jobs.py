"""Every public job, with the most documents that make sense for it and its peers."""

import copy
import dataclasses
import functools
from collections.abc import Callable
from typing import NamedTuple

import bm25s
import dask.bag
import numpy as np
import pandas as pd
import scipy.cluster.hierarchy
import scipy.optimize
import sklearn.cluster
import sklearn.decomposition
import sklearn.metrics
from sklearn.feature_extraction import text as sklearn_text
from sklearn.metrics.cluster import contingency_matrix
from sklearn.naive_bayes import MultinomialNB
from sp_matmul_rs import sp_matmul_topn

import docclust
from benchmarks import peers, topic_peers
from benchmarks.corpora import language_of
from benchmarks.duplicate_peers import rensa_flags
from benchmarks.test_analysis import pandas_table
from benchmarks.test_hierarchy import peer_linkage
from docclust import metrics

K = 10
MILLION = 1_000_000


class Data:
    """One corpus at one size, in each form that a job starts from. The matrices are the peer's own."""

    def __init__(self, corpora, name, size, threads):
        self.name, self.threads, self.settings = name, threads, peers.settings(name)
        self.texts = list(corpora.stream(name, size))
        self.counts = sklearn_text.CountVectorizer(**self.settings).fit_transform(self.texts).sorted_indices()
        self.X = sklearn_text.TfidfTransformer().fit_transform(self.counts)
        self.model = docclust.SphericalKMeans(K).fit(self.X)
        self.labels, self.centers = np.maximum(self.model.labels_, 0), self.model.cluster_centers_
        self.truth = np.resize(corpora.load(name)[1], len(self.texts))
        self.new_texts = self.texts[: len(self.texts) // 10]
        self.dates = pd.Series(
            np.datetime64("2023-01-01", "s")
            + np.arange(len(self.texts)).astype("m8[D]") % np.timedelta64(730, "D")
        )
        self.result = docclust.cluster(self.texts, K)
        self.peer_model = sklearn.cluster.KMeans(K, init=self.centers, max_iter=1).fit(self.X)
        self.peer_pipeline = peers.pipeline(self.texts[:20_000], K, name)


class Job(NamedTuple):
    """Each side is a function of `Data`. The table shows the ratio to the fastest peer."""

    most: int
    ours: Callable
    peers: tuple[Callable, ...]
    has_labels: bool


def job(most, ours, *peers, has_labels=False):
    return Job(most, ours, peers, has_labels)


def main_job(estimator, d):
    return peers.main_job(estimator, d.texts, K, d.name)


def fit_predict(estimator, d):
    return estimator(K, random_state=0).fit_predict(d.X)


def exact_neighbors(d):
    return sp_matmul_topn(d.X, d.X.T.tocsr(), top_n=11, n_threads=d.threads)


def partial_fit(d):
    """The nearest thing to `add`: update the centres and label the new texts. It finds no new theme."""
    vectorizer, model = d.peer_pipeline
    X = vectorizer.transform(d.new_texts)
    return copy.deepcopy(model).partial_fit(X).labels_


def on_dask(d):
    bag = dask.bag.from_sequence(d.texts, npartitions=4)
    with dask.config.set(scheduler="threads"):
        return docclust.distributed.cluster(bag, K).labels.compute()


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
    stop_words = list(sklearn_text.ENGLISH_STOP_WORDS)
    # As for scikit-learn, Chinese is read in pairs of characters.
    pattern = {"token_pattern": r"(?=(\w\w))"} if language_of(d.name) == "zh" else {}
    tokens = bm25s.tokenize(d.texts, stopwords=stop_words, show_progress=False, **pattern)
    return bm25s.BM25().index(tokens, show_progress=False)


def agreement(ours, peer):
    return job(MILLION, lambda d: ours(d.truth, d.labels), lambda d: peer(d.truth, d.labels))


def from_texts(ours):
    return job(
        MILLION,
        ours,
        *(functools.partial(main_job, peer) for peer in peers.K_MEANS.values()),
        has_labels=True,
    )


def from_rows(ours, *estimators):
    sides = (functools.partial(fit_predict, estimator) for estimator in (ours, *estimators))
    return job(MILLION, *sides, has_labels=True)


JOBS = {
    "TermCounter": job(
        MILLION,
        lambda d: docclust.TermCounter(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.CountVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "TermWeighter": job(
        MILLION,
        lambda d: docclust.TermWeighter().fit_transform(d.counts),
        lambda d: sklearn_text.TfidfTransformer(sublinear_tf=True).fit_transform(d.counts),
    ),
    "Vectorizer": job(
        MILLION,
        lambda d: docclust.Vectorizer(min_df=2).fit_transform(d.texts),
        lambda d: sklearn_text.TfidfVectorizer(**d.settings).fit_transform(d.texts),
    ),
    "cluster": from_texts(lambda d: docclust.cluster(d.texts, K).labels),
    "DocumentClusterer": from_texts(lambda d: docclust.DocumentClusterer(K).fit_predict(d.texts)),
    "Clustering.predict": job(
        MILLION, lambda d: d.result.predict(d.texts), lambda d: d.peer_pipeline.predict(d.texts)
    ),
    "Clustering.outlier_score": job(
        MILLION,
        lambda d: d.result.outlier_score(d.texts),
        lambda d: d.peer_pipeline.transform(d.texts).min(axis=1),
    ),
    "Clustering.add": job(MILLION, lambda d: d.result.add(d.new_texts), partial_fit),
    "Clustering.crosstab": job(
        MILLION, lambda d: d.result.crosstab(d.truth), lambda d: pandas_table(d.labels, d.truth)
    ),
    "Clustering.trends": job(
        MILLION,
        lambda d: d.result.trends(d.dates),
        lambda d: pandas_table(d.labels, d.dates.dt.to_period("M")),
    ),
    "Clustering.from_labels": job(
        MILLION, lambda d: docclust.Clustering.from_labels(d.texts, d.labels), top_terms
    ),
    "find_duplicates": job(
        MILLION, lambda d: docclust.find_duplicates(d.texts), lambda d: rensa_flags(d.texts)
    ),
    "describe": job(MILLION, lambda d: docclust.describe(d.texts, d.labels), top_terms),
    "SphericalKMeans": from_rows(docclust.SphericalKMeans, *peers.K_MEANS.values()),
    "KMeans": from_rows(docclust.KMeans, *peers.K_MEANS.values()),
    "BisectingKMeans": from_rows(docclust.BisectingKMeans, sklearn.cluster.BisectingKMeans),
    "SphericalKMeans.predict": job(
        MILLION, lambda d: d.model.predict(d.X), lambda d: d.peer_model.predict(d.X)
    ),
    "assign": job(
        MILLION,
        lambda d: docclust.assign(d.X, d.centers),
        lambda d: sklearn.metrics.pairwise_distances_argmin_min(d.X, d.centers, metric="cosine"),
    ),
    "assign against a bare product": job(
        MILLION, lambda d: docclust.assign(d.X, d.centers), lambda d: (d.X @ d.centers.T).argmax(axis=1)
    ),
    "cosine_similarity": job(
        10_000,
        lambda d: docclust.cosine_similarity(d.X),
        lambda d: sklearn.metrics.pairwise.cosine_similarity(d.X),
    ),
    "nearest_neighbors": job(10_000, lambda d: docclust.nearest_neighbors(d.X), exact_neighbors),
    "nearest_neighbors, approximate": job(
        100_000, lambda d: docclust.nearest_neighbors(d.X, exact=False), exact_neighbors
    ),
    "linkage": job(10_000, lambda d: docclust.linkage(d.X, "ward"), lambda d: peer_linkage(d.X, "ward")),
    "AgglomerativeClustering": job(
        10_000,
        lambda d: docclust.AgglomerativeClustering(K).fit_predict(d.X),
        lambda d: scipy.cluster.hierarchy.fcluster(peer_linkage(d.X, "ward"), K, "maxclust"),
        has_labels=True,
    ),
    "silhouette": job(
        10_000,
        lambda d: metrics.silhouette(d.X, d.labels),
        lambda d: sklearn.metrics.silhouette_score(d.X, d.labels, metric="cosine"),
    ),
    "nmi": agreement(metrics.nmi, sklearn.metrics.normalized_mutual_info_score),
    "ari": agreement(metrics.ari, sklearn.metrics.adjusted_rand_score),
    "entropy": agreement(metrics.entropy, sklearn.metrics.homogeneity_score),
    "purity": agreement(metrics.purity, lambda *pair: contingency_matrix(*pair).max(axis=0).sum()),
    "accuracy": agreement(metrics.accuracy, matched_share),
    "LSA": job(
        MILLION,
        lambda d: docclust.LSA(K).fit(d.X),
        lambda d: sklearn.decomposition.TruncatedSVD(K, random_state=0).fit(d.X),
    ),
    "PLSI": job(
        10_000, lambda d: docclust.PLSI(K).fit(d.counts), lambda d: topic_peers.sklearn_nmf(d.counts, K)
    ),
    "LDA": job(
        10_000,
        lambda d: docclust.LDA(K).fit(d.counts),
        lambda d: topic_peers.tomotopy_lda(d.counts, K, d.threads),
    ),
    "CTM": job(
        10_000,
        lambda d: docclust.CTM(K).fit(d.counts),
        lambda d: topic_peers.topica_ctm(d.counts, K, d.threads),
    ),
    "NaiveBayes": job(
        MILLION,
        lambda d: docclust.NaiveBayes().fit(d.counts, d.labels).predict(d.counts),
        lambda d: MultinomialNB(alpha=0.1).fit(d.counts, d.labels).predict(d.counts),
    ),
    "Ranker.fit with bm25": job(MILLION, lambda d: docclust.Ranker("bm25").fit(d.texts), bm25s_index),
    "Ranker.fit": job(MILLION, lambda d: docclust.Ranker().fit(d.texts)),
    "cluster with k chosen": job(MILLION, lambda d: docclust.cluster(d.texts)),
    "distributed.cluster": job(MILLION, on_dask),
    "Clustering.split": job(MILLION, lambda d: d.result.split(0)),
    "Clustering.join": job(MILLION, lambda d: d.result.join([0, 1])),
    "Clustering.reduce": job(MILLION, lambda d: d.result.reduce(K // 2)),
    "Clustering.move": job(MILLION, lambda d: d.result.move(d.result[0].indices[:3], 1)),
    # A result keeps these scores, so each call gets a copy without them.
    "Clustering.outlier_scores": job(MILLION, lambda d: dataclasses.replace(d.result).outlier_scores),
    "Clustering.memberships": job(MILLION, lambda d: d.result.memberships()),
    "Clustering.to_html": job(MILLION, lambda d: d.result.to_html()),
    "choose_k": job(MILLION, lambda d: docclust.choose_k(d.X)),
    "buckshot": job(MILLION, lambda d: docclust.buckshot(d.X, K)),
    "fractionation": job(MILLION, lambda d: docclust.fractionation(d.X, K)),
    "split": job(MILLION, lambda d: docclust.split(d.X, d.labels)),
    "join": job(MILLION, lambda d: docclust.join(d.X, d.labels)),
    "Unigram": job(MILLION, lambda d: docclust.Unigram().fit(d.counts)),
    "UnigramMixture": job(MILLION, lambda d: docclust.UnigramMixture(K).fit(d.counts)),
    "perplexity": job(MILLION, lambda d: metrics.perplexity(d.centers + 1e-6, d.counts)),
    "coherence": job(MILLION, lambda d: metrics.coherence(d.centers, d.counts)),
}
