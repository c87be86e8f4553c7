"""The rules that hold for every estimator, and for the result of `cluster`."""

import inspect
import multiprocessing
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import sklearn
from sklearn.base import clone, is_clusterer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks, get_tags

import docclust
from docclust._base.threads import Runner
from tests.data import planted_counts, planted_texts

X, THEMES = planted_counts()
TEXTS = planted_texts()[0]


class Listed(NamedTuple):
    model: Any
    method: str
    reads_text: bool = False

    def __str__(self):
        return type(self.model).__name__

    @property
    def data(self):
        return TEXTS if self.reads_text else X

    def fit(self, data=None, **params):
        data = self.data if data is None else data
        labels = np.resize(THEMES, np.shape(data)[0]) if isinstance(self.model, docclust.NaiveBayes) else None
        return clone(self.model).set_params(**params).fit(data, labels)

    def answer(self, model, data=None):
        data = self.data if data is None else data
        if self.method == "search":
            return np.concatenate(model.search(data[0]))
        answer = getattr(model, self.method)(data)
        if scipy.sparse.issparse(answer):
            assert answer.indices.dtype == answer.indptr.dtype == np.int32
            return answer.toarray()
        return answer


ESTIMATORS = [
    Listed(docclust.TermCounter(), "transform", reads_text=True),
    Listed(docclust.Vectorizer(), "transform", reads_text=True),
    Listed(docclust.Ranker(), "search", reads_text=True),
    Listed(docclust.DocumentClusterer(3), "predict_proba", reads_text=True),
    Listed(docclust.DocumentClusterer(4), "predict_proba"),
    Listed(docclust.TermWeighter(), "transform"),
    # scikit-learn's checks of sparse input demand 2 or 4 columns of any `predict_proba`.
    Listed(docclust.SphericalKMeans(4), "predict_proba"),
    Listed(docclust.KMeans(3), "transform"),
    Listed(docclust.BisectingKMeans(3), "transform"),
    Listed(docclust.AgglomerativeClustering(3), "predict"),
    Listed(docclust.LSA(2), "transform"),
    Listed(docclust.Unigram(), "transform"),
    Listed(docclust.UnigramMixture(3, max_iter=5), "transform"),
    Listed(docclust.PLSI(3, max_iter=5), "transform"),
    Listed(docclust.LDA(3, max_iter=5), "transform"),
    Listed(docclust.CTM(3, max_iter=5), "transform"),
    Listed(docclust.NaiveBayes(), "predict_proba"),
]


def each(condition=lambda listed: True):
    return pytest.mark.parametrize("listed", list(filter(condition, ESTIMATORS)), ids=str)


each_on_matrices = each(lambda listed: not listed.reads_text)
each_clusterer = each(lambda listed: is_clusterer(listed.model))
# Products that pass through BLAS agree only to rounding.
THROUGH_BLAS = (docclust.LSA,)


def test_every_exported_estimator_is_listed():
    exported = [getattr(docclust, name) for name in docclust.__all__]
    estimators = {kind for kind in exported if inspect.isclass(kind) and hasattr(kind, "fit")}
    assert estimators == {type(listed.model) for listed in ESTIMATORS}


@each()
@pytest.mark.filterwarnings(
    "ignore:.*does not inherit from", "ignore:.*Can't check dok sparse", "ignore:Found . distinct clusters"
)
def test_scikit_learn_checks(listed):
    if listed.reads_text:  # the other checks feed numbers
        estimator_checks.check_parameters_default_constructible(str(listed), listed.model)
        estimator_checks.check_no_attributes_set_in_init(str(listed), listed.model)
        estimator_checks.check_set_params(str(listed), listed.model)
    else:
        estimator_checks.check_estimator(clone(listed.model), on_skip=None)


@each_on_matrices
@pytest.mark.filterwarnings("ignore:Found . distinct clusters")
def test_scikit_learn_checks_of_frames(listed):
    name, model = str(listed), listed.model
    estimator_checks.check_dataframe_column_names_consistency(name, model)
    if hasattr(model, "transform"):
        estimator_checks.check_transformer_get_feature_names_out(name, model)
        estimator_checks.check_transformer_get_feature_names_out_pandas(name, model)
        estimator_checks.check_set_output_transform(name, model)
    if hasattr(model, "transform") and not isinstance(model, docclust.TermWeighter):  # sparse stays sparse
        estimator_checks.check_set_output_transform_pandas(name, model)
        estimator_checks.check_global_output_transform_pandas(name, model)
        estimator_checks.check_set_output_transform_polars(name, model)


def arrow_table(columns):
    return pytest.importorskip("pyarrow").table(columns)


COLUMNS = {f"word{column}": values for column, values in enumerate(X.toarray().T)}


@each_on_matrices
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, arrow_table])
def test_column_names_are_kept_saved_and_enforced(listed, frame, tmp_path):
    listed.fit(frame(COLUMNS)).save(tmp_path / "model")
    model, backwards = docclust.load(tmp_path / "model"), frame(dict(reversed(COLUMNS.items())))
    assert model.feature_names_in_.tolist() == list(COLUMNS)
    np.testing.assert_array_equal(listed.answer(model, frame(COLUMNS)), listed.answer(model, X.toarray()))
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X * np.nan, THEMES)
    with pytest.raises(ValueError, match="same order"):
        getattr(model, listed.method)(X=backwards)
    assert not hasattr(model.fit(X, THEMES), "feature_names_in_")


def test_a_batch_may_add_named_columns_at_the_end():
    frame = pd.DataFrame(COLUMNS)
    model = docclust.SphericalKMeans(3).partial_fit(frame.iloc[:, :80]).partial_fit(frame)
    assert model.feature_names_in_.tolist() == list(COLUMNS)


def test_a_pipeline_from_texts_gives_a_frame():
    steps = docclust.TermCounter(), docclust.TermWeighter(), docclust.LSA(3), docclust.KMeans(2)
    pipeline = clone(make_pipeline(*steps).set_output(transform="pandas"))
    assert pipeline.fit_transform(TEXTS).columns.tolist() == ["kmeans0", "kmeans1"]
    assert pipeline[-1].feature_names_in_.tolist() == ["lsa0", "lsa1", "lsa2"]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_global_choice_of_output_changes_no_other_answer(library):
    def answers():
        topics = docclust.LDA(3, max_iter=5).fit(X)
        mixture = docclust.UnigramMixture(3, max_iter=5).fit(X)
        return topics.score(X), mixture.predict(X), docclust.Ranker("topics").fit(TEXTS).search(TEXTS[0])

    expected = answers()
    with sklearn.config_context(transform_output=library):
        np.testing.assert_equal(answers(), expected)


@each(lambda listed: hasattr(listed.model, "score"))
def test_a_search_scores_alike_with_metadata_routing(listed):
    def search():
        pipeline = make_pipeline(docclust.TermCounter(), listed.model)
        grid = GridSearchCV(pipeline, {"termcounter__min_df": [1]}, cv=2, error_score="raise")
        return grid.fit(TEXTS, THEMES).best_score_

    expected = search()
    with sklearn.config_context(enable_metadata_routing=True):
        assert search() == expected


@each(lambda listed: "sample_weight" in inspect.signature(listed.model.fit).parameters)
def test_routed_weights_reach_fit_and_score(listed):
    weights, counts = np.arange(len(TEXTS)) % 5 + 0.5, docclust.TermCounter().fit_transform(TEXTS)
    expected = clone(listed.model).fit(counts, THEMES, weights)
    with sklearn.config_context(enable_metadata_routing=True):
        model = (
            clone(listed.model).set_fit_request(sample_weight="mass").set_score_request(sample_weight=True)
        )
        pipeline = clone(make_pipeline(docclust.TermCounter(), model)).fit(TEXTS, THEMES, mass=weights)
        assert pipeline.score(TEXTS, THEMES, sample_weight=weights) == expected.score(counts, THEMES, weights)
        with pytest.raises(TypeError, match="takes no colour"):
            model.set_fit_request(colour=True)
    np.testing.assert_array_equal(listed.answer(pipeline[-1], counts), listed.answer(expected, counts))


@each(lambda listed: is_clusterer(listed.model) and not get_tags(listed.model).input_tags.positive_only)
def test_scikit_learn_clustering_checks(listed):
    """They feed negative values, whatever the tags say."""
    estimator_checks.check_clusterer_compute_labels_predict(str(listed), listed.model)
    estimator_checks.check_clustering(str(listed), listed.model)
    estimator_checks.check_clustering(str(listed), listed.model, readonly_memmap=True)
    estimator_checks.check_estimators_partial_fit_n_features(str(listed), listed.model)
    estimator_checks.check_non_transformer_estimators_n_iter(str(listed), listed.model)


@each(lambda listed: listed.method == "transform" or not listed.reads_text)
def test_pipeline_and_grid_search(listed):
    steps = (
        [listed.model, docclust.SphericalKMeans(3)]
        if listed.reads_text
        else [docclust.TermCounter(), listed.model]
    )
    pipeline = make_pipeline(*steps)

    def score(model, texts, y):
        """The estimator's own score, or else a number that depends on every value of its answer."""
        if hasattr(model, "score"):
            return model.score(texts, y)
        answer = listed.answer(model, texts)
        weights = np.random.default_rng(0).random(answer.shape)
        return float((weights * np.abs(answer)).sum())

    train, test = np.arange(0, len(TEXTS), 2), np.arange(1, len(TEXTS), 2)
    grid = {f"{str(listed).lower()}__n_threads": [1, 2]}
    search = GridSearchCV(pipeline, grid, scoring=score, cv=[(train, test)], error_score="raise")
    scores = search.fit(TEXTS, THEMES).cv_results_["mean_test_score"]

    # The same steps, run one by one, without the pipeline and the search.
    first, last = map(clone, steps)
    last.fit(first.fit_transform(TEXTS[0::2]), THEMES[train])
    expected = score(last, first.transform(TEXTS[1::2]), THEMES[test])
    assert expected != 0
    assert scores.tolist() == pytest.approx([expected, expected], rel=1e-4)


@each()
def test_same_seed_same_bytes_at_any_thread_count(listed, monkeypatch):
    over = Runner.over
    monkeypatch.setattr(Runner, "over", lambda self, offsets, task, size=0: over(self, offsets, task, 500))
    one, three = (listed.answer(listed.fit(n_threads=n)) for n in (1, 3))
    if isinstance(listed.model, THROUGH_BLAS):
        np.testing.assert_allclose(one, three, atol=1e-4)
    else:
        assert one.tobytes() == three.tobytes()
    assert "docclust" not in [thread.name for thread in threading.enumerate()]


@each(lambda listed: hasattr(listed.model, "random_state"))
def test_every_kind_of_seed(listed):
    assert listed.model.random_state == 0
    for make in (np.random.RandomState, np.random.default_rng):
        np.testing.assert_array_equal(*(listed.answer(listed.fit(random_state=make(5))) for _ in range(2)))
    assert np.isfinite(listed.answer(listed.fit(random_state=None))).all()


@each(lambda listed: listed.method != "search")
def test_an_empty_document_keeps_its_row_and_changes_no_other(listed):
    data = [*TEXTS, ""] if listed.reads_text else scipy.sparse.vstack([X, X[:1] * 0])
    answer = listed.answer(listed.fit(data), data)
    assert len(answer) == 121
    assert np.isfinite(answer).all()
    if listed.reads_text or is_clusterer(listed.model):
        np.testing.assert_allclose(answer[:-1], listed.answer(listed.fit()), atol=1e-5)


@each_clusterer
def test_copies_share_a_label_and_predict_gives_the_labels(listed):
    noise = planted_counts(noise=1, length=4)[0]
    data = scipy.sparse.vstack([noise, noise, noise[:1] * 0])
    model = listed.fit(data, n_clusters=9)
    assert model.labels_.dtype == np.int32
    assert model.labels_.tolist() == [*model.labels_[:120]] * 2 + [-1]
    if not isinstance(model, docclust.AgglomerativeClustering):  # its labels are a cut of the tree
        np.testing.assert_array_equal(model.predict(data), model.labels_)


def untidy(matrix):
    """The same matrix, read-only, with int64 indices that are reversed and repeated, and stored zeros."""
    order = np.lexsort((-matrix.indices, matrix.tocoo().row))
    values = np.outer(matrix.data[order], [0.5, 0, 0.5]).astype(np.float32).ravel()
    matrix = scipy.sparse.csr_array(
        (values, np.repeat(matrix.indices[order], 3), 3 * matrix.indptr), matrix.shape
    )
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int64), matrix.indptr.astype(np.int64)
    for array in (matrix.data, matrix.indices, matrix.indptr):
        array.flags.writeable = False
    return matrix


@each_on_matrices
def test_every_sparse_form_gives_the_same_and_is_left_unchanged(listed):
    expected = listed.answer(listed.fit())
    for data in (X.copy(), untidy(X), X.tocsc(), X.tocoo(), X.tolil(), scipy.sparse.bsr_matrix(X, dtype=int)):
        before = pickle.dumps(data)
        np.testing.assert_array_equal(listed.answer(listed.fit(data), data), expected)
        assert pickle.dumps(data) == before


@each_on_matrices
def test_bad_matrices_are_refused_and_leave_the_fit_whole(listed):
    model, damaged = listed.fit(), X.copy()
    expected, damaged.indices[-1] = listed.answer(model), 10**6
    for data, message in [
        (X * np.nan, "NaN"),
        (X * np.inf, "infinity"),
        (damaged, "out of range"),
        (TEXTS, "text"),
    ]:
        if data is not TEXTS or not isinstance(model, docclust.DocumentClusterer):  # it is fitted on either
            with pytest.raises(ValueError, match=message):
                model.fit(data, THEMES)
        with pytest.raises(ValueError, match=message):
            listed.answer(model, data)
    with pytest.raises(ValueError, match="expecting 90 features"):
        listed.answer(model, X[:, :5])
    np.testing.assert_array_equal(listed.answer(model), expected)


@each(lambda listed: hasattr(listed.model, "progress"))
def test_an_interrupted_fit_leaves_the_last_one_whole(listed):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    model = listed.fit()
    expected = listed.answer(model)
    with pytest.raises(KeyboardInterrupt):
        model.set_params(progress=interrupt).fit(listed.data[:30])
    np.testing.assert_array_equal(listed.answer(model.set_params(progress=False)), expected)


@each()
def test_use_before_the_fit_is_refused(listed):
    with pytest.raises(NotFittedError):
        listed.answer(clone(listed.model))


@each()
def test_pickle_and_save(listed, tmp_path):
    model = listed.fit()
    expected = listed.answer(model)
    model.save(tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), docclust.load(tmp_path / "model")):
        assert copy.get_params() == model.get_params()
        np.testing.assert_array_equal(listed.answer(copy), expected)


def eight_at_once(call):
    barrier = threading.Barrier(8)
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(lambda _: (barrier.wait(), call())[1], range(8)))


@each()
def test_eight_threads_share_one_model(listed):
    model, expected = pickle.loads(pickle.dumps(listed.fit())), listed.answer(listed.fit())
    for answer in eight_at_once(lambda: listed.answer(model)):
        np.testing.assert_array_equal(answer, expected)


def test_eight_threads_share_one_result():
    result = docclust.cluster(TEXTS, 3)
    for labels in eight_at_once(lambda: result.predict(TEXTS)):
        np.testing.assert_array_equal(labels, result.labels)


def every_answer():
    # Large enough for threads to start.
    labels = docclust.cluster(planted_counts(n_documents=12_000)[0], 3, n_threads=2).labels
    return [labels, *(listed.answer(listed.fit(n_threads=2)) for listed in ESTIMATORS)]


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork here")
@pytest.mark.filterwarnings("ignore:.*use of fork")
def test_a_forked_child_fits_as_its_parent_did():
    context, expected = multiprocessing.get_context("fork"), every_answer()
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=lambda: sender.send(every_answer()))
    child.start()
    sender.close()
    try:
        assert receiver.poll(120), "the child hangs"
        np.testing.assert_equal(receiver.recv(), expected)
    finally:
        child.kill()
        child.join()
