# The six linkages, on a matrix of similarities. For all but SINGLE, COMPLETE and WARD, an entry is the mean
# similarity over the cross pairs of two clusters.
cdef enum Method:
    SINGLE, COMPLETE, AVERAGE, WARD, GROUP_AVERAGE, CENTROID


cdef struct Merge:
    float size_a, size_b, a_to_b


cdef inline float lance_williams(Method method, Merge merge, float to_a, float to_b,
                                 float size) noexcept nogil:
    """The entry between the union of a and b and a third cluster of `size` (Lance and Williams, 1967).

    The formulas are written in differences, so that ties stay exact.
    """
    cdef float from_a, from_b
    if method == SINGLE:
        return max(to_a, to_b)
    if method == COMPLETE:
        return min(to_a, to_b)
    if method == WARD:
        from_a = (merge.size_a + size) * (to_a - merge.a_to_b)
        from_b = (merge.size_b + size) * (to_b - merge.a_to_b)
        return merge.a_to_b + (from_a + from_b) / (merge.size_a + merge.size_b + size)
    return to_a + (to_b - to_a) * (merge.size_b / (merge.size_a + merge.size_b))
