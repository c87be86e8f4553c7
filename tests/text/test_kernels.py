import pickle
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import murmurhash3_32

from docclust._base.threads import Runner, _Cancelled
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.strings import Strings, in_order, murmur3, pack
from docclust.text import characters, slabs
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.documents import batches
from docclust.text.tally import Tally
from docclust.text.vocabulary import concatenate
from tests.reference import text as reference

ANY_STRINGS = st.lists(st.text(st.characters(), max_size=20) | st.text("ab\0\ud800", max_size=30))
RUNS = st.sampled_from(["a\x7f", "a \x80я\u07ff", "я\u0800\ud800😀"]).flatmap(
    lambda some: st.text(some, min_size=40)
)
PIECES = [
    *"aocntsAZ09 .\n\0'’_+#éÉßİﬁＡ½ǅмя猫鱼のｶกั้कि한😀",
    "\u0301",
    "\u200d",
    "\u00ad",
    "\ud800",
    "\u1112\u1161",
]
PIECES += ["n't", "++", "'nın", "🇫", "ё", "은", "twelveletter", " " * 50]
AWKWARD = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=60).map("".join)


def scanned(texts):
    reader = Reader(Analyzer(), 0)
    tokens, offsets, _ = reader.scan(pack(texts))
    names = reader.terms.strings().tolist()
    rows = np.split(reader.term_of_word[tokens], offsets[1:-1])
    return [[names[term] for term in row if term >= 0] for row in rows]


@given(ANY_STRINGS)
def test_strings_come_back_unchanged(strings):
    packed = pack(strings)
    assert pickle.loads(pickle.dumps(packed)).tolist() == strings
    assert packed.take(range(len(strings))[::-2]).tolist() == strings[::-2]
    assert concatenate(packed, packed).tolist() == strings * 2


@given(st.lists(st.lists(RUNS, max_size=4).map("".join)))
def test_packed_bytes_are_utf8(strings):
    packed = pack(strings)
    assert packed.data[: packed.offsets[-1]].tobytes() == "".join(strings).encode("utf-8", "surrogatepass")
    assert packed.tolist() == strings


def test_slabs_keep_every_copy(monkeypatch):
    monkeypatch.setattr(slabs, "_SLAB_BYTES", 256)
    arrays = [np.arange(size, dtype=np.int32) + size for size in (3, 0, 9, 17, 1, 0, 90, 5, 64, 2)]
    copies = list(map(slabs.Slabs().copy, arrays))
    assert [copy.tolist() for copy in copies] == [array.tolist() for array in arrays]


@given(AWKWARD, st.integers(0, 70), st.sampled_from(" aя"))
def test_scanning_does_not_depend_on_where_a_chunk_ends(text, n_left, filler):
    text = filler * 3 + text + " " + text
    assert scanned([" " * (1024 - n_left) + text, "ab " * 700 + text]) == [
        *scanned([text]),
        ["ab"] * 700 + scanned([text])[0],
    ]


@given(ANY_STRINGS)
def test_order_is_by_code_point(strings):
    assert [strings[at] for at in in_order(pack(strings), np.arange(len(strings)))] == sorted(strings)


@given(st.lists(st.text(max_size=20)))
def test_murmur3_matches_scikit_learn(strings):
    assert murmur3(pack(strings)).tolist() == [murmurhash3_32(text, positive=True) for text in strings]


@given(ANY_STRINGS, ANY_STRINGS)
def test_lexicon_is_a_dict(added, asked):
    ids, lexicon = {}, Lexicon()
    assert lexicon.ids(pack(added), add=True).tolist() == [ids.setdefault(text, len(ids)) for text in added]
    assert lexicon.ids(pack(asked + added)).tolist() == [ids.get(text, -1) for text in asked + added]
    assert lexicon.strings().tolist() == list(ids)
    assert pickle.loads(pickle.dumps(lexicon)).strings().tolist() == list(ids)


@given(ANY_STRINGS, ANY_STRINGS, st.sampled_from([0, 100]))
def test_a_copy_of_a_lexicon_grows_apart_from_it(first, later, expected):
    lexicon = Lexicon(len(first))
    lexicon.ids(pack(first), add=True)
    ids = {text: at for at, text in enumerate(dict.fromkeys(first + later))}
    copy = lexicon.copy(expected)
    assert copy.ids(pack(later + first), add=True).tolist() == [ids[text] for text in later + first]
    assert copy.strings().tolist() == list(ids)
    assert lexicon.strings().tolist() == list(dict.fromkeys(first))


@given(ANY_STRINGS)
def test_a_sort_in_buckets_gives_the_same_order(texts):
    with mock.patch("docclust._core.text.strings.LONGEST_SORT", 0):
        assert [texts[at] for at in in_order(pack(texts), np.arange(len(texts)))] == sorted(texts)


def test_lexicon_grows():
    strings, lexicon = (
        [str(number) * (number % 7 + 1) + "." + str(number) for number in range(5000)],
        Lexicon(),
    )
    lexicon.ids(pack(strings), add=True)
    assert lexicon.ids(pack(strings)).tolist() == list(range(5000))


def numerals(count):
    digits = np.arange(count, dtype=np.int32)[:, None] >> np.arange(0, 24, 4, np.int32) & 15
    return Strings((digits + ord("a")).astype(np.uint8).ravel(), 6 * np.arange(count + 1))


def test_a_lexicon_that_is_stopped_at_any_pause_stays_whole():
    strings, sizes = numerals((1 << 20) + 9), []

    def stop_at_target():
        sizes.append(len(lexicon))
        if len(sizes) == target:
            raise KeyboardInterrupt

    lexicon, target = Lexicon(0, stop_at_target), 0
    lexicon.ids(strings, add=True)
    # The last doubling clears four pieces and moves two.
    assert sizes.count(1 << 20) > 4
    for target in range(len(sizes) - 2, len(sizes) + 1):  # noqa: B007
        sizes.clear()
        lexicon = Lexicon(0, stop_at_target)
        with pytest.raises(KeyboardInterrupt):
            lexicon.ids(strings, add=True)
        assert np.array_equal(lexicon.ids(strings, add=True), np.arange(len(strings)))


def test_a_growing_vocabulary_gives_up_once_its_call_has_ended():
    with Runner(1) as runner:
        (reader,) = Tally(Analyzer(), batches(["cat"]), runner)._readers.values()
    with pytest.raises(_Cancelled):
        reader.terms.ids(numerals(1 << 20), add=True)
    assert len(reader.terms) < 1 << 20


@given(st.lists(AWKWARD, min_size=1, max_size=4))
def test_scanner_matches_the_oracle(vector_path, texts):
    expected = list(map(reference.words, texts))
    if all(len(word.encode()) < 80 for row in expected for word in row):
        assert scanned(texts) == expected


@given(AWKWARD, st.booleans())
def test_scanner_with_symbols_matches_the_oracle(vector_path, text, ideographs):
    words = Lexicon()
    tokens = Scanner(words, characters.TABLE, characters.look_up, True, ideographs).scan(pack([text]))[0]
    expected = reference.scanned_words(text, True, ideographs)
    if all(len(word.encode()) < 80 for word in expected):
        assert list(map(characters.fold, words.strings().take(tokens).tolist())) == list(
            map(characters.fold, expected)
        )


@pytest.mark.parametrize("word", ["ab", "twelveletter", "thirteenwords", "x" * 70, "naïve", "isn't", "c++"])
def test_a_word_may_lie_across_any_window_edge(vector_path, word):
    texts = [" " * shift + word + end for shift in range(130) for end in ("", " ")]
    assert scanned(texts) == [[word]] * len(texts)


def test_spans_give_the_written_form(vector_path):
    texts = pack(["A Café, NASA's", "猫喜欢 C++"])
    _, _, spans = Reader(Analyzer(), 0).scan(texts, with_spans=True)
    written = [texts.data[start:end].tobytes().decode() for start, end in spans]
    assert written == ["Café", "NASA", "猫喜", "喜欢", "C++"]


def test_words_of_two_byte_letters_read_the_same_once_their_letters_are_known(vector_path):
    texts = ["кошка", "Кошка", "кошкА", "ёжик", "λόγος", "кот«кит", "котik", "кот猫猫", "שלום"] * 2
    assert scanned(texts) == list(map(reference.words, texts))
