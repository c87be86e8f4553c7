"""Schemas of the topic models, LSA and Naive Bayes."""

import numpy as np

from docclust._base.format.arrays import Numbers, Packed, counts
from docclust._base.format.kinds import AMOUNT, COUNT, Kind, Maybe, Reader, Scalar, require, size_of
from docclust._base.format.plain import PLAIN
from docclust._base.format.records import Fitted, Record, Values
from docclust.topics import CTM, LDA, LSA, PLSI, NaiveBayes, Unigram, UnigramMixture

_PER_TOPIC = Numbers("float64", ("k",), 0)
_SQUARE = Numbers("float64", ("k", "k"))
_CLIMB: dict[str, Kind] = {"n_iter_": COUNT, "objectives_": Numbers("float64", (None,))}


def _finish_decomposition(values: Values, source: Reader) -> None:
    require(source.sizes["k"], "has no component")


def _decomposition(cls: type, **own: Kind) -> Fitted:
    fields: dict[str, Kind] = {
        "n_features_in_": size_of("n_terms", 1),
        "components_": Numbers("float32", ("k", "n_terms"), 0, 2),
        "shares_": _PER_TOPIC,
        "terms_": Maybe(Packed("n_terms", listed=True)),
    }
    return Fitted(cls, fields | own, ("_table",), _finish_decomposition)


def _finish_classifier(values: Values, source: Reader) -> None:
    classes = values["classes_"]
    require(isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes), "has no list of classes")
    source.agree("k", len(classes))


TOPIC_MODELS: dict[str, Record] = {
    "LSA": _decomposition(LSA, components_=Numbers("float32", ("k", "n_terms")), singular_values_=_PER_TOPIC),
    "Unigram": _decomposition(Unigram, shares_=Numbers("float64", (1,), 0)),
    "UnigramMixture": _decomposition(UnigramMixture, **_CLIMB),
    "PLSI": _decomposition(
        PLSI,
        **_CLIMB,
        background_=Numbers("float64", ("n_terms",), 0, 1),
        background_share_=Scalar(float, 0, 0.99),
    ),
    "LDA": _decomposition(
        LDA,
        n_iter_=COUNT,
        n_words_=AMOUNT,
        n_words_kept_=AMOUNT,
        doc_topic_prior_=_PER_TOPIC,
        topic_word_prior_=AMOUNT,
    ),
    "CTM": _decomposition(
        CTM, n_iter_=COUNT, mean_=Numbers("float64", ("k",)), covariance_=_SQUARE, correlation_=_SQUARE
    ),
    "NaiveBayes": Fitted(
        NaiveBayes,
        {
            "n_features_in_": size_of("n_terms", 1),
            "classes_": PLAIN,
            "class_count_": counts("k"),
            "feature_count_": Numbers("float32", ("k", "n_terms"), 0),
        },
        ("_table",),
        _finish_classifier,
    ),
}
