"""Scores documents against classes that each have one distribution of terms."""

import numpy as np

from docclust._base.types import Array, Floats


def posteriors(scores: Array) -> tuple[Floats, Array]:
    """From log joint probabilities, documents by classes: (posteriors, each document's log evidence)."""
    top = scores.max(axis=1, keepdims=True)
    # Below this a posterior is 0 to any sum, and the floor keeps it out of the slow subnormal range.
    weights = np.exp(np.maximum(scores - top, -60), dtype=np.float32)
    totals = weights.sum(axis=1, keepdims=True)
    weights /= totals
    return weights, (top + np.log(totals)).ravel()
