import numpy as np
import pytest
import scipy.sparse
from hypothesis import given

from docclust._base import equal_rows
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from tests.data import awkward_matrices

INLINE = Runner(1)
pytestmark = pytest.mark.parametrize("form", [np.array, scipy.sparse.csr_array])


@given(awkward_matrices(signed=True))
def test_each_row_gets_the_first_that_equals_it(form, X):
    originals = equal_rows.first_equal_rows(as_rows(form(X), INLINE), INLINE)
    np.testing.assert_array_equal(originals, (X[:, None] == X).all(axis=2).argmax(axis=1))


def test_a_collision_joins_no_different_rows(form, monkeypatch):
    monkeypatch.setattr(equal_rows, "row_hashes", lambda rows, _: np.zeros(rows.n_rows, np.uint64))
    rows = as_rows(form(np.array([[1.0, 0], [0, 1], [1, 0], [2, 0]])), INLINE)
    assert equal_rows.first_equal_rows(rows, INLINE).tolist() == [0, 1, 0, 3]
