"""Samples and labels an input a batch at a time, by the steps that the Dask job takes. Needs pyarrow."""

from argparse import Namespace
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from docclust._base.progress import reporting
from docclust._base.threads import default_threads
from docclust._base.types import Floats, Labels, Positions
from docclust.cli.console import shows_progress, standard_output
from docclust.cli.inputs import Input
from docclust.cli.outputs import CLUSTER_FIELDS, cluster_arrays
from docclust.clustering import Clustering
from docclust.clustering.reservoir import Extent, Reservoir, Sample
from docclust.clustering.totals import Totals, assign_batch, has_encoder
from docclust.io import content
from docclust.io.arrays import from_numpy, string_buffers
from docclust.io.columns import batch_texts
from docclust.io.pipeline import MAX_STAGE_THREADS, map_ahead
from docclust.io.source import NewColumns, grouped, positioned


def draw_sample(table: Input, n_clusters: int | None, seed: int) -> tuple[Sample, Extent]:
    reservoir = Reservoir(n_clusters, [seed, 0])

    def fetch(batch: pa.RecordBatch, texts: pa.Array, docs: Positions) -> tuple[list[str], list[str]]:
        titles = _take(batch_texts(batch, [table.title_column]), docs) if table.title_column else []
        return _take(texts, docs), titles

    with reporting(shows_progress()) as report:
        for batch in table.source.batches:
            texts = batch_texts(batch, table.text_columns)
            reservoir.add(np.diff(string_buffers(texts)[1]), partial(fetch, batch, texts))
            report("Sampling", reservoir.extent.n_documents, len(table.source))
    return reservoir.draw(reservoir.extent), reservoir.extent


class Labelled(NamedTuple):
    """A run of batches, and the text, label and similarity of each of their rows."""

    batches: list[pa.RecordBatch]
    texts: pa.Array
    labels: Labels
    similarities: Floats


def label_rows(table: Input, model: Clustering, args: Namespace) -> Iterator[Labelled]:
    """Label several runs of batches at once, since whole runs keep threads busier than the steps of one."""
    n_threads = args.threads or default_threads()
    # An encoder has threads of its own, and is slow enough to need Ctrl-C, which only the main thread hears.
    n_runs = 1 if has_encoder(model) else min(n_threads, MAX_STAGE_THREADS)

    def label(batches: list[pa.RecordBatch]) -> Labelled:
        parts = [batch_texts(batch, table.text_columns) for batch in batches]
        texts = pa.concat_arrays(parts) if len(parts) > 1 else parts[0]
        return Labelled(batches, texts, *assign_batch(model, texts, n_threads // n_runs))

    # The blocks of a delimited file have about the full size, and so make a run each.
    runs, n_done = grouped(table.source.batches, content.BLOCK_BYTES // 2), 0
    prints_rows = args.output == "-" and standard_output().isatty()
    with reporting(shows_progress() and not prints_rows) as report:
        for labelled in map_ahead(label, runs, n_runs):
            n_done += len(labelled.labels)
            report("Labelling", n_done, len(table.source))
            yield labelled


def as_columns(runs: Iterator[Labelled], model: Clustering) -> NewColumns:
    """Return the columns to write, which are labelled as they are asked for."""

    def rows() -> Iterator[tuple[pa.RecordBatch, list[pa.Array]]]:
        for run in runs:
            arrays = cluster_arrays(model, run.labels, run.similarities)
            for start, batch in positioned(run.batches):
                yield batch, [array.slice(start, len(batch)) for array in arrays]

    return NewColumns(CLUSTER_FIELDS, rows())


class Census:
    """Counts the runs that pass through `runs`. With `keeps_labels`, it also keeps each row's label."""

    def __init__(self, runs: Iterator[Labelled], model: Clustering, keeps_labels: bool) -> None:
        self._model, self._keeps_labels = model, keeps_labels
        self._totals: list[Totals] = []
        self._labels = [np.zeros(0, np.int32)]
        self.runs = map(self._count, runs)

    def finish(self) -> tuple[Totals, Labels]:
        """Count the runs that nobody has asked for, and return the totals and the labels that were kept."""
        for _ in self.runs:
            pass
        return self._totals[0], np.concatenate(self._labels)

    def _count(self, run: Labelled) -> Labelled:
        own = Totals.of(self._model, run.labels, run.similarities, partial(_take, run.texts))
        self._totals = [Totals.total([*self._totals, own])]
        if self._keeps_labels:
            self._labels.append(run.labels)
        return run


def _take(texts: pa.Array, docs: Positions) -> list[str]:
    return (texts if len(docs) == len(texts) else texts.take(from_numpy(docs))).to_pylist()
