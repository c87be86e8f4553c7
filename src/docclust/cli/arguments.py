"""The commands and their options. Nothing here imports NumPy, unless an option's value needs the library."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import NoReturn

import docclust
from docclust.cli import commands
from docclust.cli.console import say
from docclust.io.options import FORMATS

_FILE = (
    "CSV, TSV, JSON, JSON Lines, Parquet, a workbook, an mbox or a text per line, compressed or not; "
    "a folder of tables or of documents; or - for standard input"
)
_OUTPUT = (
    "write every row with its label, name and similarity: .csv, .tsv, .json, .jsonl, .parquet, .xlsx or -"
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        say(f"docclust: error: {message}. See {self.prog} --help.")
        self.exit(2)


def make_parser() -> ArgumentParser:
    parser = _Parser(
        prog="docclust", description=docclust.__doc__, epilog="To see it work, run: docclust demo"
    )
    parser.add_argument("--version", action="version", version=f"docclust {docclust.__version__}")
    parser.set_defaults(run=lambda args: parser.print_help())
    choices = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(run: Callable[..., None], purpose: str) -> ArgumentParser:
        added = choices.add_parser(run.__name__, help=purpose, description=f"{purpose.capitalize()}.")
        added.set_defaults(run=run)
        return added

    cluster = command(commands.cluster, "group the documents of a file, and name the groups")
    cluster.add_argument("file", metavar="FILE", help=_FILE)
    _add_clustering(cluster)
    _add_analysis(cluster)
    _add_reading(cluster)
    add = cluster.add_argument_group("output").add_argument
    add("-o", "--output", metavar="OUT", help=_OUTPUT)
    add("--html", metavar="PAGE", help="write a report that is one self-contained page")
    add("--save", metavar="MODEL", help="save the result, for predict and browse")
    add("--no-documents", action="store_true", help="save only what predict needs, without the texts")

    predict = command(commands.predict, "put new documents into the clusters of a saved result")
    predict.add_argument("model", metavar="MODEL", help="a file written by cluster --save")
    predict.add_argument("file", metavar="FILE", help=_FILE)
    predict.add_argument("-o", "--output", metavar="OUT", default="-", help=f"{_OUTPUT} (default: -)")
    _add_threads(predict.add_argument)
    predict.set_defaults(title=None)
    _add_reading(predict)

    _add_update(command(commands.add, "add documents to a saved result, and open clusters for new themes"))

    browse = command(commands.browse, "drill into a file or a saved result in the web browser")
    browse.add_argument("file", metavar="FILE", help=f"a saved result, {_FILE}")
    browse.add_argument("--port", type=_integer(0, 65535), default=0, metavar="N", help="default: a free one")
    browse.add_argument("--no-open", action="store_true", help="print the address without opening it")
    _add_clustering(browse)
    _add_analysis(browse)
    _add_reading(browse)

    _add_dedupe(
        command(commands.dedupe, "drop the rows whose text is a copy or a near-copy of an earlier one")
    )

    demo = command(commands.demo, "cluster made-up support tickets")
    demo.add_argument(
        "-k", type=_integer(1), metavar="N", help="the number of clusters (default: chosen from the data)"
    )
    return parser


def _add_update(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="a file written by cluster --save; it is replaced by the update")
    add("file", metavar="FILE", help=_FILE)
    add("--title", metavar="COLUMN", help="the column to show for a document; it is not clustered on")
    add("-o", "--output", metavar="OUT", help=_OUTPUT)
    add("--html", metavar="PAGE", help="write a report on the whole collection")
    add("--save", metavar="NEW", help="save the update here, and leave MODEL as it is")
    parser.set_defaults(threads=None)
    _add_reading(parser)


def _add_dedupe(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=_FILE)
    add("-o", "--output", metavar="OUT", default="-", help="a table, as for cluster (default: -)")
    add("--mark", action="store_true", help="write every row with its group, and drop none")
    add("--threshold", type=float, metavar="X", help="the least similarity of near-copies (default: 0.8)")
    _add_threads(add)
    parser.set_defaults(title=None)
    _add_reading(parser)


def _add_clustering(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("clustering").add_argument
    add("-k", type=_integer(1), metavar="N", help="the number of clusters (default: chosen from the data)")
    add(
        "--resolution",
        type=_resolution,
        default=1.0,
        metavar="X",
        help="without -k, above 1 gives more and finer clusters, and below 1 broader ones",
    )
    add(
        "--no-outliers", dest="outliers", action="store_false", help="place documents that fit no cluster too"
    )
    add(
        "--encoder",
        nargs="?",
        const=True,
        metavar="MODEL",
        help="cluster on sentence embeddings too, from a folder or the Hugging Face Hub (default: MiniLM)",
    )
    add(
        "--seeds",
        metavar="FILE",
        help='known themes: a table of name and example, or JSON such as {"Billing": ["invoice"]}',
    )
    add("--title", metavar="COLUMN", help="the column to show for a document; it is not clustered on")
    add("--stop-words", action="append", default=[], metavar="A,B", help="more words to ignore")
    add("--no-clean", dest="clean", action="store_false", help="keep markup, links and repeated lines")
    add("--seed", type=_integer(0), default=0, metavar="N", help="the same seed gives the same result")
    _add_threads(add)


def _add_threads(add: Callable[..., object]) -> None:
    add("--threads", type=_integer(1), metavar="N", help="default: every processor")


def _add_analysis(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("analysis").add_argument
    add(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="show the values in which each cluster is over-represented; can be repeated",
    )
    add("--time", metavar="COLUMN", help="the column of dates: show each cluster's trend, and what is rising")
    add(
        "--period",
        type=_period,
        metavar="NAME",
        help="day, week, month, quarter or year (default: by the span)",
    )
    add("--date-order", choices=("dmy", "mdy"), help="how to read 03/04/2024, if the column does not show it")


def _add_reading(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("input", "Each is worked out from the file unless given.").add_argument
    add("--text", action="append", default=[], metavar="COLUMN", help="the text's column; can be repeated")
    add("--format", choices=FORMATS, metavar="NAME", help=", ".join(FORMATS))
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8 or cp1252")
    add(
        "--encoding-errors",
        choices=("strict", "replace"),
        default="strict",
        help="stop at a byte that does not fit the encoding (default), or replace it and go on",
    )
    add("--delimiter", type=_delimiter, metavar="CHAR", help="one character, or tab")
    add(
        "--quoting",
        choices=("auto", "csv", "none"),
        default="auto",
        help="csv: quotes enclose cells; none: they are plain text",
    )
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header-row", dest="header", type=_integer(1), metavar="N", help="the header's row, from 1")
    add(
        "--no-header",
        dest="header",
        action="store_const",
        const="none",
        help="columns are column1, column2 and so on",
    )


def _integer(low: int, high: int = 2**31 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise ArgumentTypeError(f"{text!r} is not a whole number from {low} to {high:,}")
        return int(text)

    return parse


def _period(text: str) -> str:
    from docclust.clustering.dates import PERIOD_DAYS

    if text not in PERIOD_DAYS:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(PERIOD_DAYS)}")
    return text


def _resolution(text: str) -> float:
    from docclust._base.parameters import check_number
    from docclust.clustering.options import RESOLUTION_RANGE

    try:
        return check_number("resolution", float(text), *RESOLUTION_RANGE)
    except ValueError:
        low, high = RESOLUTION_RANGE
        raise ArgumentTypeError(f"{text!r} is not a number from {low} to {high:,}") from None


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"{name!r} is not a known encoding") from None
    return name


def _delimiter(text: str) -> str:
    text = "\t" if text in ("tab", r"\t") else text
    if len(text) != 1 or text in '"\r\n':
        raise ArgumentTypeError(f"{text!r} cannot separate cells; give one character, or tab")
    return text
