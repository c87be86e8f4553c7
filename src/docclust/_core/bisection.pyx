"""Splits clusters in two by incremental moves. Four tries run at once, in the eight lanes of one vector."""

from libc.math cimport fabsf, sqrt, sqrtf
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from docclust._core cimport cpu
from docclust._core.lanes cimport dc_growth, dc_spread
from docclust._core.rows cimport Row, Rows, row_of, score_row, squared_length

cdef enum:
    TRIES = 4
    LANES = 8
    # A larger group is split on a sample of about this many entries, and then the rest choose their sides.
    SAMPLE_ENTRIES = 1 << 17
    SAMPLE_ROWS = 1000


# Lanes 2t and 2t + 1 are the two halves of try t. Which way a row goes is unpredictable, so every step below
# is a loop over the lanes without a branch.
cdef struct Halves:
    float* table
    bint euclidean
    double squares[LANES]
    float lengths[LANES]
    float sizes[LANES]  # exact up to 16 million, and only their ratios matter beyond
    # By a row's sides: -1 in the lanes that hold it, 1 in the others.
    float moves[1 << TRIES][LANES]


cdef inline double _worth(Halves* halves, int lane) noexcept nogil:
    if halves.euclidean:
        return halves.squares[lane] / halves.sizes[lane]
    return sqrt(max(halves.squares[lane], 0))


cdef inline void _gains(Halves* halves, const float* signs, const float* dots, float row_square,
                        float* gains) noexcept nogil:
    """What each lane gains if the row joins it (sign 1) or leaves it (-1). The last one cannot leave."""
    cdef float signed_dots[LANES]
    cdef float barred[LANES]
    cdef float step
    cdef int lane
    for lane in range(LANES):
        signed_dots[lane] = signs[lane] * dots[lane]
        barred[lane] = <float>-1e30 * (halves.sizes[lane] + signs[lane] == 0)
    if not halves.euclidean:
        dc_growth(cpu.avx2, signed_dots, halves.lengths, barred, LANES, gains)
        return
    for lane in range(LANES):
        step = row_square + 2 * signed_dots[lane]
        step -= signs[lane] * <float>halves.squares[lane] / halves.sizes[lane]
        gains[lane] = barred[lane] + step / (halves.sizes[lane] + signs[lane] - barred[lane])


cdef inline void _apply(Halves* halves, Row row, const float* shares, const float* dots,
                        float row_square) noexcept nogil:
    cdef int lane
    for lane in range(LANES):
        halves.squares[lane] += shares[lane] * (2 * dots[lane] + shares[lane] * row_square)
        halves.lengths[lane] = sqrtf(fabsf(<float>halves.squares[lane]))
        halves.sizes[lane] += shares[lane]
    dc_spread(cpu.avx2, row.values, row.terms, row.size, shares, halves.table, LANES)


cdef inline void _enter(Halves* halves, Row row, uint8_t* sides, bint choose) noexcept nogil:
    """Add the row on its `sides`; with `choose`, on the side of each try where it gains more."""
    cdef float dots[LANES]
    cdef float shares[LANES]
    cdef float gains[LANES]
    cdef float row_square = <float>squared_length(row) if halves.euclidean else 1
    cdef int lane, attempt
    score_row(row, halves.table, LANES, dots)
    if choose:
        for lane in range(LANES):
            shares[lane] = 1
        _gains(halves, shares, dots, row_square, gains)
        sides[0] = 0
        for attempt in range(TRIES):
            sides[0] |= (gains[2 * attempt + 1] > gains[2 * attempt]) << attempt
    for lane in range(LANES):
        shares[lane] = (1 - halves.moves[sides[0] % (1 << TRIES)][lane]) / 2
    _apply(halves, row, shares, dots, row_square)


cdef inline int _visit(Halves* halves, Row row, uint8_t* sides) noexcept nogil:
    """Move the row in each try where that gains; return in how many."""
    cdef float dots[LANES]
    cdef float shares[LANES]
    cdef float gains[LANES]
    cdef float row_square = <float>squared_length(row) if halves.euclidean else 1
    cdef const float* before = halves.moves[sides[0] % (1 << TRIES)]
    cdef int attempt, lane, gaining, flips = 0, n_moves = 0
    score_row(row, halves.table, LANES, dots)
    _gains(halves, before, dots, row_square, gains)
    for attempt in range(TRIES):
        gaining = gains[2 * attempt] + gains[2 * attempt + 1] > <float>1e-6 * row_square
        flips |= gaining << attempt
        n_moves += gaining
    if flips:
        sides[0] ^= flips
        for lane in range(LANES):
            shares[lane] = (before[lane] - halves.moves[sides[0] % (1 << TRIES)][lane]) / 2
        _apply(halves, row, shares, dots, row_square)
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
        if (_worth(halves, 2 * attempt) + _worth(halves, 2 * attempt + 1)
                > _worth(halves, 2 * best) + _worth(halves, 2 * best + 1)):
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
    cdef int best, bits, lane
    cdef Halves halves
    halves.table, halves.euclidean = &table[0, 0], euclidean
    for bits in range(1 << TRIES):
        for lane in range(LANES):
            halves.moves[bits][lane] = -1 if (bits >> lane // 2 & 1) == lane % 2 else 1
    with nogil:
        for group in range(start, stop):
            size = bounds[group + 1] - bounds[group]
            if size > 1:
                best = _bisect(rows, &members[bounds[group]], size, max_passes, tolerance, &halves,
                               &sides[bounds[group]])
                worths_out[group, 0] = _worth(&halves, 2 * best)
                worths_out[group, 1] = _worth(&halves, 2 * best + 1)
