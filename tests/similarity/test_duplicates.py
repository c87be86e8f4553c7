import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust import TermCounter, find_duplicates
from docclust._base.threads import Runner
from docclust._core.similarity import minhash
from docclust._core.sparse.rows import Rows
from docclust.similarity import duplicates
from docclust.text.documents import as_documents
from docclust.text.shingles import Shingler
from tests.reference import duplicates as reference

WORDS = ["a", "B", "7", "not", "NOT", "é", "Été", "я", "мир", "中", "文", "の", "😀", "😡", "$", "x" * 20]
SEPARATORS = [
    " ",
    "  ",
    ", ",
    "\n",
    " — ",
    "!",
    "。",
    "-",
    " -",
    "- ",
    ".",
    " .",
    "/",
    " > ",
    "\n> ",
    "!=",
    "%",
]
TEXTS = st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(SEPARATORS)).map("".join)).map("".join)


def random_words(rng, size):
    return [f"w{word}" for word in rng.integers(0, 5000, size)]


def edited_texts(n_originals, n_copies, length, max_edits):
    """Random texts, and copies of any earlier text with some words replaced."""
    rng = np.random.default_rng(0)
    texts = [random_words(rng, length) for _ in range(n_originals)]
    for _ in range(n_copies):
        words = texts[rng.integers(len(texts))].copy()
        for at in rng.integers(0, length, rng.integers(max_edits + 1)):
            words[at] = random_words(rng, 1)[0]
        texts.append(words)
    return [" ".join(texts[doc]) for doc in rng.permutation(len(texts))]


@given(st.lists(TEXTS, max_size=6))
def test_shingles_are_equal_just_where_the_oracles_are(texts):
    hashed = Shingler().shingles(texts, False)
    expected = [reference.shingles(text) for text in texts]
    for half in (hashed.low, hashed.high):
        sets = [set(part.tolist()) for part in np.split(half, hashed.indptr[1:])[:-1]]
        assert [len(a & b) for a in sets for b in sets] == [len(a & b) for a in expected for b in expected]


def test_every_ascii_character_between_words():
    for code in set(range(128)) - set(b"_'+#"):  # the scanner joins these to some words
        for n_spaces in range(1, 10):
            text = f"one two{' ' * n_spaces}{chr(code)} three"
            assert len(Shingler().shingles([text], False).low) == len(reference.shingles(text)), repr(text)


@pytest.mark.parametrize("threshold", [0.3, 0.5, 0.8, 0.9, 1])
def test_agrees_with_comparing_all_pairs(threshold, vector_path):
    texts = edited_texts(40, 300, 60, 6)
    expected = reference.find_duplicates(texts, threshold)
    assert 40 <= len(set(expected)) < 320
    assert find_duplicates(texts, threshold).tolist() == expected


@given(st.lists(st.lists(st.sampled_from("abc"), max_size=9), max_size=25), st.floats(0.01, 1))
def test_no_pair_is_false_and_equal_documents_stay_together(documents, threshold):
    originals = find_duplicates(documents, threshold)
    sets = [reference.shingles(document) for document in documents]
    assert (originals[originals] == originals).all()
    for doc, original in enumerate(originals):
        assert original <= doc
        assert original == doc or reference.jaccard(sets[doc], sets[original]) >= threshold
        assert not documents[doc] or original == originals[documents.index(documents[doc])]


def test_bands_agree_as_often_as_the_sets_overlap(vector_path):
    # Each set shares 60 of its 80 items with the next, which is a Jaccard similarity of 0.6.
    items = (20 * np.arange(500)[:, None] + np.arange(80)).astype(np.int32)
    bitmaps, keys = np.empty((500, minhash.N_BITMAP_WORDS), np.uint64), np.empty((17, 500), np.int32)
    minhash.sketch(items.ravel(), 80 * np.arange(501), 4, bitmaps, keys)
    assert (keys[1:, 1:] == keys[1:, :-1]).mean() == pytest.approx(0.6**4, abs=0.02)


@given(st.lists(st.sampled_from([-1, 0, 1, 1 << 20, 15, -(1 << 31)])))
def test_links_lead_to_the_last_equal_key(keys):
    expected = [max((i for i in range(at) if keys[i] == key), default=-1) for at, key in enumerate(keys)]
    assert minhash.link_equal_keys(np.array(keys, np.int32)).tolist() == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("not good", "very good"),
        ("it is not good", "it is good"),
        ("plan A", "plan B"),
        ("план А", "план Б"),
        ("I give it 1 star", "I give it 5 star"),
        ("the service was 😀", "the service was 😡"),
        ("👍", "👎"),
        ("it costs $50", "it costs €50"),
        (":-)", ":-("),
        ("dog bites man", "man bites dog"),
        ("dog bites", "bites dog"),
        ("balance is -5 dollars", "balance is 5 dollars"),
        ("balance is -$50", "balance is $50"),
        ("balance is \u201350", "balance is 50"),
        ("温度-5", "温度5"),
        ("x > 3", "x < 3"),
        (">50", "50"),
        ("x != y", "x = y"),
        ("x ≤ y", "x ≥ y"),
        ("grade A+ blood", "grade A- blood"),
        ("grade AB- blood", "grade AB blood"),
        ("up by 10%", "up by 10"),
        ("take .5 mg", "take 5 mg"),
        ("take 1.2 tablets", "take 1/2 tablets"),
        ("take 10-20 drops", "take 10.20 drops"),
        ("it came today :)", "it came today :("),
        (":-)", ";-)"),
        ("我喜欢", "我不喜欢"),
        ("ไม่ดี", "ไม่ดู"),
    ],
)
def test_every_word_counts(first, second):
    assert find_duplicates([first, second, first, second]).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Go with plan A.", "go  with\nPLAN a"),
        ("we'll see the pump", "we ll see the pump"),
        ("un café à Paris", "un cafe\u0301 a\u0300 Paris"),
        ("ｐｌａｎ Ａ", "plan a"),
        ("I ❤\ufe0f it", "I ❤ it"),
        ("你好，世界", "你好世界！"),
        ("???", " ???\n"),
        ("a well-known COVID-19 test", "a well known COVID 19 test"),
        ("late - and dented -- again", "late, and dented (again)"),
        ("Sales | Example News", "Sales - Example News"),
        ("Ann wrote:\n> see you\n> > at noon", "Ann wrote: see you at noon"),
        ("it is \u22125 ＜ 0", "it is -5 < 0"),
    ],
)
def test_case_punctuation_and_unicode_form_do_not(first, second):
    assert find_duplicates([first, second], 1).tolist() == [0, 0]


@pytest.mark.parametrize("length", range(1, 40))
def test_a_word_has_one_hash_by_every_route_through_the_scanner(length):
    word = ("abcdefghij" * 4)[:length]
    full_width = "".join(chr(ord(letter) + 0xFEE0) for letter in word)
    texts = [f"{word} é", f"{word.upper()}—e\u0301", f"{full_width} É", f"{word[:-1]}z é"]
    assert find_duplicates(texts).tolist() == [0, 0, 0, 3]


def test_the_threshold_itself_is_enough():
    texts = ["a b c d e f", "a b c d e f g"]  # four shingles of five
    assert find_duplicates(texts, 0.8).tolist() == [0, 0]
    assert find_duplicates(texts, 0.801).tolist() == [0, 1]


def test_a_chain_is_not_followed():
    words = random_words(np.random.default_rng(0), 120)
    first, second, third = (" ".join(words[start : start + 100]) for start in (0, 8, 16))
    assert find_duplicates([second, third]).tolist() == [0, 0]
    assert find_duplicates([first, second, third, second]).tolist() == [0, 0, 2, 0]


def test_blank_documents_are_no_copies():
    assert find_duplicates(["", None, " \n", "", "a", float("nan"), "a"]).tolist() == [0, 1, 2, 3, 4, 5, 4]
    assert find_duplicates([[], ["A"], [], ["a"], ["A"]]).tolist() == [0, 1, 2, 3, 1]
    assert find_duplicates(["\u00a0", "\u3000\u200b"] * 2 + [":-)", "\u00a0:-) "]).tolist() == [
        0,
        1,
        2,
        3,
        4,
        4,
    ]
    assert find_duplicates(iter([])).tolist() == []


def test_many_near_copies_of_one_text_have_one_original():
    text = " ".join(random_words(np.random.default_rng(0), 20))
    assert not find_duplicates(f"{text} {serial}" for serial in range(50_000)).any()


def test_copies_are_found_among_many_texts_from_one_template():
    rng = np.random.default_rng(0)
    template = random_words(rng, 40)
    texts = [" ".join(template + random_words(rng, 10)) for _ in range(3000)]
    originals = find_duplicates(texts + texts + [f"{text} again" for text in texts]).reshape(3, -1)
    assert (originals[:2] == np.arange(3000)).all()
    assert (originals[2] == np.arange(3000)).mean() > 0.99


def test_short_texts_do_not_collide():
    # Among so many, some 32-bit hashes are equal.
    assert (find_duplicates([f"w{serial}" for serial in range(300_000)]) == np.arange(300_000)).all()


def test_threads_and_blocks_change_nothing(monkeypatch):
    texts = [text.replace("w7", "e\u0301") for text in edited_texts(500, 10_000, 40, 3)]
    expected = find_duplicates(texts, n_threads=1)
    monkeypatch.setattr(duplicates, "_BLOCK_CHARACTERS", 30_000)
    monkeypatch.setattr("docclust.text.shingles._MAX_WORDS", 40)
    assert (find_duplicates(texts, n_threads=3) == expected).all()


@pytest.mark.parametrize("length", [10, 150])
def test_screening_by_counts_finds_the_same(length):
    texts = edited_texts(1000, 100, length, 2)
    X = TermCounter().fit_transform(texts)
    counts = Rows(X.data, X.indices, X.indptr.astype(np.int64), X.shape[1])
    with Runner(2) as runner:
        originals = duplicates.find_originals_by_counts(as_documents(texts), counts, runner)
    assert len(set(originals)) < len(texts)
    assert (originals == find_duplicates(texts)).all()


@pytest.mark.parametrize("threshold", [0, -0.1, 1.5, 80, float("nan")])
def test_a_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(ValueError, match="threshold must be"):
        find_duplicates(["a"], threshold)


def test_wrong_types_are_refused():
    with pytest.raises(TypeError, match="threshold must be a number"):
        find_duplicates(["a"], "0.8")
    with pytest.raises(TypeError, match="single str"):
        find_duplicates("one text")
