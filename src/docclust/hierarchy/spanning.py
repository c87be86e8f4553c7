"""Single linkage as a maximum spanning tree, by Borůvka's method: at most log2(n) searches of all pairs."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from docclust._base.types import Floats, Labels, Positions
from docclust._core.hierarchy.forest import join_groups
from docclust.hierarchy.merges import Merges

# search(groups, docs, best, nearest) writes, at least for `docs`, the nearest document in another group.
Search: TypeAlias = Callable[[Labels, Positions, Floats, Labels], None]


def merge_spanning(search: Search, merges: Merges) -> None:
    """Join each group of documents to its nearest, until there is one."""
    n = merges.n_clusters
    groups, nearest = np.arange(n, dtype=np.int32), np.arange(n, dtype=np.int32)
    # Once a document's nearest has joined its group, this is an upper bound.
    best = np.full(n, np.inf, np.float32)
    while groups.any():
        # The largest group would search the most, and the others will reach it.
        searching = groups != np.bincount(groups).argmax()
        known = groups[nearest] != groups
        to_beat = np.full(n, -np.inf, np.float32)
        np.maximum.at(to_beat, groups[known], best[known])
        search(groups, np.flatnonzero(searching & ~known & (best > to_beat[groups])), best, nearest)
        docs = np.flatnonzero(searching & (groups[nearest] != groups))
        docs = docs[np.argsort(-best[docs], kind="stable")]
        docs = docs[np.sort(np.unique(groups[docs], return_index=True)[1])]
        # Edges that close a cycle tie with the rest of it, so any one of them may go.
        edges, joined = np.column_stack([docs, nearest[docs]]), np.empty(len(docs), bool)
        join_groups(edges, groups, joined.view(np.uint8))
        merges.record(edges[joined], best[docs[joined]])
