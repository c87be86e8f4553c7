"""Single linkage as a maximum spanning tree (Gower and Ross, 1969), by Borůvka's algorithm."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from docclust._base.types import Floats, Labels, Positions
from docclust._core.hierarchy.forest import union_components
from docclust.hierarchy.merges import Merges

# search(components, queries, similarities, nearest) writes each query's nearest vertex in another component.
Search: TypeAlias = Callable[[Labels, Positions, Floats, Labels], None]


def boruvka(search: Search, merges: Merges) -> None:
    """Unite each component with its nearest until one is left, in at most log2(n) searches of all pairs."""
    n = merges.n_clusters
    components, nearest = np.arange(n, dtype=np.int32), np.arange(n, dtype=np.int32)
    # Once a vertex and its nearest are in one component, its similarity is only an upper bound.
    similarities = np.full(n, np.inf, np.float32)
    while components.any():
        # The largest component would need the most searches, and the others will reach it.
        searching = components != np.bincount(components).argmax()
        valid = components[nearest] != components
        best_known = np.full(n, -np.inf, np.float32)
        np.maximum.at(best_known, components[valid], similarities[valid])
        promising = ~valid & (similarities > best_known[components])
        search(components, np.flatnonzero(searching & promising), similarities, nearest)

        vertices = np.flatnonzero(searching & (components[nearest] != components))
        vertices = vertices[np.argsort(-similarities[vertices], kind="stable")]
        _, best_of_each = np.unique(components[vertices], return_index=True)
        vertices = vertices[np.sort(best_of_each)]
        edges = np.column_stack([vertices, nearest[vertices]])
        # An edge that closes a cycle ties with the rest of the cycle, so it can be left out.
        used = np.empty(len(edges), bool)
        union_components(edges, components, used.view(np.uint8))
        merges.record(edges[used], similarities[vertices[used]])
