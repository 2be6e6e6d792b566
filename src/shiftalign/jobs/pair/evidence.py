"""How well the pieces of a bead's one side are explained by those of its other side.

A piece x scores log(λ + (1 - λ) m / b). Here m sums exp(β cos(x, y)) over the other side's pieces
y, and b is what a sentence from anywhere in that document would give. So a common word counts for
little, and a word that is not translated costs log λ at most. The sums for each pair of sentences
are computed once, and serve every bead that holds the two.
"""

import numpy as np

from shiftalign.jobs.pair.band import Band
from shiftalign.jobs.pair.search import LONGEST_RUN, SHAPES
from shiftalign.jobs.pair.vectors import DocumentVectors
from shiftalign.runtime.ops import Array

_SHARPNESS = 20.0  # β
_UNEXPLAINED = 0.1  # λ
_USUAL_PIECES = 25  # A side of n pieces counts as √(25 n): more text is not always more chance.
_USUAL_BACKGROUND, _N_IMAGINED = 100.0, 300  # For a document too short to tell b.
_N_ROWS, _N_COLUMNS = 12, 16  # Sentences that are compared at once.
_RUNS = np.arange(1, LONGEST_RUN + 1)


def bead_evidence(
    source: DocumentVectors, target: DocumentVectors, band: Band
) -> tuple[Array, Array]:
    """Both [nodes, shapes]: the sum over all the bead's sentences, and over those that score below
    0. The first is -inf for a bead that leaves the band."""
    rows, columns = band.nodes
    turned = band.transposed()
    same_nodes = turned.number(columns, rows)
    forward, reverse = _explained(source, target, band), _explained(target, source, turned)

    def summed(forward: Array, reverse: Array) -> Array:
        return (
            _by_bead(forward, band, SHAPES) + _by_bead(reverse, turned, SHAPES[:, ::-1])[same_nodes]
        )

    return summed(forward, reverse), summed(np.minimum(forward, 0), np.minimum(reverse, 0))


def _explained(own: DocumentVectors, other: DocumentVectors, band: Band) -> Array:
    """[nodes + 1, runs]: the sentence that ends at a node, by each run that ends there."""
    scores = np.full((band.starts[-1] + 1, LONGEST_RUN), -np.inf, np.float32)
    for first in range(0, len(own), _N_ROWS):
        last = min(first + _N_ROWS, len(own))
        low, high = max(band.low[first + 1] - LONGEST_RUN, 0), band.high[last] - 1
        totals = _running_totals(own.pieces(first, last), other, low, high)
        for i in range(first + 1, last + 1):
            pieces = totals[slice(*(own.starts[i - 1 : i + 1] - own.starts[first]))]
            ends = np.arange(band.low[i], band.high[i])[:, None]  # [columns, 1]
            starts = np.maximum(ends - _RUNS, 0)  # [columns, runs]
            sizes = np.sqrt(
                _USUAL_PIECES * np.maximum(other.starts[ends] - other.starts[starts], 1)
            )
            ratios = (pieces[:, ends - low] - pieces[:, starts - low]) / sizes
            sums = np.log(_UNEXPLAINED + (1 - _UNEXPLAINED) * ratios).sum(0)
            scores[band.starts[i] : band.starts[i + 1]] = np.where(ends >= _RUNS, sums, -np.inf)
    return scores


def _running_totals(pieces: Array, other: DocumentVectors, low: int, high: int) -> Array:
    """[pieces, high - low + 1]: m / b over the other's sentences from `low` to each place."""
    pieces = pieces * np.float32(_SHARPNESS)
    sampled = np.exp(pieces @ other.sample.T).sum(1)
    background = (sampled + _USUAL_BACKGROUND * _N_IMAGINED) / (len(other.sample) + _N_IMAGINED)
    sums = [np.zeros((len(pieces), 1), np.float32)]
    for start in range(low, high, _N_COLUMNS):
        end = min(start + _N_COLUMNS, high)
        likeness = np.exp(pieces @ other.pieces(start, end).T)
        sums.append(
            np.add.reduceat(likeness, other.starts[start:end] - other.starts[start], axis=1)
        )
    return np.cumsum(np.hstack(sums), axis=1, dtype=float) / background[:, None]


def _by_bead(scores: Array, band: Band, shapes: Array) -> Array:
    """[nodes, shapes], from `_explained`."""
    beads = np.empty((band.starts[-1], len(shapes)), np.float32)
    total = np.zeros((band.starts[-1], LONGEST_RUN), np.float32)
    for n_own in range(1, LONGEST_RUN + 1):
        total += scores[band.before(n_own - 1, 0)]
        own = shapes[:, 0] == n_own
        beads[:, own] = total[:, shapes[own, 1] - 1]
    return beads
