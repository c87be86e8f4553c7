"""The `cluster` command, and the fit that `browse` shares with it. Needs pyarrow."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

from docclust._base.files import atomic_write
from docclust.cli.console import say, shows_progress, standard_output, title_of
from docclust.cli.inputs import Input
from docclust.cli.outputs import cluster_columns, write_rows
from docclust.cli.seeds import read_seeds
from docclust.cli.streaming import Census, as_columns, draw_sample, label_rows
from docclust.clustering import Clustering, cluster, presenting
from docclust.clustering.analysis import Columns
from docclust.clustering.reservoir import Extent, fit_sample
from docclust.clustering.totals import whole_summary, with_profiles, with_totals
from docclust.views.cards import Summary
from docclust.views.overview import counted, format_overview
from docclust.views.pages import report_page

# Gives the summary of the whole input, from a function of `presenting` that summarises a result.
_Summarize = Callable[[Callable[..., Summary]], Summary]


def cluster_table(table: Input, args: Namespace) -> None:
    """Cluster the input, and write and print all that the options ask for."""
    columns = table.columns(args)
    if args.save and not args.no_documents:
        result, is_whole = fit_whole(table, args), True
    else:
        result, extent = _fit_on_sample(table, args)
        is_whole = extent.fits()
    finish = _finish_whole if is_whole else _finish_sampled
    summarize = finish(table, result, columns, args)
    if args.output != "-":
        print(format_overview(summarize(presenting.summary_of), None), file=standard_output())


def fit_whole(table: Input, args: Namespace) -> Clustering:
    """Return a result that holds every document."""
    options, texts = _fit_options(args), table.texts()
    _check_k(args.k, sum(map(bool, texts)))
    return cluster(texts, args.k, titles=table.titles(), **options)


def say_removed(result: Clustering) -> None:
    if result.removed and (summary := result.removed.summary()):
        say(summary)


def _fit_on_sample(table: Input, args: Namespace) -> tuple[Clustering, Extent]:
    options = _fit_options(args)
    sample, extent = draw_sample(table, args.k, args.seed)
    _check_k(args.k, extent.n_texts)
    if len(sample.texts) < extent.n_texts:
        say(f"Finding the clusters in a sample of {len(sample.texts):,}, and then labelling every document.")
    elif not extent.fits() and extent.n_excerpt_bytes < extent.n_bytes:
        say("Finding the clusters in the starts and ends of long documents, and then labelling them whole.")
    return fit_sample(sample, extent, args.k, **options), extent


def _finish_whole(table: Input, result: Clustering, columns: Columns, args: Namespace) -> _Summarize:
    def summarize(summary_of: Callable[..., Summary]) -> Summary:
        return summary_of(result, columns)

    # Files come first, so that a reader who closes the pipe early does not cost them.
    _write_files(result, summarize, args)
    if args.output:
        new = cluster_columns(table.source, result, result.labels, result.similarities)
        write_rows(table.source, new, args.output, args.threads)
    return summarize


def _finish_sampled(table: Input, fitted: Clustering, columns: Columns, args: Namespace) -> _Summarize:
    """The rows are written as they are labelled. The other outputs need their totals, and so come after."""
    has_columns, closed_pipe = bool(columns.by or columns.timeline), None
    census = Census(label_rows(table, fitted, args), fitted, has_columns)
    try:
        if args.output:
            write_rows(table.source, as_columns(census.runs, fitted), args.output, args.threads)
    except BrokenPipeError as error:
        if not (args.save or args.html):
            raise
        closed_pipe = error
    totals, labels = census.finish()
    result = with_totals(fitted, totals)

    def summarize(summary_of: Callable[..., Summary]) -> Summary:
        summary = whole_summary(summary_of(result), totals)
        return with_profiles(summary, labels, columns) if has_columns else summary

    _write_files(result, summarize, args)
    if closed_pipe:
        raise closed_pipe
    return summarize


def _write_files(result: Clustering, summarize: _Summarize, args: Namespace) -> None:
    say_removed(result)
    if args.save:
        result.save(args.save, documents=not args.no_documents)
        say(f"Saved the result in {args.save}.")
    if args.html:
        page = report_page(summarize(presenting.report_summary), title_of(args.file))
        with atomic_write(args.html) as file:
            file.write(page.encode())
        say(f"Wrote the report {args.html}.")


def _fit_options(args: Namespace) -> dict[str, Any]:
    """The arguments of `cluster`, but for the documents, their titles and the number of clusters."""
    if args.k and args.resolution != 1:
        raise ValueError("-k and --resolution both set the number of clusters; give one of them.")
    return {
        "resolution": args.resolution,
        "outliers": args.outliers,
        "encoder": args.encoder,
        "seeds": read_seeds(args.seeds) if args.seeds else None,
        "stop_words": [word for words in args.stop_words for word in words.replace(",", " ").split()],
        "clean": args.clean,
        "random_state": args.seed,
        "n_threads": args.threads,
        "progress": shows_progress(),
    }


def _check_k(k: int | None, n_texts: int) -> None:
    if k and k > n_texts:
        raise ValueError(f"-k {k} exceeds the {counted(n_texts, 'text')}; ask for at most {n_texts}.")
