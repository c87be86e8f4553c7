"""A column of the user's, as a code for each document and the distinct values that the codes stand for."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from docclust._base.types import Array, Positions
from docclust._base.validation import is_ordered
from docclust.metrics.groups import number_groups
from docclust.text.documents import is_missing


class Categories(NamedTuple):
    """Document i has `values[codes[i]]`. The last value is None, which stands for every missing one."""

    codes: Positions
    values: list[Any]

    def take(self, docs: Array) -> "Categories":
        return Categories(self.codes[docs], self.values)

    def sizes(self) -> Positions:
        """Return the number of documents that have each value."""
        return np.bincount(self.codes, minlength=len(self.values))


def check_column(column: Any, name: str) -> Any:
    """Return the column as a list, unless it is an array or a series."""
    if not is_ordered(column):
        raise TypeError(
            f"{name} must hold one value for each document, in order; got a single {type(column).__name__}."
        )
    if len(shape := getattr(column, "shape", (0,))) != 1:
        raise ValueError(
            f"{name} must be one column, such as frame['product']; got a table of shape {shape}."
        )
    return column if isinstance(column, list) or hasattr(column, "__array__") else list(column)


def as_list(column: Any) -> list[Any]:
    """Return the Python values of a column of Arrow, pandas, polars or NumPy, or of any sequence."""
    if isinstance(column, np.ndarray) and column.dtype.kind in "Mm":
        # `tolist` would turn nanoseconds into integers.
        return column.astype(f"{column.dtype.kind}8[us]").tolist()
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(column, method):
            return getattr(column, method)()
    return column if isinstance(column, list) else list(column)


def factorize(column: Any, name: str) -> tuple[Positions, list[Any]]:
    """Return a code for each item of a checked column, and the distinct items, in any order."""
    try:
        if hasattr(column, "factorize"):  # pandas
            codes, distinct = column.factorize(use_na_sentinel=False)
            return codes, as_list(distinct)
        if isinstance(column, np.ndarray) and column.dtype.kind in "biufMm":
            codes, sizes = number_groups(column, name)
            examples = np.empty(len(sizes), column.dtype)
            examples[codes] = column
            return codes, as_list(examples)
        items = as_list(column)
        code_of = {item: code for code, item in enumerate(dict.fromkeys(items))}
    except TypeError as error:
        raise TypeError(f"{name} must hold one plain value for each document: {error}.") from None
    return np.fromiter(map(code_of.__getitem__, items), np.int64, len(items)), list(code_of)


def is_blank(value: Any) -> bool:
    """Whether a value is missing: None, NaN, NaT, or text that is only white space."""
    if isinstance(value, str):
        return not value.strip()
    return is_missing(value) or bool(value != value)


def categorize(column: Any, name: str) -> Categories:
    """Return the categories of a checked column. They are sorted, if they can be compared."""
    codes, distinct = factorize(column, name)
    distinct = [value.item() if isinstance(value, np.number | np.str_) else value for value in distinct]
    present = [code for code, value in enumerate(distinct) if not is_blank(value)]
    with suppress(TypeError):
        present = sorted(present, key=distinct.__getitem__)
    new_codes = np.full(len(distinct), len(present))
    new_codes[present] = np.arange(len(present))
    return Categories(new_codes[codes], [*(distinct[code] for code in present), None])
