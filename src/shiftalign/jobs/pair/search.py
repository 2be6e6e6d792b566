"""Weigh every way to cut two documents into beads, and choose one.

A bead is a run of source sentences with a run of target sentences. A sentence with no partner is a
gap. It costs more to open a run of gaps than to go on with one, as whole passages go missing.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shiftalign.jobs.pair.band import Band
from shiftalign.runtime.ops import Array

LONGEST_RUN = 6
SHAPES = np.array(
    [(a, b) for a in range(1, LONGEST_RUN + 1) for b in range(1, LONGEST_RUN + 1) if a + b <= 8]
)
"""[shapes, 2]: how many source and target sentences a bead has."""
# The expected F1 is highest if each step pays half of it. A gap adds to precision alone.
_PRICE, _GAP_WORTH = 0.47, 0.5


@dataclass(frozen=True)
class Lattice:
    """The score of every step through a band. A path's score is the sum of its steps'."""

    band: Band
    beads: Array
    """[nodes, shapes], for the bead that ends at each node."""
    source_gaps: Array
    """[source sentences]"""
    target_gaps: Array
    opening: float = 0.0
    """Once for each run of gaps."""

    def reversed(self) -> "Lattice":
        band = self.band.reversed()
        backwards = np.vstack([self.beads[::-1], np.full(len(SHAPES), -np.inf, np.float32)])
        beads = np.take_along_axis(backwards, _starts(band), axis=0)
        return Lattice(band, beads, self.source_gaps[::-1], self.target_gaps[::-1], self.opening)


class Step(NamedTuple):
    """A bead or a gap on the chosen path."""

    source: range
    target: range
    probability: float


def in_beads(band: Band, source: Array, target: Array) -> list[Array]:
    """For each side, [nodes, shapes]: the sum of its sentences' values."""
    sums = []
    for values, ends, runs in zip((source, target), band.nodes, SHAPES.T, strict=True):
        totals, places = np.cumsum([0, *values]), np.arange(len(values) + 1)[:, None]
        by_end = totals[places] - totals[np.maximum(places - runs, 0)]
        sums.append(by_end.astype(np.float32)[ends])
    return sums


def total_score(lattice: Lattice) -> float:
    """The log of the summed exponentials of all paths' scores."""
    return float(_sweep(lattice, np.logaddexp)[-2])


def posteriors(lattice: Lattice) -> Lattice:
    """The same lattice, with each step's probability in place of its score."""
    band = lattice.band
    forward = _sweep(lattice, np.logaddexp)
    backward = _sweep(lattice.reversed(), np.logaddexp)[-2::-1]
    total = forward[-2]
    beads = np.empty_like(lattice.beads)
    paired = [np.zeros(len(lattice.source_gaps) + 1), np.zeros(len(lattice.target_gaps) + 1)]
    for k, shape in enumerate(SHAPES):
        beads[:, k] = np.exp(forward[band.before(*shape)] + lattice.beads[:, k] + backward - total)
        for ends, length, shares in zip(band.nodes, shape, paired, strict=True):
            by_end = np.bincount(ends, beads[:, k])
            shares += np.convolve(by_end, np.ones(length))[length - 1 :]
    source_gaps, target_gaps = (np.clip(1 - shares[1:], 0, 1) for shares in paired)
    return Lattice(band, np.minimum(beads, 1), source_gaps, target_gaps)


def best_path(probable: Lattice) -> list[Step]:
    """From `posteriors`: the path with the highest F1 to be expected."""
    band = probable.band
    chances = probable.beads, probable.source_gaps, probable.target_gaps
    source_gaps, target_gaps = (_GAP_WORTH * own - _PRICE for own in chances[1:])
    gains = Lattice(band, probable.beads - _PRICE, source_gaps, target_gaps)
    best, starts = _sweep(gains, np.maximum), _starts(band)
    above, left = band.before(1, 0), band.before(0, 1)
    path, node = [], len(starts) - 1
    while node:
        i, j = (int(ends[node]) for ends in band.nodes)
        earlier = [*starts[node], above[node], left[node]]
        own = [*chances[0][node], chances[1][i - 1], chances[2][j - 1]]
        gained = [*gains.beads[node], source_gaps[i - 1], target_gaps[j - 1]]
        k = int(np.argmax(best[earlier] + gained))
        n_source, n_target = [*SHAPES.tolist(), (1, 0), (0, 1)][k]
        path.append(Step(range(i - n_source, i), range(j - n_target, j), float(own[k])))
        node = earlier[k]
    return path[::-1]


def _sweep(lattice: Lattice, combine: np.ufunc) -> Array:
    """[nodes + 1]: the combined scores of all paths from the start to each node."""
    band = lattice.band
    starts, above = _starts(band), band.before(1, 0)
    reached = np.full(len(starts) + 1, -np.inf)
    in_gap = reached.copy()  # As `reached`, with the opening of a run of gaps paid for.
    passed = np.concatenate([[0], np.cumsum(lattice.target_gaps, dtype=float)])
    for i, row in enumerate(band.rows()):
        by_bead = combine.reduce(reached[starts[row]] + lattice.beads[row], axis=1)
        if i == 0:
            by_bead[0] = 0
        by_gap = in_gap[above[row]] + lattice.source_gaps[i - 1]
        along = passed[band.low[i] : band.high[i]]
        in_gap[row] = along + combine.accumulate(combine(by_bead + lattice.opening, by_gap) - along)
        by_gap[1:] = combine(by_gap[1:], in_gap[row][:-1] + np.diff(along))
        reached[row] = combine(by_bead, by_gap)
    return reached


def _starts(band: Band) -> Array:
    """[nodes, shapes]: where the bead that ends at each node starts."""
    return np.stack([band.before(*shape) for shape in SHAPES], axis=1)
