"""The paper's decoder: each piece takes its best partner, and words link if any pieces do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.decoding.decoder import LinkProbabilities
from shiftalign.decoding.scores import Direction, PieceScores, Scores, softmax
from shiftalign.links.symmetrize import symmetrize


@dataclass
class ArgmaxDecoder:
    """Takes each direction's argmax links, and symmetrises them."""

    rule: str = "grow-diag-strict"
    """How to merge two directions, or 'forward' or 'reverse' to keep one."""
    threshold: float = 0.0

    def __call__(self, batch: Sequence[Scores]) -> list[LinkProbabilities]:
        merged = (self._merge(scores.pieces) for scores in batch)
        return [{cell: p for cell, p in found.items() if p > self.threshold} for found in merged]

    def _merge(self, grids: dict[Direction, PieceScores]) -> LinkProbabilities:
        found = {direction: choose(grid, direction) for direction, grid in grids.items()}
        for direction, links in found.items():
            if len(found) == 1 or direction == self.rule:
                return links
        forward, reverse = found["forward"], found["reverse"]
        cells = symmetrize(forward.keys(), reverse.keys(), self.rule)
        return {cell: (forward.get(cell, 0) + reverse.get(cell, 0)) / 2 for cell in cells}


def choose(grid: PieceScores, direction: Direction) -> LinkProbabilities:
    """A link's probability is the highest share that one of its pieces gave to its choice."""
    if direction == "reverse":
        return {(i, j): p for (j, i), p in choose(grid.transposed(), "forward").items()}
    (choosers,) = np.nonzero(np.isfinite(grid.values).any(0))
    chosen = grid.values.argmax(0)[choosers]
    shares = softmax(grid.values, 0)[chosen, choosers]
    sources = np.searchsorted(grid.source_starts, chosen, side="right") - 1
    targets = np.searchsorted(grid.target_starts, choosers, side="right") - 1
    found: LinkProbabilities = {}
    for i, j, share in zip(sources.tolist(), targets.tolist(), shares.tolist(), strict=True):
        found[i, j] = max(share, found.get((i, j), 0))
    return found
