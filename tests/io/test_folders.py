"""Folders, archives and compressed files."""

import bz2
import gzip
import io
import lzma
import os
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import pyarrow as pa
import pyarrow.parquet as pq
import pypdf
import pytest
from matplotlib.figure import Figure

from docclust.io.options import ReadOptions
from docclust.io.reading import read
from docclust.io.writing import write

TABLE = "id,text\n1,café crème\n2,thé vert\n".encode()
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(files, path="in", **options):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content)
    return read(path, ReadOptions(**options))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file)
    return file.getvalue()


PACKED = {
    "t.csv.gz": gzip.compress(TABLE),
    "t.CSV.bz2": bz2.compress(TABLE),
    "t.xz": lzma.compress(TABLE),
    "t.csv.zst": pa.compress(TABLE[:9], "zstd", asbytes=True) + pa.compress(TABLE[9:], "zstd", asbytes=True),
    "t.zip": zipped({"data/t.csv": TABLE, "__MACOSX/._t.csv": PNG}),
    "readme.zip": zipped({"t.csv": TABLE, "README.txt": b"About"}),
    "licence.zip": zipped({"t.csv": TABLE, "README.md": b"About", "LICENSE": b"Free"}),
}


@pytest.mark.parametrize("name", PACKED)
def test_a_packed_table_is_read_whole_or_not_at_all(name):
    assert load({name: PACKED[name]}, name).column("text") == ["café crème", "thé vert"]
    with pytest.raises(ValueError, match=r"damaged|not a zip"):
        load({name: PACKED[name][:-5]}, name)


def test_parts_of_any_format_are_one_table():
    files = {
        "in/a.csv.gz": gzip.compress(b"Export\n" + TABLE),
        "in/b.jsonl": b'{"text": "c d", "id": 3}',
        "in/c.parquet": parquet(id=[4], text=["e f"]),
        "in/d.csv": b"id,text\n",
        "in/README.md": b"About",
        "in/_SUCCESS": b"",
    }
    source = load(files)
    assert source.column("text") == ["café crème", "thé vert", "c d", "e f"]
    for name in "a.csv.gz", "d.csv", "README.md", "_SUCCESS":
        assert name in "".join(source.notes)
    write(source, "out.parquet")
    assert pq.read_table("out.parquet")["id"].to_pylist() == ["1", "2", "3", "4"]


def test_partition_folders_are_columns():
    source = load({f"in/day={day}/0.parquet": parquet(text=["a b"]) for day in ("Mon", "Tue%2FWed")})
    assert source.column("day") == ["Mon", "Tue/Wed"]


def test_parts_with_other_columns():
    with pytest.warns(UserWarning, match="b.csv"):
        source = load({"in/a.csv": TABLE, "in/b.csv": b"text,team\nc d,x\n"})
    assert source.column("team") == [None, None, "x"]
    with pytest.raises(ValueError, match=r"c\.csv has the columns.*--no-header"):
        load({"in/c.csv": b"a,no header here\nb,nor here\n"})


def test_everything_skipped_is_named():
    files = {"in/sub/b.txt": "café".encode("utf-16"), "in/a.txt": b"", "in/z": b"plain", "in/.git/x": b"no"}
    source = load(files | {"in/c.png": PNG, "in/d.bin": PNG, "in/labels.csv": TABLE})
    assert source.column("file") == ["a.txt", "sub/b.txt", "z"]
    assert source.column("text") == ["", "café", "plain"]
    assert source.notes[1:] == [
        'skipped 1 hidden: ".git"',
        'skipped 2 without text: "c.png", "d.bin"',
        'skipped 1 with a table, see --format: "labels.csv"',
    ]


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_linked_and_unreadable_entries_are_named(monkeypatch):
    load({"in/a.txt": b"a b", "in/locked/b.txt": b"c d", "other/c.txt": b"e f"})
    os.symlink("../other", "in/link")
    os.symlink("nowhere", "in/broken")
    os.mkfifo("in/pipe")
    iterdir = Path.iterdir
    # Permissions would not stop root.
    monkeypatch.setattr(Path, "iterdir", lambda path: iterdir(path / "no" if path.name == "locked" else path))
    assert load({}).notes[1:] == [
        'skipped 3 unreadable: "broken", "locked", "pipe"',
        'skipped 1 linked: "link/"',
    ]


def message(body, **content):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "Zoë <zoe@example.org>", "Größe"
    mail["Date"] = "Tue, 05 Mar 2024 10:00:00 +0100"
    mail.set_content(body, **content)
    return mail


def test_mail_is_decoded():
    both = message("schön", cte="base64")
    both.add_alternative("<p>other</p>", subtype="html")
    both.add_attachment(PNG, "image", "png", filename="scan.png")
    source = load(
        {
            "in/a.eml": bytes(both),
            "in/b.EML": bytes(message("schön", cte="quoted-printable", charset="latin-1")),
            "in/c.eml": "Subject: Größe\nFrom: a@\nDate: soon\n\nschön\n".encode(),
        }
    )
    assert source.column("text") == ["Größe\nschön"] * 3
    assert source.column("sender")[0] == "Zoë <zoe@example.org>"
    assert source.column("date")[::2] == ["2024-03-05T10:00:00+01:00", "soon"]
    assert source.notes[1:] == ['skipped 1 attached: "a.eml: scan.png"']


@pytest.mark.parametrize(
    ("name", "path", "line_end"),
    [("in/Inbox", "in", b"\n"), ("in/Inbox", "in", b"\r\n"), ("all.mbox", "all.mbox", b"\r")],
)
def test_an_mbox_gives_a_row_for_each_message(name, path, line_end):
    bodies = ["one\n>From me", "two\n\nFrom here on"]
    mbox = b"".join(
        b"From a@example.org Tue Mar  5 10:00:00 2024\n%b\n" % bytes(message(body)) for body in bodies
    )
    source = load({name: mbox.replace(b"\n", line_end)}, path)
    assert source.column("text") == ["Größe\none\nFrom me", "Größe\ntwo\n\nFrom here on"]


def test_pdf_and_word():
    pdf, blank, word = io.BytesIO(), io.BytesIO(), io.BytesIO()
    figure = Figure()
    figure.text(0, 0.5, "printer jam")
    figure.savefig(pdf, format="pdf")
    writer = pypdf.PdfWriter()
    writer.add_blank_page(10, 10)
    writer.write(blank)
    document = docx.Document()
    document.add_paragraph("before")
    document.add_table(1, 1).cell(0, 0).text = "in a table"
    paragraph = document.add_paragraph("after ")
    insertion = docx.oxml.OxmlElement("w:ins")
    insertion.append(paragraph.add_run("a tracked change").element)
    paragraph._p.append(insertion)
    document.save(word)
    files = {"a.pdf": pdf, "b.docx": word, "scan.pdf": blank}
    source = load({f"in/{name}": file.getvalue() for name, file in files.items()} | {"in/cut.docx": b"PK"})
    assert source.column("text") == ["printer jam", "before\nin a table\nafter a tracked change"]
    assert source.notes[1:] == [
        'skipped 1 damaged or locked: "cut.docx"',
        'skipped 1 without text: "scan.pdf"',
    ]


def test_mail_with_flaws():
    no_boundary = b"Subject: a\nContent-Type: multipart/mixed; boundary=x\n\nstill here"
    bad_byte = "Subject: b\nContent-Type: text/plain; charset=utf-8\n\nschön ".encode() + b"\xe9"
    with pytest.raises(ValueError, match=r"b\.eml.*--encoding-errors"):
        load({"in/a.eml": no_boundary, "in/b.eml": bad_byte})
    assert load({}, encoding_errors="replace").column("text") == ["a\nstill here", "b\nschön \ufffd"]
    assert len(load({"t.txt": b"From Monday at 10:30 it broke\nnote: again\n"}, "t.txt")) == 2


def multipart(kind, *parts):
    mark = b"--" + kind
    opening = b"Content-Type: multipart/%s; boundary=%s\n\n" % (kind, kind)
    return opening + b"".join(b"%s\n%s\n" % (mark, part) for part in parts) + mark + b"--\n"


@pytest.mark.parametrize(
    "content",
    [
        b"Content-Type: text/plain; charset=iso-8859-1\n\nIt\x92s late",
        "Content-Type: text/plain; charset*\n\nIt’s late".encode(),
        multipart(b"alternative", b"\n", "Content-Type: text/html\n\nIt’s late".encode()),
    ],
    ids=["mislabelled", "malformed", "blank plain part"],
)
def test_the_body_of_an_untidy_message(content):
    assert load({"in/a.eml": content}).column("text") == ["It’s late"]


def test_attachments_are_named_at_any_depth():
    inner = multipart(b"mixed", b"\nHello", b"Content-Disposition: attachment; filename=q.pdf\n\nx")
    source = load({"in/a.eml": multipart(b"signed", inner)})
    assert (source.column("text"), source.notes[-1]) == (["Hello"], 'skipped 1 attached: "a.eml: q.pdf"')


@pytest.mark.parametrize("path", ["in", "in/cur"])
def test_a_maildir_is_decoded_and_its_indexes_are_skipped(path):
    files = {
        "in/cur/1709629200.M1P1.host!2,S": bytes(message("schön", cte="base64")),
        "in/new/1709629201.M2P1.host": b"Subject: plain\n\nno other field",
        "in/tmp/1709629202.M3P1.host": b"Subject: half",
        "in/dovecot-uidlist": b"3 V1 N2",
    }
    source = load(files, path)
    assert source.column("text") == ["Größe\nschön", "plain\nno other field"][: 2 if path == "in" else 1]
    assert source.title == "subject"
    assert ("skipped 2 beside the mail" in source.notes[-1]) == (path == "in")


def test_a_memo_is_not_mail():
    memo = "From: Ann\nTo: Bo\nSubject: lunch\n\nAt noon"
    assert load({"in/memo.txt": memo.encode(), "in/new/1.txt": b"note: plain"}).column("text")[0] == memo
