"""What the labeling kernels compute, on dense arrays and plain lists."""

from collections import Counter
from itertools import pairwise

import numpy as np


def distinction(counts, inside):
    """Per term: recall times what its precision gains over chance. `inside` marks the members."""
    held, frequencies = (counts[inside] > 0).sum(axis=0), np.maximum((counts > 0).sum(axis=0), 1)
    return held * np.maximum(held / frequencies - inside.mean(), 0)


def heaviness(counts, inside):
    frequencies = np.maximum((counts > 0).sum(axis=0), 1)
    return (counts[inside] > 0).sum(axis=0) * np.log(1 + len(counts) / frequencies)


def f1(counts, inside, terms):
    """Of "holds one of the terms" as a test of membership."""
    holds = counts[:, terms].any(axis=1)
    return 2 * (holds & inside).sum() / (holds.sum() + inside.sum())


def greedy_name(counts, inside):
    terms = []
    for _ in range(4):
        terms.append(max(range(counts.shape[1]), key=lambda term: f1(counts, inside, [*terms, term])))
    return terms


def center_similarities(unit_rows):
    center = unit_rows.sum(axis=0)
    length = np.linalg.norm(center)
    return unit_rows @ center / length if length > 1e-6 else np.zeros(len(unit_rows))


def central_members(counts, similarities, members):
    terms = [set(np.flatnonzero(row)) for row in counts]
    central = []
    for doc in sorted(members, key=lambda doc: -similarities[doc]):
        shared = (
            (len(terms[doc] & terms[other]), max(len(terms[doc]), len(terms[other]))) for other in central
        )
        if not any(common >= 0.7 * longer for common, longer in shared):
            central.append(doc)
    return central[:5]


def texts_with_pair(texts):
    """For each two adjacent words, in how many of these unpunctuated texts they are so."""
    return Counter(pair for text in texts for pair in set(pairwise(text.split())))
