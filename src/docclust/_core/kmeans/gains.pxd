from libc.math cimport fabsf, sqrtf


cdef inline float norm_gain(float norm, float step) noexcept nogil:
    """How much a vector's `norm` grows when its square grows by `step`, in a form that does not cancel."""
    return step / (sqrtf(fabsf(norm * norm + step)) + norm + <float>1e-30)
