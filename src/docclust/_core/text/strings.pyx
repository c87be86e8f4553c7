"""Many strings in one UTF-8 buffer, which kernels can read without the GIL, with their sort and hash."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_DecodeUTF8, PyUnicode_GetLength
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy, memset

from docclust._core.text.spelling cimport encode_utf8

import numpy as np


cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL
    void* PyUnicode_AsUCS4(object text, void* buffer, Py_ssize_t size, bint copy_null) except NULL
    object PyObject_CallFunctionObjArgs(object function, ...)

cdef enum:
    SHORT_COPY = 32  # bytes; at most PADDING
    GROUP = 64  # characters that are encoded together


@cython.final
cdef class Strings:
    """String i is data[offsets[i]:offsets[i + 1]]. Lone surrogates are encoded like other characters."""

    def __init__(self, data, offsets):
        cdef const int64_t[::1] offset_view = offsets
        self.count = offset_view.shape[0] - 1
        if len(data) < offset_view[self.count] + PADDING:
            data = np.concatenate([data, np.zeros(PADDING, np.uint8)])
        cdef const uint8_t[::1] data_view = data
        self.data, self.offsets = data, offsets
        self._data, self._offsets = &data_view[0], &offset_view[0]

    def __len__(self):
        return self.count

    def __reduce__(self):
        return Strings, (self.data[:self._offsets[self.count]], self.offsets)

    def tolist(self):
        cdef Py_ssize_t i
        return [PyUnicode_DecodeUTF8(<const char*>self._data + self._offsets[i],
                                     self._offsets[i + 1] - self._offsets[i], "surrogatepass")
                for i in range(self.count)]

    def take(self, positions):
        """The strings at these positions, in a buffer of their own."""
        positions = np.asarray(positions, np.int64)
        return self.slices(self.offsets[:self.count].take(positions), self.offsets[1:].take(positions))

    def slices(self, const int64_t[:] starts, const int64_t[:] stops):
        """These ranges of `data`, which must lie within it, in a buffer of their own."""
        offsets = np.zeros(starts.shape[0] + 1, np.int64)
        cdef int64_t[::1] ends = offsets
        cdef Py_ssize_t i
        for i in range(starts.shape[0]):
            ends[i + 1] = ends[i] + stops[i] - starts[i]
        data = np.empty(ends[starts.shape[0]] + PADDING, np.uint8)
        cdef uint8_t[::1] out = data
        with nogil:
            for i in range(starts.shape[0]):
                # A copy of fixed size has no branch on the length. Both buffers are padded.
                if ends[i + 1] - ends[i] <= SHORT_COPY:
                    memcpy(&out[ends[i]], self._data + starts[i], SHORT_COPY)
                else:
                    memcpy(&out[ends[i]], self._data + starts[i], ends[i + 1] - ends[i])
            memset(&out[ends[starts.shape[0]]], 0, PADDING)
        return Strings(data, offsets)


def pack(list texts):
    """Return the texts, which must all be str, as Strings.

    ASCII is UTF-8 already. Of other text only the code points are copied under the GIL, since Python's own
    encoder would hold it for several times as long.
    """
    cdef Py_ssize_t i, size = 0, n_code_points = 0, count = len(texts)
    offsets = np.zeros(count + 1, np.int64)
    cdef int64_t[::1] ends = offsets
    # By text: its length, and the address of its characters if they are ASCII, or else 0.
    cdef size_t[:, ::1] sources = np.empty((count, 2), np.uintp)
    cdef list held = []  # the caller's list may change once the GIL is released
    is_ascii = str.isascii
    for i in range(count):
        text = texts[i]
        held.append(text)
        # This way of calling makes no tuple of arguments.
        if PyObject_CallFunctionObjArgs(is_ascii, <void*>text, NULL) is True:
            sources[i, 1] = <size_t>PyUnicode_AsUTF8AndSize(text, &size)
        else:
            sources[i, 1], size = 0, PyUnicode_GetLength(text)
            n_code_points += size
        sources[i, 0] = size
    cdef uint32_t[::1] code_points = np.empty(n_code_points + 1, np.uint32)
    cdef uint32_t* wide = &code_points[0]
    for i in range(count):
        if not sources[i, 1]:
            PyUnicode_AsUCS4(held[i], wide, sources[i, 0], False)
            wide += sources[i, 0]
    with nogil:
        wide = &code_points[0]
        for i in range(count):
            size = sources[i, 0]
            if not sources[i, 1]:
                size = _utf8_size(wide, size)
                wide += sources[i, 0]
            ends[i + 1] = ends[i] + size
    data = np.empty(ends[count] + PADDING, np.uint8)
    cdef uint8_t[::1] out = data
    with nogil:
        wide = &code_points[0]
        for i in range(count):
            if sources[i, 1]:
                memcpy(&out[ends[i]], <const char*>sources[i, 1], sources[i, 0])
            else:
                _encode_text(wide, sources[i, 0], &out[ends[i]])
                wide += sources[i, 0]
        memset(&out[ends[count]], 0, PADDING)
    return Strings(data, offsets)


cdef inline Py_ssize_t _utf8_size(const uint32_t* code_points, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, size = count
    cdef int32_t code_point
    cdef uint32_t n_further
    for i in range(count):
        code_point = code_points[i]
        n_further = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
        size += n_further
    return size


cdef inline void _encode_text(const uint32_t* code_points, Py_ssize_t count, uint8_t* out) noexcept nogil:
    """Write UTF-8, a group of characters at a time. One byte after it may be overwritten."""
    cdef uint32_t all_bits
    cdef uint16_t pairs[GROUP]
    cdef uint16_t code_point, two_bytes
    cdef Py_ssize_t i, size
    while count:
        size, all_bits = min(count, GROUP), 0
        for i in range(size):
            all_bits |= code_points[i]
        if all_bits < 0x80:
            for i in range(size):
                out[i] = <uint8_t>code_points[i]
            out += size
        elif all_bits < 0x800:
            # Two bytes are always written, since a branch on the spaces between words cannot be predicted.
            for i in range(size):
                code_point = <uint16_t>code_points[i]
                two_bytes = 0x80C0 | code_point >> 6 | (code_point & 63) << 8
                pairs[i] = code_point if code_point < 0x80 else two_bytes
            for i in range(size):
                memcpy(out, &pairs[i], 2)
                out += 1 + (pairs[i] >> 15)
        else:
            for i in range(size):
                out += encode_utf8(code_points[i], out)
        code_points += size
        count -= size


def text_lengths(list items):
    """The length of each item that is a str, and -1 for the others."""
    lengths = np.empty(len(items), np.int64)
    cdef int64_t[::1] out = lengths
    cdef Py_ssize_t i
    for i in range(out.shape[0]):
        item = items[i]
        out[i] = PyUnicode_GetLength(item) if isinstance(item, str) else -1
    return lengths


cdef enum:
    # Millions of n-grams take seconds to sort, so the sort checks for Ctrl-C after this many strings.
    SIGNAL_STRINGS = 1 << 16

# NumPy's sort cannot be interrupted, so more keys than this are first split into buckets.
LONGEST_SORT = 1 << 21


cdef struct SortItem:
    const uint8_t* text
    Py_ssize_t size
    int64_t position


cdef int _compare(const void* left, const void* right) noexcept nogil:
    cdef const SortItem* first = <const SortItem*>left
    cdef const SortItem* second = <const SortItem*>right
    return (memcmp(first.text, second.text, min(first.size, second.size))
            or (first.size > second.size) - (first.size < second.size))


cdef _argsort(keys):
    """Argsort. Many keys get one radix pass on their first two bytes, and then a sort for each bucket."""
    if len(keys) <= LONGEST_SORT:
        return np.argsort(keys)
    initials = (keys >> 48).astype(np.uint16)
    PyErr_CheckSignals()
    order = np.argsort(initials, kind="stable")
    sizes = np.bincount(initials)
    for bucket in np.split(order, np.cumsum(sizes[sizes > 0])):
        PyErr_CheckSignals()
        bucket[:] = bucket[np.argsort(keys[bucket])]
    return order


def in_order(Strings strings, const int64_t[::1] positions):
    """The positions sorted by their strings' code points, which is the order of their bytes."""
    cdef Py_ssize_t i, byte, first = 0, count = positions.shape[0]
    cdef int64_t[:, ::1] memory = np.empty((count + 1, 3), np.int64)
    cdef SortItem* items = <SortItem*>&memory[0, 0]
    cdef uint64_t[::1] keys = np.zeros(count, np.uint64)
    cdef int64_t position, start, n_missing
    cdef uint64_t key
    # NumPy sorts the first eight bytes as one big-endian integer, which is many times faster than comparing
    # strings. Only strings that tie there are compared in full.
    for i in range(count):
        if i % SIGNAL_STRINGS == 0:
            PyErr_CheckSignals()
        position = positions[i]
        start = strings._offsets[position]
        key = 0
        for byte in range(8):
            key = key << 8 | strings._data[start + byte]
        n_missing = 8 - min(strings._offsets[position + 1] - start, 8)
        keys[i] = key >> 8 * n_missing << 8 * n_missing if n_missing < 8 else 0
    order = _argsort(np.asarray(keys))
    cdef int64_t[::1] ranked = order
    with nogil:
        for i in range(count):
            if i % SIGNAL_STRINGS == 0:
                with gil:
                    PyErr_CheckSignals()
            position = positions[ranked[i]]
            items[i] = SortItem(strings._data + strings._offsets[position],
                                strings._offsets[position + 1] - strings._offsets[position], position)
            if i + 1 == count or keys[ranked[i + 1]] != keys[ranked[i]]:
                if i > first:
                    qsort(items + first, i + 1 - first, sizeof(SortItem), _compare)
                first = i + 1
        for i in range(count):
            ranked[i] = items[i].position
    return order


cdef inline uint32_t _scramble(uint32_t word) noexcept nogil:
    word *= 0xCC9E2D51U
    return (word << 15 | word >> 17) * 0x1B873593U


def murmur3(Strings strings):
    """The 32-bit MurmurHash3 (Appleby, 2011) of each string, with seed 0."""
    hashes = np.empty(strings.count, np.uint32)
    cdef uint32_t[::1] out = hashes
    cdef Py_ssize_t i, quad, size
    cdef const uint8_t* text
    cdef uint32_t state, word
    with nogil:
        for i in range(strings.count):
            text = strings._data + strings._offsets[i]
            size = strings._offsets[i + 1] - strings._offsets[i]
            state = 0
            for quad in range(size // 4):
                memcpy(&word, text + 4 * quad, 4)
                state ^= _scramble(word)
                state = (state << 13 | state >> 19) * 5 + 0xE6546B64U
            word = 0
            memcpy(&word, text + size - size % 4, size % 4)
            state ^= _scramble(word) ^ <uint32_t>size
            state = (state ^ state >> 16) * 0x85EBCA6BU
            state = (state ^ state >> 13) * 0xC2B2AE35U
            out[i] = state ^ state >> 16
    return hashes
