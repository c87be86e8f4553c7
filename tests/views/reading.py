"""Results to show, and ways to read what is shown."""

from html.parser import HTMLParser
from tempfile import TemporaryDirectory

import numpy as np
import pytest

from docclust import cluster
from docclust.loading import load
from tests.data import D, planted_counts, planted_texts, word

AWKWARD = '"><script>document.title=1</script><img src=x> {{ 7 }} $\\oops{$ &amp; \x1b[31m \ud800'
_VOID = {"meta", "link", "input", "img"}


def _no_clusters():
    with pytest.warns(UserWarning, match="share no term"):
        return cluster(["cat", "bond", "goal"], 2)


def _no_documents():
    with TemporaryDirectory() as folder:
        cluster(D, 2).save(f"{folder}/model", documents=False)
        return load(f"{folder}/model")


def many_clusters():
    """36 clusters. Document i is of cluster i % 36, which shares words with the others of theme i % 12."""
    own = planted_texts(n_documents=720, n_themes=36, n_terms=360, length=14, noise=0)[0]
    rng = np.random.default_rng(0)
    shared = 1000 + 4 * (np.arange(720) % 12)[:, None] + rng.integers(4, size=(720, 5))
    texts = [rng.permutation([*text.split(), *map(word, row)]) for text, row in zip(own, shared, strict=True)]
    return cluster(list(map(" ".join, texts)), 36)


kinds_of_result = {
    "texts": lambda: cluster([*planted_texts()[0], ""], 3),
    "tokens": lambda: cluster([text.split() for text in planted_texts()[0]], 3),
    "counts": lambda: cluster(planted_counts()[0], 3),
    "vectors": lambda: cluster(D, 2, vectors=np.eye(2)[[0, 0, 1, 1]], word_weight=0),
    "one cluster": lambda: cluster(D, 1),
    "edited": lambda: cluster(D, 2).gather([1]).add(["goal match", "goal team"]),
    "no clusters": _no_clusters,
    "no documents": _no_documents,
}


@pytest.fixture
def pyplot():
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    yield pyplot
    pyplot.close("all")


class Page(HTMLParser):
    """A page's tags and links, and the text of its elements."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.links, self._elements, self._open = set(), [], [], []
        self.feed(html)
        assert not self._open

    def texts(self, css_class):
        return [" ".join("".join(parts).split()) for classes, parts in self._elements if css_class in classes]

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes["href"]] if tag == "a" else []
        if tag not in _VOID:
            self._elements.append((attributes.get("class", "").split(), parts := []))
            self._open.append((tag, parts))

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        for _, parts in self._open:
            parts.append(data)
