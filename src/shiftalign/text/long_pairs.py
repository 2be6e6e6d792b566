"""Cut a pair that is longer than a model takes into overlapping spans along its diagonal."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil

SPAN_PIECES = 256
"""Models align this many better than the 512 that they can take."""


@dataclass(frozen=True)
class Span:
    """Some of a pair's words, aligned as if they were a pair of their own."""

    source: Sequence[int]
    target: Sequence[int]
    number: int = 0
    n_spans: int = 1
    source_places: Sequence[float] = ()
    """How far through the whole sentence each of the span's words lies, from 0 to 1."""
    target_places: Sequence[float] = ()

    @property
    def sides(self) -> tuple[Sequence[int], Sequence[int]]:
        return self.source, self.target

    def owns(self, i: int, j: int) -> bool:
        """Whether this span is the one with the best view of the link between its words i and j."""
        if self.n_spans == 1:
            return True
        middle = (self.source_places[i] + self.target_places[j]) / 2
        return int(middle * self.n_spans) == self.number


def split_into_spans(
    source_sizes: Sequence[int], target_sizes: Sequence[int], capacity: int
) -> list[Span]:
    """Spans of at most `capacity` pieces a side, given each word's number of pieces.

    Words of no pieces are in no span. Each span answers for about a third of what it sees, so
    a link can lie some way off the diagonal. No word may have more than `capacity // 3` pieces,
    unless the whole pair fits.
    """
    longest = max(sum(source_sizes), sum(target_sizes))
    if longest <= capacity:
        source, target = ([k for k, n in enumerate(s) if n] for s in (source_sizes, target_sizes))
        return [Span(source, target)]
    n_spans = ceil(3 * longest / capacity)
    spans = []
    for number in range(n_spans):
        centre = (number + 0.5) / n_spans
        source, source_places = _around(source_sizes, centre, capacity)
        target, target_places = _around(target_sizes, centre, capacity)
        spans.append(Span(source, target, number, n_spans, source_places, target_places))
    return spans


def _around(sizes: Sequence[int], centre: float, capacity: int) -> tuple[list[int], list[float]]:
    edges = [0, *accumulate(sizes)]
    total = edges[-1]
    start = max(0, min(round(centre * total - capacity / 2), total - capacity))
    first, last = bisect_left(edges, start), bisect_right(edges, start + capacity) - 1
    words = [k for k in range(first, last) if sizes[k]]
    return words, [(edges[k] + edges[k + 1]) / (2 * total) for k in words]
