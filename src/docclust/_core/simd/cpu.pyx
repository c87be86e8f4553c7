"""The run-time choice between the paths of the vector loops."""

cdef extern from "cpu.h":
    bint dc_has_neon()
    bint dc_has_avx2()
    bint dc_has_avx512()
    bint dc_has_vnni()

# The paths of this kind of processor, from the slowest to the fastest. All give the same bits.
PATHS = ("neon",) if dc_has_neon() else ("portable", "avx2", "avx512")


def use_at_most(path):
    """Switch paths for the whole process, so that tests can run each. Return the one now in use."""
    global avx2, avx512, vnni
    avx2 = PATHS.index(path) >= 1 and dc_has_avx2()
    avx512 = avx2 and path == "avx512" and dc_has_avx512()
    vnni = avx512 and dc_has_vnni()
    return PATHS[2 if avx512 else 1 if avx2 else 0]


use_at_most(PATHS[len(PATHS) - 1])
