"""On a real cluster of two worker processes."""

import os
import signal

import dask.bag
import numpy as np
import pytest
from distributed import Client, LocalCluster, futures_of, wait

from docclust.distributed import cluster, job
from tests.data import planted_texts

# Noisy, and with more clusters than themes, so that any change in the sums would show in the labels.
TEXTS = dask.bag.from_sequence(planted_texts(n_documents=3000, n_terms=900, noise=0.6)[0], npartitions=10)


@pytest.fixture
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "scheduler_kwargs": {"dashboard": False},
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as workers,
        Client(workers) as client,
    ):
        yield client


def test_a_worker_killed_in_mid_fit_changes_nothing(client, monkeypatch):
    monkeypatch.setattr("docclust.clustering.reservoir.SAMPLE_BYTES", 0)
    client.run(exec, "import docclust.clustering.reservoir as module; module.SAMPLE_BYTES = 0")
    with dask.config.set(scheduler="synchronous"):
        expected = cluster(TEXTS, 7)
        expected_labels = expected.labels.compute()
    label, pids = job._label, client.run(os.getpid)

    def label_after_a_loss(partitions, fitted):
        wait(fitted)
        holders = client.who_has(futures_of(fitted))
        os.kill(pids[next(iter(holders.values()))[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
        return label(partitions, fitted)

    monkeypatch.setattr(job, "_label", label_after_a_loss)
    result = cluster(TEXTS, 7)
    assert np.array_equal(result.labels.compute(), expected_labels)
    assert result.clusters == expected.clusters
    assert len(futures_of(result.labels)) == TEXTS.npartitions
    assert np.array_equal(result.predict(TEXTS).compute(), expected_labels)
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != set(pids.values())
