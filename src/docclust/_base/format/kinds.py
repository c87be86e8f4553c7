"""What a kind of field is, and the kinds that live in the JSON document."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from docclust._base.types import Array

# Leaves room to add counts together in 64 bits.
LARGEST = 2**53


class Kind(Protocol):
    """Turns a value into JSON and arrays, and back. `at` is the field's path, which also names its arrays."""

    def write(self, value: Any, at: str, out: "Writer") -> Any: ...

    def read(self, saved: Any, at: str, source: "Reader") -> Any:
        """Raise ValueError unless the value is fit for a kernel."""


@dataclass
class Writer:
    arrays: dict[str, Array] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)


@dataclass
class Reader:
    """`sizes` holds the named dimensions; `failure` opens an error message; `lazy` lets `Later` wait."""

    array: Callable[[str], Array]
    failure: str
    lazy: bool
    sizes: dict[str, int] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)

    def read(self, kind: Kind, saved: Any, at: str) -> Any:
        """Read a field. Whatever is wrong with it becomes one ValueError that says where."""
        try:
            return kind.read(saved, at, self)
        except _LocatedError:
            raise
        except (ValueError, TypeError, OverflowError, RecursionError) as error:
            where = at.strip("/") or "its content"
            raise _LocatedError(f"{self.failure}: {where}: {str(error).rstrip('.')}.") from None

    def agree(self, dimension: str | int | None, size: int) -> None:
        """The first use of a name sets its size, and all others must match. None is any size."""
        expected = self.sizes.setdefault(dimension, size) if isinstance(dimension, str) else dimension
        if expected not in (None, size):
            raise ValueError(f"has size {size} where {dimension} is {expected}")


class _LocatedError(ValueError):
    pass


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def expect(saved: Any, *types: type) -> Any:
    if type(saved) not in types:
        raise ValueError(f"must be {types[0].__name__}, not {type(saved).__name__}")
    return saved


@dataclass(frozen=True)
class Scalar:
    """A bool, a str, or a finite number in a closed range. An int may be the size of a `dimension`."""

    type: type
    low: float = -math.inf
    high: float = math.inf
    dimension: str | None = None

    def write(self, value: Any, at: str, out: Writer) -> Any:
        return self.type(value)

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        expect(saved, self.type)
        if self.type in (int, float) and not (math.isfinite(saved) and self.low <= saved <= self.high):
            raise ValueError(f"{saved} is out of range")
        source.agree(self.dimension, saved)
        return saved


FLAG, TEXT, REAL = Scalar(bool), Scalar(str), Scalar(float)
COUNT, AMOUNT = Scalar(int, 0, LARGEST), Scalar(float, 0)


def size_of(dimension: str, low: int = 0) -> Scalar:
    return Scalar(int, low, 2**31 - 1, dimension)


@dataclass(frozen=True)
class Maybe:
    """A value or None."""

    kind: Kind

    def write(self, value: Any, at: str, out: Writer) -> Any:
        return None if value is None else self.kind.write(value, at, out)

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        return None if saved is None else self.kind.read(saved, at, source)


@dataclass(frozen=True)
class ListOf:
    kind: Kind
    length: str | None = None

    def write(self, value: Any, at: str, out: Writer) -> Any:
        return [self.kind.write(item, f"{at}/{place}", out) for place, item in enumerate(value)]

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        source.agree(self.length, len(expect(saved, list)))
        if self.kind is TEXT and set(map(type, saved)) <= {str}:  # the commonest list, checked at once
            return saved
        return [self.kind.read(item, f"{at}/{place}", source) for place, item in enumerate(saved)]


@dataclass(frozen=True)
class Shared:
    """An object that several fields may hold. The first writes it, and the others write `name`."""

    name: str
    kind: Kind

    def write(self, value: Any, at: str, out: Writer) -> Any:
        if out.shared.get(self.name) is value:
            return self.name
        out.shared.setdefault(self.name, value)
        return self.kind.write(value, at, out)

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        if saved == self.name and self.name in source.shared:
            return source.shared[self.name]
        value = self.kind.read(saved, at, source)
        source.shared.setdefault(self.name, value)
        return value
