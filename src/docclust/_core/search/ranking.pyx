"""Top-k retrieval by term-at-a-time evaluation, with an accumulator for every document.

See Turtle and Flood, "Query evaluation: strategies and optimizations" (1995). No value may be negative.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memset

from docclust._core.sparse.rows cimport Row, Rows, row_of
from docclust._core.simd.top cimport id_of, key_of, offer, sort_best_first, value_of

import numpy as np


cdef enum:
    # A scan tests this many scores at a time against the heap's threshold, which compilers vectorise.
    SCAN_BLOCK = 64
    # Revisiting one posting's accumulator costs about as much as scanning this many accumulators.
    REVISIT_COST = 5
    # The loop over a posting list is unrolled this many times, since its counter costs as much as its body.
    UNROLL = 4


cdef struct TopK:
    uint64_t* keys  # a min-heap of (score, document), as in top.pxd
    Py_ssize_t k
    float threshold  # no lower score can enter


cdef inline void _push(TopK* heap, float score, int32_t doc) noexcept nogil:
    offer(heap.keys, heap.k, key_of(score, doc), &heap.threshold)


@cython.final
cdef class ScoreAccumulator:
    """Runs queries against `postings`, a matrix of terms by documents, on one thread at a time.

    A document's accumulator receives its dot product with the query. If that is not 0, the document is a
    hit, and scores the product plus its bias times the query's length, which is the sum of the query's
    values. Between queries, every accumulator is 0.
    """

    cdef Rows postings
    cdef const float[::1] biases
    cdef float[::1] accumulators

    def __init__(self, Rows postings, const float[::1] biases):
        if postings.dense or biases.shape[0] != postings.n_columns:
            raise ValueError(f"There are {biases.shape[0]} biases for {postings.n_columns} sparse columns.")
        self.postings = postings
        self.biases = biases
        self.accumulators = np.zeros(postings.n_columns, np.float32)

    def top_k(self, Rows queries, const int32_t[::1] term_ids, Py_ssize_t start, Py_ssize_t stop,
              float[:, ::1] scores_out, int32_t[:, ::1] docs_out, *, bint sort):
        """Write the hits of queries [start, stop) from row 0 on; best first, if `sort`.

        k is the width of the outputs. Column j of the queries is row term_ids[j] of the postings, or an
        unknown term if that is -1. The lower document wins a tie. Rows are padded with -infinity and -1.
        """
        cdef uint64_t[::1] keys = np.zeros(scores_out.shape[1], np.uint64)
        cdef TopK heap = TopK(&keys[0], keys.shape[0], -INFINITY)
        cdef Py_ssize_t row, rank
        with nogil:
            for row in range(stop - start):
                self._evaluate(row_of(queries, start + row), term_ids, &heap)
                if sort:
                    sort_best_first(heap.keys, heap.k)
                for rank in range(heap.k):
                    scores_out[row, rank] = value_of(keys[rank]) if keys[rank] else -INFINITY
                    docs_out[row, rank] = id_of(keys[rank])
                    keys[rank] = 0
                heap.threshold = -INFINITY

    cdef void _evaluate(self, Row query, const int32_t[::1] term_ids, TopK* heap) noexcept nogil:
        """Push the query's hits onto the heap."""
        cdef Py_ssize_t i, n_postings = 0
        cdef float query_length = 0
        cdef int32_t term
        cdef Row posting_list
        for i in range(query.size):
            term = term_ids[query.indices[i]]
            if term >= 0:
                posting_list = row_of(self.postings, term)
                _accumulate(posting_list, query.data[i], &self.accumulators[0])
                n_postings += posting_list.size
                query_length += query.data[i]
        if REVISIT_COST * n_postings > self.accumulators.shape[0]:
            self._collect_all(query_length, heap)
            return
        for i in range(query.size):
            term = term_ids[query.indices[i]]
            if term >= 0:
                self._collect(row_of(self.postings, term), query_length, heap)

    cdef void _collect(self, Row posting_list, float query_length, TopK* heap) noexcept nogil:
        """Push the documents of one posting list, and reset their accumulators."""
        cdef float* accumulators = &self.accumulators[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t i
        cdef int32_t doc
        cdef float product, score
        for i in range(posting_list.size):
            doc = posting_list.indices[i]
            product = accumulators[doc]
            accumulators[doc] = 0
            score = product + query_length * biases[doc]
            if score >= heap.threshold and product > 0:
                _push(heap, score, doc)

    cdef void _collect_all(self, float query_length, TopK* heap) noexcept nogil:
        """Push every hit, by a scan of all the accumulators, and reset them."""
        cdef float* accumulators = &self.accumulators[0]
        cdef const float* biases = &self.biases[0]
        cdef Py_ssize_t doc, first = 0, n_docs = self.accumulators.shape[0]
        cdef float score
        cdef bint is_partial
        while first < n_docs:
            is_partial = first + SCAN_BLOCK > n_docs
            if is_partial or _n_above(accumulators + first, biases + first, query_length, heap.threshold):
                for doc in range(first, min(first + SCAN_BLOCK, n_docs)):
                    score = accumulators[doc] + query_length * biases[doc]
                    # Documents come in ascending order, so one that ties with the threshold has lost.
                    if score > heap.threshold and accumulators[doc] > 0:
                        _push(heap, score, <int32_t>doc)
            first += SCAN_BLOCK
        memset(accumulators, 0, n_docs * sizeof(float))


cdef inline void _accumulate(Row posting_list, float query_weight, float* accumulators) noexcept nogil:
    cdef Py_ssize_t i, _block, first = 0
    for _block in range(posting_list.size // UNROLL):
        for i in range(UNROLL):
            accumulators[posting_list.indices[first + i]] += query_weight * posting_list.data[first + i]
        first += UNROLL
    for i in range(first, posting_list.size):
        accumulators[posting_list.indices[i]] += query_weight * posting_list.data[i]


cdef inline int _n_above(const float* accumulators, const float* biases, float query_length,
                         float threshold) noexcept nogil:
    """The number of scores above the threshold in one block."""
    cdef Py_ssize_t i
    cdef int count = 0
    for i in range(SCAN_BLOCK):
        count += accumulators[i] + query_length * biases[i] > threshold
    return count
