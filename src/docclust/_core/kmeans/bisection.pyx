"""Splits clusters in two by Hartigan's method. Four runs go at once, in the eight lanes of one vector."""

from libc.math cimport fabsf, sqrt, sqrtf
from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from docclust._core.kmeans.gains cimport norm_gain
from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_spread
from docclust._core.sparse.rows cimport Row, Rows, prefetch_row, row_of, score_row, squared_norm


cdef enum:
    N_INIT = 4
    LANES = 8
    ALL_RUNS = (1 << N_INIT) - 1
    # To read a row costs as much as this many nonzeros.
    ROW_COST = 8
    # In sizing a sample, no row counts as more nonzeros than this, so that long rows still come in numbers.
    MAX_ROW_COST = 80

# The columns that the scratch table of `bisect` needs.
N_HALVES = 2 * N_INIT

cdef float[LANES] JOINS = [1, 1, 1, 1, 1, 1, 1, 1]


# Lanes 2t and 2t + 1 are the two halves of run t. Which way a row goes is unpredictable, so every step below
# is a loop over the lanes without a branch.
cdef struct Halves:
    float* table
    const float* weights  # of the rows, or NULL
    bint euclidean
    int max_passes
    double tolerance
    Py_ssize_t sample_nnz
    double whole_square  # of the sum of all the rows that have entered
    double whole_size  # their number, or their total weight
    double squares[LANES]
    float levels[LANES]  # the objective of each half: |S|, or if `euclidean` |S|² / n
    float sizes[LANES]  # exact up to 16 million, and only their ratios matter beyond
    # By a row's sides: 1 in the lanes that hold it, 0 in the others.
    float holds[1 << N_INIT][LANES]
    # By its sides and the runs in which it moves: -1 in the lanes that it leaves, 1 in those that it joins.
    float moves[1 << N_INIT][1 << N_INIT][LANES]


cdef inline double _objective(Halves* halves, double square, double size) noexcept nogil:
    return square / max(size, 1e-30) if halves.euclidean else sqrt(max(square, 0))


cdef inline double _split_objective(Halves* halves, int run) noexcept nogil:
    return (_objective(halves, halves.squares[2 * run], halves.sizes[2 * run])
            + _objective(halves, halves.squares[2 * run + 1], halves.sizes[2 * run + 1]))


cdef inline void _gains(Halves* halves, const float* dots, float row_square, float weight,
                        const float* shares, cpu.restrict_floats gains_out) noexcept nogil:
    """Write what each half gains if a row joins it (its share is its weight) or leaves it (minus that).

    The last row of a half cannot leave. Totals of weights are rounded, so a half counts as empty with under
    a thousandth of the row's weight.
    """
    cdef float square = weight * weight * row_square, least = <float>1e-3 * weight
    cdef float size, step, barred
    cdef Py_ssize_t lane, n_lanes = cpu.opaque(1) * LANES
    if halves.euclidean:
        for lane in range(n_lanes):
            size = halves.sizes[lane] + shares[lane]
            barred = <float>-1e30 if size < least else <float>0
            step = square + <float>2 * shares[lane] * dots[lane] - shares[lane] * halves.levels[lane]
            gains_out[lane] = barred + step / (size - barred)
    else:
        for lane in range(n_lanes):
            barred = <float>-1e30 if halves.sizes[lane] + shares[lane] < least else <float>0
            step = square + <float>2 * shares[lane] * dots[lane]
            gains_out[lane] = barred + norm_gain(halves.levels[lane], step)


cdef inline void _apply(Halves* halves, Row row, const float* shares, const float* dots,
                        float row_square) noexcept nogil:
    """Add these `shares` of a row to the halves."""
    cdef float own[LANES]
    cdef Py_ssize_t lane
    for lane in range(LANES):
        own[lane] = shares[lane]
    for lane in range(LANES):
        halves.squares[lane] += own[lane] * (<float>2 * dots[lane] + own[lane] * row_square)
    for lane in range(LANES):
        halves.sizes[lane] += own[lane]
    if halves.euclidean:
        for lane in range(cpu.opaque(1) * LANES):
            halves.levels[lane] = <float>halves.squares[lane] / (halves.sizes[lane] + <float>1e-30)
    else:
        for lane in range(LANES):
            halves.levels[lane] = sqrtf(fabsf(<float>halves.squares[lane]))
    dc_spread(cpu.avx2, row.data, row.indices, row.size, shares, halves.table, LANES)


cdef inline const float* _scaled(const float* shares, float weight, float* buffer) noexcept nogil:
    cdef int lane
    if weight == 1:
        return shares
    for lane in range(LANES):
        buffer[lane] = weight * shares[lane]
    return buffer


cdef inline float _weight(Halves* halves, Py_ssize_t doc) noexcept nogil:
    return 1 if halves.weights == NULL else halves.weights[doc]


cdef inline float _square(Halves* halves, Row row) noexcept nogil:
    return <float>squared_norm(row) if halves.euclidean else 1


cdef inline void _enter(Halves* halves, Rows rows, Py_ssize_t doc, uint8_t* sides,
                        bint choose) noexcept nogil:
    """Add the row on its `sides`; with `choose`, on the side of each run where it gains more."""
    cdef float dots[LANES]
    cdef float gains[LANES]
    cdef float buffer[LANES]
    cdef Row row = row_of(rows, doc)
    cdef float weight = _weight(halves, doc), row_square = _square(halves, row)
    cdef int run, chosen = 0
    score_row(row, halves.table, LANES, dots)
    halves.whole_square += weight * (2 * (<double>dots[0] + dots[1]) + weight * row_square)
    halves.whole_size += weight
    if choose:
        _gains(halves, dots, row_square, weight, _scaled(JOINS, weight, buffer), gains)
        for run in range(N_INIT):
            chosen |= (gains[2 * run + 1] > gains[2 * run]) << run
        sides[0] = <uint8_t>chosen
    _apply(halves, row, _scaled(halves.holds[sides[0] & ALL_RUNS], weight, buffer), dots, row_square)


cdef inline int _visit(Halves* halves, Rows rows, Py_ssize_t doc, uint8_t* sides) noexcept nogil:
    """Move the row in each run where that gains; return in how many."""
    cdef float dots[LANES]
    cdef float gains[LANES]
    cdef float buffer[LANES]
    cdef Row row = row_of(rows, doc)
    cdef float weight = _weight(halves, doc), row_square = _square(halves, row)
    cdef int run, gaining, before = sides[0] & ALL_RUNS, flips = 0, n_moves = 0
    score_row(row, halves.table, LANES, dots)
    cdef const float* shares = _scaled(halves.moves[before][<int>ALL_RUNS], weight, buffer)
    _gains(halves, dots, row_square, weight, shares, gains)
    for run in range(N_INIT):
        gaining = gains[2 * run] + gains[2 * run + 1] > <float>1e-6 * weight * row_square
        flips |= gaining << run
        n_moves += gaining
    if flips:
        sides[0] ^= flips
        _apply(halves, row, _scaled(halves.moves[before][flips], weight, buffer), dots, row_square)
    return n_moves


cdef void _bisect(Rows rows, const int64_t* members, Py_ssize_t size, Halves* halves, uint8_t* sides,
                  double* objectives_out) noexcept nogil:
    cdef Py_ssize_t at, entry, n_moves, step, nnz = 0
    cdef int lane, run, best = 0
    cdef Row row
    halves.whole_square, halves.whole_size = 0, 0
    for lane in range(LANES):
        halves.squares[lane], halves.sizes[lane] = 0, 0
    for at in range(size):
        nnz += row_of(rows, members[at]).size
    step = max(min(nnz + ROW_COST * size, MAX_ROW_COST * size) // halves.sample_nnz, 1)
    sides[step] = ~sides[0]  # no half starts empty
    for at in range((size - 1) // step + 1):
        prefetch_row(row_of(rows, members[min((at + 2) * step, size - 1)]))
        _enter(halves, rows, members[at * step], sides + at * step, False)
    for _ in range(halves.max_passes):
        n_moves = 0
        for at in range((size - 1) // step + 1):
            n_moves += _visit(halves, rows, members[at * step], sides + at * step)
        if n_moves * step <= halves.tolerance * size * N_INIT:
            break
    if step > 1:
        for at in range(size):
            if at % step:
                prefetch_row(row_of(rows, members[min(at + 2, size - 1)]))
                _enter(halves, rows, members[at], sides + at, True)
    for run in range(1, N_INIT):
        if _split_objective(halves, run) > _split_objective(halves, best):
            best = run
    for at in range(size):
        sides[at] = sides[at] >> best & 1
    if nnz > rows.n_columns // 4:
        memset(halves.table, 0, rows.n_columns * LANES * sizeof(float))
    else:
        for at in range(size):
            row = row_of(rows, members[at])
            for entry in range(row.size):
                memset(halves.table + <Py_ssize_t>row.indices[entry] * LANES, 0, LANES * sizeof(float))
    objectives_out[0] = _objective(halves, halves.whole_square, halves.whole_size)
    objectives_out[1] = _split_objective(halves, best)


cdef cpu.void_avx2 _bisect_avx2(Rows rows, const int64_t* members, Py_ssize_t size, Halves* halves,
                                uint8_t* sides, double* objectives_out) noexcept nogil:
    _bisect(rows, members, size, halves, sides, objectives_out)


def bisect(Rows rows, const int64_t[::1] members, const int64_t[::1] bounds, bint euclidean, int max_passes,
           double tolerance, Py_ssize_t sample_nnz, float[:, ::1] table, Py_ssize_t start, Py_ssize_t stop,
           uint8_t[::1] sides, double[:, ::1] objectives_out, const float[::1] weights=None):
    """Split groups [start, stop); group g is the rows members[bounds[g]:bounds[g + 1]].

    A large group is split on a sample of about `sample_nnz` nonzeros, and then the rest choose their sides.
    `sides` runs beside `members`: random bits going in, 0 or 1 coming out. `objectives_out` gets the
    objective before and after the split; a group of fewer than two rows is skipped. `table` is terms by
    N_HALVES, and is left as it came: all zeros. `weights` has a positive number for each of `rows`.
    """
    cdef Py_ssize_t group, first, size
    cdef int bits, flips, lane
    cdef Halves halves
    halves.table, halves.euclidean = &table[0, 0], euclidean
    halves.weights = NULL
    if weights is not None:
        halves.weights = &weights[0]
    halves.max_passes, halves.tolerance, halves.sample_nnz = max_passes, tolerance, sample_nnz
    for bits in range(1 << N_INIT):
        for lane in range(LANES):
            halves.holds[bits][lane] = (bits >> lane // 2 & 1) == lane % 2
    for bits in range(1 << N_INIT):
        for flips in range(1 << N_INIT):
            for lane in range(LANES):
                halves.moves[bits][flips][lane] = halves.holds[bits ^ flips][lane] - halves.holds[bits][lane]
    with nogil:
        for group in range(start, stop):
            first, size = bounds[group], bounds[group + 1] - bounds[group]
            if size > 1 and cpu.avx2:
                _bisect_avx2(rows, &members[first], size, &halves, &sides[first], &objectives_out[group, 0])
            elif size > 1:
                _bisect(rows, &members[first], size, &halves, &sides[first], &objectives_out[group, 0])
