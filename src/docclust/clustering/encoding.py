"""The step of `cluster` that gives a corpus the vectors of an encoder."""

import math
from dataclasses import replace

from docclust._base.progress import Report
from docclust._base.threads import Runner
from docclust.clustering.options import MAX_WORD_WEIGHT, Options
from docclust.clustering.weighting import Weighting
from docclust.text.corpus import Corpus
from docclust.text.embedder import Embedder, Encode


def encode_corpus(
    corpus: Corpus, encoder: Encode, options: Options, runner: Runner, report: Report
) -> tuple[Corpus, Options]:
    """Return the corpus with vectors, and a featurizer that embeds new texts. Given vectors are kept.

    Projected vectors are made from the words, so they agree with them however poor the encoder is. The
    evidence is therefore weighed on the encoded sample, and the options come back with that `word_weight`.
    """
    if corpus.texts is None:
        raise ValueError("encoder applies to texts, but documents is a matrix; pass embeddings as vectors=.")
    if corpus.vectors is not None:
        embedder, vectors, sample = Embedder(encoder, corpus.vectors.shape[1]), corpus.vectors, None
    else:
        cleaner = corpus.featurizer.cleaner
        embedder, vectors, sample = Embedder.learn(encoder, corpus.texts, cleaner, runner, report)
    if sample is not None and options.word_weight is None:
        encoded = replace(corpus.take(sample.docs, runner), vectors=sample.vectors)
        share = Weighting.learn(encoded, None, runner)[0].word_share
        word_weight = math.sqrt(share / (1 - share)) if share < 1 else math.inf
        options = replace(options, word_weight=min(word_weight, MAX_WORD_WEIGHT))
    featurizer = replace(corpus.featurizer, embedder=embedder)
    return replace(corpus, featurizer=featurizer, vectors=vectors), options
