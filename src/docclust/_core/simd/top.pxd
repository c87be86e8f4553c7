"""The best few of a stream of (value, id): a heap of keys with the worst on top. 0 is a free place."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef inline uint64_t key_of(float value, int32_t number) noexcept nogil:
    """Larger for a larger value, or for the same value and a lower id. Never 0."""
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    bits ^= <uint32_t>(<int32_t>bits >> 31) | 0x80000000U
    return <uint64_t>bits << 32 | ~<uint32_t>number


cdef inline float value_of(uint64_t key) noexcept nogil:
    cdef uint32_t bits = key >> 32
    cdef float value
    bits ^= <uint32_t>(<int32_t>~bits >> 31) | 0x80000000U
    memcpy(&value, &bits, 4)
    return value


cdef inline int32_t id_of(uint64_t key) noexcept nogil:
    """-1 for a free place."""
    return <int32_t>~<uint32_t>key


cdef inline void replace_worst(uint64_t* keys, Py_ssize_t size, uint64_t key) noexcept nogil:
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        child += keys[min(child + 1, size - 1)] < keys[child]
        if key < keys[child]:
            break
        keys[at] = keys[child]
        at, child = child, 2 * child + 1
    keys[at] = key


cdef inline void offer(uint64_t* keys, Py_ssize_t size, uint64_t key, float* floor) noexcept nogil:
    """Keep the key if it beats the worst. Once no place is free, `floor` is the worst value kept."""
    if key > keys[0]:
        replace_worst(keys, size, key)
        if keys[0]:
            floor[0] = value_of(keys[0])


cdef inline void sort_best_first(uint64_t* keys, Py_ssize_t size) noexcept nogil:
    cdef uint64_t key
    while size > 1:
        size -= 1
        key, keys[size] = keys[size], keys[0]
        replace_worst(keys, size, key)
