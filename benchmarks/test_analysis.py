"""`crosstab` and `trends` on a million rows, against the pandas that gives the same counts and shares."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import docclust

N_DOCUMENTS, N_CLUSTERS = 1_000_000, 100


@cache
def collection():
    """Return a result and its other columns. The texts do not matter here, so each is one term."""
    rng = np.random.default_rng(0)
    terms = rng.integers(N_CLUSTERS, size=N_DOCUMENTS, dtype=np.int32)
    indptr = np.arange(N_DOCUMENTS + 1, dtype=np.int32)
    counts = scipy.sparse.csr_array((np.ones(N_DOCUMENTS, np.float32), terms, indptr))
    times = pd.Series(
        np.datetime64("2023-01-01") + rng.integers(730 * 86_400, size=N_DOCUMENTS).astype("m8[s]")
    )
    products = pd.Series([f"product {number}" for number in range(40)]).sample(
        N_DOCUMENTS, replace=True, random_state=0, ignore_index=True
    )
    columns = {
        "a series of text": products,
        "a list of text": products.tolist(),
        "integers": pd.Series(rng.integers(1, 6, N_DOCUMENTS)),
        "datetime64": times,
        "ISO dates": times.dt.strftime("%Y-%m-%d"),
        "ISO times": times.dt.strftime("%Y-%m-%d %H:%M:%S"),
        "day-first dates": times.dt.strftime("%d/%m/%Y"),
        "day-first times": times.dt.strftime("%d/%m/%Y %H:%M"),
    }
    return docclust.cluster(counts, N_CLUSTERS), columns


def pandas_table(labels, values):
    """Grouping is faster than `pd.crosstab`."""
    frame = pd.DataFrame({"label": labels, "value": values})
    counts = frame.groupby(["label", "value"], dropna=False).size()
    shares = counts / counts.groupby("value").transform("sum")
    lifts = shares * len(frame) / counts.groupby("label").transform("sum")
    return pd.DataFrame({"count": counts, "share": shares, "lift": lifts})


@pytest.mark.against("pandas")
@pytest.mark.parametrize("kind", ["a series of text", "a list of text", "integers"])
def test_crosstab(race, kind):
    result, columns = collection()
    sides = {
        "docclust": lambda: result.crosstab(columns[kind]),
        "pandas": lambda: pandas_table(result.labels, columns[kind]),
    }
    assert race(f"crosstab of a million, {kind}", sides, target=1)["count"].sum() == N_DOCUMENTS


@pytest.mark.against("pandas")
@pytest.mark.parametrize(
    "kind", ["datetime64", "ISO dates", "ISO times", "day-first dates", "day-first times"]
)
def test_trends(race, kind):
    result, columns = collection()

    def with_pandas():
        times = pd.to_datetime(columns[kind], dayfirst=kind.startswith("day-first"))
        return pandas_table(result.labels, times.dt.to_period("M"))

    sides = {"docclust": lambda: result.trends(columns[kind]), "pandas": with_pandas}
    assert race(f"trends of a million, {kind}", sides, target=1)["count"].sum() == N_DOCUMENTS
