"""DuckDB, which sniffs delimiters and reads and writes Parquet."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from docclust._base.extras import import_extra


@contextmanager
def scratch_database() -> Iterator[tuple[Any, Path]]:
    """Give a connection, and a private path by which to hand it data.

    DuckDB never sees the user's paths, which it would take for patterns or addresses.
    """
    duckdb = import_extra("duckdb", "cli")
    with TemporaryDirectory(prefix="docclust-") as folder:
        config = {"autoinstall_known_extensions": False, "temp_directory": folder}
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield database, Path(folder, "data")
            except duckdb.Error as error:
                raise ValueError(str(error).partition("\n")[0].replace(folder, "")) from error
