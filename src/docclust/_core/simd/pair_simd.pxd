from libc.stdint cimport int32_t


cdef extern from "pair_simd.h" nogil:
    float dc_clip_cosine(float cosine)
    Py_ssize_t dc_find_above(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                             float threshold)
    void dc_compact(bint avx2, const float* values, Py_ssize_t at, Py_ssize_t stop,
                    const int32_t* ranks, const int32_t* kept, float* out)
    void dc_clip_cosines(bint avx2, const float* values, Py_ssize_t size, float* out)
    void dc_maximum(bint avx2, const float* values, Py_ssize_t size, float* best)
    void dc_count_above(bint avx2, const float* values, Py_ssize_t size, float threshold, int32_t* count_out)
    void dc_update_nearest(bint avx2, const float* values, const int32_t* components, Py_ssize_t size,
                           int32_t doc, int32_t component, float* best, int32_t* nearest)
    void dc_ward(bint avx2, const float* squared_norms, const float* inverse_sizes, Py_ssize_t size,
                 float squared_norm, float inverse_size, float* values)
    void dc_transpose(bint avx2, const float* values, Py_ssize_t height, Py_ssize_t width, Py_ssize_t stride,
                      float* out, Py_ssize_t out_stride)
