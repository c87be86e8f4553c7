"""Cython kernels. They trust their input: `docclust._base` validates it first."""
