# How a token is joined to the one before it. No phrase spans a break, and a bound token belongs to the same
# expression as its neighbour.
cdef enum:
    BREAK_JOIN, FREE_JOIN, BOUND_JOIN

# How a token starts: with a small letter, with a capital, or with a capital at the start of a sentence.
cdef enum:
    LOWER_INITIAL, CAPITAL_INITIAL, SENTENCE_INITIAL
