"""Saves and loads any model that has the pair of methods `to_state` and `from_state`.

`to_state()` returns a dict of JSON values, arrays, `Rows` and `Strings`. The class method `from_state(saved)`
reads the same fields from a `Field`, which checks them, and checks what ties them together.
"""

import os
from collections.abc import Iterable
from typing import Any, TypeAlias

from docclust.persistence.archive import FilePath, attach_arrays, read_archive, write_archive
from docclust.persistence.fields import Field, to_plain
from docclust.persistence.migrations import from_version_1

State: TypeAlias = dict[str, Any]

# What a model's constructor, or a migration, raises for content that it cannot use.
_CONTENT_ERRORS = (ValueError, TypeError, OverflowError, RecursionError)


def named_state(model: Any, role: str = "model") -> State:
    """Return the model's state with the name of its class, for a field that may hold one of several."""
    if not type(model).__module__.startswith("docclust.") or not hasattr(model, "to_state"):
        raise TypeError(
            f"Cannot save {role}={model!r:.60}: a saved file holds only docclust's own classes, "
            "and no callable. Use pickle for this model."
        )
    return {"class": type(model).__name__, **model.to_state()}


def restore_named(saved: Field, classes: Iterable[Any], *context: Any) -> Any:
    """Restore what `named_state` saved. The file can name only these classes, which get `context`."""
    by_name = {cls.__name__: cls for cls in classes}
    name = saved["class"].text()
    saved.require(name in by_name, f"has the unknown class {name!r:.40}; a newer docclust may know it")
    return by_name[name].from_state(saved, *context)


def save_model(model: Any, path: FilePath) -> None:
    """No file is touched until the state has passed the checks that loading will make."""
    content = to_plain(named_state(model))
    try:
        type(model).from_state(Field(content))
    except _CONTENT_ERRORS as error:
        raise ValueError(f"This {type(model).__name__} cannot be saved: {str(error).rstrip('.')}.") from None
    write_archive(path, content)


def load_model(path: FilePath, classes: Iterable[Any]) -> Any:
    version, content, arrays = read_archive(path)
    try:
        saved = Field(from_version_1(content, arrays) if version == 1 else attach_arrays(content, arrays))
        model = restore_named(saved, classes)
        saved.check_all_read()
    except _CONTENT_ERRORS as error:
        raise ValueError(f"{os.fspath(path)} is damaged: {str(error).rstrip('.')}.") from None
    return model
