import re
import sys

import numpy as np
import pytest

from docclust import cluster
from docclust.clustering import presenting
from tests.data import D, planted_counts, planted_texts, word
from tests.views.reading import AWKWARD, Page, kinds_of_result, pyplot  # noqa: F401

summary_of = presenting.report_summary
TEXTS, THEMES = planted_texts()


@pytest.mark.parametrize("kind", kinds_of_result)
def test_every_kind_of_result_has_a_page_a_notebook_view_and_a_plot(kind, pyplot):  # noqa: F811
    result = kinds_of_result[kind]()
    names = [one.name for one in sorted(result, key=lambda one: -one.size)]
    assert Page(result.to_html()).texts("name") == names
    assert Page(result._repr_html_()).texts("name") == names
    figure = result.plot()
    assert [bar.get_width() for bar in figure.axes[0].patches] == sorted(
        (c.size for c in result), reverse=True
    )
    assert len(figure.axes[1].patches) == len(result)


def test_excerpts_are_of_the_original_positions_after_gather_and_add():
    result = cluster(TEXTS[:90], 3).gather([1, 2]).add(TEXTS[90:]).gather([2]).scatter(2)
    for card in summary_of(result).cards:
        assert [document.position for document in card.documents] == result[card.id].central[:3]
        assert all(document.text == TEXTS[document.position] for document in card.documents)


@pytest.mark.parametrize("dense", [False, True])
def test_a_row_of_counts_reads_as_its_terms_commonest_first(dense):
    counts = planted_counts()[0].toarray()
    result = cluster(counts if dense else planted_counts()[0], 3, terms=map(word, range(90)))
    expected = [word(term) for term in np.argsort(-counts[7], kind="stable") if counts[7, term]]
    assert presenting.document_at(result, 7).text == ", ".join(expected)


def test_subtopics_are_the_themes_within_a_cluster():
    texts, _ = planted_texts(n_documents=100, n_themes=5, n_terms=100, noise=0)
    (card,) = summary_of(cluster([f"shared {text}" for text in texts], 1)).cards
    assert [subtopic.size for subtopic in card.subtopics] == [20] * 5
    assert not any("shared" in subtopic.name for subtopic in card.subtopics)


def test_a_plot_is_cut_short(pyplot):  # noqa: F811
    assert cluster(TEXTS, 6).plot(4).get_suptitle() == "120 documents in 6 clusters; the largest 4"


def test_a_notebook_view_fits_no_model(monkeypatch):
    result = cluster(TEXTS, 3)
    monkeypatch.setattr(presenting, "subclusters", None)
    assert len(Page(result._repr_html_()).texts("cluster")) == 3


def test_non_answers_are_counted_only_while_the_result_holds_them():
    result = cluster([*TEXTS, "n/a", "no comment", ""], 3)
    assert "Label -1: 2 non-answers, 1 blank document." in repr(result)
    assert "non-answer" not in repr(result.gather([0, 1]))


def test_the_users_text_stays_text(tmp_path):
    result = cluster(D, 2, titles=[AWKWARD] * 4).rename({0: AWKWARD})
    assert result.to_html(tmp_path / "page.html", title=AWKWARD) is None
    shown = re.sub("[\x1b\ud800]", "\ufffd", AWKWARD)
    for html in (tmp_path / "page.html").read_text("utf-8"), result._repr_html_():
        page = Page(html)
        assert page.texts("name")[0] == shown
        assert page.texts("excerpt")[0].startswith(shown)
        assert not page.tags & {"script", "img", "a"}


def test_a_result_without_documents_quotes_none():
    html = kinds_of_result["no documents"]().to_html()
    assert not Page(html).texts("excerpt")


def test_without_jinja_a_notebook_gets_the_text_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert cluster(D, 2)._repr_html_() is None
