"""scikit-learn's estimator protocol, without importing scikit-learn."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows

Value = TypeVar("Value")


class NotFittedError(ValueError, AttributeError):
    """Raised in place of scikit-learn's own when that is not loaded."""


class Estimator:
    """Parameters are the arguments of `__init__`, stored unchanged; fitted attributes end in `_`."""

    # Fields of scikit-learn's InputTags.
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True}
    _estimator_type: ClassVar[str | None] = None
    n_features_in_: int

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name."""
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters; they take effect at the next fit."""
        known = self._defaults()
        if unknown := [name for name in params if name not in known]:
            raise ValueError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}; it takes {', '.join(known)}."
            )
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        defaults = self._defaults()
        shown = {name: repr(value) for name, value in self.get_params().items()}
        changed = [
            f"{name}={text if len(text) <= 60 else text[:57] + '...'}"
            for name, text in shown.items()
            if text != repr(defaults[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") and not name.startswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(["float32"]) if hasattr(self, "transform") else None,
            input_tags=InputTags(**self._input_tags),
        )

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that no method takes metadata."""
        from sklearn.utils.metadata_routing import MetadataRequest

        return MetadataRequest(owner=type(self).__name__)

    def __getstate__(self) -> dict[str, Any]:
        return {name: {} if name == "_derived" else value for name, value in vars(self).items()}

    def _cached(self, name: str, make: Callable[[], Value]) -> Value:
        """Something derived from the fit: made on first use, dropped by the next fit, and never saved."""
        derived = vars(self).setdefault("_derived", {})
        return derived[name] if name in derived else derived.setdefault(name, make())

    @contextmanager
    def _refitting(self) -> Iterator[None]:
        """Wraps a fit that rebinds attributes: if it fails or is interrupted, the last one is intact."""
        before = dict(vars(self))
        self._derived: dict[str, Any] = {}
        try:
            yield
        except BaseException:
            vars(self).clear()
            vars(self).update(before)
            raise

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", NotFittedError)
            raise error(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _check_width(self, rows: Rows) -> Rows:
        if rows.n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {rows.n_columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Use the vectorizer that it was fitted with."
            )
        return rows

    def _new_rows(self, X: Matrix, runner: Runner) -> Rows:
        """Validate the input of `predict` or `transform`."""
        self._check_fitted()
        return self._check_width(as_rows(X, runner, allow_empty=True))


class Clusterer(Estimator):
    """An estimator whose `fit` sets `labels_`."""

    _estimator_type = "clusterer"
    labels_: Labels

    def fit(self, X: Matrix, y: object = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Matrix, y: object = None) -> Labels:
        """Fit, and return `labels_`."""
        return self.fit(X).labels_


def numbered_names(prefix: str, count: int) -> Array:
    """Names for output columns that have none of their own."""
    return np.array([f"{prefix}{column}" for column in range(count)], dtype=object)
