"""The kernels that `cluster` reads words with, against their oracles."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from docclust._base.matrix import offsets_of
from docclust._base.threads import Runner
from docclust._core.sparse.rows import Rows
from docclust._core.text import counting
from docclust._core.text.conflation import SpellingIndex, classify, components, learn_rules
from docclust._core.text.languages import count_words
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import pack
from docclust.text.compounds import split_compounds
from docclust.text.listed_words import listed_words
from docclust.text.tally import Counted
from docclust.text.token_streams import WordReader
from docclust.text.word_forms import SuffixRules
from tests.reference import words as reference

WRITTEN = [
    "go",
    "Go",
    "GO",
    "IT",
    "it",
    "the",
    "The",
    "not",
    "NOT",
    "no",
    "a",
    "A",
    "I",
    "r",
    "R",
    "late",
    "Late",
    "LATE",
    "waterfall",
    "beef",
    "12",
    "4d2f0",
    "kein",
    "um",
]
GAPS = [" ", " ", " ", " ", "-", "-", ":", "&", "-\n", "- ", ". ", ".", ", ", "/", " #"]
TEXTS = st.lists(st.tuples(st.sampled_from(GAPS), st.sampled_from(WRITTEN)).map("".join), max_size=7).map(
    "".join
)
FUNCTION_WORDS = [
    "the",
    "and",
    "no",
    "me",
    "die",
    "der",
    "und",
    "war",
    "el",
    "la",
    "que",
    "de",
    "los",
    "não",
    "для",
    "это",
    "zebra",
    "zebra",
    "zebra",
]


def ragged(rows):
    flat = np.array([item for row in rows for item in row], np.int32)
    return flat, offsets_of(np.array(list(map(len, rows)), np.int64))


@given(st.lists(TEXTS, min_size=1, max_size=3))
def test_filters_match_the_oracle(texts):
    reader = WordReader(0)
    block, _ = reader.read_texts(pack(texts))
    for text, start, stop in zip(texts, block.offsets, block.offsets[1:], strict=False):
        negations = [(row - start).tolist() for row in block.negations if start <= row[0] < stop]
        words = reader.words.strings().take(block.tokens[start:stop]).tolist()
        assert (words, negations) == reference.filtered(text)


@given(st.lists(st.lists(st.sampled_from(FUNCTION_WORDS), max_size=15), min_size=1), st.integers(0, 30))
def test_languages_match_the_oracle(documents, n_others):
    block = WordReader(0).read_tokens([words + ["zebra"] * n_others for words in documents])
    ids = np.split(np.minimum(block.tokens, len(listed_words().words)), block.offsets[1:-1])
    found = list(zip(block.languages.tolist(), block.certain.tolist(), strict=True))
    assert found == list(map(reference.identify, ids))


@given(st.lists(st.tuples(st.lists(st.integers(0, 5)), st.integers(0, 7), st.integers(0, 7)), min_size=1))
def test_word_statistics_match_their_definition(documents):
    rows, certain, possible = zip(*documents, strict=True)
    table = np.zeros((6, 4), np.uint32)
    count_words(*ragged(rows), np.array(certain, np.uint32), np.array(possible, np.uint32), 1, table)
    for word in range(6):
        holders = np.array([document[1:] for document in documents if word in document[0]], int).reshape(
            -1, 2
        )
        assert table[word, 1:].tolist() == [len(holders), *np.bitwise_or.reduce(holders)]


@given(st.lists(st.text("abfxz0019_#-éя猫", max_size=14) | st.text("af01", max_size=12).map("0x".__add__)))
def test_kinds_match_the_oracle(words):
    assert classify(pack(words)).tolist() == list(map(reference.kind, words))


@given(st.lists(st.tuples(*[st.text("abяю", max_size=5)] * 2)), st.integers(0, 3))
def test_suffix_rules_match_the_oracle(pairs, max_ending):
    words, stems = pack([word for word, _ in pairs]), pack([stem for _, stem in pairs])
    assert learn_rules(words, stems, max_ending) == reference.learn_rules(pairs, max_ending)


@given(st.data())
def test_stems_match_the_oracle(data):
    short, longer = st.text("aя", max_size=2), st.text("aя", max_size=5)
    rules = sorted(data.draw(st.lists(st.tuples(short, short, st.integers(0, 4)), min_size=1)))
    words, stems = data.draw(st.lists(longer)), data.draw(st.lists(longer, unique=True))
    endings, replacements, min_roots = map(list, zip(*rules, strict=True))
    lexicon = Lexicon()
    lexicon.ids(pack(stems), add=True)
    found = SuffixRules(pack(endings), pack(replacements), np.array(min_roots, np.int32)).find(
        pack(words), lexicon
    )
    assert found.tolist() == [reference.find_stem(word, rules, stems) for word in words]


@given(*[st.lists(st.text("aя", min_size=4, max_size=7), max_size=12)] * 2)
def test_misspellings_match_the_oracle(words, targets):
    expected = [
        next((at for at, target in enumerate(targets) if reference.misspells(word, target)), -1)
        for word in words
    ]
    assert SpellingIndex(pack(targets)).find(pack(words)).tolist() == expected


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=14))
def test_components_match_the_oracle(edges):
    left, right = np.array(edges, np.int64).reshape(-1, 2).T.copy()
    assert components(12, left, right).tolist() == reference.components(12, edges)


@given(st.lists(st.tuples(st.lists(st.integers(0, 7), max_size=9), st.integers(1, 3)), min_size=1))
def test_terms_match_the_oracle(documents):
    rows, languages = zip(*documents, strict=True)
    stops, negators, negated = [1, 2, 0], [0, 2, 0], [-1, -1, -1, -1, 0, -1, 3]
    term_of_word, parts = [4, 5, -1, 6, -2, -3, -4, -5], [[], [1], [2, 3] * 9]
    tokens, offsets = ragged(rows)
    # The word 1 negates the next one.
    own = [{at: at + 1 for at, word in enumerate(row[:-1]) if word == 1} for row in rows]
    negations = [
        np.add(pair, first) for first, one in zip(offsets, own, strict=False) for pair in one.items()
    ]
    masks = (np.array(mask, np.uint32) for mask in (languages, stops, negators))
    tables = np.array(term_of_word, np.int32), np.array(negated, np.int32), *ragged(parts)[::-1]
    negations = np.array(negations, np.int64).reshape(-1, 2)
    terms, ends, lengths = counting.to_terms(tokens, offsets, negations, *masks, *tables)
    found = zip([row.tolist() for row in np.split(terms, ends[1:-1])], lengths, strict=True)
    assert list(found) == [
        reference.to_terms(row, pairs, language, stops, negators, term_of_word, negated, parts)
        for row, pairs, language in zip(rows, own, languages, strict=True)
    ]


@given(st.lists(st.tuples(st.lists(st.integers(1, 4), max_size=9), st.integers(0, 30)), min_size=1))
def test_unknown_terms_are_what_the_counts_leave_of_the_lengths(documents):
    rows, lengths = zip(*documents, strict=True)
    data, indptr = ragged(rows)
    counted = Counted(Rows(data.astype(np.float32), data, indptr, 5), np.array(lengths, np.int32))
    assert counted.n_unknown(Runner(1)).tolist() == [max(length - sum(row), 0) for row, length in documents]


HALVES = st.sampled_from(["the", "me", "é", "ab", "cd", "abcd", ""])


@given(st.lists(st.lists(HALVES, min_size=2, max_size=3).map("-".join) | st.just("#ab_cd")), st.sets(HALVES))
def test_compounds_match_the_oracle(compounds, known):
    parts = split_compounds(pack(compounds), lambda words: np.isin(words.tolist(), list(known)))
    assert parts.tolist() == [
        ["ab", "cd"] if compound[0] == "#" else reference.split_broken(compound, known, {"the", "me"})
        for compound in compounds
    ]
