"""What every layer shares: validation, threads, the matrix form, cluster sums, the estimator base."""
