"""Each document's best lane of a terms-by-clusters table."""

from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

from docclust._core cimport cpu
from docclust._core.rows cimport Row, Rows, row_of, score_row, squared_length

import numpy as np


cdef extern from "lanes_simd.h" nogil:
    Py_ssize_t dc_best(bint avx2, const float* scores, Py_ssize_t width)


def nearest(Rows rows, const float[:, ::1] table, const float[::1] scales, bint normalize,
            Py_ssize_t start, Py_ssize_t stop, int32_t[::1] labels_out, float[::1] similarities_out):
    """Write the cluster with the largest (row . column) * scale for rows [start, stop), and that value.

    A tie goes to the lowest cluster. A row whose products are all 0 gets -1. A cluster whose scale is 0
    is never chosen. With `normalize`, the value is divided by the row's length.
    """
    cdef Py_ssize_t doc, lane, best, width = table.shape[1], n_clusters = scales.shape[0]
    cdef Row row
    cdef float[::1] score_view = np.empty(width, np.float32)
    cdef float* scores = &score_view[0]
    cdef float[::1] barred = np.where(np.asarray(scales) > 0, 0, -INFINITY).astype(np.float32)
    cdef int touched
    with nogil:
        for doc in range(start, stop):
            row, touched = row_of(rows, doc), 0
            score_row(row, &table[0, 0], width, scores)
            for lane in range(n_clusters):
                touched |= scores[lane] != 0
                scores[lane] = scores[lane] * scales[lane] + barred[lane]
            for lane in range(n_clusters, width):
                scores[lane] = -INFINITY
            best = dc_best(cpu.avx2, scores, width)
            if not touched:
                labels_out[doc], similarities_out[doc] = -1, 0
            else:
                labels_out[doc] = <int32_t>best
                similarities_out[doc] = scores[best] / sqrt(squared_length(row)) if normalize else scores[best]
