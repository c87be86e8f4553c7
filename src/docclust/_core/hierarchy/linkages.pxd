# The six linkages, on a matrix in which larger means closer. For all but SINGLE, COMPLETE and WARD an
# entry is the mean similarity over cross pairs. The first four are reducible.
cdef enum Method:
    SINGLE
    COMPLETE
    AVERAGE
    WARD
    GROUP_AVERAGE
    CENTROID


cdef struct Merge:
    float size_a, size_b, between


cdef inline float merged_entry(Method method, Merge merge, float to_a, float to_b, float size) noexcept nogil:
    """The entry between the union of a and b and a third cluster of `size` (Lance and Williams).

    Written in differences, so that ties stay exact.
    """
    if method == SINGLE:
        return max(to_a, to_b)
    if method == COMPLETE:
        return min(to_a, to_b)
    if method == WARD:
        return merge.between + (
            (merge.size_a + size) * (to_a - merge.between) + (merge.size_b + size) * (to_b - merge.between)
        ) / (merge.size_a + merge.size_b + size)
    return to_a + (to_b - to_a) * (merge.size_b / (merge.size_a + merge.size_b))
