cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu


cdef extern from "row_simd.h" nogil:
    void dc_score(bint avx2, const float* data, const int32_t* indices, Py_ssize_t size,
                  const float* table, Py_ssize_t width, float* scores)
    double dc_squares(bint avx2, const float* data, Py_ssize_t size)
    float dc_dot(bint avx2, const float* first, const float* second, Py_ssize_t size)
    void dc_add_scaled(bint avx2, const float* values, float factor, Py_ssize_t size, float* totals)


cdef struct Row:
    const float* data
    const int32_t* indices
    Py_ssize_t size


@cython.final
cdef class Rows:
    cdef readonly object data, indices, indptr
    cdef readonly Py_ssize_t n_rows, n_columns
    cdef readonly bint dense
    cdef const float* _data
    cdef const int32_t* _indices
    cdef const int64_t* _indptr


cdef inline Row row_of(Rows rows, Py_ssize_t doc) noexcept nogil:
    cdef int64_t first = rows._indptr[doc]
    return Row(rows._data + first, rows._indices + (0 if rows.dense else first),
               rows._indptr[doc + 1] - first)


cdef inline void prefetch_row(Row row) noexcept nogil:
    cdef Py_ssize_t line
    for line in range(4):
        cpu.prefetch(row.data + 16 * line)
        cpu.prefetch(row.indices + 16 * line)


cdef inline void prefetch_dense_row(Row row) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(0, row.size, 16):
        cpu.prefetch(row.data + at)


cdef inline Row member_row(Rows rows, const int64_t[::1] members, Py_ssize_t at) noexcept nogil:
    """Row members[at]. Members are scattered, so this starts loading one that comes a little later."""
    cdef Row later = row_of(rows, members[min(at + 2, members.shape[0] - 1)])
    if rows.dense:
        prefetch_dense_row(later)
    else:
        prefetch_row(later)
    return row_of(rows, members[at])


cdef inline void score_row(Row row, const float* table, Py_ssize_t width, float* scores_out) noexcept nogil:
    """The row's product with a terms-by-lanes table whose width is a multiple of 8."""
    dc_score(cpu.avx2, row.data, row.indices, row.size, table, width, scores_out)


cdef inline float dot(const float* first, const float* second, Py_ssize_t size) noexcept nogil:
    return dc_dot(cpu.avx2, first, second, size)


cdef inline double squared_norm(Row row) noexcept nogil:
    return dc_squares(cpu.avx2, row.data, row.size)


cdef inline double unit_scale(Row row) noexcept nogil:
    """The factor that gives the row length 1, unless it is all zeros."""
    return 1 / max(sqrt(squared_norm(row)), 1e-300)
