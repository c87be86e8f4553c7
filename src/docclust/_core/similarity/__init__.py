"""Kernels for pairwise products and nearest neighbours."""
