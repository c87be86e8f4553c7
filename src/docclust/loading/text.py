"""Schemas of the text layer."""

import numpy as np

from docclust._base.format.arrays import Matrix, Numbers, Packed, Texts, counts
from docclust._base.format.kinds import (
    COUNT,
    FLAG,
    TEXT,
    Kind,
    ListOf,
    Maybe,
    Reader,
    Scalar,
    Shared,
    require,
    size_of,
)
from docclust._base.format.records import Fitted, Later, OneOf, Record, Values
from docclust.text.cleaning import Cleaner, Removed
from docclust.text.corpus import Corpus
from docclust.text.counter import TermCounter
from docclust.text.featurizer import Featurizer
from docclust.text.vectorizer import Vectorizer
from docclust.text.vocabulary import Vocabulary
from docclust.text.weighter import TermWeighter


def weighter(n_terms: str) -> Fitted:
    fields: dict[str, Kind] = {
        "n_features_in_": size_of(n_terms),
        "n_documents_": COUNT,
        "document_frequencies_": counts(n_terms),
        "_totals": Numbers("float64", (None,), 0),
    }
    return Fitted(TermWeighter, fields, finish=_finish_weighter)


def _finish_weighter(values: Values, source: Reader) -> None:
    require(len(values["_totals"]) in (0, values["n_features_in_"]), "must have a total per term, or none")


def _finish_counter(values: Values, source: Reader) -> None:
    n_hashed, n_known = values["_n_hashed"], len(values["_vocabulary"])
    require(not (n_hashed and n_known), "has both hashed columns and a vocabulary")
    source.agree("n_terms", n_hashed or n_known)


def _finish_vectorizer(values: Values, source: Reader) -> None:
    _finish_counter(values, source)
    values["_late"] = np.zeros(0, np.int64)


_TERMS = Shared("terms", Packed())
_COUNTER_FIELDS: dict[str, Kind] = {
    "n_documents_": COUNT,
    "_n_hashed": Scalar(int, 0, 2**31 - 1),
    "_vocabulary": Record(Vocabulary, {"terms": _TERMS, "folding": FLAG}, ("_index", "_asked")),
    "_waiting": Packed("n_waiting"),
    "_waiting_frequencies": counts("n_waiting"),
}
COUNTERS: dict[str, Record] = {
    "TermCounter": Fitted(TermCounter, _COUNTER_FIELDS, finish=_finish_counter),
    "Vectorizer": Fitted(
        Vectorizer, _COUNTER_FIELDS | {"_weighter": weighter("n_terms")}, ("_late",), _finish_vectorizer
    ),
}

_KEYS = Numbers("uint64", (None,), ascending=True)
_REMOVED = Record(
    Removed,
    dict.fromkeys(("tags", "entities", "urls", "addresses", "repeats"), COUNT)
    | {"lines": ListOf(TEXT, "n_lines"), "line_counts": ListOf(COUNT, "n_lines"), "estimated": FLAG},
)
_CLEANER = Record(Cleaner, {"line_keys": _KEYS, "phrase_keys": _KEYS, "removed": _REMOVED})


def _finish_encoder(values: Values, source: Reader) -> None:
    if values["terms"] is not None:
        source.agree("n_terms", len(values["terms"]))


ENCODER = Shared(
    "encoder",
    Record(
        Featurizer,
        {
            "n_terms": size_of("n_terms"),
            "counter": Maybe(OneOf(COUNTERS)),
            "terms": Maybe(_TERMS),
            "cleaner": Maybe(_CLEANER),
        },
        finish=_finish_encoder,
    ),
)


def _finish_corpus(values: Values, source: Reader) -> None:
    alike = (values["texts"] is None) == (values["featurizer"].counter is None)
    require(alike, "must have both texts and a counter, or neither")


CORPUS = Record(
    Corpus,
    {
        "featurizer": ENCODER,
        "counts": Later(Matrix("n_documents", "n_terms", positive=True)),
        "texts": Maybe(Later(Texts("n_documents"))),
        "titles": Maybe(Later(Packed("n_documents", listed=True))),
    },
    finish=_finish_corpus,
    saved_as={"featurizer": "encoder"},
)
