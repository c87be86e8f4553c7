"""CTM's Laplace approximation: the posterior mode and covariance of a document's log topic weights."""

from libc.math cimport expf
from libc.stdint cimport int32_t, int64_t

from docclust._core.sparse.rows cimport Row, score_row

import numpy as np


def coordinate_ascent(const float[:, ::1] counts, const float[::1] mean, const float[:, ::1] precision,
                      Py_ssize_t start, Py_ssize_t stop, float[:, ::1] logits, float[:, ::1] proportions):
    """Make one pass of coordinate ascent on rows [start, stop) of `logits`.

    `proportions` holds their softmax, before and after. With x = logits - mean, the objective is
    counts . log(proportions) - x . precision . x / 2. The matrices are the buffers of `PaddedMatrix`.
    """
    cdef Py_ssize_t doc, topic, other, n_topics = mean.shape[0], width = logits.shape[1]
    cdef float[::1] deviations = np.empty(n_topics, np.float32)
    cdef float[::1] prior_gradient = np.empty(width, np.float32)  # precision . x
    cdef const int32_t[::1] topics = np.arange(n_topics, dtype=np.int32)
    cdef float length, expected, gradient, curvature, step, max_logit, total, shift
    cdef float precision_sum = np.sum(precision, dtype=np.float64)
    cdef float min_weight = 1e-10
    with nogil:
        for doc in range(start, stop):
            length = 0
            for topic in range(n_topics):
                length += counts[doc, topic]
                deviations[topic] = logits[doc, topic] - mean[topic]
            score_row(Row(&deviations[0], &topics[0], n_topics), &precision[0, 0], width,
                      &prior_gradient[0])
            for topic in range(n_topics):
                expected = length * proportions[doc, topic]
                gradient = counts[doc, topic] - expected - prior_gradient[topic]
                # The larger of the curvatures here and at the counts keeps Newton's step from diverging.
                curvature = max(expected, counts[doc, topic]) + precision[topic, topic]
                step = min(gradient / curvature, <float>1)
                logits[doc, topic] += step
                for other in range(width):
                    prior_gradient[other] += step * precision[topic, other]
            # A shift of all logits leaves the softmax alone, so the best one follows from the prior.
            shift, max_logit, total = 0, logits[doc, 0], 0
            for topic in range(n_topics):
                shift += prior_gradient[topic]
                max_logit = max(max_logit, logits[doc, topic])
            shift /= precision_sum
            for topic in range(n_topics):
                proportions[doc, topic] = expf(logits[doc, topic] - max_logit) + min_weight
                total += proportions[doc, topic]
                logits[doc, topic] -= shift
            total = 1 / total
            for topic in range(n_topics):
                proportions[doc, topic] *= total


def add_posterior_covariances(const double[:, ::1] precision, const float[:, ::1] proportions,
                              const double[::1] lengths, const int64_t[::1] docs, double[:, ::1] total):
    """Add the posterior covariance of each of `docs` to the lower triangle of `total`.

    For a document with proportions p, it is the inverse of precision + length * (diag(p) - p p^T).
    """
    cdef Py_ssize_t at, doc, row, column, n_topics = precision.shape[0]
    cdef double[:, ::1] matrix = np.empty((n_topics, n_topics))
    cdef double[::1] p = np.empty(n_topics), pivot_column = np.empty(n_topics)
    cdef double p_sum, expected
    with nogil:
        for at in range(docs.shape[0]):
            doc = docs[at]
            # In single precision p does not quite sum to 1, and a long document would magnify the error.
            p_sum = 0
            for row in range(n_topics):
                p_sum += proportions[doc, row]
            for row in range(n_topics):
                p[row] = proportions[doc, row] / p_sum
            for row in range(n_topics):
                expected = lengths[doc] * p[row]
                for column in range(row + 1):
                    matrix[row, column] = precision[row, column] - expected * p[column]
                matrix[row, row] += expected
            _sweep(&matrix[0, 0], n_topics, &pivot_column[0])
            for row in range(n_topics):
                for column in range(row + 1):
                    total[row, column] -= matrix[row, column]


cdef void _sweep(double* matrix, Py_ssize_t size, double* pivot_column) noexcept nogil:
    """Turn the lower triangle of a positive definite matrix into that of minus its inverse.

    This applies the symmetric sweep operator (Dempster, 1969) to each pivot in turn.
    """
    cdef Py_ssize_t pivot, row, column
    cdef double inverse_pivot, factor
    cdef double* entries
    for pivot in range(size):
        for row in range(size):
            pivot_column[row] = matrix[max(row, pivot) * size + min(row, pivot)]
        inverse_pivot = 1 / pivot_column[pivot]
        for row in range(size):
            entries = matrix + row * size
            factor = pivot_column[row] * inverse_pivot
            for column in range(row + 1):
                entries[column] -= factor * pivot_column[column]
        for row in range(size):
            matrix[max(row, pivot) * size + min(row, pivot)] = pivot_column[row] * inverse_pivot
        matrix[pivot * size + pivot] = -inverse_pivot
