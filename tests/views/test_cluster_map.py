import io

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from docclust.views.cards import Card, Summary
from docclust.views.cluster_map import draw_clusters, lay_out
from tests.data import unit
from tests.views.reading import pyplot  # noqa: F401


@pytest.mark.parametrize("k", [2, 3, 30, 100])
@pytest.mark.parametrize("kind", ["random", "unrelated", "identical"])
def test_discs_do_not_overlap(k, kind):
    rng = np.random.default_rng(k)
    centers = unit({"random": rng.random((k, 5)), "unrelated": np.eye(k), "identical": np.ones((k, 2))}[kind])
    radii = rng.uniform(0.06, 0.15, k)
    distances = pdist(lay_out(centers @ centers.T, radii))
    assert (distances >= 0.95 * squareform(radii[:, None] + radii, checks=False)).all()


def test_each_cluster_lies_next_to_its_kin():
    families = np.arange(12) % 3
    centers = unit(np.hstack([np.eye(3)[families], 3 * np.eye(12)]))
    distances = squareform(pdist(lay_out(centers @ centers.T, np.full(12, 0.06)))) + np.diag([np.inf] * 12)
    assert (families[distances.argmin(axis=1)] == families).all()


def test_names_are_drawn_as_text(pyplot):  # noqa: F811
    cards = [Card(0, 2, "$\\oops{$", False, []), Card(5, 1, "a\ud800\nb", False, [])]
    figure = draw_clusters(Summary(3, cards), np.eye(2))
    figure.savefig(io.BytesIO())
    assert [label.get_text() for label in figure.axes[0].get_yticklabels()] == ["$\\oops{$  #0", "a b  #5"]
