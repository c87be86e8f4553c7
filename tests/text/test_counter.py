import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline

from docclust.text import TermCounter, TermWeighter, Vectorizer, tally
from tests.data import D, planted_texts
from tests.reference import text as reference

TEXTS, _ = planted_texts(n_terms=600)


def rows(documents, **parameters):
    counter = TermCounter(**parameters)
    counts, names = counter.fit_transform(documents).toarray(), counter.get_feature_names_out()
    return [{name: count for name, count in zip(names, row, strict=True) if count} for row in counts]


def as_bytes(matrix):
    return matrix.data.tobytes(), matrix.indices.tobytes(), matrix.indptr.tobytes()


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("किताब पानी", "किताब पानी"),
        ("café cafe\u0301 CAFÉ", "café"),
        ("İstanbul istanbul Straße STRASSE ＡＢＣ abc", "istanbul strasse abc"),
        ("猫喜欢鱼", "猫喜 喜欢 欢鱼"),
        ("ねこが好き", "ねこ こが が好 好き"),
        ("กินข้าว", "กิน นข้ ข้า าว"),
        ("the interest bill, fire system", "interest bill fire system"),
        ("cat isn't isn’t", "cat"),
        ("C++ C# c 0x80070005", "c++ c# 0x80070005"),
        ("read_csv O'Brien l'eau Ann's", "read_csv o'brien eau ann"),
    ],
)
def test_terms(vector_path, text, terms):
    assert set(rows([text])[0]) == set(terms.split())


def test_missing_values_are_empty_rows():
    assert rows(["cat", None, float("nan"), pd.NA, pd.NaT, np.float32("nan")]) == [{"cat": 1}] + [{}] * 5


@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        pd.Series,
        pd.Index,
        pd.Categorical,
        pl.Series,
        pa.array,
        lambda texts: pd.Series(texts, dtype="string[pyarrow]", index=[7, 7, 3]),
        lambda texts: pd.DataFrame({"text": texts}),
        lambda texts: pl.DataFrame({"text": texts}),
        lambda texts: pa.table({"text": texts}),
        lambda texts: pa.record_batch({"text": texts}),
        lambda texts: pa.chunked_array([texts[:1], texts[1:]], pa.large_string()),
        lambda texts: pa.array(texts).dictionary_encode(),
        lambda texts: np.array(texts, object),
        lambda texts: np.array(texts, np.dtypes.StringDType(na_object=None)),
        lambda texts: np.array([text or "" for text in texts]),
        lambda texts: np.array([[text or ""] for text in texts]),
        lambda texts: [text and text.split() for text in texts],
        lambda texts: pa.array([text and text.split() for text in texts]),
        lambda texts: pl.Series([text and text.split() for text in texts]),
    ],
)
def test_containers(container):
    assert rows(container(["cat cat", None, "café"])) == [{"cat": 2}, {}, {"café": 1}]


def test_the_input_is_not_changed():
    documents = ["cat", None]
    rows(documents)
    assert documents == ["cat", None]


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ("cat purr", "single str; pass a list"),
        (pd.DataFrame({"a": D, "b": D}), "pass the one column"),
        (pa.table({"a": D, "b": D}), "pass the one column"),
        (["cat", 3], "Row 1 of documents is not text but int"),
        ((text for text in ["cat"] * 300 + [2.5]), "Row 300"),
        ([b"cat"], "decode it first"),
        (set(D), "is a set"),
        (7, "iterable of texts"),
        (["cat", ["cat"]], "mixes texts"),
        ([["cat", 1]], "not a str token"),
        ([], "no documents"),
        (["the", ""], "only stop words"),
    ],
)
def test_bad_documents(documents, message):
    with pytest.raises((TypeError, ValueError), match=message):
        TermCounter().fit(documents)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"stop_words": "klingon"}, "one of arabic"),
        ({"stop_words": iter(["cat"])}, "iterator"),
        ({"ngram_range": 2}, "a pair"),
        ({"ngram_range": (2, 1)}, r"ngram_range\[1\]"),
        ({"min_df": 1.5}, "min_df must be between"),
        ({"min_df": 3, "max_df": 2}, "below min_df"),
        ({"min_df": 0.5, "max_df": 0.2}, "below min_df"),
        ({"min_df": 3, "max_df": 0.5}, "between min_df=3 and max_df=0.5"),
        ({"max_features": 0}, "max_features"),
        ({"vocabulary": ["cat", "cat"]}, "twice"),
        ({"vocabulary": {"cat": 1}}, "columns 0 to 0"),
        ({"vocabulary": []}, "empty"),
        ({"vocabulary": ["cat"], "n_features": 4}, "only one"),
        ({"n_features": 4, "min_df": 2}, "does not keep"),
        ({"stemmer": "klingon"}, "stemmer must be"),
        ({"stemmer": len}, "return a str"),
        ({"tokenizer": "words"}, "tokenizer must be"),
        ({"tokenizer": str.upper}, "tokenizer's result"),
        ({"scheme": "tf"}, "scheme must be"),
        ({"n_threads": 0}, "n_threads"),
        ({"progress": "yes"}, "progress"),
    ],
)
def test_bad_parameters_leave_it_unfitted(parameters, message):
    vectorizer = Vectorizer(**parameters)
    with pytest.raises((TypeError, ValueError), match=message):
        vectorizer.fit(D)
    assert not vectorizer.__sklearn_is_fitted__()


def test_extreme_documents_leave_the_others_alone():
    found = rows(["cat\ud800purr\0meow", "x" * 10**6, "bond yield " * (50 * 10**6 // 11), "cat"])
    assert found[0] == {"cat": 1, "purr": 1, "meow": 1}
    assert list(found[1].values()) == [1]
    assert found[2:] == [dict.fromkeys(["bond", "yield"], 50 * 10**6 // 11), {"cat": 1}]


@given(
    st.lists(st.lists(st.sampled_from(["aa", "bb", "the", "é" * 9]), max_size=8)),
    st.integers(1, 3),
    st.integers(0, 2),
)
def test_ngrams_match_the_oracle(documents, shortest, extra):
    documents = [*documents, ["aa", "bb", "aa"]]
    expected = reference.count(
        [[word for word in row if word != "the"] for row in documents], shortest, shortest + extra
    )
    assert rows(list(map(" ".join, documents)), ngram_range=(shortest, shortest + extra)) == expected


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"ngram_range": (1, 3), "min_df": 2},
        {"min_df": 0.03, "max_df": 0.1},
        {"max_df": 4},
        {"stop_words": TEXTS[0].split()},
        {"vocabulary": ["unseen", *sorted(set(TEXTS[1].split()), reverse=True)]},
    ],
)
def test_matches_scikit_learn(parameters):
    ours, theirs = TermCounter(**parameters), CountVectorizer(**parameters)
    np.testing.assert_array_equal(
        ours.fit_transform(TEXTS[:90]).toarray(), theirs.fit_transform(TEXTS[:90]).toarray()
    )
    np.testing.assert_array_equal(
        ours.transform(TEXTS[90:]).toarray(), theirs.transform(TEXTS[90:]).toarray()
    )
    assert ours.vocabulary_ == theirs.vocabulary_


def test_weights_match_scikit_learn():
    expected = TfidfVectorizer(sublinear_tf=True).fit_transform(TEXTS)
    np.testing.assert_allclose(Vectorizer().fit_transform(TEXTS).toarray(), expected.toarray(), atol=1e-6)


def test_hashing_matches_scikit_learn_and_needs_no_fit():
    counter = TermCounter(n_features=37)
    expected = HashingVectorizer(n_features=37, alternate_sign=False, norm=None).transform(TEXTS)
    counts = counter.transform(TEXTS)
    np.testing.assert_array_equal(counts.toarray(), expected.toarray())
    assert counts.has_canonical_format
    assert not counter.__sklearn_is_fitted__()
    assert len(counter.set_params(n_features=5).get_feature_names_out()) == 5


@pytest.mark.parametrize("parameters", [{}, {"n_features": 8}, {"vocabulary": ["cat"]}])
def test_weights_always_need_a_fit(parameters):
    vectorizer = Vectorizer(**parameters)
    for use in (lambda: vectorizer.transform(D), lambda: vectorizer.idf_, lambda: vectorizer.vocabulary_):
        with pytest.raises(NotFittedError, match="Vectorizer"):
            use()


def test_max_features_keeps_the_most_frequent_then_the_first():
    assert rows(["zz zz zz bb aa cc"], max_features=2) == [{"aa": 1, "zz": 3}]


def test_a_given_vocabulary_matches_in_any_letter_case():
    assert rows(["Cat CAT bond"], vocabulary={"bond": 1, "Cat": 0}) == [{"Cat": 2, "bond": 1}]


def test_stemmers_and_tokenizers():
    assert rows(["The engines, ENGINE"], stemmer="english") == [{"engin": 2}]
    assert rows(["cafe\u0301s cafés"], stemmer=lambda word: word[:-1]) == [{"café": 2}]
    assert rows(["A|b c|the", None], tokenizer=lambda text: text.split("|")) == [{"A": 1, "b c": 1}, {}]


@pytest.mark.parametrize("min_df", [1, 2])
def test_two_batches_give_the_same_idf(min_df):
    whole = Vectorizer(min_df=min_df).fit(D)
    parts = Vectorizer(min_df=min_df).partial_fit([D[0], D[1] + " bond"]).partial_fit([D[2], "price cat"])
    both = Vectorizer(min_df=min_df).fit([D[0], D[1] + " bond", D[2], "price cat"])
    halves = Vectorizer(min_df=min_df).partial_fit(D[:2]).partial_fit(D[2:])
    for first, second in ((whole, halves), (both, parts)):
        idf = [dict(zip(model.get_feature_names_out(), model.idf_, strict=True)) for model in (first, second)]
        assert idf[0] == idf[1]
    assert halves.vocabulary_["cat"] == 0


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failed_fit_changes_nothing(method, error):
    def documents():
        yield from ["goal match"] * 300
        raise error

    vectorizer = Vectorizer().fit(D)
    before = as_bytes(vectorizer.transform(D))
    with pytest.raises(error):
        getattr(vectorizer, method)(documents())
    with pytest.raises(ValueError, match="No term"):
        vectorizer.fit(["the"])
    assert as_bytes(vectorizer.transform(D)) == before
    assert vectorizer.n_documents_ == 4


@pytest.mark.parametrize(
    "parameters",
    [{}, {"ngram_range": (1, 2), "max_features": 300}, {"stemmer": "english"}, {"n_features": 64}],
)
def test_same_bytes_at_any_thread_count(monkeypatch, parameters):
    texts = [text + " cafe\u0301 猫喜欢" for text in TEXTS] * 5
    expected = as_bytes(Vectorizer(n_threads=1, **parameters).fit_transform(texts))
    monkeypatch.setattr(tally, "_BLOCK_CHARACTERS", 1000)
    for n_threads in (2, 5):
        vectorizer = Vectorizer(n_threads=n_threads, **parameters)
        assert as_bytes(vectorizer.fit_transform(iter(texts))) == expected
        assert as_bytes(vectorizer.transform(texts)) == expected


def test_progress_counts_documents():
    reports = []
    TermCounter(progress=lambda *report: reports.append(report)).fit(D)
    assert reports[-1] == ("Reading", 4, None)


def test_clone_pickle_and_pipeline():
    vectorizer = clone(Vectorizer(scheme="bm25")).fit(TEXTS)
    expected = make_pipeline(TermCounter(), TermWeighter("bm25")).fit_transform(TEXTS)
    assert as_bytes(pickle.loads(pickle.dumps(vectorizer)).transform(TEXTS)) == as_bytes(expected)
    assert (expected.dtype, expected.indices.dtype) == (np.float32, np.int32)
    assert vectorizer.transform([]).shape == (0, expected.shape[1])
