"""Kernels for naming and summarising clusters."""
