"""The `dedupe` command, which drops or marks the rows whose text is a near-copy of an earlier row's."""

from argparse import Namespace

import numpy as np

from docclust._base.extras import import_extra
from docclust.cli.console import say
from docclust.cli.targets import check_targets
from docclust.similarity import find_duplicates
from docclust.views.overview import counted


def dedupe(args: Namespace) -> None:
    check_targets([args.file], args.output)
    if not 0 < args.threshold <= 1:
        raise ValueError(f"--threshold must be above 0 and at most 1; got {args.threshold}.")
    import_extra("pyarrow", "cli")
    from docclust.cli.tables import Input, write_rows

    table = Input.read(args)
    originals = find_duplicates(table.texts, args.threshold, n_threads=args.threads)
    is_original = originals == np.arange(len(originals))
    say(f"Found {counted(int((~is_original).sum()), 'duplicate')}.")
    if args.mark:
        write_rows(table.source, {"group": originals.tolist()}, args.output)
    else:
        write_rows(table.source.filter(is_original), {}, args.output)
