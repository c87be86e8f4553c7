"""Keeps each query's most similar documents, from blocks of products or straight from posting lists."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_find_above, dc_find_above_own
from docclust._core.simd.top cimport id_of, key_of, offer, value_of
from docclust._core.similarity.graph cimport BUFFERED_EDGES, Edge, EdgeBuffer
from docclust._core.similarity.panels cimport PanelMultiplier
from docclust._core.similarity.products cimport InvertedIndex, Posting
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

cdef enum:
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
    """What the unclipped product of a document from `first_doc` on must exceed.

    The document can win a tie only against a later one. No product of unit rows is near 2 or -2.
    """
    cdef float threshold = heap.threshold
    if heap.capacity and heap.keys[0] and id_of(heap.keys[0]) < first_doc:
        return 2 if threshold >= 1 else min(threshold, CLIP_MARGIN)
    return -2 if threshold <= -1 else min(nextafterf(threshold, -INFINITY), CLIP_MARGIN)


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
    # Held by a `BlockSearch` while it reads or changes the heaps.
    cdef cython.pythread_type_lock lock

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

    def push_postings(self, InvertedIndex index, Rows queries, const int64_t[::1] ids):
        """Push the documents that share a term with the queries `ids`, and touch no others.

        All weights and `min_similarity` must be above 0. It is fastest if queries with the same commonest
        term follow each other.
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


@cython.final
cdef class BlockSearch:
    """Pushes the products of queries [start, stop) onto their `heaps`, while those are in the first cache.

    If `symmetric`, the documents are the queries, and the search goes only as far as document `stop`: a
    product with a query before `start` is pushed for that query too. So other threads may push for this
    block, which therefore has heaps of its own until `finish`. The result does not depend on the order.
    """

    cdef NeighborHeaps heaps, own
    cdef Py_ssize_t start, stop, n_docs, n_mirrored
    # The `_strict_threshold` of each earlier query among the current documents, which start at `first_doc`.
    cdef float[::1] thresholds
    cdef Py_ssize_t first_doc
    cdef EdgeBuffer mirrored

    def __init__(self, NeighborHeaps heaps, Py_ssize_t start, Py_ssize_t stop, bint symmetric):
        indptr = np.asarray(heaps.indptr[start:stop + 1]) - heaps.indptr[start]
        self.heaps, self.own = heaps, NeighborHeaps(indptr, heaps.min_similarity, False)
        self.start, self.stop = start, stop
        self.n_docs = stop if symmetric else PY_SSIZE_T_MAX
        self.n_mirrored = start if symmetric else 0

    def push_tile(self, const float[:, ::1] tile, Py_ssize_t first_doc):
        """Push a tile that has a row for each query."""
        cdef Py_ssize_t row
        self.thresholds = np.empty(tile.shape[1], np.float32)
        with nogil:
            self._begin(first_doc, first_doc + tile.shape[1])
            for row in range(tile.shape[0]):
                self._push_row(row, &tile[row, 0], tile.shape[1])
            self._flush()

    def push_panel(self, PanelMultiplier multiplier):
        """Push the next panel of a multiplier of these queries."""
        cdef Py_ssize_t row
        self.thresholds = np.empty(multiplier.index.panel_width, np.float32)
        with nogil:
            multiplier.advance()
            self._begin(multiplier.start, multiplier.stop)
            for row in range(multiplier.n_queries):
                self._push_row(row, multiplier.score(row), multiplier.stop - multiplier.start)
            self._flush()

    def finish(self):
        """Merge the block's own heaps into the shared ones."""
        cdef Py_ssize_t row, at
        cdef Heap own, heap
        with nogil, self.heaps.lock:
            for row in range(self.stop - self.start):
                own, heap = self.own._heap(row), self.heaps._heap(self.start + row)
                if heap.n_pushed == 0:
                    memcpy(heap.keys, own.keys, own.capacity * sizeof(uint64_t))
                else:
                    for at in range(own.capacity):
                        offer(heap.keys, heap.capacity, own.keys[at], &heap.threshold)
                self.heaps.n_pushed[self.start + row] += own.n_pushed

    cdef void _begin(self, Py_ssize_t first_doc, Py_ssize_t stop_doc) noexcept nogil:
        cdef Py_ssize_t query
        cdef Heap heap
        self.first_doc = first_doc
        with self.heaps.lock:
            for query in range(first_doc, min(stop_doc, self.n_mirrored)):
                heap = self.heaps._heap(query)
                self.thresholds[query - first_doc] = _strict_threshold(&heap, self.start)

    cdef void _push_row(self, Py_ssize_t row, const float* products, Py_ssize_t size) noexcept nogil:
        cdef Py_ssize_t at = -1, query = self.start + row, first_doc = self.first_doc
        cdef Heap heap = self.own._heap(row)
        heap.excluded = <int32_t>query if self.heaps.exclude_self else -1
        size = min(size, self.n_docs - first_doc)
        while True:
            at = dc_find_above(cpu.avx2, products, at + 1, size, _strict_threshold(&heap, first_doc + at + 1))
            if at == size:
                break
            _push(&heap, clip_cosine(products[at]), <int32_t>(first_doc + at))
        self.own.n_pushed[row] = heap.n_pushed
        at, size = -1, min(size, self.n_mirrored - first_doc)
        while True:
            at = dc_find_above_own(cpu.avx2, products, at + 1, size, &self.thresholds[0])
            if at >= size:
                return
            self.mirrored.edges[self.mirrored.size] = Edge(<int32_t>(first_doc + at), <int32_t>query,
                                                           clip_cosine(products[at]))
            self.mirrored.size += 1
            if self.mirrored.size == BUFFERED_EDGES:
                self._flush()

    cdef void _flush(self) noexcept nogil:
        cdef Py_ssize_t at
        cdef Edge edge
        cdef Heap heap
        with self.heaps.lock:
            for at in range(self.mirrored.size):
                edge = self.mirrored.edges[at]
                heap = self.heaps._heap(edge.row)
                _push(&heap, edge.similarity, edge.neighbor)
                self.heaps.n_pushed[edge.row] = heap.n_pushed
                self.thresholds[edge.row - self.first_doc] = _strict_threshold(&heap, edge.neighbor + 1)
        self.mirrored.size = 0
