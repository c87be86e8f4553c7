"""Kernels for agglomerative clustering and trees."""
