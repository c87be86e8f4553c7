"""Moves each document's log topic weights toward their mode under a Gaussian prior."""

from libc.math cimport expf
from libc.stdint cimport int32_t

from docclust._core.sparse.rows cimport Row, score_row

import numpy as np


def climb(const float[:, ::1] counts, const float[::1] mean, const float[:, ::1] precision,
          Py_ssize_t start, Py_ssize_t stop, float[:, ::1] logits, float[:, ::1] shares):
    """One round of coordinate ascent on lines [start, stop) of `logits`, whose softmax `shares` stays.

    With x = logits - mean, the objective is counts . log(shares) - x . precision . x / 2.
    `mean` has one entry and `precision` one line for each topic.
    """
    cdef Py_ssize_t doc, topic, lane, n_topics = mean.shape[0], width = logits.shape[1]
    cdef float[::1] offsets = np.empty(n_topics, np.float32), pull = np.empty(width, np.float32)
    cdef const int32_t[::1] topics = np.arange(n_topics, dtype=np.int32)
    cdef float length, expected, move, top, total, drift
    cdef float stiffness = np.sum(precision, dtype=np.float64)
    cdef float floor = 1e-10
    with nogil:
        for doc in range(start, stop):
            length = 0
            for topic in range(n_topics):
                length += counts[doc, topic]
                offsets[topic] = logits[doc, topic] - mean[topic]
            score_row(Row(&offsets[0], &topics[0], n_topics), &precision[0, 0], width, &pull[0])
            for topic in range(n_topics):
                expected = length * shares[doc, topic]
                # Newton's step, with the larger of the curvatures here and at the counts: it cannot run away.
                move = ((counts[doc, topic] - expected - pull[topic])
                        / (max(expected, counts[doc, topic]) + precision[topic, topic]))
                move = min(move, <float>1)
                logits[doc, topic] += move
                for lane in range(width):
                    pull[lane] += move * precision[topic, lane]
            # Adding a constant to all logits leaves the shares alone, so the prior settles it exactly.
            drift, top, total = 0, logits[doc, 0], 0
            for topic in range(n_topics):
                drift += pull[topic]
                top = max(top, logits[doc, topic])
            drift /= stiffness
            for topic in range(n_topics):
                shares[doc, topic] = expf(logits[doc, topic] - top) + floor
                total += shares[doc, topic]
                logits[doc, topic] -= drift
            total = 1 / total
            for topic in range(n_topics):
                shares[doc, topic] *= total
