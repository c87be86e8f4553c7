"""Imports optional dependencies on use."""

import importlib
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ImportError(
            f"This needs {error.name}, which comes with docclust's '{extra}' extra: "
            f'run pip install ".[{extra}]" in the docclust source folder.'
        ) from error
