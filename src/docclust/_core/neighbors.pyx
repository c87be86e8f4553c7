"""Keeps each query's best matches, from tiles of products or straight from postings."""

cimport cython
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t
from libc.string cimport memcpy

from docclust._core cimport cpu
from docclust._core.pair_simd cimport dc_find_above, dc_settled
from docclust._core.products cimport Index, Posting
from docclust._core.rows cimport Row, Rows, row_of

import numpy as np


cdef inline uint64_t _key(float similarity, int32_t doc) noexcept nogil:
    """A number that is larger for a better match: more similar, or as similar and earlier. Never 0."""
    cdef uint32_t bits
    memcpy(&bits, &similarity, 4)
    bits ^= <uint32_t>(<int32_t>bits >> 31) | 0x80000000U
    return <uint64_t>bits << 32 | ~<uint32_t>doc


cdef inline float _similarity(uint64_t key) noexcept nogil:
    cdef uint32_t bits = key >> 32
    cdef float similarity
    bits ^= <uint32_t>(<int32_t>~bits >> 31) | 0x80000000U
    memcpy(&similarity, &bits, 4)
    return similarity


cdef struct Shortlist:
    # A heap with the worst key on top; 0 is a free place.
    uint64_t* keys
    Py_ssize_t room, n_offered
    # Nothing less similar can enter.
    float floor
    int32_t barred


cdef inline void _offer(Shortlist* best, float similarity, int32_t doc) noexcept nogil:
    cdef uint64_t key = _key(similarity, doc)
    cdef uint64_t* keys = best.keys
    cdef Py_ssize_t at = 0, child = 1, last = best.room - 1
    if doc == best.barred or similarity < best.floor:
        return
    best.n_offered += 1
    if last < 0 or key < keys[0]:
        return
    while child <= last:
        child += keys[min(child + 1, last)] < keys[child]
        if key < keys[child]:
            break
        keys[at] = keys[child]
        at, child = child, 2 * child + 1
    keys[at] = key
    if keys[0]:
        best.floor = _similarity(keys[0])


cdef struct Term:
    const Posting* postings
    Py_ssize_t size
    float value


@cython.final
cdef class Shortlists:
    """The best matches with a similarity of `floor` or more; query q has room for offsets[q + 1] - offsets[q].

    With `others_only`, doc q is no match for query q. Threads may work on different queries at once.
    """

    cdef const int64_t[::1] offsets
    cdef uint64_t[::1] keys
    cdef int64_t[::1] n_offered
    cdef float floor
    cdef bint others_only

    def __init__(self, const int64_t[::1] offsets, float floor, bint others_only):
        self.offsets, self.floor, self.others_only = offsets, floor, others_only
        self.keys = np.zeros(offsets[offsets.shape[0] - 1] + 1, np.uint64)
        self.n_offered = np.zeros(offsets.shape[0] - 1, np.int64)

    def counts(self):
        """The number of matches kept for each query, or of all its matches if it has no room."""
        room = np.diff(self.offsets)
        return np.where(room, np.minimum(room, self.n_offered), self.n_offered)

    cdef inline Shortlist _open(self, Py_ssize_t query) noexcept nogil:
        cdef uint64_t* keys = &self.keys[self.offsets[query]]
        cdef Py_ssize_t room = self.offsets[query + 1] - self.offsets[query]
        return Shortlist(keys, room, self.n_offered[query],
                         _similarity(keys[0]) if room and keys[0] else self.floor,
                         <int32_t>query if self.others_only else -1)

    def read_tile(self, Py_ssize_t first_query, Py_ssize_t first_doc, const float[:, ::1] tile):
        """Take in the products of a run of queries with a run of docs, later than any before."""
        cdef Py_ssize_t line, at, width = tile.shape[1]
        cdef Shortlist best
        cdef float bar, lowest_bar = nextafterf(self.floor, -INFINITY)
        with nogil:
            for line in range(tile.shape[0]):
                best, at = self._open(first_query + line), -1
                while True:
                    # Once the list is full, a tie cannot enter: it would be the later doc.
                    bar = best.floor if best.room and best.keys[0] else lowest_bar
                    at = dc_find_above(cpu.avx2, &tile[line, 0], at + 1, width, bar)
                    if at == width:
                        break
                    _offer(&best, tile[line, at], first_doc + at)
                self.n_offered[first_query + line] = best.n_offered

    def read_postings(self, Index index, Rows queries, Py_ssize_t start, Py_ssize_t stop):
        """Take in the docs that share a term with queries [start, stop), touching no others.

        The index has no frequent terms, and the floor is above 0.
        """
        cdef Py_ssize_t query, longest = 1
        for query in range(start, stop):
            longest = max(longest, row_of(queries, query).size)
        cdef unsigned char[::1] memory = np.empty(longest * sizeof(Term), np.uint8)
        cdef float[::1] scores = np.zeros(index.n_docs + 1, np.float32)
        cdef Term* terms = <Term*>&memory[0]
        cdef Shortlist best
        with nogil:
            for query in range(start, stop):
                best = self._open(query)
                _match(&best, terms, _list_terms(index, row_of(queries, query), terms), &scores[0])
                self.n_offered[query] = best.n_offered

    def write(self, const int64_t[::1] offsets, Py_ssize_t start, Py_ssize_t stop,
              float[::1] similarities_out, int32_t[::1] docs_out):
        """Write the matches of queries [start, stop), in no order, at `offsets`."""
        cdef Py_ssize_t query, place, at
        with nogil:
            for query in range(start, stop):
                at = offsets[query]
                for place in range(self.offsets[query], self.offsets[query + 1]):
                    if self.keys[place]:
                        similarities_out[at] = _similarity(self.keys[place])
                        docs_out[at] = ~<uint32_t>self.keys[place]
                        at += 1


cdef Py_ssize_t _list_terms(Index index, Row row, Term* terms_out) noexcept nogil:
    """Write the row's terms, nearly in order from the rarest to the commonest, which is last."""
    cdef Py_ssize_t entry, at
    cdef int64_t first
    cdef Term term
    for entry in range(row.size):
        first = index.starts[row.terms[entry]]
        term = Term(index.postings + first, index.starts[row.terms[entry] + 1] - first - 1, row.values[entry])
        cpu.prefetch(term.postings)
        at = entry
        # An insertion sort that gives up after 16 places, so that a long row stays linear.
        while at > max(entry - 16, 0) and terms_out[at - 1].size > term.size:
            terms_out[at] = terms_out[at - 1]
            at -= 1
        terms_out[at] = term
    return row.size


cdef void _match(Shortlist* best, const Term* terms, Py_ssize_t n_terms, float* scores) noexcept nogil:
    """Offer every doc that has one of the terms. `scores` is all zeros, before and after.

    The commonest term has most of the postings, and they are read only once.
    """
    cdef Py_ssize_t number, at
    cdef Term term
    if n_terms == 0:
        return
    for number in range(n_terms - 1):
        term = terms[number]
        for at in range(term.size):
            scores[term.postings[at].doc] += term.value * term.postings[at].value
    _collect(best, terms[n_terms - 1], True, scores)
    for number in range(n_terms - 1):
        _collect(best, terms[number], False, scores)


cdef inline void _collect(Shortlist* best, Term term, bint add, float* scores) noexcept nogil:
    """Offer and clear the scores of the term's docs, with `add` after adding the term's own part."""
    cdef Py_ssize_t at
    cdef int32_t doc
    # Slack for a score that `dc_settled` rounds up.
    cdef float score, slack = 0.99999, bar = best.floor * slack
    for at in range(term.size):
        doc = term.postings[at].doc
        score = scores[doc] + term.value * term.postings[at].value if add else scores[doc]
        scores[doc] = 0
        if score >= bar:
            _offer(best, dc_settled(score), doc)
            bar = best.floor * slack
