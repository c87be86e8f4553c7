"""Turns counts into weights."""

from libc.math cimport log, log1p, sqrt

from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

CURVES = ("log", "raw", "sqrt", "binary", "bm25", "language-model")
cdef enum:
    LOG, RAW, SQRT, BINARY, BM25, LANGUAGE_MODEL

cdef enum:
    TABULATED = 64


# 1 + log(count). Below 1 the logarithm would turn negative; the count itself meets it smoothly.
cdef inline double _damped(double count) noexcept nogil:
    return 1 + log(count) if count > 1 else count


cdef double DAMPED[TABULATED]
DAMPED = [_damped(count) for count in range(TABULATED)]


cdef inline double _weight(int curve, float count, double factor, double k1,
                           double saturation) noexcept nogil:
    cdef int whole
    if curve == LOG:
        whole = <int>min(count, <float>(TABULATED - 1))
        return factor * (DAMPED[whole] if count == whole else _damped(count))
    if curve == RAW:
        return factor * count
    if curve == SQRT:
        return factor * sqrt(count)
    if curve == BM25:
        return factor * (count * (k1 + 1) / (count + saturation))
    return log1p(count * factor) if curve == LANGUAGE_MODEL else factor


def weigh(Rows counts, const float[::1] factors, int curve, double k1, double b, double mean_length,
          int norm, Py_ssize_t start, Py_ssize_t stop, float[::1] weights_out):
    """Write the weights of rows [start, stop), which may replace the counts.

    A weight is CURVES[curve] of the count times the term's factor, or for the language model
    log(1 + count * factor). Rows are then scaled by the l1 or l2 `norm`, unless that is 0.
    """
    cdef Py_ssize_t doc, entry, first, longest = 1
    cdef Row row
    cdef double weight, total, saturation = 0
    for doc in range(start, stop):
        longest = max(longest, row_of(counts, doc).size)
    cdef double[::1] weights = np.empty(longest)
    with nogil:
        for doc in range(start, stop):
            row, first, total = row_of(counts, doc), counts._indptr[doc], 0
            if curve == BM25:
                for entry in range(row.size):
                    total += row.data[entry]
                saturation, total = k1 * (1 - b + b * total / mean_length), 0
            if curve == LOG and norm == 2:  # the default has a loop with no other branch
                for entry in range(row.size):
                    weights[entry] = weight = _weight(LOG, row.data[entry], factors[row.indices[entry]], 0, 0)
                    total += weight * weight
            else:
                for entry in range(row.size):
                    weight = _weight(curve, row.data[entry], factors[row.indices[entry]], k1, saturation)
                    weights[entry] = weight
                    total += weight * weight if norm == 2 else weight
            total = 1 if norm == 0 or total == 0 else 1 / (sqrt(total) if norm == 2 else total)
            for entry in range(row.size):
                weights_out[first + entry] = <float>(weights[entry] * total)
