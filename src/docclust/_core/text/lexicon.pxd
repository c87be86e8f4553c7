cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from docclust._core.simd.cpu cimport prefetch

cdef enum:
    # A string of up to this many bytes is its own key, so that finding it reads one cache line.
    INLINE_BYTES = 12
    # A string of up to this many is hashed and compared in a fixed number of steps, which spares a branch
    # that cannot be predicted. Most words of Russian or Greek are such.
    MEDIUM_BYTES = 32

cdef extern from *:
    # The `tail` of a string that is not its own key. No UTF-8 has these bytes.
    const uint32_t LONG_STRING "0xFFFFFFFFU"


# A short string's key is its bytes, little-endian, padded with zeros.
# A long string's key is a hash in `head`, and LONG_STRING in `tail`.
cdef struct Slot:
    uint64_t head
    uint32_t tail
    int32_t id  # -1 when free


@cython.final
cdef class Lexicon:
    cdef object slot_owner, data, offsets, checkpoint
    cdef Slot* slots  # open addressing; at most half full
    cdef uint8_t* _data  # padded as in Strings
    cdef int64_t* _offsets
    cdef Py_ssize_t count, data_capacity
    cdef uint64_t mask, seed
    cdef int shift

    cdef int _pause(self) except -1
    cdef int _reserve(self, Py_ssize_t n_strings, Py_ssize_t n_bytes) except -1
    cdef object _grown_copy(self, array, Py_ssize_t n_used, Py_ssize_t size)
    cdef int _rehash(self, int bits) except -1
    cdef int32_t insert(self, Slot key, const uint8_t* text, Py_ssize_t size) except -1 nogil


cdef inline Slot short_key(const uint8_t* text, Py_ssize_t size, uint64_t set_bits) noexcept nogil:
    """The key of a short string, with `set_bits` set in it. This always reads INLINE_BYTES bytes."""
    cdef Slot key
    cdef Slot mask
    # The first `size` of the bytes from here on have all their bits set, and the rest have none.
    cdef const char* mask_bytes = b"\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\0\0\0\0\0\0\0\0\0\0\0\0"
    mask_bytes += INLINE_BYTES - size
    memcpy(&mask.head, mask_bytes, 8)
    memcpy(&mask.tail, mask_bytes + 8, 4)
    memcpy(&key.head, text, 8)
    memcpy(&key.tail, text + 8, 4)
    key.head = (key.head | set_bits) & mask.head
    key.tail = (key.tail | <uint32_t>set_bits) & mask.tail
    return key


cdef inline uint64_t _eight_bytes(const uint8_t* text, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    """The eight bytes from `at`, or the last eight if fewer are left. `size` is at least 8."""
    cdef uint64_t eight
    memcpy(&eight, text + min(at, size - 8), 8)
    return eight


cdef inline bint _same_bytes(const uint8_t* one, const uint8_t* other, Py_ssize_t size) noexcept nogil:
    cdef uint64_t differences = 0
    cdef Py_ssize_t at
    if not 8 <= size <= MEDIUM_BYTES:
        return memcmp(one, other, size) == 0
    for at in range(MEDIUM_BYTES >> 3):
        differences |= _eight_bytes(one, 8 * at, size) ^ _eight_bytes(other, 8 * at, size)
    return differences == 0


cdef inline Slot key_of(Lexicon lexicon, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The key of any string that is followed by INLINE_BYTES readable bytes."""
    cdef uint64_t word, state = lexicon.seed + size
    cdef Py_ssize_t at = 0
    if 0 < size <= INLINE_BYTES and text[size - 1] != 0:
        return short_key(text, size, 0)
    if 8 <= size <= MEDIUM_BYTES:
        for at in range(MEDIUM_BYTES >> 3):
            state = (state ^ _eight_bytes(text, 8 * at, size)) * lexicon.seed
            state ^= state >> 32
        return Slot(state, LONG_STRING, 0)
    while at < size:
        word = short_key(text + at, min(size - at, 8), 0).head
        state = (state ^ word) * lexicon.seed
        state ^= state >> 32
        at += 8
    return Slot(state, LONG_STRING, 0)


cdef inline uint64_t hash_of(Lexicon lexicon, Slot key) noexcept nogil:
    cdef uint64_t mixed = (key.head + key.tail * 0x9E3779B97F4A7C15ULL) * lexicon.seed
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL


cdef inline uint64_t first_slot(Lexicon lexicon, Slot key) noexcept nogil:
    return hash_of(lexicon, key) >> lexicon.shift


cdef inline void prefetch_slot(Lexicon lexicon, Slot key) noexcept nogil:
    """Start loading the key's slot. Done for a batch of keys, this overlaps their cache misses."""
    prefetch(lexicon.slots + first_slot(lexicon, key))


cdef inline int32_t find(Lexicon lexicon, Slot key, const uint8_t* text, Py_ssize_t size) noexcept nogil:
    """The string's id, or -1."""
    cdef uint64_t at = first_slot(lexicon, key)
    cdef Slot* slot
    while True:
        slot = lexicon.slots + at
        if slot.head == key.head and slot.tail == key.tail:
            if key.tail != LONG_STRING or (
                lexicon._offsets[slot.id + 1] - lexicon._offsets[slot.id] == size
                and _same_bytes(lexicon._data + lexicon._offsets[slot.id], text, size)
            ):
                return slot.id
        if slot.id < 0:
            return -1
        at = at + 1 & lexicon.mask


cdef inline int32_t intern_key(Lexicon lexicon, Slot key, const uint8_t* text,
                               Py_ssize_t size) except -1 nogil:
    """The string's id, which is a new one if need be. `text` is read only for a long string."""
    cdef int32_t found = find(lexicon, key, text, size)
    return found if found >= 0 else lexicon.insert(key, text, size)
