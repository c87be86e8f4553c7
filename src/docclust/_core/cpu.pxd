from libc.stdint cimport uint64_t


cdef extern from "cpu.h" nogil:
    void prefetch "dc_prefetch"(const void* address)
    int lowest_bit "dc_lowest_bit"(uint64_t bits)  # bits must not be 0

# Whether the vector loops take their AVX2 path, and the dense product its AVX-512 one.
cdef bint avx2, avx512
