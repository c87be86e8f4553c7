"""All that this package asks of Dask.

Every task is a pure function of the user's partitions, so Dask can make again whatever a lost worker held.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias
from uuid import uuid4

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.threads import Runner

# A `dask.delayed.Delayed`: a value that stays on the workers.
Lazy: TypeAlias = Any

_FAN_IN = 8


def is_partitioned(texts: object) -> bool:
    return hasattr(texts, "map_partitions") and hasattr(texts, "to_delayed")


def partitions_of(texts: Any) -> list[Lazy]:
    """Return the partitions of a bag or a series, one for one, each in a form that can be read many times."""
    if isinstance(texts, import_extra("dask.bag", "dask").Bag):
        # A bag's partition may be an iterator, which its first reader would use up.
        return list(texts.map_partitions(list).to_delayed())
    # The whole optimizer would fuse small partitions. `simplify` only spares reading the other columns,
    # unless there is a filter, which it may use to drop partitions.
    partitions = list(texts.simplify().to_delayed(optimize_graph=False))
    if len(partitions) == texts.npartitions:
        return partitions
    return list(texts.to_delayed(optimize_graph=False))


def task(function: Callable[..., Any], *arguments: Any) -> Lazy:
    """`function(*arguments, runner)`, on one thread: it is Dask that keeps the cores busy."""
    run = import_extra("dask", "dask").delayed(_run, name="docclust", pure=False)
    return run(function, *arguments, dask_key_name=f"{function.__name__}-{uuid4().hex}")


def _run(function: Callable[..., Any], *arguments: Any) -> Any:
    with Runner(1) as runner:
        return function(*arguments, runner)


def constant(value: object) -> Lazy:
    """A value of the driver's, sent once however many tasks read it."""
    return import_extra("dask", "dask").delayed(value, name=f"constant-{uuid4().hex}", traverse=False)


def merged(merge: Callable[..., Any], parts: Sequence[Lazy]) -> Lazy:
    """Merge neighbours, level by level. The order of additions depends on the number of parts alone."""
    while True:
        n_groups = -(-len(parts) // _FAN_IN)
        bounds = [len(parts) * group // n_groups for group in range(n_groups + 1)]
        parts = [task(merge, list(parts[bounds[at] : bounds[at + 1]])) for at in range(n_groups)]
        if n_groups == 1:
            return parts[0]


def persist(*values: Lazy) -> list[Lazy]:
    """Start the work, and keep the results for as long as they are referred to."""
    return list(import_extra("dask", "dask").persist(*values))


def compute(*values: Lazy) -> list[Any]:
    """Bring results to the driver."""
    return list(import_extra("dask", "dask").compute(*values))


def label_array(parts: Sequence[Lazy], sizes: Sequence[float]) -> Any:
    """A Dask array with a chunk for each part. A size that is not known is NaN."""
    # `dask.array.concatenate` would drop the empty chunks, and the rest would not line up with the texts.
    name = f"labels-{uuid4().hex}"
    chunks = {(name, at): part.key for at, part in enumerate(parts)}
    graph = import_extra("dask.highlevelgraph", "dask").HighLevelGraph.from_collections(name, chunks, parts)
    return import_extra("dask.array", "dask").Array(graph, name, (tuple(sizes),), dtype=np.int32)
