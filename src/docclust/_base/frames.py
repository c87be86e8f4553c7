"""Data frames going into and out of estimators. A frame library is imported only for its output."""

import importlib
from typing import Any

import numpy as np

from docclust._base.types import Array

OUTPUTS = ("default", "pandas", "polars")
# An error lists at most this many names of each kind.
_LISTED = 5


def column_names(X: Any) -> Array | None:
    """Return the names of a pandas, polars or Arrow table's columns, if they are all text."""
    names = getattr(X, "column_names" if hasattr(type(X), "column_names") else "columns", None)
    if names is None or not len(names) or not all(isinstance(name, str) for name in names):
        return None
    return np.array(names, dtype=object)


def check_same_names(names: Array, fitted: Array) -> None:
    """Refuse other columns than the fit's, in the words that scikit-learn uses."""
    if np.array_equal(names, fitted):
        return
    differences = {
        "Feature names unseen at fit time:": sorted(set(names) - set(fitted)),
        "Feature names seen at fit time, yet now missing:": sorted(set(fitted) - set(names)),
    }
    lines = []
    for heading, differing in differences.items():
        if differing:
            lines += [heading, *(f"- {name}" for name in differing[:_LISTED])]
        if len(differing) > _LISTED:
            lines.append("- ...")
    problem = "\n".join(lines) or "Feature names must be in the same order as they were in fit."
    raise ValueError(
        f"The feature names should match those that were passed during fit.\n{problem}\n"
        "Select the columns by the model's feature_names_in_."
    )


def as_frame(values: Array, names: Array, library: str, source: Any) -> Any:
    """Return `values` as a frame of `library`. A pandas frame takes the index of `source`, if any."""
    module = importlib.import_module(library)
    if library == "polars":
        return module.DataFrame(values, schema=names.tolist(), orient="row")
    index = source.index if isinstance(source, module.DataFrame | module.Series) else None
    return module.DataFrame(values, index=index, columns=names, copy=False)
