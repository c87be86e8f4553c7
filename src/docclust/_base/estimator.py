"""scikit-learn's estimator protocol. scikit-learn is imported only by the methods that exist for its sake."""

import copy
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from docclust._base.frames import OUTPUTS, as_frame, check_same_names, column_names
from docclust._base.parameters import check_choice
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows

Value = TypeVar("Value")

# The methods that start a fit afresh, and those that read new rows.
_FITTING = ("fit", "fit_predict", "fit_transform")
_READING = ("predict", "predict_proba", "transform", "score")


class NotFittedError(ValueError, AttributeError):
    """Raised in place of scikit-learn's own when that is not loaded."""


def _request_setter(method: str) -> Callable[..., Any]:
    """Make the estimators' `set_{method}_request`."""

    def set_request(self: "Estimator", **requests: bool | str | None) -> Any:
        """Say which arguments of `{method}` scikit-learn's metadata routing is to pass on.

        Parameters
        ----------
        **requests : bool, str or None
            For each argument, True passes it on and False does not. A string passes on the metadata of that
            name. None makes it an error to offer the argument.

        Returns
        -------
        self
            The estimator.
        """
        request = self.get_metadata_routing()
        for name, alias in requests.items():
            if name not in self._metadata_of(method):
                raise TypeError(f"{type(self).__name__}.{method} takes no {name}, so it cannot request it.")
            getattr(request, method).add_request(param=name, alias=alias)
        # `sklearn.clone` copies an attribute of this name.
        self._metadata_request = request
        return self

    set_request.__name__ = f"set_{method}_request"
    set_request.__qualname__ = f"Estimator.{set_request.__name__}"
    # Under `python -OO` there are no docstrings.
    set_request.__doc__ = (set_request.__doc__ or "").format(method=method)
    return set_request


class Estimator:
    """Parameters are the arguments of `__init__`, stored unchanged; fitted attributes end in `_`.

    A subclass's standard methods are wrapped, so that without code of its own it keeps `feature_names_in_`,
    refuses other columns, and follows `set_output`. Their other arguments can be requested as metadata.
    """

    # Fields of scikit-learn's InputTags.
    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True}
    _estimator_type: ClassVar[str | None] = None
    n_features_in_: int
    feature_names_in_: Array
    _metadata_request: Any

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for name in (*_FITTING, "partial_fit", *_READING):
            if inspect.isfunction(method := vars(cls).get(name)):
                setattr(cls, name, _with_frames(name, method))

    @classmethod
    @functools.cache
    def _defaults(cls) -> dict[str, Any]:
        return {name: parameter.default for name, parameter in inspect.signature(cls).parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters of the estimator.

        Parameters
        ----------
        deep : bool, default True
            Ignored. It is there for scikit-learn.

        Returns
        -------
        dict
            The value of each parameter, by name.
        """
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **params: Any) -> Self:
        """Change parameters. They take effect at the next fit.

        Parameters
        ----------
        **params : dict
            The new values, by name. An unknown name raises a ValueError.

        Returns
        -------
        self
            The estimator.
        """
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

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` and `fit_transform` return. A sparse result stays sparse.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            A frame's columns are `get_feature_names_out()`. None changes nothing.

        Returns
        -------
        self
            The estimator.
        """
        if transform is not None:
            # `sklearn.clone` copies an attribute of this name.
            self._sklearn_output_config = {"transform": check_choice("transform", transform, OUTPUTS)}
        return self

    def get_metadata_routing(self) -> Any:
        """Return scikit-learn's record of the arguments that each method takes beside X and y.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            Which of those arguments a meta-estimator is to pass on.
        """
        from sklearn.utils.metadata_routing import MetadataRequest

        if "_metadata_request" in vars(self):
            return copy.deepcopy(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in ("fit", "partial_fit", *_READING):
            for name in self._metadata_of(method):
                getattr(request, method).add_request(param=name, alias=None)
        if "sample_weight" not in self._metadata_of("score"):
            # `Pipeline.score` offers it even when it is None, and fails if no step has heard of it.
            request.score.add_request(param="sample_weight", alias=None)
        return request

    set_fit_request = _request_setter("fit")
    set_partial_fit_request = _request_setter("partial_fit")
    set_predict_request = _request_setter("predict")
    set_predict_proba_request = _request_setter("predict_proba")
    set_transform_request = _request_setter("transform")
    set_score_request = _request_setter("score")

    def _metadata_of(self, method: str) -> list[str]:
        if not hasattr(self, method):
            return []
        _, *parameters = inspect.signature(getattr(self, method)).parameters.values()
        return [one.name for one in parameters if one.name != "y" and one.kind != one.VAR_KEYWORD]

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
            error = sklearn_exception("NotFittedError", NotFittedError)
            raise error(f"This {type(self).__name__} is not fitted yet; call fit first.")

    def _check_width(self, rows: Rows) -> Rows:
        if rows.n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {rows.n_columns} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Use the vectorizer that it was fitted with."
            )
        return rows

    def _input_names(self, input_features: Any) -> Array:
        """Validate the argument of `get_feature_names_out`, and return the names of the input's columns."""
        self._check_fitted()
        fitted = vars(self).get("feature_names_in_")
        if input_features is None:
            return numbered_names("x", self.n_features_in_) if fitted is None else fitted.copy()
        names = np.asarray(input_features, dtype=object)
        if fitted is not None and not np.array_equal(names, fitted):
            raise ValueError("input_features is not equal to feature_names_in_; leave it out.")
        if len(names) != self.n_features_in_:
            raise ValueError(
                f"input_features should have length equal to the {self.n_features_in_} columns; "
                f"got {len(names)}."
            )
        return names

    def _numbered_outputs(self, count: int, input_features: Any) -> Array:
        """`get_feature_names_out` for columns that are named by the class and a number."""
        if input_features is not None:
            self._input_names(input_features)
        return numbered_names(type(self).__name__.lower(), count)

    def _new_rows(self, X: Matrix, runner: Runner) -> Rows:
        """Validate the input of `predict` or `transform`."""
        self._check_fitted()
        return self._check_width(as_rows(X, runner, allow_empty=True))


def sklearn_exception(name: str, default: type) -> type:
    """Return scikit-learn's exception or warning, if the program has loaded it and so could catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, default)


def _with_frames(name: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a standard method, so that it minds its input's column names and the choice of output."""
    input_name = [*inspect.signature(method).parameters, "X"][1]

    @functools.wraps(method)
    def wrapped(self: Estimator, *arguments: Any, **options: Any) -> Any:
        X = arguments[0] if arguments else options.get(input_name)
        # The columns of a table of texts are not features.
        names = column_names(X) if self._input_tags.get("two_d_array", True) else None
        if name in _READING:
            if names is not None and "feature_names_in_" in vars(self):
                check_same_names(names, self.feature_names_in_)
            result = method(self, *arguments, **options)
        else:
            with _learning_names(self, names, resume=name == "partial_fit" and self.__sklearn_is_fitted__()):
                result = method(self, *arguments, **options)
        if not name.endswith("transform"):
            return result
        # The choice of output may be global, but the package's own code always needs arrays.
        caller = sys._getframe(1).f_globals.get("__name__", "")
        return result if caller.startswith("docclust.") else _as_output(self, result, X)

    return wrapped


@contextmanager
def _learning_names(estimator: Estimator, names: Array | None, *, resume: bool) -> Iterator[None]:
    """Wraps a fit, and sets `feature_names_in_` if it succeeds. A later batch may have gained columns."""
    earlier = vars(estimator).get("feature_names_in_")
    if resume and (names is None or earlier is None):
        names = earlier
    elif resume and names is not None and earlier is not None:
        check_same_names(names[: len(earlier)], earlier)
    if not resume:
        vars(estimator).pop("feature_names_in_", None)
    try:
        yield
    except BaseException:
        if earlier is not None:
            vars(estimator)["feature_names_in_"] = earlier
        raise
    if names is not None and len(names) == getattr(estimator, "n_features_in_", len(names)):
        vars(estimator)["feature_names_in_"] = names
    else:
        vars(estimator).pop("feature_names_in_", None)


def _as_output(estimator: Any, result: Any, X: Any) -> Any:
    """Return a dense result in the form that `set_output`, or else `sklearn.set_config`, chose."""
    library = vars(estimator).get("_sklearn_output_config", {}).get("transform")
    if library is None and (get_config := getattr(sys.modules.get("sklearn"), "get_config", None)):
        library = get_config()["transform_output"]
    if library in (None, "default") or not isinstance(result, np.ndarray):
        return result
    return as_frame(result, estimator.get_feature_names_out(), check_choice("transform", library, OUTPUTS), X)


def numbered_names(prefix: str, count: int) -> Array:
    """Names for output columns that have none of their own."""
    return np.array([f"{prefix}{column}" for column in range(count)], dtype=object)


class Clusterer(Estimator):
    """An estimator whose `fit` sets `labels_`."""

    _estimator_type = "clusterer"
    labels_: Labels

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        if hasattr(self, "predict_proba"):
            # scikit-learn reads the width of any `predict_proba` from here, even a clusterer's, and its
            # sparse checks allow only 2 or 4 columns. Hence SphericalKMeans's default number of clusters.
            tags.classifier_tags = ClassifierTags(multi_class=self.get_params().get("n_clusters") != 2)
        return tags

    def fit(self, X: Matrix, y: object = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Matrix, y: object = None, **fit_params: Any) -> Labels:
        """Cluster the rows of X, and return their labels.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            The documents, in any form that `fit` takes.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        **fit_params : dict
            Any other arguments of `fit`.

        Returns
        -------
        int32 array of shape (n_documents,)
            The fitted `labels_`. A document that is in no cluster gets -1.
        """
        return self.fit(X, **fit_params).labels_
