"""Reads documents from whatever holds them, once, and in order."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse

from docclust._base.types import Array, Positions
from docclust._core.text.strings import Strings, pack, text_lengths

# An iterable or a column whose items are texts, lists of ready tokens, or missing values.
Documents: TypeAlias = Iterable[Any]

# A batch is meant to hold about this many characters.
_BATCH_CHARACTERS = 1 << 25
# A batch holds at most this many documents.
_BATCH_DOCUMENTS = 1 << 18
# The size of a typical ready token, which serves only to cut the work into blocks.
_CHARACTERS_PER_TOKEN = 6
# The type of the offsets of each of Arrow's string types.
_ARROW_OFFSETS = {"string": np.int32, "large_string": np.int64}
_GOLDEN_RATIO = (1 + 5**0.5) / 2


class Batch(NamedTuple):
    """Documents that are all `str`, or all lists of `str`. Missing ones have become empty."""

    documents: list[Any]
    lengths: Positions
    tokenized: bool

    def texts(self, start: int, stop: int) -> Strings:
        return pack(self.documents[start:stop])

    def block(self, start: int, stop: int) -> Strings | list[list[str]]:
        """These documents, as packed texts or as ready tokens."""
        return self.documents[start:stop] if self.tokenized else self.texts(start, stop)


class ArrowBatch(NamedTuple):
    """The texts of an Arrow array, which are UTF-8 already, so that no Python string is made of them."""

    data: Array
    offsets: Positions
    lengths: Positions  # in bytes
    tokenized: bool

    @classmethod
    def of(cls, array: Any) -> "ArrowBatch":
        if array.null_count:
            array = array.fill_null("")  # a missing text may have bytes
        _, offset_buffer, data_buffer = array.buffers()
        offsets = np.frombuffer(offset_buffer, _ARROW_OFFSETS[str(array.type)])
        offsets = offsets[array.offset : array.offset + len(array) + 1].astype(np.int64)
        return cls(np.frombuffer(data_buffer or b"", np.uint8), offsets, np.diff(offsets), False)

    def texts(self, start: int, stop: int) -> Strings:
        offsets = self.offsets[start : stop + 1]
        return Strings(self.data[offsets[0] : offsets[-1]], offsets - offsets[0])

    def block(self, start: int, stop: int) -> Strings:
        return self.texts(start, stop)


# What the counters read.
AnyBatch: TypeAlias = Batch | ArrowBatch


def batches(documents: Documents, name: str = "documents") -> Iterator[AnyBatch]:
    """Cut the input into batches of bounded size, so that a generator is never held whole."""
    if type(documents).__module__ == "pyarrow.lib" and str(getattr(documents, "type", "")) in _ARROW_OFFSETS:
        chunks: Any = getattr(documents, "chunks", [documents])
        yield from (ArrowBatch.of(chunk) for chunk in chunks if len(chunk))
        return
    items = iter(_as_iterable(documents, name))
    first_row = 0
    size = len(documents) if isinstance(documents, list) else 256
    while chunk := list(islice(items, min(size, _BATCH_DOCUMENTS))):
        batch = _checked(chunk, first_row, name)
        yield batch
        first_row += len(chunk)
        # Batches grow gradually, since the documents so far may be shorter than those to come.
        n_fitting = 1 + _BATCH_CHARACTERS * len(chunk) // (1 + int(batch.lengths.sum()))
        size = min(16 * size, n_fitting)


def as_documents(documents: Documents, name: str = "documents") -> Batch:
    """All the input as one batch."""
    return _checked(list(_as_iterable(documents, name)), 0, name)


def _as_iterable(documents: Any, name: str) -> Iterable[Any]:
    if isinstance(documents, str | bytes | os.PathLike):
        raise TypeError(
            f"{name} is a single {type(documents).__name__}; pass a list with one text per document, "
            "such as [text] or text.splitlines()."
        )
    if isinstance(documents, Mapping | Set) or scipy.sparse.issparse(documents):
        raise TypeError(f"{name} is a {type(documents).__name__}; pass a list or a column of texts.")
    shape = getattr(documents, "shape", ())
    if len(shape) > 1:
        if shape[1:] != (1,):
            raise ValueError(
                f"{name} is a table of shape {shape}; pass the one column that holds the text, "
                "such as frame['text']."
            )
        # pandas, Arrow, then polars and NumPy
        if hasattr(documents, "iloc"):
            documents = documents.iloc[:, 0]
        else:
            documents = documents.column(0) if hasattr(documents, "column") else documents[:, 0]
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(type(documents), method):
            return _as_iterable(getattr(documents, method)(), name)
    if not isinstance(documents, Iterable):
        raise TypeError(f"{name} must be an iterable of texts; got {type(documents).__name__}.")
    return documents


def is_missing(item: Any) -> bool:
    if isinstance(item, float | np.floating):
        return bool(item != item)
    return item is None or type(item).__name__ in ("NAType", "NaTType")


def _checked(items: list[Any], first_row: int, name: str) -> Batch:
    if items and _is_table_row(items[0]) and all(map(_is_table_row, items)):
        items = _from_table_rows(items, name)
    lengths = text_lengths(items)
    tokenized = False
    for row in np.flatnonzero(lengths < 0).tolist():
        item = items[row]
        if is_missing(item):
            items[row], lengths[row] = "", 0
        elif isinstance(item, list | tuple | np.ndarray):
            items[row] = as_tokens(item, f"Row {first_row + row} of {name}")
            tokenized = True
        else:
            advice = "decode it first" if isinstance(item, bytes) else "convert it with str(), or pass None"
            raise TypeError(
                f"Row {first_row + row} of {name} is not text but {type(item).__name__} "
                f"({item!r:.40}); {advice}."
            )
    if not tokenized:
        return Batch(items, lengths, False)
    if lengths.max() > 0:
        raise TypeError(
            f"{name} mixes texts (row {first_row + (lengths > 0).argmax()}) with lists of tokens "
            f"(row {first_row + lengths.argmin()}); pass one kind."
        )
    return token_batch([item or [] for item in items])


def _is_table_row(item: Any) -> bool:
    """Whether it could come from a database cursor, as a tuple or as a driver's own kind of sequence."""
    return isinstance(item, Sequence) and not isinstance(item, str | bytes | bytearray | list)


def _from_table_rows(rows: list[Any], name: str) -> list[Any]:
    """Rows of one column stand for their texts. Tuples of single words are left to be read as tokens."""
    widths = set(map(len, rows))
    if widths == {1}:
        return [row[0] for row in rows]
    is_token = (isinstance(cell, str) and len(cell.split()) < 2 for row in rows for cell in row)
    if len(widths) == 1 and not all(is_token):
        raise TypeError(
            f"{name} holds rows of {len(rows[0])} columns, such as {tuple(rows[0])!r:.60}; pass the column "
            "with the text, as in [row[0] for row in rows]. If these are ready tokens, pass them as lists."
        )
    return rows


def as_tokens(tokens: Any, source: str) -> list[str]:
    """Validate one document's ready tokens; `source` says where they came from."""
    if isinstance(tokens, str) or not isinstance(tokens, Iterable):
        raise TypeError(f"{source} must be a list of str tokens; got {tokens!r:.40}.")
    listed = list(tokens)
    if not all(issubclass(kind, str) for kind in set(map(type, listed))):
        stray = next(token for token in listed if not isinstance(token, str))
        raise TypeError(f"{source} holds {stray!r:.40}, which is not a str token.")
    return listed


def token_batch(documents: list[list[str]]) -> Batch:
    n_tokens = np.fromiter(map(len, documents), np.int64, len(documents))
    return Batch(documents, _CHARACTERS_PER_TOKEN * n_tokens, True)


def spread(n_documents: int, count: int) -> Positions:
    """A stratified sample of at most `count` positions: one from each of `count` equal ranges.

    The position within a range comes from a quadratic Weyl sequence, so it is the same at every call, and
    follows no period that the rows may have.
    """
    if n_documents <= count:
        return np.arange(n_documents)
    steps = np.arange(count + 1)
    bounds = steps * n_documents // count
    fractions = steps[1:] ** 2 * _GOLDEN_RATIO % 1
    return bounds[:-1] + (fractions * np.diff(bounds)).astype(np.int64)
