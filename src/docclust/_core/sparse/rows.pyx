"""The one matrix form that kernels read, and the plain passes over it."""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd.top cimport key_of, replace_worst

import numpy as np


@cython.final
cdef class Rows:
    """A CSR matrix, usually of documents by terms: float32 `data`, int32 `indices` and int64 `indptr`.

    Sparse rows hold distinct column indices and no zero. They are ascending, unless `renumber` changed them.
    Dense rows all share one `indices` array, 0..n_columns-1, so every sparse kernel reads them as they are.
    """

    def __init__(self, data, indices, indptr, Py_ssize_t n_columns, bint dense=False):
        cdef const float[::1] data_view = data
        cdef const int32_t[::1] indices_view = indices
        cdef const int64_t[::1] indptr_view = indptr
        self.data, self.indices, self.indptr = data, indices, indptr
        self.n_rows, self.n_columns, self.dense = indptr_view.shape[0] - 1, n_columns, dense
        self._data = &data_view[0] if data_view.shape[0] else NULL
        self._indices = &indices_view[0] if indices_view.shape[0] else NULL
        self._indptr = &indptr_view[0]

    def __reduce__(self):
        return Rows, (self.data, self.indices, self.indptr, self.n_columns, self.dense)


def inspect(Rows rows, Py_ssize_t start, Py_ssize_t stop):
    """Return whether rows [start, stop) have (a NaN or infinity, a bad index, an unsorted row, a zero).

    The nonzeros are read as one run, since a loop for each short row would mostly wait on its last branch.
    """
    cdef Py_ssize_t doc, entry, first = rows._indptr[start], last = rows._indptr[stop]
    cdef const float* data = rows._data
    cdef const int32_t* indices = rows._indices
    cdef uint32_t n_columns = rows.n_columns
    cdef int not_finite = 0, out_of_range = 0, zero = 0
    cdef uint32_t n_descents = 0
    with nogil:
        for entry in range(first, last):
            not_finite |= not fabsf(data[entry]) <= FLT_MAX
            zero |= data[entry] == 0
        if not rows.dense and first < last:
            out_of_range = <uint32_t>indices[first] >= n_columns
            for entry in range(first + 1, last):
                out_of_range |= <uint32_t>indices[entry] >= n_columns
                n_descents += indices[entry] <= indices[entry - 1]
            for doc in range(start + 1, stop):  # indices may descend where a row begins
                entry = rows._indptr[doc]
                if first < entry < rows._indptr[doc + 1]:
                    n_descents -= indices[entry] <= indices[entry - 1]
    return bool(not_finite), bool(out_of_range), n_descents != 0, bool(zero)


def any_entries(Rows rows):
    """Return whether each row has a value that is not 0."""
    found = np.empty(rows.n_rows, np.bool_)
    cdef unsigned char[::1] found_out = found.view(np.uint8)
    cdef Py_ssize_t doc, entry
    cdef Row row
    with nogil:
        for doc in range(rows.n_rows):
            row, entry = row_of(rows, doc), 0
            while entry < row.size and row.data[entry] == 0:
                entry += 1
            found_out[doc] = entry < row.size
    return found


def measure(Rows rows, double[::1] squares_out):
    """Write the squared length of every row."""
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(rows.n_rows):
            squares_out[doc] = squared_norm(row_of(rows, doc))


def exceeds(const float[::1] values, float limit):
    """Return whether any absolute value is above the limit."""
    cdef Py_ssize_t at
    cdef int found = 0
    with nogil:
        for at in range(values.shape[0]):
            found |= fabsf(values[at]) > limit
    return bool(found)


def normalize(Rows rows, Py_ssize_t start, Py_ssize_t stop, float[::1] data_out):
    """Write the data of rows [start, stop) scaled to length 1. A row of zeros stays so."""
    cdef Py_ssize_t doc, entry, first
    cdef Row row
    cdef double scale
    with nogil:
        for doc in range(start, stop):
            row, first = row_of(rows, doc), rows._indptr[doc]
            scale = unit_scale(row)
            for entry in range(row.size):
                data_out[first + entry] = <float>(row.data[entry] * scale)


def copy_rows(Rows rows, const int64_t[::1] docs, const int64_t[::1] indptr,
              Py_ssize_t start, Py_ssize_t stop, float[::1] data_out, int32_t[::1] indices_out):
    """Copy rows docs[start:stop] to their new `indptr`."""
    cdef Py_ssize_t at
    cdef Row row
    with nogil:
        for at in range(start, stop):
            row = row_of(rows, docs[at])
            if row.size:
                memcpy(&data_out[indptr[at]], row.data, row.size * sizeof(float))
                memcpy(&indices_out[indptr[at]], row.indices, row.size * sizeof(int32_t))


def count_terms(Rows rows, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] frequencies_out):
    """Add, for each term, the number of rows in [start, stop) where it is not zero."""
    cdef Py_ssize_t entry, step = 1 if rows.dense else stop - start  # sparse rows are read as one run
    cdef Row run
    with nogil:
        while start < stop:
            run = row_of(rows, start)
            for entry in range(rows._indptr[start + step] - rows._indptr[start]):
                frequencies_out[run.indices[entry]] += run.data[entry] != 0
            start += step


def count_kept(Rows rows, const int32_t[::1] new_ids, Py_ssize_t start, Py_ssize_t stop,
               int64_t[::1] sizes_out):
    """Write how many entries of each row in [start, stop) have a new id that is not negative."""
    cdef Py_ssize_t doc, entry, size
    cdef Row row
    with nogil:
        for doc in range(start, stop):
            row, size = row_of(rows, doc), 0
            for entry in range(row.size):
                size += new_ids[row.indices[entry]] >= 0
            sizes_out[doc] = size


def renumber(Rows rows, const int32_t[::1] new_ids, const int64_t[::1] indptr,
             Py_ssize_t start, Py_ssize_t stop, float[::1] data_out, int32_t[::1] indices_out):
    """Write rows [start, stop) at `indptr` under their new term ids, without those that are negative."""
    cdef Py_ssize_t doc, entry, at
    cdef Row row
    cdef int32_t term
    with nogil:
        for doc in range(start, stop):
            row, at, entry = row_of(rows, doc), indptr[doc], 0
            # A dropped entry is written too, and overwritten by the next: cheaper than a branch.
            while at < indptr[doc + 1]:
                term = new_ids[row.indices[entry]]
                data_out[at], indices_out[at] = row.data[entry], term
                at += term >= 0
                entry += 1


def keep_largest(Rows rows, Py_ssize_t limit, const int64_t[::1] indptr, Py_ssize_t start, Py_ssize_t stop,
                 float[::1] data_out, int32_t[::1] indices_out):
    """Write rows [start, stop) at `indptr`, cut to their `limit` entries of largest magnitude."""
    cdef Py_ssize_t doc, entry, at
    cdef Row row
    cdef uint64_t key, least
    cdef uint64_t[::1] keys = np.empty(limit, np.uint64)
    with nogil:
        for doc in range(start, stop):
            row, at, least = row_of(rows, doc), indptr[doc], 0
            if row.size > limit:
                memset(&keys[0], 0, limit * sizeof(uint64_t))
                for entry in range(row.size):
                    key = key_of(fabsf(row.data[entry]), row.indices[entry])
                    if key > least:
                        replace_worst(&keys[0], limit, key)
                        least = keys[0]
            entry = 0
            while at < indptr[doc + 1]:
                data_out[at], indices_out[at] = row.data[entry], row.indices[entry]
                at += key_of(fabsf(row.data[entry]), row.indices[entry]) >= least
                entry += 1


def fingerprint(Rows rows, Py_ssize_t start, Py_ssize_t stop, uint64_t[::1] hashes_out):
    """Write a 64-bit hash of each row in [start, stop); equal rows get equal hashes."""
    cdef Py_ssize_t doc, entry
    cdef Row row
    cdef uint64_t total, mixed
    cdef uint32_t bits
    with nogil:
        for doc in range(start, stop):
            row, total = row_of(rows, doc), 0
            for entry in range(row.size):
                if row.data[entry] != 0:
                    memcpy(&bits, &row.data[entry], 4)
                    mixed = (<uint64_t>row.indices[entry] << 32 | bits) * 0x9E3779B97F4A7C15ULL
                    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL
                    total += mixed ^ mixed >> 32
            hashes_out[doc] = total
