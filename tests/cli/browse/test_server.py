import os
import queue
import re
import shutil
import socket
import threading
import urllib.request
import webbrowser
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.expected_conditions import url_changes
from selenium.webdriver.support.wait import WebDriverWait

from docclust import cluster
from docclust.cli.browse import serve, server
from tests.data import planted_texts, word
from tests.views.reading import AWKWARD

TEXTS = [f"{text}\n{AWKWARD}" for text in planted_texts()[0]]
RESULT = cluster(TEXTS, 3)


@pytest.fixture
def address(monkeypatch):
    """Run `serve`, and yield the address in the private file that it opens."""
    servers, opened, listen = [], queue.Queue(), server.listen
    monkeypatch.setattr(server, "listen", lambda *given: servers.append(listen(*given)) or servers[0])
    monkeypatch.setattr(webbrowser, "open", opened.put)
    thread = threading.Thread(target=serve, args=[RESULT], kwargs={"title": AWKWARD}, daemon=True)
    thread.start()
    launcher = Path(urllib.request.url2pathname(urlsplit(opened.get(timeout=30)).path))
    assert os.name != "posix" or launcher.parent.stat().st_mode & 0o077 == 0
    address = re.search('url=(.*)"', launcher.read_text())[1]
    assert servers[0].socket.getsockname()[0] == "127.0.0.1"
    yield address
    servers[0].shutdown()
    thread.join()
    assert not launcher.exists()


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        stop = pytest.fail if "CI" in os.environ else pytest.skip
        stop("needs Chromium: apt-get install chromium chromium-driver")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for argument in (
        "--headless",
        "--no-sandbox",  # containers run as root, where Chromium does not start with one
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ):
        options.add_argument(argument)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


def find(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def texts(browser, selector):
    return [element.text for element in find(browser, selector)]


def follow(browser, selector):
    before = browser.current_url
    find(browser, selector)[0].click()
    WebDriverWait(browser, 30, 0.05).until(url_changes(before))


def test_a_reader_gathers_scatters_searches_reads_and_goes_back(browser, address, tmp_path):
    (tmp_path / "open.html").write_text(f'<meta http-equiv="refresh" content="0; url={address}">')
    browser.get((tmp_path / "open.html").as_uri())
    WebDriverWait(browser, 30, 0.05).until(lambda browser: find(browser, ".name"))
    assert texts(browser, ".name") == [one.name for one in RESULT]
    for name in find(browser, ".name")[:2]:
        name.click()
    follow(browser, "#scatter")
    finer = texts(browser, ".name")
    assert texts(browser, ".totals") == ["80 documents in 6 clusters"]
    browser.refresh()
    assert texts(browser, ".name") == finer

    find(browser, "[type=search]")[0].send_keys(word(29))
    follow(browser, "[role=search] button")
    follow(browser, "#read")
    follow(browser, ".excerpt")
    assert word(29) in texts(browser, ".text")[0]
    assert "<script>document.title=1</script>" in texts(browser, ".text")[0]

    for _ in range(3):
        browser.back()
    assert texts(browser, ".name") == finer
    browser.back()
    assert texts(browser, ".name") == [one.name for one in RESULT]
    # A style that the content policy blocked would be logged.
    assert browser.get_log("browser") == []


def test_pages_are_styled_and_fit_a_phone(browser, address, tmp_path):
    RESULT.rename({0: "long" * 40}).to_html(tmp_path / "report.html")
    phone = {"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    pages = [address, urljoin(address, "documents"), urljoin(address, "document/0")]
    for page in *pages, (tmp_path / "report.html").as_uri():
        browser.get(page)
        assert find(browser, "body")[0].value_of_css_property("display") == "flex"
        assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_the_address_is_printed_on_standard_error(capsys, address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as response:
        assert response.status == 200
    assert capsys.readouterr() == ("", f"Browse at {address} (Ctrl-C to stop)\n")


def test_a_port_that_is_taken_is_an_error():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(OSError, match=r"(?i)address"):
        serve(RESULT, title="", port=taken.getsockname()[1], open_browser=False)
