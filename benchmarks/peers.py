"""How the clustering peers are called. Whatever is not set here has its default."""

import functools

import numpy as np
import scipy.sparse
import Stemmer
import stopwordsiso
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize

from benchmarks.corpora import language_of

K_MEANS = {"MiniBatchKMeans": MiniBatchKMeans, "KMeans": KMeans}
# Words of these languages have so many forms that an expert would stem them.
SNOWBALL_NAMES = {"de": "german", "ru": "russian"}


def settings(name):
    """Return the options of scikit-learn's vectorizers for a corpus."""
    language, options = language_of(name), {"min_df": 2, "dtype": np.float32}
    if language == "zh":
        # scikit-learn cannot find words in Chinese, so it gets pairs of characters, as docclust makes them.
        return options | {"analyzer": "char", "ngram_range": (2, 2)}
    return options | {
        "stop_words": "english" if language == "en" else sorted(stopwordsiso.stopwords(language))
    }


@functools.cache
def weights(corpora, name):
    """Return a corpus as scikit-learn's TF-IDF rows, for the jobs that start from a matrix."""
    return TfidfVectorizer(**settings(name)).fit_transform(corpora.texts(name)).sorted_indices()


def counts(documents, name):
    """Return the counts on which the peers are scored.

    German and Russian are stemmed, and Chinese has single characters beside the pairs. That raises the peers'
    scores but slows them, so no timed job does it.
    """
    if scipy.sparse.issparse(documents):
        return scipy.sparse.csr_matrix(documents, dtype=np.float32)
    counter, language = CountVectorizer(**settings(name)), language_of(name)
    if language in SNOWBALL_NAMES:
        split, stemmer = counter.build_analyzer(), Stemmer.Stemmer(SNOWBALL_NAMES[language])
        counter.set_params(analyzer=lambda text: stemmer.stemWords(split(text)), stop_words=None)
    elif language == "zh":
        split, stop_words = (
            counter.set_params(ngram_range=(1, 2)).build_analyzer(),
            stopwordsiso.stopwords("zh"),
        )
        counter.set_params(analyzer=lambda text: [term for term in split(text) if term not in stop_words])
    return counter.fit_transform(documents)


def main_job(estimator, texts, k, name, seed=0):
    """Return the labels of TF-IDF followed by one of `K_MEANS`."""
    X = TfidfVectorizer(**settings(name)).fit_transform(texts)
    return estimator(k, random_state=seed).fit_predict(X)


def main_jobs(texts, k, name):
    """Return the main job of each of `K_MEANS`, as the sides of a race."""
    return {
        peer: functools.partial(main_job, estimator, texts, k, name) for peer, estimator in K_MEANS.items()
    }


def pipeline(texts, k, name):
    """Return a fitted model, for the jobs that label new texts."""
    return make_pipeline(TfidfVectorizer(**settings(name)), MiniBatchKMeans(k, random_state=0)).fit(texts)


def tf_idf_k_means(estimator, X, k, seed):
    return estimator(k, random_state=seed).fit_predict(TfidfTransformer().fit_transform(X))


def lsa_k_means(X, k, seed):
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(X)
    reduced = TruncatedSVD(100, random_state=seed).fit_transform(weighted)
    return KMeans(k, n_init=5, random_state=seed).fit_predict(normalize(reduced))


def sib(X, k, seed):
    """The sequential information bottleneck (Slonim et al. 2002), on every term, with its ten starts."""
    from sib import SIB

    labels, has_terms = np.full(X.shape[0], -1), np.diff(X.indptr) > 0
    labels[has_terms] = (
        SIB(n_clusters=k, n_jobs=1, random_state=seed).fit(X[has_terms].astype(np.int64)).labels_
    )
    return labels


def sentence_transformer():
    """Return BERTopic's default encoder, which is docclust's at full precision."""
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")


def bertopic(texts, vectors):
    from bertopic import BERTopic

    return np.array(BERTopic().fit_transform(texts, vectors)[0])


def evoc(texts, vectors):
    from evoc import EVoC

    return EVoC().fit_predict(vectors)


def place_outliers(labels, vectors):
    """Give each document with the label -1 to the cluster whose mean vector is nearest by cosine."""
    clusters = np.unique(labels[labels >= 0])
    centers = normalize([vectors[labels == cluster].mean(axis=0) for cluster in clusters])
    return np.where(labels >= 0, labels, clusters[(vectors @ centers.T).argmax(axis=1)])


# Each takes (counts, k, seed), and returns labels.
AT_TRUE_K = {peer: functools.partial(tf_idf_k_means, estimator) for peer, estimator in K_MEANS.items()}
AT_TRUE_K |= {"LSA + KMeans": lsa_k_means, "sIB": sib}
# Each takes (texts, embeddings), and returns labels.
WITH_K_CHOSEN = {"BERTopic": bertopic, "EVoC": evoc}
