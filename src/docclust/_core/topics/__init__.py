"""Kernels for topic models."""
