import numpy as np
import pytest
from hypothesis import assume, given
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.utils.estimator_checks import check_estimator

from docclust.text import TermCounter, TermWeighter, Vectorizer
from tests.data import awkward_matrices, planted_counts
from tests.reference import text as reference


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"tf": "raw", "norm": "l1"},
        {"tf": "sqrt", "idf_power": 2},
        {"tf": "binary", "idf_power": 0, "norm": None},
        {"scheme": "bm25", "norm": None},
        {"scheme": "bm25", "k1": 2, "b": 0.3, "idf_power": 2},
        {"scheme": "language-model", "norm": None},
        {"scheme": "language-model", "mu": 50},
    ],
)
@given(awkward_matrices())
def test_matches_the_oracle(parameters, counts):
    assume(counts.any())
    counts = np.where(counts == 7, 70, counts)
    weights = TermWeighter(**parameters).fit_transform(counts)
    np.testing.assert_allclose(weights.toarray(), reference.weigh(counts, **parameters), rtol=1e-5)


@pytest.mark.parametrize("tf", ["raw", "log"])
def test_matches_scikit_learn(tf):
    counts, _ = planted_counts()
    expected = TfidfTransformer(sublinear_tf=tf == "log").fit_transform(counts)
    np.testing.assert_allclose(
        TermWeighter(tf=tf).fit_transform(counts).toarray(), expected.toarray(), atol=1e-6
    )


@pytest.mark.parametrize("scheme", ["tfidf", "bm25", "language-model"])
def test_batches_may_gain_columns(scheme):
    counts = np.array([[1, 2, 0], [0, 0, 0], [3, 0, 1]])
    parts = TermWeighter(scheme).partial_fit(counts[:2, :2]).partial_fit(counts[2:])
    np.testing.assert_array_equal(
        parts.transform(counts).toarray(), TermWeighter(scheme).fit_transform(counts).toarray()
    )
    with pytest.raises(ValueError, match="expecting 3 features"):
        parts.partial_fit(counts[:, :2])


@pytest.mark.parametrize(("first", "second"), [("tfidf", "bm25"), ("bm25", "tfidf")])
def test_the_scheme_cannot_change_between_batches(first, second):
    with pytest.raises(ValueError, match="fit again"):
        TermWeighter(first).fit(np.eye(2)).set_params(scheme=second).partial_fit(np.eye(2))


def test_the_result_shares_nothing_with_the_input():
    counts, _ = planted_counts()
    weights = TermWeighter().fit_transform(counts)
    assert not np.shares_memory(weights.data, counts.data)
    assert not np.shares_memory(weights.indices, counts.indices)


def test_feature_names():
    weighter = TermWeighter().fit(np.eye(2))
    assert list(weighter.get_feature_names_out(["cat", "dog"])) == ["cat", "dog"]
    with pytest.raises(ValueError, match="2 columns"):
        weighter.get_feature_names_out(["cat"])


@pytest.mark.filterwarnings("ignore:.*does not inherit from", "ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [TermWeighter(), TermCounter(), Vectorizer()], ids=repr)
def test_scikit_learn_protocol(estimator):
    check_estimator(estimator)
