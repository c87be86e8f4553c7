import numpy as np
import pytest

from docclust import cluster, load
from docclust._base.labels import map_labels
from docclust._base.threads import Runner
from docclust.clustering.themes import merge_clusters
from tests.data import planted_texts
from tests.views.reading import Page, many_clusters

RESULT = many_clusters()


@pytest.mark.parametrize("n", [1, 2, 12, 35, 36])
def test_unions_are_the_trees_cuts(n):
    with Runner() as runner:
        unions = merge_clusters(RESULT, n, runner)
    assert np.array_equal(map_labels(RESULT._labels, unions), RESULT.tree.cut(n))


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
