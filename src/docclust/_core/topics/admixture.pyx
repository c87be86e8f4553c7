"""The E-step of the admixture models (PLSI, LDA and CTM), in which each token has a topic of its own.

The responsibility of topic k for term w in document d is proportional to

    doc_topic[d, k] * term_topic[w, k] * scale[k].

That is symmetric in d and w, so one kernel updates the document-topic factor from the count matrix and the
term-topic factor from its transpose. "Own" refers to the factor being updated, and "other" to the one that is
only read. Each row writes only its own output, so any split of the rows gives the same bytes.

Matrices are the buffers of `PaddedMatrix`: zero in the padding, and for weights positive elsewhere. Vectors
have one value for each topic, and are padded here.
"""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef extern from "topic_simd.h" nogil:
    ctypedef struct dc_cvb0_row:
        float* weights
        float* own_slope
        float* own_floor
        float* other_slope
        float* other_floor
    void dc_dots(bint avx2, const int32_t* indices, Py_ssize_t size, const float* table, Py_ssize_t width,
                 const float* weights, float* dots)
    void dc_leave_one_out(bint avx2, const int32_t* indices, Py_ssize_t size, const float* table,
                          Py_ssize_t width, const int32_t* upcoming, const dc_cvb0_row* row,
                          const float* removed, float* joint, float* totals)

cdef enum:
    # Non-zeros are taken in chunks that read about this many floats, which fit the first-level cache.
    CHUNK_FLOATS = 3072
    MAX_CHUNK = 64
    # The per-topic vectors in the scratch memory of an `EStep`.
    N_VECTORS = 9


@cython.final
cdef class EStep:
    """Computes a row's expected counts by topic. It holds scratch memory, so it serves one thread.

    Make one with `em` or `cvb0`.
    """

    cdef object scratch
    cdef Rows rows
    cdef const float[:, ::1] other
    cdef const float[::1] background
    cdef Py_ssize_t width, chunk
    cdef bint collapsed, has_background
    cdef dc_cvb0_row current
    cdef float* scale
    cdef float* counts  # the result of `run`
    cdef float* chunk_counts
    cdef float* changes  # for `fold_in`
    cdef float* joint  # the unnormalised responsibilities of one chunk
    cdef int32_t[MAX_CHUNK] chunk_positions

    def __init__(self, Rows rows, const float[:, ::1] other, const float[::1] scale):
        cdef Py_ssize_t at, width = other.shape[1]
        self.rows, self.other, self.width = rows, other, width
        self.chunk = min(max(CHUNK_FLOATS // width // 4 * 4, 4), MAX_CHUNK)
        self.scratch = np.zeros((N_VECTORS + self.chunk) * width + 8, np.float32)
        cdef float[::1] scratch = self.scratch
        cdef size_t bytes_to_alignment = -<size_t>&scratch[0] & 31
        cdef float* first = &scratch[0] + bytes_to_alignment // sizeof(float)
        self.current = dc_cvb0_row(first, first + width, first + 2 * width, first + 3 * width,
                                   first + 4 * width)
        self.scale = first + 5 * width
        self.counts = first + 6 * width
        self.chunk_counts = first + 7 * width
        self.changes = first + 8 * width
        self.joint = first + N_VECTORS * width
        for at in range(scale.shape[0]):
            self.scale[at] = scale[at]
        for at in range(MAX_CHUNK):
            self.chunk_positions[at] = at

    cdef void run(self, Py_ssize_t index, const float* own, float* likelihoods_out) noexcept nogil:
        """Set `counts` for one row. Write each non-zero's likelihood, unless the pointer is NULL."""
        cdef Row row = row_of(self.rows, index)
        cdef int64_t first = self.rows._indptr[index]
        cdef Py_ssize_t topic, at, size, padded_size, done = 0, width = self.width
        cdef const float* other = &self.other[0, 0]
        cdef float* weights = self.current.weights
        cdef float* counts = self.counts
        cdef float* sums
        cdef const float* data
        cdef const int32_t* indices
        cdef const int32_t* upcoming
        cdef int32_t[MAX_CHUNK] last_indices
        cdef float[MAX_CHUNK] likelihoods, factors
        for topic in range(width):
            weights[topic] = own[topic] * self.scale[topic]
        if self.collapsed:
            for topic in range(width):
                self.current.own_slope[topic] = weights[topic] * self.scale[topic]
        if row.size == 0:
            memset(counts, 0, width * sizeof(float))
        while done < row.size:
            size = min(self.chunk, row.size - done)
            padded_size = (size + 3) & ~3
            data, indices = row.data + done, row.indices + done
            # The vector loops read on to a multiple of 4, which must not pass the end of the matrix.
            if self.nnz_from(indices) < padded_size:
                for at in range(padded_size):
                    last_indices[at] = indices[min(at, size - 1)]
                indices = last_indices
            dc_dots(cpu.avx2, indices, padded_size, other, width, weights, likelihoods)
            if self.collapsed:
                # One token is left out, or the whole count if that is less than 1.
                for at in range(size):
                    factors[at] = min(data[at], <float>1) / likelihoods[at]
                for at in range(size, padded_size):
                    factors[at] = 0
                upcoming = indices
                if self.nnz_from(row.indices + done) >= size + padded_size:
                    upcoming += size
                dc_leave_one_out(cpu.avx2, indices, padded_size, other, width, upcoming, &self.current,
                                 factors, self.joint, likelihoods)
            elif self.has_background:
                for at in range(size):
                    likelihoods[at] += self.background[first + done + at]
            for at in range(size):
                factors[at] = data[at] / likelihoods[at]
            if likelihoods_out:
                for at in range(size):
                    likelihoods_out[done + at] = likelihoods[at]
            sums = self.chunk_counts if done else counts
            if self.collapsed:
                score_row(Row(&factors[0], &self.chunk_positions[0], size), self.joint, width, sums)
            else:
                score_row(Row(&factors[0], indices, size), other, width, sums)
            if done:
                for topic in range(width):
                    counts[topic] += self.chunk_counts[topic]
            done += size
        if not self.collapsed:
            for topic in range(width):
                counts[topic] *= weights[topic]

    cdef inline int64_t nnz_from(self, const int32_t* index) noexcept nogil:
        """The number of non-zeros from this one to the end of the matrix."""
        return self.rows._indices + self.rows._indptr[self.rows.n_rows] - index


def em(Rows rows, const float[:, ::1] other, const float[::1] scale, const float[::1] background=None):
    """The E-step of EM. `background` is each non-zero's likelihood under an extra, fixed topic."""
    cdef EStep e_step = EStep(rows, other, scale)
    e_step.background = background
    e_step.has_background = background is not None
    return e_step


def cvb0(Rows rows, const float[:, ::1] other, const float[::1] scale, const float[::1] own_prior,
         const float[::1] other_prior=None):
    """The E-step of CVB0 (Asuncion et al., 2009), which first takes each token out of both factors.

    No weight falls below its prior. Without `other_prior`, the other factor is taken as it is, since it
    was not fitted to these rows.
    """
    cdef EStep e_step = EStep(rows, other, scale)
    cdef Py_ssize_t topic
    e_step.collapsed = True
    for topic in range(scale.shape[0]):
        e_step.current.own_floor[topic] = own_prior[topic] * scale[topic]
    if other_prior is not None:
        e_step.current.other_slope = e_step.current.weights
        for topic in range(scale.shape[0]):
            e_step.current.other_floor[topic] = other_prior[topic]
    return e_step


cdef inline float _sum(const float* values, Py_ssize_t width) noexcept nogil:
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t vector, lane
    for vector in range(width // 8):
        for lane in range(8):
            sums[lane] += values[8 * vector + lane]
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef inline void _normalize(float* values, Py_ssize_t width) noexcept nogil:
    cdef float factor = 1 / _sum(values, width)
    cdef Py_ssize_t topic
    for topic in range(width):
        values[topic] *= factor


def update(EStep e_step, const float[:, ::1] pseudo_counts, float momentum, bint normalize,
           Py_ssize_t start, Py_ssize_t stop, float[:, ::1] weights, float[:, ::1] counts,
           double[::1] totals_out, float[::1] likelihoods_out):
    """Update rows [start, stop) of a factor, and write the column sums of their new weights.

    `counts` becomes the expected counts by topic. `weights` becomes those counts, plus `momentum` times
    their change, plus `pseudo_counts` (one row for all, or one each). With `normalize`, each row of weights
    sums to 1. `likelihoods_out`, if given, gets the likelihood of each non-zero, from row `start` on.
    """
    cdef Py_ssize_t index, topic, width = e_step.width
    cdef double[::1] totals = np.zeros(width)
    cdef float* likelihoods = NULL if likelihoods_out is None else &likelihoods_out[0]
    cdef float* new = e_step.counts
    cdef float* old
    cdef float* own
    cdef const float* prior
    cdef float extrapolated
    # Momentum never takes a count below this fraction of itself, so it stays positive.
    cdef float min_fraction = 0.3
    with nogil:
        for index in range(start, stop):
            own, old = &weights[index, 0], &counts[index, 0]
            prior = &pseudo_counts[index if pseudo_counts.shape[0] > 1 else 0, 0]
            e_step.run(index, own, likelihoods)
            if likelihoods:
                likelihoods += row_of(e_step.rows, index).size
            for topic in range(width):
                extrapolated = new[topic] + momentum * (new[topic] - old[topic])
                own[topic] = prior[topic] + max(min_fraction * new[topic], extrapolated)
            for topic in range(width):
                old[topic] = new[topic]
            if normalize:
                _normalize(own, width)
            for topic in range(width):
                totals[topic] += own[topic]
    totals_out[:] = totals[:totals_out.shape[0]]


def fold_in(EStep e_step, const float[::1] prior, int max_iter, float tol, Py_ssize_t start, Py_ssize_t stop,
            float[:, ::1] doc_topic_out):
    """Write the topic proportions of rows [start, stop): expected counts plus `prior`, summing to 1.

    The topics stay fixed. A row stops once an iteration changes it by less than `tol`, in relative L1 norm.
    """
    cdef Py_ssize_t doc, topic, width = e_step.width
    cdef float[::1] padded_prior = np.zeros(width, np.float32)
    cdef float* new = e_step.counts
    cdef float* own
    cdef int _iteration
    padded_prior[:prior.shape[0]] = prior
    with nogil:
        for doc in range(start, stop):
            own = &doc_topic_out[doc, 0]
            for topic in range(width):
                own[topic] = padded_prior[topic]
            # EM iterates on proportions, and CVB0 on counts.
            if not e_step.collapsed:
                _normalize(own, width)
            for _iteration in range(max_iter):
                e_step.run(doc, own, NULL)
                for topic in range(width):
                    new[topic] += padded_prior[topic]
                if not e_step.collapsed:
                    _normalize(new, width)
                for topic in range(width):
                    e_step.changes[topic] = fabsf(new[topic] - own[topic])
                    own[topic] = new[topic]
                if _sum(e_step.changes, width) <= tol * _sum(own, width):
                    break
            _normalize(own, width)


def word_probabilities(EStep e_step, const float[:, ::1] doc_topic, Py_ssize_t start, Py_ssize_t stop,
                       float[::1] data_out):
    """Write the probability of each non-zero of rows [start, stop) under its row's topic proportions."""
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(start, stop):
            e_step.run(doc, &doc_topic[doc, 0], &data_out[e_step.rows._indptr[doc]])
