"""A cluster as the sum of its rows."""

import numpy as np

from docclust._base.matrix import offsets_of, sort_entries
from docclust._base.threads import BLOCK_ENTRIES, Runner
from docclust._base.types import Array, Positions
from docclust._core.rows import Rows
from docclust._core.sums import sum_groups


def group_members(labels: Array, n_clusters: int) -> tuple[Positions, Positions]:
    """Return (members, bounds): cluster c is `members[bounds[c]:bounds[c + 1]]`, ascending. -1 is in none."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(labels.astype(np.int16) if n_clusters < 2**15 else labels, kind="stable")
    sizes = np.bincount(labels + 1, minlength=n_clusters + 1)
    return order[sizes[0] :], offsets_of(sizes[1:])


def cluster_sums(
    rows: Rows, labels: Array, n_clusters: int, runner: Runner, *, presence: bool = False
) -> Rows:
    """One sparse row per cluster, added up in double precision.

    With `presence`, the values are the numbers of members that hold each term.
    """
    members, bounds = group_members(labels, n_clusters)
    work = offsets_of(np.diff(rows.offsets)[members])[bounds]
    parts = runner.over(
        work,
        lambda start, stop: sum_groups(rows, members, bounds, start, stop, presence),
        max(BLOCK_ENTRIES, rows.n_terms),
    ) or [sum_groups(rows, members, bounds, 0, 0, presence)]
    values, terms, sizes = (np.concatenate(column) for column in zip(*parts, strict=True))
    sums = Rows(values, terms, offsets_of(sizes), rows.n_terms)
    sort_entries(sums, runner)
    return sums
