"""Fuzzes the tokeniser and its cleaning: python -m tests.fuzz.text SECONDS"""

from collections import Counter

from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust._core.simd.cpu import PATHS, use_at_most
from docclust._core.text.strings import pack
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.cleaning import learn_cleaner
from docclust.text.corpus import read_corpus
from docclust.text.documents import as_documents
from docclust.text.tokens import tokenize
from tests.fuzz.driver import main
from tests.reference import text as reference
from tests.text.test_cleaning import FOOTERS, FRAGMENTS, MARKUP, PROSE

PIECES = [*FRAGMENTS, *MARKUP, *PROSE, *FOOTERS, *"_+#'’\r\tßİﬃ\ufdfa\u0301\u200d\xadяก한ｶﾞ😀", "n't", "c++"]
PIECES += [
    "#",
    " #water",
    "fall",
    "-\n",
    "&",
    "not ",
    " IT ",
    "Go",
    "12-",
    ":",
    "'nın",
    "ё",
    "배송이",
    "🇫",
    "猫",
]
# Characters of each length in UTF-8.
CEILINGS = [0x80, 0x80, 0x800, 0x10000, 0x110000]
# The oracle knows no limit on a word's length, so it judges only texts whose words are well within it.
SHORT_WORD = 12


def piece(rng):
    if rng.random() < 0.25:
        return chr(rng.randrange(rng.choice(CEILINGS)))
    text = rng.choice(PIECES)
    if rng.random() < 0.3:
        text = text[rng.randrange(len(text)) :] if rng.random() < 0.5 else text[: rng.randrange(len(text))]
    return text * (rng.randrange(140) if rng.random() < 0.03 else 1)


def soup(rng, most):
    return rng.choice(["", "", " ", "\n"]).join(piece(rng) for _ in range(rng.randrange(most)))


def collection(rng):
    """A few texts, or enough with a shared start and end to have boilerplate."""
    if rng.random() < 0.8:
        return [soup(rng, 20) for _ in range(rng.randint(1, 4))]
    banner, footer, joint = soup(rng, 4), soup(rng, 8), rng.choice(" \n")
    return [
        joint.join([banner * rng.randrange(2), soup(rng, 6), footer * (rng.random() < 0.8)])
        for _ in range(rng.randint(6, 20))
    ]


def counted(texts, ngram_range=(1, 1)):
    reader = Reader(Analyzer(None, ngram_range), sum(map(len, texts)))
    rows, _ = reader.count(pack(texts))
    names = reader.terms.strings().take(rows.indices.astype("int64")).tolist()
    entries = list(zip(names, rows.data.tolist(), strict=True))
    return [Counter(dict(entries[rows.indptr[doc] : rows.indptr[doc + 1]])) for doc in range(len(texts))]


def scanned(texts):
    """Each text's terms, in order."""
    reader, packed = Reader(Analyzer(None), 0), pack(texts)
    tokens, offsets, spans = reader.scan(packed, with_spans=True)
    assert ((spans >= 0) & (spans <= packed.offsets[-1])).all()
    names, terms = reader.terms.strings().tolist(), reader.term_of_word[tokens].tolist()
    return [[names[t] for t in terms[offsets[doc] : offsets[doc + 1]] if t >= 0] for doc in range(len(texts))]


def conflated(texts):
    """The terms and counts of `cluster`, which the fit and a later count must agree on."""
    runner = Runner(1)
    corpus = read_corpus(texts, runner, clean=False, min_df=1)
    counts = to_matrix(corpus.counts).toarray()
    assert (to_matrix(corpus.featurizer.count(texts, runner)).toarray() == counts).all()
    tokens = tokenize(texts, corpus.featurizer)
    for doc in range(len(texts)):
        spans = tokens.spans[tokens.offsets[doc] : tokens.offsets[doc + 1]]
        assert ((spans >= tokens.texts.offsets[doc]) & (spans <= tokens.texts.offsets[doc + 1])).all()
    terms = corpus.featurizer.terms.tolist()
    assert len(set(terms)) == len(terms)
    return terms, counts.tolist()


def observe(texts, ngram_range):
    cleaner = learn_cleaner(as_documents(texts), Runner(1))
    cleaned = cleaner(pack(texts)).tolist()
    assert cleaned == [cleaner(pack([text])).tolist()[0] for text in texts], "a text sees its neighbours"
    assert all(after.strip() or not after for after in cleaned), "a text is left with only spaces"
    words = scanned(texts + cleaned)
    assert counted(texts + cleaned, ngram_range) == reference.count(words, *ngram_range)
    return cleaned, words, cleaner.removed, conflated(texts)


def case(rng):
    texts, shortest = collection(rng), rng.randint(1, 3)
    ngram_range = shortest, shortest + rng.randrange(3)
    assert pack(texts).tolist() == texts
    try:
        use_at_most("portable")
        portable = observe(texts, ngram_range)
    finally:
        use_at_most(PATHS[-1])
    assert observe(texts, ngram_range) == portable, "the vector paths differ"
    _, words, removed, _ = portable
    for text, found in zip(texts[:4], words, strict=False):
        assert scanned([" " * rng.randrange(64) + text]) == [found], "words depend on where the text lies"
        expected = reference.words(text)
        if all(len(word) <= SHORT_WORD for word in expected):
            assert found == expected, ascii((text, found, expected))
    return "with boilerplate" if removed.lines else "without boilerplate"


if __name__ == "__main__":
    main(case, __doc__)
