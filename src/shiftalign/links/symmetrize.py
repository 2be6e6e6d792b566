"""Merge the links of the two directions.

Two algorithms go by the name grow-diag. Here `grow-diag*` is that of fast_align's atools, which
adds a link if either of its words is free. `grow-diag-strict*` is that of lilt/alignment-scripts
and of Chen et al. (2020), which needs both words free. Each depends on its order of visiting.
"""

import heapq
from collections.abc import Callable, Iterable, Set

from shiftalign.links.alignment import Cell

_NEIGHBOURS = [(di, dj) for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]
# This order breaks ties as lilt's published outputs do. Only diagonals can have both words free.
_DIAGONALS = [(-1, 1), (-1, -1), (1, -1), (1, 1)]

RULES = (
    "intersect",
    "union",
    "grow-diag",
    "grow-diag-final",
    "grow-diag-final-and",
    "grow-diag-strict",
    "grow-diag-strict-final",
)


class _Growth:
    """Accepted links, and the words that they cover."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self.cells = set(cells)
        self._sources = {i for i, _ in self.cells}
        self._targets = {j for _, j in self.cells}

    def add(self, cell: Cell) -> None:
        self.cells.add(cell)
        self._sources.add(cell[0])
        self._targets.add(cell[1])

    def either_free(self, cell: Cell) -> bool:
        return cell[0] not in self._sources or cell[1] not in self._targets

    def both_free(self, cell: Cell) -> bool:
        return cell[0] not in self._sources and cell[1] not in self._targets

    def touches(self, cell: Cell) -> bool:
        return any((cell[0] + di, cell[1] + dj) in self.cells for di, dj in _NEIGHBOURS)

    def add_each(self, candidates: Iterable[Cell], allowed: Callable[[Cell], bool]) -> None:
        for cell in candidates:
            if allowed(cell):
                self.add(cell)

    def sweep_candidates(self, union: Set[Cell]) -> None:
        self.add_each(sorted(union - self.cells), lambda c: self.either_free(c) and self.touches(c))

    def sweep_accepted(self, union: Set[Cell]) -> None:
        waiting = sorted(self.cells)
        while waiting:
            i, j = heapq.heappop(waiting)
            for di, dj in _DIAGONALS:
                cell = (i + di, j + dj)
                if cell in union and self.both_free(cell):
                    self.add(cell)
                    if di > 0:  # It lies ahead, so this same sweep reaches it.
                        heapq.heappush(waiting, cell)


def symmetrize(forward: Set[Cell], reverse: Set[Cell], rule: str) -> Set[Cell]:
    """Both inputs are source first. In `forward`, each target word chose a source word."""
    if rule == "intersect":
        return forward & reverse
    union = forward | reverse
    if rule == "union":
        return union
    growth = _Growth(forward & reverse)
    sweep = growth.sweep_accepted if "strict" in rule else growth.sweep_candidates
    before = -1
    while len(growth.cells) > before:
        before = len(growth.cells)
        sweep(union)
    if "final" in rule:
        allowed = growth.either_free if rule == "grow-diag-final" else growth.both_free
        growth.add_each([*sorted(forward), *sorted(reverse)], allowed)
    return growth.cells
