import re

from docclust.views.cards import Card, Excerpt, Subtopic, Summary
from docclust.views.pages import notebook_view, report_page
from tests.views.reading import Page

CATS = Card(4, 1500, "cats", True, ["purr", "meow"], [Excerpt(7, "Tom", "He naps.")], [Subtopic("naps", 900)])
SUMMARY = Summary(2000, [CATS], [Card(9, 499, "bonds", False, [])], n_unassigned=1, note="Take care.")


def test_a_page_says_all_that_the_summary_holds():
    page = Page(report_page(SUMMARY, "Pets"))
    assert page.texts("totals") == ["2,000 documents in 2 clusters"]
    assert page.texts("size") == ["1,500 documents · 75% · mixed", "499 documents"]
    assert page.texts("terms") == ["purr meow"]
    assert page.texts("excerpt") == ["Tom He naps."]
    assert page.texts("subtopics") == ["naps 900"]
    assert page.texts("notice") == ["Take care."]
    assert page.texts("aside")[0] == "Left out: 1 document that fits no cluster"


def test_a_page_refers_to_nothing_outside_itself():
    assert not re.search(r'url\(|@import|src=|<script|href="(?!data:)', report_page(SUMMARY, "Pets"))


def test_the_notebook_view_styles_only_itself():
    view = notebook_view(SUMMARY)
    css = re.sub(r"(?s)/\*.*?\*/", "", re.search(r"(?s)<style>(.*)</style>", view)[1])
    selectors = [part.strip() for rule in re.findall(r"([^{}]+)\{", css) for part in rule.split(",")]
    assert len(selectors) > 10
    assert all(selector.startswith(".docclust") for selector in selectors)
    assert Page(view).texts("mathjax_ignore") == Page(view).texts("docclust")
