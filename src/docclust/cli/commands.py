"""What each command does. Results go to standard output, and messages to standard error.

Each command imports what it needs as it runs. So `--help` and a wrong option are answered at once, and `demo`
needs no pyarrow.
"""

import os
import time
from argparse import Namespace
from typing import TYPE_CHECKING

from docclust._base.extras import import_extra
from docclust.cli.console import say, standard_output, title_of
from docclust.cli.targets import check_targets

if TYPE_CHECKING:
    from docclust.cli.inputs import Input
    from docclust.clustering import Clustering


def cluster(args: Namespace) -> None:
    check_targets([args.file, *filter(None, [args.seeds])], args.output, args.html, args.save)
    if args.no_documents and not args.save:
        raise ValueError("--no-documents goes with --save.")
    table = _read_input(args)
    from docclust.cli.grouping import cluster_table

    cluster_table(table, args)


def predict(args: Namespace) -> None:
    check_targets([args.file, args.model], args.output)
    result, table = _load(args.model), _read_input(args)
    from docclust.cli.outputs import write_rows
    from docclust.cli.streaming import as_columns, label_rows

    write_rows(table.source, as_columns(label_rows(table, result, args), result), args.output, args.threads)


def add(args: Namespace) -> None:
    target = args.save or args.model
    check_targets([args.file], args.output, args.html, target)
    check_targets([args.model], args.output, args.html)
    earlier = _load(args.model)
    n_earlier = len(earlier.labels)  # refuses a result without its documents
    table = _read_input(args)
    from docclust.cli.outputs import cluster_columns, write_rows
    from docclust.views.overview import counted

    result = earlier.add(table.texts(), titles=table.titles())
    labels, similarities = result.labels[n_earlier:], result.similarities[n_earlier:]
    if args.html:
        result.to_html(args.html, title=title_of(target))
        say(f"Wrote the report {args.html}.")
    if args.output:
        write_rows(
            table.source, cluster_columns(table.source, result, labels, similarities), args.output, None
        )
    # The model comes last, so that a run that failed can be repeated and adds nothing twice.
    result.save(target)
    known = {one.id for one in earlier}
    new = [one for one in result if one.id not in known]
    say(
        f"Added {counted(len(labels), 'document')}, of which {int((labels < 0).sum()):,} fit no cluster, "
        f"and opened {counted(len(new), 'new cluster')}. Saved the result in {target}."
    )
    for one in new:
        say(f"New: {one.id}, {one.name} ({counted(one.size, 'document')})")
    if args.output != "-":
        _print_overview(result)


def browse(args: Namespace) -> None:
    from docclust.cli.browse import serve
    from docclust.clustering.analysis import NO_COLUMNS

    table, columns = None, NO_COLUMNS
    if not args.format and _is_saved_result(args.file):
        if args.by or args.time:
            raise ValueError("a saved result has no other columns; for --by and --time, browse the table.")
        if args.resolution != 1 or not args.outliers or args.encoder or args.seeds:
            raise ValueError("a saved result keeps its clustering options; to change them, browse the table.")
        result = _load(args.file)
        if args.k:
            result = result.scatter(args.k, random_state=args.seed)
    else:
        table = _read_input(args).loaded()
        from docclust.cli.grouping import fit_whole, say_removed

        columns, result = table.columns(args), fit_whole(table, args)
        say_removed(result)
    title = title_of(args.file)
    serve(result, title=title, port=args.port, open_browser=not args.no_open, table=table, columns=columns)


def dedupe(args: Namespace) -> None:
    check_targets([args.file], args.output)
    if args.threshold is not None and not 0 < args.threshold <= 1:
        raise ValueError(f"--threshold must be above 0 and at most 1; got {args.threshold}.")
    table = _read_input(args)
    from docclust.cli.dedupe import dedupe_table

    dedupe_table(table, args)


def demo(args: Namespace) -> None:
    from docclust.clustering import cluster
    from docclust.datasets import tickets

    texts = tickets()["text"]
    say(f"Clustering {len(texts):,} made-up support tickets.")
    start = time.perf_counter()
    result = cluster(texts, args.k)
    seconds = time.perf_counter() - start
    _print_overview(result)
    print(f"\nGrouped and named in {seconds:.2f} s.", flush=True)
    say("For your own documents: docclust cluster FILE")


def _read_input(args: Namespace) -> "Input":
    import_extra("pyarrow", "cli")
    from docclust.cli.inputs import Input

    return Input.read(args)


def _load(path: str) -> "Clustering":
    from docclust.clustering import Clustering
    from docclust.loading import load

    result = load(path)
    if not isinstance(result, Clustering):
        raise ValueError(f"{path} holds a {type(result).__name__}, not a result of docclust cluster --save.")
    return result


def _is_saved_result(path: str) -> bool:
    """Saved results, workbooks and zipped tables are all zip files, but only the first hold arrays."""
    import zipfile

    if not os.path.isfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(".npy") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


def _print_overview(result: "Clustering") -> None:
    from docclust.clustering.presenting import overview_of

    print(overview_of(result, most=None), file=standard_output())
