"""The run-time choice between the AVX2 and the portable vector loops."""

cdef extern from "cpu.h":
    bint dc_has_avx2()

avx2 = dc_has_avx2()


def allow_avx2(bint allowed):
    """Switch paths for the whole process, so that tests can run both. Return whether AVX2 is in use."""
    global avx2
    avx2 = allowed and dc_has_avx2()
    return avx2
