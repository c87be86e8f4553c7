"""Shares each word among the topics, for the models in which a document mixes several.

Word w of document d came from topic k in proportion to own[d, k] * other[w, k] * scale[k]. That is
symmetric in d and w, so one kernel updates the documents from the matrix and the terms from its
transpose. Each row writes only its own line, so any split of the rows gives the same bytes.

Padding lanes have a scale of 0. Every other lane of `own` and `other` is above 0.
"""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef extern from "topic_simd.h" nogil:
    ctypedef struct dc_exclusion:
        float* weights
        float* own_loss
        float* own_floor
        float* other_loss
        float* other_floor
    void dc_dots(bint avx2, const int32_t* terms, Py_ssize_t size, const float* table, Py_ssize_t width,
                 const float* weights, float* dots)
    void dc_exclude(bint avx2, const int32_t* terms, Py_ssize_t size, const float* table, Py_ssize_t width,
                    const int32_t* upcoming, const dc_exclusion* rule, const float* removed, float* joint,
                    float* totals)
    float dc_larger(float a, float b)
    float dc_total(const float* sums)

cdef enum:
    # A row is read in chunks whose lines stay in the first-level cache between the loops that use them.
    CHUNK_FLOATS = 3072
    MAX_CHUNK = 64
    N_VECTORS = 8


@cython.final
cdef class _Sharer:
    """One call's view of the other side's table, with the room to work on one row at a time."""

    cdef object room
    cdef Rows rows
    cdef const float* other
    cdef const float* scale
    cdef const float* baselines
    cdef Py_ssize_t width, chunk
    cdef bint collapsed, exclude_other
    cdef dc_exclusion rule
    cdef float* counts  # the result of `share`
    cdef float* partial
    cdef float* spare
    cdef float* joint
    cdef int32_t[MAX_CHUNK] in_order

    def __init__(self, Rows rows, const float[:, ::1] other, const float[::1] scale,
                 const float[::1] baselines=None):
        cdef Py_ssize_t at, width = other.shape[1]
        self.rows, self.other, self.scale, self.width = rows, &other[0, 0], &scale[0], width
        if baselines is not None:
            self.baselines = &baselines[0]
        self.chunk = min(max(CHUNK_FLOATS // width & ~3, 4), MAX_CHUNK)
        self.room = np.zeros((N_VECTORS + self.chunk) * width + 8, np.float32)
        cdef float[::1] room = self.room
        cdef float* first = &room[0] + (-<size_t>&room[0] & 31) // sizeof(float)
        self.rule = dc_exclusion(first, first + width, first + 2 * width, first + 3 * width,
                                 first + 4 * width)
        self.counts, self.partial, self.spare = first + 5 * width, first + 6 * width, first + 7 * width
        self.joint = first + N_VECTORS * width
        for at in range(MAX_CHUNK):
            self.in_order[at] = at

    cdef void collapse(self, const float[::1] own_prior, const float[::1] other_prior) noexcept:
        """Leave each word out of its own row's counts, and out of the other side's if that has a prior."""
        cdef Py_ssize_t lane
        self.collapsed, self.exclude_other = True, other_prior is not None
        for lane in range(self.width):
            self.rule.own_floor[lane] = own_prior[lane] * self.scale[lane]
            self.rule.other_floor[lane] = other_prior[lane] if self.exclude_other else 0

    cdef void share(self, Py_ssize_t index, const float* own, float* evidence_out) noexcept nogil:
        """Set `counts` to the row's expected words by topic; write each entry's total over the topics."""
        cdef Row row = row_of(self.rows, index)
        cdef int64_t first = self.rows._indptr[index]
        cdef Py_ssize_t lane, entry, size, whole, done = 0, width = self.width
        cdef float* weights = self.rule.weights
        cdef float* counts = self.counts
        cdef float* sums
        cdef const float* values
        cdef const int32_t* terms
        cdef int32_t[MAX_CHUNK] padded
        cdef float[MAX_CHUNK] totals, factors
        for lane in range(width):
            weights[lane] = own[lane] * self.scale[lane]
        if self.collapsed:
            self.set_losses()
        if row.size == 0:
            memset(counts, 0, width * sizeof(float))
        while done < row.size:
            size = min(self.chunk, row.size - done)
            whole, values, terms = (size + 3) & ~3, row.data + done, row.indices + done
            # The vector loops read on to a multiple of 4, into the next row if there is one.
            if self.entries_from(terms) < whole:
                for entry in range(whole):
                    padded[entry] = terms[min(entry, size - 1)]
                terms = padded
            dc_dots(cpu.avx2, terms, whole, self.other, width, weights, totals)
            if self.collapsed:
                # What is left out is one word, or the whole entry if that is less.
                for entry in range(size):
                    factors[entry] = min(values[entry], <float>1) / totals[entry]
                for entry in range(size, whole):
                    factors[entry] = 0
                dc_exclude(cpu.avx2, terms, whole, self.other, width,
                           terms + size if self.entries_from(row.indices + done) >= size + whole else terms,
                           &self.rule, factors, self.joint, totals)
            elif self.baselines:
                for entry in range(size):
                    totals[entry] += self.baselines[first + done + entry]
            for entry in range(size):
                factors[entry] = values[entry] / totals[entry]
            if evidence_out:
                for entry in range(size):
                    evidence_out[done + entry] = totals[entry]
            sums = self.partial if done else counts
            if self.collapsed:
                score_row(Row(&factors[0], &self.in_order[0], size), self.joint, width, sums)
            else:
                score_row(Row(&factors[0], terms, size), self.other, width, sums)
            if done:
                for lane in range(width):
                    counts[lane] += self.partial[lane]
            done += size
        if not self.collapsed:
            for lane in range(width):
                counts[lane] *= weights[lane]

    cdef inline void set_losses(self) noexcept nogil:
        # A word's share is q = weights * other / total; own - q and other - q are both linear in `other`.
        cdef Py_ssize_t lane
        for lane in range(self.width):
            self.rule.own_loss[lane] = self.rule.weights[lane] * self.scale[lane]
        if self.exclude_other:
            self.rule.other_loss = self.rule.weights

    cdef inline int64_t entries_from(self, const int32_t* term) noexcept nogil:
        return self.rows._indices + self.rows._indptr[self.rows.n_rows] - term


cdef inline float total_of(const float* line, Py_ssize_t width) noexcept nogil:
    cdef float[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t vector, lane
    for vector in range(width // 8):
        for lane in range(8):
            sums[lane] += line[8 * vector + lane]
    return dc_total(sums)


cdef inline void normalize(float* line, Py_ssize_t width) noexcept nogil:
    cdef float factor = 1 / total_of(line, width)
    cdef Py_ssize_t lane
    for lane in range(width):
        line[lane] *= factor


def step(Rows rows, const float[:, ::1] other, const float[::1] scale, const float[:, ::1] priors,
         const float[:, ::1] floors, const float[::1] baselines, float momentum, bint unit,
         Py_ssize_t start, Py_ssize_t stop, float[:, ::1] own, float[:, ::1] counts, float[::1] evidence_out):
    """Update lines [start, stop) of `counts` and `own`, and return the total of each lane of the latter.

    `counts` becomes the expected words by topic. `own` becomes those, carried on by `momentum` times
    their change, plus `priors` (one line for all rows, or one each); with `unit`, scaled to a sum of 1.

    With `floors`, the priors of (own, other), this is collapsed variational Bayes: each word is left out
    of both tables before it is shared. Otherwise it is EM, and `baselines`, if given, is the weight of
    each entry under a topic that is not in the tables. `evidence_out`, if given, gets the total weight of
    each entry, from that of row `start`.
    """
    cdef _Sharer sharer = _Sharer(rows, other, scale, baselines)
    cdef Py_ssize_t index, lane, width = other.shape[1]
    cdef double[::1] totals = np.zeros(width)
    cdef float* evidence = NULL if evidence_out is None else &evidence_out[0]
    cdef float* fresh = sharer.counts
    cdef float* line
    cdef float* last
    cdef const float* prior
    # Momentum never takes a count below this share of itself, so it stays positive.
    cdef float least = 0.3
    if floors is not None:
        sharer.collapse(floors[0], floors[1])
    with nogil:
        for index in range(start, stop):
            line, last = &own[index, 0], &counts[index, 0]
            prior = &priors[index if priors.shape[0] > 1 else 0, 0]
            sharer.share(index, line, evidence)
            if evidence:
                evidence += row_of(rows, index).size
            for lane in range(width):
                line[lane] = prior[lane] + dc_larger(fresh[lane] + momentum * (fresh[lane] - last[lane]),
                                                     least * fresh[lane])
            for lane in range(width):
                last[lane] = fresh[lane]
            if unit:
                normalize(line, width)
            for lane in range(width):
                totals[lane] += line[lane]
    return totals.base


def fold_in(Rows rows, const float[:, ::1] topics, const float[::1] scale, const float[::1] prior,
            const float[::1] baselines, bint collapsed, int max_steps, float tolerance,
            Py_ssize_t start, Py_ssize_t stop, float[:, ::1] shares_out):
    """Write the topic shares of rows [start, stop) under fixed `topics`: counts plus `prior`, summing to 1.

    A row stops once a step moves less than `tolerance` of it. The other arguments are those of `step`.
    """
    cdef _Sharer sharer = _Sharer(rows, topics, scale, baselines)
    cdef Py_ssize_t doc, lane, width = topics.shape[1]
    cdef float* fresh = sharer.counts
    cdef float* line
    cdef int _step
    if collapsed:
        sharer.collapse(prior, None)
    with nogil:
        for doc in range(start, stop):
            line = &shares_out[doc, 0]
            for lane in range(width):
                line[lane] = prior[lane]
            if not collapsed:
                normalize(line, width)
            for _step in range(max_steps):
                sharer.share(doc, line, NULL)
                for lane in range(width):
                    fresh[lane] += prior[lane]
                if not collapsed:
                    normalize(fresh, width)
                for lane in range(width):
                    sharer.spare[lane] = fabsf(fresh[lane] - line[lane])
                    line[lane] = fresh[lane]
                if total_of(sharer.spare, width) <= tolerance * total_of(line, width):
                    break
            normalize(line, width)


def word_probabilities(Rows rows, const float[:, ::1] topics, const float[::1] scale,
                       const float[:, ::1] shares, Py_ssize_t start, Py_ssize_t stop, float[::1] values_out):
    """Write the probability of each entry of rows [start, stop) under its row's `shares`."""
    cdef _Sharer sharer = _Sharer(rows, topics, scale)
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(start, stop):
            sharer.share(doc, &shares[doc, 0], &values_out[rows._indptr[doc]])
