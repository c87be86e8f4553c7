"""How the peers are called on text: English stop words, min_df=2, float32, and otherwise their defaults."""

import functools

import numpy as np
import scipy.sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

TEXT = {"stop_words": "english", "min_df": 2, "dtype": np.float32}
# scikit-learn cannot find words in Chinese, so it gets pairs of characters, as docclust makes them.
CHINESE = {"analyzer": "char", "ngram_range": (2, 2), "min_df": 2, "dtype": np.float32}


def settings(name):
    return CHINESE if name.startswith("zh") else TEXT


@functools.cache
def weights(corpora, name):
    """A corpus as scikit-learn's TF-IDF rows, for the jobs that start from a matrix."""
    return TfidfVectorizer(**settings(name)).fit_transform(corpora.texts(name)).sorted_indices()


def counts(documents, name):
    if scipy.sparse.issparse(documents):
        return scipy.sparse.csr_matrix(documents, dtype=np.float32)
    return CountVectorizer(**settings(name)).fit_transform(documents)


def main_job(texts, k, seed=0, name=""):
    return KMeans(k, random_state=seed).fit_predict(TfidfVectorizer(**settings(name)).fit_transform(texts))


def kmeans(X, k, seed):
    return KMeans(k, random_state=seed).fit_predict(TfidfTransformer().fit_transform(X))


def lsa_kmeans(X, k, seed):
    reduced = TruncatedSVD(100, random_state=seed).fit_transform(
        TfidfTransformer(sublinear_tf=True).fit_transform(X)
    )
    return KMeans(k, n_init=5, random_state=seed).fit_predict(normalize(reduced))


def sib(X, k, seed):
    """The sequential information bottleneck, on the 10,000 commonest terms."""
    from sib import SIB

    X = X[:, np.sort(np.argsort(-np.asarray(X.sum(axis=0)).ravel())[:10_000])].astype(np.int64)
    labels, filled = np.full(X.shape[0], -1), np.diff(X.indptr) > 0
    labels[filled] = SIB(n_clusters=k, random_state=seed).fit(X[filled]).labels_
    return labels


def nmi_of(truth):
    """A `quality` for labels, or for the mean over several labellings."""
    return lambda labels: (
        f"NMI {np.mean([normalized_mutual_info_score(truth, one) for one in np.atleast_2d(labels)]):.3f}"
    )
