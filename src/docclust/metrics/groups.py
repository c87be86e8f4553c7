"""Labels of any type, as group numbers."""

import math
from collections.abc import Hashable, Iterable

import numpy as np

from docclust._base.types import Positions
from docclust._base.validation import is_ordered


def number_groups(labels: Iterable[Hashable], name: str) -> tuple[Positions, Positions]:
    """Number the distinct labels from 0, with no gaps. Return each document's number, and each group's size.

    -1, None and NaN are labels like any other.
    """
    if not is_ordered(labels):
        raise TypeError(
            f"{name} must hold one label per document, in order; got a single {type(labels).__name__}."
        )
    if hasattr(labels, "__array__"):
        labels = array = np.asarray(labels)
        if array.ndim != 1:
            raise ValueError(f"{name} must hold one label per document; got shape {array.shape}.")
        if array.dtype.kind == "i" and array.size and -1 <= array.min() <= array.max() < array.size:
            bins = np.add(array, 1, dtype=np.int64)  # small integers can be counted without a sort
            sizes = np.bincount(bins)
            used = sizes > 0
            group_of_bin = used.cumsum() - 1
            return group_of_bin.take(bins), sizes[used]
        if array.dtype.kind != "O":
            return np.unique(array, return_inverse=True, return_counts=True)[1:]
    # NumPy would turn 1 and "1" into one label, and cannot sort None among strings.
    numbers: dict[Hashable, int] = {}
    keys = (
        math.nan if isinstance(label, float | np.floating) and label != label else label for label in labels
    )
    try:
        groups = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
    except TypeError as error:
        raise TypeError(f"{name} must hold one hashable label per document: {error}.") from None
    return groups, np.bincount(groups)
