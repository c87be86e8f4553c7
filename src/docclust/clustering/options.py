"""The options of `cluster` that later steps take over."""

from dataclasses import dataclass, replace
from typing import Any

from docclust._base.parameters import check_flag, check_int, check_number
from docclust.persistence import Field, State

RESOLUTION_RANGE = (0.001, 1000)
MAX_WORD_WEIGHT = 1000.0


@dataclass(frozen=True)
class Options:
    """As in `cluster`."""

    resolution: float = 1.0
    outliers: bool = True
    min_size: int = 1
    max_size: int | None = None
    word_weight: float | None = None

    @classmethod
    def checked(
        cls, resolution: Any, outliers: Any, min_size: Any, max_size: Any, word_weight: Any
    ) -> "Options":
        min_size = check_int("min_size", min_size, 1)
        return cls(
            check_number("resolution", resolution, *RESOLUTION_RANGE),
            check_flag("outliers", outliers),
            min_size,
            None if max_size is None else check_int("max_size", max_size, min_size),
            None if word_weight is None else check_number("word_weight", word_weight, 0, MAX_WORD_WEIGHT),
        )

    @property
    def limits_sizes(self) -> bool:
        return self.min_size > 1 or self.max_size is not None

    def without_limits(self) -> "Options":
        return replace(self, min_size=1, max_size=None)

    def cluster_range(self, n_documents: int) -> tuple[int, int]:
        """The fewest and the most clusters that can hold these documents."""
        return -(-n_documents // (self.max_size or n_documents)), n_documents // self.min_size

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, saved: Field) -> "Options":
        return cls.checked(*(saved[name].value for name in vars(cls())))
