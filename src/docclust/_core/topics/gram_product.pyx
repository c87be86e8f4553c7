"""The product of X^T X with a dense matrix, in one pass over the rows of X and without its transpose."""

from libc.stdint cimport int32_t

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef extern from "scatter_simd.h" nogil:
    void dc_scatter(bint avx2, const float* data, const int32_t* indices, Py_ssize_t size,
                    const float* vector, float* table, Py_ssize_t width)


def add_gram_product(Rows rows, const float[:, ::1] matrix, Py_ssize_t start, Py_ssize_t stop,
                     float[:, ::1] total):
    """Add X^T X `matrix` to `total`, where X is rows [start, stop). Both are buffers of `PaddedMatrix`."""
    cdef Py_ssize_t doc, width = matrix.shape[1]
    cdef float[::1] product = np.empty(width, np.float32)
    cdef Row row
    with nogil:
        for doc in range(start, stop):
            row = row_of(rows, doc)
            score_row(row, &matrix[0, 0], width, &product[0])
            dc_scatter(cpu.avx2, row.data, row.indices, row.size, &product[0], &total[0, 0], width)
