"""Keeps each query's most similar documents, from tiles of products or straight from posting lists."""

cimport cython
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_find_above, dc_maximum
from docclust._core.simd.top cimport id_of, key_of, offer, value_of
from docclust._core.similarity.products cimport InvertedIndex, Posting
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

cdef enum:
    # A tile's columns are read in bands of this many rows. A band is skipped if its maximum is too small.
    BAND_HEIGHT = 16
    # The furthest that a term moves in the insertion sort of a query, which keeps the sort linear.
    MAX_INSERTION = 16

# `clip_cosine` may round a score up, so unclipped scores are compared with this fraction of a threshold.
cdef float CLIP_MARGIN = 0.99999


cdef struct Heap:
    uint64_t* keys
    Py_ssize_t capacity, n_pushed
    # Nothing less similar can enter.
    float threshold
    # The one document that may not enter, or -1.
    int32_t excluded


cdef inline void _push(Heap* heap, float similarity, int32_t doc) noexcept nogil:
    if doc == heap.excluded or similarity < heap.threshold:
        return
    heap.n_pushed += 1
    if heap.capacity:
        offer(heap.keys, heap.capacity, key_of(similarity, doc), &heap.threshold)


cdef inline float _strict_threshold(Heap* heap, Py_ssize_t first_doc) noexcept nogil:
    """What a document from `first_doc` on must exceed. It can win a tie only against a later one."""
    if heap.capacity and heap.keys[0] and id_of(heap.keys[0]) < first_doc:
        return heap.threshold
    return nextafterf(heap.threshold, -INFINITY)


cdef struct QueryTerm:
    const Posting* postings
    Py_ssize_t n_postings
    float weight


cdef inline QueryTerm _query_term(InvertedIndex index, Row row, Py_ssize_t entry) noexcept nogil:
    cdef const int64_t* indptr = &index.indptr[row.indices[entry]]
    return QueryTerm(index.postings + indptr[0], indptr[1] - indptr[0] - 1, row.data[entry])


def commonest_terms(InvertedIndex index, Rows queries):
    """Return the term of each query that has the most postings, the last on a tie."""
    result = np.zeros(queries.n_rows, np.int32)
    cdef int32_t[::1] commonest = result
    cdef Py_ssize_t query, entry
    cdef int64_t n_postings, largest_key
    cdef Row row
    with nogil:
        for query in range(queries.n_rows):
            row, largest_key = row_of(queries, query), 0
            for entry in range(row.size):
                n_postings = _query_term(index, row, entry).n_postings
                largest_key = max(largest_key, n_postings << 32 | row.indices[entry])
            commonest[query] = <int32_t>largest_key
    return result


cdef struct Accumulator:
    # A document's product with the query so far, and its weight for the query's commonest term.
    float score, commonest_weight


@cython.final
cdef class _TermAtATime:
    """Term-at-a-time query evaluation (Turtle and Flood, 1995). Between queries, every score is 0.

    Most of a query's postings belong to its commonest term, so that list is not traversed. Its weights are
    scattered into the accumulators, where they serve all following queries with the same commonest term. A
    document that has only this term is found by a vector scan of the weights.
    """

    cdef InvertedIndex index
    cdef QueryTerm* terms
    cdef Accumulator* accumulators
    cdef QueryTerm commonest
    cdef float[::1] commonest_weights
    # The weights that this query has removed from the accumulators, so that no document is pushed twice.
    cdef Posting* removed
    cdef Py_ssize_t n_removed
    cdef object buffers

    def __init__(self, InvertedIndex index, Py_ssize_t max_terms):
        cdef unsigned char[::1] terms = np.empty(max_terms * sizeof(QueryTerm), np.uint8)
        cdef int64_t[::1] accumulators = np.zeros(index.n_docs + 1, np.int64)
        cdef int64_t[::1] removed = np.empty(index.n_docs + 1, np.int64)
        self.index, self.buffers = index, (terms, accumulators, removed)
        self.terms = <QueryTerm*>&terms[0]
        self.accumulators = <Accumulator*>&accumulators[0]
        self.removed = <Posting*>&removed[0]
        self.commonest_weights = np.empty(index.n_docs + 1, np.float32)

    cdef void search(self, Row row, Heap* heap) noexcept nogil:
        cdef Py_ssize_t rank, at
        cdef Accumulator* accumulators = self.accumulators
        cdef QueryTerm term
        if row.size == 0:
            return
        self._sort_terms(row)
        self._scatter(self.terms[row.size - 1])
        for rank in range(row.size - 2):
            term = self.terms[rank]
            for at in range(term.n_postings):
                accumulators[term.postings[at].doc].score += term.weight * term.postings[at].weight
        if row.size > 1:  # the second commonest term is added and collected in one pass
            self._collect(self.terms[row.size - 2], True, heap)
        for rank in range(row.size - 2):
            self._collect(self.terms[rank], False, heap)
        self._collect_commonest(heap)
        for at in range(self.n_removed):
            accumulators[self.removed[at].doc].commonest_weight = self.removed[at].weight
        self.n_removed = 0

    cdef inline void _sort_terms(self, Row row) noexcept nogil:
        """List the terms from the rarest to the commonest. For a long row the order is only rough."""
        cdef Py_ssize_t entry, at
        cdef QueryTerm term
        for entry in range(row.size):
            term, at = _query_term(self.index, row, entry), entry
            cpu.prefetch(term.postings)
            while at > max(entry - MAX_INSERTION, 0) and self.terms[at - 1].n_postings > term.n_postings:
                self.terms[at] = self.terms[at - 1]
                at -= 1
            self.terms[at] = term

    cdef inline void _scatter(self, QueryTerm term) noexcept nogil:
        cdef Py_ssize_t at
        if term.postings != self.commonest.postings:
            for at in range(self.commonest.n_postings):
                self.accumulators[self.commonest.postings[at].doc].commonest_weight = 0
            for at in range(term.n_postings):
                self.commonest_weights[at] = term.postings[at].weight
                self.accumulators[term.postings[at].doc].commonest_weight = term.postings[at].weight
        self.commonest = term

    cdef inline void _collect(self, QueryTerm term, bint add, Heap* heap) noexcept nogil:
        """Push and clear the scores of the term's documents. With `add`, they still lack the term's part."""
        cdef Py_ssize_t at
        cdef int32_t doc
        cdef Accumulator* accumulators = self.accumulators
        cdef float score, query_weight = self.commonest.weight, threshold = heap.threshold * CLIP_MARGIN
        for at in range(term.n_postings):
            doc = term.postings[at].doc
            score = accumulators[doc].score + query_weight * accumulators[doc].commonest_weight
            if add:
                score += term.weight * term.postings[at].weight
            accumulators[doc].score = 0
            if score >= threshold:
                _push(heap, clip_cosine(score), doc)
                threshold = heap.threshold * CLIP_MARGIN
                self.removed[self.n_removed] = Posting(doc, accumulators[doc].commonest_weight)
                self.n_removed += accumulators[doc].commonest_weight != 0
                accumulators[doc].commonest_weight = 0

    cdef inline void _collect_commonest(self, Heap* heap) noexcept nogil:
        """Push the documents that have only this term. Any that fell short with more terms does so again."""
        cdef Py_ssize_t at = -1
        cdef QueryTerm term = self.commonest
        cdef int32_t doc
        cdef float min_weight
        while True:
            min_weight = heap.threshold * CLIP_MARGIN / term.weight
            at = dc_find_above(cpu.avx2, &self.commonest_weights[0], at + 1, term.n_postings, min_weight)
            if at == term.n_postings:
                return
            doc = term.postings[at].doc
            _push(heap, clip_cosine(term.weight * self.accumulators[doc].commonest_weight), doc)


@cython.final
cdef class NeighborHeaps:
    """For each query q, a heap of its indptr[q + 1] - indptr[q] best matches that reach `min_similarity`.

    With `exclude_self`, document q is no match for query q. Threads may work on different queries at once.
    """

    cdef const int64_t[::1] indptr
    cdef uint64_t[::1] keys
    cdef int64_t[::1] n_pushed
    cdef float min_similarity
    cdef bint exclude_self

    def __init__(self, const int64_t[::1] indptr, float min_similarity, bint exclude_self):
        self.indptr, self.min_similarity, self.exclude_self = indptr, min_similarity, exclude_self
        self.keys = np.zeros(indptr[indptr.shape[0] - 1] + 1, np.uint64)
        self.n_pushed = np.zeros(indptr.shape[0] - 1, np.int64)

    def counts(self):
        """Return the number of matches that each heap holds. One of capacity 0 counts all its matches."""
        capacities = np.diff(self.indptr)
        return np.where(capacities, np.minimum(capacities, self.n_pushed), self.n_pushed)

    cdef inline Heap _heap(self, Py_ssize_t query) noexcept nogil:
        """The caller stores `n_pushed` back when it is done."""
        cdef uint64_t* keys = &self.keys[self.indptr[query]]
        cdef Py_ssize_t capacity = self.indptr[query + 1] - self.indptr[query]
        cdef float threshold = value_of(keys[0]) if capacity and keys[0] else self.min_similarity
        return Heap(keys, capacity, self.n_pushed[query], threshold, query if self.exclude_self else -1)

    def push_rows(self, const float[:, ::1] tile, Py_ssize_t first_query, Py_ssize_t first_doc,
                  Py_ssize_t stop):
        """Push a tile that has a row for each query, as far as document `stop`."""
        cdef Py_ssize_t i, j, width = min(tile.shape[1], stop - first_doc)
        cdef Heap heap
        cdef float threshold
        with nogil:
            for i in range(tile.shape[0]):
                heap, j = self._heap(first_query + i), -1
                while True:
                    threshold = _strict_threshold(&heap, first_doc + j + 1)
                    j = dc_find_above(cpu.avx2, &tile[i, 0], j + 1, width, threshold)
                    if j == width:
                        break
                    _push(&heap, tile[i, j], first_doc + j)
                self.n_pushed[first_query + i] = heap.n_pushed

    def push_columns(self, const float[:, ::1] tile, Py_ssize_t first_doc, Py_ssize_t first_query,
                     Py_ssize_t start, Py_ssize_t stop):
        """Push a tile that has a column for each query, for queries [start, stop)."""
        cdef Py_ssize_t i, j, top = 0, bottom, width = stop - start, left = start - first_query
        cdef float[:, ::1] scratch = np.empty((2, width), np.float32)
        cdef float* thresholds = &scratch[0, 0]
        cdef float* maxima = &scratch[1, 0]
        cdef Heap heap
        with nogil:
            for j in range(width):
                heap = self._heap(start + j)
                thresholds[j] = _strict_threshold(&heap, first_doc)
            while top < tile.shape[0]:
                bottom = min(top + BAND_HEIGHT, tile.shape[0])
                memcpy(maxima, thresholds, width * sizeof(float))
                for i in range(top, bottom):
                    dc_maximum(cpu.avx2, &tile[i, left], width, maxima)
                for j in range(width):
                    if maxima[j] > thresholds[j]:
                        heap = self._heap(start + j)
                        for i in range(top, bottom):
                            _push(&heap, tile[i, left + j], first_doc + i)
                        self.n_pushed[start + j] = heap.n_pushed
                        thresholds[j] = _strict_threshold(&heap, first_doc + bottom)
                top = bottom

    def push_postings(self, InvertedIndex index, Rows queries, const int64_t[::1] ids):
        """Push the documents that share a term with the queries `ids`, and touch no others.

        All weights and `min_similarity` must be above 0, and the index has no frequent terms. It is fastest
        if queries with the same commonest term follow each other.
        """
        cdef Py_ssize_t at, max_terms = 1
        for at in range(ids.shape[0]):
            max_terms = max(max_terms, row_of(queries, ids[at]).size)
        cdef _TermAtATime searcher = _TermAtATime(index, max_terms)
        cdef Heap heap
        with nogil:
            for at in range(ids.shape[0]):
                heap = self._heap(ids[at])
                searcher.search(row_of(queries, ids[at]), &heap)
                self.n_pushed[ids[at]] = heap.n_pushed

    def write(self, Py_ssize_t start, Py_ssize_t stop, const int64_t[::1] indptr, float[::1] data_out,
              int32_t[::1] indices_out):
        """Write the matches of queries [start, stop) as rows of a CSR matrix, unsorted."""
        cdef Py_ssize_t query, at, entry
        with nogil:
            for query in range(start, stop):
                entry = indptr[query]
                for at in range(self.indptr[query], self.indptr[query + 1]):
                    if self.keys[at]:
                        data_out[entry], indices_out[entry] = value_of(self.keys[at]), id_of(self.keys[at])
                        entry += 1
