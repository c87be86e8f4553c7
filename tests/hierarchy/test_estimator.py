import pickle

import numpy as np
import pytest
from sklearn.utils import estimator_checks

from docclust.hierarchy import AgglomerativeClustering
from docclust.hierarchy.merges import METHODS
from tests.data import planted_counts, same_partition

X = np.array([[1, 1, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0]])


@pytest.mark.filterwarnings("ignore:.*does not inherit from")
def test_scikit_learn_checks():
    estimator_checks.check_estimator(AgglomerativeClustering(), on_skip=None)
    for check in (estimator_checks.check_clustering, estimator_checks.check_clusterer_compute_labels_predict):
        check("AgglomerativeClustering", AgglomerativeClustering())


def test_planted_themes_are_found_and_predicted():
    counts, themes = planted_counts(noise=0.1)
    model = pickle.loads(pickle.dumps(AgglomerativeClustering(3).fit(counts[:90])))
    assert same_partition(np.concatenate([model.labels_, model.predict(counts[90:])]), themes)
    assert (model.tree_.cut(3) == model.labels_).all()


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_document_uses_up_no_cluster(method):
    model = AgglomerativeClustering(2, linkage=method).fit(X)
    assert model.labels_.tolist() == model.predict(X).tolist() == [0, -1, 0, 1, 1]
    assert model.tree_.n_leaves == 5


@pytest.mark.parametrize(("threshold", "k"), [(0.1, 4), (0.5, 2), (1, 1)])
def test_distance_threshold(threshold, k):
    assert AgglomerativeClustering(linkage="average", distance_threshold=threshold).fit(X).n_clusters_ == k


def test_terms_name_the_tree():
    tree = AgglomerativeClustering(2).fit(X, terms=["cat", "purr", "bond", "yield"]).tree_
    assert tree.names(tree.nodes(2)) == ["cat", "bond"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 5}, "4 non-empty"),
        ({"n_clusters": 2, "distance_threshold": 1}, "not both"),
        ({"distance_threshold": -1}, "distance_threshold"),
        ({"linkage": "median"}, "linkage must be one of"),
        ({"max_matrix_bytes": -1}, "max_matrix_bytes"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        AgglomerativeClustering(**options).fit(X)


def test_a_fit_interrupted_after_the_cut_leaves_the_last_one_whole(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    model = AgglomerativeClustering(2).fit(np.eye(4))
    monkeypatch.setattr("docclust.hierarchy.estimator.cluster_sums", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(np.eye(6))
    assert model.tree_.n_leaves == len(model.labels_) == 4
