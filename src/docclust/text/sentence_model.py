"""Runs a transformer on onnxruntime, and pools its token embeddings into one vector.

See Reimers and Gurevych, "Sentence-BERT: sentence embeddings using Siamese BERT-networks" (2019).
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.types import Array, Floats
from docclust.text.model_files import ModelFiles, reading

# sentence-transformers' pooling modes, as functions of an array of texts by tokens by dimensions.
POOLINGS: dict[str, Callable[[Array], Array]] = {
    "cls": lambda tokens: tokens[:, 0],
    "max": lambda tokens: tokens.max(axis=1),
    "mean": lambda tokens: tokens.mean(axis=1),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=1) / tokens.shape[1] ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, axis=1, weights=np.arange(1, tokens.shape[1] + 1)),
    "lasttoken": lambda tokens: tokens[:, -1],
}
# The inputs that a graph may take, as functions of the token ids of a batch that has no padding.
_INPUTS: dict[str, Callable[[Array], Array]] = {
    "input_ids": lambda ids: ids,
    "attention_mask": np.ones_like,
    "token_type_ids": np.zeros_like,
    "position_ids": lambda ids: np.indices(ids.shape)[1],
}
# The output in which a graph exported by sentence-transformers has done its own pooling.
_POOLED_OUTPUT = "sentence_embedding"
# At first, only this many characters of a text are tokenized for each token that the model can take.
_CHARACTERS_PER_TOKEN = 16
# onnxruntime logs only fatal errors. It raises the others too, and they are reported from there.
_LOG_FATAL_ONLY = 4


class SentenceModel:
    """A loaded model, which any number of threads may use at once."""

    def __init__(self, files: ModelFiles, pooling: str | None, max_length: int | None) -> None:
        """`pooling` and `max_length` override the model's own."""
        self._files = files
        self._pooling = files.config.pooling if pooling is None else (pooling,)
        self._max_length = files.max_length if max_length is None else max_length
        if max_length is not None and files.max_positions is not None and max_length > files.max_positions:
            raise ValueError(f"max_length={max_length} exceeds the model's {files.max_positions} positions.")

        with reading(files.tokenizer):
            self._tokenizer = _load_tokenizer(files.tokenizer, self._max_length)
            self._n_fixed_tokens = len(self._token_ids(""))
        if self._max_length <= self._n_fixed_tokens:
            raise ValueError(
                f"max_length={self._max_length} leaves no room for text beside the model's special tokens "
                "and prompt; raise it."
            )

        with reading(files.onnx):
            self._session = _load_session(files.onnx)
        self._input_types = {
            node.name: np.int32 if node.type == "tensor(int32)" else np.int64
            for node in self._session.get_inputs()
        }
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = _POOLED_OUTPUT if _POOLED_OUTPUT in outputs and pooling is None else outputs[0]
        self._check_supported()
        # A trial run finds the width, and shows at once whether the graph works.
        self.n_dimensions: int = self.embed([self._token_ids("a") or [0]]).shape[1]

    def tokenize(self, text: str) -> list[int]:
        """Return the token ids. A blank text gets none, not even special ones."""
        ids = self._token_ids(text)
        return ids if len(ids) > self._n_fixed_tokens else []

    def embed(self, batch: list[list[int]]) -> Floats:
        """Return a vector of length 1 for each list of token ids. The lists must be equally long."""
        ids = np.array(batch)
        inputs = {name: _INPUTS[name](ids).astype(dtype) for name, dtype in self._input_types.items()}
        with reading(self._files.onnx):
            (output,) = self._session.run([self._output], inputs)
            output = output.astype(np.float32, copy=False)
            if output.ndim not in (2, 3) or not np.isfinite(output).all():
                raise ValueError(f"its output {self._output!r} is not a finite embedding.")
        if output.ndim == 3:
            output = np.hstack([POOLINGS[mode](output) for mode in self._pooling], dtype=np.float32)
        norms = np.linalg.norm(output, axis=1, keepdims=True)
        return output / np.where(norms > 0, norms, 1)

    def _check_supported(self) -> None:
        needs = [f"the input {name!r}" for name in self._input_types if name not in _INPUTS]
        if self._output != _POOLED_OUTPUT:
            needs += [f"the pooling {mode!r}" for mode in self._pooling if mode not in POOLINGS]
            needs += self._files.config.unsupported
        if needs:
            raise ValueError(
                f"The model {self._files.onnx} needs {' and '.join(needs)}, which Encoder does not support; "
                f"use a sentence model, exported with a {_POOLED_OUTPUT!r} output."
            )

    def _token_ids(self, text: str) -> list[int]:
        """Tokenize as much of the text's start as the model takes, so a huge text costs no more."""
        config = self._files.config
        text = text.strip()
        n_characters = _CHARACTERS_PER_TOKEN * self._max_length
        while True:
            start = config.prompt + text[:n_characters]
            if config.lowercase:
                start = start.lower()
            # The tokenizer refuses lone surrogates.
            start = start.encode("utf-8", "ignore").decode()
            ids = self._tokenizer.encode(start).ids
            if len(ids) >= self._max_length or n_characters >= len(text):
                return ids
            n_characters *= 4


def _load_tokenizer(path: Path, max_length: int) -> Any:
    """Return a tokenizer that cuts at `max_length` and does not pad, whatever its file says."""
    tokenizers = import_extra("tokenizers", "encoder")
    tokenizer = tokenizers.Tokenizer.from_file(str(path))
    # Version 1.0 changed the interface, but transformers still requires an earlier one.
    if not hasattr(tokenizer, "compile"):
        tokenizer.no_padding()
        tokenizer.enable_truncation(max_length)
        return tokenizer
    tokenizer.padding = None
    tokenizer.truncation = tokenizers.Truncation(max_length)
    return tokenizer.compile()


def _load_session(path: Path) -> Any:
    # By default onnxruntime sends usage reports to Microsoft. Only this variable stops them all, and it is
    # read at import. The call after it covers a program that has imported onnxruntime already.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    onnxruntime = import_extra("onnxruntime", "encoder")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Each batch runs on one of our threads. So sums have one order, and a fork inherits no thread pool.
    options.intra_op_num_threads = 1
    options.log_severity_level = _LOG_FATAL_ONLY
    return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
