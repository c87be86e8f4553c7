import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import silhouette_score

from docclust.metrics import silhouette
from tests.data import awkward_matrices, planted_counts, unit


@pytest.mark.parametrize("n_clusters", [2, 9, 250])
@pytest.mark.parametrize("dense", [False, True])
def test_matches_scikit_learn(vector_path, n_clusters, dense):
    X, _ = planted_counts(600, n_themes=9)
    labels = np.arange(600) % n_clusters - 1
    expected = silhouette_score(X, labels, metric="cosine")
    assert silhouette(X.toarray() if dense else X, labels) == pytest.approx(expected, abs=1e-5)


@given(awkward_matrices(min_rows=4, signed=True), st.integers(2, 3))
def test_copies_empty_rows_and_singletons(X, n_clusters):
    labels = np.arange(len(X)) % n_clusters
    distances = (1 - unit(X) @ unit(X).T).round(12).clip(0) * (1 - np.eye(len(X)))
    expected = silhouette_score(distances, labels, metric="precomputed")
    assert silhouette(X, labels.astype(str)) == pytest.approx(expected, abs=1e-3)


def test_bad_labels_are_refused():
    with pytest.raises(ValueError, match="at least 2 clusters"):
        silhouette(np.eye(3), [0, 0, 0])
    with pytest.raises(ValueError, match="2 entries, but X has 3"):
        silhouette(np.eye(3), [0, 1])
