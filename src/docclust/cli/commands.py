"""What each command does. Results go to standard output, and messages to standard error."""

import os
import sys
import time
import zipfile
from argparse import Namespace
from importlib.util import find_spec
from typing import TYPE_CHECKING

import docclust
from docclust._base.extras import import_extra
from docclust.cli.console import say, standard_output
from docclust.cli.targets import check_targets
from docclust.clustering import Clustering, presenting
from docclust.clustering.analysis import NO_COLUMNS, Columns
from docclust.datasets import docstrings
from docclust.views.overview import counted

if TYPE_CHECKING:
    from docclust.cli.tables import Input


def cluster(args: Namespace) -> None:
    check_targets([args.file, *filter(None, [args.seeds])], args.output, args.html, args.save)
    if args.no_documents and not args.save:
        raise ValueError("--no-documents goes with --save.")
    table = _read_input(args)
    columns = table.columns(args)
    result = _cluster_input(table, args)
    # Files come first, so that a reader who closes the pipe early does not cost them.
    if args.save:
        result.save(args.save, documents=not args.no_documents)
        say(f"Saved the result in {args.save}.")
    if args.html:
        presenting.write_report(result, args.html, _title_of(args.file), columns)
        say(f"Wrote the report {args.html}.")
    if args.output:
        table.write(result, result.labels, result.similarities, args.output)
    if args.output != "-":
        _print_overview(result, columns)


def predict(args: Namespace) -> None:
    check_targets([args.file, args.model], args.output)
    result = _load(args.model)
    table = _read_input(args)
    labels, similarities = result.assign(table.texts)
    table.write(result, labels, similarities, args.output)


def add(args: Namespace) -> None:
    target = args.save or args.model
    check_targets([args.file], args.output, args.html, target)
    check_targets([args.model], args.output, args.html)
    earlier = _load(args.model)
    n_earlier = len(earlier.labels)  # refuses a result without its documents
    table = _read_input(args)
    result = earlier.add(table.texts, titles=table.titles)
    if args.html:
        presenting.write_report(result, args.html, _title_of(target), NO_COLUMNS)
        say(f"Wrote the report {args.html}.")
    if args.output:
        table.write(result, result.labels[n_earlier:], result.similarities[n_earlier:], args.output)
    # The model comes last, so that a run that failed can be repeated and adds nothing twice.
    result.save(target)
    known = {one.id for one in earlier}
    new = [one for one in result if one.id not in known]
    n_waiting = int((result.labels[n_earlier:] < 0).sum())
    say(
        f"Added {counted(len(table.texts), 'document')}, of which {n_waiting:,} fit no cluster, "
        f"and opened {counted(len(new), 'new cluster')}. Saved the result in {target}."
    )
    for one in new:
        say(f"New: {one.id}, {one.name} ({counted(one.size, 'document')})")
    if args.output != "-":
        _print_overview(result)


def browse(args: Namespace) -> None:
    from docclust.cli.browse import serve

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
        table = _read_input(args)
        columns = table.columns(args)
        result = _cluster_input(table, args)
    title = _title_of(args.file)
    serve(result, title=title, port=args.port, open_browser=not args.no_open, table=table, columns=columns)


def demo(args: Namespace) -> None:
    texts, titles = docstrings()
    say(f"Clustering the descriptions of {len(texts):,} functions in the installed NumPy and SciPy.")
    start = time.perf_counter()
    result = docclust.cluster(texts, args.k, titles=titles)
    seconds = time.perf_counter() - start
    _print_overview(result)
    print(f"\nGrouped and named in {seconds:.2f} s.", flush=True)
    say("For your own documents: docclust cluster FILE")


def _title_of(source: str) -> str:
    """A page may be passed on, so it is not told which folders hold its input."""
    return "Clusters" if source == "-" else os.path.basename(os.path.abspath(source))


def _read_input(args: Namespace) -> "Input":
    import_extra("pyarrow", "cli")
    from docclust.cli.tables import Input

    return Input.read(args)


def _cluster_input(table: "Input", args: Namespace) -> Clustering:
    from docclust.cli.seeds import read_seeds

    n_texts = sum(map(bool, table.texts))
    if args.k and args.resolution != 1:
        raise ValueError("-k and --resolution both set the number of clusters; give one of them.")
    if args.k and args.k > n_texts:
        raise ValueError(f"-k {args.k} exceeds the {counted(n_texts, 'text')}; ask for at most {n_texts}.")
    result = docclust.cluster(
        table.texts,
        args.k,
        resolution=args.resolution,
        outliers=args.outliers,
        encoder=args.encoder,
        seeds=read_seeds(args.seeds) if args.seeds else None,
        titles=table.titles,
        stop_words=[word for words in args.stop_words for word in words.replace(",", " ").split()],
        clean=args.clean,
        random_state=args.seed,
        n_threads=args.threads,
        progress=sys.stderr is not None and sys.stderr.isatty() and find_spec("tqdm") is not None,
    )
    if result.removed and (summary := result.removed.summary()):
        say(summary)
    return result


def _load(path: str) -> Clustering:
    result = docclust.load(path)
    if not isinstance(result, Clustering):
        raise ValueError(f"{path} holds a {type(result).__name__}, not a result of docclust cluster --save.")
    return result


def _is_saved_result(path: str) -> bool:
    """Saved results, workbooks and zipped tables are all zip files, but only the first hold arrays."""
    if not os.path.isfile(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith(".npy") for name in archive.namelist())
    except zipfile.BadZipFile:
        return False


def _print_overview(result: Clustering, columns: Columns = NO_COLUMNS) -> None:
    print(presenting.overview_of(result, columns, most=None), file=standard_output())
