from libc.stdint cimport uint64_t


cdef inline int popcount(uint64_t bits) noexcept nogil:
    """The number of bits that are set, by sums of ever wider fields."""
    bits -= bits >> 1 & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
    return <int>(((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56)
