"""Memory for the many arrays that are kept from one pass over a collection to the next."""

import numpy as np

from docclust._base.types import Array

# The allocator maps a request of this many bytes by itself, in huge pages, and returns it when it is freed.
_SLAB_BYTES = 1 << 25
_ALIGNMENT = 64


class Slabs:
    """An arena for one thread. A slab is freed with the last array in it.

    Separate arrays would fragment the heap, and the process would keep their memory after they were freed.
    The first arrays are separate all the same, since the heap's pages need not be faulted in again.
    """

    def __init__(self) -> None:
        self._free = np.empty(0, np.uint8)
        self._n_bytes = 0

    def copy(self, array: Array) -> Array:
        """A copy of a one-dimensional array."""
        self._n_bytes += array.nbytes
        if self._n_bytes <= _SLAB_BYTES:
            return array.copy()
        if array.nbytes > len(self._free):
            self._free = np.empty(max(array.nbytes, _SLAB_BYTES), np.uint8)
        copy = self._free[: array.nbytes].view(array.dtype)
        copy[:] = array
        self._free = self._free[array.nbytes + -array.nbytes % _ALIGNMENT :]
        return copy
