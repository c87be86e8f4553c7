"""Assignment under limits on the clusters' sizes."""

import numpy as np

from docclust._base.types import Array, Floats, Labels


def assign_within(scores: Floats, min_size: int, max_size: int) -> Labels:
    """Give each row a high-scoring column, so that every column gets between min_size and max_size rows.

    The rows that lose the least by it are the ones that give way. The limits must be possible.
    """
    labels = _below_max(scores, max_size)
    sizes = np.bincount(labels, minlength=scores.shape[1])
    for cluster in np.flatnonzero(sizes < min_size):
        losses = scores[np.arange(len(labels)), labels] - scores[:, cluster]
        for doc in np.argsort(losses, kind="stable"):
            if sizes[labels[doc]] > min_size:
                sizes[labels[doc]] -= 1
                sizes[cluster] += 1
                labels[doc] = cluster
                if sizes[cluster] == min_size:
                    break
    return labels


def _below_max(scores: Floats, max_size: int) -> Labels:
    """The fullest cluster sheds its surplus to the others and closes, until none is over the limit."""
    labels = scores.argmax(axis=1).astype(np.int32)
    closed: Array = np.zeros(scores.shape[1], np.float32)
    while (sizes := np.bincount(labels)).max() > max_size:
        cluster = sizes.argmax()
        closed[cluster] = -np.inf
        docs = np.flatnonzero(labels == cluster)
        elsewhere = scores[docs] + closed
        losses = scores[docs, cluster] - elsewhere.max(axis=1)
        leaving = np.argsort(losses, kind="stable")[: len(docs) - max_size]
        labels[docs[leaving]] = elsewhere[leaving].argmax(axis=1)
    return labels
