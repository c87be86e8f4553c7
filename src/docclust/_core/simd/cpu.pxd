from libc.stdint cimport uint64_t


cdef extern from "cpu.h" nogil:
    # A function with this return type is a copy, compiled for AVX2, of the loop that it calls. On short rows
    # that is much faster than calling a vector loop for each step, and the bits are the same.
    ctypedef void void_avx2 "DC_VOID_AVX2"
    # Nothing else in a function may reach the floats behind a parameter of this type. The compiler can then
    # vectorise a short loop without testing for overlap.
    ctypedef float* restrict_floats "float *__restrict"
    # Returns `count`. GCC unrolls a short loop of known length, and then fails to vectorise its conditions.
    Py_ssize_t opaque "dc_opaque"(Py_ssize_t count)
    void prefetch "dc_prefetch"(const void* address)
    int lowest_bit "dc_lowest_bit"(uint64_t bits)  # bits must not be 0

# Whether the vector loops take their AVX2 path, and those that have one their AVX-512 path. Products of bytes
# also need VNNI there. With none of these, the path is NEON on 64-bit ARM, and the portable one elsewhere.
cdef bint avx2, avx512, vnni
