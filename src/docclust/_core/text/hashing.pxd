"""A 64-bit hash of a word, which is the same in every process."""

from libc.stdint cimport uint8_t, uint64_t

from docclust._core.text.lexicon cimport INLINE_BYTES, Slot, short_key


cdef inline uint64_t hash_short(Slot key, uint64_t seed) noexcept nogil:
    """Hash a `short_key` with the finaliser of SplitMix64 (Steele, Lea and Flood, 2014)."""
    cdef uint64_t state = key.head ^ (seed + (<uint64_t>key.tail << 8) + 1) * 0x9E3779B97F4A7C15ULL
    state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
    state = (state ^ state >> 27) * 0x94D049BB133111EBULL
    return state ^ state >> 31


cdef inline uint64_t hash_bytes(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """For a short string, this is `hash_short` seeded with its size. INLINE_BYTES more must be readable."""
    cdef uint64_t state = size
    while size > 0:
        state = hash_short(short_key(text, min(size, INLINE_BYTES), 0), state)
        text += INLINE_BYTES
        size -= INLINE_BYTES
    return state
