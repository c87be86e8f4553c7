"""Puts the entries of sparse rows in term order."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu

import numpy as np


cdef extern from "row_simd.h" nogil:
    void dc_ranks(bint avx2, const int32_t* keys, Py_ssize_t size, int32_t* ranks)

cdef enum:
    # Up to this size, comparing all pairs without a branch beats a radix sort.
    SHORT_ROW = 192


cdef bint _sort_by_rank(float* data, int32_t* indices, Py_ssize_t size,
                        float* spare_data, int32_t* spare_indices) noexcept nogil:
    """Sort a short row; if a term repeats, change nothing and return False."""
    cdef int32_t ranks[SHORT_ROW]
    cdef Py_ssize_t entry, total = 0
    memcpy(spare_indices, indices, size * sizeof(int32_t))
    dc_ranks(cpu.avx2, spare_indices, size, ranks)
    for entry in range(size):
        total += ranks[entry]
    if total != size * (size - 1) // 2:
        return False
    memcpy(spare_data, data, size * sizeof(float))
    for entry in range(size):
        data[ranks[entry]], indices[ranks[entry]] = spare_data[entry], spare_indices[entry]
    return True


cdef void _radix_pass(const float* data, const int32_t* indices, Py_ssize_t size, int shift, int bits,
                      float* data_out, int32_t* indices_out) noexcept nogil:
    cdef Py_ssize_t starts[1025]
    cdef Py_ssize_t entry, digit, at, mask = (1 << bits) - 1
    memset(starts, 0, (mask + 2) * sizeof(Py_ssize_t))
    for entry in range(size):
        starts[(indices[entry] >> shift & mask) + 1] += 1
    for digit in range(mask):
        starts[digit + 1] += starts[digit]
    for entry in range(size):
        digit = indices[entry] >> shift & mask
        at = starts[digit]
        starts[digit] = at + 1
        data_out[at], indices_out[at] = data[entry], indices[entry]


def sort_rows(const int64_t[::1] offsets, Py_ssize_t n_terms, Py_ssize_t start, Py_ssize_t stop,
              float[::1] data, int32_t[::1] indices):
    """Sort rows [start, stop) in place. Entries with the same term keep their order."""
    cdef Py_ssize_t doc, size, longest = SHORT_ROW
    cdef int turn, id_bits = max(int(n_terms - 1).bit_length(), 1)
    # An even number of passes, so that the row ends where it began.
    cdef int passes = 2 if id_bits <= 20 else 4
    cdef int bits = (id_bits + passes - 1) // passes
    cdef float* row_data
    cdef int32_t* row_indices
    for doc in range(start, stop):
        longest = max(longest, offsets[doc + 1] - offsets[doc])
    cdef float[::1] spare_data = np.empty(longest, np.float32)
    cdef int32_t[::1] spare_indices = np.zeros(longest, np.int32)
    with nogil:
        for doc in range(start, stop):
            size = offsets[doc + 1] - offsets[doc]
            if size < 2:
                continue
            row_data, row_indices = &data[offsets[doc]], &indices[offsets[doc]]
            if size <= SHORT_ROW and _sort_by_rank(row_data, row_indices, size,
                                                   &spare_data[0], &spare_indices[0]):
                continue
            for turn in range(0, passes, 2):
                _radix_pass(row_data, row_indices, size, turn * bits, bits, &spare_data[0], &spare_indices[0])
                _radix_pass(&spare_data[0], &spare_indices[0], size, (turn + 1) * bits, bits,
                            row_data, row_indices)
