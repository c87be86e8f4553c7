"""Finds a sentence model's files, in a folder or on the Hugging Face Hub, and reads its configuration.

The configuration is that of sentence-transformers. Only JSON and ONNX files are fetched or read, so no code
that comes with a model can run.
"""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from docclust._base.extras import import_extra

# The ONNX files that are looked for, in order of preference.
_ONNX_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TRANSFORMER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")
_SENTENCE_FILES = (
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "*Pooling/config.json",
)
# Older configurations have a flag for each pooling mode. The modes are concatenated in this order.
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# The length, in tokens, for a model that states no limit.
_DEFAULT_MAX_LENGTH = 512
# transformers writes a length above this to mean that there is no limit.
_UNLIMITED = 10**9


class SentenceConfig(NamedTuple):
    """How a model turns a text into a vector. The defaults are those of sentence-transformers."""

    pooling: tuple[str, ...] = ("mean",)
    max_length: int | None = None
    lowercase: bool = False
    prompt: str = ""
    unsupported: tuple[str, ...] = ()  # steps that only the ONNX graph itself could carry out


# The default model's export lacks its source's configuration. With it here, a copy in a folder is complete.
_KNOWN_SOURCES = {"sentence-transformers/all-MiniLM-L6-v2": SentenceConfig(("mean",), 256)}


class ModelFiles(NamedTuple):
    """A model on disk."""

    onnx: Path
    tokenizer: Path
    config: SentenceConfig
    max_length: int  # the number of tokens that the model asks to be given
    max_positions: int | None  # the number that it can take, if it says


def find_model(model: str, onnx_file: str | None, revision: str | None, show_progress: bool) -> ModelFiles:
    """Return the files of a folder, or else those of the Hub repository of that name, downloading them."""
    candidates = _ONNX_FILES if onnx_file is None else (onnx_file,)
    is_local = os.path.isdir(model)
    folder = Path(model)
    for candidate in candidates:
        if not is_local:
            # The weights of a large model lie beside its graph, in files such as model.onnx_data.
            patterns = [*_TRANSFORMER_FILES, *_SENTENCE_FILES, f"{candidate}*"]
            folder = _download(model, revision, patterns, show_progress)
        if (folder / candidate).is_file():
            break
    else:
        raise ValueError(
            f"The model {model!r} has no ONNX file; these were looked for: {', '.join(candidates)}. "
            "Name its file with onnx_file=, or use an ONNX export of the model."
        )
    if not (folder / "tokenizer.json").is_file():
        raise ValueError(f"The model {model!r} has no tokenizer.json; export it with a fast tokenizer.")

    with reading(folder / "config.json"):
        transformer = _read_json(folder / "config.json")
        source = str(transformer.get("_name_or_path", ""))
        max_positions = _length_limit(transformer.get("max_position_embeddings"))
    with reading(folder / "tokenizer_config.json"):
        max_tokens = _length_limit(_read_json(folder / "tokenizer_config.json").get("model_max_length"))

    # An ONNX export often leaves out sentence-transformers' files, but names the model that it was made from.
    if (folder / "modules.json").is_file():
        config = _read_config(folder)
    elif source in _KNOWN_SOURCES:
        config = _KNOWN_SOURCES[source]
    elif source and not is_local:
        config = _source_config(source, show_progress)
    else:
        config = _read_config(folder)
    limits = [limit for limit in (max_tokens, max_positions) if limit is not None]
    max_length = config.max_length or min(limits, default=_DEFAULT_MAX_LENGTH)
    return ModelFiles(folder / candidate, folder / "tokenizer.json", config, max_length, max_positions)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Blame this file for an error. onnxruntime and tokenizers raise plain `Exception`s."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        raise ValueError(
            f"The model file {path} is damaged, or is not part of a sentence model; "
            f"fetch the model again, or choose another. The cause: {error}"
        ) from error


def _download(name: str, revision: str | None, patterns: list[str], show_progress: bool) -> Path:
    """Return the repository's folder in the Hub's cache. With no network, the cached files are used."""
    hub = import_extra("huggingface_hub", "encoder")
    errors = import_extra("huggingface_hub.errors", "encoder")
    bars = None if show_progress else _hidden_bars()
    try:
        return Path(hub.snapshot_download(name, revision=revision, allow_patterns=patterns, tqdm_class=bars))
    except errors.RevisionNotFoundError as error:
        raise ValueError(f"The model {name!r} has no revision {revision!r}.") from error
    except (errors.HFValidationError, errors.RepositoryNotFoundError) as error:
        raise ValueError(
            f"The model {name!r} is neither a folder nor a model on the Hugging Face Hub. Check the "
            "spelling; for a private or gated model, log in with `hf auth login`."
        ) from error
    except (errors.LocalEntryNotFoundError, errors.HTTPError, ConnectionError) as error:
        raise ConnectionError(
            f"The model {name!r} is not a folder, is not in the cache, and could not be downloaded from the "
            "Hugging Face Hub. Check the name and the network. To work offline, run "
            f"`hf download {name} --local-dir FOLDER` on a connected machine, copy the folder, "
            "and pass it as the model."
        ) from error


def _hidden_bars() -> type:
    """Return a progress bar class that prints nothing."""
    tqdm: Any = import_extra("tqdm.auto", "encoder").tqdm

    class HiddenBar(tqdm):  # type: ignore[misc]
        monitor_interval = 0  # or tqdm would leave a thread running

        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"disable": True})

    return HiddenBar


def _source_config(source: str, show_progress: bool) -> SentenceConfig:
    try:
        folder = _download(source, None, list(_SENTENCE_FILES), show_progress)
    except ValueError:  # the export was made from a local folder, or from a model that is not public
        return SentenceConfig()
    return _read_config(folder)


def _read_config(folder: Path) -> SentenceConfig:
    with reading(folder / "modules.json"):
        modules = _read_json(folder / "modules.json")
        paths = {module["type"].rpartition(".")[2]: module["path"] for module in modules}
        pooling_file = folder / paths.get("Pooling", "1_Pooling") / "config.json"
    unsupported = [
        f"a {name} module" for name in paths if name not in ("Transformer", "Pooling", "Normalize")
    ]

    with reading(folder / "sentence_bert_config.json"):
        settings = _read_json(folder / "sentence_bert_config.json")
        max_length = _length_limit(settings.get("max_seq_length"))
        lowercase = bool(settings.get("do_lower_case"))

    with reading(folder / "config_sentence_transformers.json"):
        settings = _read_json(folder / "config_sentence_transformers.json")
        prompt_name = settings.get("default_prompt_name")
        prompt = "" if prompt_name is None else str(settings["prompts"][prompt_name])

    with reading(pooling_file):
        if "Pooling" in paths and not pooling_file.is_file():
            raise FileNotFoundError("modules.json lists it, but it is missing.")
        settings = _read_json(pooling_file)
        flagged = [mode for flag, mode in _POOLING_FLAGS.items() if settings.get(flag)]
        modes = settings.get("pooling_mode") or flagged or "mean"
        pooling = (modes,) if isinstance(modes, str) else tuple(map(str, modes))
        if prompt and not settings.get("include_prompt", True):
            unsupported.append("pooling that leaves out its prompt")
    return SentenceConfig(pooling, max_length, lowercase, prompt, tuple(unsupported))


def _read_json(path: Path) -> Any:
    """Every configuration file is optional, and a missing one is read as empty."""
    return json.loads(path.read_bytes()) if path.is_file() else {}


def _length_limit(value: Any) -> int | None:
    return int(value) if value is not None and 0 < value < _UNLIMITED else None
