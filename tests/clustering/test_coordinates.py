import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from docclust import cluster
from docclust.clustering import coordinates
from tests.data import planted_texts
from tests.views.reading import kinds_of_result, many_clusters, pyplot  # noqa: F401

TEXTS, THEMES = planted_texts(n_documents=300, n_themes=6, n_terms=180)


@pytest.mark.parametrize("sample_size", [100, 1000])
@pytest.mark.parametrize("n_clusters", [1, 6])
def test_similar_documents_lie_together_in_the_sample_or_not(n_clusters, sample_size, monkeypatch):
    """With one cluster, only the documents' own words can have put them together."""
    monkeypatch.setattr(coordinates, "SAMPLE_SIZE", sample_size)
    points = cluster([*TEXTS, ""], n_clusters).coordinates()
    assert points[-1].tolist() == [-1, -1]
    _, nearest = KDTree(points[:-1]).query(points[:-1], 10)
    assert (THEMES[nearest] == THEMES[:, None]).mean() > 0.9


def test_the_layout_does_not_depend_on_the_threads():
    assert np.array_equal(*(cluster(TEXTS, 6, n_threads=n).coordinates() for n in (1, 3)))


@pytest.mark.parametrize("kind", sorted(set(kinds_of_result) - {"no documents"}))
def test_every_kind_of_result_has_a_map(kind, pyplot):  # noqa: F811
    result = kinds_of_result[kind]()
    points = result.coordinates()
    assert points.shape == (len(result.labels), 2)
    assert (np.abs(points) <= 1).all()
    assert len(result.plot(kind="documents").axes[0].texts) == len(result)


def test_names_stand_on_their_clusters_and_apart(pyplot):  # noqa: F811
    result = many_clusters()
    result = result.rename({one.id: f"$\\oops{{$ {one.id}" for one in result})
    figure = result.plot(20, kind="documents")
    texts, points = figure.axes[0].texts, result.coordinates()
    assert (len(texts), len(figure.legends[0].get_texts())) == (20, 12)
    boxes = [text.get_window_extent() for text in texts]
    for text, box in zip(texts, boxes, strict=True):
        assert box.count_overlaps(boxes) == 1
        assert list(text.get_position()) in points[result.labels == int(text.get_text().split()[1])].tolist()


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "openTSNE", None)
    with pytest.raises(ImportError, match="'map' extra"):
        cluster(TEXTS, 6).coordinates()
