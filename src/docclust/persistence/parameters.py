"""Saves values whose type the user chose: an estimator's parameters, and a classifier's classes.

None, bools, finite numbers and text are themselves in JSON. Anything else is ``[tag, content]``.
"""

import math
import sys
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._core.text.strings import pack
from docclust.persistence.fields import Field

_COLLECTIONS: dict[str, Any] = {
    "list": list,
    "tuple": tuple,
    "set": set,
    "dict": dict,
    "objects": lambda items: np.fromiter(items, object, len(items)),
}


def save_parameter(name: str, value: Any) -> Any:
    if isinstance(value, np.bool_ | np.integer | np.floating):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return ["float", str(value)]
    if isinstance(value, bool | int | float | str | None):
        return value
    if scipy.sparse.issparse(value):
        return ["sparse", value]
    if callable(value) or not isinstance(value, Collection) or isinstance(value, bytes):
        raise TypeError(
            f"Cannot save {name}={value!r:.60}: a saved file holds only plain data, and no callable. "
            "Use pickle for this model."
        )
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind in "biufSUMm":
            return ["array", array]
        tag, items = "objects", array.tolist()
    elif isinstance(value, Mapping):
        tag, items = "dict", list(value.items())
    elif isinstance(value, set | frozenset):
        tag, items = "set", sorted(value, key=repr)
    else:
        tag, items = "tuple" if isinstance(value, tuple) else "list", list(value)
    if items and all(isinstance(item, str) for item in items):
        return [tag, pack(items)]
    return [tag, [save_parameter(name, item) for item in items]]


def restore_parameter(saved: Field) -> Any:
    if isinstance(saved.value, bool | int | float | str | None):
        return saved.value
    tag_field, content = saved.items(2)
    tag = tag_field.choice(("float", "sparse", "array", *_COLLECTIONS))
    if tag == "float":
        return float(content.text())
    if tag == "sparse":
        return to_matrix(content.rows())
    if tag == "array":
        array = content.value
        content.require(isinstance(array, np.ndarray), "must be an array")
        if array.dtype.kind == "U":
            content.require(array.ravel().view(np.uint32).max(initial=0) <= sys.maxunicode, "is not Unicode")
        return array
    if isinstance(content.value, dict):
        return _COLLECTIONS[tag](content.strings().tolist())
    return _COLLECTIONS[tag]([restore_parameter(item) for item in content.items()])
