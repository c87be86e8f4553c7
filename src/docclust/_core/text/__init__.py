"""Kernels for cleaning, tokenizing, counting and weighting."""
