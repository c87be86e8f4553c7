"""The peers of the topic models, and the data that all of them are compared on.

Each peer takes a count matrix and returns its table of topics by terms, so that one fold-in
(`docclust.metrics.perplexity`) scores them all.
"""

import time

import numpy as np
import tomotopy
import topica
from sklearn.decomposition import NMF, TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, normalize

from benchmarks.timing import Timed

# tomotopy's log likelihood is read after every so many sweeps.
SWEEPS_PER_CHECK = 20
# It is at its plateau when those sweeps raise the log likelihood by less than this share.
PLATEAU = 0.001
MAX_SWEEPS = 500


def topic_data(texts, n_held_out=2000, seed=0):
    """Return (training counts, held-out counts, terms)."""
    counter = CountVectorizer(stop_words="english", min_df=10, max_df=0.25, dtype=np.float32)
    counts = counter.fit_transform(texts).sorted_indices()
    order = np.random.default_rng(seed).permutation(counts.shape[0])
    n_held_out = min(n_held_out, len(order) // 2)
    return counts[order[n_held_out:]], counts[order[:n_held_out]], counter.get_feature_names_out()


def token_lists(counts):
    """The non-empty documents as lists of words, each word the number of its column."""
    words = np.arange(counts.shape[1]).astype(str).astype(object)
    tokens = np.repeat(words[counts.indices], counts.data.astype(int))
    ends = np.cumsum(np.asarray(counts.sum(axis=1), int).ravel())
    return [document.tolist() for document in np.split(tokens, ends[:-1]) if len(document)]


def in_column_order(topics, vocabulary, n_terms):
    """A peer's table in the columns of the counts. A term that it never saw gets its topic's least value."""
    topics = np.asarray(topics, np.float64)
    table = np.repeat(topics.min(axis=1, keepdims=True), n_terms, axis=1)
    table[:, [int(word) for word in vocabulary]] = topics
    return table / table.sum(axis=1, keepdims=True)


def tomotopy_lda(counts, n_topics, n_threads, seed=0):
    """Collapsed Gibbs sampling with the default priors, up to its plateau. Only the sweeps are timed."""
    model = tomotopy.LDAModel(k=n_topics, seed=seed)
    for document in token_lists(counts):
        model.add_doc(document)
    model.train(0, workers=n_threads)
    seconds, likelihood = 0, model.ll_per_word
    for _ in range(MAX_SWEEPS // SWEEPS_PER_CHECK):
        start = time.perf_counter()
        model.train(SWEEPS_PER_CHECK, workers=n_threads)
        seconds += time.perf_counter() - start
        earlier, likelihood = likelihood, model.ll_per_word
        if likelihood - earlier < PLATEAU * abs(earlier):
            break
    topics = [model.get_topic_word_dist(topic) for topic in range(n_topics)]
    return Timed(in_column_order(topics, model.used_vocabs, counts.shape[1]), seconds)


def topica_ctm(counts, n_topics, n_threads, iterations=30, seed=0):
    """Variational EM with a Laplace step, from topica's default spectral start. Only its `fit` is timed."""
    model, documents = topica.CTM(n_topics, seed=seed), token_lists(counts)
    start = time.perf_counter()
    model.fit(documents, iters=iterations, num_threads=n_threads)
    seconds = time.perf_counter() - start
    return Timed(in_column_order(model.topic_word, model.vocabulary, counts.shape[1]), seconds)


def sklearn_nmf(counts, n_topics, seed=0):
    """NMF with KL loss, which has PLSI's objective. Return (topics, each document's topic shares)."""
    model = NMF(n_topics, beta_loss="kullback-leibler", solver="mu", random_state=seed)
    weights = model.fit_transform(counts).astype(np.float64)
    masses = model.components_.sum(axis=1, dtype=np.float64)
    weights = weights * masses + np.finfo(float).tiny
    return model.components_ / masses[:, None], weights / weights.sum(axis=1, keepdims=True)


def sklearn_svd(X, n_components, seed=0):
    """TruncatedSVD's directions, components by terms."""
    return TruncatedSVD(n_components, random_state=seed).fit(X).components_


def log_counts(counts):
    return normalize(counts.log1p())


def tuned_naive_bayes(counts, labels):
    """Return scikit-learn's Naive Bayes with the kind, smoothing and weights that cross-validate best.

    The weights are the counts, or their logarithms scaled to length 1 (Rennie et al. 2003).
    """
    grid = {
        "weights": ["passthrough", FunctionTransformer(log_counts)],
        "model": [MultinomialNB(), ComplementNB()],
        "model__alpha": [0.003, 0.01, 0.03, 0.1, 0.3, 1],
    }
    pipeline = Pipeline([("weights", "passthrough"), ("model", MultinomialNB())])
    return GridSearchCV(pipeline, grid, cv=3).fit(counts, labels).best_estimator_


def likelihood_per_word(counts, topics, shares):
    """PLSI's objective: the mean log probability of the training words."""
    entries = counts.tocoo()
    probabilities = sum(
        share[entries.row] * topic[entries.col] for share, topic in zip(shares.T, topics, strict=True)
    )
    return np.average(np.log(np.maximum(probabilities, 1e-30)), weights=entries.data)


def captured_share(X, components):
    """The share of the sparse matrix's sum of squares that lies along orthonormal `components`."""
    return np.square(X @ components.T, dtype=np.float64).sum() / np.square(X.data, dtype=np.float64).sum()
