"""Texts to sentence embeddings."""

import os
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.parameters import check_choice, check_int
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Floats
from docclust.text.documents import Documents, as_documents
from docclust.text.model_files import find_model
from docclust.text.sentence_model import POOLINGS, SentenceModel

Item = TypeVar("Item")

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
# The default of `batch_tokens`. Larger batches are no faster, since their activations outgrow the cache.
_BATCH_TOKENS = 256
# This many texts are tokenized and cut into batches at a time, which bounds the memory for token ids.
_CHUNK_TEXTS = 4096
# A thread tokenizes this many texts at a time.
_BLOCK_TEXTS = 64
# Progress is reported each time that every thread has run about this many batches.
_BATCHES_PER_REPORT = 64


class _Batch(NamedTuple):
    """Texts that have the same number of tokens, so that none is padded."""

    texts: list[str]
    token_ids: list[list[int]]


class Encoder:
    """Turn texts into sentence embeddings with an ONNX model, on the CPU. It needs the ``encoder`` extra.

    The model is loaded by the first call, which downloads it if need be. No code from the model is run, and
    no text leaves the machine. The vectors depend neither on the texts' order nor on the thread count.
    An encoder may be called from many threads. A pickle holds its parameters, and not the model.

    Parameters
    ----------
    model : str or path
        A folder, or the name of a model on the Hugging Face Hub, with a ``tokenizer.json`` and an ONNX file.
        The default is all-MiniLM-L6-v2, quantised to 8 bits: English, 384 dimensions, 23 MB.
    onnx_file : str, optional
        The ONNX file's path within the model. By default it is ``model_quantized.onnx``, or else
        ``model.onnx``, in the ``onnx`` folder or at the top.
    revision : str, optional
        For a model on the Hub, a branch, tag or commit. By default it is the main branch.
    pooling : {"mean", "cls", "max", "lasttoken", "weightedmean", "mean_sqrt_len_tokens"}, optional
        How token embeddings become one vector. By default it is the model's own, or else the mean.
    max_length : int, optional
        The number of tokens read from the start of each text, special ones included. By default it is the
        model's own: 256 for the default model.
    batch_tokens : int
        The most tokens in a batch of several texts. A quantised model scales each batch by its range, so a
        vector depends slightly on the other texts. With 1 it does not, but short texts take longer.
    n_threads : int, optional
        By default, all the CPUs that the process may use.
    progress : bool or callable
        True shows bars. A function is called with (stage, done, total), counted in distinct texts.

    Examples
    --------
    >>> encoder = Encoder(max_length=128)
    >>> encoder
    Encoder('Xenova/all-MiniLM-L6-v2', max_length=128)
    >>> encoder(["My kitten purrs", "Bond yields rose"]).shape  # doctest: +SKIP
    (2, 384)
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        onnx_file: str | None = None,
        revision: str | None = None,
        pooling: str | None = None,
        max_length: int | None = None,
        batch_tokens: int = _BATCH_TOKENS,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        # A path is made absolute, so that it cannot be taken for a name on the Hub.
        self.model = os.path.abspath(model) if isinstance(model, os.PathLike) else model
        self.onnx_file = onnx_file
        self.revision = revision
        self.pooling = pooling
        self.max_length = max_length
        self.batch_tokens = batch_tokens
        self.n_threads = n_threads
        self.progress = progress
        self._check_parameters()
        # The loaded model, under the parameters that it was loaded with.
        self._loaded: dict[tuple[object, ...], SentenceModel] = {}

    def __call__(self, texts: Documents) -> Floats:
        """Encode the texts. Identical ones are encoded once, and the time is about linear in the tokens read.

        Parameters
        ----------
        texts : iterable of str
            Any iterable or column. A list of tokens is joined by spaces.

        Returns
        -------
        float32 array of shape (n_texts, n_dimensions)
            Rows of length 1. A missing or blank text has a row of zeros.

        Raises
        ------
        ValueError
            If the model is unknown, damaged or not supported.
        ConnectionError
            If it has to be downloaded, and cannot be.
        """
        self._check_parameters()
        documents, _, tokenized = as_documents(texts, "texts")
        if tokenized:
            documents = [" ".join(tokens) for tokens in documents]
        with Runner(self.n_threads) as runner:
            model = self._load()
            with reporting(self.progress) as report:
                return _encode(model, documents, self.batch_tokens, runner, report)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the parameters by name, so that ``Encoder(**params)`` gives the same vectors.

        Parameters
        ----------
        deep : bool
            It has no effect, and is there for scikit-learn.

        Returns
        -------
        dict
            Each parameter's value.
        """
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __repr__(self) -> str:
        options = self.get_params()
        shown = [repr(options.pop("model"))]
        defaults = Encoder().get_params()
        shown += [f"{name}={value!r}" for name, value in options.items() if value != defaults[name]]
        return f"Encoder({', '.join(shown)})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": {}}

    def _pinned(self) -> "Encoder":
        """Return a copy that shares the loaded model, and finds its folder from any working directory."""
        self._check_parameters()
        copy = Encoder(**self.get_params())
        copy._loaded = self._loaded
        if os.path.isdir(self.model):
            copy.model = os.path.abspath(self.model)
        return copy

    def _within(self, texts: list[str], runner: Runner, report: Report) -> Floats:
        """Encode as a step of a larger call, whose threads and progress serve unless this has its own."""
        with Runner(self.n_threads or runner.n_threads) as own, reporting(self.progress or report) as shown:
            return _encode(self._load(), texts, self.batch_tokens, own, shown)

    def _check_parameters(self) -> None:
        if not isinstance(self.model, str):
            raise TypeError(
                f"model must be a folder or a name on the Hugging Face Hub; got {self.model!r:.40}."
            )
        for name, value in (("onnx_file", self.onnx_file), ("revision", self.revision)):
            if not isinstance(value, str | None):
                raise TypeError(f"{name} must be a str or None; got {value!r:.40}.")
        check_choice("pooling", self.pooling, (*POOLINGS, None))
        check_int("batch_tokens", self.batch_tokens, 1)
        if self.max_length is not None:
            check_int("max_length", self.max_length, 1, 2**31 - 1)

    def _load(self) -> SentenceModel:
        key = (self.model, self.onnx_file, self.revision, self.pooling, self.max_length)
        model = self._loaded.get(key)
        if model is None:
            files = find_model(self.model, self.onnx_file, self.revision, show_progress=self.progress is True)
            model = SentenceModel(files, self.pooling, self.max_length)
            self._loaded.clear()
            self._loaded[key] = model
        return model


def _encode(
    model: SentenceModel, texts: list[str], batch_tokens: int, runner: Runner, report: Report
) -> Floats:
    job = f"Holding {len(texts):,} vectors of {model.n_dimensions:,} dimensions"
    require_memory(4 * len(texts) * model.n_dimensions, job, "Encode fewer texts at a time.")
    vectors = np.zeros((len(texts), model.n_dimensions), np.float32)
    rows_by_text: dict[str, list[int]] = {}
    for row, text in enumerate(texts):
        rows_by_text.setdefault(text, []).append(row)

    def encode_batch(batch: _Batch) -> None:
        is_blank = not batch.token_ids[0]
        if not is_blank:
            for text, vector in zip(batch.texts, model.embed(batch.token_ids), strict=True):
                vectors[rows_by_text[text]] = vector

    # Sorting fills the batches, and makes them the same for any order of the input.
    distinct = sorted(rows_by_text, key=lambda text: (len(text), text))
    n_done = 0
    report("Encoding", n_done, len(distinct))
    for chunk in _split(distinct, _CHUNK_TEXTS):
        batches = _make_batches(model, chunk, batch_tokens, runner)
        for group in _split(batches, _BATCHES_PER_REPORT * runner.n_threads):
            runner.map(encode_batch, group)
            n_done += sum(len(batch.texts) for batch in group)
            report("Encoding", n_done, len(distinct))
    return vectors


def _make_batches(model: SentenceModel, texts: list[str], batch_tokens: int, runner: Runner) -> list[_Batch]:
    """Tokenize the texts, and bucket them by their number of tokens."""
    blocks = runner.map(lambda block: [model.tokenize(text) for text in block], _split(texts, _BLOCK_TEXTS))
    batches: list[_Batch] = []
    open_batches: dict[int, _Batch] = {}
    for text, ids in zip(texts, chain.from_iterable(blocks), strict=True):
        batch = open_batches.get(len(ids))
        if batch is None or (len(batch.texts) + 1) * len(ids) > batch_tokens:
            batch = open_batches[len(ids)] = _Batch([], [])
            batches.append(batch)
        batch.texts.append(text)
        batch.token_ids.append(ids)
    return batches


def _split(items: list[Item], size: int) -> list[list[Item]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
