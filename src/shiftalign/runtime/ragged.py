"""Rows of unequal length in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from shiftalign.runtime.ops import Array


@dataclass(frozen=True)
class Ragged:
    """Rows of unequal length, end to end."""

    values: Array
    starts: Array
    """One more than there are rows."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        return cls(
            np.fromiter(chain.from_iterable(rows), np.int32), np.cumsum([0, *map(len, rows)])
        )

    def sizes(self, rows: Array) -> Array:
        return self.starts[rows + 1] - self.starts[rows]

    @classmethod
    def of_sizes(cls, values: Array, sizes: Array) -> "Ragged":
        return cls(values, np.concatenate([[0], np.cumsum(sizes)], dtype=np.int64))

    def take(self, rows: Array) -> tuple[Array, Array]:
        """Those rows end to end, and their sizes."""
        sizes = self.sizes(rows)
        shifts = np.repeat(self.starts[rows] - np.cumsum(sizes) + sizes, sizes)
        return self.values.take(np.arange(len(shifts)) + shifts), sizes
