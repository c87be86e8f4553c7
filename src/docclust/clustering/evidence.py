"""Measures whether rows have structure, and whether embeddings agree with the words."""

import math

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.matrix import (
    dense_rows,
    document_frequencies,
    non_empty,
    squared_norms,
    take_columns,
    take_rows,
    to_matrix,
    unit_rows,
)
from docclust._base.sums import cluster_sums, column_sums
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.clustering.features import Features
from docclust.clustering.tuning import TUNING
from docclust.kmeans.sampling import draw, sample_size
from docclust.kmeans.split_merge import bisecting_kmeans
from docclust.similarity.assignment import Scorer
from docclust.text.documents import spread

# Structure is measured on a sample of at most this many documents, and about this many nonzeros.
_MAX_DOCUMENTS = 1_500
_MAX_NNZ = 100_000
# With fewer documents than this, nothing can be said.
_MIN_DOCUMENTS = 50
# Chance is this many standard deviations of the cohesion, measured on so many permutations of the labels.
_STANDARD_DEVIATIONS = 3.5
_N_PERMUTATIONS = 6
# Agreement is measured on the neighbours of this many documents.
_N_QUERIES = 400
# With fewer documents than this, their neighbours say nothing about an encoder.
_MIN_NEIGHBORS = 30
# Two documents whose words have a higher cosine are taken for near-copies.
_COPY_COSINE = 0.9


def cohesion(rows: Rows, labels: Labels, runner: Runner) -> float:
    """The mean cosine of a unit row with the other members of its cluster, less that with all other rows."""
    k = int(labels.max()) + 1
    sums = cluster_sums(rows, labels, k, runner)
    sizes, own = cluster_sizes(labels, k), cluster_sizes(labels, k, weights=squared_norms(rows))
    n = sizes.sum()
    overall = (np.square(column_sums(sums)).sum() - own.sum()) / max(n * (n - 1), 1)
    within = (squared_norms(sums) - own) / np.maximum(sizes - 1, 1)
    return float((within - overall * sizes)[sizes > 1].sum() / n)


def chance_of_structure(rows: Rows, runner: Runner) -> float:
    """Test by cross-validation whether the columns of unit rows tell of each other; under 1 if so.

    Clusters are made from half of the columns. The result is the cohesion that shuffled labels can reach in
    the other half, as a fraction of the clusters' own there, and at most 1. Too few rows to test give 0.
    """
    rng = np.random.default_rng(0)
    sample = take_rows(rows, _sample(rows, non_empty(rows), rng), runner)
    # The columns are dealt out by falling frequency, so that the halves are alike.
    columns = np.argsort(-document_frequencies(sample, runner), kind="stable")
    if rows.dense:
        halves = [dense_rows(to_matrix(sample)[:, columns[first::2]]) for first in (0, 1)]
    else:
        halves = [take_columns(sample, np.sort(columns[first::2]), runner) for first in (0, 1)]
    docs = np.intersect1d(non_empty(halves[0]), non_empty(halves[1]))
    if len(docs) < _MIN_DOCUMENTS:
        return 0.0
    fitted, held_out = (unit_rows(take_rows(half, docs, runner), runner) for half in halves)
    labels = bisecting_kmeans(fitted, math.isqrt(len(docs)), rng, runner)
    shuffled = [cohesion(held_out, rng.permutation(labels), runner) for _ in range(_N_PERMUTATIONS)]
    chance = max(_STANDARD_DEVIATIONS * math.sqrt(np.square(shuffled).mean()), 1e-6)
    return chance / max(cohesion(held_out, labels, runner), chance)


def word_share_by_evidence(features: Features, runner: Runner) -> float:
    """Return the words' share of the similarity: a half if the embeddings agree, and up to 1 if not.

    Long texts give their words more than a half, since an encoder reads only the start of each.
    """
    assert features.vectors is not None
    rng = np.random.default_rng(0)
    docs = np.intersect1d(non_empty(features.weights), non_empty(features.vectors))
    if len(docs) < _MIN_NEIGHBORS:
        return 0.5
    docs = _sample(features.weights, docs, rng)
    words, vectors = (take_rows(rows, docs, runner) for rows in (features.weights, features.vectors))
    agreement = _agreement(words, vectors, runner)
    least_share = np.interp(len(words.data) / words.n_rows, TUNING.long_text, (0.5, 0.8))
    word_share = float(np.interp(agreement, TUNING.agreement, (1, least_share)))
    if word_share > least_share and chance_of_structure(words, runner) == 1:
        # Words without structure cannot speak against the embeddings. They only place documents that have
        # none.
        return 0.01
    return word_share


def _agreement(words: Rows, vectors: Rows, runner: Runner) -> float:
    """Measure how far the embeddings confirm the neighbours that the words find, from about 0 to 1.

    It is the mean cosine of a document's embedding with that of its nearest neighbour by words, over that
    with its nearest embedding. A good encoder gives 0.6 or more, and one for another language about 0.3.
    """
    queries = spread(words.n_rows, _N_QUERIES)
    by_words, by_vectors = (_cosines_with_others(rows, queries, runner) for rows in (words, vectors))
    confirmed = by_vectors[np.arange(len(queries)), by_words.argmax(axis=1)]
    # Any encoder puts near-copies together, so they are left out, unless all are.
    is_copy = by_words.max(axis=1) > _COPY_COSINE
    counted = is_copy if is_copy.all() else ~is_copy
    return float(confirmed[counted].mean() / max(by_vectors.max(axis=1)[counted].mean(), 1e-6))


def _cosines_with_others(rows: Rows, queries: Positions, runner: Runner) -> Floats:
    scorer = Scorer.linear(rows, np.zeros(rows.n_rows), "none", runner)
    cosines = scorer.scores(take_rows(rows, queries, runner), runner)
    cosines[np.arange(len(queries)), queries] = -1
    return cosines


def _sample(rows: Rows, docs: Positions, rng: "np.random.Generator") -> Positions:
    size = _MAX_DOCUMENTS if rows.dense else sample_size(rows.n_rows, len(rows.data), _MAX_NNZ, 0)
    return draw(docs, min(max(size, _MIN_DOCUMENTS), _MAX_DOCUMENTS), rng)
