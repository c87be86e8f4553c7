import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from docclust._base import matrix
from docclust._base.labels import group_members
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from tests.data import awkward_matrices, planted_counts, unit

INLINE = Runner(1)
FORMS = pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])


def dense(rows):
    return scipy.sparse.csr_array(matrix.to_matrix(rows)).toarray()


@FORMS
@given(awkward_matrices(signed=True))
def test_whole_matrix_passes(form, X):
    rows, docs = as_rows(form(X), INLINE), np.array([len(X) - 1, 0, 0])
    np.testing.assert_allclose(dense(matrix.unit_rows(rows, INLINE)), unit(X), rtol=1e-6)
    np.testing.assert_array_equal(matrix.non_empty(rows), np.flatnonzero(X.any(axis=1)))
    np.testing.assert_array_equal(dense(matrix.take_rows(rows, docs, INLINE)), X[docs])
    np.testing.assert_array_equal(matrix.document_frequencies(rows, INLINE), (X != 0).sum(axis=0))
    hashes = matrix.row_hashes(rows, INLINE)
    np.testing.assert_array_equal(hashes[:, None] == hashes, (X[:, None] == X).all(axis=2))


@given(awkward_matrices())
def test_take_terms(X):
    kept = np.arange(X.shape[1])[::-2]
    taken = matrix.take_columns(as_rows(scipy.sparse.csr_array(X), INLINE), kept, INLINE)
    np.testing.assert_array_equal(dense(taken), X[:, kept])


@pytest.mark.parametrize("n_terms", [1, 50, 2**20, 2**20 + 1, 2**31 - 1])
def test_sorting_is_stable_at_every_row_size(vector_path, n_terms):
    offsets = matrix.offsets_of(np.array([*range(35), 191, 192, 193, 3000, 0]))
    terms = np.random.default_rng(0).integers(n_terms, size=offsets[-1], dtype=np.int32)
    order = np.lexsort([terms, np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))])
    rows = Rows(np.arange(len(terms), dtype=np.float32), terms.copy(), offsets, n_terms)
    matrix.sort_indices(rows, INLINE)
    np.testing.assert_array_equal(rows.data, order)
    np.testing.assert_array_equal(rows.indices, terms[order])


@FORMS
@given(awkward_matrices(signed=True), st.data(), st.booleans())
def test_cluster_sums(form, X, data, presence):
    labels = np.array(data.draw(st.lists(st.integers(-1, 3), min_size=len(X), max_size=len(X))))
    sums = cluster_sums(as_rows(form(X), INLINE), labels, 4, INLINE, presence=presence)
    expected = [(X != 0 if presence else X)[labels == cluster].sum(axis=0) for cluster in range(4)]
    np.testing.assert_array_equal(dense(sums), expected)
    assert sums.data.all()
    assert matrix.to_matrix(sums).has_canonical_format


@pytest.mark.parametrize("n_clusters", [3, 2**15 + 1])
def test_group_members(n_clusters):
    members, bounds = group_members(np.array([n_clusters - 1, -1, 0, n_clusters - 1]), n_clusters)
    assert (members.tolist(), bounds[[0, 1, -2, -1]].tolist()) == ([2, 0, 3], [0, 1, 1, 3])


def test_same_bytes_at_any_thread_count():
    counts, themes = planted_counts(20_000, n_themes=9, n_terms=900)
    results = []
    for n_threads in (1, 4):
        with Runner(n_threads) as runner:
            sums = cluster_sums(matrix.unit_rows(as_rows(counts, runner), runner), themes, 9, runner)
        results.append(dense(sums).tobytes())
    assert results[0] == results[1]
    np.testing.assert_allclose(dense(sums)[4], unit(counts[themes == 4]).sum(axis=0), rtol=1e-5)


@given(awkward_matrices(signed=True), st.integers(1, 10))
def test_largest_goes_by_magnitude_and_then_by_term(X, limit):
    ranks = np.argsort(-np.abs(X), axis=1, kind="stable").argsort(axis=1)
    found = matrix.top_entries(as_rows(scipy.sparse.csr_array(X), INLINE), limit, INLINE)
    np.testing.assert_array_equal(dense(found), np.where(ranks < limit, X, 0))
