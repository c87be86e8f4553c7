"""Joins clusters greedily, from the products between them."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t

import numpy as np

CRITERIA = ("spherical", "euclidean", "affinity")
cdef enum:
    SPHERICAL, EUCLIDEAN, AFFINITY

# In place of a partner: there is none, or it is unknown and the appeal is only an upper bound.
cdef enum:
    NOBODY = -1
    STALE = -2

# Thousands of clusters take seconds to join, so Ctrl-C is answered after every so many steps.
cdef enum:
    SIGNAL_STEPS = 128


cdef struct Groups:
    double* products
    double* sizes
    double* squares
    Py_ssize_t count
    int criterion


cdef inline double _appeal(Groups* groups, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef double product = groups.products[a * groups.count + b]
    cdef double first = groups.squares[a], second = groups.squares[b]
    if groups.criterion == AFFINITY:
        return product / (groups.sizes[a] * groups.sizes[b])
    if groups.criterion == SPHERICAL:
        return sqrt(max(first + second + 2 * product, 0)) - sqrt(first) - sqrt(second)
    return ((first + second + 2 * product) / (groups.sizes[a] + groups.sizes[b])
            - first / groups.sizes[a] - second / groups.sizes[b])


cdef inline int _answer_signals(Py_ssize_t step) except -1 nogil:
    if (step + 1) % SIGNAL_STEPS == 0:
        with gil:
            PyErr_CheckSignals()
    return 0


cdef void _find_partner(Groups* groups, Py_ssize_t a, int32_t* partners, double* appeals) noexcept nogil:
    """Each group looks only at later ones."""
    cdef Py_ssize_t b
    cdef double appeal
    appeals[a], partners[a] = -INFINITY, NOBODY
    for b in range(a + 1, groups.count):
        if groups.sizes[b] > 0:
            appeal = _appeal(groups, a, b)
            if appeal > appeals[a]:
                appeals[a], partners[a] = appeal, <int32_t>b


cdef Py_ssize_t _most_eager(Groups* groups, int32_t* partners, double* appeals) noexcept nogil:
    """The first group of the best pair, or NOBODY.

    A stale group looks again only when its bound leads. Most groups want the same small partner, so looking
    again after every join would take cubic time.
    """
    cdef Py_ssize_t best, group
    while True:
        best = NOBODY
        for group in range(groups.count):
            if partners[group] != NOBODY and (best == NOBODY or appeals[group] > appeals[best]):
                best = group
        if best == NOBODY or partners[best] != STALE:
            return best
        _find_partner(groups, best, partners, appeals)


def join_greedily(double[:, ::1] products, double[::1] sizes, int criterion, Py_ssize_t n_joins):
    """Return (pairs, appeals) of the joins, in order; the first of a pair absorbs the second.

    Each join loses the least of the spherical or Euclidean objective, or has the greatest mean product
    (affinity); the lowest pair wins a tie. Groups of size 0 take no part. Both inputs are overwritten.
    """
    cdef Py_ssize_t join, a, b, other, count = sizes.shape[0]
    cdef double appeal
    pairs, chosen = np.empty((n_joins, 2), np.int32), np.empty(n_joins)
    cdef int32_t[:, ::1] pairs_out = pairs
    cdef double[::1] chosen_out = chosen
    cdef int32_t[::1] partners = np.full(count, NOBODY, np.int32)
    cdef double[:, ::1] columns = np.empty((2, count))
    cdef double* appeals = &columns[0, 0]
    cdef Groups groups = Groups(&products[0, 0], &sizes[0], &columns[1, 0], count, criterion)
    with nogil:
        for a in range(count):
            groups.squares[a] = max(products[a, a], 0)
        for a in range(count):
            _answer_signals(a)
            if sizes[a] > 0:
                _find_partner(&groups, a, &partners[0], appeals)
        for join in range(n_joins):
            _answer_signals(join)
            a = _most_eager(&groups, &partners[0], appeals)
            if a == NOBODY:
                with gil:
                    raise ValueError("The clusters cannot be joined: their products are not finite.")
            b = partners[a]
            pairs_out[join, 0], pairs_out[join, 1], chosen_out[join] = a, b, appeals[a]
            groups.squares[a] = max(groups.squares[a] + groups.squares[b] + 2 * products[a, b], 0)
            sizes[a] += sizes[b]
            sizes[b], partners[b] = 0, NOBODY
            # Only the upper triangle is kept up to date.
            for other in range(count):
                if sizes[other] > 0 and other != a:
                    products[min(a, other), max(a, other)] += products[min(b, other), max(b, other)]
            for other in range(b):
                if partners[other] == a or partners[other] == b:
                    partners[other] = STALE
                if other < a and sizes[other] > 0:
                    appeal = _appeal(&groups, other, a)
                    if appeal > appeals[other] or (appeal == appeals[other] and a < partners[other]):
                        appeals[other], partners[other] = appeal, <int32_t>a
            _find_partner(&groups, a, &partners[0], appeals)
    return pairs, chosen
