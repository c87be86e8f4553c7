"""The saved file: an archive of arrays and JSON, its checks, and the migrations. It knows no model."""

from docclust.persistence.archive import FilePath
from docclust.persistence.estimator import PersistentEstimator
from docclust.persistence.fields import MAX_COUNT, Field
from docclust.persistence.models import State, load_model, named_state, restore_named, save_model

__all__ = [
    "MAX_COUNT",
    "Field",
    "FilePath",
    "PersistentEstimator",
    "State",
    "load_model",
    "named_state",
    "restore_named",
    "save_model",
]
