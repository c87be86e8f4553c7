"""Reads the file of --seeds. Needs pyarrow."""

import json
from pathlib import Path

from docclust.clustering.options import Options
from docclust.clustering.seeding import Seeds, check_seeds
from docclust.io.arrays import as_text
from docclust.io.options import ReadOptions
from docclust.io.reading import read


def read_seeds(path: str) -> Seeds:
    """Read a JSON object from names to examples, or a table of names and examples under a header."""
    try:
        is_json = Path(path).suffix.lower() == ".json"
        content = json.loads(Path(path).read_bytes()) if is_json else _from_table(path)
        seeds = check_seeds(content, None, Options())
        if not seeds:
            raise ValueError("there are no seeds in it.")
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {error}") from error
    return seeds


def _from_table(path: str) -> Seeds:
    source = read(path, ReadOptions())
    columns = {name.strip().casefold(): name for name in source.names}
    if "name" not in columns or len(source.names) != 2:
        raise ValueError("a table of seeds needs a header and two columns: name, and the examples.")
    [other] = set(source.names) - {columns["name"]}
    names, examples = (map(as_text, source.column(column)) for column in (columns["name"], other))
    seeds: Seeds = {}
    for name, example in zip(names, examples, strict=True):
        if name.strip() or example.strip():
            seeds.setdefault(name.strip(), []).append(example)
    return seeds
