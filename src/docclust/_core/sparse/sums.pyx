"""Sums of the rows of each cluster, as sparse rows."""

from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, member_row, row_of, unit_scale

import numpy as np


cdef extern from "row_simd.h" nogil:
    void dc_add_to_doubles(bint avx2, const float* values, double factor, Py_ssize_t size, double* totals)


def sum_groups(Rows rows, const int64_t[::1] members, const int64_t[::1] bounds,
               Py_ssize_t start, Py_ssize_t stop, bint presence, bint unit):
    """Return (data, indices, sizes) of the sums of groups [start, stop), terms in order of first use.

    Group g is the rows members[bounds[g]:bounds[g + 1]]. With `presence`, every entry counts as 1; with
    `unit`, every row is scaled to length 1.
    """
    cdef Py_ssize_t group, at, entry, first, entries, capacity = 1, size = 0
    cdef Row row
    cdef int32_t term
    cdef double scale = 1
    for group in range(start, stop):
        entries = 0
        for at in range(bounds[group], bounds[group + 1]):
            entries += row_of(rows, members[at]).size
        capacity += min(entries, rows.n_columns)
    data, indices = np.empty(capacity, np.float32), np.empty(capacity, np.int32)
    sizes = np.empty(stop - start, np.int64)
    cdef float[::1] data_out = data
    cdef int32_t[::1] indices_out = indices
    cdef int64_t[::1] sizes_out = sizes
    cdef double[::1] totals = np.zeros(rows.n_columns)
    cdef unsigned char[::1] seen = np.zeros(rows.n_columns, np.uint8)
    with nogil:
        for group in range(start, stop):
            first = size
            for at in range(bounds[group], bounds[group + 1]):
                row = member_row(rows, members, at)
                if unit:
                    scale = unit_scale(row)
                if rows.dense and size > first and not presence:  # the first member listed every term
                    dc_add_to_doubles(cpu.avx2, row.data, scale, row.size, &totals[0])
                    continue
                for entry in range(row.size):
                    term = row.indices[entry]
                    indices_out[size] = term
                    size += 1 - seen[term]
                    seen[term] = 1
                    totals[term] += (row.data[entry] != 0) if presence else row.data[entry] * scale
            entries, size = size, first
            for at in range(first, entries):
                term = indices_out[at]
                data_out[size], indices_out[size] = <float>totals[term], term
                size += data_out[size] != 0
                totals[term], seen[term] = 0, 0
            sizes_out[group - start] = size - first
    return data[:size], indices[:size], sizes


def add_up(Rows rows, double[::1] totals_out):
    """Add every row to `totals_out`."""
    cdef Py_ssize_t doc, entry
    cdef Row row
    with nogil:
        for doc in range(rows.n_rows):
            row = row_of(rows, doc)
            for entry in range(row.size):
                totals_out[row.indices[entry]] += row.data[entry]


def add_to_lanes(Rows rows, const int32_t[::1] labels, bint unit, Py_ssize_t start, Py_ssize_t stop,
                 float[:, ::1] table):
    """Add each of rows [start, stop) to its label's lane of a terms-by-lanes table; `unit` is as above."""
    cdef Py_ssize_t doc, entry, width = table.shape[1]
    cdef Row row
    cdef double scale = 1
    cdef float* lane
    with nogil:
        for doc in range(start, stop):
            row, lane = row_of(rows, doc), &table[0, labels[doc]]
            if unit:
                scale = unit_scale(row)
            for entry in range(row.size):
                lane[row.indices[entry] * width] += <float>(row.data[entry] * scale)
