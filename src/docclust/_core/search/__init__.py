"""Kernels for ranking and for grouping search results."""
