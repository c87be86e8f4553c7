"""The peer of `find_duplicates`. A timed process imports this file, so it imports nothing else."""

import numpy as np
from rensa import RMinHash, RMinHashLSH


def rensa_flags(texts):
    """Return whether each text has a near-copy, by rensa's bulk calls, which verify no pair.

    Its Rho sketch is a little faster, but finds only 4% of the planted copies.
    """
    matrix = RMinHash.digest_matrix_from_token_sets(map(shingles, texts), 128, 0)
    return np.array(RMinHashLSH(0.8, 128, 8).query_duplicate_flags_matrix_one_shot(matrix))


def shingles(text):
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or words
