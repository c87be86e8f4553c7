cimport cython
from libc.stdint cimport int32_t, uint64_t


cdef struct Edge:
    int32_t row, neighbor
    float similarity


cdef enum:
    BUFFERED_EDGES = 256


cdef struct EdgeBuffer:
    Py_ssize_t size
    Edge edges[BUFFERED_EDGES]


@cython.final
cdef class NeighborGraph:
    # Each row's neighbours as the keys of top.pxd, best first. Empty slots come last.
    cdef uint64_t[:, ::1] keys
    # The least similarity that can still enter each row. It only rises, so it may be read without the lock.
    cdef float[::1] thresholds
    cdef cython.pythread_type_lock lock

    cdef void flush(self, EdgeBuffer* buffer) noexcept nogil


cdef void select_largest(const float* scores, Py_ssize_t size, float low, float high, uint64_t* keys_out,
                         Py_ssize_t n_keys) noexcept nogil


cdef inline void offer_edge(NeighborGraph graph, EdgeBuffer* buffer, int32_t row, int32_t neighbor,
                            float similarity) noexcept nogil:
    """Offer `row` a neighbour. The caller flushes the buffer when it is done."""
    if similarity >= graph.thresholds[row] and row != neighbor:
        buffer.edges[buffer.size] = Edge(row, neighbor, similarity)
        buffer.size += 1
        if buffer.size == BUFFERED_EDGES:
            graph.flush(buffer)
