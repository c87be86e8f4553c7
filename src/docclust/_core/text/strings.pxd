cimport cython
from libc.stdint cimport int64_t, uint8_t

cdef enum:
    # Readable bytes after the last string, so that wide loads need no bounds check.
    PADDING = 64


@cython.final
cdef class Strings:
    cdef readonly object data, offsets
    cdef Py_ssize_t count
    cdef const uint8_t* _data
    cdef const int64_t* _offsets
