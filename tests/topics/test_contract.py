"""Rules that hold for every model."""

import pickle
import warnings

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

from docclust.topics import CTM, LDA, LSA, PLSI, NaiveBayes, Unigram, UnigramMixture
from tests.data import awkward_matrices, planted_counts

TOPIC_MODELS = [Unigram(), UnigramMixture(3), PLSI(3), PLSI(3, background=0.3), LDA(3), CTM(3)]
COUNT_MODELS = [*TOPIC_MODELS, NaiveBayes(), NaiveBayes("complement")]
MODELS = [*COUNT_MODELS, LSA(2)]
X, THEMES = planted_counts()


def output(model, matrix):
    return model.predict_proba(matrix) if isinstance(model, NaiveBayes) else model.transform(matrix)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_scikit_learn_checks(model):
    model = clone(model)
    if "max_iter" in model.get_params():
        model.set_params(max_iter=5)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*does not inherit from")
        warnings.filterwarnings("ignore", ".*Can't check dok sparse")
        check_estimator(model, on_skip=None)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_same_bytes_at_any_thread_count(model, monkeypatch):
    monkeypatch.setattr("docclust._base.padded.BLOCK_CELLS", 20_000)
    monkeypatch.setattr("docclust.similarity.assignment.BLOCK_WORK", 2_000)
    one, three = (output(clone(model).set_params(n_threads=n).fit(X, THEMES), X) for n in (1, 3))
    assert one.tobytes() == three.tobytes()


@pytest.mark.parametrize("model", COUNT_MODELS, ids=repr)
@settings(max_examples=15)
@given(matrix=awkward_matrices().filter(np.any))
def test_awkward_counts_give_probabilities(model, matrix):
    for scale in (1e-30, 1, 1e9):
        shares = output(clone(model).fit(matrix * scale, np.arange(len(matrix)) % 2), matrix * scale)
        assert shares.min() >= 0
        np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("kind", [LDA, PLSI, UnigramMixture])
def test_more_pairs_of_topics_than_fit_are_refused(kind, monkeypatch):
    monkeypatch.setattr("docclust._base.memory.machine_bytes", lambda: 10**6)
    with pytest.raises(MemoryError, match="500 topics in pairs"):
        kind(500).fit([[1, 1]])


@pytest.mark.parametrize("model", COUNT_MODELS, ids=repr)
def test_bad_counts_are_refused(model):
    fitted = clone(model).fit(X, THEMES)
    for matrix, message in [(-X, "Negative values"), (X * 1e20, "limit is"), (X * np.nan, "NaN")]:
        with pytest.raises(ValueError, match=message):
            clone(model).fit(matrix, THEMES)
        with pytest.raises(ValueError, match=message):
            output(fitted, matrix)


@pytest.mark.parametrize("model", [*TOPIC_MODELS, LSA(2)], ids=repr)
def test_only_empty_documents_are_refused(model):
    with pytest.raises(ValueError, match="Every document is empty"):
        clone(model).fit(np.zeros((4, 4)))


@pytest.mark.parametrize(
    ("model", "prior"),
    [
        (UnigramMixture(3), lambda model: model.shares_),
        (PLSI(3), lambda model: model.shares_),
        (LDA(3), lambda model: model.doc_topic_prior_),
        (CTM(3), lambda model: np.exp(model.mean_)),
        (NaiveBayes(), lambda model: model.class_count_),
    ],
)
def test_an_empty_document_gets_the_prior(model, prior):
    docs = np.flatnonzero((THEMES > 0) | (np.arange(len(THEMES)) < 30))
    model.fit(X[docs], THEMES[docs])
    np.testing.assert_allclose(output(model, np.zeros((1, 90)))[0], prior(model) / prior(model).sum(), 1e-4)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_no_documents_pickling_and_refitting(model):
    model = clone(model).fit(X, THEMES)
    assert output(model, X[:0]).shape == (0, output(model, X).shape[1])
    np.testing.assert_array_equal(output(pickle.loads(pickle.dumps(model)), X), output(model, X))
    narrow = X[:, :50]
    np.testing.assert_array_equal(
        output(model.fit(narrow, THEMES), narrow), output(clone(model).fit(narrow, THEMES), narrow)
    )


@pytest.mark.parametrize("model", MODELS[1:], ids=repr)
def test_a_damaged_model_never_reaches_a_kernel(model):
    model = clone(model).fit(X, THEMES)
    name = "feature_count_" if isinstance(model, NaiveBayes) else "components_"
    setattr(model, name, getattr(model, name)[:, :5])
    with pytest.raises(ValueError, match="damaged"):
        output(model, X)


@pytest.mark.parametrize("kind", [UnigramMixture, PLSI, LDA, CTM, LSA])
def test_progress_and_work_too_large(kind):
    calls = []
    kind(2, progress=lambda *call: calls.append(call)).fit(X)
    assert calls[0][1] == 1
    with pytest.raises(MemoryError, match="fewer components"):
        kind(10**9).fit(scipy.sparse.eye_array(10**4))


@pytest.mark.parametrize(
    ("model", "method"),
    [*((model, "fit") for model in MODELS), (LDA(3), "partial_fit"), (NaiveBayes(), "partial_fit")],
    ids=repr,
)
def test_a_fit_interrupted_at_its_last_step_changes_nothing(model, method, monkeypatch):
    def interrupt(self):
        raise KeyboardInterrupt

    model = clone(model).fit(X, THEMES)
    before = pickle.dumps(model)
    monkeypatch.setattr(type(model), "_make_table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        getattr(model, method)(X[:30], THEMES[:30])
    assert pickle.dumps(model) == before
