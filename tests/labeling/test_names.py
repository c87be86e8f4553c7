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
    cats, bonds = describe([f"report: {text}" for text in D], [0, 0, 1, 1])
    assert (cats.name, bonds.name) == ("cat", "bond")


def test_a_word_in_every_text_completes_a_phrase():
    texts = ["forgot my password", "I forgot the password", "reset my password", "reset a password"]
    assert [one.name for one in describe(texts, [0, 0, 1, 1])] == ["forgot password", "reset password"]


def test_a_word_in_every_text_yields_to_rare_words():
    texts = ["apple pie", "apple tart", "apple phone", "apple laptop"]
    assert [one.name for one in describe(texts, [0, 0, 1, 1])] == ["pie, tart", "phone, laptop"]


def test_a_number_names_only_what_has_no_word():
    assert about(["2024, engine, 3rd, ٢٠٢٤, 50m"] * 2).name == "engine"
    assert about(["the 404"] * 2).name == "404"


@pytest.mark.parametrize(
    "pair", ["car, cars", "box, boxes", "city, cities", "israel, israeli", "rent, rental", "книга, книги"]
)
def test_a_name_has_one_form_of_a_word(pair):
    assert about([pair] * 2, vectorizer=TermCounter()).name in pair.split(", ")


@pytest.mark.parametrize(
    "pair", ["iran, iraq", "car, card", "c#, c++", "win32, win64", "transaction, transfer"]
)
def test_look_alikes_are_different_words(pair):
    assert about([pair] * 2).name == pair


def test_clusters_with_the_same_words_get_different_names():
    texts = ["apple"] * 9 + ["apple"] * 7 + ["apple, phone"] + ["bond"] * 40
    assert [one.name for one in describe(texts, [0] * 9 + [1] * 8 + [2] * 40)] == [
        "apple",
        "apple, phone",
        "bond",
    ]
    assert [one.name for one in describe(["cat"] * 4, [0, 1, 1, 2])] == ["cat (2)", "cat", "cat (3)"]
    assert [one.name for one in describe(["", "the"], [0, 1])] == ["unnamed", "unnamed (2)"]


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (
            ["my gift voucher", "a gift voucher for Ann", "gift vouchers in Peru", "the gift voucher"],
            "gift voucher",
        ),
        (
            ["my order was not received", "the order has not been received", "order not received"],
            "order not received",
        ),
        (["proof of address", "what proof of address?", "send proof of my address"], "proof of address"),
        (["reset my password", "reset the password", "please reset a password"], "reset password"),
        (["too salty", "it was far too salty", "the soup is too salty"], "too salty"),
        (["how to log out", "I log out", "log out now", "the log"], "log out"),
        (
            ["cancel the late order", "cancel my big order", "cancel an odd order", "cancel it"],
            "cancel order",
        ),
        (["fee paid for parking", "fee due for parking", "a fee asked for parking"], "fee for parking"),
        (["parcel was really damaged", "the parcel is damaged", "a parcel got damaged"], "parcel damaged"),
        (["the service was good", "service was very good", "my service was good"], "service was good"),
        (["I could not fault it", "Could not fault them", "we could not fault that"], "could not fault"),
        (["I don't have a card", "we don't have a card", "they don't have a card"], "don't have card"),
        (["it is out of stock", "out of stock again", "why out of stock?"], "out of stock"),
        (["we were looked after", "they looked after me", "looked after mum"], "looked after"),
        (["a visa to go", "my visa to get there", "visa to go there"], "visa"),
        (["a fee for parking", "the fee for towing", "fee for storage"], "fee"),
        (["why hasn't my card come", "hasn't my card gone", "why hasn't the card shown"], "card"),
        (["a bed bug", "bedbug, bed bug", "bed bug or bedbug", "the bedbug"], "bed bug"),
    ],
)
def test_a_name_reads_as_a_headline(texts, name):
    assert about(texts).name == name


@pytest.mark.parametrize("vectorizer", [None, TermCounter()])
def test_negation_is_kept(vectorizer):
    texts = ["not happy", "I am not happy", "not happy at all", "happy", "so happy", "we are happy", *OTHERS]
    found = describe(texts, np.arange(9) // 3, vectorizer=vectorizer)
    assert [one.name for one in found] == ["not happy", "happy", "bond"]


@pytest.mark.parametrize("vectorizer", [None, TermCounter()])
@pytest.mark.parametrize(
    "term", ["T-shirt", "hepatitis B", "SARS-CoV-2", "Windows 11", "Node.js", "stage 4 cancer"]
)
def test_terms_stay_whole(term, vectorizer):
    texts = [f"about {term}", f"{term} again", f"the {term}, cheap", f"is it {term}?"]
    assert about(texts, vectorizer=vectorizer).name == term


def test_what_few_members_say_is_no_part_of_a_name():
    texts = ["gift voucher"] * 70 + ["a coupon for Peru", "a coupon from Peru", "a token"] * 2
    assert about(texts, OTHERS * 30, clean=False).name == "gift voucher"


def test_a_slip_is_shown_as_most_members_write_it():
    assert about(["a voucher"] * 30 + ["vouchr"]).name == "voucher"


@pytest.mark.parametrize("noise", ["damn", "jsmith1984"])
def test_a_swear_word_or_an_id_names_only_a_cluster_that_is_about_it(noise):
    assert about([f"{noise}, luggage", "luggage"] * 3).name == "luggage"
    assert about([noise, f"{noise}, luggage", noise]).name == noise


@pytest.mark.parametrize("texts", [["log-out", "log out", "log out"], ["log out", "log-out", "log out"]])
def test_a_word_may_be_written_with_and_without_its_hyphen(texts):
    assert about(texts).name == "log out"


def test_a_part_that_few_members_hold_does_not_narrow_the_name():
    texts = ["card"] * 22 + [f"activate {word} card" for word in ("blue", "spare", "gift")]
    assert about(texts, ["card", *OTHERS[:2]] * 40, clean=False).name == "card, activate"


def test_parts_run_together_in_the_forms_that_they_have_there():
    texts = [f"{word} hurricanes" for word in ("many", "no more", "two", "all", "such")]
    texts += [f"a hurricane {verb} Florida" for verb in ("hits", "nears", "floods", "spares")]
    assert about(texts).name == "hurricane Florida"


def test_a_word_that_always_parts_two_others_is_not_dropped():
    texts = [f"{word} execute goal maven, execute, maven" for word in ("to", "we", "they")]
    name = about(texts, ["goal"] * 40, clean=False).name
    assert "execute maven" not in name
    assert {"execute", "maven"} <= set(name.replace(",", "").split())


def test_no_term_is_said_twice_though_it_is_a_function_word():
    texts = ["so Everything", "and Everything was fine", "but Everything was grand"] * 3
    assert about(texts, clean=False).name.lower().count("everything") == 1


@pytest.mark.parametrize(
    "signature",
    [
        "\n\nKind regards,\nAnn Oakes\nSenior Clerk, Acme Traders",
        "\r\nMit freundlichen Grüßen\r\nAnn Oakes",
        "\n-- \nAnn Oakes | Acme Traders",
        "\n\nSent from my Acme phone",
    ],
)
def test_a_signature_names_nothing(signature):
    assert about([text + signature for text in ("the printer jams", "a slow printer")]).name == "printer"


def test_what_stands_only_far_down_in_the_texts_counts_for_little():
    texts = [f"printer {'and so on ' * 100} oakes"] * 4
    assert about(texts, clean=False).name == "printer"


def test_a_path_names_only_a_cluster_that_has_no_other_word():
    texts = [f"timeout at org.acme.net.{name}" for name in ("Socket", "Channel", "Pool")]
    assert about(texts, clean=False).name == "timeout"
    assert about(["in org.acme.net", "at org.acme.net"], clean=False).name == "org.acme.net"


def test_a_handle_is_left_out():
    assert (
        about(["@acme parcel late", "@acme the parcel is late", "@acme my parcel was late"]).name
        == "parcel late"
    )


def test_a_union_lists_its_main_parts():
    themes = {"exchange rate, currency, euro": 10, "lost luggage, suitcase": 9}
    texts = [text for text, size in themes.items() for _ in range(size)]
    assert about(texts, OTHERS * 20, clean=False).name == "exchange rate, lost luggage"


def test_function_words_stay_out_in_a_language_that_has_no_list():
    parcels = ["wala pa ang pakete ko", "nasaan na ang pakete ko", "sira ang pakete", "wala pa sa amin"]
    bills = ["mali ang singil sa akin", "doble na ang singil", "may singil ba", "may mali ba sa bayad"]
    assert [one.name for one in describe(parcels + bills, [0] * 4 + [1] * 4)] == ["pakete", "singil"]


def test_an_unlisted_language_shows_in_short_words_that_are_each_rare():
    shortest = ["ko", "sa", "na", "pa", "ba", "ng"]
    texts = [f"wala, {word}, pakete, dumating, kahapon, kulang, laman, kahon" for word in shortest]
    others = [f"{word}, singil, bayad" for word in shortest]
    assert "wala" not in words(about(texts, others, clean=False))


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
        (["Engine broke", "Engine stalls. Engine smokes", "an engine"], "engine"),
        (["Paris is large", "Paris at dusk", "Paris by bus"], "Paris"),
        (["Why The Engine Broke Down", "Fixing Your Engine Quickly", "an engine"], "engine"),
        (["RUSTY ENGINE STALLS", "DIESEL ENGINE SMOKES"], "engine"),
        (["Paris is large", "we flew to Paris", "Paris at dusk"], "Paris"),
    ],
)
def test_written_form(texts, form):
    assert about(texts).terms[0] == form


def test_one_passage_gives_a_word_its_capital_but_not_its_ending():
    texts = ["on Rome's Forums", *[f"{'and so on ' * 100} the Forum"] * 4]
    assert "Forum" in about(texts, clean=False).terms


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
    assert "sci-fi" in cluster.terms


def test_a_tokenizers_words_are_looked_up_in_the_cleaned_text():
    texts = ["at the <b>Caf&eacute;</b>", "in a <i>Caf&eacute;</i>"]
    counter = TermCounter(tokenizer=str.split, stemmer=lambda word: word[:3])
    assert about(texts, vectorizer=counter).terms[0] == "Café"


@pytest.mark.parametrize("gap", [", ", ". ", "\n", " - "])
def test_no_phrase_spans_a_break(gap):
    assert about([f"salt{gap}pepper"] * 3).phrases == []


def test_no_phrase_spans_two_texts():
    assert about(["salt", " pepper"] * 3).phrases == []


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
    assert (cluster.name, cluster.title) == ("stock market", "The stock market")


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
        name = [word for word in words(cluster) if not word.startswith("(") and word != "the"]
        assert 1 <= len(name) <= 4
        assert "the" not in (words(cluster)[0], words(cluster)[-1])


def test_a_short_word_that_many_members_hold_is_their_subject():
    assert about(["qt and cats", "qt or dogs", "with qt"]).name == "qt"


def test_no_piece_of_a_phrase_stands_beside_the_rest_of_it():
    texts = ["fast Fourier transform"] * 7 + ["a Fourier transform"] * 12 + ["it is fast"] * 3
    assert about(texts, clean=False).name == "Fourier transform"


def test_vague_words_of_other_languages():
    texts = ["кошка году", "кошка году", "кошка", "кошка", "году"]
    assert about(texts, ["банк году", "банк году", "банк", "банк", "банк"]).name == "кошка"


@pytest.mark.parametrize("name", ["Go", "IT", "R"])
@pytest.mark.parametrize(
    "frames", [["{}", "{}", "mostly {}"], ["{} daily", "{} at work", "{} again", "with {}"]]
)
def test_a_name_that_is_spelt_like_a_function_word_is_shown(name, frames):
    cluster = about([frame.format(name) for frame in frames])
    assert (words(cluster)[0], cluster.terms[0]) == (name, name)


def test_a_name_that_is_spelt_like_a_function_word_is_said_once():
    assert words(about(["Go services", "Go services", "write Go services"])).count("Go") == 1
