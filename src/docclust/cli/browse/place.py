"""Where a reader is. All of it is in the page's address, so Back, reload and bookmarks work."""

import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlencode

MAX_STEPS, MAX_CLUSTERS, MAX_QUERY_LENGTH = 30, 100, 200
_STEP = re.compile(r"([^_]*)_([^_]*)(?:_(.*))?", re.DOTALL)


class AddressError(ValueError):
    """An address that leads nowhere. The message is for the reader."""


class Step(NamedTuple):
    """Scatter into `n_clusters` the documents of clusters `ids` that match `query`. Empty means all."""

    ids: tuple[int, ...]
    n_clusters: int
    query: str = ""

    @classmethod
    def of(cls, ids: Iterable[str], n_clusters: str, query: str) -> "Step":
        return cls(
            read_ids(ids), read_number("The number of clusters", n_clusters, 2, MAX_CLUSTERS), _query(query)
        )

    @classmethod
    def parse(cls, text: str) -> "Step":
        """The inverse of `str`: "2.5_8_bond" is clusters 2 and 5, into 8, where they match "bond"."""
        if not (found := _STEP.fullmatch(text)):
            raise AddressError(f"The address has a step that cannot be read: {text!r}.")
        return cls.of(filter(None, found[1].split(".")), found[2], found[3] or "")

    def __str__(self) -> str:
        step = f"{'.'.join(map(str, self.ids))}_{self.n_clusters}"
        return f"{step}_{self.query}" if self.query else step


class Place(NamedTuple):
    """The steps taken from the whole collection, and the query that filters what they lead to."""

    steps: tuple[Step, ...] = ()
    query: str = ""

    @classmethod
    def parse(cls, steps: list[str], query: str) -> "Place":
        if len(steps) > MAX_STEPS:
            raise AddressError(f"A trail can have at most {MAX_STEPS} steps.")
        return cls(tuple(map(Step.parse, steps)), _query(query))

    def link(self, path: str = "/", **more: object) -> str:
        fields = {"step": list(map(str, self.steps)), "q": self.query or (), **more}
        return f"{path}?{urlencode(fields, doseq=True)}".removesuffix("?")

    def at(self, depth: int) -> "Place":
        """After only the first steps, and with no query."""
        return Place(self.steps[:depth])


def read_ids(texts: Iterable[str]) -> tuple[int, ...]:
    """A text may hold several ids with dots between them, as a theme's box does."""
    return tuple(sorted({read_number("A cluster's id", id, -1) for text in texts for id in text.split(".")}))


def read_number(what: str, text: str, low: int, high: int = 2**31 - 1) -> int:
    if not re.fullmatch(r"-?[0-9]{1,10}", text) or not low <= int(text) <= high:
        raise AddressError(f"{what} must be a whole number from {low} to {high:,}; got {text!r}.")
    return int(text)


def _query(text: str) -> str:
    return " ".join(text[:MAX_QUERY_LENGTH].split())
