"""Term weighting: TF-IDF, Okapi BM25 (Robertson and Zaragoza, 2009), and the query likelihood model with
Dirichlet smoothing (Zhai and Lafferty, 2001).
"""

from libc.math cimport log, log1p, sqrt

from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

CURVES = ("log", "raw", "sqrt", "binary", "bm25", "language-model")
cdef enum:
    LOG, RAW, SQRT, BINARY, BM25, LANGUAGE_MODEL

cdef enum:
    # The sublinear frequency of each whole count below this is read from a table.
    TABULATED = 64


cdef inline double _sublinear_tf(double count) noexcept nogil:
    """1 + log(count). Below a count of 1 that would turn negative, so the count itself is used there."""
    return 1 + log(count) if count > 1 else count


cdef double SUBLINEAR_TF[TABULATED]
SUBLINEAR_TF = [_sublinear_tf(count) for count in range(TABULATED)]


cdef inline double _weight(int curve, float count, double factor, double k1,
                           double saturation) noexcept nogil:
    cdef int whole
    if curve == LOG:
        whole = <int>min(count, <float>(TABULATED - 1))
        return factor * (SUBLINEAR_TF[whole] if count == whole else _sublinear_tf(count))
    if curve == RAW:
        return factor * count
    if curve == SQRT:
        return factor * sqrt(count)
    if curve == BM25:
        return factor * (count * (k1 + 1) / (count + saturation))
    if curve == LANGUAGE_MODEL:
        return log1p(count * factor)
    return factor


def weigh(Rows counts, const float[::1] factors, int curve, double k1, double b, double mean_length,
          int norm, Py_ssize_t start, Py_ssize_t stop, float[::1] weights_out):
    """Write the weights of rows [start, stop), which may replace the counts.

    A weight is CURVES[curve] of the count times the term's factor, or for the language model
    log(1 + count * factor). Rows are then scaled by the l1 or l2 `norm`, unless that is 0.
    """
    cdef Py_ssize_t doc, entry, longest = 1
    cdef Row row
    cdef double weight, total, length, scale, saturation = 0
    for doc in range(start, stop):
        longest = max(longest, row_of(counts, doc).size)
    cdef double[::1] weights = np.empty(longest)
    with nogil:
        for doc in range(start, stop):
            row = row_of(counts, doc)
            if curve == BM25:
                length = 0
                for entry in range(row.size):
                    length += row.data[entry]
                saturation = k1 * (1 - b + b * length / mean_length)
            total = 0
            if curve == LOG and norm == 2:  # the default gets a loop without the other branches
                for entry in range(row.size):
                    weight = _weight(LOG, row.data[entry], factors[row.indices[entry]], 0, 0)
                    weights[entry] = weight
                    total += weight * weight
            else:
                for entry in range(row.size):
                    weight = _weight(curve, row.data[entry], factors[row.indices[entry]], k1, saturation)
                    weights[entry] = weight
                    total += weight * weight if norm == 2 else weight
            scale = 1
            if norm != 0 and total != 0:
                scale = 1 / (sqrt(total) if norm == 2 else total)
            for entry in range(row.size):
                weights_out[counts._indptr[doc] + entry] = <float>(weights[entry] * scale)
