"""Top-k selection from a stream of (value, id), by a min-heap of integer keys. An empty slot holds 0."""

from libc.stdint cimport int32_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef inline uint64_t key_of(float value, int32_t number) noexcept nogil:
    """Larger for a larger value, or for the same value and a lower id. Never 0."""
    cdef uint32_t bits
    memcpy(&bits, &value, 4)
    # Floats sort as unsigned integers once the sign bit is flipped, and in a negative one the rest too.
    bits ^= <uint32_t>(<int32_t>bits >> 31) | 0x80000000U
    return <uint64_t>bits << 32 | ~<uint32_t>number


cdef inline float value_of(uint64_t key) noexcept nogil:
    cdef uint32_t bits = key >> 32
    cdef float value
    bits ^= <uint32_t>(<int32_t>~bits >> 31) | 0x80000000U
    memcpy(&value, &bits, 4)
    return value


cdef inline int32_t id_of(uint64_t key) noexcept nogil:
    """-1 for an empty slot."""
    return <int32_t>~<uint32_t>key


cdef inline void replace_worst(uint64_t* keys, Py_ssize_t size, uint64_t key) noexcept nogil:
    """Replace the root, and sift the new key down."""
    cdef Py_ssize_t at = 0, child = 1
    while child < size:
        child += keys[min(child + 1, size - 1)] < keys[child]  # the smaller child, without a branch
        if key < keys[child]:
            break
        keys[at] = keys[child]
        at, child = child, 2 * child + 1
    keys[at] = key


cdef inline void offer(uint64_t* keys, Py_ssize_t size, uint64_t key, float* threshold) noexcept nogil:
    """Keep the key if it beats the worst. Once the heap is full, `threshold` is the worst value kept."""
    if key > keys[0]:
        replace_worst(keys, size, key)
        if keys[0]:
            threshold[0] = value_of(keys[0])


cdef inline void sort_best_first(uint64_t* keys, Py_ssize_t size) noexcept nogil:
    cdef uint64_t key
    while size > 1:
        size -= 1
        key, keys[size] = keys[size], keys[0]
        replace_worst(keys, size, key)
