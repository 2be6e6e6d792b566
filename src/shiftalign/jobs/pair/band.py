"""The part of two documents' grid that is searched. It grows with their lengths, not their product.

A node (i, j) is the place after i source sentences and j target sentences.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shiftalign.runtime.ops import Array

OUTSIDE = -1
"""The number of a node that is not in the band. An array over nodes has a last item for it."""

_MOST_CELLS = 1_000_000  # Of a grid that is searched whole.
_POOLED = 4
_COARSE_MARGIN = 40


@dataclass(frozen=True)
class Band:
    """Row i has the columns from `low[i]` to before `high[i]`. Neither ever falls."""

    low: Array
    high: Array

    @classmethod
    def around(cls, anchors: Array, n: int, m: int, margin: int) -> "Band":
        """The nodes within `margin` of the line from (0, 0) through [anchors, 2] to (n, m)."""
        rows, columns = np.vstack([(-1, 0), anchors, (n + 1, m)]).T
        every = np.arange(n + 1)
        low = np.floor(np.interp(every - margin - 1, rows, columns)) - margin
        high = np.ceil(np.interp(every + margin + 1, rows, columns)) + margin + 1
        return cls(np.maximum(low, 0).astype(int), np.minimum(high, m + 1).astype(int))

    @cached_property
    def starts(self) -> Array:
        """The number of each row's first node, and last the number of nodes."""
        return np.concatenate([[0], np.cumsum(self.high - self.low)])

    @cached_property
    def nodes(self) -> tuple[Array, Array]:
        """The row and the column of each."""
        rows = np.repeat(np.arange(len(self.low)), self.high - self.low)
        return rows, np.arange(len(rows)) - self.starts[rows] + self.low[rows]

    def rows(self) -> Iterator[slice]:
        return map(slice, self.starts[:-1].tolist(), self.starts[1:].tolist())

    def number(self, rows: Array, columns: Array) -> Array:
        own = np.clip(rows, 0, len(self.low) - 1)
        is_inside = (rows == own) & (self.low[own] <= columns) & (columns < self.high[own])
        numbers = self.starts[own] + columns - self.low[own]
        return np.where(is_inside, numbers, OUTSIDE).astype(np.int32)

    def before(self, n_source: int, n_target: int) -> Array:
        """For each node, the one that lies so many sentences earlier."""
        rows, columns = self.nodes
        return self.number(rows - n_source, columns - n_target)

    def transposed(self) -> "Band":
        columns = np.arange(self.high[-1])
        return Band(*(np.searchsorted(edge, columns, "right") for edge in (self.high, self.low)))

    def reversed(self) -> "Band":
        """For both documents read backwards. Its nodes are these, last first."""
        return Band(self.high[-1] - self.high[::-1], self.high[-1] - self.low[::-1])


def find_anchors(source: Array, target: Array) -> Array:
    """[anchors, 2]: the sentences that match best and in order, from [sentences, width] vectors.

    Leaving a sentence out costs nothing, so a missing chapter is passed over. Long documents are
    first matched in groups of sentences, and then only near that path.
    """
    n, m = len(source), len(target)
    if n * m <= _MOST_CELLS:
        band = Band(np.zeros(n + 1, int), np.full(n + 1, m + 1))
    else:
        coarse = find_anchors(_pooled(source), _pooled(target))
        band = Band.around(coarse * _POOLED, n, m, _COARSE_MARGIN)
    source, target = unit(source), unit(target)
    best = np.zeros(m + 1)  # The most gained by each column, in the rows so far.
    totals = [best[band.low[0] : band.high[0]].copy()]
    for i in range(1, n + 1):
        low, high = band.low[i], band.high[i]
        first = max(low, 1)
        gains = np.maximum(target[first - 1 : high - 1] @ source[i - 1], 0) ** 3
        best[band.high[i - 1] : high] = best[band.high[i - 1] - 1]
        best[first:high] = np.maximum(best[first:high], best[first - 1 : high - 1] + gains)
        best[low:high] = np.maximum.accumulate(best[low:high])
        totals.append(best[low:high].copy())
    return _trace(totals, band)


def _trace(totals: list[Array], band: Band) -> Array:
    def total(i: int, j: int) -> float:
        """Past a row's end it stays as it was."""
        return totals[i][min(j, band.high[i] - 1) - band.low[i]] if j >= band.low[i] else -1.0

    anchors, i, j = [], len(totals) - 1, band.high[-1] - 1
    while i and j:
        if total(i, j) == total(i - 1, j):
            i -= 1
        elif total(i, j) == total(i, j - 1):
            j -= 1
        else:
            i, j = i - 1, j - 1
            anchors.append((i, j))
    return np.array(anchors[::-1], int).reshape(-1, 2)


def _pooled(vectors: Array) -> Array:
    return np.add.reduceat(vectors, np.arange(0, len(vectors), _POOLED))


def unit(vectors: Array) -> Array:
    return vectors / (np.sqrt(np.vecdot(vectors, vectors))[:, None] + 1e-9)
