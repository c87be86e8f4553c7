import random
import re
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import docclust
from docclust._base.threads import Runner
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
def test_no_document_sees_its_neighbours(vector_path, texts):
    cleaner = learned(with_footers(TEXTS[:80], " ") + with_footers(TEXTS[80:], "\n"))
    together = cleaner(pack(texts)).tolist()
    assert together == [cleaner(pack([text])).tolist()[0] for text in texts]
    for before, after in zip(texts, together, strict=True):
        assert after in (before, "") or re.search(r"\w", after)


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


# The hashes that version 0.2.0 gave these lines.
V1_LINES = {
    "Sent from x": 0x7D7E14C0C4EF95AF,
    "ab": 0x2F9ECF9D424C3AD6,
    "ab7ab": 0x2F9E5345A33B397A,
    "é": 0x239DD359B50536E1,
}
# And the phrase "Posted by … through the help portal on 0 May".
V1_PHRASE = [
    0x1FDE7093D4F5D510,
    0x244809D737919020,
    0x2F9950503FCC9A11,
    0x42BCE0BD82D89DFE,
    0x7255F4D82DB5A938,
    0x9D67A584B08D2DA1,
    0xC46896109E189B77,
]


@given(st.lists(LINES, min_size=1, max_size=4), st.sampled_from(list(V1_LINES)))
def test_the_lines_of_an_old_model_match_the_oracle(vector_path, texts, line):
    texts = [re.sub(" +(?![a-z])", "", text) for text in texts]
    erased = Cleaner(line_keys=np.array([V1_LINES[line]], np.uint64))(pack(texts)).tolist()
    expected = [reference.erase_lines(text, {reference.line_form(line)}) for text in texts]
    assert [text.split() for text in erased] == expected


def test_an_old_model_erases_its_phrases_and_nothing_newer():
    texts = ["My bill is wrong Posted by Ann through the help portal on 7 May", "n/a", "late_x000D_ XXXX"]
    cleaner = Cleaner(phrase_keys=np.array(V1_PHRASE, np.uint64))
    assert cleaned(texts, cleaner) == ["My bill is wrong Ann", *texts[1:]]


def test_the_summary_is_exact_for_a_small_collection():
    texts = [f"<p>{text}</p> &amp; www.x.org\n{FOOTERS[0]}\na@x.org {text} XXXX" for text in TEXTS[:10]]
    removed = learned([*texts, texts[0], *TEXTS[10:], "N/A", "-", "", " \n", None]).removed
    assert removed == Removed(22, 11, 11, 11, 11, [FOOTERS[0]], [11], False, 11, 2, 3)
    assert removed.summary() == (
        'Removed 11 repeated passages (such as "Sent from my little phone"), 22 tags, 11 entities, 11 links, '
        "11 addresses, 11 masks and escapes, 2 non-answers."
    )
    assert Removed(blanks=3).summary() == ""


def test_the_summary_quotes_no_control_character():
    summary = Removed(repeats=5, lines=["a\x1b[2J" + "b" * 99], line_counts=[5]).summary()
    assert summary.isprintable()
    assert len(summary) < 90


def test_a_large_collection_is_sampled_but_its_non_answers_are_counted():
    texts, _ = planted_texts(n_documents=10_000, n_terms=3000, length=8)
    texts = [text + f"\n{FOOTERS[0]}" * (doc % 4 == 0) for doc, text in enumerate(texts)]
    removed = learned(texts + ["I can't think of anything"] * 77 + [""] * 3).removed
    assert (removed.estimated, removed.lines) == (True, [FOOTERS[0]])
    assert removed.repeats == pytest.approx(2500, rel=0.1)
    assert (removed.non_answers, removed.blanks) == (77, 3)


def test_hashes_alone_clean_new_documents(tmp_path):
    filler = "Visitor withheld comment"
    texts = [f"{text}_x000D_" for text in with_footers(TEXTS, "\n")] + [filler] * 9
    docclust.cluster(texts, 3).save(tmp_path / "model", documents=False)
    with zipfile.ZipFile(tmp_path / "model") as archive:
        content = b"".join(map(archive.read, archive.namelist())).lower()
    assert not re.search(b"phone|little|visitor|withheld", content)
    cleaner = docclust.load(tmp_path / "model")._featurizer.cleaner
    texts = [f"new words_x000D_\n{FOOTERS[0]}", filler, FOOTERS[0], "http://x.org"]
    assert cleaned(texts, cleaner) == ["new words", "", *texts[2:]]


def test_a_line_of_no_break_spaces_is_not_reported_as_boilerplate():
    assert learned([f"{text}\n&nbsp;\n{text[::-1]}" for text in TEXTS]).removed.lines == []


@pytest.mark.parametrize(
    ("dirty", "left"),
    [
        ("late_x000D_\n_x000d__x000A_again caf_x00E9_", "late again café"),
        (r"late\r\nagain\tcaf\u00e9 \ud83d\ude00", "late again café 😀"),
        ("late=0D=0Aagain caf=C3=A9=20\nlimit=20 x=25", "late again café limit=20 x=25"),
        ("[Name redacted] met <PERSON_1> (inaudible) {{first name}} [cid:image001.png]", "met"),
        (f"{'so ' * 24}del=\r\nivery x =\ny", f"{'so ' * 24}delivery x = y"),
        ("[Name] [removed by moderator] said [unreadable word] [inaudible 00:12] to [Phone]", "said to"),
        ("card XXXX xxxx1234 on XX/XX/XXXX, REDACTED Exxon X", "card on / / , Exxon X"),
    ],
)
def test_common_residue_goes(dirty, left):
    assert cleaned([dirty], learned([f"{text} {dirty}" for text in TEXTS[:20]] + TEXTS[20:])) == [left]


def test_what_only_looks_like_residue_stays():
    escaped = learned([rf"{text}\n[name]" for text in TEXTS])
    texts = [r"open C:\new\table", r"\theta + \alpha", "f(name) [python] a[i]"]
    assert cleaned(texts, escaped) == texts
    assert learned([*TEXTS, "Super Bowl XXX"]).removed == Removed()


@pytest.mark.parametrize(
    "text",
    [
        "it crashed (deleted all my photos)",
        "lost work [files were removed after the update]",
        "(my comment was censored by mods)",
        "the [Deleted Items] folder is gone",
        "sent to the [wrong address] again",
        "[Phone] screen broken",
        "el siglo XX, or size XX-large",
    ],
)
def test_a_writers_own_words_stay_among_placeholders_and_masks(text):
    assert cleaned([text], learned([f"{other} [name] XXXX" for other in TEXTS])) == [text]


def test_user_names_after_a_backslash_are_no_escapes():
    users = ["ann", "bob", "carl", "dora", "nancy", "tom"]
    assert learned([rf"{text} SHOP\{users[doc % 6]}" for doc, text in enumerate(TEXTS)]).residue == ()


NON_ANSWERS = [
    *[
        "N/A",
        "n.a.",
        "#N/A",
        "NULL",
        "-",
        "???",
        "…",
        "No.",
        "Nothing at all!",
        "no further comments, thanks",
    ],
    *[
        "Did not answer",
        "Prefer not to say",
        "I don’t know",
        "cant think of anything",
        "<p>none</p>",
        "see above",
    ],
    *[
        "k. A.",
        "Keine Angabe",
        "weiß nicht",
        "Rien à signaler",
        "No sé",
        "no se",
        "Não sei",
        "n.v.t.",
        "НЕ ЗНАЮ",
    ],
    *["Yorum yok", "لا يوجد", "没有意见。", "特にありません", "없음", "ไม่มี"],
]
ANSWERS = [
    *["not satisfied", "no parking", "nothing works", "They did not answer", "no answer from support", "yes"],
    *[
        "can't add comments",
        "not for me",
        "comments",
        "no 👍",
        "👍",
        "404",
        "R",
        "kein Parkplatz",
        "不满意",
        "没有回复",
    ],
]


def test_non_answers_are_told_from_short_answers():
    texts = [*NON_ANSWERS, *ANSWERS, "", " \n"]
    is_blank, is_non_answer = learned(TEXTS).find_empty(texts)
    assert np.flatnonzero(is_blank).tolist() == [len(texts) - 2, len(texts) - 1]
    assert [text for text, found in zip(texts, is_non_answer, strict=True) if found] == NON_ANSWERS


def test_a_non_answer_may_have_a_footer():
    assert cleaned([f"n/a\n{FOOTERS[0]}"], learned(with_footers(TEXTS, "\n"))) == [""]


def test_a_forms_own_filler_is_learned():
    filler, popular, discussed = "Respondent left no comment", "No parking", "Slow response"
    texts = TEXTS + [filler, popular, discussed] * 20 + ["slow lifts"]
    assert cleaned([filler.upper(), popular, discussed], learned(texts)) == ["", popular, discussed]
    # Among stock answers alone, nothing sets a filler apart.
    assert learned([filler, popular, discussed] * 20).removed == Removed()


def test_non_answers_are_in_no_cluster():
    result = docclust.cluster(TEXTS + NON_ANSWERS * 3, 3)
    assert docclust.metrics.accuracy(THEMES, result.labels[: len(TEXTS)]) > 0.95
    assert set(result.labels[len(TEXTS) :]) == set(result.predict(NON_ANSWERS)) == {-1}
    assert result.removed.non_answers == 3 * len(NON_ANSWERS)
