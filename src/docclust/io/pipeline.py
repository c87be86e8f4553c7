"""Runs one stage of a stream on threads, so that parsing, labelling and writing overlap."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from docclust._base.threads import default_threads

Item = TypeVar("Item")
Result = TypeVar("Result")

# Each thread of a stage holds a block, so this bounds the memory on a large machine.
MAX_STAGE_THREADS = 8


def map_ahead(
    task: Callable[[Item], Result], items: Iterable[Item], n_threads: int | None
) -> Iterator[Result]:
    """Yield `task(item)` for each item, in order, working a few items ahead of the consumer.

    Errors come in order too, whether a task or `items` raised them, so they do not depend on `n_threads`.
    """
    n_threads = min(n_threads or default_threads(), MAX_STAGE_THREADS)
    if n_threads == 1:
        yield from map(task, items)
        return
    pool = ThreadPoolExecutor(n_threads, "docclust")
    pending: deque[Future[Result]] = deque()
    try:
        for future in _submitted(pool, task, items):
            pending.append(future)
            if len(pending) > n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _submitted(
    pool: ThreadPoolExecutor, task: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Future[Result]]:
    try:
        for item in items:
            try:
                future = pool.submit(task, item)
            except RuntimeError as error:
                raise MemoryError("there is no room for another thread.") from error
            yield future
    except Exception as error:
        failed: Future[Result] = Future()
        failed.set_exception(error)
        yield failed
