"""Gives a collection's documents their embeddings, and new documents theirs by the same rule."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import PureWindowsPath
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from docclust._base.labels import first_members
from docclust._base.matrix import take_rows
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Floats, Matrix, Positions
from docclust._base.validation import MAX_IDS, as_vectors
from docclust._core.text.strings import pack
from docclust.persistence import Field, State
from docclust.text.cleaning import Cleaner
from docclust.text.documents import spread
from docclust.text.encoder import Encoder
from docclust.text.projection import Projection, can_project, choose_columns, hashed_words

# From a list of texts to a matrix with a row for each.
Encode: TypeAlias = Callable[[list[str]], Matrix]
# What `cluster` takes as its `encoder`.
EncoderLike: TypeAlias = bool | str | os.PathLike[str] | Encode | None

# A collection of up to this many distinct texts is encoded whole.
_MAX_ENCODED = 20_000
# Of a larger one, this many are encoded to fit a projection.
_SAMPLE_TEXTS = 12_000
# The parameters of an `Encoder` that decide its vectors.
_SAVED = ("model", "onnx_file", "revision", "pooling", "max_length", "batch_tokens")


class EncodedSample(NamedTuple):
    """Documents whose vectors were projected, in ascending order, and what the encoder gave for them."""

    docs: Positions
    vectors: Floats


@dataclass(frozen=True, eq=False)
class Embedder:
    """An encoder, and for a large collection the projection that stands in for it.

    With a projection, every text whose words say enough is projected: in the fit and in `predict`, and in
    the sample too. Projected vectors lie nearer their cluster's centre than encoded ones, so to encode new
    texts instead would make outliers of them. Any other text is encoded.
    """

    encoder: Encode
    n_dimensions: int
    projection: Projection | None = None

    @classmethod
    def learn(
        cls, encoder: Encode, documents: list[Any], cleaner: Cleaner | None, runner: Runner, report: Report
    ) -> tuple["Embedder", Floats, EncodedSample | None]:
        """Return the embedder of these documents, their vectors, and the sample if any were projected."""
        texts, rows = distinct_texts(documents, cleaner)
        if not texts:
            raise ValueError(f"There is nothing to cluster: all {len(documents)} documents are empty.")
        if len(texts) <= _MAX_ENCODED:
            vectors = _encode(encoder, texts, None, runner, report)
            return cls(encoder, vectors.shape[1]), _by_document(vectors, rows), None

        words, sample = hashed_words(texts, runner), spread(len(texts), _SAMPLE_TEXTS)
        columns = choose_columns(take_rows(words, sample, runner), runner)
        others = np.flatnonzero(~can_project(words, columns, runner))
        sample = np.setdiff1d(sample, others)
        # An encoder's vectors may depend on their batch, so the others get the call that `__call__` makes.
        parts = [part for part in (sample, others) if len(part)]
        encoded: list[Floats] = []
        for part in parts:
            width = encoded[0].shape[1] if encoded else None
            encoded.append(_encode(encoder, [texts[row] for row in part.tolist()], width, runner, report))
        known = take_rows(words, np.concatenate(parts), runner)
        projection = Projection.fit(known, columns, np.concatenate(encoded), runner)
        vectors = projection(words, runner)
        if len(others):
            vectors[others] = encoded[-1]
        evidence = EncodedSample(first_members(rows, len(texts))[sample], encoded[0]) if len(sample) else None
        return cls(encoder, vectors.shape[1], projection), _by_document(vectors, rows), evidence

    def __call__(self, documents: list[Any], cleaner: Cleaner | None, runner: Runner) -> Floats:
        """Return a row of length 1 for each document, or of zeros for one that cleaning leaves blank."""
        texts, rows = distinct_texts(documents, cleaner)
        vectors, others = np.zeros((len(texts), self.n_dimensions), np.float32), np.arange(len(texts))
        if self.projection is not None and texts:
            words = hashed_words(texts, runner)
            vectors = self.projection(words, runner)
            others = np.flatnonzero(~can_project(words, self.projection.columns, runner))
        if len(others):
            chosen = [texts[row] for row in others.tolist()]
            vectors[others] = _encode(self.encoder, chosen, self.n_dimensions, runner, silent)
        return _by_document(vectors, rows)

    def has_encoder_of(self, other: "Embedder") -> bool:
        if type(self.encoder) is Encoder and type(other.encoder) is Encoder:
            return encoder_state(self.encoder) == encoder_state(other.encoder)
        return self.encoder == other.encoder

    def to_state(self) -> State:
        return {
            "encoder": encoder_state(self.encoder),
            "n_dimensions": self.n_dimensions,
            "projection": self.projection and self.projection.to_state(),
        }

    @classmethod
    def from_state(cls, saved: Field) -> "Embedder":
        embedder = cls(restore_encoder(saved["encoder"]), saved["n_dimensions"].count(1, MAX_IDS))
        if not saved.optional("projection"):
            return embedder
        return replace(embedder, projection=Projection.from_state(saved["projection"], embedder.n_dimensions))


def as_encoder(encoder: EncoderLike) -> Encode | None:
    """Validate the `encoder` of `cluster`. Nothing is loaded or downloaded."""
    if isinstance(encoder, bool | np.bool_ | None):
        return Encoder() if encoder else None
    if isinstance(encoder, str | os.PathLike):
        encoder = Encoder(encoder)
    if type(encoder) is Encoder:
        return encoder._pinned()
    if callable(getattr(encoder, "encode", None)):
        raise TypeError(
            f"encoder is a {type(encoder).__name__}; pass its method, as in encoder=model.encode."
        )
    if not callable(encoder):
        raise TypeError(
            "encoder must be True, a model's name or folder, an Encoder, or a function of texts; "
            f"got {type(encoder).__name__}. Pass ready embeddings as vectors=."
        )
    return encoder


def encoder_state(encoder: Any) -> State:
    if type(encoder) is not Encoder:
        raise TypeError(
            f"Cannot save encoder={encoder!r:.60}: a saved file names an Encoder's model, and holds no "
            "function. Use pickle; or cluster with vectors=function(texts), and pass vectors= to predict too."
        )
    return {name: getattr(encoder, name) for name in _SAVED}


def restore_encoder(saved: Field) -> Encoder:
    """A file may name a model on the Hub or a local folder, and only files within that."""
    encoder = Encoder(**{name: saved[name].value for name in _SAVED})
    # Windows reads a path that starts with two slashes as the name of another machine.
    saved.require(not encoder.model.replace("\\", "/").startswith("//"), "names a folder on the network")
    for name in ("onnx_file", "revision"):
        path = PureWindowsPath(getattr(encoder, name) or "")  # it knows both kinds of separator
        saved[name].require(not path.anchor and ".." not in path.parts, "must lie within the model")
    return encoder


def distinct_texts(documents: list[Any], cleaner: Cleaner | None) -> tuple[list[str], Positions]:
    """Return the distinct cleaned texts that are not blank, and each document's row among them, or -1."""
    texts = [document if isinstance(document, str) else " ".join(document) for document in documents]
    if cleaner is not None and texts:
        texts = cleaner(pack(texts)).tolist()
    rows: dict[str, int] = {}
    found = [rows.setdefault(text, len(rows)) if text else -1 for text in map(str.strip, texts)]
    return list(rows), np.array(found, np.int64)


def _by_document(vectors: Floats, rows: Positions) -> Floats:
    """The row -1 stands for zeros."""
    if len(vectors) == len(rows):
        return vectors
    return np.concatenate([vectors, np.zeros((1, vectors.shape[1]), np.float32)])[rows]


def _encode(encoder: Encode, texts: list[str], width: int | None, runner: Runner, report: Report) -> Floats:
    vectors = encoder._within(texts, runner, report) if type(encoder) is Encoder else encoder(list(texts))
    try:
        return as_vectors(vectors, len(texts), runner, width)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The encoder must return a dense row of numbers for each text, always of one width. {error}"
        ) from error
