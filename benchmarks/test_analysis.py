"""`crosstab` and `trends` on a million rows, against the pandas that gives the same counts and shares."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import docclust

N_CLUSTERS = 100


@cache
def collection(corpora):
    """Return a result and its other columns. The texts do not matter here, so each is one term."""
    size = corpora.size(1_000_000)
    rng = np.random.default_rng(0)
    terms = rng.integers(N_CLUSTERS, size=size, dtype=np.int32)
    indptr = np.arange(size + 1, dtype=np.int32)
    counts = scipy.sparse.csr_array((np.ones(size, np.float32), terms, indptr))
    times = pd.Series(np.datetime64("2023-01-01") + rng.integers(730 * 86_400, size=size).astype("m8[s]"))
    products = pd.Series([f"product {number}" for number in range(40)]).sample(
        size, replace=True, random_state=0, ignore_index=True
    )
    columns = {
        "a series of text": products,
        "a list of text": products.tolist(),
        "integers": pd.Series(rng.integers(1, 6, size)),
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


def nonzero_counts(table):
    """Return a table's counts in a form that does not depend on its order or on its empty cells."""
    return sorted(count for count in table["count"].tolist() if count)


@pytest.mark.parametrize("kind", ["a series of text", "a list of text", "integers"])
def test_crosstab(race, corpora, kind):
    result, columns = collection(corpora)
    sides = {
        "docclust": lambda: result.crosstab(columns[kind]),
        "pandas": lambda: pandas_table(result.labels, columns[kind]),
    }
    ours, theirs = race(f"crosstab of a million, {kind}", sides, target=1).values()
    assert nonzero_counts(ours.result) == nonzero_counts(theirs.result)


@pytest.mark.parametrize(
    "kind",
    [
        "datetime64",
        "ISO dates",
        "ISO times",
        "day-first dates",
        pytest.param("day-first times", marks=pytest.mark.slow),
    ],
)
def test_trends(race, corpora, kind):
    result, columns = collection(corpora)

    def with_pandas():
        times = pd.to_datetime(columns[kind], dayfirst=kind.startswith("day-first"))
        return pandas_table(result.labels, times.dt.to_period("M"))

    sides = {"docclust": lambda: result.trends(columns[kind]), "pandas": with_pandas}
    ours, theirs = race(f"trends of a million, {kind}", sides, target=1).values()
    assert nonzero_counts(ours.result) == nonzero_counts(theirs.result)
