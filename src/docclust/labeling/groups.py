"""Groups of documents, and the helpers for arrays that have a row for each group."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions


class Groups(NamedTuple):
    """Group g is the documents `members[bounds[g]:bounds[g + 1]]`. Groups may overlap, or be empty."""

    members: Positions
    bounds: Positions

    @classmethod
    def of(cls, groups: Sequence[Array]) -> "Groups":
        sizes = np.fromiter(map(len, groups), np.int64, len(groups))
        return cls(np.concatenate([np.empty(0, np.int64), *groups], dtype=np.int64), offsets_of(sizes))

    @property
    def sizes(self) -> Positions:
        return self.bounds[1:] - self.bounds[:-1]

    def take(self, chosen: Array) -> "Groups":
        positions, bounds = ranges(self.bounds[chosen], self.sizes[chosen])
        return Groups(self.members[positions], bounds)

    def sample(self, limit: int | Array) -> "Groups":
        """Return a systematic sample of at most `limit` members of each group."""
        sizes = self.sizes
        n_drawn = np.minimum(sizes, limit)
        if (n_drawn == sizes).all():
            return self
        steps, bounds = ranges(np.zeros_like(sizes), n_drawn)
        positions = self.bounds[:-1].repeat(n_drawn) + steps * sizes.repeat(n_drawn) // n_drawn.repeat(
            n_drawn
        )
        return Groups(self.members[positions], bounds)


def ranges(starts: Array, lengths: Array) -> tuple[Positions, Positions]:
    """Return the ranges of these starts and lengths one after another, and their offsets."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths), offsets


def row_indices(indptr: Positions) -> Positions:
    """Return the row of each position."""
    return np.arange(len(indptr) - 1).repeat(indptr[1:] - indptr[:-1])
