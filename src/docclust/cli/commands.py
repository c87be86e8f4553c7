"""What each command does. Results go to standard output, and messages to standard error."""

import os
import sys
import time
import zipfile
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

import docclust
from docclust._base.types import Floats, Labels
from docclust.cli.console import say
from docclust.clustering import Clustering
from docclust.datasets import docstrings
from docclust.io.columns import find_column, text_columns, texts_of
from docclust.io.messages import listed
from docclust.io.reading import format_of, read
from docclust.io.sheet import Options, Sheet
from docclust.io.writing import check_targets, with_columns, write
from docclust.views.overview import counted, format_overview


def cluster(args: Namespace) -> None:
    check_targets([args.file], args.output, args.html, args.save)
    if args.no_documents and not args.save:
        raise ValueError("--no-documents goes with --save.")
    sheet, result = _cluster_file(args)
    # Files come first, so that a reader who closes the pipe early does not cost them.
    if args.save:
        result.save(args.save, documents=not args.no_documents)
        say(f"Saved the result in {args.save}.")
    if args.html:
        result.to_html(args.html, title=_title_of(args.file))
        say(f"Wrote the report {args.html}.")
    if args.output:
        _write_rows(sheet, result, result.labels, result.similarities, args.output)
    if args.output != "-":
        _print_overview(result)


def predict(args: Namespace) -> None:
    check_targets([args.file, args.model], args.output)
    result = _load(args.model)
    sheet, texts, _ = _read_documents(args)
    _write_rows(sheet, result, *result.assign(texts), args.output)


def browse(args: Namespace) -> None:
    from docclust.cli.browse import serve

    path = Path(args.file)
    if not (args.format or format_of(args.file)) and path.is_file() and zipfile.is_zipfile(path):
        result = _load(args.file)
        if args.k:
            result = result.scatter(args.k, random_state=args.seed)
    else:
        _, result = _cluster_file(args)
    serve(result, title=_title_of(args.file), port=args.port, open_browser=not args.no_open)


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


def _read_documents(args: Namespace) -> tuple[Sheet, list[str], list[str] | None]:
    """The input's rows, texts and titles."""
    options = Options(
        tuple(args.text), args.title, args.format, args.encoding, args.delimiter, args.sheet, args.header
    )
    source = "standard input" if args.file == "-" else args.file
    try:
        sheet = read(args.file, options)
        if not len(sheet):
            raise ValueError("; ".join(["there are no documents in it", *sheet.notes]) + ".")
        names = text_columns(sheet, options)
        if not any(texts := texts_of(sheet, names)):
            raise ValueError(f"there is no text in {listed(names)}.")
        title = find_column(sheet, options.title) if options.title else sheet.title
    except UnicodeError as error:
        raise ValueError(f"{source} is not {args.encoding or 'valid text'}; give its --encoding.") from error
    except RecursionError as error:
        raise ValueError(f"{source}: its values are nested too deeply.") from error
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error
    notes = sheet.notes + [f"text in {listed(names)}"] * (not sheet.text)
    say(f"Read {counted(len(sheet), 'document')} from {source} ({'; '.join(notes)}).")
    return sheet, texts, texts_of(sheet, [title]) if title else None


def _cluster_file(args: Namespace) -> tuple[Sheet, Clustering]:
    sheet, texts, titles = _read_documents(args)
    return sheet, docclust.cluster(
        texts,
        args.k,
        titles=titles,
        stop_words=[word for words in args.stop_words for word in words.replace(",", " ").split()],
        clean=args.clean,
        random_state=args.seed,
        n_threads=args.threads,
        progress=sys.stderr is not None and sys.stderr.isatty() and find_spec("tqdm") is not None,
    )


def _load(path: str) -> Clustering:
    result = docclust.load(path)
    if not isinstance(result, Clustering):
        raise ValueError(f"{path} holds a {type(result).__name__}, not a result of docclust cluster --save.")
    return result


def _write_rows(sheet: Sheet, result: Clustering, labels: Labels, similarities: Floats, target: str) -> None:
    names = {cluster.id: cluster.name for cluster in result}
    added = {
        "label": labels.tolist(),
        "name": [names.get(label, "") for label in labels.tolist()],
        "similarity": similarities.astype(float).round(4).tolist(),
    }
    sheet = with_columns(sheet, added)
    write(sheet, target)
    new = list(sheet.columns)[-len(added) :]
    if target != "-" or new != list(added):
        place = "standard output" if target == "-" else target
        say(f"Wrote {counted(len(sheet), 'row')} to {place}, with the new columns {listed(new)}.")


def _print_overview(result: Clustering) -> None:
    note = result.choice.note if result.choice else ""
    print(format_overview(len(result.labels), result.clusters, note, most=None))
