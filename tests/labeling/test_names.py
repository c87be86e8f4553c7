"""Names as a reader meets them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust.labeling import describe
from docclust.text import TermCounter
from tests.data import D, planted_texts

OTHERS = ["bond yield", "bond price", "bond sale"]


def about(texts, others=OTHERS, **options):
    return describe([*texts, *others], [0] * len(texts) + [1] * len(others), **options)[0]


def words(cluster):
    return cluster.name.replace(",", "").split()


def test_a_word_in_every_text_names_nothing():
    cats, bonds = describe([f"report {text}" for text in D], [0, 0, 1, 1])
    assert (words(cats)[0], words(bonds)[0]) == ("cat", "bond")
    assert "report" not in cats.name + bonds.name


@pytest.mark.parametrize("copies", [1, 5])
def test_one_form_of_a_word_and_no_numbers(copies):
    assert about(["engine engines repair 2024 3rd ٢٠٢٤"] * copies).name == "engine, repair"


@pytest.mark.parametrize(
    "pair",
    ["car cars", "box boxes", "city cities", "woman women", "israel israeli", "ships shipping", "года году"],
)
def test_twins(pair):
    assert about([pair] * 2).terms in ([word] for word in pair.split())


@pytest.mark.parametrize("pair", ["iran iraq", "car card", "c# c++", "win32 win64", "3d 0x80070005"])
def test_look_alikes_are_not_twins(pair):
    assert set(about(pair.split() * 2).terms) == set(pair.split())


def test_clusters_with_the_same_words_get_different_names():
    first, second = describe(["apple pie", "apple tart", "apple phone", "apple laptop"], [0, 0, 1, 1])
    assert ("pie" in first.name, "phone" in second.name) == (True, True)
    assert [one.name for one in describe(["cat"] * 4, [0, 1, 1, 2])] == ["cat (2)", "cat", "cat (3)"]
    assert [one.name for one in describe(["", "the 12"], [0, 1])] == ["unnamed", "unnamed (2)"]


FOREIGN = {
    "Hund": ["Der Hund ist nicht in dem Haus", "Der Hund war mit der Katze", "Die Katze und der Hund"],
    "perro": ["El perro y los gatos de la casa", "El perro con una pelota", "Un perro para los niños"],
    "chien": ["Le chien est dans la maison", "Le chien et les chats", "Un chien pour les enfants"],
    "собака": ["Это собака и она не спит", "Это собака на улице", "Как собака, но не кошка"],
}
FUNCTION_WORDS = (
    "der die dem ist nicht war mit und el los de la con una un para le est dans et les pour это не на"
)


@pytest.mark.parametrize("subject", FOREIGN)
@pytest.mark.parametrize("n_english", [3, 900])
def test_no_function_words_in_any_language(subject, n_english):
    english = [f"the price of {text} is on the rise {number}" for number, text in enumerate(OTHERS * 300)]
    cluster = about(FOREIGN[subject], english[:n_english])
    assert words(cluster)[0] == subject
    assert not {term.lower() for term in cluster.terms + cluster.frequent_terms} & set(FUNCTION_WORDS.split())


def test_english_keeps_words_that_are_function_words_elsewhere():
    assert words(about(["the war in the north", "men die in a war", "a war of words"]))[0] == "war"
    assert words(about(["pain in the back", "a pain killer", "relief from pain"]))[0] == "pain"


@pytest.mark.parametrize(
    ("texts", "form"),
    [
        (["NASA flies", "NASA lands"], "NASA"),
        (["an iPhone broke", "IPHONE SALE STARTS TODAY", "my iPhone rang"], "iPhone"),
        (["eine Straße", "STRASSE WIRD HEUTE GESPERRT", "diese Straße"], "Straße"),
        (["Engine broke", "Engine stalls. Engine smokes"], "engine"),
        (["Why The Engine Broke Down", "Fixing Your Engine Quickly", "an engine"], "engine"),
        (["RUSTY ENGINE STALLS", "DIESEL ENGINE SMOKES"], "engine"),
        (["Paris is large", "we flew to Paris", "Paris at dusk"], "Paris"),
    ],
)
def test_written_form(texts, form):
    assert about(texts).terms[0] == form


def test_a_real_phrase_is_preferred():
    cluster = about(["flights to Hong Kong", "Hong Kong at dusk", "a hotel in Hong Kong", "Hong Kong"])
    assert (cluster.name, cluster.phrases) == ("Hong Kong", ["Hong Kong"])


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u2009", "\u3000", "&nbsp;"])
def test_typographic_spaces_and_hyphens_name_as_plain_ones(space):
    texts = ["flights to Hong Kong", "Hong Kong at dusk", "a café in Hong Kong", "Hong Kong"]
    typeset = [f"{text}, sci\u2011fi".replace(" ", space) for text in texts]
    plain = [text.replace(space, " ").replace("\u2011", "-") for text in typeset]
    cluster, expected = about(typeset), about(plain)
    assert (cluster.name, cluster.phrases, cluster.terms) == (expected.name, expected.phrases, expected.terms)
    assert "Hong Kong" in cluster.name
    assert any("sci-fi" in phrase for phrase in cluster.phrases)


def test_a_tokenizers_words_are_looked_up_in_the_cleaned_text():
    texts = ["at the <b>Caf&eacute;</b>", "in a <i>Caf&eacute;</i>"]
    counter = TermCounter(tokenizer=str.split, stemmer=lambda word: word[:3])
    assert about(texts, vectorizer=counter).terms[0] == "Café"


@pytest.mark.parametrize("gap", [", ", ". ", "\n", " of "])
def test_no_phrase_spans_a_break(gap):
    assert about([f"salt{gap}pepper"] * 3).phrases == []


def test_no_phrase_spans_two_texts_or_is_cut_from_a_copied_sentence():
    assert about(["salt", " pepper"] * 3).phrases == []
    cluster = about(["quick brown fox jumps lazy dog"] * 3)
    assert (cluster.phrases, len(words(cluster))) == ([], 4)


@pytest.mark.parametrize(
    ("texts", "word"),
    [
        (["巴基斯坦总理", "访问巴基斯坦", "巴基斯坦地震", "驻巴基斯坦大使"], "巴基斯坦"),
        (["コンピュータを買う", "古いコンピュータが壊れた", "私のコンピュータです"], "コンピュータ"),
        (["ฟุตบอลไทย", "ชอบฟุตบอล", "เล่นฟุตบอลกัน"], "ฟุตบอล"),
    ],
)
def test_pairs_of_characters_are_stitched_into_words(texts, word):
    cluster = about(texts, clean=False)
    assert words(cluster)[0] == cluster.terms[0] == word


def test_a_vague_word_names_only_a_cluster_that_it_defines():
    assert "new" not in words(about(["new cat", "new lion", "cat", "lion", "new"], [*OTHERS, "new bond"]))
    assert words(about(["time flies", "time zone", "time"]))[0] == "time"


@pytest.mark.parametrize(
    "options",
    [
        {"stemmer": lambda word: word[:5]},
        {"ngram_range": (1, 2)},
        {"ngram_range": (2, 2)},
        {"n_features": 64},
        {"tokenizer": str.split},
        {"stop_words": None},
        {"vocabulary": ["Batteries", "bond"]},
    ],
)
def test_any_vectorizer_gives_written_words(options):
    texts = ["the batteries leak", "all the batteries", "the batteries and the charger"]
    assert words(about(texts, vectorizer=TermCounter(**options)))[0] == "batteries"


def test_token_lists():
    documents = [["The", "stock", "market"], ["stock", "market", "of", "Peru"], None, ["cat"]]
    cluster = describe(documents, [0, 0, 1, 1])[0]
    assert (cluster.name, cluster.title) == ("stock market, Peru", "The stock market")


def test_a_matrix_is_named_by_its_terms_or_by_number():
    counts = [[1, 1, 1, 1, 0], [1, 1, 1, 1, 0], [0, 0, 0, 0, 1]]
    terms = ["The", "New York", "of course", "1999", "cat"]
    assert [one.name for one in describe(np.array(counts), [0, 0, 1], terms=terms)] == ["New York", "cat"]
    assert describe(np.array(counts), [0, 0, 1])[1].name == "term4"


def test_a_cluster_of_many_subjects_is_mixed():
    texts, themes = planted_texts(n_documents=400, n_themes=40, n_terms=400, length=5, noise=0)
    pure, mixed = describe(texts, themes > 0)
    assert (pure.is_mixed, mixed.is_mixed) == (False, True)


PIECES = ["cat", "Cats", "NEW", "York", "the", "猫", "喜欢", "の", "é", "İ", "12", " ", " ", "-", ". ", "\n"]


@given(st.lists(st.tuples(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(-1, 3)), min_size=1))
def test_any_texts_get_short_distinct_names(pairs):
    clusters = describe(*zip(*pairs, strict=True))
    assert len({cluster.name.casefold() for cluster in clusters}) == len(clusters)
    for cluster in clusters:
        name = [word for word in words(cluster) if not word.startswith("(")]
        assert 1 <= len(name) <= 4
        assert not {"the", "12"} & set(name)


def with_a_minority(texts):
    """A cluster about cats, a fifth of which is these four texts."""
    return about([f"cat {number}" for number in range(16)] + texts, OTHERS * 9, clean=False)


@pytest.mark.parametrize(
    ("template", "word", "shown"),
    [
        ("{0} and the mq {0}", "mq", False),
        ("{0} and the TV {0}", "TV", True),
        ("{0} and the " + "<%" * 15 + "1T" + ";$" * 15, "1T", False),
        ("{0} all of this is a wate, and it is not for us {0}", "wate", False),
        ("{0} and the lion {0}", "lion", True),
        ("{0} " + "the " * 600 + "lion", "lion", False),
    ],
    ids=["small letters", "acronym", "encoded data", "quotation", "word", "never read"],
)
def test_a_minoritys_incidental_word_is_not_shown(template, word, shown):
    cluster = with_a_minority([template.format(number) for number in range(4)])
    assert (word in words(cluster), word in cluster.terms) == (shown, shown)


def test_a_short_word_that_many_members_hold_is_their_subject():
    assert set(about(["cat and qt", "qt or cat", "a cat"]).terms) == {"cat", "qt"}


def test_no_piece_of_a_phrase_stands_beside_the_rest_of_it():
    texts = ["fast Fourier transform"] * 7 + ["a Fourier transform"] * 12 + ["it is fast"] * 3
    assert about(texts, clean=False).name == "Fourier transform"


def test_vague_words_of_other_languages():
    texts = ["кошка году", "кошка году", "кошка", "кошка", "году"]
    assert about(texts, ["банк году", "банк году", "банк", "банк", "банк"]).name == "кошка"
