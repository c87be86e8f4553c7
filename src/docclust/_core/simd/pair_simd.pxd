from libc.stdint cimport int32_t


cdef extern from "pair_simd.h" nogil:
    float dc_settled(float cosine)
    Py_ssize_t dc_find_above(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop, float floor)
    void dc_compact(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                    const int32_t* ranks, const int32_t* kept, float* out)
    void dc_settle(bint avx2, const float* values, Py_ssize_t size, float* out)
    void dc_raise(bint avx2, const float* values, Py_ssize_t size, float* best)
    void dc_offer(bint avx2, const float* values, const int32_t* groups, Py_ssize_t size,
                  int32_t doc, int32_t group, float* best, int32_t* nearest)
    void dc_ward(bint avx2, const float* squares, const float* inverse_sizes, Py_ssize_t size,
                 float square, float inverse_size, float* values)
    void dc_transpose(bint avx2, const float* values, Py_ssize_t height, Py_ssize_t width, Py_ssize_t stride,
                      float* out, Py_ssize_t out_stride)
