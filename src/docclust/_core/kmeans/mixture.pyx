"""The E-step of sparse, leave-one-out EM for a mixture over words and embeddings.

In sparse EM (Neal and Hinton, 1998) a document keeps only its few plausible clusters, its *candidates*. A
*pair* is a document and one of its candidates. The scoring kernels go cluster by cluster. The pairs of
cluster c are at [bounds[2c], bounds[2c + 2]) of `docs`, `responsibilities` and `scores_out`. Each kernel sums
those rows by responsibility. It then scores the pairs before bounds[2c + 1] against that sum without the
document's own part, so that no document can vouch for itself.
"""

from libc.math cimport INFINITY, exp2f, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_lane_of, dc_top
from docclust._core.sparse.rows cimport Row, Rows, dot, prefetch_row, row_of, unit_scale

import numpy as np


cdef enum:
    # The ratios that are gathered before their logarithms are taken together.
    BATCH = 512


# What `score_words` knows of a row once it has added it to its cluster's sum.
cdef struct Added:
    float factor
    float mass


cdef struct WordModel:
    const float* inverse_probabilities
    float smoothing, mu
    float* total  # the cluster's sum, by term; all zeros between clusters
    float* ratios  # room for BATCH and one more row
    Added* added  # room for the pairs of one cluster


def select_candidates(const float[:, :] scores, const float[::1] log_priors, const int32_t[::1] labels,
                      const float[::1] own_logits, float max_gap, int32_t[:, ::1] candidates_out,
                      float[:, ::1] responsibilities_out):
    """Write each document's likeliest clusters, best first and the lowest on a tie, and their softmax.

    A logit is a score plus the cluster's log prior, in base 2, but for the cluster that `labels` names it is
    in `own_logits`. Only clusters within `max_gap` of the best are kept; the other slots get -1 and 0.
    `log_priors` is padded with minus infinity to a multiple of 8.
    """
    cdef Py_ssize_t doc, cluster, slot, n_clusters = scores.shape[1], width = log_priors.shape[0]
    cdef float[::1] buffer = np.full(width, -INFINITY, np.float32)
    cdef float* logits = &buffer[0]
    cdef const float* row
    cdef float top, best, total
    if n_clusters > 1 and scores.strides[1] != sizeof(float):
        raise ValueError("The rows of the scores must be contiguous.")
    with nogil:
        for doc in range(scores.shape[0]):
            row = &scores[doc, 0]
            for cluster in range(n_clusters):
                logits[cluster] = row[cluster] + log_priors[cluster]
            if labels[doc] >= 0:
                logits[labels[doc]] = own_logits[doc]
            for slot in range(candidates_out.shape[1]):
                candidates_out[doc, slot], responsibilities_out[doc, slot] = -1, 0
            best = top = dc_top(cpu.avx2, logits, width)
            total = 0
            for slot in range(candidates_out.shape[1]):
                cluster = dc_lane_of(cpu.avx2, logits, width, top)
                candidates_out[doc, slot] = <int32_t>cluster
                responsibilities_out[doc, slot] = exp2f(top - best) if slot else 1
                total += responsibilities_out[doc, slot]
                logits[cluster] = -INFINITY
                top = dc_top(cpu.avx2, logits, width)
                if not top > best - max_gap:
                    break
            for slot in range(candidates_out.shape[1]):
                responsibilities_out[doc, slot] /= total


def update_responsibilities(const int64_t[::1] indptr, const int64_t[::1] positions,
                            const int32_t[::1] clusters, const float[::1] scores, const float[::1] sizes,
                            float[::1] responsibilities, int32_t[::1] labels_out):
    """Make each document's responsibilities proportional to 2 ** score times its cluster's size without it.

    Document i has the pairs [indptr[i], indptr[i + 1]). Pair p is with cluster `clusters[p]`, and lies at
    `positions[p]` of `scores` and `responsibilities`. The label is the first of the likeliest clusters.
    """
    cdef Py_ssize_t doc, pair, at, best
    cdef float top, total, weight
    with nogil:
        for doc in range(labels_out.shape[0]):
            top, total, best = -INFINITY, 0, indptr[doc]
            for pair in range(indptr[doc], indptr[doc + 1]):
                top = max(top, scores[positions[pair]])
            for pair in range(indptr[doc], indptr[doc + 1]):
                at = positions[pair]
                # A smaller power would add nothing, and its products could be subnormal, which is slow.
                weight = exp2f(max(scores[at] - top, <float>-40))
                responsibilities[at] = weight * (sizes[clusters[pair]] - responsibilities[at])
                total += responsibilities[at]
                best = pair if responsibilities[at] > responsibilities[positions[best]] else best
            for pair in range(indptr[doc], indptr[doc + 1]):
                responsibilities[positions[pair]] /= total
            labels_out[doc] = clusters[best]


def score_words(Rows counts, const float[::1] inverse_probabilities, float smoothing, float mu,
                const int64_t[::1] docs, const int64_t[::1] bounds, const float[::1] responsibilities,
                Py_ssize_t start, Py_ssize_t stop, float[::1] scores_out):
    """Score the pairs of clusters [start, stop) by their multinomial log-likelihood ratio per word.

    Rows are summed at length 1. A cluster with sum S and mass N (the total of S) gives term w the probability
    (S[w] + m p[w]) / (N + m). Here p is the collection's distribution, and m = smoothing * N + mu, which
    combines Jelinek-Mercer and Dirichlet smoothing. The score is the mean, over the document's words, of log2
    of that probability over p[w]; 0 for an empty document.
    """
    cdef Py_ssize_t cluster
    cdef float[::1] total = np.zeros(counts.n_columns + 1, np.float32)
    cdef float[::1] ratios = np.empty(BATCH + counts.n_columns + 1, np.float32)
    cdef float[:, ::1] added = np.empty((bounds[2 * stop] - bounds[2 * start] + 1, 2), np.float32)
    cdef WordModel model = WordModel(
        &inverse_probabilities[0], smoothing, mu, &total[0], &ratios[0], <Added*>&added[0, 0]
    )
    with nogil:
        for cluster in range(start, stop):
            if bounds[2 * cluster] == bounds[2 * cluster + 1]:
                continue
            if cpu.avx2:
                _score_words_avx2(counts, &model, &docs[0], &bounds[2 * cluster], &responsibilities[0],
                                  &scores_out[0])
            else:
                _score_words(counts, &model, &docs[0], &bounds[2 * cluster], &responsibilities[0],
                             &scores_out[0])


cdef inline void _score_words(Rows counts, WordModel* model, const int64_t* docs, const int64_t* bounds,
                              const float* responsibilities, float* scores_out) noexcept nogil:
    cdef double cluster_mass = _add_rows(counts, model, docs, bounds, responsibilities)
    cdef Py_ssize_t at, entry, size, first, last = bounds[0]
    cdef float* logs
    cdef float mass
    cdef Row row
    while last < bounds[1]:
        first, size = last, 0
        while last < bounds[1] and size < BATCH:
            prefetch_row(row_of(counts, docs[min(last + 2, bounds[1] - 1)]))
            row = row_of(counts, docs[last])
            _write_ratios(row, model, model.added[last - bounds[0]], cluster_mass, model.ratios + size)
            last, size = last + 1, size + row.size + 1
        _log2_1p(model.ratios, size)
        size = 0
        for at in range(first, last):
            row = row_of(counts, docs[at])
            scores_out[at] = 0
            if row.size:
                logs, mass = model.ratios + size, model.added[at - bounds[0]].mass
                scores_out[at] = dot(logs, row.data, row.size) / mass - logs[row.size]
            size += row.size + 1
    # Clear the sum: whole for a large cluster, and term by term for a small one.
    if 256 * (bounds[2] - bounds[0]) > counts.n_columns:
        memset(model.total, 0, counts.n_columns * sizeof(float))
        return
    for at in range(bounds[0], bounds[2]):
        row = row_of(counts, docs[at])
        for entry in range(row.size):
            model.total[row.indices[entry]] = 0


cdef cpu.void_avx2 _score_words_avx2(Rows counts, WordModel* model, const int64_t* docs,
                                     const int64_t* bounds, const float* responsibilities,
                                     float* scores_out) noexcept nogil:
    _score_words(counts, model, docs, bounds, responsibilities, scores_out)


cdef inline double _add_rows(Rows counts, WordModel* model, const int64_t* docs, const int64_t* bounds,
                             const float* responsibilities) noexcept nogil:
    """Sum a cluster's rows, and return the total of that sum."""
    cdef Py_ssize_t at, entry
    cdef double cluster_mass = 0
    cdef float factor, mass
    cdef float* total = model.total
    cdef Row row
    for at in range(bounds[0], bounds[2]):
        prefetch_row(row_of(counts, docs[min(at + 2, bounds[2] - 1)]))
        row, mass = row_of(counts, docs[at]), 0
        factor = <float>(responsibilities[at] * unit_scale(row)) if row.size else 0
        for entry in range(row.size):
            total[row.indices[entry]] += factor * row.data[entry]
            mass += row.data[entry]
        model.added[at - bounds[0]] = Added(factor, mass)
        cluster_mass += factor * mass
    return cluster_mass


cdef inline void _write_ratios(Row row, WordModel* model, Added own, double cluster_mass,
                               float* ratios_out) noexcept nogil:
    """Write S[w] / (m p[w]) for each of the row's terms, and then N / m, all without the row's own part."""
    cdef float other_mass = <float>max(cluster_mass - own.factor * own.mass, 0)
    cdef float scale = 1 / (model.smoothing * other_mass + model.mu)
    cdef const float* total = model.total
    cdef const float* inverse_probabilities = model.inverse_probabilities
    cdef Py_ssize_t entry
    cdef int32_t term
    cdef float others
    for entry in range(row.size):
        term = row.indices[entry]
        others = total[term] - own.factor * row.data[entry]
        ratios_out[entry] = scale * inverse_probabilities[term] * others
    ratios_out[row.size] = scale * other_mass


cdef inline void _log2_1p(float* values, Py_ssize_t size) noexcept nogil:
    """Replace each value with log2(1 + value), to 2e-4, and a negative one with 0.

    The exponent gives the whole part, and a polynomial in the mantissa the rest. It is exact at powers of 2.
    """
    cdef float c1 = 1.4380676, c2 = -0.6746666, c3 = 0.3179700, c4 = -0.0813710, one = 1
    cdef float x
    cdef int32_t bits, exponent
    cdef Py_ssize_t at
    for at in range(size):
        x = one + values[at]
        memcpy(&bits, &x, 4)
        bits = max(bits, <int32_t>0x3F800000)
        exponent = (bits >> 23) - 127
        bits = bits & 0x7FFFFF | 0x3F800000
        memcpy(&x, &bits, 4)
        x -= one
        values[at] = <float>exponent + x * (c1 + x * (c2 + x * (c3 + x * c4)))


def score_vectors(Rows vectors, const int64_t[::1] docs, const int64_t[::1] bounds,
                  const float[::1] responsibilities, Py_ssize_t start, Py_ssize_t stop,
                  float[::1] scores_out):
    """Score the pairs of clusters [start, stop) by cosine. Rows are dense, and of length 1 or 0."""
    cdef float[::1] total = np.empty(vectors.n_columns, np.float32)
    cdef Py_ssize_t cluster
    with nogil:
        for cluster in range(start, stop):
            if bounds[2 * cluster] == bounds[2 * cluster + 1]:
                continue
            if cpu.avx2:
                _score_vectors_avx2(vectors, &docs[0], &bounds[2 * cluster], &responsibilities[0], &total[0],
                                    &scores_out[0])
            else:
                _score_vectors(vectors, &docs[0], &bounds[2 * cluster], &responsibilities[0], &total[0],
                               &scores_out[0])


cdef inline void _score_vectors(Rows vectors, const int64_t* docs, const int64_t* bounds,
                                const float* responsibilities, float* total,
                                float* scores_out) noexcept nogil:
    cdef Py_ssize_t at, entry, width = vectors.n_columns
    cdef float responsibility
    cdef double product, total_square, others_square
    cdef const float* vector
    memset(total, 0, width * sizeof(float))
    for at in range(bounds[0], bounds[2]):
        prefetch_row(row_of(vectors, docs[min(at + 2, bounds[2] - 1)]))
        responsibility, vector = responsibilities[at], row_of(vectors, docs[at]).data
        for entry in range(width):
            total[entry] += responsibility * vector[entry]
    total_square = dot(total, total, width)
    for at in range(bounds[0], bounds[1]):
        responsibility = responsibilities[at]
        product = dot(row_of(vectors, docs[at]).data, total, width)
        others_square = total_square - responsibility * (2 * product - responsibility)
        # A product of exactly 0 means that the document has no embedding, and gave the sum nothing.
        if product == 0 or others_square < 1e-3:
            scores_out[at] = 0
        else:
            scores_out[at] = <float>((product - responsibility) / sqrt(others_square))


cdef cpu.void_avx2 _score_vectors_avx2(Rows vectors, const int64_t* docs, const int64_t* bounds,
                                       const float* responsibilities, float* total,
                                       float* scores_out) noexcept nogil:
    _score_vectors(vectors, docs, bounds, responsibilities, total, scores_out)
