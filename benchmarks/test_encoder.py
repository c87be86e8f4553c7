"""The sentence encoder, against sentence-transformers with the same model at full precision."""

import numpy as np
import pytest

import docclust
from benchmarks import peers


@pytest.mark.parametrize(("name", "size"), [("banking77", 4000), ("20ng", 400)])
def test_encoder(race, record, corpora, threads, name, size):
    """The corpora are shuffled, so the first texts are a random sample. Loading is not timed."""
    pytest.importorskip("torch").set_num_threads(threads)
    pytest.importorskip("sentence_transformers")
    texts = corpora.texts(name)[:size]
    encoder, peer = docclust.Encoder(), peers.sentence_transformer()
    encoder(texts[:8])
    peer.encode(texts[:8])
    functions = {"docclust": lambda: encoder(texts), "sentence-transformers": lambda: peer.encode(texts)}
    job = f"Encoder, {len(texts):,} texts of {name}"
    ours, theirs = race(job, functions, target=5).values()

    # The peer gives a blank text a vector, where docclust gives zeros.
    has_text = [bool(text.strip()) for text in texts]
    cosines = np.sum(ours.result * theirs.result, axis=1)[has_text]
    row = {"Job": job, "Mean cosine with the peer's vectors": float(cosines.mean())}
    record("Encoder's cosines", row | {"Lowest": float(cosines.min())})
