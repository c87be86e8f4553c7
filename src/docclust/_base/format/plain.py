"""The kind of field whose type the user chose: a parameter, or the classes of a classifier."""

import math
import sys
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.format.arrays import Matrix, Packed
from docclust._base.format.kinds import ListOf, Reader, Writer, expect, require

_WORDS = Packed(listed=True)
_COLLECTIONS: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "dict": dict,
    "objects": lambda items: np.fromiter(items, object, len(items)),
}


class Plain:
    """None, bools, numbers and text are themselves in JSON. Anything else is ``[tag, content]``."""

    def write(self, value: Any, at: str, out: Writer) -> Any:
        if isinstance(value, np.bool_ | np.integer | np.floating):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return ["float", str(value)]
        if isinstance(value, bool | int | float | str | None):
            return value
        if scipy.sparse.issparse(value):
            return ["sparse", _matrix(at).write(value, at, out)]
        if callable(value) or not isinstance(value, Collection) or isinstance(value, bytes):
            raise TypeError(
                f"Cannot save {at}={value!r:.60}: a saved file holds only plain data, and no callable. "
                "Use pickle for this model."
            )
        if hasattr(value, "__array__"):
            array = np.asarray(value)
            if array.dtype.kind in "biufSUMm":
                out.arrays[at] = array
                return ["array", None]
            tag, items = "objects", array.tolist()
        elif isinstance(value, Mapping):
            tag, items = "dict", list(value.items())
        elif isinstance(value, set | frozenset):
            tag, items = "set", sorted(value, key=repr)
        else:
            tag, items = "tuple" if isinstance(value, tuple) else "list", list(value)
        words = items and all(isinstance(item, str) for item in items)
        return [tag, (_WORDS if words else ListOf(self)).write(items, at, out)]

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        if not isinstance(saved, list | dict):
            return saved
        tag, content = expect(saved, list)
        if tag == "float":
            return float(content)
        if tag == "sparse":
            return _matrix(at).read(content, at, source)
        if tag == "array":
            array = source.array(at)
            valid = array.dtype.kind != "U" or array.ravel().view(np.uint32).max(initial=0) <= sys.maxunicode
            require(valid, "holds text that is not Unicode")
            return array
        require(tag in _COLLECTIONS, "has an unknown type")
        return _COLLECTIONS[tag]((_WORDS if content == "strings" else ListOf(self)).read(content, at, source))


def _matrix(at: str) -> Matrix:
    return Matrix(f"{at} rows", f"{at} columns", public=True)


PLAIN = Plain()
