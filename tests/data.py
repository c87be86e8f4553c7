"""Made-up documents and matrices shared by the tests."""

import numpy as np
import scipy.sparse
from hypothesis import strategies as st

D = ["cat purr", "cat meow", "bond yield", "bond price"]


def planted_counts(n_documents=120, n_themes=3, n_terms=90, length=20, noise=0.2, seed=0):
    """Return (counts, themes): each theme draws from its own share of the terms, apart from `noise`."""
    rng = np.random.default_rng(seed)
    themes = np.arange(n_documents) % n_themes
    share = n_terms // n_themes
    shape = (n_documents, length)
    own = themes[:, None] * share + (share * rng.random(shape) ** 2).astype(int)
    terms = np.where(rng.random(shape) < noise, rng.integers(n_terms, size=shape), own)
    docs = np.repeat(np.arange(n_documents), length)
    entries = (np.ones(terms.size, np.float32), (docs.astype(np.int32), terms.ravel().astype(np.int32)))
    return scipy.sparse.coo_array(entries, shape=(n_documents, n_terms)).tocsr(), themes


def word(number):
    """A distinct, pronounceable non-word for each number."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    return "".join(syllables[number // len(syllables) ** place % len(syllables)] for place in range(3))


def planted_texts(**options):
    """Return (texts, themes) for `planted_counts`."""
    counts, themes = planted_counts(**options)
    rng = np.random.default_rng(0)
    words = np.array([word(term) for term in range(counts.shape[1])])
    tokens = np.repeat(words[counts.indices], counts.data.astype(int)).reshape(len(themes), -1)
    return [" ".join(row) for row in rng.permuted(tokens, axis=1)], themes


@st.composite
def awkward_matrices(draw, min_rows=1, max_rows=12, max_terms=9, signed=False):
    """Small dense float32 arrays, rich in zeros, ties, empty rows and repeated rows."""
    n_terms = draw(st.integers(1, max_terms))
    value = st.sampled_from([0, 0, 0, 1, 1, 2, 0.5, 7, *([-1, -3] if signed else [])])
    distinct = draw(
        st.lists(st.lists(value, min_size=n_terms, max_size=n_terms), min_size=1, max_size=max_rows)
    )
    rows = draw(st.lists(st.sampled_from(distinct), min_size=min_rows, max_size=max_rows))
    return np.array(rows, np.float32).reshape(-1, n_terms)


def unit(X):
    """Dense float64 rows of length 1 (or 0)."""
    X = np.asarray(X.toarray() if scipy.sparse.issparse(X) else X, np.float64)
    lengths = np.linalg.norm(X, axis=1, keepdims=True)
    return X / np.where(lengths > 0, lengths, 1)


def same_partition(first, second):
    """Whether two labellings group the documents alike."""
    pairs = set(zip(np.asarray(first).tolist(), np.asarray(second).tolist(), strict=True))
    return len(pairs) == len({a for a, _ in pairs}) == len({b for _, b in pairs})


def tied_rows(n, signed=False):
    """Rows of two frequent and two rare terms, or empty. Their cosines are exact quarters, so most tie."""
    rng = np.random.default_rng(0)
    X = np.zeros((n, 132), np.float32)
    for first, count in [(0, 6), (6, 6), (12, 60), (72, 60)]:
        X[np.arange(n), first + rng.integers(count, size=n)] = rng.choice([1, -1], n) if signed else 1
    X[5::97] = 0
    return X
