"""Fuzzes the readers of tables and records: python -m tests.fuzz.tables SECONDS

A sound file must give back its texts. A damaged one must be read, or refused with a message.
"""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet
import xlsxwriter

from tests.fuzz.driver import main
from tests.fuzz.files import damaged, read_back, sentence

VALUES = [None, True, 0, -1, 2**70, 0.5, "", "x", [], [1, "a"], {}, {"a": {"b": [None]}}]
OPTIONS = [
    [],
    ["--text", "text"],
    ["--no-header"],
    ["--header-row", "2"],
    ["--quoting", "none"],
    ["--quoting", "csv"],
    ["--encoding", "utf-16"],
    ["--encoding-errors", "replace"],
    ["--format", "lines"],
    ["--format", "jsonl"],
]


def delimited(texts, rng):
    delimiter, lines = rng.choice(",;\t|"), io.StringIO()
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(
        lines, delimiter=delimiter, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"])
    )
    writer.writerows([("id", "text"), *enumerate(texts)])
    name = "input.tsv" if delimiter == "\t" else "input.csv"
    return name, lines.getvalue().encode(rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16"]))


def records(texts, rng):
    return [{"text": text} | {key: rng.choice(VALUES) for key in rng.sample("abc", 2)} for text in texts]


def json_lines(texts, rng):
    lines = (json.dumps(record, ensure_ascii=rng.random() < 0.5) for record in records(texts, rng))
    return "input.jsonl", "\n".join(lines).encode()


def json_document(texts, rng):
    rows = records(texts, rng)
    layout = rng.choice(
        [rows, {"total": len(rows), "items": rows}, {"id": list(range(len(rows))), "text": texts}]
    )
    return "input.json", json.dumps(layout, indent=rng.choice([None, 1])).encode()


def parquet(texts, rng):
    file, table = io.BytesIO(), pa.table({"id": range(len(texts)), "text": texts})
    pyarrow.parquet.write_table(table, file, compression="none", row_group_size=rng.choice([7, 1000]))
    return "input.parquet", file.getvalue()


def workbook(texts, rng):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet, top = book.add_worksheet(), rng.randrange(3)
        for row, cells in enumerate([("id", "text"), *enumerate(texts)], top):
            sheet.write_row(row, 0, cells)
    return "input.xlsx", file.getvalue()


def case(rng):
    # The largest tables are longer than a batch.
    size = 2500 if rng.random() < 0.02 else rng.randint(2, 30)
    texts = [sentence(rng) for _ in range(size)]
    write = rng.choice([delimited, delimited, delimited, json_lines, json_document, parquet, workbook])
    name, data = write(texts, rng)
    if rng.random() < 0.3:
        rows, said = read_back(name, data, rng, ["--text", "text"])
        assert rows is not None, f"a sound file is refused: {said} {data[:300]!r}"
        assert [row["text"] for row in rows] == texts, f"texts are changed: {data[:300]!r}"
        return "sound"
    rows, _ = read_back(name, damaged(data, rng), rng, rng.choice([[], *OPTIONS]))
    return "refused" if rows is None else "read"


if __name__ == "__main__":
    main(case, __doc__)
