from libc.stdint cimport int32_t


cdef extern from "pair_simd.h" nogil:
    Py_ssize_t dc_find_above(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                             float threshold)
    Py_ssize_t dc_find_above_own(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                                 const float* thresholds)
    void dc_maximum(bint avx2, const float* values, Py_ssize_t size, float* maxima)
    void dc_compact(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                    const int32_t* ranks, const int32_t* kept, float* out)
    void dc_transpose(bint avx2, const float* values, Py_ssize_t height, Py_ssize_t width, Py_ssize_t stride,
                      float* out, Py_ssize_t out_stride)


cdef inline float clip_cosine(float cosine) noexcept nogil:
    """A cosine within rounding of 1 is 1, so that copies of a document are at distance 0."""
    cdef float clipped = <float>1 if cosine > <float>0.999999 else cosine
    return <float>-1 if clipped < <float>-1 else clipped
