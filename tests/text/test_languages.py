import numpy as np
import pytest

from docclust.text import TermCounter
from docclust.text.documents import as_documents, spread
from docclust.text.languages import detect_languages
from docclust.text.stop_words import function_words, languages
from tests.data import planted_texts

ENGLISH = ["The war was long and the son of the king did not come back."]
SAMPLES = {
    "german": "Der Hund ist nicht im Garten, weil er sich vor dem Regen fürchtet.",
    "dutch": "De hond is niet in de tuin, omdat hij bang is voor het onweer.",
    "spanish": "El perro no está en el jardín porque tiene miedo de la lluvia y los truenos.",
    "portuguese": "O cão não está no jardim porque ele tem muito medo da chuva.",
    "french": "Le chien n'est pas dans le jardin parce qu'il a peur de la pluie.",
    "italian": "Il cane non è nel giardino perché ha molta paura della pioggia.",
    "swedish": "Hunden är inte i trädgården eftersom den är rädd för regn och åska.",
    "polish": "Pies nie jest w ogrodzie, ponieważ bardzo boi się deszczu.",
    "turkish": "Köpek bahçede değil çünkü yağmurdan çok korkuyor ve bu yeni bir şey.",
    "russian": "Собака не в саду, потому что она очень боится дождя.",
    "ukrainian": "Собака не в саду, тому що вона дуже боїться дощу.",
    "greek": "Ο σκύλος δεν είναι στον κήπο γιατί φοβάται τη βροχή.",
    "arabic": "الكلب ليس في الحديقة لأن هذا المطر كان شديدا",
    "hindi": "कुत्ता बगीचे में नहीं है क्योंकि वह बारिश से डरता है",
    "chinese": "我们的狗不在花园里，因为它害怕这个声音。",
    "japanese": "犬は雨が怖いので、庭にはいません。",
    "thai": "หมาไม่ได้อยู่ในสวนเพราะมันกลัวฝน",
}


def detected(texts):
    return detect_languages(as_documents(texts))


@pytest.mark.parametrize("language", SAMPLES)
def test_a_language_comes_without_its_relatives(language):
    assert detected([SAMPLES[language]]) == ["english", language]


def test_mixed_collections_give_several():
    texts = (ENGLISH * 5 + [SAMPLES["german"]] * 3 + [SAMPLES["russian"], SAMPLES["french"]]) * 300
    assert set(detected(texts)) == {"english", "german", "russian", "french"}
    assert detected([SAMPLES["german"].split()]) == ["english", "german"]


@pytest.mark.parametrize(
    "texts",
    [
        ["war die pain son", "man hat bin den", "car ton pour plus", "door dog men met", "MIT war van"],
        ["Flights from Los Angeles to Las Vegas", "El Salvador and the Tour de France", "La Liga is on"],
        ENGLISH * 2000 + [SAMPLES["german"]] * 5,
        planted_texts()[0],
        ["", None],
        [],
    ],
)
def test_english_stays_english(texts):
    assert detected(texts) == ["english"]


@pytest.mark.parametrize("language", languages())
def test_the_scanner_finds_each_listed_word_whole(language):
    counter = TermCounter(language).fit([*function_words(language).tolist(), "zebra"])
    assert list(counter.get_feature_names_out()) == ["zebra"]


def test_samples_follow_no_period():
    positions = spread(6000, 600)
    assert (positions // 10 == np.arange(600)).all()
    assert np.bincount(positions % 10).min() > 35
