"""`cluster(encoder=...)`, with a function that knows the planted themes and with a tiny ONNX model."""

import pickle
import sys
import zlib

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.linear_model import Ridge

import docclust
from docclust._base.matrix import to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust.cli import main
from docclust.persistence import Field
from docclust.persistence.fields import to_plain
from docclust.text import embedder, projection
from tests.data import planted_counts, planted_texts

TEXTS, THEMES = planted_texts(n_documents=600)
PETS = ["cat purr", "cat meow", "purr meow", "bond yield", "bond price", "yield price"]


def bag_of_words(texts):
    """The sum of a fixed random vector for each word."""
    seeds = [[zlib.crc32(word.encode()) for word in text.split()] for text in texts]
    return np.array([sum(np.random.default_rng(seed).normal(size=21) for seed in row) for row in seeds])


class Recorder:
    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        return bag_of_words(texts)


@pytest.fixture
def folder(tmp_path):
    for module in ("onnx", "onnxruntime", "tokenizers"):
        pytest.importorskip(module)
    from tests.text.tiny_model import write_model

    return write_model(tmp_path / "tiny")


@pytest.fixture
def _sampled(monkeypatch):
    monkeypatch.setattr(embedder, "_MAX_ENCODED", 5)
    monkeypatch.setattr(embedder, "_SAMPLE_TEXTS", 150)


def test_an_encoder_gives_what_its_vectors_give_in_every_step():
    old, new = TEXTS[:100], TEXTS[100:120]
    encoded = docclust.cluster(old, 3, encoder=bag_of_words)
    given, vectors = docclust.cluster(old, 3, vectors=bag_of_words(old)), bag_of_words(new)
    for method in ("predict", "assign", "memberships", "outlier_score"):
        expected = getattr(given, method)(new, vectors=vectors)
        np.testing.assert_allclose(getattr(encoded, method)(iter(new)), expected, atol=1e-5)
    grown = encoded.add(iter(new))
    np.testing.assert_allclose(grown.similarities, given.add(new, vectors=vectors).similarities, atol=1e-5)
    narrowed = grown.gather([0, 1]).scatter(2)
    assert narrowed.predict([TEXTS[doc] for doc in narrowed.indices]).tolist() == narrowed.labels.tolist()
    assert encoded.predict([]).tolist() == []


def test_it_reads_each_cleaned_text_once_and_no_blank_or_non_answer():
    encoder, empty = Recorder(), [None, "  ", "N/A", "no comment"]
    result = docclust.cluster([*PETS, "<b>cat purr</b>", *empty], 2, encoder=encoder, outliers=False)
    assert encoder.seen == PETS
    assert result.labels[-4:].tolist() == result.predict(empty).tolist() == [-1] * 4
    assert result.add(empty).labels[-4:].tolist() == [-1] * 4
    assert encoder.seen == PETS


def test_a_non_answer_loses_a_given_vector_and_a_blank_keeps_its_own():
    texts, vectors = [*PETS, "n/a", ""], np.eye(2)[[0, 0, 0, 1, 1, 1, 0, 0]]
    result = docclust.cluster(texts, 2, vectors=vectors, outliers=False)
    assert result.labels.tolist() == result.predict(texts, vectors).tolist() == [0, 0, 0, 1, 1, 1, -1, 0]
    assert result.add(["n/a"], vectors=vectors[:1]).labels[-1] == -1
    assert vectors[6].any()
    assert docclust.cluster(texts, 2, vectors=vectors, outliers=False, clean=False).labels[6] == 0


def test_ready_tokens_are_joined_and_given_vectors_spare_the_encoder():
    encoder = Recorder()
    docclust.cluster([text.split() for text in PETS], 2, encoder=encoder)
    assert encoder.seen == PETS
    result = docclust.cluster(PETS, 2, encoder=encoder, vectors=bag_of_words(PETS))
    assert encoder.seen == PETS
    assert result.predict(["purr cat"]).tolist() == [result.labels[0]]


def test_init_hands_on_its_encoder_and_allows_another():
    encoder = Recorder()
    first = docclust.cluster(TEXTS[:60], 3, encoder=encoder)
    later = docclust.cluster(TEXTS[:90], init=first)
    assert encoder.seen == TEXTS[:60] + TEXTS[:90]
    for other in (False, lambda texts: bag_of_words(texts)[:, :9]):
        labels = docclust.cluster(TEXTS[:90], init=first, encoder=other).labels
        assert (labels == later.labels).mean() > 0.9
    assert later.labels[:60].tolist() == first.labels.tolist()


@pytest.mark.usefixtures("_sampled")
def test_a_large_collection_is_sampled_and_a_text_of_unknown_words_is_encoded():
    encoder, rare = Recorder(), ["zebra okapi", TEXTS[0].split()[0]]
    texts = [*TEXTS, *rare, "n/a"]
    result = docclust.cluster(texts, 3, encoder=encoder, word_weight=0)
    assert set(rare) < set(encoder.seen)
    assert len(encoder.seen) <= 152
    assert docclust.metrics.nmi(THEMES, result.labels[:600]) > 0.9
    encoder.seen.clear()
    assert result.predict(texts).tolist() == result.labels.tolist()
    assert result.add(TEXTS[:5]).predict(TEXTS[:5]).tolist() == result.labels[:5].tolist()
    assert encoder.seen == rare
    assert result.outlier_score(["x"]).shape == result.outlier_score([""]).shape == (1,)


@pytest.mark.usefixtures("_sampled")
def test_an_encoder_of_noise_gets_no_say_through_its_projection():
    def noise(texts):
        return np.random.default_rng(0).normal(size=(len(texts), 64))

    texts = ["", *TEXTS[:50], *TEXTS]
    poor, good = (docclust.cluster(texts, 3, encoder=encoder) for encoder in (noise, bag_of_words))
    assert poor._model.weighting.word_share == poor.scatter(3)._model.weighting.word_share > 0.99
    assert good._model.weighting.word_share == 0.5


@pytest.mark.usefixtures("_sampled")
def test_texts_that_share_no_word_are_all_encoded():
    encoder, texts = Recorder(), [f"{letter * 3} {letter * 4}" for letter in "bcdfghjk"]
    result = docclust.cluster(texts, 2, encoder=encoder)
    assert encoder.seen == texts
    assert result.predict(texts).tolist() == result.labels.tolist()


def test_ridge_converges_to_the_exact_solution_at_any_thread_count():
    counts = planted_counts(n_documents=12_000)[0]
    targets = np.random.default_rng(0).normal(size=(12_000, 45)).astype(np.float32)
    targets[:, 0] = 0
    solutions = []
    for n_threads in (1, 3):
        with Runner(n_threads) as runner:
            rows = unit_rows(as_counts(counts, runner), runner)
            solutions.append(projection.ridge(rows, targets, runner, n_steps=30).values)
    exact = Ridge(projection._PENALTY, fit_intercept=False).fit(
        to_matrix(rows).toarray().astype(float), targets
    )
    np.testing.assert_allclose(solutions[0], exact.coef_.T, atol=1e-4)
    assert solutions[0].tobytes() == solutions[1].tobytes()


@pytest.mark.parametrize(
    ("documents", "encoder", "error", "message"),
    [
        (PETS, np.eye(6), TypeError, "Pass ready embeddings as vectors"),
        (PETS, type("Model", (), {"encode": print})(), TypeError, r"encoder=model\.encode"),
        (PETS, lambda texts: np.eye(2), ValueError, "encoder must return.*2 rows"),
        (PETS, lambda texts: np.full((6, 2), np.nan), ValueError, "encoder must return.*NaN"),
        (np.eye(3), bag_of_words, ValueError, "documents is a matrix"),
        (["", "n/a"], bag_of_words, ValueError, "nothing to cluster"),
    ],
)
def test_bad_encoders_are_refused(documents, encoder, error, message):
    with pytest.raises(error, match=message):
        docclust.cluster(documents, 2, encoder=encoder)


def test_a_function_can_be_pickled_but_not_saved(tmp_path):
    result = docclust.cluster(PETS, 2, encoder=bag_of_words)
    for documents in (True, False):
        with pytest.raises(TypeError, match=r"Cannot save encoder=.*pickle.*vectors="):
            result.save(tmp_path / "model", documents=documents)
    assert pickle.loads(pickle.dumps(result)).predict(PETS).tolist() == result.labels.tolist()
    result.tree.save(tmp_path / "tree")


@pytest.mark.parametrize("documents", [True, False])
@pytest.mark.parametrize("is_sampled", [True, False])
def test_a_saved_result_names_its_encoder_and_loads_it_late(
    folder, documents, is_sampled, request, monkeypatch
):
    if is_sampled:
        request.getfixturevalue("_sampled")
    monkeypatch.chdir(folder.parent)
    result = docclust.cluster(PETS, 2, encoder="tiny")
    result.save("model", documents=documents)
    monkeypatch.chdir(folder)
    with monkeypatch.context() as patch:
        patch.setattr(sys.modules["docclust.text.encoder"], "find_model", None)
        loaded = docclust.load("../model")
    np.testing.assert_array_equal(loaded.memberships(["cat", "price"]), result.memberships(["cat", "price"]))
    if documents:
        np.testing.assert_array_equal(loaded.outlier_score(PETS), result.outlier_scores)


@pytest.mark.usefixtures("_sampled")
def test_a_projection_saved_without_documents_forgets_the_words_of_one_text_and_its_copies(folder, tmp_path):
    secret = " ".join(TEXTS[0].split()[:9]) + " zanzibar"
    result = docclust.cluster([*TEXTS[:100], secret, f"{secret} again"], 3, encoder=folder)
    result.save(tmp_path / "model", documents=False)
    with Runner(1) as runner:
        (column,) = projection.hashed_words(["zanzibar"], runner).indices
    before, after = (
        one._featurizer.embedder.projection for one in (result, docclust.load(tmp_path / "model"))
    )
    assert set(before.columns) - set(after.columns) == {column}


@pytest.mark.parametrize(
    "change",
    [
        {"onnx_file": "../other.onnx"},
        {"onnx_file": "/other.onnx"},
        {"onnx_file": "C:other.onnx"},
        {"revision": "..\\..\\other"},
        {"model": "//"},
        {"model": ["folder"]},
        {"pooling": "eval"},
    ],
)
def test_a_file_cannot_name_anything_outside_a_model(change):
    state = to_plain(embedder.encoder_state(docclust.Encoder()))
    assert embedder.restore_encoder(Field(state)).get_params() == docclust.Encoder().get_params()
    with pytest.raises((ValueError, TypeError), match=next(iter(change.keys() - {"model"}), "folder")):
        embedder.restore_encoder(Field(state | change))


def test_the_estimator_clones_and_saves_its_encoder(folder, tmp_path):
    stages = set()
    model = docclust.DocumentClusterer(2, encoder=docclust.Encoder(folder, max_length=9))
    model = clone(model).set_params(progress=lambda stage, *_: stages.add(stage)).fit(PETS)
    model.save(tmp_path / "model")
    loaded = docclust.load(tmp_path / "model")
    assert loaded.encoder.get_params() == model.encoder.get_params()
    assert loaded.predict(PETS).tolist() == model.labels_.tolist()
    assert "Encoding" in stages


def test_the_command_line_encodes_and_predicts(folder, monkeypatch, capsys):
    pytest.importorskip("pyarrow")
    monkeypatch.chdir(folder.parent)
    (folder.parent / "in.txt").write_text("\n".join(PETS))
    assert main(["cluster", "in.txt", "-k", "2", "--encoder", "tiny", "--save", "model", "-o", "-"]) == 0
    clustered = capsys.readouterr().out
    assert main(["predict", "model", "in.txt"]) == 0
    assert capsys.readouterr().out == clustered
    assert main(["cluster", "in.txt", "-k", "2", "-o", "-"]) == 0
    assert capsys.readouterr().out != clustered
