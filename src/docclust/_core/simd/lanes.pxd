from libc.stdint cimport int32_t


cdef extern from "lanes_simd.h" nogil:
    float dc_top(bint avx2, const float* scores, Py_ssize_t width)
    Py_ssize_t dc_lane_of(bint avx2, const float* scores, Py_ssize_t width, float score)
    bint dc_rescale(bint avx2, float* scores, float factor, const float* scales, const float* biases,
                    Py_ssize_t width)
    void dc_spread(bint avx2, const float* data, const int32_t* indices, Py_ssize_t size, const float* shares,
                   float* table, Py_ssize_t width)
