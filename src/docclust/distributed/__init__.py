"""The same job on Dask, which is imported on first use."""

from docclust.distributed.job import cluster
from docclust.distributed.result import DistributedClustering

__all__ = ["DistributedClustering", "cluster"]
