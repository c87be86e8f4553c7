"""String interning: a hash table, with linear probing, that numbers strings in order of arrival."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from docclust._core.text.strings cimport PADDING, Strings

import numpy as np

cdef enum:
    # The slots of this many strings are prefetched together.
    BATCH = 64
    MAX_STRINGS = 1 << 30
    # Long loops pause after this many slots, strings or array items. It is a multiple of BATCH.
    PAUSE_INTERVAL = 1 << 20


@cython.final
cdef class Lexicon:
    """One thread may add to it; many may look up at once when none adds.

    Long work pauses to check for signals and to call `checkpoint`. Only the main thread gets signals, so
    other threads are stopped by a `checkpoint` that raises. What was added until then stays valid.
    """

    def __init__(self, Py_ssize_t expected=0, checkpoint=None):
        self.checkpoint = checkpoint
        # No id depends on the seed. Python salts it per process, so text cannot be made to collide.
        self.seed = (hash("lexicon") ^ 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF | 1
        self.slot_owner = np.empty((0, 2), np.uint64)
        self.data, self.offsets = np.empty(0, np.uint8), np.zeros(1, np.int64)
        self._reserve(max(expected, 8), 8 * expected + 64)

    def __len__(self):
        return self.count

    def __reduce__(self):
        return Lexicon, (self.count,), self.strings()

    def __setstate__(self, Strings strings):
        self.ids(strings, add=True)

    cdef int _pause(self) except -1:
        PyErr_CheckSignals()
        if self.checkpoint is not None:
            self.checkpoint()
        return 0

    cdef int _reserve(self, Py_ssize_t n_strings, Py_ssize_t n_bytes) except -1:
        cdef uint8_t[::1] data
        cdef int64_t[::1] offsets
        if n_bytes > self.data_capacity:
            self.data = self._grown_copy(self.data, len(self.data), 2 * n_bytes + PADDING)
            data = self.data
            self._data = &data[0]
            self.data_capacity = 2 * n_bytes
        if 2 * n_strings <= len(self.slot_owner):
            return 0
        if n_strings > MAX_STRINGS:
            raise MemoryError(f"There are more than {MAX_STRINGS:,} distinct terms; use shorter n-grams.")
        cdef int bits = int(2 * n_strings - 1).bit_length()
        self.offsets = self._grown_copy(self.offsets, self.count + 1, (<int64_t>1 << bits - 1) + 1)
        offsets = self.offsets
        self._offsets = &offsets[0]
        return self._rehash(bits)

    cdef object _grown_copy(self, array, Py_ssize_t n_used, Py_ssize_t size):
        grown = np.empty(size, array.dtype)
        for start in range(0, n_used, PAUSE_INTERVAL):
            if start:
                self._pause()
            piece = slice(start, min(start + PAUSE_INTERVAL, n_used))
            grown[piece] = array[piece]
        return grown

    cdef int _rehash(self, int bits) except -1:
        """Move to a table of 2 ** bits slots. The old one serves until the new one is whole."""
        slot_owner = np.empty((<int64_t>1 << bits, 2), np.uint64)
        cdef uint64_t[:, ::1] table = slot_owner
        cdef Slot* slots = <Slot*>&table[0, 0]
        cdef Py_ssize_t at, start, n_new = table.shape[0], n_old = len(self.slot_owner)
        cdef uint64_t first
        for start in range(0, n_new, PAUSE_INTERVAL):
            if start:
                self._pause()
            with nogil:
                for at in range(start, min(start + PAUSE_INTERVAL, n_new)):
                    slots[at] = Slot(0, 0, -1)
        for start in range(0, n_old, PAUSE_INTERVAL):
            if start:
                self._pause()
            with nogil:
                for at in range(start, min(start + PAUSE_INTERVAL, n_old)):
                    if self.slots[at].id >= 0:
                        first = hash_of(self, self.slots[at]) >> 64 - bits
                        _probe_and_store(slots, n_new - 1, first, self.slots[at])
        self.slot_owner, self.slots = slot_owner, slots
        self.mask = n_new - 1
        self.shift = 64 - bits
        return 0

    cdef int32_t insert(self, Slot key, const uint8_t* text, Py_ssize_t size) except -1 nogil:
        cdef Py_ssize_t end = self._offsets[self.count]
        if end + size > self.data_capacity or <uint64_t>(2 * self.count) >= self.mask:
            with gil:
                self._reserve(self.count + 1, end + size)
        if key.tail == LONG_STRING:
            memcpy(self._data + end, text, size)
        else:
            memcpy(self._data + end, &key, INLINE_BYTES)
        key.id = <int32_t>self.count
        _probe_and_store(self.slots, self.mask, first_slot(self, key), key)
        self.count += 1
        self._offsets[self.count] = end + size
        return key.id

    def copy(self, Py_ssize_t expected=0, checkpoint=None):
        """A copy with room for `expected` more strings. A table of the same size is not rehashed."""
        cdef Lexicon other = Lexicon(self.count + expected, checkpoint)
        if other.mask != self.mask:
            other.ids(self.strings(), add=True)
            return other
        other._reserve(self.count, self._offsets[self.count])
        memcpy(other.slots, self.slots, (self.mask + 1) * sizeof(Slot))
        memcpy(other._data, self._data, self._offsets[self.count])
        memcpy(other._offsets, self._offsets, (self.count + 1) * sizeof(int64_t))
        other.count = self.count
        return other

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
                if batch and batch % PAUSE_INTERVAL == 0:
                    with gil:
                        self._pause()
                for i in range(batch, min(batch + BATCH, strings.count)):
                    size = strings._offsets[i + 1] - strings._offsets[i]
                    keys[i - batch] = key_of(self, strings._data + strings._offsets[i], size)
                    prefetch_slot(self, keys[i - batch])
                for i in range(batch, min(batch + BATCH, strings.count)):
                    text = strings._data + strings._offsets[i]
                    size = strings._offsets[i + 1] - strings._offsets[i]
                    if add:
                        out[i] = intern_key(self, keys[i - batch], text, size)
                    else:
                        out[i] = find(self, keys[i - batch], text, size)
                batch += BATCH
        return ids


cdef inline void _probe_and_store(Slot* slots, uint64_t mask, uint64_t at, Slot slot) noexcept nogil:
    """Take the first free slot from `at` on."""
    while slots[at].id >= 0:
        at = at + 1 & mask
    slots[at] = slot
