"""Digests of results that must have the same bits on every vector path.

`python -m tests.digests` prints them, so that two machines can be compared. The inputs are made from
integers, because NumPy's logarithms and matrix products differ between processors in their last bits.
"""

import hashlib
import warnings
from functools import cache, partial

import numpy as np
import scipy.sparse

import docclust
from docclust.datasets import tickets

SEEDS = range(4)
# Tables of these widths take the narrow loop, one group of vectors, and several groups.
WIDTHS = [3, 12, 20, 40, 130]


@cache
def texts():
    return tickets()["text"][:1200]


@cache
def counts():
    """Rows of every length up to a few vectors, on eight themes."""
    rng = np.random.default_rng(0)
    rates = rng.integers(1, 40, (600, 1)) + 100 * (rng.integers(8, size=(600, 1)) == np.arange(400) % 8)
    present = rng.integers(400, size=rates.shape) < rates
    return scipy.sparse.csr_array(present * rng.integers(1, 5, rates.shape), dtype=np.float32)


@cache
def embeddings(n_rows=600):
    rng = np.random.default_rng(1)
    centers = rng.integers(-500, 500, (8, 45))
    return ((centers[np.arange(n_rows) % 8] + rng.integers(-999, 999, (n_rows, 45))) / 999).astype(np.float32)


def assignments(rows):
    centers = np.random.default_rng(2).integers(1, 999, (max(WIDTHS), rows().shape[1])) / 999
    return [docclust.assign(rows(), centers[:width]) for width in WIDTHS]


def wide_assignments():
    """Centres with so many terms that the rare ones are kept as posting lists."""
    rows = scipy.sparse.csr_array((counts().data, counts().indices, counts().indptr), shape=(600, 20_000))
    return docclust.assign(rows, rows[:130])


def clusterings(n_clusters, with_vectors=False):
    vectors = embeddings(len(texts())) if with_vectors else None
    return [
        docclust.cluster(texts(), n_clusters, vectors=vectors, random_state=seed).labels for seed in SEEDS
    ]


def partitions(estimator, rows):
    models = [estimator(width, random_state=seed).fit(rows()) for seed, width in enumerate(WIDTHS)]
    return [(model.labels_, model.cluster_centers_) for model in models]


def topic_models(estimator):
    return [estimator(WIDTHS[seed], max_iter=5, random_state=seed).fit(counts()) for seed in SEEDS]


def topics(estimator):
    models = topic_models(estimator)
    return [(model.components_, model.transform(counts())) for model in models]


def main_topics(estimator):
    return [model.transform(counts()).argmax(axis=1) for model in topic_models(estimator)]


JOBS = {
    "term counts": lambda: docclust.TermCounter().fit_transform(texts()),
    "duplicates": lambda: docclust.find_duplicates(texts(), 0.5),
    "sparse assignments": partial(assignments, counts),
    "dense assignments": partial(assignments, embeddings),
    "assignments by posting lists": wide_assignments,
    "cosines": lambda: docclust.cosine_similarity(counts()),
    "neighbours": lambda: docclust.nearest_neighbors(counts()),
    "linkages": lambda: [docclust.linkage(counts(), method) for method in ("single", "average", "ward")],
    "cluster": partial(clusterings, 25),
    "cluster, choosing k": partial(clusterings, None),
    "cluster, with vectors": partial(clusterings, 10, with_vectors=True),
    **{
        f"{estimator.__name__} of {rows.__name__}": partial(partitions, estimator, rows)
        for estimator in (docclust.KMeans, docclust.SphericalKMeans, docclust.BisectingKMeans)
        for rows in (counts, embeddings)
    },
    **{
        estimator.__name__: partial(topics, estimator)
        for estimator in (docclust.LDA, docclust.PLSI, docclust.CTM, docclust.UnigramMixture)
    },
}


def to_bytes(result):
    if isinstance(result, list | tuple):
        return b"".join(map(to_bytes, result))
    if scipy.sparse.issparse(result):
        return to_bytes([result.data, result.indices, result.indptr])
    assert result.dtype != object
    return result.tobytes()


def digest(job):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the topic models stop before they converge
        return hashlib.sha256(to_bytes(JOBS[job]())).hexdigest()[:16]


if __name__ == "__main__":
    # These call NumPy's and the C library's logarithms and exponentials, so only their labels are compared.
    for estimator in (docclust.LDA, docclust.CTM, docclust.UnigramMixture):
        JOBS[estimator.__name__] = partial(main_topics, estimator)
    for name in JOBS:
        print(digest(name), name, flush=True)
