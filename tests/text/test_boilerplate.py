import random
import re

import pytest

from docclust.text.cleaning import Removed
from tests.data import planted_texts, word
from tests.text.test_cleaning import FOOTERS, TEXTS, THEMES, cleaned, learned

SUBJECTS = ["I cannot log in today", "My last bill is wrong", "The parcel never came here"]
PRODUCTS = ["cast iron frying pan", "folding garden chair", "wool blend winter walking socks"]


def words(text):
    return re.findall(r"[^\W\d]+", text)


def name(rng, n_names=40):
    return " ".join(word(9000 + 100 * part + rng.randrange(n_names)).title() for part in range(2))


def signatures(separator):
    rng = random.Random(0)
    jobs, firms = ["Night Porter", "Head of Buying", "Chief Cook"], ["Elm Stores", "Birch Travel"]
    parts = [[name(rng), rng.choice(jobs), rng.choice(firms), f"Tel 020 {n}"] for n in range(12)]
    return [separator.join(rng.choice(parts)) for _ in TEXTS]


@pytest.mark.parametrize("separator", ["\n", " ", "\r\n-- \r\n", "<br>"])
def test_footers_go_and_the_text_stays(vector_path, separator):
    footers = [FOOTERS[0], FOOTERS[1], FOOTERS[3], ""]
    texts = [text + separator + footers[doc % 4].format(number=doc) for doc, text in enumerate(TEXTS)]
    assert list(map(words, cleaned(texts))) == list(map(words, TEXTS))


def test_banners_and_stacked_footers_go():
    texts = [
        f"Caution: this came from outside. {text} {FOOTERS[0] * (doc % 4 == 0)} {FOOTERS[1]}"
        if doc % 2 == 0
        else text
        for doc, text in enumerate(TEXTS)
    ]
    assert list(map(words, cleaned(texts))) == list(map(words, TEXTS))


@pytest.mark.parametrize("length", [8, 100])
def test_boilerplate_goes_from_the_middle(length):
    texts, _ = planted_texts(n_documents=100, n_terms=900, length=2 * length)
    advert = "click here to read our weekly letter first"
    halves = [(text.split()[:length], text.split()[length:]) for text in texts]
    dirty = [" ".join([*head, advert * (doc % 2), *tail]) for doc, (head, tail) in enumerate(halves)]
    assert cleaned(dirty) == texts


@pytest.mark.parametrize("separator", ["\n", ", ", " | "])
@pytest.mark.parametrize("layout", ["Hello all,\n{text}\nBest wishes,\n{sender}", "{sender}\n{text}"])
def test_each_senders_signature_goes(layout, separator):
    senders = signatures(separator)
    texts = [layout.format(text=text, sender=sender) for text, sender in zip(TEXTS, senders, strict=True)]
    assert list(map(words, cleaned(texts))) == list(map(words, TEXTS))


@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_signatures_go_from_text_without_case_or_line_breaks(case):
    texts = [
        case(f"{text} with best wishes {sender}") for text, sender in zip(TEXTS, signatures(" "), strict=True)
    ]
    assert list(map(words, cleaned(texts))) == [case(text).split() for text in TEXTS]


def test_a_job_title_goes_though_its_senders_are_too_rare_to():
    names = [name(random.Random(doc % 50), 90) for doc in range(len(TEXTS))]
    jobs = ["Night Porter", "Chief Cook", "Stock Clerk", "Van Driver", "Shop Steward"]
    texts = [f"{text}\n{names[doc]}\n{jobs[doc % 5]}" for doc, text in enumerate(TEXTS)]
    assert cleaned(texts) == [f"{text} {name}" for text, name in zip(TEXTS, names, strict=True)]


def test_a_footer_goes_from_stock_answers():
    answers = [" ".join(text.split()[:3]) for text in TEXTS[:12]] * 9
    assert cleaned(answers * 2 + [f"{answer}\n{FOOTERS[0]}" for answer in answers]) == answers * 3


def test_signatures_go_from_stock_messages():
    messages = [" ".join(text.split()[:6]) for text in TEXTS[:8]] * 25
    texts = [f"{message}\n{sender}" for message, sender in zip(messages, signatures("\n"), strict=True)]
    assert list(map(words, cleaned(texts))) == list(map(words, messages))


@pytest.mark.parametrize(
    ("first_letter", "space", "footer"),
    [(0x430, " ", "\nС уважением, Иван Орлов"), (0x4E00, "", "。本文由小站编辑整理，请勿转载。")],
)
def test_footers_go_in_other_scripts(first_letter, space, footer):
    vocabulary = {form: number for number, form in enumerate(sorted(set(" ".join(TEXTS).split())))}

    def respelled(form):
        number = vocabulary[form]
        letters = [number // 20, number % 20] if space else [2 * number, 2 * number + 1]
        return "".join(chr(first_letter + letter) for letter in letters)

    texts = [space.join(map(respelled, text.split())) for text in TEXTS]
    dirty = [text + footer * (doc % 2) for doc, text in enumerate(texts)]
    assert list(map(words, cleaned(dirty))) == list(map(words, texts))


@pytest.mark.parametrize(
    "layout",
    [
        # The passage tells what the rest is about.
        "{subject}\n{text}",
        "{text} {subject}",
        "{text}\nSubject: {subject}",
        "{text}\n> {subject}\n{text}",
        "{text}\n{tag}",
        "{text}\n12 against {doc} {tag}",
        # It is most of what the text says.
        "{subject}\nAbout {tag} again",
        "Good morning,\n{subject}\nRegards,\n{name}",
        "Alarm for {name}\n{subject}, code {doc}",
        "{tag}\n{name}",
        "{subject}\n/srv/{path}",
        # The rest is only fields.
        "{brand} {product} {colour} {size}",
        "{brand} {use} {colour} {size} {origin} {product}",
        "{brand} | {Product} | {colour} {size} {use} {origin}",
    ],
)
def test_repeated_content_stays(layout):
    rng = random.Random(0)
    texts = [
        layout.format(
            subject=SUBJECTS[theme],
            text=text,
            tag=word(5000 + theme),
            doc=doc,
            name=name(rng),
            path="/".join(word(7000 + rng.randrange(90)) for _ in range(6)),
            product=PRODUCTS[theme],
            Product=PRODUCTS[theme].title(),
            brand=word(6000 + rng.randrange(8)).title(),
            colour=rng.choice(["teal", "amber", "sky blue", "plum", "olive"]),
            size=rng.choice(["small", "medium", "3 pack", "huge", "mini"]),
            use=rng.choice(["indoor", "outdoor", "travel", "kids", "trade"]),
            origin=rng.choice(["local", "imported", "recycled", "handmade"]),
        )
        for doc, (text, theme) in enumerate(zip(TEXTS, THEMES, strict=True))
    ]
    assert learned(texts).removed == Removed()


@pytest.mark.parametrize("joint", ["", "："])
def test_a_subject_in_a_script_without_spaces_stays(joint):
    subjects = ["图书馆借书证", "高速公路通行费", "インターネットバンキング"]
    questions = [
        "如何办理",
        "丢失了怎么办",
        "可以退款吗",
        "在哪里查询",
        "需要什么材料",
        "多久生效",
        "为何被拒绝",
    ]
    assert (
        learned([subject + joint + question for subject in subjects for question in questions]).removed
        == Removed()
    )


def test_the_order_of_columns_does_not_matter():
    rng = random.Random(0)
    rows = [
        (rng.choice(["General query", "Web form", SUBJECTS[t]]), text)
        for text, t in zip(TEXTS, THEMES, strict=True)
    ]
    forward, backward = (cleaned(["\n".join(row[::step]) for row in rows]) for step in (1, -1))
    assert [sorted(text.split()) for text in forward] == [sorted(text.split()) for text in backward]
    assert [text.startswith(row[0]) for text, row in zip(forward, rows, strict=True)] == [
        row[0] in SUBJECTS for row in rows
    ]


def test_a_popular_document_stays():
    popular = "The site is down again\nNothing loads at all"
    assert learned(TEXTS + [popular] * 50).removed == Removed()
    citing = [f"{text}\n{SUBJECTS[0]}\n{text}" for text in TEXTS[:20]]
    assert learned(TEXTS + [SUBJECTS[0]] * 50 + citing).removed == Removed()
