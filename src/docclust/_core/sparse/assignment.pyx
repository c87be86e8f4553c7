"""Scores documents against fixed clusters: (row . cluster) / norm(row) * scale + bias.

`scales` and `biases` are as wide as the table. A cluster whose bias is minus infinity is never chosen.
"""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_lane_of, dc_rescale, dc_top
from docclust._core.sparse.rows cimport Row, Rows, row_of, squared_norm
from docclust._core.sparse.center_table cimport BATCH, Table, score

import numpy as np


# In the order of `similarity.assignment.NORMS`.
cdef enum Norm:
    NO_NORM, L1_NORM, L2_NORM


cdef struct Scoring:
    const float* scales
    const float* biases
    Norm norm
    bint assign_all
    float* scratch  # room for the scores of one row


cdef void _score_normalized(Row row, double norm, Table table, float* scores,
                            float* scratch) noexcept nogil:
    """Score row / norm one non-zero at a time, for a row whose own products could overflow or underflow."""
    cdef Py_ssize_t at, cluster
    cdef float value
    memset(scores, 0, table.width * sizeof(float))
    for at in range(row.size):
        value = <float>(row.data[at] / norm)
        score(table, Row(&value, row.indices + at, 1), scratch)
        for cluster in range(table.width):
            scores[cluster] += scratch[cluster]


cdef inline double _norm(Row row, Norm norm) noexcept nogil:
    cdef Py_ssize_t at
    cdef double total = 0
    if norm == L2_NORM:
        return sqrt(squared_norm(row))
    if norm == L1_NORM:
        for at in range(row.size):
            total += row.data[at]
    return total


cdef void _assign(Rows rows, Table table, Scoring* scoring, Py_ssize_t first, Py_ssize_t count,
                  float* scores_out, int32_t* labels_out, float* best_out) noexcept nogil:
    """Score one batch. Each step has a loop of its own, so that no row waits for the one before."""
    cdef int64_t docs[BATCH]
    cdef float inverse_norms[BATCH]
    cdef bint assigned[BATCH]
    cdef Py_ssize_t at, width = table.width
    cdef double norm
    cdef float top
    cdef bint any_product
    cdef float* scores
    for at in range(BATCH):
        docs[at] = first + at
    table.score_batch(rows, docs, count, scores_out)
    for at in range(count):
        norm = _norm(row_of(rows, first + at), scoring.norm)
        if norm > 1e30 or 0 < norm < 1e-25:
            scores = scores_out + at * width
            _score_normalized(row_of(rows, first + at), norm, table, scores, scoring.scratch)
            norm = 1
        inverse_norms[at] = <float>(1 / norm) if norm > 0 else 1
    for at in range(count):
        scores = scores_out + at * width
        any_product = dc_rescale(cpu.avx2, scores, inverse_norms[at], scoring.scales, scoring.biases, width)
        assigned[at] = any_product or scoring.assign_all
    for at in range(count):
        scores = scores_out + at * width
        top = dc_top(cpu.avx2, scores, width)
        labels_out[at] = <int32_t>dc_lane_of(cpu.avx2, scores, width, top) if assigned[at] else -1
        best_out[at] = top if assigned[at] else 0


cdef cpu.void_avx2 _assign_avx2(Rows rows, Table table, Scoring* scoring, Py_ssize_t first,
                                Py_ssize_t count, float* scores_out, int32_t* labels_out,
                                float* best_out) noexcept nogil:
    _assign(rows, table, scoring, first, count, scores_out, labels_out, best_out)


def assign(Rows rows, Table table, const float[::1] scales, const float[::1] biases, int norm,
           bint assign_all, Py_ssize_t start, Py_ssize_t stop, int32_t[::1] labels_out, float[::1] best_out,
           bint return_scores=False):
    """Write the best cluster of rows [start, stop), the lowest on a tie, and its score, from position 0 on.

    Unless `assign_all`, a row whose products are all 0 gets -1 and 0. With `return_scores`, return the
    scores of all clusters, of shape (stop - start, n_clusters).
    """
    cdef Py_ssize_t count, at = 0, n_rows = stop - start
    buffer = np.empty((max(n_rows, 1) if return_scores else BATCH, table.width), np.float32)
    cdef float[:, ::1] all_scores = buffer
    cdef float[::1] scratch = np.empty(table.width, np.float32)
    cdef Scoring scoring = Scoring(&scales[0], &biases[0], <Norm>norm, assign_all, &scratch[0])
    cdef float* scores
    with nogil:
        while at < n_rows:
            count = min(n_rows - at, <Py_ssize_t>BATCH)
            scores = &all_scores[at if return_scores else 0, 0]
            if cpu.avx2:
                _assign_avx2(rows, table, &scoring, start + at, count, scores, &labels_out[at], &best_out[at])
            else:
                _assign(rows, table, &scoring, start + at, count, scores, &labels_out[at], &best_out[at])
            at += count
    return buffer[:n_rows, :table.n_clusters] if return_scores else None
