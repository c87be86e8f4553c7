import pickle

import numpy as np
import pytest

from docclust import Vectorizer, cluster, load
from docclust._base.labels import map_labels
from tests.data import planted_texts, same_partition
from tests.views.reading import Page, many_clusters

RESULT = many_clusters()


@pytest.mark.parametrize("n", [1, 2, 12, 35, 36])
def test_reduce_is_the_trees_cut(n):
    reduced = RESULT.reduce(n)
    assert np.array_equal(reduced.labels, RESULT.tree.cut(n))
    assert [one.name for one in reduced] == RESULT.tree.names(RESULT.tree.nodes(n))
    assert [one.indices.tolist() for one in reduced] == [
        np.flatnonzero(reduced.labels == id).tolist() for id in range(n)
    ]


@pytest.mark.parametrize("kind", ["words", "vectors", "hashed"])
def test_a_reduced_result_predicts_the_union_of_the_finer_prediction(kind, tmp_path):
    texts, themes = planted_texts(n_documents=800, n_themes=20, n_terms=400, length=8, noise=0.4)
    texts[-1] = "zebra"
    vectors = np.eye(20)[themes] + np.random.default_rng(0).normal(0, 0.3, (800, 20))
    old, new = (vectors[:500], vectors[500:]) if kind == "vectors" else (None, None)
    vectorizer = Vectorizer(n_features=4096) if kind == "hashed" else None
    fine = cluster(texts[:500], 20, vectors=old, vectorizer=vectorizer)
    reduced = fine.reduce(9).rename({0: "Mine"}).reduce(4)
    unions = reduced.labels[[one.medoid for one in fine]]
    expected = map_labels(fine.predict(texts[500:], new), unions)
    reduced.save(tmp_path / "whole")
    for result in reduced, load(tmp_path / "whole"), pickle.loads(pickle.dumps(reduced)):
        assert np.array_equal(result.predict(texts[:500], old), reduced.labels)
        assert np.array_equal(result.assign(texts[500:], new)[0], expected)
        memberships = result.memberships(texts[500:], vectors=new)
        np.testing.assert_allclose(memberships.sum(axis=1), 1, rtol=1e-5)
        assert np.array_equal(memberships.argmax(axis=1)[expected >= 0], expected[expected >= 0])
    reduced.save(tmp_path / "model", documents=False)
    assert (load(tmp_path / "model").predict(texts[500:], new) == expected).mean() > 0.98


def test_a_reduced_result_takes_every_step():
    reduced = RESULT.reduce(12)
    assert np.array_equal(reduced.reduce(5).labels, reduced.tree.cut(5))
    assert [len(one) for one in (reduced.gather([1, 2]), reduced.split(0), reduced.join([0, 1]))] == [
        2,
        13,
        11,
    ]
    assert same_partition(cluster(RESULT._corpus.texts, init=reduced).labels, reduced.labels)
    assert RESULT.rename({3: "Mine"}).reduce(36)[3].is_name_given
    with pytest.raises(ValueError, match="exceeds the 12 clusters"):
        reduced.reduce(13)


def test_themes_are_what_the_clusters_share():
    labels = map_labels(RESULT._labels, RESULT._themes.of_cluster)
    assert len(set(zip(labels.tolist(), (np.arange(720) % 12).tolist(), strict=True))) == 12


def test_a_long_list_is_grouped_in_every_view():
    names, themes = sorted(one.name for one in RESULT), RESULT.tree.names(RESULT.tree.nodes(12))
    text = repr(RESULT)
    assert text.startswith("720 documents in 36 clusters, under 12 themes")
    assert (text.count("(3 clusters)"), text.count("%  - ")) == (12, 36)
    shown = Page(RESULT.to_html()).texts("name")
    assert (shown[:12], sorted(shown[12:])) == (themes, names)
    assert Page(RESULT._repr_html_()).texts("name") == themes


def test_a_very_long_list_is_printed_in_part_and_reported_in_full():
    result = cluster(planted_texts(n_documents=2000, n_themes=200, n_terms=4000, noise=0.05)[0], 200)
    assert len(repr(result).splitlines()) < 80
    assert set(Page(result.to_html()).texts("name")) >= {one.name for one in result}


def test_without_documents_a_theme_is_named_after_its_clusters(tmp_path):
    RESULT.save(tmp_path / "model", documents=False)
    loaded = load(tmp_path / "model")
    assert repr(loaded).count("(3 clusters)") == 12
    for one, theme in zip(loaded, loaded._themes.of_cluster, strict=True):
        assert one.name.partition(", ")[0] in loaded._themes.names[theme]
    assert len(Page(loaded.to_html()).texts("name")) == 12 + 36
