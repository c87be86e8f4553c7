"""The base of the estimators that can be saved."""

import copy
from numbers import Integral
from typing import Self

import numpy as np

from docclust._base.estimator import Estimator
from docclust._base.parameters import as_generator
from docclust._base.types import Array
from docclust._core.text.strings import pack
from docclust.persistence.archive import FilePath
from docclust.persistence.fields import Field
from docclust.persistence.models import State, save_model
from docclust.persistence.parameters import restore_parameter, save_parameter

# These say how to run on one machine, and are no part of a model.
_UNSAVED = ("n_threads", "progress")


class PersistentEstimator(Estimator):
    """Saves the parameters. A subclass says what else it saves, in `_save_fit` and `_restore_fit`."""

    def save(self, path: FilePath) -> None:
        """Write the fitted model to one file, which `docclust.load` opens.

        The parameters `n_threads` and `progress` are not saved.

        Parameters
        ----------
        path : str or path
            The file to write. An existing file is replaced only once the new one is complete.

        Raises
        ------
        TypeError
            If a parameter is a callable. Use pickle for such a model.
        """
        save_model(self, path)

    def to_state(self) -> State:
        """Return the parameters and the fit as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values and arrays, by the name of each field.
        """
        self._check_fitted()
        parameters = {name: value for name, value in self.get_params().items() if name not in _UNSAVED}
        if not isinstance(parameters.get("random_state"), Integral | None):
            generator = as_generator(copy.deepcopy(parameters["random_state"]))
            parameters["random_state"] = int(generator.integers(2**31))
        saved = {name: save_parameter(name, value) for name, value in parameters.items()}
        state: State = {"parameters": saved, "fit": self._save_fit()}
        if hasattr(self, "feature_names_in_"):
            state["feature_names_in"] = pack(self.feature_names_in_.tolist())
        return state

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        """Return the model that `to_state` described. `load` calls this.

        Parameters are validated where they are used, as those from `set_params` are.

        Parameters
        ----------
        saved : Field
            The fields of a saved file, which are checked as they are read.

        Returns
        -------
        estimator
            A fitted estimator of this class.
        """
        parameters = saved["parameters"]
        parameters.require(
            set(parameters.names()).isdisjoint(_UNSAVED), "has a parameter that is never saved"
        )
        model = cls(**{name: restore_parameter(parameters[name]) for name in parameters.names()})
        model._restore_fit(saved["fit"])
        if "feature_names_in" in saved.names():
            names = saved["feature_names_in"].strings(getattr(model, "n_features_in_", None))
            model.feature_names_in_ = np.array(names.tolist(), dtype=object)
        return model

    def _save_fit(self) -> State:
        raise NotImplementedError

    def _restore_fit(self, saved: Field) -> None:
        raise NotImplementedError


def restore_sizes(saved: Field, length: int) -> Array:
    """Read the sizes of clusters or classes: numbers of rows, or totals of their sample weights."""
    if getattr(saved.value, "dtype", None) == np.float64:
        return saved.array("float64", (length,), low=0)
    return saved.counts(length)
