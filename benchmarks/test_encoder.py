"""The sentence encoder, against sentence-transformers with the same model at full precision."""

import numpy as np
import pytest

import docclust

PEER = "sentence-transformers"
# The vectors that each side has made, by corpus.
VECTORS = {}


@pytest.mark.against(PEER)
@pytest.mark.parametrize(("name", "size"), [("banking77", None), ("20ng", 1500)])
def test_encoder(race, record, corpora, side, threads, name, size):
    """The corpora are shuffled, so the first 1,500 posts are a random sample. Loading is not timed."""
    texts = corpora.texts(name)[:size]
    if side == "docclust":
        encode = docclust.Encoder(n_threads=threads)
    else:
        pytest.importorskip("torch").set_num_threads(threads)
        peer = pytest.importorskip("sentence_transformers")
        encode = peer.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu").encode
    encode(texts[:64])
    job = f"Encoder, {len(texts):,} texts of {name}"
    sides = VECTORS.setdefault(name, {})
    sides[side] = race(job, {side: lambda: encode(texts)}, target=5)

    if len(sides) == 2:
        # The peer gives a blank text a vector, where docclust gives zeros.
        has_text = [bool(text.strip()) for text in texts]
        cosines = np.sum(sides["docclust"] * sides[PEER], axis=1)[has_text]
        row = {"job": job, "mean": float(cosines.mean()), "lowest": float(cosines.min())}
        record(f"Cosine with the vectors of {PEER}", row)
