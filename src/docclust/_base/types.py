"""Type names used across the package."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]
Labels: TypeAlias = NDArray[np.int32]
Positions: TypeAlias = NDArray[np.int64]
# Any SciPy sparse format, or anything that NumPy reads as two-dimensional.
Matrix: TypeAlias = Any
Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
