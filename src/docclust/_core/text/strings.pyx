"""Many strings in one UTF-8 buffer, which kernels can read without the GIL, with their sort and hash."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.unicode cimport PyUnicode_AsEncodedString, PyUnicode_DecodeUTF8, PyUnicode_GetLength
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcmp, memcpy

import numpy as np


cdef extern from "Python.h":
    const char* PyUnicode_AsUTF8AndSize(object text, Py_ssize_t* size) except NULL
    object PyObject_CallFunctionObjArgs(object function, ...)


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
        data = _new_data(ends[starts.shape[0]])
        cdef uint8_t[::1] out = data
        with nogil:
            for i in range(starts.shape[0]):
                memcpy(&out[ends[i]], self._data + starts[i], ends[i + 1] - ends[i])
        return Strings(data, offsets)


cdef _new_data(Py_ssize_t size):
    data = np.empty(size + PADDING, np.uint8)
    data[size:] = 0
    return data


def pack(list texts):
    """Return the texts, which must all be str, as Strings."""
    cdef Py_ssize_t i, size = 0, count = len(texts)
    cdef const char* start = NULL
    cdef list encoded = []
    offsets = np.zeros(count + 1, np.int64)
    cdef int64_t[::1] ends = offsets
    cdef size_t[::1] starts = np.empty(count, np.uintp)
    is_ascii = str.isascii
    for i in range(count):
        text = texts[i]
        # ASCII is UTF-8 already. For other text, Python would keep the copy alive inside the user's string.
        # This way of calling makes no tuple of arguments.
        if PyObject_CallFunctionObjArgs(is_ascii, <void*>text, NULL) is True:
            start = PyUnicode_AsUTF8AndSize(text, &size)
        else:
            text = PyUnicode_AsEncodedString(text, "utf-8", "surrogatepass")
            start, size = <bytes>text, len(<bytes>text)
        encoded.append(text)
        starts[i], ends[i + 1] = <size_t>start, ends[i] + size
    data = _new_data(ends[count])
    cdef uint8_t[::1] out = data
    with nogil:
        for i in range(count):
            memcpy(&out[ends[i]], <const char*>starts[i], ends[i + 1] - ends[i])
    return Strings(data, offsets)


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
    cdef int64_t position, start
    # NumPy sorts the first eight bytes as one big-endian integer, which is many times faster than comparing
    # strings. Only strings that tie there are compared in full.
    for i in range(count):
        if i % SIGNAL_STRINGS == 0:
            PyErr_CheckSignals()
        position = positions[i]
        start = strings._offsets[position]
        for byte in range(min(strings._offsets[position + 1] - start, 8)):
            keys[i] |= <uint64_t>strings._data[start + byte] << 56 - 8 * byte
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
