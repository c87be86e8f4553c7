"""The mode of a document's log topic weights under a Gaussian prior, for CTM's Laplace approximation."""

from libc.math cimport expf
from libc.stdint cimport int32_t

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
