import numpy as np
import pandas as pd
import polars as pl
import pytest

import docclust
from docclust._base.threads import Runner
from docclust._base.validation import as_vectors
from tests.data import unit

VECTORS = np.random.default_rng(0).normal(size=(6, 3))


def arrow_column(vectors):
    return pytest.importorskip("pyarrow").chunked_array([vectors[:2].tolist(), vectors[2:].tolist()])


@pytest.mark.parametrize(
    "column",
    [
        lambda vectors: pd.Series(list(vectors), index=range(6, 0, -1)),
        lambda vectors: pd.Series(vectors.tolist()),
        lambda vectors: pd.DataFrame({"embedding": list(vectors)}),
        lambda vectors: pl.Series(vectors.tolist()),
        pl.Series,
        arrow_column,
    ],
)
def test_embeddings_may_be_a_column_of_arrays(column):
    np.testing.assert_allclose(as_vectors(column(VECTORS), 6, Runner(1)), unit(VECTORS), rtol=1e-5)
    assert docclust.KMeans(2).fit(column(VECTORS)).inertia_ == docclust.KMeans(2).fit(VECTORS).inertia_


@pytest.mark.parametrize(("cell", "found"), [(None, "None"), (np.nan, "nan"), ([1.0], "one of 1")])
def test_a_missing_or_short_embedding_is_named(cell, found):
    with pytest.raises(ValueError, match=f"3 numbers in every row, but row 2 has {found}"):
        as_vectors(pd.Series([*VECTORS[:2], cell]), 3, Runner(1))
