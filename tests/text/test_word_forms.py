"""One term for one word: what `cluster` makes of words as people write them."""

import sys

import numpy as np
import pytest

import docclust
from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust.persistence import Field, migrations, named_state
from docclust.persistence.fields import to_plain
from docclust.text import TermCounter, conflation, slabs, tally
from docclust.text.corpus import read_corpus
from docclust.text.tokens import tokenize
from tests.data import planted_texts, word

GERMAN = [
    "Die Rechnung ist nicht da und ich war schon bei der Bank",
    "Das Kind war mit den Kindern auf der Reise",
    "Wir haben die Rechnungen für das Hotel nicht bekommen",
]


def read(texts, min_df=1, **options):
    with Runner(1) as runner:
        return read_corpus(texts, runner, clean=False, min_df=min_df, **options)


def terms_of(texts, **options):
    """Each text's set of terms."""
    corpus = read(texts, **options)
    terms = np.array(corpus.featurizer.terms.tolist(), object)
    return [set(terms[row > 0]) for row in to_matrix(corpus.counts).toarray()]


def groups_of(*groups):
    """Whether `cluster` finds these groups of texts."""
    result = docclust.cluster([text for group in groups for text in group], len(groups))
    truth = np.arange(len(groups)).repeat(list(map(len, groups)))
    return result.labels.min() >= 0 and docclust.metrics.accuracy(truth, result.labels) == 1


@pytest.mark.parametrize("min_df", [1, 2])
@pytest.mark.parametrize(
    ("term", "texts"),
    [
        ("charge", ["charge", "the charge", "charges", "Charged", "charging"]),
        ("facture", ["la facture", "une facture", "les factures", "des factures", "pour ma facture"]),
        ("книга", ["это книга", "книга", "для книги", "с этой книгой"]),
        ("médico", ["el médico", "un médico", "medico", "los médicos", "MEDICO", "del médico"]),
        ("цена", ["цена", "цена", "цены", "ценой"]),
        ("gebühr", ["Gebühr", "Gebühr", "Gebühren", "Gebuhren"]),
        ("réalité", ["réalité", "réalité", "realité", "réalite", "realite"]),
        ("Go", ["Go", "in Go", "GO", "go", "with Go"]),
        ("battery", [*["battery"] * 4, "batery", "battrey", "batterry", "battary"]),
        ("보험", ["보험이", "보험은", "보험을", "보험에서는", "보험"]),
        ("payment", ["pay-\nment", "payment", "pay-\r\n  ments", "#payment", "pay- ment"]),
    ],
)
def test_forms_of_a_word_are_one_term_spelt_as_the_commonest(term, texts, min_df):
    assert terms_of(texts, min_df=min_df) == [{term}] * len(texts)


@pytest.mark.parametrize(
    "texts",
    [
        ["das Versandhaus", "die Versandkosten", "der Versandschein"],
        [*["house"] * 9, "horse"],
        [*["contact"] * 9, *["contract"] * 3],
        ["tôi có bàn", "tôi không có gì ngoài bán", "và của ban"],
        ["the cart is here", "la carta de los que no", "una carta para el que"],
    ],
)
def test_other_words_stay_apart(texts):
    found = terms_of(texts)
    assert all(found)
    assert not found[0] & found[-1]


def test_a_hashtag_or_a_broken_word_is_the_words_that_the_collection_writes():
    texts = ["solar power", "#SolarPower", "#solar_power", "solar-\npower", "#powerless", "#carpet", "carpet"]
    assert terms_of([*texts, "car pet"])[:7] == [{"solar", "power"}] * 4 + [
        {"powerless"},
        {"carpet"},
        {"carpet"},
    ]
    corpus = read(["Pay-\nment #SolarPower", "payment for solar power"])
    assert tokenize(corpus.texts, corpus.featurizer).texts.tolist()[0] == "Payment Solar Power"


@pytest.mark.parametrize(
    "spellings",
    [
        "ışık IŞIK Işık",
        "İzmir izmir'de İzmir’in İZMİR'DEN",
        "οδός ΟΔΟΣ Οδός",
        "مُدَرِّسَة مدرسة مدرسه",
        "أحمد احمد",
        "کتابی كتابي",
        "שָׁלוֹם שלום",
        "ёлка елка Ёлка е\u0308лка",
        "학교 학교에서 학교는 학교가",
    ],
)
def test_spellings_that_a_script_treats_alike_are_one_term(spellings):
    texts = spellings.split()
    assert TermCounter(None).fit_transform(texts).toarray().tolist() == [[1]] * len(texts)
    assert TermCounter(vocabulary=texts[:1]).transform(texts).toarray().tolist() == [[1]] * len(texts)
    assert len({frozenset(terms) for terms in terms_of(texts)}) == 1


def test_a_counter_of_format_version_1_goes_without_the_script_rules():
    state = to_plain(named_state(TermCounter(None, vocabulary=["ёж", "nın"]).fit([""])))
    fit = state["fit"]
    del fit["vocabulary"]["script_rules"]
    fit["waiting"], fit["waiting_frequencies"] = fit.pop("pending_terms"), fit.pop("pending_frequencies")
    old = TermCounter.from_state(Field(migrations._counter(state)))
    texts = ["Ёж", "еж", "Ankara'nın"]
    assert old.transform(texts).toarray().tolist() == [[1, 0], [0, 0], [0, 1]]
    assert old.fit_transform(texts).toarray().tolist() == [[1, 0], [1, 0], [0, 0]]


def test_words_after_an_apostrophe_that_are_no_endings_stay():
    terms = TermCounter(None).fit(["dell'acqua d'un jusqu'ici we'll"]).get_feature_names_out()
    assert list(terms) == ["acqua", "dell", "ici", "jusqu", "ll", "un", "we"]


def test_each_document_loses_only_its_own_function_words():
    english = ["the war and the men who die", "a kind of war", "kinds of hats"]
    for n_copies in (1, 200):
        found = terms_of(english * n_copies + GERMAN)
        assert found[:3] == [{"war", "men", "die"}, {"kind", "war"}, {"kind", "hats"}]
        assert found[-3] == {"rechnung", "bank"}
        assert "rechnung" in found[-1]


def test_row_order_and_threads_change_nothing():
    texts = (planted_texts()[0] + GERMAN * 5 + ["not late", "#solarpower", "solar power", "IT"]) * 30
    order = np.random.default_rng(0).permutation(len(texts))
    with Runner(3) as runner:
        shuffled = read_corpus([texts[at] for at in order], runner, clean=False)
    corpus = read(texts, 2)
    assert shuffled.featurizer.terms.tolist() == corpus.featurizer.terms.tolist()
    assert (to_matrix(shuffled.counts) != to_matrix(corpus.counts)[order]).nnz == 0


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("it doesn't work", {"work", "not work"}),
        ("not at all helpful", {"helpful", "not helpful"}),
        ("no, helpful", {"helpful"}),
        ("das ist es und funktioniert nicht", {"funktioniert", "nicht funktioniert"}),
        ("nurse doctor porter cleaner not helpful", {"nurse", "doctor", "porter", "cleaner", "helpful"}),
        ("ask the IT desk about it", {"ask", "IT", "desk"}),
        ("IT IS BROKEN", {"broken"}),
        ("written in Go", {"written", "Go"}),
        ("Go to bed", {"bed"}),
        ("I take vitamin A and C", {"vitamin", "A", "C"}),
        ("AT&T, e.g. in the U.S.", {"at&t"}),
        ("👍🏽👍 🇫🇷 ❤️", {"👍", "🇫🇷", "❤"}),
        ("我的猫", {"猫", "的猫"}),
        ("um it is like uh broken you know", {"broken"}),
        ("I like what I know", {"like", "know"}),
        ("job 3f2a9c1e-77ab-4c0d-beef-0a1b2c3d4e5f at 10:22:31", {"job"}),
        ("order SN48213377 9f86d08 x7k2q9pl4 0x7ffde4a8b2c0", {"order"}),
        ("error 404 0x80070005 win32 utf8", {"error", "404", "0x80070005", "win32", "utf8"}),
    ],
)
def test_what_carries_meaning_stays_and_the_rest_goes(text, terms):
    assert terms_of([text] * 2)[0] == terms


def test_opposites_letters_and_emoji_make_clusters():
    assert groups_of(
        ["helpful", "very helpful", "so helpful"], ["not helpful", "wasn't helpful", "never helpful"]
    )
    assert groups_of(
        ["C", "mainly C", "C at work"], ["the US", "US sales", "in the US"], ["🎉", "🎉🎉", "🎉🥳"]
    )
    assert groups_of(["我的猫很胖", "猫在睡觉", "那只猫跑了"], ["他买了车", "车坏在路上", "新车太贵"])


def test_light_words_stay_only_among_many_short_texts():
    rng = np.random.default_rng(0)
    words = ["".join(letters) for letters in rng.choice(list("bcdfgklmnp"), (900, 7))] * 2
    requests = ["when is it on", "it isn't on", "never off, when on"]
    assert terms_of(requests + words)[:2] == [{"when", "on"}, {"isn't", "on"}]
    assert terms_of(requests + words[:9])[0] == terms_of([*requests, *[" ".join(words)] * 2])[0] == set()


def test_stop_words_and_ready_tokens_are_taken_as_given():
    assert terms_of(["in Go or R", "solar power"], stop_words=["go", "solar"]) == [{"R"}, {"power"}]
    tokens = ["a", "Go", "charges", "charge", "1234567", "x-ray", "#solarpower"]
    assert terms_of([[*tokens, "the"]]) == [set(tokens)]


SHOP = ["late parcel", "parcels lost", "parcel waiting", "refund owed", "refunds please", "refund wanted"]
NEW = ["parcels", "refunding", "parcle", "#refund", "zebra"]


def test_a_saved_model_needs_no_stemmer(tmp_path, monkeypatch):
    result = docclust.cluster(SHOP * 2, 2)
    result.save(tmp_path / "model")
    monkeypatch.setitem(sys.modules, "Stemmer", None)
    parcel, refund = result.labels[[0, 3]]
    assert docclust.load(tmp_path / "model").predict(NEW).tolist() == [parcel, refund, parcel, refund, -1]


def test_a_model_without_documents_keeps_no_form_of_one_document(tmp_path):
    texts = [
        "Johnson called today",
        "Johnson wrote twice",
        "ask Johnson again",
        "Johnsen visited",
        *SHOP,
        "refunded",
    ]
    result = docclust.cluster(texts, 3)
    result.save(tmp_path / "model", documents=False)
    saved = (tmp_path / "model").read_bytes().lower()
    assert [word in saved for word in (b"johnson", b"johnsen", b"refunded")] == [True, False, False]
    assert docclust.load(tmp_path / "model").predict(texts).tolist() == result.labels.tolist()


def test_added_documents_and_dask_partitions_share_their_forms():
    result = docclust.cluster(SHOP, 2).add(["refunded", "parcelled"])
    assert result.labels[-2:].tolist() == result.labels[[3, 0]].tolist()
    bag = pytest.importorskip("dask.bag").from_sequence(["ticket", "lamps", "tickets", "lamp"], npartitions=4)
    labels = docclust.distributed.cluster(bag, 2).labels.compute()
    assert labels[0] == labels[2] != labels[1] == labels[3]


def test_a_rare_negation_is_read_alike_in_the_fit_and_after():
    texts = [f"the {word(doc)} is in the {word((7 * doc + 1) % 900)}" for doc in range(900)]
    texts += ["I do not have a pin", "my pin is broken", "why not", "it is not"]
    corpus = read(texts, min_df=2)
    with Runner(1) as runner:
        counts, n_unknown = corpus.featurizer.read(texts, runner)
    assert (to_matrix(counts) != to_matrix(corpus.counts)).nnz == 0
    assert n_unknown.tolist() == corpus.n_unknown.tolist()


@pytest.mark.parametrize("vectorizer", [None, TermCounter(min_df=2)])
def test_every_counter_reports_its_unknown_words(vectorizer):
    corpus = read_corpus(["the cat purrs", "a cat naps, naps"], Runner(1), vectorizer=vectorizer, clean=False)
    assert corpus.n_unknown.tolist() == [1, 2]
    assert corpus.featurizer.read(["the cat", "cat, dog and zebra"], Runner(1))[1].tolist() == [0, 2]


@pytest.mark.parametrize("kind", ["string", "large_string"])
@pytest.mark.parametrize("vectorizer", [None, TermCounter(), TermCounter(tokenizer=str.split)])
def test_arrow_columns_are_read_as_their_texts_are(kind, vectorizer):
    pyarrow = pytest.importorskip("pyarrow")
    texts = ["cats nap", "<b>café</b> cats", None, "", "café dogs", "dogs nap"]
    featurizer = read_corpus(texts, Runner(1), vectorizer=vectorizer).featurizer
    array = pyarrow.array(texts, kind)
    chunks = [array[:0], array[1:], array[4:], pyarrow.array([None], kind), pyarrow.array([""], kind)]
    for column in (*chunks, pyarrow.chunked_array(chunks)):
        found, expected = (featurizer.read(given, Runner(1)) for given in (column, column.to_pylist()))
        assert to_matrix(found[0]).toarray().tolist() == to_matrix(expected[0]).toarray().tolist()
        assert found[1].tolist() == expected[1].tolist()


@pytest.mark.parametrize("clean", [True, False])
@pytest.mark.parametrize("spelt", [str.lower, str.title, str.upper])
def test_yes_and_no_answer_a_closed_question(clean, spelt):
    texts = list(map(spelt, ["yes"] * 40 + ["no"] * 40 + ["maybe later"] * 10))
    rows = to_matrix(read_corpus(texts, Runner(1), clean=clean).counts).toarray()[[0, 40, 80]]
    assert (rows @ rows.T > 0).tolist() == np.eye(3, dtype=bool).tolist()


def test_common_korean_nouns_keep_an_ending_that_looks_like_a_particle():
    counter = TermCounter().fit(["고양이 고양이가 고양이를 고속도로 고속도로에서 배송문의"])
    assert list(counter.get_feature_names_out()) == ["고속도로", "고양이", "배송문의"]


def test_counts_do_not_depend_on_blocks_threads_or_where_they_are_kept(monkeypatch):
    texts = [f"the cat{doc % 7} and the dog{doc % 5} " * (1 + doc // 60) for doc in range(300)]
    expected = to_matrix(read_corpus(texts, Runner(1), clean=False).counts).toarray()
    monkeypatch.setattr(tally, "_BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr(slabs, "_SLAB_BYTES", 2000)
    with Runner(3) as runner:
        assert (to_matrix(read_corpus(texts, runner, clean=False).counts).toarray() == expected).all()


def test_in_a_large_vocabulary_the_rarest_forms_join_their_terms_by_rule(monkeypatch):
    monkeypatch.setattr(conflation, "_FEW_WORDS", 1)
    corpus = read_corpus(["walk jumps", "walk jumps", "walks", "zebra"], Runner(1), clean=False)
    assert to_matrix(corpus.counts).toarray().tolist() == [[1, 1], [1, 1], [0, 1], [0, 0]]
