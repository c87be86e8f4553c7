"""A hash table that numbers strings in order of arrival."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from docclust._core.strings cimport PADDING, Strings

import numpy as np

cdef enum:
    BATCH = 64
    MAX_STRINGS = 1 << 30


@cython.final
cdef class Lexicon:
    """One thread may add to it; many may look up at once when none adds."""

    def __init__(self, Py_ssize_t expected=0):
        # No id depends on the seed. Python salts it per process, so text cannot be made to collide.
        self.seed = (hash("lexicon") ^ 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF | 1
        self.slot_owner = np.empty((0, 2), np.uint64)
        self.data, self.offsets = np.empty(0, np.uint8), np.zeros(1, np.int64)
        self._reserve(max(expected, 8), 8 * expected + 64)

    def __len__(self):
        return self.count

    cdef int _reserve(self, Py_ssize_t n_strings, Py_ssize_t n_bytes) except -1:
        cdef uint8_t[::1] data
        cdef int64_t[::1] offsets
        cdef uint64_t[:, ::1] table
        cdef Slot* old_slots = self.slots
        cdef Py_ssize_t old, n_old = len(self.slot_owner)
        if n_bytes > self.data_room:
            data = grown = np.empty(2 * n_bytes + PADDING, np.uint8)
            grown[:len(self.data)] = self.data
            self.data, self._data, self.data_room = grown, &data[0], 2 * n_bytes
        if 2 * n_strings <= n_old:
            return 0
        if n_strings > MAX_STRINGS:
            raise MemoryError(f"There are more than {MAX_STRINGS:,} distinct terms; use shorter n-grams.")
        cdef int bits = int(2 * n_strings - 1).bit_length()
        offsets = grown = np.empty((<int64_t>1 << bits - 1) + 1, np.int64)
        grown[:self.count + 1] = self.offsets[:self.count + 1]
        table = slot_owner = np.empty((<int64_t>1 << bits, 2), np.uint64)
        self.offsets, self._offsets = grown, &offsets[0]
        self.slots, self.mask, self.shift = <Slot*>&table[0, 0], table.shape[0] - 1, 64 - bits
        with nogil:
            for old in range(table.shape[0]):
                self.slots[old] = Slot(0, 0, -1)
            for old in range(n_old):
                if old_slots[old].id >= 0:
                    _place(self, old_slots[old])
        self.slot_owner = slot_owner
        return 0

    cdef int32_t insert(self, Slot key, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t end = self._offsets[self.count]
        if end + size > self.data_room or <uint64_t>(2 * self.count) >= self.mask:
            with gil:
                self._reserve(self.count + 1, end + size)
        if key.tail == 0xFFFFFFFFU:
            memcpy(self._data + end, text, size)
        else:
            memcpy(self._data + end, &key, SHORT)
        key.id = <int32_t>self.count
        _place(self, key)
        self.count += 1
        self._offsets[self.count] = end + size
        return key.id

    def strings(self, Py_ssize_t start=0):
        """The strings from id `start` on, without a copy."""
        return Strings(self.data, self.offsets[start:self.count + 1])

    def ids(self, Strings strings, bint add=False):
        """The id of each string. An unknown one gets -1, or with `add` a new id."""
        ids = np.empty(strings.count, np.int32)
        cdef int32_t[::1] out = ids
        cdef Slot keys[BATCH]
        cdef Py_ssize_t i, size, batch = 0
        cdef const uint8_t* text
        with nogil:
            while batch < strings.count:
                for i in range(batch, min(batch + BATCH, strings.count)):
                    size = strings._offsets[i + 1] - strings._offsets[i]
                    keys[i - batch] = key_of(self, strings._data + strings._offsets[i], size)
                    expect(self, keys[i - batch])
                for i in range(batch, min(batch + BATCH, strings.count)):
                    text = strings._data + strings._offsets[i]
                    size = strings._offsets[i + 1] - strings._offsets[i]
                    if add:
                        out[i] = intern_key(self, keys[i - batch], text, size)
                    else:
                        out[i] = find(self, keys[i - batch], text, size)
                batch += BATCH
        return ids


cdef inline void _place(Lexicon lexicon, Slot slot) noexcept nogil:
    cdef uint64_t at = home_of(lexicon, slot)
    while lexicon.slots[at].id >= 0:
        at = at + 1 & lexicon.mask
    lexicon.slots[at] = slot
