"""Saves and loads a whole model by its schema."""

from importlib import import_module
from typing import Any

from docclust._base.format.archive import Archive, FilePath, write_archive
from docclust._base.format.kinds import Kind, Reader, Writer

# Below this many bytes, waiting to check a field saves no time worth having.
LAZY_FROM = 1 << 20


def save_model(model: Any, path: FilePath) -> None:
    """Nothing is touched until the model has passed the checks that loading will make."""
    # The one import that goes against the layers. Every class has `save`, but a schema names its class, and a
    # tree's names come from a higher layer than the tree, so only the top layer can hold the table.
    schema = import_module("docclust.loading.table").MODELS
    out = Writer()
    content = schema.write(model, "", out)
    check = Reader(out.arrays.__getitem__, f"This {type(model).__name__} cannot be saved", lazy=True)
    check.read(schema, content, "")
    write_archive(path, content, out.arrays)


def load_model(path: FilePath, schema: Kind) -> Any:
    archive = Archive(path)
    source = Reader(archive.array, f"{archive.name} is damaged", lazy=archive.size >= LAZY_FROM)
    return source.read(schema, archive.content, "")
