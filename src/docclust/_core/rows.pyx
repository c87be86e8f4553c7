"""The one matrix form that kernels read, and the plain passes over it."""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.top cimport key_of, replace_worst

import numpy as np


@cython.final
cdef class Rows:
    """Documents by terms: float32 values, int32 term ids, int64 row offsets.

    Sparse rows hold distinct term ids and no zero. They are ascending, unless `renumber` changed them.
    Dense rows all share one `terms` array, 0..n_terms-1, so every sparse kernel reads them as they are.
    """

    def __init__(self, values, terms, offsets, Py_ssize_t n_terms, bint dense=False):
        cdef const float[::1] value_view = values
        cdef const int32_t[::1] term_view = terms
        cdef const int64_t[::1] offset_view = offsets
        self.values, self.terms, self.offsets = values, terms, offsets
        self.n_rows, self.n_terms, self.dense = offset_view.shape[0] - 1, n_terms, dense
        self._values = &value_view[0] if value_view.shape[0] else NULL
        self._terms = &term_view[0] if term_view.shape[0] else NULL
        self._offsets = &offset_view[0]

    def __reduce__(self):
        return Rows, (self.values, self.terms, self.offsets, self.n_terms, self.dense)


def inspect(Rows rows, Py_ssize_t start, Py_ssize_t stop):
    """Return whether rows [start, stop) have (a NaN or infinity, a term out of range, disorder, a zero).

    The entries are read as one run, since a loop for each short row would mostly wait on its last branch.
    """
    cdef Py_ssize_t doc, entry, first = rows._offsets[start], last = rows._offsets[stop]
    cdef const float* values = rows._values
    cdef const int32_t* terms = rows._terms
    cdef uint32_t n_terms = rows.n_terms
    cdef int not_finite = 0, out_of_range = 0, zero = 0
    cdef uint32_t n_falls = 0
    with nogil:
        for entry in range(first, last):
            not_finite |= not fabsf(values[entry]) <= FLT_MAX
            zero |= values[entry] == 0
        if not rows.dense and first < last:
            out_of_range = <uint32_t>terms[first] >= n_terms
            for entry in range(first + 1, last):
                out_of_range |= <uint32_t>terms[entry] >= n_terms
                n_falls += terms[entry] <= terms[entry - 1]
            for doc in range(start + 1, stop):  # terms may fall where a row begins
                entry = rows._offsets[doc]
                if first < entry < rows._offsets[doc + 1]:
                    n_falls -= terms[entry] <= terms[entry - 1]
    return bool(not_finite), bool(out_of_range), n_falls != 0, bool(zero)


def any_entries(Rows rows):
    """Return whether each row has a value that is not 0."""
    found = np.empty(rows.n_rows, np.bool_)
    cdef unsigned char[::1] found_out = found.view(np.uint8)
    cdef Py_ssize_t doc, entry
    cdef Row row
    with nogil:
        for doc in range(rows.n_rows):
            row, entry = row_of(rows, doc), 0
            while entry < row.size and row.values[entry] == 0:
                entry += 1
            found_out[doc] = entry < row.size
    return found


def measure(Rows rows, double[::1] squares_out):
    """Write the squared length of every row."""
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(rows.n_rows):
            squares_out[doc] = squared_length(row_of(rows, doc))


def normalize(Rows rows, Py_ssize_t start, Py_ssize_t stop, float[::1] values_out):
    """Write the values of rows [start, stop) scaled to length 1. A row of zeros stays so."""
    cdef Py_ssize_t doc, entry, first
    cdef Row row
    cdef double scale
    with nogil:
        for doc in range(start, stop):
            row, first = row_of(rows, doc), rows._offsets[doc]
            scale = unit_scale(row)
            for entry in range(row.size):
                values_out[first + entry] = <float>(row.values[entry] * scale)


def copy_rows(Rows rows, const int64_t[::1] docs, const int64_t[::1] offsets,
              Py_ssize_t start, Py_ssize_t stop, float[::1] values_out, int32_t[::1] terms_out):
    """Copy rows docs[start:stop] to their new `offsets`."""
    cdef Py_ssize_t at
    cdef Row row
    with nogil:
        for at in range(start, stop):
            row = row_of(rows, docs[at])
            if row.size:
                memcpy(&values_out[offsets[at]], row.values, row.size * sizeof(float))
                memcpy(&terms_out[offsets[at]], row.terms, row.size * sizeof(int32_t))


def count_terms(Rows rows, Py_ssize_t start, Py_ssize_t stop, int64_t[::1] frequencies_out):
    """Add, for each term, the number of rows in [start, stop) where it is not zero."""
    cdef Py_ssize_t entry, step = 1 if rows.dense else stop - start  # sparse rows are read as one run
    cdef Row run
    with nogil:
        while start < stop:
            run = row_of(rows, start)
            for entry in range(rows._offsets[start + step] - rows._offsets[start]):
                frequencies_out[run.terms[entry]] += run.values[entry] != 0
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
                size += new_ids[row.terms[entry]] >= 0
            sizes_out[doc] = size


def renumber(Rows rows, const int32_t[::1] new_ids, const int64_t[::1] offsets,
             Py_ssize_t start, Py_ssize_t stop, float[::1] values_out, int32_t[::1] terms_out):
    """Write rows [start, stop) at `offsets` under their new term ids, without those that are negative."""
    cdef Py_ssize_t doc, entry, at
    cdef Row row
    cdef int32_t term
    with nogil:
        for doc in range(start, stop):
            row, at, entry = row_of(rows, doc), offsets[doc], 0
            # A dropped entry is written too, and overwritten by the next: cheaper than a branch.
            while at < offsets[doc + 1]:
                term = new_ids[row.terms[entry]]
                values_out[at], terms_out[at] = row.values[entry], term
                at += term >= 0
                entry += 1


def keep_largest(Rows rows, Py_ssize_t limit, const int64_t[::1] offsets, Py_ssize_t start, Py_ssize_t stop,
                 float[::1] values_out, int32_t[::1] terms_out):
    """Write rows [start, stop) at `offsets`, cut to their `limit` entries of largest magnitude."""
    cdef Py_ssize_t doc, entry, at
    cdef Row row
    cdef uint64_t key, least
    cdef uint64_t[::1] keys = np.empty(limit, np.uint64)
    with nogil:
        for doc in range(start, stop):
            row, at, least = row_of(rows, doc), offsets[doc], 0
            if row.size > limit:
                memset(&keys[0], 0, limit * sizeof(uint64_t))
                for entry in range(row.size):
                    key = key_of(fabsf(row.values[entry]), row.terms[entry])
                    if key > least:
                        replace_worst(&keys[0], limit, key)
                        least = keys[0]
            entry = 0
            while at < offsets[doc + 1]:
                values_out[at], terms_out[at] = row.values[entry], row.terms[entry]
                at += key_of(fabsf(row.values[entry]), row.terms[entry]) >= least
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
                if row.values[entry] != 0:
                    memcpy(&bits, &row.values[entry], 4)
                    mixed = (<uint64_t>row.terms[entry] << 32 | bits) * 0x9E3779B97F4A7C15ULL
                    mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL
                    total += mixed ^ mixed >> 32
            hashes_out[doc] = total
