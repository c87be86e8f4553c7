"""The `progress` parameter of long fits."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

from docclust._base.extras import import_extra
from docclust._base.parameters import check_flag

# Called with (stage, done, total), on the thread that called docclust; total is None while unknown.
Report: TypeAlias = Callable[[str, int, int | None], object]
Progress: TypeAlias = bool | Report


def silent(stage: str, done: int, total: int | None) -> None:
    """The report that goes nowhere."""


@contextmanager
def reporting(progress: Progress) -> Iterator[Report]:
    """Give the function to report to: the user's own, bars on standard error, or `silent`."""
    if callable(progress):
        yield progress
        return
    if not check_flag("progress", progress):
        yield silent
        return
    bar: Any = import_extra("tqdm.auto", "cli").tqdm(leave=False, unit="")

    def report(stage: str, done: int, total: int | None) -> None:
        if stage != bar.desc:
            bar.desc, bar.total = stage, total
            bar.reset()
        bar.update(done - bar.n)

    with bar:
        yield report
