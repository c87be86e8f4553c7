"""The first two steps for a collection that is read in batches: draw a uniform sample, and cluster that.

The command line and the Dask job share these steps, and those of `totals.py`. The sample is a Bernoulli
sample whose rate falls as the collection grows: each text draws a random key, and is kept for as long as its
key is below the rate. So one pass is enough, and the batches' sizes do not change the sample.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions
from docclust.clustering.job import cluster
from docclust.clustering.result import Clustering
from docclust.kmeans.sampling import min_documents

# The size of the sample, in bytes of UTF-8. It sets the memory of the fit.
SAMPLE_BYTES = 1 << 26
# In the fit, a document takes as much memory as this many more bytes of text.
_DOCUMENT_BYTES = 200
# A longer text is sampled as an excerpt of this size, so that the sample has room for 2,000 of any length.
_EXCERPT_BYTES = 1 << 15
# Texts whose keys the rate has passed are dropped each time that it falls to this share.
_PRUNING_STEP = 0.9


class Extent(NamedTuple):
    """How large a collection is. `n_texts` counts the documents that are not empty."""

    n_documents: int = 0
    n_texts: int = 0
    n_bytes: int = 0
    n_excerpt_bytes: int = 0

    @classmethod
    def of(cls, sizes: Array) -> "Extent":
        n_excerpt_bytes = int(np.minimum(sizes, _EXCERPT_BYTES).sum())
        return cls(len(sizes), int(np.count_nonzero(sizes)), int(sizes.sum()), n_excerpt_bytes)

    @classmethod
    def total(cls, parts: Iterable["Extent"]) -> "Extent":
        return cls(*map(sum, zip(*parts, strict=True)))

    def fits(self, share: float = 1) -> bool:
        """Whether the collection fits whole in this share of the sample."""
        return self.n_bytes + _DOCUMENT_BYTES * self.n_documents <= share * SAMPLE_BYTES

    def rate(self, n_clusters: int | None, share: float = 1) -> float:
        """The chance of each text to be in this share of the sample. Many clusters need a larger one."""
        if not self.n_texts:
            return 1
        affordable = SAMPLE_BYTES / (self.n_excerpt_bytes + _DOCUMENT_BYTES * self.n_texts)
        return min(share * max(affordable, min_documents(n_clusters or 1) / self.n_texts), 1)


class Sample(NamedTuple):
    """Some documents, with their positions, ascending, and their titles if the collection has any."""

    positions: Positions
    texts: list[Any]
    titles: list[str]

    @classmethod
    def joined(cls, parts: Sequence["Sample"], sizes: Sequence[int]) -> "Sample":
        """Return the sample of consecutive collections, which have these numbers of documents."""
        starts = offsets_of(np.array(sizes))
        return cls(
            np.concatenate([start + part.positions for start, part in zip(starts, parts, strict=False)]),
            list(chain.from_iterable(part.texts for part in parts)),
            list(chain.from_iterable(part.titles for part in parts)),
        )


class Reservoir:
    """The texts of a collection that may yet be in its sample.

    If the collection is a part of a larger one, `share` is the part of the sample for which there is room.
    """

    def __init__(self, n_clusters: int | None, seed: Sequence[int], share: float = 1) -> None:
        self.extent = Extent()
        self._n_clusters, self._rng, self._share = n_clusters, np.random.default_rng(seed), share
        # For each batch, the positions, keys and sizes of the texts that are kept.
        self._batches = [(np.zeros(0, np.int64), np.zeros(0), np.zeros(0, np.int64))]
        self._texts: list[Any] = []
        self._titles: list[str] = []
        self._pruned_rate = 1.0

    def __sizeof__(self) -> int:
        """Dask places tasks, and spills to disk, by this."""
        return sum(map(len, self._texts)) + _DOCUMENT_BYTES * len(self._texts)

    def add(self, sizes: Array, fetch: Callable[[Positions], tuple[list[Any], list[str]]]) -> None:
        """Offer the next documents, of these sizes. `fetch` gives the texts and any titles of some."""
        start, fitted = self.extent.n_documents, self.extent.fits(self._share)
        self.extent = Extent.total([self.extent, Extent.of(sizes)])
        keys, rate = self._rng.random(len(sizes)), self.extent.rate(self._n_clusters, self._share)
        fits = self.extent.fits(self._share)
        if rate < _PRUNING_STEP * self._pruned_rate or fits != fitted:
            sample, held_keys, held_sizes = self._below(rate, fits)
            self._batches, self._pruned_rate = [(sample.positions, held_keys, held_sizes)], rate
            self._texts, self._titles = sample.texts, sample.titles
        docs = np.flatnonzero((keys < rate) & (sizes > 0))
        texts, titles = fetch(docs)
        kept_sizes = sizes[docs] if fits else _cut_to_excerpts(texts, sizes[docs])
        self._batches.append((start + docs, keys[docs], kept_sizes))
        self._texts += texts
        self._titles += titles

    def draw(self, whole: Extent) -> Sample:
        """Return its part of the sample of the `whole` collection. `has_enough` must hold."""
        return self._below(whole.rate(self._n_clusters), whole.fits())[0]

    def _below(self, rate: float, fits: bool) -> tuple[Sample, Array, Array]:
        """Return the texts whose keys are below the rate, with those keys and their sizes."""
        positions, keys, sizes = map(np.concatenate, zip(*self._batches, strict=True))
        is_kept = keys < rate
        texts, titles = (list(compress(items, is_kept.tolist())) for items in (self._texts, self._titles))
        sizes = sizes[is_kept] if fits else _cut_to_excerpts(texts, sizes[is_kept])
        return Sample(positions[is_kept], texts, titles), keys[is_kept], sizes


def has_enough(part: Extent, share: float, whole: Extent, n_clusters: int | None) -> bool:
    """Whether a reservoir with this share holds all that the whole collection's sample needs of its part."""
    return part.fits(share) if whole.fits() else part.rate(n_clusters, share) >= whole.rate(n_clusters)


def fit_sample(sample: Sample, extent: Extent, n_clusters: int | None, **options: Any) -> Clustering:
    """Return `cluster`'s result for the sample, with its documents' positions in the collection.

    If the collection fits in the sample, this is its own result, with its empty documents too.
    """
    if extent.fits():
        texts, titles = (
            _scattered(items, sample.positions, extent.n_documents) for items in (sample.texts, sample.titles)
        )
        return cluster(texts, n_clusters, titles=titles if sample.titles else None, **options)
    n_clusters = n_clusters and min(n_clusters, len(sample.texts))
    result = cluster(sample.texts, n_clusters, titles=sample.titles or None, **options)
    positions = sample.positions
    clusters = [
        replace(one, indices=positions[one.indices], central=positions[one.central].tolist())
        for one in result
    ]
    corpus = replace(result._documents, indices=positions, n_seen=extent.n_documents)
    return replace(result, clusters=clusters, _corpus=corpus)


def _scattered(items: list[Any], positions: Positions, n_documents: int) -> list[Any]:
    if len(items) == n_documents:
        return items
    whole = [None] * n_documents
    for position, item in zip(positions.tolist(), items, strict=False):
        whole[position] = item
    return whole


def _cut_to_excerpts(texts: list[Any], sizes: Array) -> Array:
    """Keep only the two ends of each long text, where titles and boilerplate lie. Return the new sizes."""
    for doc in np.flatnonzero(sizes > _EXCERPT_BYTES).tolist():
        text = texts[doc]
        n_end = max(len(text) * _EXCERPT_BYTES // (2 * int(sizes[doc])), 1)
        texts[doc] = text[:n_end] + text[-n_end:]
    return np.minimum(sizes, _EXCERPT_BYTES)
