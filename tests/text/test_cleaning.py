import pickle
import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust._base.threads import Runner
from docclust._core.text.boilerplate import Eraser, edge_words, hash_lines
from docclust._core.text.markup import KINDS, strip_markup
from docclust._core.text.strings import pack
from docclust.text.cleaning import Cleaner, Removed, _entities, learn_cleaner
from docclust.text.documents import as_documents
from tests.data import planted_texts, word
from tests.reference import markup
from tests.reference import text as reference

TEXTS, THEMES = planted_texts(n_documents=200, n_terms=300, length=8)
FOOTERS = [
    "Sent from my little phone",
    "This message is private. Please delete it.",
    "Posted by {name} through the help portal on {number} May",
    "Ticket {number} was closed by our team",
]
# Each piece of markup, with the words that it leaves.
MARKUP = {
    "<p>cat</p>": "cat",
    "cat<br>dog<BR />cow": "cat dog cow",
    "<a href='x>y' class=\"z\">cat</A>": "cat",
    "<td nowrap>cat</td>": "cat",
    "<dc:title>cat</dc:title>": "cat",
    "<?xml version='1'?><!DOCTYPE html>cat": "cat",
    "<script>if (a<b) run()</script>cat<style type=x>p {}</style>": "cat",
    "<!-- a > b -->cat": "cat",
    "caf&eacute; caf&#233; caf&#xE9; caf&amp;eacute;": "café café café café",
    "&quot;cat&quot; AT&amp;T &#150; &#x1F600;": '"cat" AT&T – 😀',
    "Spain #39;s quot;cat quot; AT amp;T": 'Spain\'s "cat " AT &T',
    "cat&#0;dog&#xD800;cow&#99999999999;": "cat dog cow",
    '&lt;b&gt;cat&lt;/b&gt; &lt;A HREF="http://x.org"&gt;dog&amp;lt;/A&amp;gt;': "cat dog",
    "vector&lt;int&gt; cat": "vector<int> cat",
    "cat https://x.org/a?b=1&c=2, (www.x.org/dog)": "cat , ( )",
    "见http://x.org/a猫": "见 猫",
    "cat ann.lee+x@mail.x.org. mailto:josé@x.es <1993Apr5.12@host>": "cat . < >",
}
PROSE = [
    "a < b and c > d",
    "if (x<y && y>z) i<n;",
    "vector<int> List<Object> Map<K, V> #include <stdio.h>",
    "AT&T; R&D; a tube amp; a Mustang GT; see #101; color: #333;",
    "@ann pkg@1.2.3 meet@5 a@b",
    "awww. C:/Users ratio 1://",
    "cat <!-- never closed",
]
FRAGMENTS = [
    *"<>/&;#@.=\"' \né猫\0\ud800",
    "b",
    "ab",
    "lt;",
    "gt;",
    "amp;",
    "39",
    "www.",
    "://",
    "!--",
    "-->",
    "script",
]
SOUP = st.lists(
    st.lists(st.sampled_from([*FRAGMENTS, *MARKUP, *FOOTERS]), max_size=25).map("".join), max_size=5
)
LINES = st.lists(st.sampled_from([*"\n\n\n 1>.é", "ab", "Sent from x", "234", "-" * 70]), max_size=30).map(
    "".join
)


def learned(texts):
    return learn_cleaner(as_documents(texts), Runner(1))


def cleaned(texts, cleaner=None):
    return [" ".join(text.split()) for text in (cleaner or learned(texts))(pack(texts)).tolist()]


def with_footers(texts, separator):
    return [
        text + separator + FOOTERS[doc // 10 % 4].format(name=word(9000 + doc % 7), number=doc * 7)
        if doc % 10 < 4
        else text
        for doc, text in enumerate(texts)
    ]


@pytest.mark.parametrize(("text", "left"), [*MARKUP.items(), *zip(PROSE, PROSE, strict=True)])
def test_markup_at_any_window_edge(vector_path, text, left):
    assert cleaned([" " * shift + text for shift in range(66)], Cleaner()) == [left] * 66


@given(st.lists(st.sampled_from(list(MARKUP)), max_size=8))
def test_pieces_of_markup_go_independently(vector_path, pieces):
    assert cleaned([" ".join(pieces)], Cleaner()) == [" ".join(MARKUP[piece] for piece in pieces)]


def damaged_markup(rng):
    """Pieces of markup and prose, some cut short, in one text."""
    pieces = rng.choices([*FRAGMENTS * 2, *MARKUP, *PROSE], k=rng.randrange(10))
    for at, piece in enumerate(pieces):
        if rng.random() < 0.5:
            start, stop = sorted(rng.choices(range(len(piece) + 1), k=2))
            pieces[at] = rng.choice(
                [piece[start:], piece[:stop], piece[:start] + piece[stop:], piece.upper()]
            )
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(3))
def test_markup_matches_the_oracle(vector_path, seed):
    rng = random.Random(seed)
    texts = [*MARKUP, *PROSE, *(damaged_markup(rng) for _ in range(300))]
    expected = [markup.strip_markup(text) for text in texts]
    stripped, counts = strip_markup(pack(texts), *_entities())
    assert stripped.tolist() == [text for text, _ in expected]
    assert counts == [sum(removed[kind] for _, removed in expected) for kind in KINDS]


@given(SOUP)
def test_no_document_is_emptied_or_sees_its_neighbours(vector_path, texts):
    cleaner = learned(with_footers(TEXTS[:80], " ") + with_footers(TEXTS[80:], "\n"))
    together = cleaner(pack(texts)).tolist()
    assert together == [cleaner(pack([text])).tolist()[0] for text in texts]
    for before, after in zip(texts, together, strict=True):
        assert after == before or re.search(r"\w", after)


@given(SOUP)
def test_anything_can_be_learned_from(texts):
    texts = [f"{word(doc)}{text}" for doc, text in enumerate(texts * 6)]
    assert len(cleaned(texts)) == len(texts)


@pytest.mark.parametrize("unit", ["<a b=", "<!--", "<script>", "<x>", "a@", "&lt;a b=", "w.", "x;", "a://."])
def test_long_runs_of_unfinished_markup(unit):
    assert cleaned(["cat " + unit * 200_000], Cleaner())[0].startswith("cat")


def test_clean_text_is_returned_itself():
    texts = pack(TEXTS + PROSE)
    assert learned(with_footers(TEXTS, "\n"))(texts) is texts
    assert learned(TEXTS).removed == Removed()


@given(st.lists(LINES, min_size=1, max_size=4), st.sampled_from(["Sent from x", "ab", "ab7ab", "é"]))
def test_lines_match_the_oracle(vector_path, texts, line):
    texts = [re.sub(" +(?![a-z])", "", text) for text in texts]
    forms = [form for text in texts for form in map(reference.line_form, text.split("\n")) if form]
    keys = hash_lines(pack(texts))[0].tolist()
    assert len(set(zip(forms, keys, strict=True))) == len(set(forms)) == len(set(keys))
    erased, _ = Eraser(hash_lines(pack([line]))[0], np.zeros(0, np.uint64)).erase(pack(texts))
    expected = [reference.erase_lines(text, {reference.line_form(line)}) for text in texts]
    assert [text.split() for text in erased.tolist()] == expected


@given(st.text("aAbé猫鱼12 .—。", max_size=30), st.booleans())
def test_edge_words_match_the_oracle(text, backward):
    expected = reference.edge_words(text)[:: -1 if backward else 1]
    hashes = edge_words(pack(["ab", text, "ab"]), 31, backward)[0][1]
    found = hashes[hashes != 0].tolist()
    assert len(set(zip(expected, found, strict=True))) == len(set(expected)) == len(set(found))


def test_hashes_never_change():
    assert hash_lines(pack(["Sent from my phone"]))[0].tolist() == [0x7D7E00C8DF0E1C73]
    assert learned(with_footers(TEXTS, " ")).phrase_keys[0] == 0x1288ACFD23F18F6F


@pytest.mark.parametrize("separator", ["\n", " ", "\r\n-- \r\n", "<br>"])
def test_footers_go_and_the_text_stays(vector_path, separator):
    names = {word(9000 + number) for number in range(7)}
    for text, after in zip(TEXTS, cleaned(with_footers(TEXTS, separator)), strict=True):
        assert [found for found in re.findall(r"\w+", after) if found not in names] == text.split()


def test_banners_and_stacked_footers_go():
    texts = [
        f"Caution: this came from outside. {text} {FOOTERS[0] * (doc % 4 == 0)} {FOOTERS[1]}"
        if doc % 2 == 0
        else text
        for doc, text in enumerate(TEXTS)
    ]
    assert [" ".join(re.findall(r"\w+", text)) for text in cleaned(texts)] == TEXTS


SUBJECTS = ["I cannot log in today", "My last bill is wrong", "The parcel never came here"]


@pytest.mark.parametrize(
    "layout",
    [
        "{subject}\n{text}",
        "{text} {subject}",
        "{text}\nSubject: {subject}",
        "{text}\n> {subject}\n{text}",
        "{text}\n{tag}",
        "{text}\n{tag} 12 against {doc} units",
        "{subject}\nAbout {tag} again",
    ],
)
def test_repeated_content_stays(layout):
    texts = [
        layout.format(subject=SUBJECTS[theme], text=text, tag=word(5000 + theme), doc=doc)
        for doc, (text, theme) in enumerate(zip(TEXTS, THEMES, strict=True))
    ]
    assert learned(texts).removed == Removed()


def test_a_popular_document_stays():
    popular = "The site is down again\nNothing loads at all"
    assert learned(TEXTS + [popular] * 50).removed == Removed()
    citing = [f"{text}\n{SUBJECTS[0]}\n{text}" for text in TEXTS[:20]]
    assert learned(TEXTS + [SUBJECTS[0]] * 50 + citing).removed == Removed()


def test_the_summary_is_exact_for_a_small_collection():
    texts = [f"<p>{text}</p> &amp; www.x.org\n{FOOTERS[0]}\na@x.org {text}" for text in TEXTS[:10]]
    assert learned(texts + TEXTS[10:]).removed == Removed(20, 10, 10, 10, 10, [FOOTERS[0]], [10], False)


def test_a_large_collection_is_sampled():
    texts, _ = planted_texts(n_documents=10_000, n_terms=3000, length=8)
    removed = learned([text + f"\n{FOOTERS[0]}" * (doc % 4 == 0) for doc, text in enumerate(texts)]).removed
    assert (removed.estimated, removed.lines) == (True, [FOOTERS[0]])
    assert removed.repeats == pytest.approx(2500, rel=0.1)


def test_hashes_alone_clean_new_documents():
    saved = pickle.dumps(learned(with_footers(TEXTS, "\n")).without_text())
    assert b"phone" not in saved
    texts = [f"new words\n> {FOOTERS[0]}", FOOTERS[0], "http://x.org"]
    assert cleaned(texts, pickle.loads(saved)) == ["new words", *texts[1:]]


def test_a_line_of_no_break_spaces_is_not_reported_as_boilerplate():
    assert learned([f"{text}\n&nbsp;\n{text[::-1]}" for text in TEXTS]).removed.lines == []
