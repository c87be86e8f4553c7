import numpy as np
import pytest
from sklearn.naive_bayes import ComplementNB, MultinomialNB

from docclust.topics import NaiveBayes
from tests.data import planted_counts, unit

X, THEMES = planted_counts(100, length=6, n_terms=30, noise=0.6)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({}, MultinomialNB(alpha=0.5)),
        ({"priors": "uniform"}, MultinomialNB(alpha=0.5, fit_prior=False)),
        ({"priors": [0.7, 0.2, 0.1]}, MultinomialNB(alpha=0.5, class_prior=[0.7, 0.2, 0.1])),
        ({"kind": "complement"}, ComplementNB(alpha=0.5)),
    ],
)
def test_undamped_matches_scikit_learn(vector_path, ours, theirs):
    model = NaiveBayes(alpha=0.5, damp=False, **ours).fit(X, THEMES)
    np.testing.assert_allclose(model.predict_proba(X), theirs.fit(X, THEMES).predict_proba(X), atol=1e-5)


def test_damping_is_logarithms_at_unit_length():
    logs = np.log1p(X.toarray())
    expected = MultinomialNB(alpha=0.01).fit(unit(logs), THEMES).predict_proba(logs)
    np.testing.assert_allclose(NaiveBayes().fit(X, THEMES).predict_proba(X), expected, atol=1e-5)


@pytest.mark.parametrize("kind", ["multinomial", "complement"])
def test_batches_with_new_classes_equal_one_fit(kind):
    labels, model = np.array(["zebra", "a", "middle"])[THEMES], NaiveBayes(kind)
    for batch in np.array_split(np.argsort(THEMES), 5):
        model.partial_fit(X[batch], labels[batch].tolist())
    whole = NaiveBayes(kind).fit(X, labels)
    assert model.classes_.tolist() == ["a", "middle", "zebra"]
    np.testing.assert_allclose(model.predict_proba(X), whole.predict_proba(X), atol=1e-5)


def test_a_declared_class_with_no_documents_is_never_chosen():
    model = NaiveBayes().partial_fit(X, THEMES, classes=[0, 1, 2, 3])
    assert model.predict_proba(X)[:, 3].max() < 1e-20


@pytest.mark.parametrize("labels", [["b", "a"], [True, False], [-1, 7], [2.0, 1.0], [(1, "x"), (0, "y")]])
def test_labels_come_back_as_given(labels):
    assert NaiveBayes().fit(np.eye(2), labels).predict(np.eye(2)).tolist() == labels


def test_unseen_terms_say_nothing():
    model = NaiveBayes().fit([[5, 1, 0], [0, 1, 0], [1, 0, 0]], [0, 1, 0])
    np.testing.assert_allclose(model.predict_proba([[0, 0, 9]]), [[2 / 3, 1 / 3]], 1e-6)


def test_bad_labels_and_priors_are_refused():
    for labels in (["a", None], ["a", 1], ["a", float("nan")]):
        with pytest.raises(TypeError, match="one sortable type"):
            NaiveBayes().fit(np.eye(2), labels)
    with pytest.raises(TypeError, match="one sortable type"):
        NaiveBayes().fit(np.eye(2), [0, 1]).partial_fit(np.eye(2), ["a", "b"])
    with pytest.raises(ValueError, match="each of the 2 classes"):
        NaiveBayes(priors=[1]).fit(np.eye(2), [0, 1])


@pytest.mark.parametrize(
    "labels",
    [np.array([1, np.nan], object), np.array(["2020", "NaT"], "M8[Y]"), [frozenset("a"), frozenset("b")]],
)
def test_labels_that_sort_in_no_order_are_refused(labels):
    with pytest.raises(TypeError, match="one sortable type"):
        NaiveBayes().fit(np.eye(2), labels)


def test_labels_may_be_an_iterator_and_classes_a_set():
    model = NaiveBayes().partial_fit(np.eye(2), iter("ba"), classes={"a", "b", "c"})
    assert model.classes_.tolist() == ["a", "b", "c"]
    assert model.predict(np.eye(2)).tolist() == ["b", "a"]


def test_priors_by_name_and_a_score_of_nothing_are_refused():
    with pytest.raises(TypeError, match="order of the sorted classes"):
        NaiveBayes(priors={0: 0.5, 1: 0.5}).fit(np.eye(2), [0, 1])
    with pytest.raises(ValueError, match="nothing to score"):
        NaiveBayes().fit(np.eye(2), [0, 1]).score(np.empty((0, 2)), [])


def test_probabilities_are_the_same_in_many_blocks(monkeypatch):
    model = NaiveBayes(n_threads=3).fit(X, THEMES)
    whole = model.predict_proba(X)
    monkeypatch.setattr("docclust.similarity.assignment.BLOCK_WORK", 500)
    np.testing.assert_array_equal(model.predict_proba(X), whole)
