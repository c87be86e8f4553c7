import numpy as np
import pytest
import scipy.sparse
from hypothesis import given

from docclust._base import memory, parameters
from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust._base.validation import as_counts, as_labels, as_rows, as_terms
from tests.data import awkward_matrices

X = np.array([[1, 0, 2, 0], [0, 0, 0, 0], [0, 3, 0, 4], [5, 0, 0, 0]])


def assert_canonical(matrix, expected):
    rows = as_rows(matrix, Runner(1))
    expected = scipy.sparse.csr_array(expected)
    for found, wanted, dtype in (
        (rows.data, expected.data, np.float32),
        (rows.indices, expected.indices, np.int32),
        (rows.indptr, expected.indptr, np.int64),
    ):
        np.testing.assert_array_equal(found, wanted.astype(dtype), strict=True)


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "lil", "dok", "dia"])
@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float32, np.float64])
def test_every_format(layout, kind, dtype):
    assert_canonical(getattr(scipy.sparse, f"{layout}_{kind}")(X.astype(dtype)), X.astype(dtype))


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@given(awkward_matrices(signed=True))
def test_disorder_repeats_and_zeros_in_read_only_arrays(index_type, dense):
    n_rows, n_terms = dense.shape
    matrix = scipy.sparse.csr_array(dense.shape, dtype=np.float32)
    matrix.data = np.hstack([dense[:, ::-1] + 1, -np.ones_like(dense)]).ravel()
    matrix.indices = np.tile(np.r_[np.arange(n_terms)[::-1], np.arange(n_terms)], n_rows).astype(index_type)
    matrix.indptr = np.arange(n_rows + 1, dtype=index_type) * 2 * n_terms
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    assert_canonical(matrix, dense)


def test_repeated_small_integers_do_not_wrap():
    assert_canonical(scipy.sparse.coo_array((np.array([200, 200], np.uint8), ([0, 0], [0, 0]))), [[400]])


@pytest.mark.parametrize(
    "dense", [X, X.tolist(), np.asfortranarray(X), X.astype(">f4"), X.repeat(2, 1)[:, ::2]]
)
def test_dense_stays_dense(dense):
    np.testing.assert_array_equal(to_matrix(as_rows(dense, Runner(1))), X.astype(np.float32), strict=True)
    assert not as_counts(dense, Runner(1)).dense


@pytest.mark.parametrize("layout", ["csr", "csc", "bsr"])
@pytest.mark.parametrize(
    ("part", "at", "value"),
    [
        ("indices", 0, -1),
        ("indices", 0, 4),
        ("indptr", 0, 1),
        ("indptr", -1, 99),
        ("indptr", 1, 99),
        ("indptr", 1, -1),
    ],
)
def test_damaged_matrices(layout, part, at, value):
    matrix = scipy.sparse.csr_array(X).asformat(layout)
    getattr(matrix, part)[at] = value
    with pytest.raises(ValueError, match="damaged"):
        as_rows(matrix, Runner(1))


def test_damage_that_a_cast_or_a_conversion_would_hide():
    wide, coo = scipy.sparse.csr_array(X), scipy.sparse.coo_array(X)
    wide.indices = wide.indices.astype(np.int64) + 2**32
    coo.row[0] = 4
    for matrix in (wide, coo):
        with pytest.raises(ValueError, match="out of range"):
            as_rows(matrix, Runner(1))


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf, 1e300])
@pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array, scipy.sparse.coo_array])
def test_values_that_are_not_finite(value, form):
    with pytest.raises(ValueError, match="in row 2"):
        as_rows(form(np.where(X == 3, value, X)), Runner(1))


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (["cat"], "holds text"),
        (X * 1j, "Complex"),
        ([1, 2], "Reshape"),
        (np.zeros((0, 2)), "0 sample"),
        (np.zeros((2, 0)), "0 feature"),
        (scipy.sparse.coo_array((1, 2**31)), "the limit"),
        (-X, "Negative"),
    ],
)
def test_other_bad_matrices(matrix, message):
    with pytest.raises(ValueError, match=message):
        as_counts(matrix, Runner(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: as_labels([0], 2), "one entry for each of 2"),
        (lambda: as_labels([0.5], 1), "whole numbers"),
        (lambda: as_labels([-2], 1), "between -1"),
        (lambda: parameters.check_int("k", True, 0), "whole number"),
        (lambda: parameters.check_number("tol", np.nan, 0), "at least 0"),
        (lambda: parameters.check_flag("clean", 1), "True or False"),
        (lambda: parameters.check_choice("norm", [], ("l2",)), "one of 'l2'"),
        (lambda: parameters.check_n_clusters(3, 2), "at most 2"),
        (lambda: parameters.as_generator(-1), "random_state"),
        (lambda: memory.require_memory(2**63, "A table", "Ask for less."), "A table needs .* Ask for less."),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError, MemoryError), match=message):
        call()


@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
def test_every_kind_of_seed_repeats(seed):
    draws = [parameters.as_generator(seed(number)).random() for number in (1, 1, 2)]
    assert draws[0] == draws[1] != draws[2]


def test_terms_must_be_in_the_order_of_the_columns():
    assert as_terms(iter(["b", 1]), 2) == ["b", "1"]
    vocabulary = {"b": 1, "a": 0}
    for terms in (vocabulary, vocabulary.keys(), set(vocabulary), "ab", None):
        with pytest.raises(TypeError, match="get_feature_names_out"):
            as_terms(terms, 2)
    with pytest.raises(ValueError, match="1 names, but the matrix has 2 columns"):
        as_terms(["a"], 2)


@pytest.mark.parametrize("n_empty", [0, 1, 2])
def test_a_fall_between_rows_does_not_excuse_one_inside_a_row(n_empty):
    offsets = [0, *[1] * (1 + n_empty), 3]
    matrix = scipy.sparse.csr_array(([1.0, 2.0, 3.0], [3, 2, 0], offsets), shape=(2 + n_empty, 4))
    assert_canonical(matrix, matrix.toarray())
