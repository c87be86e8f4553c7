"""The kinds of field that live in arrays."""

import codecs
import math
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.format.kinds import LARGEST, Reader, Writer, expect, require, size_of
from docclust._base.matrix import offsets_of, to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows, inspect
from docclust._core.text.strings import Strings, pack


@dataclass(frozen=True)
class Numbers:
    """An array of finite values from `low` to `high`. As `high`, a dimension admits the ids below it."""

    dtype: str
    shape: tuple[str | int | None, ...]
    low: float = -math.inf
    high: float | str = math.inf
    ascending: bool = False

    def write(self, value: Any, at: str, out: Writer) -> Any:
        array = np.asarray(value, self.dtype)
        # The layout is kept, since the order of additions follows it.
        out.arrays[at] = array if array.flags.forc else array.copy("K")
        return "array"

    def read(self, saved: Any, at: str, source: Reader) -> Array:
        array = _typed(source.array(at), self.dtype, len(self.shape))
        for dimension, size in zip(self.shape, array.shape, strict=True):
            source.agree(dimension, size)
        if array.size:
            least, most = array.min().item(), array.max().item()
            high = source.sizes[self.high] - 1 if isinstance(self.high, str) else self.high
            require(math.isfinite(least) and math.isfinite(most), "holds NaN or infinity")
            require(self.low <= least and most <= high, "holds a value that is out of range")
        require(not self.ascending or (array[1:] > array[:-1]).all(), "is not in ascending order")
        return array


def counts(length: str | None) -> Numbers:
    return Numbers("int64", (length,), 0, LARGEST)


def labels(length: str, n_clusters: str) -> Numbers:
    return Numbers("int32", (length,), -1, n_clusters)


def _typed(array: Array, dtype: str, ndim: int = 1) -> Array:
    if array.dtype != dtype or array.ndim != ndim:
        raise ValueError(f"must be {ndim}-dimensional {dtype}, not {array.dtype} of shape {array.shape}")
    return array


def _read_offsets(at: str, source: Reader, n_parts: str | None, total: int) -> Positions:
    offsets = Numbers("int64", (None,)).read(None, at, source)
    whole = len(offsets) and offsets[0] == 0 and offsets[-1] == total
    require(whole and (offsets[1:] >= offsets[:-1]).all(), "has offsets that do not match its data")
    source.agree(n_parts, len(offsets) - 1)
    return offsets


@dataclass(frozen=True)
class Matrix:
    """Sparse `Rows`, or with `public` a `csr_array`."""

    n_rows: str
    n_terms: str
    positive: bool = False
    public: bool = False

    def write(self, value: Any, at: str, out: Writer) -> Any:
        matrix = value if self.public else scipy.sparse.csr_array(to_matrix(value))
        with Runner(1) as runner:
            rows = as_rows(matrix, runner, at, allow_empty=True)
        for part, attribute in (("values", "data"), ("terms", "indices"), ("offsets", "indptr")):
            out.arrays[f"{at}/{part}"] = getattr(rows, attribute)
        return {"columns": rows.n_columns}

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        n_terms = size_of(self.n_terms).read(expect(saved, dict).get("columns"), at, source)
        values = _typed(source.array(f"{at}/values"), "float32")
        terms = _typed(source.array(f"{at}/terms"), "int32")
        require(len(values) == len(terms), "must have as many values as terms")
        rows = Rows(values, terms, _read_offsets(f"{at}/offsets", source, self.n_rows, len(terms)), n_terms)
        flaws = ("NaN or infinity", "a term that is out of range", "terms out of order", "a zero")
        for flaw, found in zip(flaws, inspect(rows, 0, rows.n_rows), strict=True):
            require(not found, f"holds {flaw}")
        require(not self.positive or values.min(initial=1) > 0, "holds a negative value")
        return to_matrix(rows) if self.public else rows


@dataclass(frozen=True)
class Packed:
    """`Strings`, or with `listed` a list of str."""

    length: str | None = None
    listed: bool = False

    def write(self, value: Any, at: str, out: Writer) -> Any:
        strings = pack(value) if self.listed else value
        first, last = strings.offsets[[0, -1]]
        out.arrays[f"{at}/utf8"] = strings.data[first:last]
        out.arrays[f"{at}/offsets"] = strings.offsets - first
        return "strings"

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        data = _typed(source.array(f"{at}/utf8"), "uint8")
        strings = Strings(data, _read_offsets(f"{at}/offsets", source, self.length, len(data)))
        if self.listed:
            return strings.tolist()
        # Each string is valid if the whole is, and none starts inside a character.
        codecs.decode(data.data, "utf-8", "surrogatepass")
        require((strings.data[strings.offsets] >> 6 != 2).all(), "has a string that is not valid UTF-8")
        return strings


@dataclass(frozen=True)
class Texts:
    """A list of documents, which are all texts or all lists of tokens."""

    length: str

    def write(self, value: Any, at: str, out: Writer) -> Any:
        if not value or isinstance(value[0], str):
            return Packed(listed=True).write(value, at, out)
        Packed(listed=True).write(list(chain.from_iterable(value)), at, out)
        out.arrays[f"{at}/documents"] = offsets_of(np.fromiter(map(len, value), np.int64))
        return "tokens"

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        if saved != "tokens":
            return Packed(self.length, listed=True).read(saved, at, source)
        tokens = Packed(listed=True).read(saved, at, source)
        offsets = _read_offsets(f"{at}/documents", source, self.length, len(tokens))
        return [tokens[start:stop] for start, stop in pairwise(offsets.tolist())]
