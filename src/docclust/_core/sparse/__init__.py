"""The CSR matrix that kernels read, and its products with cluster centres."""
