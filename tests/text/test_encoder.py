import fnmatch
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
from onnx import TensorProto

from docclust import Encoder
from docclust.text.sentence_model import POOLINGS, SentenceModel
from tests.text.tiny_model import (
    TABLE,
    VOCABULARY,
    token_embeddings,
    write_graph,
    write_json,
    write_model,
    write_modules,
)

TEXT = "cat purr bond zebra price"
TOKENS = token_embeddings(TEXT)
MANY = [" ".join(words) for words in np.random.default_rng(0).choice(VOCABULARY[4:], (500, 6))]


@pytest.fixture
def folder(tmp_path):
    return write_model(tmp_path / "model")


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder whose subfolders stand in for the Hub's repositories. Downloads go to its sibling, cache."""

    def download(name, revision, allow_patterns, tqdm_class):
        source, target = tmp_path / "hub" / name, tmp_path / "cache" / name
        if not source.is_dir():
            raise huggingface_hub.errors.HFValidationError(name)
        for path in source.rglob("*.*"):
            relative = path.relative_to(source)
            if any(fnmatch.fnmatch(relative.as_posix(), pattern) for pattern in allow_patterns):
                (target / relative).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, target / relative)
        return str(target)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    return tmp_path / "hub"


def assert_encodes(encoder, text, expected):
    np.testing.assert_allclose(encoder([text])[0], expected / np.linalg.norm(expected), atol=1e-6)


def mean_of(text):
    return token_embeddings(text).mean(axis=0)


def test_rows_are_unit_means_whatever_the_tokenizer_file_pads_and_cuts(folder):
    for text in (TEXT, "cat"):
        assert_encodes(Encoder(folder), text, mean_of(text))
    assert Encoder(str(folder))([TEXT]).dtype == np.float32


def test_missing_and_blank_texts_give_zeros(folder):
    vectors = Encoder(folder)(iter([None, "", " \n", np.nan, "\ud800", "cat"]))
    assert vectors.any(axis=1).tolist() == [False] * 5 + [True]
    assert Encoder(folder)([]).shape == (0, 8)


def test_lists_of_tokens_are_joined(folder):
    np.testing.assert_array_equal(Encoder(folder)([TEXT.split(), []]), Encoder(folder)([TEXT, ""]))


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, TOKENS[0]),
        ({"pooling_mode_max_tokens": True}, TOKENS.max(axis=0)),
        ({"pooling_mode_lasttoken": True}, TOKENS[-1]),
        ({"pooling_mode": "weightedmean"}, np.arange(1, 8) @ TOKENS),
        ({"pooling_mode": ["mean", "cls"]}, np.append(TOKENS.mean(axis=0), TOKENS[0])),
        (
            {"pooling_mode_mean_sqrt_len_tokens": True, "pooling_mode_cls_token": True},
            np.append(TOKENS[0], TOKENS.sum(axis=0) / 7**0.5),
        ),
    ],
)
def test_pooling_is_the_models_own_unless_given(folder, config, expected):
    write_modules(folder, config, ["Normalize"])
    assert_encodes(Encoder(folder), TEXT, expected)
    assert_encodes(Encoder(folder, pooling="mean"), TEXT, mean_of(TEXT))


def test_length_is_the_models_own_unless_given(folder):
    write_json(folder / "tokenizer_config.json", {"model_max_length": 1e30})
    assert_encodes(Encoder(folder), "cat " * 510 + "bond", mean_of("cat " * 510))
    write_json(folder / "config.json", {"max_position_embeddings": 6})
    assert_encodes(Encoder(folder), TEXT, mean_of("cat purr bond zebra"))
    write_json(folder / "tokenizer_config.json", {"model_max_length": 5})
    assert_encodes(Encoder(folder), TEXT, mean_of("cat purr bond"))
    write_json(folder / "sentence_bert_config.json", {"max_seq_length": 3})
    assert_encodes(Encoder(folder), TEXT, mean_of("cat"))
    assert_encodes(Encoder(folder, max_length=4), TEXT, mean_of("cat purr"))
    with pytest.raises(ValueError, match="exceeds the model's 6 positions"):
        Encoder(folder, max_length=7)([TEXT])
    with pytest.raises(ValueError, match="no room for text"):
        Encoder(folder, max_length=2)([TEXT])


def test_tokens_far_into_a_text_are_reached(folder):
    assert_encodes(Encoder(folder, max_length=4), "cat" + " " * 5000 + "bond " * 5000, mean_of("cat bond"))


def test_the_models_prompt_and_case_folding(folder):
    write_json(folder / "sentence_bert_config.json", {"do_lower_case": True})
    prompts = {"prompts": {"search": "query "}, "default_prompt_name": "search"}
    write_json(folder / "config_sentence_transformers.json", prompts)
    assert_encodes(Encoder(folder), "CAT", mean_of("query cat"))
    assert not Encoder(folder)([""]).any()
    write_modules(folder, {"include_prompt": False})
    with pytest.raises(ValueError, match="leaves out its prompt"):
        Encoder(folder)([TEXT])


def test_a_dense_module_needs_a_graph_that_pools(folder):
    write_modules(folder, {}, ["Dense"])
    with pytest.raises(ValueError, match="needs a Dense module"):
        Encoder(folder)([TEXT])
    write_graph(folder / "onnx" / "model.onnx", pooled=True)
    assert_encodes(Encoder(folder), TEXT, TOKENS.min(axis=0))


def test_other_inputs_and_files(folder):
    inputs = ("token_type_ids", "position_ids")
    write_graph(folder / "other.onnx", inputs=inputs, id_type=TensorProto.INT32, pooled=True)
    assert_encodes(Encoder(folder, onnx_file="other.onnx"), TEXT, TOKENS.min(axis=0))
    assert_encodes(Encoder(folder, onnx_file="other.onnx", pooling="cls"), TEXT, TOKENS[0])


def test_batches_are_pooled_row_by_row_and_never_padded(folder):
    # The word with the largest value is in every text, so the tiny model's batches have no effect.
    largest = VOCABULARY[TABLE.max(axis=1).argmax()]
    texts = [f"{largest} {text[: 5 + row % 20]}" for row, text in enumerate(MANY[:60])]
    for pooling in POOLINGS:
        expected = Encoder(folder, pooling=pooling, batch_tokens=1)(texts)
        np.testing.assert_allclose(Encoder(folder, pooling=pooling)(texts), expected, atol=1e-6)


def test_without_batches_a_vector_depends_only_on_its_text(folder):
    encoder = Encoder(folder)
    singly = np.vstack([encoder([text]) for text in MANY])
    np.testing.assert_array_equal(Encoder(folder, batch_tokens=1)(MANY), singly)
    assert (encoder(MANY) != singly).any()


def test_the_same_bytes_at_any_thread_count_and_in_any_order(folder, monkeypatch):
    monkeypatch.setattr("docclust.text.encoder._CHUNK_TEXTS", 200)
    monkeypatch.setattr("docclust.text.encoder._BATCHES_PER_REPORT", 2)
    expected = Encoder(folder, n_threads=1)(MANY)
    assert expected.any(axis=1).all()
    assert Encoder(folder, n_threads=3)(MANY).tobytes() == expected.tobytes()
    np.testing.assert_array_equal(Encoder(folder)(MANY[::-1]), expected[::-1])
    with ThreadPoolExecutor(4) as pool:
        for vectors in pool.map(Encoder(folder), [MANY] * 4):
            np.testing.assert_array_equal(vectors, expected)


def test_identical_texts_are_encoded_once(folder, monkeypatch):
    encoder = Encoder(folder)
    encoder([])
    embed, seen = SentenceModel.embed, []
    monkeypatch.setattr(SentenceModel, "embed", lambda self, batch: seen.extend(batch) or embed(self, batch))
    vectors = encoder(["cat", "bond"] * 50)
    assert len(seen) == 2
    np.testing.assert_array_equal(vectors, np.tile(vectors[:2], (50, 1)))


def test_progress_is_reported_on_the_calling_thread(folder, capsys):
    calls = []

    def report(*call):
        calls.append((threading.get_ident(), *call))

    Encoder(folder, batch_tokens=1, n_threads=2, progress=report)(MANY)
    total = len(set(MANY))
    assert calls == [(threading.get_ident(), "Encoding", done, total) for done in (0, 128, 256, 384, total)]
    Encoder(folder, progress=True)(MANY)
    assert "Encoding" in capsys.readouterr().err


def test_ctrl_c_stops_the_work_and_leaves_the_encoder_whole(folder, monkeypatch):
    encoder = Encoder(folder, batch_tokens=1, n_threads=2)
    expected = encoder(MANY)
    embed, seen = SentenceModel.embed, []

    def interrupting(self, batch):
        seen.append(batch)
        if batch is seen[0]:
            signal.raise_signal(signal.SIGINT)
        return embed(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(SentenceModel, "embed", interrupting)
        with pytest.raises(KeyboardInterrupt):
            encoder(MANY)
    assert len(seen) <= 128
    assert "docclust" not in [thread.name for thread in threading.enumerate()]
    np.testing.assert_array_equal(encoder(MANY), expected)


def test_parameters_are_plain_and_rebuild_the_encoder(folder):
    encoder = Encoder(folder, pooling="max")
    expected = encoder(MANY)
    assert encoder.model == str(folder)
    for copy in (pickle.loads(pickle.dumps(encoder)), Encoder(**encoder.get_params())):
        np.testing.assert_array_equal(copy(MANY), expected)
    encoder.pooling = "cls"
    assert_encodes(encoder, TEXT, TOKENS[0])


def test_the_first_call_downloads_one_graph_and_no_code(hub):
    repository = write_model(hub / "maker" / "tiny")
    write_graph(repository / "onnx" / "model_quantized.onnx", pooled=True)
    (repository / "modeling.py").write_text("raise SystemExit")
    cache = hub.with_name("cache")
    encoder = Encoder("maker/tiny")
    assert not cache.exists()
    assert_encodes(encoder, TEXT, TOKENS.min(axis=0))
    assert {path.name for path in cache.rglob("*.*")} == {"model_quantized.onnx", "tokenizer.json"}
    shutil.rmtree(hub)
    assert_encodes(encoder, TEXT, TOKENS.min(axis=0))


def test_an_export_takes_the_configuration_of_its_source(hub):
    export = write_model(hub / "exporter" / "tiny")
    write_json(export / "config.json", {"_name_or_path": "maker/tiny"})
    assert_encodes(Encoder("exporter/tiny"), TEXT, mean_of(TEXT))
    write_modules(hub / "maker" / "tiny", {"pooling_mode": "cls"})
    assert_encodes(Encoder("exporter/tiny"), TEXT, TOKENS[0])
    # A folder never causes a download.
    assert_encodes(Encoder(export), TEXT, mean_of(TEXT))


def test_a_copy_of_the_default_model_keeps_its_length(folder):
    write_json(folder / "config.json", {"_name_or_path": "sentence-transformers/all-MiniLM-L6-v2"})
    assert_encodes(Encoder(folder), "cat " * 254 + "bond", mean_of("cat " * 254))


def test_with_no_network_the_error_says_what_to_do(tmp_path):
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path)}
    command = [sys.executable, "-c", "import docclust; docclust.Encoder()(['cat'])"]
    last_line = subprocess.run(command, env=environment, capture_output=True, text=True).stderr.splitlines()[
        -1
    ]
    assert last_line.startswith("ConnectionError")
    assert "hf download Xenova/all-MiniLM-L6-v2 --local-dir" in last_line


def test_onnxruntime_keeps_no_usage_reports(folder, tmp_path):
    """With its telemetry on, it writes a device id and a queue of events under the home folder."""
    home = tmp_path / "home"
    home.mkdir()
    kept = ("PYTHONPATH", "SYSTEMROOT", "LD_PRELOAD", "ASAN_OPTIONS")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    script = "import sys, docclust; docclust.Encoder(sys.argv[1])(['cat'])"
    subprocess.run([sys.executable, "-c", script, folder], env=environment | {"HOME": str(home)}, check=True)
    assert list(home.iterdir()) == []


def test_a_missing_package_names_the_extra(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(ImportError, match="'encoder' extra"):
        Encoder(folder)([TEXT])


@pytest.mark.parametrize(
    "name",
    [
        "onnx/model.onnx",
        "tokenizer.json",
        "config.json",
        "tokenizer_config.json",
        "modules.json",
        "sentence_bert_config.json",
        "config_sentence_transformers.json",
        "1_Pooling/config.json",
    ],
)
@pytest.mark.parametrize("content", ["", '{"cut": ', "[1]"])
def test_a_damaged_file_is_named(folder, name, content):
    write_modules(folder, {})
    (folder / name).write_text(content)
    with pytest.raises(ValueError, match="is damaged") as caught:
        Encoder(folder)([TEXT])
    assert str(folder / name) in str(caught.value)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (shutil.rmtree, "neither a folder nor a model"),
        (lambda folder: (folder / "onnx" / "model.onnx").unlink(), "has no ONNX file"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "has no tokenizer.json"),
        (lambda folder: (folder / "1_Pooling" / "config.json").unlink(), "lists it, but it is missing"),
        (lambda folder: write_modules(folder, {"pooling_mode": "median"}), "needs the pooling 'median'"),
        (lambda folder: write_graph(folder / "onnx" / "model.onnx", TABLE * np.nan), "not a finite"),
        (lambda folder: write_graph(folder / "onnx" / "model.onnx", TABLE[:5]), "is damaged"),
        (lambda folder: write_graph(folder / "onnx" / "model.onnx", inputs=["pixels"]), "input 'pixels'"),
    ],
)
def test_an_unusable_model_gets_a_clear_error(folder, spoil, message):
    write_modules(folder, {})
    spoil(folder)
    with pytest.raises(ValueError, match=message):
        Encoder(folder)([TEXT])


@pytest.mark.parametrize(
    ("options", "texts", "message"),
    [
        ({"model": True}, [], "model must be"),
        ({"revision": 1}, [], "revision must be"),
        ({"pooling": "median"}, [], "pooling must be"),
        ({"max_length": 0}, [], "max_length must be"),
        ({"batch_tokens": 0}, [], "batch_tokens must be"),
        ({"n_threads": 0}, [], "n_threads must be"),
        ({}, "cat", "single str"),
        ({}, ["cat", 3], "Row 1 of texts"),
    ],
)
def test_bad_input_names_its_cause(folder, options, texts, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Encoder(**{"model": folder} | options)(texts)


@pytest.mark.skipif(not os.environ.get("DOCCLUST_TEST_DOWNLOADS"), reason="set DOCCLUST_TEST_DOWNLOADS=1")
class TestDefaultModel:
    def test_a_vector_depends_only_on_the_first_256_tokens_of_its_text(self, capfd):
        encoder = Encoder(batch_tokens=1, n_threads=2)
        texts = ["cat " * 254, "cat " * 254 + "bond", "cat " * 253 + "bond", *MANY[:20]]
        vectors = encoder(texts)
        np.testing.assert_array_equal(vectors, np.vstack([encoder([text]) for text in texts]))
        assert (vectors[0] == vectors[1]).all()
        assert (vectors[0] != vectors[2]).any()
        assert capfd.readouterr() == ("", "")

    def test_batches_change_little_and_threads_nothing(self):
        vectors = Encoder(n_threads=1)(MANY)
        assert Encoder(n_threads=3)(MANY).tobytes() == vectors.tobytes()
        assert np.sum(vectors * Encoder(batch_tokens=1)(MANY), axis=1).mean() > 0.98
