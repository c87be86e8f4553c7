"""Keeps each query's best matches, from tiles of products or straight from postings."""

cimport cython
from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_find_above, dc_raise, dc_settled
from docclust._core.similarity.products cimport Index, Posting
from docclust._core.sparse.rows cimport Row, Rows, row_of
from docclust._core.simd.top cimport id_of, key_of, offer, value_of

import numpy as np

cdef enum:
    # Lines whose largest value in each column is looked at before any of them is.
    BAND = 16


cdef struct Shortlist:
    uint64_t* keys
    Py_ssize_t room, n_offered
    # Nothing less similar can enter.
    float floor
    int32_t barred


cdef inline void _offer(Shortlist* best, float similarity, int32_t doc) noexcept nogil:
    if doc == best.barred or similarity < best.floor:
        return
    best.n_offered += 1
    if best.room:
        offer(best.keys, best.room, key_of(similarity, doc), &best.floor)


cdef inline float _bar(Shortlist* best, Py_ssize_t first_doc) noexcept nogil:
    """What a doc from `first_doc` on must exceed. It can win a tie only against a later one."""
    if best.room and best.keys[0] and id_of(best.keys[0]) < first_doc:
        return best.floor
    return nextafterf(best.floor, -INFINITY)


cdef struct Term:
    const Posting* postings
    Py_ssize_t size
    float value


cdef inline Term _term(Index index, Row row, Py_ssize_t entry) noexcept nogil:
    cdef const int64_t* start = &index.starts[row.indices[entry]]
    return Term(index.postings + start[0], start[1] - start[0] - 1, row.data[entry])


def commonest_terms(Index index, Rows queries):
    """Return the term of each query that has the most postings, the last on a tie."""
    result = np.zeros(queries.n_rows, np.int32)
    cdef int32_t[::1] commonest = result
    cdef Py_ssize_t query, entry
    cdef int64_t most
    cdef Row row
    with nogil:
        for query in range(queries.n_rows):
            row, most = row_of(queries, query), 0
            for entry in range(row.size):
                most = max(most, <int64_t>_term(index, row, entry).size << 32 | row.indices[entry])
            commonest[query] = <int32_t>most
    return result


cdef struct Cell:
    # The doc's product with the query so far, and its weight for the term that is spread out.
    float score, weight


# Scores may yet be rounded up by `dc_settled`, so they are held against a floor that is a little lower.
cdef float SLACK = 0.99999


@cython.final
cdef class _Matcher:
    """Offers a query its matches. Between queries, every score is 0.

    A query's commonest term has most of its postings, so these are not walked. The term is spread out by doc,
    where the docs found through other terms look it up. A doc that has only this term is found by its weight.
    """

    cdef Index index
    cdef Term* terms
    cdef Cell* cells
    cdef Term spread
    # The weights of `spread`, in the order of its postings.
    cdef float[::1] weights
    # The weights taken out of `cells` for this query, so that no doc is offered twice.
    cdef Posting* taken
    cdef Py_ssize_t n_taken
    cdef object _memory

    def __init__(self, Index index, Py_ssize_t longest):
        cdef unsigned char[::1] terms = np.empty(longest * sizeof(Term), np.uint8)
        cdef int64_t[::1] cells = np.zeros(index.n_docs + 1, np.int64)
        cdef int64_t[::1] taken = np.empty(index.n_docs + 1, np.int64)
        self.index, self._memory = index, (terms, cells, taken)
        self.terms, self.cells, self.taken = <Term*>&terms[0], <Cell*>&cells[0], <Posting*>&taken[0]
        self.weights = np.empty(index.n_docs + 1, np.float32)

    cdef void match(self, Row row, Shortlist* best) noexcept nogil:
        cdef Py_ssize_t number, at
        cdef Cell* cells = self.cells
        cdef Term term
        if row.size == 0:
            return
        self._list_terms(row)
        self._spread_out(self.terms[row.size - 1])
        for number in range(row.size - 2):
            term = self.terms[number]
            for at in range(term.size):
                cells[term.postings[at].doc].score += term.value * term.postings[at].value
        if row.size > 1:  # the second commonest is added and collected in one walk
            self._collect(self.terms[row.size - 2], True, best)
        for number in range(row.size - 2):
            self._collect(self.terms[number], False, best)
        self._collect_spread(best)
        for at in range(self.n_taken):
            cells[self.taken[at].doc].weight = self.taken[at].value
        self.n_taken = 0

    cdef inline void _list_terms(self, Row row) noexcept nogil:
        """List the terms from the rarest to the commonest; a long row's only roughly, to stay linear."""
        cdef Py_ssize_t entry, at
        cdef Term term
        for entry in range(row.size):
            term, at = _term(self.index, row, entry), entry
            cpu.prefetch(term.postings)
            while at > max(entry - 16, 0) and self.terms[at - 1].size > term.size:
                self.terms[at] = self.terms[at - 1]
                at -= 1
            self.terms[at] = term

    cdef inline void _spread_out(self, Term term) noexcept nogil:
        cdef Py_ssize_t at
        if term.postings != self.spread.postings:
            for at in range(self.spread.size):
                self.cells[self.spread.postings[at].doc].weight = 0
            for at in range(term.size):
                self.cells[term.postings[at].doc].weight = self.weights[at] = term.postings[at].value
        self.spread = term

    cdef inline void _collect(self, Term term, bint add, Shortlist* best) noexcept nogil:
        """Offer and clear the scores of the term's docs; with `add`, its own part is not in them yet."""
        cdef Py_ssize_t at
        cdef int32_t doc
        cdef Cell* cells = self.cells
        cdef float score, spread_value = self.spread.value, bar = best.floor * SLACK
        for at in range(term.size):
            doc = term.postings[at].doc
            score = cells[doc].score + spread_value * cells[doc].weight
            if add:
                score += term.value * term.postings[at].value
            cells[doc].score = 0
            if score >= bar:
                _offer(best, dc_settled(score), doc)
                bar = best.floor * SLACK
                self.taken[self.n_taken] = Posting(doc, cells[doc].weight)
                self.n_taken += cells[doc].weight != 0
                cells[doc].weight = 0

    cdef inline void _collect_spread(self, Shortlist* best) noexcept nogil:
        """A doc that fell short with its other terms falls short here too."""
        cdef Py_ssize_t at = -1
        cdef Term term = self.spread
        cdef int32_t doc
        while True:
            at = dc_find_above(cpu.avx2, &self.weights[0], at + 1, term.size, best.floor * SLACK / term.value)
            if at == term.size:
                return
            doc = term.postings[at].doc
            _offer(best, dc_settled(term.value * self.cells[doc].weight), doc)


@cython.final
cdef class Shortlists:
    """The best matches that reach `floor`, of which query q has room for offsets[q + 1] - offsets[q].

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
                         value_of(keys[0]) if room and keys[0] else self.floor,
                         <int32_t>query if self.others_only else -1)

    def read_tile(self, Py_ssize_t first_query, Py_ssize_t first_doc, const float[:, ::1] tile,
                  Py_ssize_t stop):
        """Take in the products of a run of queries with a run of docs, as far as doc `stop`."""
        cdef Py_ssize_t line, at, width = min(tile.shape[1], stop - first_doc)
        cdef Shortlist best
        with nogil:
            for line in range(tile.shape[0]):
                best, at = self._open(first_query + line), -1
                while True:
                    at = dc_find_above(cpu.avx2, &tile[line, 0], at + 1, width,
                                       _bar(&best, first_doc + at + 1))
                    if at == width:
                        break
                    _offer(&best, tile[line, at], first_doc + at)
                self.n_offered[first_query + line] = best.n_offered

    def read_columns(self, Py_ssize_t first_doc, Py_ssize_t first_query, const float[:, ::1] tile,
                     Py_ssize_t start, Py_ssize_t stop):
        """Like `read_tile` for queries [start, stop), from a tile that has a line for each doc."""
        cdef Py_ssize_t band, line, at, width = stop - start, left = start - first_query
        cdef float[:, ::1] memory = np.empty((2, width), np.float32)
        cdef float* bars = &memory[0, 0]
        cdef float* tops = &memory[1, 0]
        cdef Shortlist best
        with nogil:
            for at in range(width):
                best = self._open(start + at)
                bars[at] = _bar(&best, first_doc)
            for band in range((tile.shape[0] + BAND - 1) // BAND):
                memcpy(tops, bars, width * sizeof(float))
                for line in range(band * BAND, min((band + 1) * BAND, tile.shape[0])):
                    dc_raise(cpu.avx2, &tile[line, left], width, tops)
                for at in range(width):
                    if tops[at] > bars[at]:
                        best = self._open(start + at)
                        for line in range(band * BAND, min((band + 1) * BAND, tile.shape[0])):
                            _offer(&best, tile[line, left + at], first_doc + line)
                        self.n_offered[start + at] = best.n_offered
                        bars[at] = _bar(&best, first_doc + (band + 1) * BAND)

    def read_postings(self, Index index, Rows queries, const int64_t[::1] order):
        """Take in the docs that share a term with the queries in `order`, touching no others.

        All values and the floor are above 0, and the index has no frequent terms. It is fastest if queries
        with the same commonest term follow each other.
        """
        cdef Py_ssize_t at, longest = 1
        for at in range(order.shape[0]):
            longest = max(longest, row_of(queries, order[at]).size)
        cdef _Matcher matcher = _Matcher(index, longest)
        cdef Shortlist best
        with nogil:
            for at in range(order.shape[0]):
                best = self._open(order[at])
                matcher.match(row_of(queries, order[at]), &best)
                self.n_offered[order[at]] = best.n_offered

    def write(self, const int64_t[::1] offsets, Py_ssize_t start, Py_ssize_t stop,
              float[::1] similarities_out, int32_t[::1] docs_out):
        """Write the matches of queries [start, stop), in no order, at `offsets`."""
        cdef Py_ssize_t query, place, at
        with nogil:
            for query in range(start, stop):
                at = offsets[query]
                for place in range(self.offsets[query], self.offsets[query + 1]):
                    if self.keys[place]:
                        similarities_out[at] = value_of(self.keys[place])
                        docs_out[at] = id_of(self.keys[place])
                        at += 1
