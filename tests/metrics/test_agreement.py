import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.optimize
import scipy.stats
import sklearn.metrics
from hypothesis import given
from hypothesis import strategies as st

from docclust import metrics

SCORES = [metrics.nmi, metrics.ari, metrics.purity, metrics.entropy, metrics.accuracy]


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 6)), min_size=1, max_size=30))
def test_scores_match_their_definitions(pairs):
    truth, labels = np.array(pairs).T
    table = sklearn.metrics.cluster.contingency_matrix(truth, labels)
    expected = [
        sklearn.metrics.normalized_mutual_info_score(truth, labels),
        sklearn.metrics.adjusted_rand_score(truth, labels),
        table.max(axis=0).sum() / len(pairs),
        np.average(scipy.stats.entropy(table, base=2), weights=table.sum(axis=0)),
        table[scipy.optimize.linear_sum_assignment(table, maximize=True)].sum() / len(pairs),
    ]
    assert [score(truth, labels) for score in SCORES] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        ["x", "x", "y", "z", "z"],
        [1, 1, "1", None, None],
        [float("nan"), float("nan"), 0.5, 2, 2],
        np.array([np.nan, np.nan, 0.5, 2, 2]),
        [(0, 1), (0, 1), (1, 0), (2,), (2,)],
        pd.Series(["x", "x", "y", pd.NA, pd.NA], dtype="string"),
        pd.Categorical(["x", "x", "y", "z", "z"]),
        pl.Series(["x", "x", "y", None, None]),
    ],
)
def test_labels_may_be_of_any_type(labels):
    truth = [0, 0, 1, 1, 0]
    expected = [score(truth, [-1, -1, 0, 1, 1]) for score in SCORES]
    assert [score(truth, labels) for score in SCORES] == pytest.approx(expected)


def test_many_documents_do_not_overflow():
    documents = np.arange(400_000)
    assert metrics.ari(documents % 2, documents % 4) == pytest.approx(0.5, abs=1e-4)


def test_many_groups_need_no_dense_table():
    documents = np.arange(60_000)
    assert metrics.purity(documents, documents // 2) == 0.5


@pytest.mark.parametrize("score", SCORES)
@pytest.mark.parametrize(
    ("truth", "labels", "error", "message"),
    [
        ([0, 1], [0], ValueError, "2 entries and labels has 1"),
        ([], [], ValueError, "empty"),
        ("ab", [0, 1], TypeError, "single str"),
        ({"a": 0, "b": 0}, [0, 1], TypeError, "single dict"),
        ([0, 1], {0, 1}, TypeError, "single set"),
        ([0, 1], np.eye(2), ValueError, "shape"),
        ([0, 1], [[0], [1]], TypeError, "hashable"),
    ],
)
def test_bad_labels_are_refused(score, truth, labels, error, message):
    with pytest.raises(error, match=message):
        score(truth, labels)
