import pytest

from docclust import cluster
from docclust.cli.browse.app import create_app
from docclust.cli.browse.explorer import KEPT_RESULTS, Explorer
from docclust.cli.browse.place import Place, Step
from tests.data import D, planted_texts, word
from tests.views.reading import AWKWARD, Page, kinds_of_result

TEXTS = planted_texts(n_documents=180)[0]
RESULT = cluster(TEXTS, 3)


def signed_in(result, title):
    client = create_app(Explorer(result), title, "secret").test_client()
    assert client.get("/?token=secret").status_code == 200
    return client


@pytest.fixture
def client():
    return signed_in(RESULT, "Private")


def read(client, address):
    response = client.get(address, follow_redirects=True)
    assert response.status_code == 200, address
    return Page(response.text)


def positions(page):
    return [int(text.split()[1]) for text in page.texts("origin")]


def test_a_step_is_the_librarys_gather_and_scatter(client):
    address = client.get("/scatter?cluster=2&cluster=0&k=4").location
    assert address == "/?step=0.2_4"
    expected = RESULT.gather([0, 2]).scatter(4)
    assert read(client, address).texts("name") == [one.name for one in expected]


@pytest.mark.parametrize("kind", kinds_of_result)
def test_every_link_leads_somewhere(kind):
    client = signed_in(kinds_of_result[kind](), "Title")
    starts = ["/"] if kind == "no documents" else ["/", "/?step=_2", f"/?q=bond+term3+{word(3)}"]
    for link in {link for start in starts for link in read(client, start).links}:
        read(client, link)


def test_pages_list_each_member_once_most_central_first(client):
    found = [
        doc for page in (1, 2, 3) for doc in positions(read(client, f"/documents?cluster=1&page={page}"))
    ]
    assert found == sorted(RESULT[1].indices, key=lambda doc: -RESULT.similarities[doc])


def test_positions_are_those_of_the_original_collection():
    client = signed_in(RESULT.gather([2]), "Title")
    found = positions(read(client, f"/documents?step=_2&q={word(61)}+{word(31)}+{word(1)}"))
    assert found
    for position in found:
        assert read(client, f"/document/{position}?step=_2").texts("text") == [TEXTS[position]]
    assert client.get(f"/document/{RESULT[0].medoid}").status_code == 400


def test_a_query_keeps_just_the_documents_that_hold_a_word_of_it(client):
    query = f"{word(29)}+{word(59)}"
    expected = {doc for doc, text in enumerate(TEXTS) if {word(29), word(59)} & set(text.split())}
    assert read(client, f"/?q={query}").texts("totals")[0].startswith(f"{len(expected)} hits in")
    assert set(positions(read(client, f"/documents?q={query}"))) <= expected
    assert read(client, f"/scatter?q={query}&k=2").texts("totals") == [
        f"{len(expected)} documents in 2 clusters"
    ]
    assert "No document here" in read(client, "/?q=zebra").texts("notice")[0]


def test_a_word_that_one_document_holds_is_found():
    client = signed_in(cluster(D, 2, titles=["", "", "", "Gilts"]), "Title")
    assert [positions(read(client, f"/documents?q={query}")) for query in ("meow", "gilts")] == [[1], [3]]


def test_searching_documents_without_words_is_explained():
    client = signed_in(cluster([*D, ""], 2).gather(-1), "Title")
    assert "are empty" in client.get("/?q=cat").text


def test_the_users_text_stays_text():
    result = cluster([f"{text} {AWKWARD}" for text in D], 2, titles=[AWKWARD] * 4).rename({0: AWKWARD})
    client = signed_in(result, AWKWARD)
    query = "cat " + AWKWARD[:-1]
    for place in Place(), Place((), query), Place((Step((0,), 2, query),), query):
        for path in "/", "/documents", "/document/0":
            page = read(client, place.link(path))
            assert not page.tags & {"script", "img"}
    assert AWKWARD[:40] in page.texts("text")[0]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("/?step=nonsense", "cannot be read"),
        ("/?step=9_2", "no cluster with id 9"),
        ("/?step=0_5000", "from 2 to 100"),
        ("/?step=0_2_zebra", "too few documents"),
        ("/?" + "step=_2&" * 31, "at most 30 steps"),
        ("/scatter?k=²", "whole number"),
        ("/documents?cluster=one", "whole number"),
        ("/documents?page=99", "no page 99"),
        ("/document/" + "9" * 30, "not among"),
    ],
)
def test_a_bad_address_is_explained(client, address, message):
    response = client.get(address)
    assert response.status_code == 400
    assert message in response.text


def test_a_result_without_documents_only_shows_its_clusters():
    client = signed_in(kinds_of_result["no documents"](), "Title")
    assert "input" not in read(client, "/").tags
    assert "without its documents" in client.get("/?q=cat").text


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test:80"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
        {"Origin": "http://localhost:1"},
    ],
)
def test_other_hosts_and_sites_learn_nothing(client, headers):
    response = client.get("/", headers=headers)
    assert response.status_code in (400, 403)
    assert "Private" not in response.text
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_a_result_that_left_the_cache_comes_back_the_same():
    explorer, first = Explorer(RESULT), (Step((0, 1), 4), Step((0,), 2))
    before = explorer.result(first)
    for k in range(2, 3 + KEPT_RESULTS):
        explorer.result((Step((2,), k),))
    assert explorer.result(first) is not before
    assert explorer.result(first).clusters == before.clusters


@pytest.mark.parametrize("address", ["/", "/document/0", "/documents?token=", "/?token=secrets", "/?token=é"])
def test_nothing_is_shown_without_the_token(address):
    client = create_app(Explorer(RESULT), "Private", "secret").test_client()
    for _ in range(2):
        response = client.get(address)
        assert response.status_code == 403
        assert "Private" not in response.text
        assert "Set-Cookie" not in response.headers
        client.set_cookie("docclust-80", "wrong")


def test_the_cookie_is_kept_from_scripts_and_other_sites(client):
    cookie = client.get_cookie("docclust-80")
    assert (cookie.http_only, cookie.same_site) == (True, "Strict")


@pytest.mark.parametrize("limits", [{"min_size": 40}, {"max_size": 70}])
def test_a_scatter_that_the_size_limits_forbid_is_explained(limits):
    client = signed_in(cluster(TEXTS, 3, **limits), "Title")
    k = 6 if "min_size" in limits else 2
    for address in (f"/scatter?k={k}", f"/documents?step=_{k}"):
        response = client.get(address, follow_redirects=True)
        assert response.status_code == 400
        assert f"180 documents cannot form {k} clusters" in response.text
    assert read(client, "/scatter?k=4").texts("totals") == ["180 documents in 4 clusters"]
