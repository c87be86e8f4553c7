import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

import docclust
from docclust import DocumentClusterer
from tests.data import planted_texts

TEXTS, THEMES = planted_texts()


@pytest.mark.parametrize(
    "options", [{}, {"n_clusters": 5, "random_state": 3}, {"resolution": 30, "outliers": False}]
)
def test_it_answers_as_cluster_does(options):
    model, result = DocumentClusterer(**options).fit(TEXTS), docclust.cluster(TEXTS, **options)
    assert model.labels_.tolist() == model.predict(TEXTS).tolist() == result.labels.tolist()
    assert (model.n_clusters_, str(model.clustering_)) == (len(result), str(result))
    np.testing.assert_array_equal(model.predict_proba(TEXTS), result.memberships())


@pytest.mark.parametrize(
    "first", [docclust.TermCounter, docclust.Vectorizer, CountVectorizer, TfidfVectorizer]
)
def test_it_finds_the_themes_after_any_vectorizer(first):
    pipeline = make_pipeline(first(), DocumentClusterer())
    labels = pipeline.fit_predict(TEXTS)
    assert docclust.metrics.nmi(THEMES, labels) > 0.9
    assert pipeline.predict([*TEXTS, "zebra"]).tolist() == [*labels, -1]


@pytest.mark.parametrize(
    "hold", [iter, pd.Series, pd.DataFrame, np.array, lambda texts: pd.Series(texts, dtype=object)]
)
def test_texts_in_any_holder_are_not_taken_for_a_matrix(hold):
    texts = [float("nan"), *TEXTS] if hold is not np.array else ["", *TEXTS]
    model = DocumentClusterer(3).fit(hold(texts))
    assert model.labels_.tolist() == docclust.cluster(texts, 3).labels.tolist()
    assert not hasattr(model, "n_features_in_")


def test_a_frame_names_the_clusters_and_a_refit_on_texts_forgets_its_columns():
    frame = pd.DataFrame([[2, 1, 0], [1, 2, 0], [0, 0, 1], [0, 0, 3]], columns=["cat", "purr", "bond"])
    model = DocumentClusterer(2).fit(frame)
    assert model.clustering_[model.labels_[3]].terms == ["bond"]
    assert model.fit(TEXTS).predict(TEXTS).tolist() == model.labels_.tolist()
    assert not {"n_features_in_", "feature_names_in_"} & vars(model).keys()


def test_vectors_reach_the_fit_and_predict():
    vectors = np.eye(2)[np.arange(len(TEXTS)) % 2]
    model = DocumentClusterer(2, word_weight=0).fit(TEXTS, vectors=vectors)
    assert docclust.metrics.nmi(vectors[:, 0].astype(int), model.labels_) == pytest.approx(1)
    assert model.predict(TEXTS, vectors=vectors).tolist() == model.labels_.tolist()
