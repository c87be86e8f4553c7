import subprocess
import sys
from collections import Counter

import dask
import dask.array
import dask.bag
import dask.dataframe
import numpy as np
import pandas as pd
import pytest

import docclust
from docclust.distributed import cluster
from tests.data import D, planted_texts, same_partition

TEXTS, THEMES = planted_texts(n_documents=900, n_themes=4, n_terms=400)


def bag_of(*partitions):
    return dask.bag.from_delayed([dask.delayed(part, traverse=False) for part in partitions])


@pytest.fixture(params=["whole", "sampled"])
def route(request, monkeypatch):
    """Run once as a small collection does, and once as one that is larger than its sample."""
    if request.param == "sampled":
        monkeypatch.setattr("docclust.clustering.reservoir.SAMPLE_BYTES", 0)
        monkeypatch.setattr("docclust.kmeans.sampling._MIN_DOCUMENTS", 200)
    return request.param


@pytest.mark.parametrize("n_partitions", [1, 3, 20])
def test_labels_sizes_and_names_agree(route, n_partitions):
    texts, themes = np.array(TEXTS)[np.argsort(THEMES)][50:].tolist(), np.sort(THEMES)[50:]
    result = cluster(dask.bag.from_sequence(texts, npartitions=n_partitions), 4)
    assert isinstance(result.labels, dask.array.Array)
    labels = result.labels.compute()
    assert labels.dtype == np.int32
    assert same_partition(labels, themes)
    assert [c.size for c in result] == np.bincount(labels).tolist() == [225, 225, 225, 175]
    assert np.array_equal(result.predict(texts), labels)
    similarities = result._whole.assign(texts)[1]
    for found in result:
        assert (labels[found.central] == found.id).all()
        assert texts[found.medoid].startswith(found.title[:30])
        assert found.cohesion == pytest.approx(similarities[labels == found.id].mean(), abs=1e-5)
        assert result.predict([found.name]).tolist() == [found.id]
        assert found.name in repr(result)


@pytest.mark.parametrize("k", [None, 4, 40])
def test_a_collection_that_fits_in_the_sample_gets_the_local_result(k):
    texts = ["zebra once", *TEXTS, None, "n/a", "zebra"]
    ours = cluster(dask.bag.from_sequence(texts, 100), k, random_state=3)
    local = docclust.cluster(texts, k, random_state=3)
    assert np.array_equal(ours.labels.compute(), local.labels)
    assert repr(ours) == repr(local)


def test_many_clusters_are_printed_under_themes_and_all_documents_count(route):
    result = cluster(dask.bag.from_sequence([*TEXTS, *["", "n/a", "n/a"] * 30], 100), 35)
    assert repr(result).startswith("990 documents in 35 clusters, under 12 themes")
    assert "Label -1: 60 non-answers, 30 blank documents" in repr(result)
    sizes = [one.size for one in result]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(result.labels.compute() + 1)[1:].tolist()


def test_a_series_with_missing_texts(route):
    series = dask.dataframe.from_pandas(pd.Series([None, *TEXTS, "", "unheard"]), npartitions=3)
    result = cluster(series, 4)
    labels = result.labels.compute()
    assert result.labels.chunks == ((301, 301, 301),)
    assert labels[[0, -2, -1]].tolist() == [-1, -1, -1]
    assert same_partition(labels[1:-2], THEMES)
    assert np.array_equal(result.predict(series).compute(), labels)
    assert repr(result).startswith("903 documents in 4 clusters")


@pytest.mark.parametrize(("bounds", "reread"), [(range(0, 901, 100), []), ([0, 2, 4, 6, 8, 10, 900], [5])])
def test_only_an_outsized_partition_is_read_again_for_the_sample(route, bounds, reread):
    reads = Counter()

    def read(at):
        reads[at] += 1
        return TEXTS[bounds[at] : bounds[at + 1]]

    result = cluster(dask.bag.from_delayed([dask.delayed(read)(at) for at in range(len(bounds) - 1)]), 4)
    assert same_partition(result.labels.compute(), THEMES)
    assert all(count == (1 if route == "whole" else 2 + (at in reread)) for at, count in reads.items())
    assert all(TEXTS[found.medoid].startswith(found.title[:30]) for found in result)


def test_empty_partitions(route):
    result = cluster(bag_of([], D[:2], [None], [], [], D[2:], [], []), 2)
    assert result.labels.compute().tolist() in ([0, 0, -1, 1, 1], [1, 1, -1, 0, 0])


def test_cleaning_and_stop_words_reach_every_partition():
    texts = dask.bag.from_sequence([f"{text} acme\nSent from my portable telephone" for text in TEXTS], 100)
    cleaned, raw = cluster(texts, 4).model, cluster(texts, 4, clean=False, stop_words=["acme"]).model
    assert cleaned.removed.line_counts[0] == 900
    assert "telephone" not in cleaned._featurizer.terms.tolist()
    assert {"telephone", "acme"} & set(raw._featurizer.terms.tolist()) == {"telephone"}


@pytest.mark.parametrize(
    ("texts", "sizes"), [(["cat"] * 4 + ["bond"] * 3, [4, 3]), (["cat", "bond", "goal"], [])]
)
def test_too_few_distinct_documents(route, texts, sizes):
    with pytest.warns(UserWarning, match=f"Found {len(sizes)} distinct"):
        result = cluster(dask.bag.from_sequence(texts, 2), 3)
    assert [c.size for c in result] == sizes == np.bincount(result.labels.compute() + 1)[1:].tolist()
    assert repr(result).startswith(f"{len(texts)} documents")


@pytest.mark.parametrize("k", [1, 300])
def test_one_cluster_and_many(route, k):
    result = cluster(dask.bag.from_sequence(TEXTS, 300), k)
    assert len(result) == len(np.unique(result.labels.compute())) == k


@pytest.mark.parametrize(
    ("texts", "k", "error", "message"),
    [
        (D, 2, TypeError, "Dask bag or series"),
        (bag_of(D), 0, ValueError, "n_clusters must be"),
        (bag_of(D), 65_536, ValueError, "between 1 and 65535"),
        (bag_of(D), 5, ValueError, "exceeds the 4"),
        (bag_of([], []), 2, ValueError, "no documents"),
        (bag_of(["the"], ["of"]), 2, ValueError, "only stop words"),
        (bag_of(D, ["cat", 7]), 2, TypeError, "Row 1 of a partition"),
    ],
)
def test_bad_input(texts, k, error, message):
    with pytest.raises(error, match=message):
        cluster(texts, k)


def test_the_saved_model_predicts_the_labels(route, tmp_path):
    result = cluster(dask.bag.from_sequence(TEXTS, 300), 4)
    result.save(tmp_path / "model")
    loaded = docclust.load(tmp_path / "model")
    assert np.array_equal(loaded.predict(TEXTS), result.labels.compute())
    assert [(c.name, c.size) for c in loaded] == [(c.name, c.size) for c in result]


@pytest.mark.parametrize("lazily", [iter, lambda part: (text for text in part)])
def test_partitions_that_are_iterators_lose_nothing(route, lazily):
    # The first partition is so large that it is read again for the sample.
    bag = bag_of(TEXTS[:700], *(TEXTS[at : at + 25] for at in range(700, 900, 25)))
    result = cluster(bag.map_partitions(lazily), 4)
    expected = cluster(bag, 4).labels.compute()
    assert np.array_equal(result.labels.compute(), expected)
    assert np.array_equal(result.predict(bag.map_partitions(lazily)).compute(), expected)


@pytest.mark.parametrize("first", [0, 400])
def test_labels_fit_a_frame_that_is_read_from_parquet(tmp_path, first):
    whole = pd.DataFrame({"text": TEXTS, "theme": THEMES, **{name: range(900) for name in "abcdef"}})
    dask.dataframe.from_pandas(whole, npartitions=9).to_parquet(tmp_path)
    frame = dask.dataframe.read_parquet(tmp_path)
    if first:
        frame = frame[frame["a"] >= first]
    result = cluster(frame["text"], 4)
    labelled = frame.assign(label=result.labels, predicted=result.predict(frame["text"]))
    computed = labelled.compute()
    assert len(computed) == 900 - first
    assert same_partition(computed["label"], computed["theme"])
    assert computed["predicted"].equals(computed["label"])


def test_importing_loads_no_dask():
    code = "import sys, docclust; docclust.distributed.cluster; assert 'dask' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
