"""Rewrites the tables of docs/benchmarks.md and its chart: python -m benchmarks.report FIGURES.json

On the page, each table stands between `<!-- figures: TITLE -->` and `<!-- end -->`.
"""

import argparse
import re
import sys
from pathlib import Path

from benchmarks import chart
from benchmarks.figures import Figures

SLOT = re.compile(r"(<!-- figures: (.*?) -->\n).*?(<!-- end -->)", re.DOTALL)
NUMBER = re.compile(r"\**[-+]?\d[^a-z]*(x|m?s|of \d+)?(, .*)?\**")


def markdown(headers, rows):
    """A column whose cells are all numbers is aligned to the right."""
    columns = zip(*rows, strict=True)
    rules = ["--:" if all(NUMBER.fullmatch(cell) for cell in column if cell) else "---" for column in columns]
    lines = [f"| {' | '.join(cells)} |" for cells in (headers, *rows)]
    return "\n".join([lines[0], f"|{'|'.join(rules)}|", *lines[1:]])


def fill(page, figures):
    def fill_slot(slot):
        opening, title, closing = slot.groups()
        table = markdown(*figures.cells(title)) if title in figures.titles() else "Not measured."
        return f"{opening}\n{table}\n\n{closing}"

    return SLOT.sub(fill_slot, page)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path)
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[1] / "docs")
    arguments = parser.parse_args()
    if not arguments.figures.exists():
        parser.error(f"{arguments.figures} does not exist")
    figures, path = Figures.read(arguments.figures), arguments.docs / "benchmarks.md"
    page = path.read_text("utf-8")
    path.write_text(fill(page, figures), "utf-8")
    chart.draw(figures).savefig(arguments.docs / "images" / "peers.png")

    slots = [title for _, title, _ in SLOT.findall(page)]
    if unmeasured := [title for title in slots if title not in figures.titles()]:
        print(f"Not measured: {', '.join(unmeasured)}")
    if unshown := [title for title in figures.titles() if title not in slots]:
        sys.exit(f"The page has no place for: {', '.join(unshown)}")


if __name__ == "__main__":
    main()
