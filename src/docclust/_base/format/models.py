"""Saves and loads a whole model by its schema."""

from importlib import import_module
from typing import Any

from docclust._base.format.archive import Archive, FilePath, write_archive
from docclust._base.format.kinds import Reader, Writer
from docclust._base.format.records import OneOf

# Filled once by docclust.loading, the only layer that can import every class.
MODELS = OneOf({})
# Below this many bytes, waiting to check a field saves no time worth having.
LAZY_FROM = 1 << 20


def save_model(model: Any, path: FilePath) -> None:
    """Nothing is touched until the model has passed the checks that loading will make."""
    import_module("docclust.loading")
    out = Writer()
    content = MODELS.write(model, "", out)
    check = Reader(out.arrays.__getitem__, f"This {type(model).__name__} cannot be saved", lazy=True)
    check.read(MODELS, content, "")
    write_archive(path, content, out.arrays)


def load_model(path: FilePath) -> Any:
    archive = Archive(path)
    source = Reader(archive.array, f"{archive.name} is damaged", lazy=archive.size >= LAZY_FROM)
    return source.read(MODELS, archive.content, "")
