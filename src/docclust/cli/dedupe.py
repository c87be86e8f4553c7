"""The `dedupe` command, which drops or marks the rows whose text is a near-copy of an earlier row's."""

from argparse import Namespace

import numpy as np

from docclust.cli.console import say
from docclust.cli.inputs import Input
from docclust.cli.outputs import write_rows
from docclust.io.arrays import from_numpy
from docclust.io.source import NewColumns
from docclust.similarity.duplicates import DEFAULT_THRESHOLD, find_duplicates
from docclust.views.overview import counted


def dedupe_table(table: Input, args: Namespace) -> None:
    originals = find_duplicates(table.texts(), args.threshold or DEFAULT_THRESHOLD, n_threads=args.threads)
    is_original = originals == np.arange(len(originals))
    say(f"Found {counted(int((~is_original).sum()), 'duplicate')}.")
    source = table.source if args.mark else table.source.filter(is_original)
    columns = {"group": from_numpy(originals)} if args.mark else {}
    write_rows(source, NewColumns.of(source, columns), args.output, args.threads)
