"""The peers of the topic models, and the data that all of them are compared on.

Each peer takes a count matrix and returns its table of topics by terms, so that one fold-in
(`docclust.metrics.perplexity`) scores them all.
"""

import numpy as np


def topic_data(texts, n_held_out=2000, seed=0):
    """Return (training counts, held-out counts, terms)."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(stop_words="english", min_df=10, max_df=0.25, dtype=np.float32)
    counts = counter.fit_transform(texts).sorted_indices()
    order = np.random.default_rng(seed).permutation(counts.shape[0])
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


def tomotopy_lda(counts, n_topics, n_threads, sweeps=500, seed=0):
    """Collapsed Gibbs sampling, with tomotopy's default priors; it learns the one on documents."""
    import tomotopy

    model = tomotopy.LDAModel(k=n_topics, seed=seed)
    for document in token_lists(counts):
        model.add_doc(document)
    model.train(sweeps, workers=n_threads)
    topics = [model.get_topic_word_dist(topic) for topic in range(n_topics)]
    return in_column_order(topics, model.used_vocabs, counts.shape[1])


def topica_ctm(counts, n_topics, n_threads, iterations=30, seed=0):
    """Variational EM with a Laplace step, from topica's default spectral start."""
    import topica

    model = topica.CTM(n_topics, seed=seed)
    model.fit(token_lists(counts), iters=iterations, num_threads=n_threads)
    return in_column_order(model.topic_word, model.vocabulary, counts.shape[1])


def sklearn_nmf(counts, n_topics, seed=0):
    """NMF with KL loss, which has PLSI's objective. Return (topics, each document's topic shares)."""
    from sklearn.decomposition import NMF

    model = NMF(n_topics, beta_loss="kullback-leibler", solver="mu", random_state=seed)
    weights = model.fit_transform(counts).astype(np.float64)
    masses = model.components_.sum(axis=1, dtype=np.float64)
    weights = weights * masses + np.finfo(float).tiny
    return model.components_ / masses[:, None], weights / weights.sum(axis=1, keepdims=True)


def sklearn_svd(X, n_components, seed=0):
    """TruncatedSVD's directions, components by terms."""
    from sklearn.decomposition import TruncatedSVD

    return TruncatedSVD(n_components, random_state=seed).fit(X).components_


def sklearn_naive_bayes(counts, labels, new_counts):
    """MultinomialNB's predictions for `new_counts`."""
    from sklearn.naive_bayes import MultinomialNB

    return MultinomialNB().fit(counts, labels).predict(new_counts)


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
