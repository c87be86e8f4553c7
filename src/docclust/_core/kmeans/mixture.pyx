"""The E-step of truncated, leave-one-out EM for a mixture over words and embeddings.

Each document is scored against a few candidate clusters only (Lücke and Forster, 2019). A *pair* is a
document and one of its candidates; pair p belongs to document p % n_documents. The kernels go cluster by
cluster, and the pairs of cluster c are pairs[bounds[c]:bounds[c + 1]]. Each sums the cluster's rows by
responsibility, and then scores every pair against that sum without the document's own part, so that none can
vouch for itself.
"""

from libc.math cimport log2, sqrt
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.top cimport id_of, key_of, offer, sort_best_first
from docclust._core.sparse.rows cimport Row, Rows, dot, prefetch_row, row_of

import numpy as np


cdef enum:
    # The ratios whose logarithms are taken in one call.
    CHUNK = 256


def top_candidates(const float[:, :] scores, int32_t[:, :] candidates_out):
    """Write the columns of each row's largest scores, best first, the lowest on a tie."""
    cdef Py_ssize_t doc, cluster, slot, n_slots = candidates_out.shape[1]
    cdef uint64_t[::1] heap = np.empty(n_slots, np.uint64)
    cdef float threshold = 0
    with nogil:
        for doc in range(scores.shape[0]):
            for slot in range(n_slots):
                heap[slot] = 0
            for cluster in range(n_slots):
                offer(&heap[0], n_slots, key_of(scores[doc, cluster], <int32_t>cluster), &threshold)
            for cluster in range(n_slots, scores.shape[1]):
                if scores[doc, cluster] > threshold:
                    offer(&heap[0], n_slots, key_of(scores[doc, cluster], <int32_t>cluster), &threshold)
            sort_best_first(&heap[0], n_slots)
            for slot in range(n_slots):
                candidates_out[doc, slot] = id_of(heap[slot])


def score_words(Rows counts, const float[::1] ratios, const float[::1] masses, double smoothing, double mu,
                const int64_t[::1] pairs, const int64_t[::1] bounds, const float[::1] responsibilities,
                Py_ssize_t start, Py_ssize_t stop, float[::1] scores_out):
    """Score the pairs of clusters [start, stop) by their multinomial log-likelihood ratio per word.

    A cluster with sum S and mass N (the total of S) gives term w the probability (S[w] + m p[w]) / (N + m).
    Here p is the collection's distribution, and m = smoothing * N + mu, which combines Jelinek-Mercer and
    Dirichlet smoothing. The score is the mean, over the document's words, of log2 of that probability over
    p[w]; 0 for an empty document. `ratios` is `counts.data` over p, and `masses` is each row's total.
    """
    cdef float[::1] total = np.zeros(counts.n_columns + 1, np.float32)  # S / p
    cdef Py_ssize_t cluster, at, doc, entry, n_documents = counts.n_rows
    cdef double cluster_mass, others, scale
    cdef float responsibility
    cdef const float* own
    cdef Row row
    with nogil:
        for cluster in range(start, stop):
            cluster_mass = 0
            for at in range(bounds[cluster], bounds[cluster + 1]):
                responsibility = responsibilities[pairs[at]]
                if responsibility > 0:
                    doc = pairs[at] % n_documents
                    row, own = row_of(counts, doc), &ratios[0] + counts._indptr[doc]
                    cluster_mass += responsibility * masses[doc]
                    for entry in range(row.size):
                        total[row.indices[entry]] += responsibility * own[entry]
            for at in range(bounds[cluster], bounds[cluster + 1]):
                prefetch_row(row_of(counts, pairs[min(at + 2, pairs.shape[0] - 1)] % n_documents))
                doc, responsibility = pairs[at] % n_documents, responsibilities[pairs[at]]
                row, own = row_of(counts, doc), &ratios[0] + counts._indptr[doc]
                if row.size == 0:
                    scores_out[pairs[at]] = 0
                    continue
                others = max(cluster_mass - responsibility * masses[doc], 0)
                scale = 1 / (smoothing * others + mu)
                scores_out[pairs[at]] = <float>(
                    _log_ratios(row, own, responsibility, &total[0], <float>scale) / masses[doc]
                    - log2(1 + others * scale)
                )
            if 256 * (bounds[cluster + 1] - bounds[cluster]) > counts.n_columns:
                memset(&total[0], 0, counts.n_columns * sizeof(float))
                continue
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row = row_of(counts, pairs[at] % n_documents)
                for entry in range(row.size):
                    total[row.indices[entry]] = 0


cdef inline void _log2_1p(float* values, Py_ssize_t size, float scale) noexcept nogil:
    """Replace each value with log2(1 + scale * value), to 2e-4. `size` is a multiple of 8.

    The exponent gives the whole part, and a polynomial in the mantissa the rest. It is exact at powers of 2.
    """
    cdef float c1 = 1.4380676, c2 = -0.6746666, c3 = 0.3179700, c4 = -0.0813710, one = 1
    cdef float x
    cdef int32_t bits, exponent
    cdef Py_ssize_t at
    for at in range(size & -8):
        x = one + scale * values[at]
        memcpy(&bits, &x, 4)
        exponent = (bits >> 23) - 127
        bits = bits & 0x7FFFFF | 0x3F800000
        memcpy(&x, &bits, 4)
        x -= one
        values[at] = <float>exponent + x * (c1 + x * (c2 + x * (c3 + x * c4)))


cdef cpu.void_avx2 _log2_1p_avx2(float* values, Py_ssize_t size, float scale) noexcept nogil:
    _log2_1p(values, size, scale)


cdef inline float _log_ratios(Row row, const float* own, float responsibility, const float* total,
                              float scale) noexcept nogil:
    """Return the sum over the row of count * log2(1 + scale * what the other documents gave the term)."""
    cdef float logs[CHUNK]
    cdef float result = 0
    cdef Py_ssize_t entry, size, padded_size, first = 0
    while first < row.size:
        size = min(row.size - first, <Py_ssize_t>CHUNK)
        padded_size = (size + 7) & -8
        for entry in range(padded_size - 8, padded_size):
            logs[entry] = 1
        for entry in range(size):
            logs[entry] = total[row.indices[first + entry]]
        if responsibility > 0:
            for entry in range(size):
                logs[entry] = max(logs[entry] - responsibility * own[first + entry], <float>0)
        if cpu.avx2:
            _log2_1p_avx2(logs, padded_size, scale)
        else:
            _log2_1p(logs, padded_size, scale)
        result += dot(logs, row.data + first, size)
        first += size
    return result


def score_vectors(Rows vectors, const int64_t[::1] pairs, const int64_t[::1] bounds,
                  const float[::1] responsibilities, Py_ssize_t start, Py_ssize_t stop,
                  float[::1] scores_out):
    """Score the pairs of clusters [start, stop) by cosine. Rows are dense, and of length 1 or 0."""
    cdef float[::1] total = np.empty(vectors.n_columns, np.float32)
    cdef Py_ssize_t cluster
    with nogil:
        for cluster in range(start, stop):
            if cpu.avx2:
                _score_vectors_avx2(vectors, &pairs[0] + bounds[cluster],
                                    bounds[cluster + 1] - bounds[cluster], &responsibilities[0], &total[0],
                                    &scores_out[0])
            else:
                _score_vectors(vectors, &pairs[0] + bounds[cluster], bounds[cluster + 1] - bounds[cluster],
                               &responsibilities[0], &total[0], &scores_out[0])


cdef inline void _score_vectors(Rows vectors, const int64_t* pairs, Py_ssize_t n_pairs,
                                const float* responsibilities, float* total,
                                float* scores_out) noexcept nogil:
    cdef Py_ssize_t at, entry, width = vectors.n_columns
    cdef float responsibility
    cdef double product, total_square, others_square
    cdef const float* vector
    memset(total, 0, width * sizeof(float))
    for at in range(n_pairs):
        responsibility = responsibilities[pairs[at]]
        if responsibility > 0:
            vector = row_of(vectors, pairs[at] % vectors.n_rows).data
            for entry in range(width):
                total[entry] += responsibility * vector[entry]
    total_square = dot(total, total, width)
    for at in range(n_pairs):
        prefetch_row(row_of(vectors, pairs[min(at + 2, n_pairs - 1)] % vectors.n_rows))
        responsibility = responsibilities[pairs[at]]
        product = dot(row_of(vectors, pairs[at] % vectors.n_rows).data, total, width)
        others_square = total_square - responsibility * (2 * product - responsibility)
        # A product of exactly 0 means that the document has no embedding, and gave the sum nothing.
        if product == 0 or others_square < 1e-3:
            scores_out[pairs[at]] = 0
        else:
            scores_out[pairs[at]] = <float>((product - responsibility) / sqrt(others_square))


cdef cpu.void_avx2 _score_vectors_avx2(Rows vectors, const int64_t* pairs, Py_ssize_t n_pairs,
                                       const float* responsibilities, float* total,
                                       float* scores_out) noexcept nogil:
    _score_vectors(vectors, pairs, n_pairs, responsibilities, total, scores_out)
