"""Splits clusters in two by incremental moves. Four tries run at once, in the eight lanes of one vector."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from docclust._core cimport cpu
from docclust._core.lanes cimport dc_spread
from docclust._core.rows cimport Row, Rows, row_of, score_row, squared_length

cdef enum:
    TRIES = 4
    LANES = 8
    # A larger group is split on a sample of about this many entries, and then the rest choose their sides.
    SAMPLE_ENTRIES = 1 << 17
    SAMPLE_ROWS = 1000


# Lanes 2t and 2t + 1 are the two halves of try t.
cdef struct Halves:
    float* table
    bint euclidean
    double squares[LANES]
    double worths[LANES]
    int64_t sizes[LANES]


cdef inline double _worth(bint euclidean, double square, int64_t size) noexcept nogil:
    return square / size if euclidean else sqrt(max(square, 0))


cdef inline void _enter(Halves* halves, Row row, uint8_t* sides, bint choose) noexcept nogil:
    """Add the row on its `sides`; with `choose`, on the side of each try where it gains more."""
    cdef float dots[LANES]
    cdef float shares[LANES]
    cdef double squares[LANES]
    cdef double worths[LANES]
    cdef double row_square = squared_length(row) if halves.euclidean else 1
    cdef int lane, attempt
    score_row(row, halves.table, LANES, dots)
    for lane in range(LANES):
        squares[lane] = halves.squares[lane] + 2 * dots[lane] + row_square
        worths[lane] = _worth(halves.euclidean, squares[lane], halves.sizes[lane] + 1)
        shares[lane] = 0
    if choose:
        sides[0] = 0
        for lane in range(0, LANES, 2):
            sides[0] |= (worths[lane + 1] - halves.worths[lane + 1] > worths[lane] - halves.worths[lane]) << lane // 2
    for attempt in range(TRIES):
        lane = 2 * attempt + (sides[0] >> attempt & 1)
        shares[lane], halves.squares[lane], halves.worths[lane] = 1, squares[lane], worths[lane]
        halves.sizes[lane] += 1
    dc_spread(cpu.avx2, row.values, row.terms, row.size, shares, halves.table, LANES)


cdef inline int _visit(Halves* halves, Row row, uint8_t* sides) noexcept nogil:
    """Move the row in each try where that gains; return in how many."""
    cdef float dots[LANES]
    cdef float shares[LANES]
    cdef double left, joined, left_worth, joined_worth
    cdef double row_square = squared_length(row) if halves.euclidean else 1
    cdef int attempt, own, other, n_moves = 0
    score_row(row, halves.table, LANES, dots)
    memset(shares, 0, sizeof(shares))
    for attempt in range(TRIES):
        own = 2 * attempt + (sides[0] >> attempt & 1)
        other = own ^ 1
        if halves.sizes[own] == 1:
            continue
        left = halves.squares[own] - 2 * dots[own] + row_square
        joined = halves.squares[other] + 2 * dots[other] + row_square
        left_worth = _worth(halves.euclidean, left, halves.sizes[own] - 1)
        joined_worth = _worth(halves.euclidean, joined, halves.sizes[other] + 1)
        if left_worth + joined_worth > halves.worths[own] + halves.worths[other] + 1e-6 * row_square:
            halves.squares[own], halves.squares[other] = left, joined
            halves.worths[own], halves.worths[other] = left_worth, joined_worth
            halves.sizes[own] -= 1
            halves.sizes[other] += 1
            shares[own], shares[other] = -1, 1
            sides[0] ^= 1 << attempt
            n_moves += 1
    if n_moves:
        dc_spread(cpu.avx2, row.values, row.terms, row.size, shares, halves.table, LANES)
    return n_moves


cdef int _bisect(Rows rows, const int64_t* members, Py_ssize_t size, int max_passes, double tolerance,
                    Halves* halves, uint8_t* sides) noexcept nogil:
    cdef Py_ssize_t at, entry, n_moves, step, n_entries = 0
    cdef int lane, attempt, best = 0
    cdef Row row
    for lane in range(LANES):
        halves.squares[lane], halves.sizes[lane] = 0, 0
    for at in range(size):
        n_entries += row_of(rows, members[at]).size
    step = max(min(n_entries // SAMPLE_ENTRIES, size // SAMPLE_ROWS), 1)
    sides[step] = ~sides[0]  # no half starts empty
    for at in range((size - 1) // step + 1):
        _enter(halves, row_of(rows, members[at * step]), sides + at * step, False)
    for _ in range(max_passes):
        n_moves = 0
        for at in range((size - 1) // step + 1):
            n_moves += _visit(halves, row_of(rows, members[at * step]), sides + at * step)
        if n_moves * step <= tolerance * size * TRIES:
            break
    if step > 1:
        for at in range(size):
            if at % step:
                _enter(halves, row_of(rows, members[at]), sides + at, True)
    for attempt in range(1, TRIES):
        if (halves.worths[2 * attempt] + halves.worths[2 * attempt + 1]
                > halves.worths[2 * best] + halves.worths[2 * best + 1]):
            best = attempt
    for at in range(size):
        sides[at] = sides[at] >> best & 1
    if n_entries > rows.n_terms // 4:
        memset(halves.table, 0, rows.n_terms * LANES * sizeof(float))
    else:
        for at in range(size):
            row = row_of(rows, members[at])
            for entry in range(row.size):
                memset(halves.table + <Py_ssize_t>row.terms[entry] * LANES, 0, LANES * sizeof(float))
    return best


def bisect(Rows rows, const int64_t[::1] members, const int64_t[::1] bounds, bint euclidean, int max_passes,
           double tolerance, float[:, ::1] table, Py_ssize_t start, Py_ssize_t stop, uint8_t[::1] sides,
           double[:, ::1] worths_out):
    """Split groups [start, stop); group g is the rows members[bounds[g]:bounds[g + 1]].

    `sides` runs beside `members`: random bits going in, 0 or 1 coming out. `worths_out` gets the objective
    of each half; a group of fewer than two rows is skipped. `table` is terms by 8, and zero
    before and after.
    """
    cdef Py_ssize_t group, size
    cdef int best
    cdef Halves halves
    halves.table, halves.euclidean = &table[0, 0], euclidean
    with nogil:
        for group in range(start, stop):
            size = bounds[group + 1] - bounds[group]
            if size > 1:
                best = _bisect(rows, &members[bounds[group]], size, max_passes, tolerance, &halves,
                               &sides[bounds[group]])
                worths_out[group, 0], worths_out[group, 1] = halves.worths[2 * best], halves.worths[2 * best + 1]
