"""Kernels for k-means and the multinomial mixture."""
