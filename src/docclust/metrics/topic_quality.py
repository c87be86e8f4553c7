"""Scores of a set of topics, whichever model or library made it.

Perplexity is by document completion (Wallach et al., 2009), and coherence by NPMI (Lau et al., 2014).
"""

from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import take_columns, to_matrix, with_data
from docclust._base.memory import require_memory
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.threads import Runner
from docclust._base.topic_inference import check_word_count, fold_in_em, term_topic_matrix, word_probabilities
from docclust._base.types import Array, Matrix, Positions, Seed
from docclust._base.validation import as_counts

# What `coherence` holds at once for each ordered pair of a topic's top terms.
_BYTES_PER_PAIR = 40


def perplexity(
    topics: Any, X: Matrix, *, prior: float = 0.1, random_state: Seed = 0, n_threads: int | None = None
) -> float:
    """Return the perplexity of held-out documents, by document completion.

    Each word of `X` goes at random to one of two halves of its document. The first half gives the
    document's topic proportions, by the same EM for every model, and those then predict the second
    half. No probability counts as less than 1e-12. Time is O(non-zeros x topics) for each of at most
    50 steps.

    Parameters
    ----------
    topics : fitted model, or array of shape (n_topics, n_terms)
        The weight of each term in each topic, which may not be negative. Each row is scaled to sum to 1.
    X : matrix of shape (n_documents, n_terms)
        Counts of documents that the model has not seen. The fraction of a count is kept whole in one half.
    prior : float, default 0.1
        The pseudo-count of every topic in every document.
    random_state : int, Generator, RandomState or None, default 0
        The seed that chooses the halves. Compare models at the same value.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Returns
    -------
    float
        Lower is better. Uniform topics score the number of terms.

    Examples
    --------
    >>> round(perplexity([[1, 1, 1, 1]], [[3, 0, 2, 1], [0, 4, 0, 1]]), 3)
    4.0
    """
    prior = check_number("prior", prior, 1e-6, 1e6)
    with Runner(n_threads) as runner:
        rows = check_word_count(as_counts(X, runner))
        weights = _as_topics(topics, rows.n_columns)
        if weights.min() < 0 or not weights.any(axis=1).all():
            raise ValueError(
                "Perplexity needs probabilities, but a topic has negative weights or only zeros."
            )
        weights = weights / weights.sum(axis=1, keepdims=True)
        if background := getattr(topics, "background_share_", 0):
            weights = (1 - background) * weights + background * topics.background_
        term_topic = term_topic_matrix(weights)

        rng = as_generator(random_state)
        fractions, integers = np.modf(rows.data)
        held_out = rng.binomial(integers.astype(np.int64), 0.5).astype(np.float64)
        held_out += np.where(rng.integers(2, size=len(fractions)), fractions, 0)
        if not held_out.any():
            raise ValueError("X has too few words: none fell in the half that is to be predicted.")
        observed = with_data(rows, (rows.data - held_out).astype(np.float32))
        doc_topic = fold_in_em(observed, term_topic, np.full(len(weights), prior), runner)
        probabilities = word_probabilities(rows, term_topic, doc_topic, runner)
    return float(np.exp(-np.average(np.log(probabilities), weights=held_out)))


def coherence(
    topics: Any, X: Matrix, *, n_terms: int = 10, average: bool = True, n_threads: int | None = None
) -> Any:
    """Return the normalised pointwise mutual information (NPMI) among each topic's top terms.

    Two terms co-occur when a document holds both. A pair that never does scores -1, a pair that is never
    apart 1, and an independent pair 0.

    Parameters
    ----------
    topics : fitted model, or array of shape (n_topics, n_terms)
        The weight of each term in each topic. Of terms with equal weight, the first ranks higher.
    X : matrix of shape (n_documents, n_terms)
        Counts of the reference documents, usually those that the model was fitted on.
    n_terms : int, default 10
        How many terms of each topic are paired.
    average : bool, default True
        Whether to return the mean over the topics, and not the score of each.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Returns
    -------
    float, or array of shape (n_topics,)
        From -1 to 1, where higher is better.

    Examples
    --------
    >>> coherence([[5, 4, 0], [0, 4, 5]], [[1, 1, 0], [0, 0, 1]], n_terms=2, average=False)
    array([ 1., -1.])
    """
    with Runner(n_threads) as runner:
        rows = as_counts(X, runner)
        if rows.n_columns < 2:
            raise ValueError("Coherence scores pairs of terms, and X has only one term.")
        tops = top_columns(_as_topics(topics, rows.n_columns), check_int("n_terms", n_terms, 2))
        size = tops.shape[1]
        require_memory(_BYTES_PER_PAIR * size**2, f"Pairing {size:,} terms of a topic", "Lower n_terms.")
        used = np.unique(tops)
        counts = to_matrix(take_columns(rows, used, runner))
    # A row for each of the used terms, with a 1 for each document that holds it.
    presence = counts.sign().T.tocsr().astype(np.float64)
    first, second = np.triu_indices(size, 1)
    scores = np.empty(len(tops))
    for topic, top in enumerate(np.searchsorted(used, tops)):
        postings = presence[top]
        cooccurrence = (postings @ postings.T).toarray() / rows.n_rows
        joint, marginal = cooccurrence[first, second], cooccurrence.diagonal()
        with np.errstate(divide="ignore", invalid="ignore"):  # the two cases that `select` replaces
            npmi = np.log(marginal[first] * marginal[second]) / np.log(joint) - 1
        scores[topic] = np.select([joint == 0, joint == 1], [-1, 1], npmi).mean()
    return float(scores.mean()) if average else scores


def top_columns(weights: Array, n: int) -> Positions:
    """Return the columns of each row's `n` largest weights, largest first. The lowest column wins a tie."""
    n = min(n, weights.shape[1])
    tops = np.empty((len(weights), n), np.int64)
    for top, row in zip(tops, weights, strict=True):
        candidates = np.flatnonzero(row >= np.partition(row, -n)[-n])
        top[:] = candidates[np.argsort(-row[candidates], kind="stable")[:n]]
    return tops


def _as_topics(topics: Any, n_terms: int) -> Array:
    if hasattr(topics, "fit") and not hasattr(topics, "components_"):
        raise ValueError(f"This {type(topics).__name__} has no components_; pass a fitted topic model.")
    given = getattr(topics, "components_", topics)
    if scipy.sparse.issparse(given):
        given = given.toarray()
    weights = np.atleast_2d(np.asarray(given, np.float64))
    if weights.shape[1:] != (n_terms,) or not len(weights):
        raise ValueError(f"topics must have a row of {n_terms} weights for each topic; got {weights.shape}.")
    if not np.isfinite(weights).all():
        raise ValueError("topics contains NaN or infinity.")
    return weights
