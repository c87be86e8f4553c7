import numpy as np
import pytest

from docclust.clustering import reservoir
from docclust.clustering.reservoir import Reservoir

# The texts grow longer, and every tenth is empty.
TEXTS = ["" if doc % 10 == 0 else "a" * (1 + doc // 100) for doc in range(40_000)]


@pytest.fixture(autouse=True)
def _small_sample(monkeypatch):
    monkeypatch.setattr(reservoir, "SAMPLE_BYTES", 1_200_000)


def filled(texts, batch_size, n_clusters=None):
    """Return a reservoir that was offered the texts, and the most bytes that it held."""
    held, peak = Reservoir(n_clusters, [0]), 0
    for start in range(0, len(texts), batch_size):
        batch = np.array(texts[start : start + batch_size], object)
        held.add(
            np.array([len(text.encode()) for text in batch]), lambda docs, own=batch: (list(own[docs]), [])
        )
        peak = max(peak, held.__sizeof__())
    return held, peak


def test_the_sample_is_even_and_bounded_whatever_the_batches():
    (held, peak), (at_once, _) = filled(TEXTS, 700), filled(TEXTS, len(TEXTS))
    sample = held.draw(held.extent)
    assert np.array_equal(sample.positions, at_once.draw(at_once.extent).positions)
    assert sample.texts == [TEXTS[doc] for doc in sample.positions]
    assert all(sample.texts)
    assert np.bincount(sample.positions // 10_000) == pytest.approx([750] * 4, rel=0.1)
    assert peak < 1.2 * reservoir.SAMPLE_BYTES


def test_many_clusters_get_a_larger_sample():
    held, _ = filled(TEXTS, 5000, n_clusters=1000)
    assert len(held.draw(held.extent).texts) == pytest.approx(20_000, rel=0.03)


@pytest.mark.parametrize(("n_texts", "n_bytes"), [(5, 200_008), (50, 32_768)])
def test_long_texts_are_cut_to_their_ends_only_if_they_do_not_all_fit(n_texts, n_bytes):
    held, _ = filled(["head" + "é" * 100_000 + "tail"] * n_texts, 2)
    texts = held.draw(held.extent).texts
    assert [(text[:4], text[-4:]) for text in texts] == [("head", "tail")] * n_texts
    assert [len(text.encode()) for text in texts] == pytest.approx([n_bytes] * n_texts, abs=10)
