"""Converts values to the plain data of a saved file, and reads them back with the checks kernels need."""

import codecs
import math
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._base.validation import MAX_IDS, as_rows
from docclust._core.sparse.rows import Rows, inspect
from docclust._core.text.strings import Strings

# The largest count in a file. It leaves room to add counts together in 64 bits.
MAX_COUNT = 2**53


def to_plain(value: Any) -> Any:
    """Return the value as nested dicts, lists, JSON scalars and arrays. Matrices become CSR."""
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Strings):
        first, last = value.offsets[[0, -1]]
        return {"utf8": value.data[first:last], "offsets": value.offsets - first}
    if isinstance(value, Rows) or scipy.sparse.issparse(value):
        matrix = scipy.sparse.csr_array(to_matrix(value)) if isinstance(value, Rows) else value
        with Runner(1) as runner:
            rows = as_rows(matrix, runner, "A matrix", allow_empty=True)
        return {
            "data": rows.data,
            "indices": rows.indices,
            "indptr": rows.indptr,
            "n_columns": rows.n_columns,
        }
    return value


class Field:
    """One value of a saved file, not yet trusted. Indexing gives the fields inside it.

    Each method returns the value as one type, or raises a ValueError that names the field and the flaw. In a
    shape or a length, None allows any size.
    """

    def __init__(self, value: Any, path: str = "") -> None:
        self.value, self.path = value, path
        self._children: dict[str | int, Field] = {}

    def __getitem__(self, key: str) -> "Field":
        self.require(key in self._typed(dict), f"has no field {key!r}")
        return self._child(key)

    def optional(self, key: str) -> "Field | None":
        """Return the field, or None if its value is null."""
        return None if self[key].value is None else self[key]

    def names(self) -> list[str]:
        return list(self._typed(dict))

    def items(self, length: int | None = None) -> list["Field"]:
        self._check_shape((len(self._typed(list)),), (length,))
        return [self._child(index) for index in range(len(self.value))]

    def require(self, condition: Any, flaw: str) -> None:
        if not condition:
            raise ValueError(f"{self.path or 'its content'}: {flaw}")

    def check_all_read(self) -> None:
        """Refuse a field that the reader did not ask for: to ignore it could lose part of a model."""
        if self._children and isinstance(self.value, dict):
            unread = self.value.keys() - self._children.keys()
            self.require(not unread, f"has the unknown field {min(unread, default='')!r:.40}")
        for child in self._children.values():
            child.check_all_read()

    def flag(self) -> bool:
        return self._typed(bool)

    def text(self) -> str:
        return self._typed(str)

    def texts(self, length: int | None = None) -> list[str]:
        return [item.text() for item in self.items(length)]

    def choice(self, choices: Any) -> Any:
        self.require(self.text() in choices, f"has the unknown value {self.value!r:.40}")
        return self.value

    def count(self, low: int = 0, high: int = MAX_COUNT) -> int:
        self.require(low <= self._typed(int) <= high, "is out of range")
        return self.value

    def size(self, low: int = 0) -> int:
        """Return a number of rows or columns, or an id."""
        return self.count(low, MAX_IDS)

    def number(self, low: float = -math.inf, high: float = math.inf) -> float:
        self.require(math.isfinite(self._typed(float)) and low <= self.value <= high, "is out of range")
        return self.value

    def array(
        self,
        dtype: str,
        shape: tuple[int | None, ...] = (None,),
        low: float = -math.inf,
        high: float = math.inf,
        *,
        ascending: bool = False,
    ) -> Array:
        """Return an array of finite values from `low` to `high`."""
        array = self._any_array(dtype, shape)
        if array.size:
            least, most = array.min().item(), array.max().item()
            self.require(math.isfinite(least) and math.isfinite(most), "holds NaN or infinity")
            self.require(low <= least and most <= high, "holds a value that is out of range")
        self.require(not ascending or (array[1:] > array[:-1]).all(), "is not in ascending order")
        return array

    def counts(self, length: int | None = None) -> Positions:
        return self.array("int64", (length,), 0, MAX_COUNT)

    def labels(self, n_clusters: int, length: int | None = None) -> Labels:
        return self.array("int32", (length,), -1, n_clusters - 1)

    def offsets(self, total: int, n_parts: int | None = None) -> Positions:
        """Return the bounds that cut `total` items into parts."""
        offsets = self._any_array("int64", (None,))
        is_whole = len(offsets) and offsets[0] == 0 and offsets[-1] == total
        self.require(
            is_whole and (offsets[1:] >= offsets[:-1]).all(), "has offsets that do not match its data"
        )
        self._check_shape((len(offsets) - 1,), (n_parts,))
        return offsets

    def rows(
        self, n_rows: int | None = None, n_columns: int | None = None, *, positive: bool = False
    ) -> Rows:
        data = self["data"]._any_array("float32", (None,))
        indices = self["indices"]._any_array("int32", (len(data),))
        rows = Rows(data, indices, self["indptr"].offsets(len(data)), self["n_columns"].size())
        self._check_shape((rows.n_rows, rows.n_columns), (n_rows, n_columns))
        flaws = ("NaN or infinity", "a column that is out of range", "columns out of order", "a stored zero")
        for flaw, found in zip(flaws, inspect(rows, 0, rows.n_rows), strict=True):
            self.require(not found, f"holds {flaw}")
        self.require(not positive or data.min(initial=1) > 0, "must hold only positive values")
        return rows

    def strings(self, length: int | None = None) -> Strings:
        utf8 = self["utf8"]._any_array("uint8", (None,))
        strings = Strings(utf8, self["offsets"].offsets(len(utf8), length))
        # Each string is valid if the whole is, and none starts with a continuation byte.
        try:
            codecs.decode(utf8.data, "utf-8", "surrogatepass")
            is_valid = (strings.data[strings.offsets] >> 6 != 0b10).all()
        except UnicodeDecodeError:
            is_valid = False
        self.require(is_valid, "has a string that is not valid UTF-8")
        return strings

    def _child(self, key: str | int) -> "Field":
        if key not in self._children:
            self._children[key] = Field(self.value[key], f"{self.path}/{key}".lstrip("/"))
        return self._children[key]

    def _typed(self, expected: type) -> Any:
        self.require(
            type(self.value) is expected, f"must be {expected.__name__}, not {type(self.value).__name__}"
        )
        return self.value

    def _any_array(self, dtype: str, shape: tuple[int | None, ...]) -> Array:
        array = self._typed(np.ndarray)
        self.require(array.dtype == dtype, f"must be {dtype}, not {array.dtype}")
        self._check_shape(array.shape, shape)
        return array

    def _check_shape(self, found: tuple[int, ...], expected: tuple[int | None, ...]) -> None:
        same_sizes = all(wanted in (None, size) for size, wanted in zip(found, expected, strict=False))
        if len(found) != len(expected) or not same_sizes:
            self.require(False, f"has the shape {found}, but the other fields need {expected}")
