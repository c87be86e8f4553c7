"""Products of sparse queries with every document, a cache-sized panel of documents at a time.

In a panel, a frequent term is a dense row, which is multiplied with the sums in registers. A rare term is a
posting list, padded to whole chunks. The lists are short and their lengths unpredictable, so a query first
lists all its chunks, and then adds them in one loop whose branches and loads the processor can foresee.
"""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.similarity.products cimport clip_cosines
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef enum:
    # `score_row` takes this many columns at once.
    WIDTH_STEP = 112
    MAX_PANEL_WIDTH = 24 * WIDTH_STEP
    # A posting list's chunks are listed this many at a time, so that most lists take no second turn.
    LISTED_AT_ONCE = 16
    # The chunks that are listed before they are added.
    MAX_LISTED = 1024
    # Memory is prefetched this many terms or chunks ahead.
    LOOKAHEAD = 32


cdef _aligned_zeros(Py_ssize_t size):
    """Floats that start on a cache line."""
    memory = np.zeros(size + 16, np.float32)
    cdef float[::1] view = memory
    cdef Py_ssize_t skip = (16 - <size_t>&view[0] // 4 % 16) % 16
    return memory[skip:skip + size]


@cython.final
cdef class PanelIndex:
    """The rows by panel and term. The `frequent` terms go into dense rows, and the others into chunks.

    It is ready once `fill` has covered every panel, which threads may share, and `link` has been called.
    """

    def __init__(self, Rows rows, const int64_t[::1] frequent):
        self.rows, self.n_docs = rows, rows.n_rows
        self.panel_width = min(<Py_ssize_t>MAX_PANEL_WIDTH, (rows.n_rows // WIDTH_STEP + 1) * WIDTH_STEP)
        self.n_panels = rows.n_rows // self.panel_width + 1
        shape = (self.n_panels, frequent.shape[0], self.panel_width)
        self.dense = _aligned_zeros(shape[0] * shape[1] * shape[2]).reshape(shape)
        dense_rows = np.full(rows.n_columns, -1, np.int32)
        dense_rows[frequent] = np.arange(frequent.shape[0])
        self.dense_rows = dense_rows
        self.chunk_addresses = np.empty(self.n_panels, np.uintp)
        self.chunk_buffers, self.directories = [None] * self.n_panels, [None] * self.n_panels

    def fill(self, Py_ssize_t start, Py_ssize_t stop):
        """Index the documents of panels [start, stop)."""
        cdef int64_t[::1] scratch = np.zeros(self.rows.n_columns, np.int64)
        for panel in range(start, stop):
            _fill_panel(self, panel, scratch)

    def link(self):
        """Turn the panels' directories of terms into each term's series of posting lists."""
        cdef Py_ssize_t panel, at
        cdef const int32_t[::1] terms, first_chunks
        all_terms = np.concatenate([directory[0] for directory in self.directories])
        indptr = np.zeros(self.rows.n_columns + 1, np.int64)
        np.cumsum(np.bincount(all_terms, minlength=self.rows.n_columns) + 1, out=indptr[1:])
        cdef int64_t[::1] ends = indptr.copy()
        self.list_buffer = np.full((ends[self.rows.n_columns] + 1, 3), INT32_MAX, np.int32)
        self.indptr, self.lists = indptr, <PostingList*>&self.list_buffer[0, 0]
        for panel in range(self.n_panels):
            terms, first_chunks = self.directories[panel]
            for at in range(terms.shape[0]):
                self.lists[ends[terms[at]]] = PostingList(<int32_t>panel, first_chunks[at],
                                                          first_chunks[at + 1] - first_chunks[at])
                ends[terms[at]] += 1
        self.directories = None


cdef _fill_panel(PanelIndex index, Py_ssize_t panel, int64_t[::1] slots):
    """`slots` counts each term's postings, then says where its next one goes, and is left all zeros."""
    cdef Rows rows = index.rows
    cdef Py_ssize_t low = panel * index.panel_width, high = min(low + index.panel_width, index.n_docs)
    cdef Py_ssize_t doc, entry, at, lane, n_terms = 0, nnz = rows._indptr[high] - rows._indptr[low]
    directory = np.empty((2, min(nnz, rows.n_columns) + 1), np.int32)
    cdef int32_t[::1] terms = directory[0], first_chunks = directory[1]
    cdef int32_t term
    cdef size_t slot
    cdef Chunk* chunk
    cdef Row row
    with nogil:
        for doc in range(low, high):
            row = row_of(rows, doc)
            for entry in range(row.size):
                term = terms[n_terms] = row.indices[entry]
                n_terms += slots[term] == 0
                slots[term] += 1
        first_chunks[0] = 0
        for at in range(n_terms):
            if index.dense_rows[terms[at]] >= 0:
                slots[terms[at]] = 0
            first_chunks[at + 1] = first_chunks[at] + (slots[terms[at]] + CHUNK_SIZE - 1) // CHUNK_SIZE
            slots[terms[at]] = <int64_t>first_chunks[at] * CHUNK_SIZE
    cdef float[::1] buffer = np.empty((first_chunks[n_terms] + 4) * sizeof(Chunk) // 4, np.float32)
    cdef Chunk* chunks = <Chunk*>&buffer[0]
    with nogil:
        # Padding is spread over the columns, so that its additions do not wait for each other.
        for at in range(first_chunks[n_terms]):
            for lane in range(CHUNK_SIZE):
                chunks[at].columns[lane], chunks[at].weights[lane] = (at & 7) * CHUNK_SIZE + lane, 0
        for doc in range(low, high):
            row = row_of(rows, doc)
            for entry in range(row.size):
                term = row.indices[entry]
                if index.dense_rows[term] >= 0:
                    index.dense[panel, index.dense_rows[term], doc - low] = row.data[entry]
                else:
                    slot = slots[term]
                    chunk, lane = chunks + slot // CHUNK_SIZE, slot % CHUNK_SIZE
                    chunk.columns[lane], chunk.weights[lane] = doc - low, row.data[entry]
                    slots[term] += 1
        for at in range(n_terms):
            slots[terms[at]] = 0
    index.chunk_buffers[panel], index.chunk_addresses[panel] = buffer, <size_t>chunks
    index.directories[panel] = directory[0, :n_terms], directory[1, :n_terms + 1]


cdef inline int64_t _seek(PanelIndex index, Py_ssize_t term, Py_ssize_t panel) noexcept nogil:
    """The position of the term's first list at or after `panel`, by a binary search without branches."""
    cdef int64_t half, low = index.indptr[term], size = index.indptr[term + 1] - low
    while panel > 0 and size > 1:
        half = size // 2
        low += half if index.lists[low + half - 1].panel < panel else 0
        size -= half
    return low


cdef struct ChunkQueue:
    # The chunks that are yet to be added, and the query's weight for the term of each.
    int32_t chunks[MAX_LISTED + MAX_PANEL_WIDTH]
    float weights[MAX_LISTED + MAX_PANEL_WIDTH]
    Py_ssize_t size


@cython.final
cdef class PanelMultiplier:
    """Multiplies rows `ids` of `queries` with the index, one panel after another, starting at `panel`."""

    def __init__(self, PanelIndex index, Rows queries, const int64_t[::1] ids, Py_ssize_t panel):
        cdef Py_ssize_t query, entry, term, capacity = 1, n_frequent = 0, n_rare = 0, n_distinct = 0
        cdef Row row
        self.index, self.panel, self.n_queries = index, panel - 1, ids.shape[0]
        for query in range(self.n_queries):
            capacity += row_of(queries, ids[query]).size
        self.frequent_indptr, self.rare_indptr = np.zeros((2, self.n_queries + 1), np.int64)
        self.frequent_data, self.rare_data = np.empty((2, capacity), np.float32)
        self.dense_rows, self.rare_terms = np.empty((2, capacity), np.int32)
        self.scores = _aligned_zeros(index.panel_width)
        cdef int64_t[::1] cursors = np.empty(capacity, np.int64)
        cdef int32_t[::1] numbers = np.zeros(queries.n_columns, np.int32)  # from 1, once a term is met
        cdef bint is_new, is_frequent
        with nogil:
            for query in range(self.n_queries):
                row = row_of(queries, ids[query])
                # To spare a branch, each term is written to both matrices, and kept in one.
                for entry in range(row.size):
                    term = cursors[n_distinct] = row.indices[entry]
                    is_frequent, is_new = index.dense_rows[term] >= 0, numbers[term] == 0
                    n_distinct += is_new
                    numbers[term] |= <int32_t>n_distinct & -is_new
                    self.frequent_data[n_frequent] = self.rare_data[n_rare] = row.data[entry]
                    self.dense_rows[n_frequent] = index.dense_rows[term]
                    self.rare_terms[n_rare] = numbers[term] - 1
                    n_frequent += is_frequent
                    n_rare += not is_frequent
                self.frequent_indptr[query + 1], self.rare_indptr[query + 1] = n_frequent, n_rare
            for entry in range(n_distinct):
                cursors[entry] = _seek(index, cursors[entry], panel)
        self.cursors, self.chunk_ranges = cursors[:n_distinct], np.empty((n_distinct, 2), np.int32)

    def next_panel(self, const int64_t[::1] first_columns, const int64_t[::1] row_starts, float[::1] out):
        """Write query i's cosine with each document j >= first_columns[i] to out[row_starts[i] + j]."""
        cdef Py_ssize_t query, first
        with nogil:
            self.advance()
            for query in range(self.n_queries):
                first = max(self.start, first_columns[query])
                if first < self.stop:
                    clip_cosines(self.score(query) + first - self.start, self.stop - first,
                                 &out[row_starts[query] + first])

    cdef void advance(self) noexcept nogil:
        """Go on to the next panel, or at first to the one that was asked for."""
        cdef Py_ssize_t term, last = self.cursors.shape[0] - 1
        cdef PostingList postings
        cdef bint in_panel
        self.panel += 1
        self.start = self.panel * self.index.panel_width
        self.stop = min(self.start + self.index.panel_width, self.index.n_docs)
        for term in range(last + 1):
            cpu.prefetch(self.index.lists + self.cursors[min(term + LOOKAHEAD, last)])
            postings = self.index.lists[self.cursors[term]]
            in_panel = postings.panel == self.panel
            self.chunk_ranges[term, 0] = postings.first_chunk & -in_panel
            self.chunk_ranges[term, 1] = postings.n_chunks & -in_panel
            self.cursors[term] += in_panel

    cdef float* score(self, Py_ssize_t query) noexcept nogil:
        """Return a query's products with the current panel. The next call overwrites them."""
        if cpu.avx2:
            _score_avx2(self, query)
        else:
            _score(self, query)
        return &self.scores[0]


cdef inline void _score(PanelMultiplier multiplier, Py_ssize_t query) noexcept nogil:
    """Terms are added in their order, the frequent ones first, so x.y and y.x have the same bits."""
    cdef Py_ssize_t first = multiplier.frequent_indptr[query]
    cdef Py_ssize_t n_frequent = multiplier.frequent_indptr[query + 1] - first
    cdef Py_ssize_t entry = multiplier.rare_indptr[query], end = multiplier.rare_indptr[query + 1]
    cdef float* scores = &multiplier.scores[0]
    cdef const Chunk* chunks = <Chunk*>multiplier.index.chunk_addresses[multiplier.panel]
    cdef ChunkQueue queue
    # The first chunks are on their way from memory while the dense rows are multiplied.
    entry = _list_chunks(multiplier, chunks, entry, end, &queue)
    if n_frequent:
        score_row(Row(&multiplier.frequent_data[first], &multiplier.dense_rows[first], n_frequent),
                  &multiplier.index.dense[multiplier.panel, 0, 0], multiplier.index.panel_width, scores)
    else:
        memset(scores, 0, multiplier.index.panel_width * sizeof(float))
    _add_chunks(chunks, &queue, scores)
    while entry < end:
        entry = _list_chunks(multiplier, chunks, entry, end, &queue)
        _add_chunks(chunks, &queue, scores)


cdef cpu.void_avx2 _score_avx2(PanelMultiplier multiplier, Py_ssize_t query) noexcept nogil:
    _score(multiplier, query)


cdef inline Py_ssize_t _list_chunks(PanelMultiplier multiplier, const Chunk* chunks, Py_ssize_t entry,
                                    Py_ssize_t end, ChunkQueue* queue) noexcept nogil:
    """Fill the queue from the rare non-zeros [entry, end), and return the first that is left."""
    cdef Py_ssize_t size = 0
    cdef int32_t first, n_chunks, at
    cdef float weight
    while entry < end and size < MAX_LISTED:
        first = multiplier.chunk_ranges[multiplier.rare_terms[entry], 0]
        n_chunks = multiplier.chunk_ranges[multiplier.rare_terms[entry], 1]
        weight, at = multiplier.rare_data[entry], LISTED_AT_ONCE
        cpu.prefetch(chunks + first)
        cpu.prefetch(<const char*>(chunks + first) + 64)
        _list_run(queue, size, first, weight)
        while at < n_chunks:
            _list_run(queue, size + at, first + at, weight)
            at += LISTED_AT_ONCE
        size += n_chunks
        entry += 1
    queue.size = size
    memset(&queue.chunks[size], 0, LOOKAHEAD * sizeof(int32_t))
    return entry


cdef inline void _list_run(ChunkQueue* queue, Py_ssize_t at, int32_t first, float weight) noexcept nogil:
    cdef int32_t* chunks = &queue.chunks[at]
    cdef float* weights = &queue.weights[at]
    cdef int32_t i
    for i in range(<int32_t>cpu.opaque(1) * LISTED_AT_ONCE):
        chunks[i], weights[i] = first + i, weight


cdef inline void _add_chunks(const Chunk* chunks, const ChunkQueue* queue,
                             cpu.restrict_floats scores) noexcept nogil:
    cdef Py_ssize_t at, lane
    cdef const Chunk* chunk
    for at in range(queue.size):
        cpu.prefetch(&chunks[queue.chunks[at + LOOKAHEAD]].columns[CHUNK_SIZE - 1])
        chunk = chunks + queue.chunks[at]
        for lane in range(CHUNK_SIZE):
            scores[chunk.columns[lane]] += queue.weights[at] * chunk.weights[lane]
