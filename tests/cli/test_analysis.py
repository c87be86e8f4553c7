"""--by and --time, and the browser's themes, columns and download."""

import csv
import io
from pathlib import Path

import pytest

from docclust.cli import main
from docclust.cli.browse.app import create_app
from docclust.cli.browse.explorer import Explorer
from tests.data import planted_texts, word
from tests.views.reading import Page, many_clusters

TEXTS, THEMES = planted_texts(n_documents=1200)
HEADER = ["text", "Shop", "when", "vague", "name"]
SHOPS = ["=1+1", "<b>south</b>", "007"]
# The first theme occurs only in December.
ROWS = [
    [text, SHOPS[theme], f"{1 + doc % 28}/{1 + doc // 100 if theme else 12}/2024", "3/4/2024", f"n{doc}"]
    for doc, (text, theme) in enumerate(zip(TEXTS, THEMES, strict=True))
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([HEADER, *ROWS])


def client_of(explorer):
    client = create_app(explorer, "Title", "secret").test_client()
    assert client.get("/?token=secret").status_code == 200
    return client


@pytest.fixture
def client(monkeypatch):
    served = []
    monkeypatch.setattr(
        "docclust.cli.browse.serve",
        lambda result, table, columns, **_: served.append(Explorer(result, table, columns)),
    )
    assert main(["browse", "in.csv", "-k", "3", "--by", "shop", "--time", "when"]) == 0
    return client_of(served[0])


def read(client, address):
    response = client.get(address, follow_redirects=True)
    assert response.status_code == 200, address
    return Page(response.text)


def download(client, address):
    response = client.get(address)
    assert response.headers["Content-Disposition"].startswith("attachment")
    return list(csv.reader(io.StringIO(response.data.decode("utf-8-sig"), newline="")))


def test_the_table_and_the_report_say_where_and_what_is_rising(capsys):
    assert main(["cluster", "in.csv", "-k", "3", "--by", "shop", "--time", "when", "--html", "a.html"]) == 0
    table, _, lifts, _, rises = capsys.readouterr().out.strip().split("\n\n")[1:]
    assert [line.endswith("rising") for line in table.splitlines()[2:]] == [True, False, False]
    assert [line.split()[:4] for line in lifts.splitlines()[2:]] == [
        ["007", "2", "400", "3.0x"],
        ["<b>south</b>", "1", "400", "3.0x"],
        ["=1+1", "0", "400", "3.0x"],
    ]
    assert [line.split()[:5] for line in rises.splitlines()[2:]] == [["0", "Dec", "2024", "0.0%", "85.7%"]]
    page = Page(Path("a.html").read_text("utf-8"))
    assert page.texts("value") == sorted(SHOPS)
    assert page.texts("rising") == ["Rising: 0.0% to 85.7% since Dec 2024"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--by town", 'there is no column "town"; the columns are "text", "Shop"'),
        ("--time town", 'there is no column "town"'),
        ("--time name", "'n0' in \"name\" is not a date"),
        ("--time vague", "pass --date-order dmy or --date-order mdy"),
        ("--period week", "go with --time"),
    ],
)
def test_errors_come_before_the_clustering(options, message, capsys, monkeypatch):
    monkeypatch.setattr("docclust.cluster", None)
    assert main(["cluster", "in.csv", *options.split()]) == 1
    assert message in capsys.readouterr().err


def test_the_order_and_the_period_can_be_given(capsys):
    assert (
        main(["cluster", "in.csv", "-k", "3", "--time", "vague", "--date-order", "dmy", "--period", "month"])
        == 0
    )
    assert "Nothing is rising (by month, Apr 2024)." in capsys.readouterr().out


def test_the_browser_shows_findings_at_every_place(client):
    for address in "/", "/?step=0.1_2", f"/?q={word(0)}+{word(30)}":
        page = read(client, address)
        assert len(page.texts("rising")) == 1
        assert {"=1+1", "<b>south</b>"} <= set(page.texts("value"))
        for link in page.links:
            assert client.get(link).status_code == 200


def test_a_document_has_its_other_columns(client):
    assert read(client, "/document/1102?step=1.2_2").texts("fields") == [
        "Shop <b>south</b> when 11/12/2024 vague 3/4/2024 name n1102"
    ]


def test_the_download_has_the_rows_in_view(client):
    header, *rows = download(client, "/download?cluster=0")
    assert header == [*HEADER, "label", "name_2", "similarity"]
    assert [row[:6] for row in rows] == [[row[0], "'=1+1", *row[2:], "0"] for row in ROWS[::3]]
    hits = download(client, f"/download?step=1.2_2&q={word(45)}")[1:]
    assert [row[4] for row in hits] == [row[4] for row in ROWS if row[1] != "=1+1" and word(45) in row[0]]
    assert download(client, "/download?q=zebra") == [header]
    assert client.application.test_client().get("/download").status_code == 403


def test_the_browser_opens_on_themes_and_each_leads_to_its_clusters():
    result = many_clusters()
    client, themes = client_of(Explorer(result)), result._themes
    page = read(client, "/")
    assert page.texts("name") == themes.names
    for link in page.links:
        assert client.get(link).status_code == 200
    ids = [one.id for one, theme in zip(result, themes.of_cluster, strict=True) if theme == 5]
    key = ".".join(map(str, ids))
    assert read(client, "/?theme=5").texts("name") == [result[id].name for id in ids]
    assert f'name="all" value="{key}"' in client.get("/?theme=5").text
    assert client.get(f"/scatter?all={key}&k=2").location == f"/?step={key}_2"
    assert client.get(f"/scatter?all={key}&cluster={ids[0]}&k=2").location == f"/?step={ids[0]}_2"
    assert f">{themes.names[5]}</h1>" in client.get(f"/?step={key}_2").text
    header, *rows = download(client, f"/download?cluster={key}")
    assert header == ["index", "text", "label", "name", "similarity"]
    assert [int(row[0]) for row in rows] == result.gather(ids).indices.tolist()
    assert download(client, "/download?q=zebra") == [header]
    assert client.get("/?theme=12").status_code == client.get("/?theme=1&q=a").status_code == 400
