"""A k-nearest-neighbour graph that threads improve together, and the selection of its candidates."""

cimport cython
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_find_above, dc_maximum
from docclust._core.simd.top cimport id_of, key_of, offer, value_of

import numpy as np

cdef enum:
    # The list of the edge this far ahead in a buffer is prefetched.
    PREFETCH_EDGES = 8
    # These bound the work of `select_largest` on its threshold. They do not change its result.
    GROUPS_PER_KEY = 8
    MAX_GROUPS = 2048
    MAX_BISECTIONS = 12


cdef inline void _insert(uint64_t* keys, Py_ssize_t size, uint64_t key) noexcept nogil:
    """Insert a key that beats the last into a sorted list. Of two keys with one id, the larger stays."""
    cdef Py_ssize_t at, freed = size - 1
    for at in range(size):
        if id_of(keys[at]) == id_of(key):
            freed = at
    if keys[freed] >= key:
        return
    while freed > 0 and keys[freed - 1] < key:
        keys[freed] = keys[freed - 1]
        freed -= 1
    keys[freed] = key


@cython.final
cdef class NeighborGraph:
    """The `n_neighbors` best edges offered to each row, among those that reach `min_similarity`.

    It depends only on which edges were offered, and not on their order, so not on the threads either.
    """

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t n_neighbors, float min_similarity):
        self.keys = np.zeros((n_rows, n_neighbors), np.uint64)
        self.thresholds = np.full(n_rows, min_similarity, np.float32)

    cdef void flush(self, EdgeBuffer* buffer) noexcept nogil:
        cdef Py_ssize_t at, last = self.keys.shape[1] - 1
        cdef uint64_t* keys
        cdef uint64_t key
        cdef Edge edge
        with self.lock:
            for at in range(buffer.size):
                keys = &self.keys[buffer.edges[min(at + PREFETCH_EDGES, buffer.size - 1)].row, 0]
                cpu.prefetch(keys)
                cpu.prefetch(keys + last // 2)
                cpu.prefetch(keys + last)
                edge = buffer.edges[at]
                keys, key = &self.keys[edge.row, 0], key_of(edge.similarity, edge.neighbor)
                if key > keys[last]:
                    _insert(keys, last + 1, key)
                    if keys[last]:
                        self.thresholds[edge.row] = value_of(keys[last])
        buffer.size = 0

    def to_arrays(self):
        """Return each row's (neighbours, similarities), best first. An empty slot has -1 and 0."""
        shape = self.keys.shape[0], self.keys.shape[1]
        result = np.empty(shape, np.int32), np.empty(shape, np.float32)
        cdef int32_t[:, ::1] neighbors = result[0]
        cdef float[:, ::1] similarities = result[1]
        cdef Py_ssize_t row, rank
        cdef uint64_t key
        with nogil:
            for row in range(self.keys.shape[0]):
                for rank in range(self.keys.shape[1]):
                    key = self.keys[row, rank]
                    neighbors[row, rank] = id_of(key)
                    similarities[row, rank] = value_of(key) if key else 0
        return result


cdef inline void _count_above(const float* values, Py_ssize_t size, float threshold,
                              int32_t* count_out) noexcept nogil:
    cdef Py_ssize_t at
    cdef int32_t count = 0
    for at in range(size):
        count += values[at] > threshold
    count_out[0] = count


cdef cpu.void_avx2 _count_above_avx2(const float* values, Py_ssize_t size, float threshold,
                                     int32_t* count_out) noexcept nogil:
    _count_above(values, size, threshold, count_out)


cdef void select_largest(const float* scores, Py_ssize_t size, float low, float high, uint64_t* keys_out,
                         Py_ssize_t n_keys) noexcept nogil:
    """Fill a heap with the largest scores above `low`, and their positions. `high` is a rough upper bound.

    A heap is slow, so vector loops first find a threshold that few scores pass. The scores are dealt into
    groups, and bisection finds a threshold that the maxima of `n_keys` groups are above.
    """
    cdef Py_ssize_t at = 0, n_groups = min(size, GROUPS_PER_KEY * n_keys, <Py_ssize_t>MAX_GROUPS)
    cdef float maxima[MAX_GROUPS]
    cdef int32_t count
    cdef float middle
    memcpy(maxima, scores, n_groups * sizeof(float))
    while at < size:
        dc_maximum(cpu.avx2, scores + at, min(n_groups, size - at), maxima)
        at += n_groups
    for _ in range(MAX_BISECTIONS):
        middle = (low + high) / 2
        if cpu.avx2:
            _count_above_avx2(maxima, n_groups, middle, &count)
        else:
            _count_above(maxima, n_groups, middle, &count)
        if count < n_keys:
            high = middle
        else:
            low = middle
            if 4 * count <= 5 * n_keys:
                break
    memset(keys_out, 0, n_keys * sizeof(uint64_t))
    at = -1
    while True:
        at = dc_find_above(cpu.avx2, scores, at + 1, size, low)
        if at == size:
            return
        offer(keys_out, n_keys, key_of(scores[at], at), &low)
