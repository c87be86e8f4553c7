"""Checks of scalar parameters. Each returns the value in its plain form."""

import math
import sys
import warnings
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from docclust._base.types import Seed

Choice = TypeVar("Choice")


def check_int(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number; got {value!r}.")
    check_number(name, value, low, high)
    return int(value)


def check_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number; got {value!r}.")
    if isinstance(value, int) and value.bit_length() > 1000:
        raise ValueError(f"{name} is far too large.")
    if not low <= float(value) <= high:
        allowed = f"at least {low}" if high == math.inf else f"between {low} and {high}"
        raise ValueError(f"{name} must be {allowed}; got {value}.")
    return float(value)


def check_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {value!r}.")
    return bool(value)


def check_choice(name: str, value: Choice, choices: Collection[str | None]) -> Choice:
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def check_n_clusters(n_clusters: Any, n_documents: int) -> int:
    """`n_documents` counts the non-empty ones."""
    k = check_int("n_clusters", n_clusters, 1)
    if n_documents == 0:
        raise ValueError("Every document is empty, so there is nothing to cluster.")
    if k > n_documents:
        raise ValueError(
            f"n_clusters={k} exceeds the {n_documents} non-empty documents (n_samples={n_documents}); "
            f"ask for at most {n_documents}."
        )
    return k


def as_generator(random_state: Seed) -> "np.random.Generator":
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31 - 1, size=4))
    if isinstance(random_state, np.random.Generator):
        # Drawn from, not used directly: a user's generator may be unable to spawn.
        return np.random.default_rng(random_state.integers(2**31 - 1, size=4))
    return np.random.default_rng(None if random_state is None else check_int("random_state", random_state, 0))


def warn(message: str) -> None:
    """Warn about the user's own line of code."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("docclust."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
