"""Finds candidate neighbours in impact-ordered posting lists, and reranks candidates by their cosines."""

from libc.math cimport fabsf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine
from docclust._core.simd.top cimport id_of
from docclust._core.similarity.graph cimport EdgeBuffer, NeighborGraph, offer_edge, select_largest
from docclust._core.sparse.rows cimport Row, Rows, dot, row_of

import numpy as np


cdef enum:
    # The most levels of impact that a posting list is sorted by.
    MAX_LEVELS = 256
    # The posting list or the candidate this far ahead is prefetched.
    PREFETCH_ROWS = 8
    # The most entries of a row that are prefetched.
    PREFETCH_NNZ = 384
    # With at least this many accumulators for each posting that is read, few documents collide.
    SLOTS_PER_POSTING = 16


cdef inline void _prefetch(Row row) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(0, min(row.size + 15, <Py_ssize_t>PREFETCH_NNZ), 16):
        cpu.prefetch(row.data + at)
        cpu.prefetch(row.indices + at)


def sort_by_impact(Rows postings, Py_ssize_t start, Py_ssize_t stop, float[::1] data_out,
                   int32_t[::1] indices_out):
    """Write rows [start, stop) by falling magnitude, with a counting sort on quantised magnitudes."""
    cdef Py_ssize_t term, at, level, n_levels
    cdef int64_t positions[MAX_LEVELS + 2]
    cdef float largest
    cdef Row row
    with nogil:
        for term in range(start, stop):
            row, largest = row_of(postings, term), 1e-30
            for at in range(row.size):
                largest = max(largest, fabsf(row.data[at]))
            n_levels = min(row.size, <Py_ssize_t>MAX_LEVELS)
            memset(positions, 0, (n_levels + 2) * sizeof(int64_t))
            for at in range(row.size):
                positions[_level(row.data[at], largest, n_levels) + 1] += 1
            positions[0] = postings._indptr[term]
            for level in range(n_levels):
                positions[level + 1] += positions[level]
            for at in range(row.size):
                level = _level(row.data[at], largest, n_levels)
                data_out[positions[level]], indices_out[positions[level]] = row.data[at], row.indices[at]
                positions[level] += 1


cdef inline Py_ssize_t _level(float weight, float largest, Py_ssize_t n_levels) noexcept nogil:
    """From 0 for the largest magnitude to `n_levels` for none."""
    return <Py_ssize_t>((1 - fabsf(weight) / largest) * n_levels)


cdef inline Row _head(Rows postings, Rows rows, int64_t entry, Py_ssize_t budget) noexcept nogil:
    """The postings that an entry of a unit row may read: its share of the budget is its squared weight."""
    cdef Row head = row_of(postings, rows._indices[entry])
    cdef float weight = rows._data[entry]
    head.size = min(head.size, <Py_ssize_t>(budget * weight * weight) + 1)
    return head


def find_candidates(Rows rows, Rows postings, Py_ssize_t budget, Py_ssize_t start, Py_ssize_t stop,
                    int32_t[:, ::1] candidates_out):
    """For sparse unit rows [start, stop), write the other rows with the best partial products, or -1.

    A row reads at most about `budget` postings, from the heads of its terms' lists.
    """
    cdef Py_ssize_t query, at, slot, n_read, max_nnz = 0, n_candidates = candidates_out.shape[1]
    cdef int64_t entry, last_entry = rows._indptr[stop] - 1
    for query in range(start, stop):
        max_nnz = max(max_nnz, row_of(rows, query).size)
    # Rounding may leave a unit row a little longer than 1.
    cdef float[::1] scores = np.empty(2 * budget + max_nnz, np.float32)
    cdef int32_t[::1] docs = np.empty(2 * budget + max_nnz, np.int32)
    cdef uint64_t[::1] keys = np.empty(n_candidates, np.uint64)
    # Documents share accumulators by the low bits of their ids, so that these stay in cache at any size.
    cdef Py_ssize_t mask = (1 << int(min(rows.n_rows, SLOTS_PER_POSTING * budget)).bit_length()) - 1
    cdef float[::1] accumulators = np.zeros(mask + 1, np.float32)
    cdef Row head
    cdef float weight
    cdef uint64_t key
    with nogil:
        for query in range(start, stop):
            n_read = 0
            for entry in range(rows._indptr[query], rows._indptr[query + 1]):
                cpu.prefetch(postings._indptr + rows._indices[min(entry + 2 * PREFETCH_ROWS, last_entry)])
                _prefetch(_head(postings, rows, min(entry + PREFETCH_ROWS, last_entry), budget))
                head, weight = _head(postings, rows, entry, budget), rows._data[entry]
                for at in range(head.size):
                    accumulators[head.indices[at] & mask] += weight * head.data[at]
                memcpy(&docs[n_read], head.indices, head.size * sizeof(int32_t))
                n_read += head.size
            # A document that was read several times has its score the first time, and then 0.
            accumulators[query & mask] = 0
            for at in range(n_read):
                slot = docs[at] & mask
                scores[at], accumulators[slot] = accumulators[slot], 0
            select_largest(&scores[0], n_read, 0, 1, &keys[0], n_candidates)
            # A heap in reverse is roughly best first, which spares the graph most insertions.
            for at in range(n_candidates):
                key = keys[n_candidates - 1 - at]
                candidates_out[query - start, at] = docs[id_of(key)] if key else -1


cdef inline float _sparse_dot(const float* dense, Row row) noexcept nogil:
    cdef Py_ssize_t entry
    cdef float total = 0
    for entry in range(row.size):
        total += dense[row.indices[entry]] * row.data[entry]
    return total


def rerank(Rows rows, const int64_t[::1] queries, const int32_t[:, ::1] candidates, NeighborGraph graph):
    """Compute each query's cosine with each of its candidates but -1, and offer the pair to both its rows."""
    cdef Py_ssize_t i, at, entry, n_candidates = candidates.shape[1]
    cdef Py_ssize_t last = queries.shape[0] * n_candidates - 1
    cdef const int32_t* docs = &candidates[0, 0]
    cdef float[::1] scattered = np.zeros(rows.n_columns, np.float32)
    cdef Row query
    cdef int32_t doc
    cdef float product
    cdef EdgeBuffer buffer
    buffer.size = 0
    with nogil:
        for i in range(queries.shape[0]):
            query = row_of(rows, queries[i])
            if not rows.dense:
                for entry in range(query.size):
                    scattered[query.indices[entry]] = query.data[entry]
            for at in range(i * n_candidates, (i + 1) * n_candidates):
                doc = max(docs[min(at + 3 * PREFETCH_ROWS, last)], 0)
                cpu.prefetch(rows._indptr + doc)
                cpu.prefetch(&graph.thresholds[doc])
                _prefetch(row_of(rows, max(docs[min(at + PREFETCH_ROWS, last)], 0)))
                doc = docs[at]
                if doc < 0:
                    continue
                if rows.dense:
                    product = dot(query.data, row_of(rows, doc).data, query.size)
                else:
                    product = _sparse_dot(&scattered[0], row_of(rows, doc))
                offer_edge(graph, &buffer, queries[i], doc, clip_cosine(product))
                offer_edge(graph, &buffer, doc, queries[i], clip_cosine(product))
            if not rows.dense:
                for entry in range(query.size):
                    scattered[query.indices[entry]] = 0
        graph.flush(&buffer)
