"""The few cells of a grid that may be links, and what the head sees of them.

Nothing here names a word or a language. Stored heads were fitted to exactly these numbers.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Alignment, likeness_of
from shiftalign.methods.counts.blocks import Block, Found
from shiftalign.methods.counts.grid import Counts, Grid, link_rate
from shiftalign.methods.counts.hmm import clear, padded
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.kernels import subroutine
from shiftalign.runtime.lanes import LANES, lanes_above, load, lowest_bit, maximum
from shiftalign.runtime.ops import Array

N_CELL_FEATURES, N_WORD_FEATURES, N_NEIGHBOURS = 31, 16, 8
CELL_COUNTS, WORD_COUNTS = slice(14, 20), slice(1, 4)
"""The features that grow with the size of the corpus."""

_LEAST_POSTERIOR = 0.01
_LIKELY = 0.1  # A product of posteriors. Words next to such a link may belong to it.
_TAKEN = 0.8  # A word whose products sum to more has a link of its own.
_MOST_A_WORD = int(1 / _LEAST_POSTERIOR + 4 / _LIKELY) + 1
_ABSENT, _CHOSEN = -1, -2


class Opinion(NamedTuple):
    """Another model's links for a block, weak ones too. There are none unless it is fused."""

    links: Found
    likeness: Array
    """[links]: as in `Scores`."""
    scores: Array
    """[pairs]"""

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "Opinion":
        links = np.array([link for each in alignments for link in each.links]).reshape(-1, 3)
        starts = np.cumsum([0, *(len(each.links) for each in alignments)])
        found = Found(links[:, :2].astype(np.int32), links[:, 2].astype(np.float32), starts)
        likeness = np.array([k for each in alignments for k in likeness_of(each)], np.float32)
        return cls(found, likeness, np.array([each.score for each in alignments], float))

    def swapped(self) -> "Opinion":
        """Its links are then no longer sorted, which nothing needs."""
        return self._replace(links=self.links._replace(cells=self.links.cells[:, ::-1].copy()))

    @classmethod
    def none(cls, n_pairs: int) -> "Opinion":
        return cls(Found.room_for(0, n_pairs), np.zeros(0, np.float32), np.zeros(n_pairs))


class Candidates(NamedTuple):
    """Room for one pair's. Words lie in one list: a gap, the source, a gap, the target, a gap."""

    cells: Array
    """[candidates, side]: places in that list."""
    neighbours: Array
    """[candidates, N_NEIGHBOURS]: the candidate in each adjacent cell, or -1."""
    cell_features: Array
    """[candidates, N_CELL_FEATURES]"""
    word_features: Array
    """[words, N_WORD_FEATURES]. All are zero for a gap."""
    word_keys: Array
    """[words]"""
    places: Array
    """The grid, flat and with a border: each cell's candidate."""
    sums: Array
    """[3, words]: of each word's own posteriors, of the other side's, and of their products."""

    @classmethod
    def room_for(cls, block: Block, opinion: Opinion) -> "Candidates":
        sizes = block.sizes
        n_words = int(sizes.sum(axis=1).max()) + 3
        n_cells = int(most_candidates(block, opinion).max())
        return cls(
            cells=np.empty((n_cells, 2), np.int32),
            neighbours=np.empty((n_cells, N_NEIGHBOURS), np.int32),
            cell_features=np.empty((n_cells, N_CELL_FEATURES), np.float32),
            word_features=np.empty((n_words, N_WORD_FEATURES), np.float32),
            word_keys=np.empty(n_words, np.int32),
            places=np.empty((sizes + 2).prod(axis=1).max(), np.int32),
            sums=np.empty((3, n_words), np.float32),
        )


def most_candidates(block: Block, opinion: Opinion) -> Array:
    """[pairs]"""
    sizes, n_given = block.sizes, np.diff(opinion.links.starts)
    return np.minimum(sizes.prod(axis=1), _MOST_A_WORD * sizes.sum(axis=1) + n_given)


@subroutine
def choose(
    out: Candidates, grid: Grid, n: int, m: int, opinion: Opinion, pair: int, is_wide: bool
) -> int:
    """Gives how many there are. They are sorted by source word, and then by target word.

    With `is_wide`, even a word that has a link of its own may join its neighbour's.
    """
    width, row, places, sums, cells = padded(m), m + 2, out.places, out.sums, out.cells
    own, other, n_likely = grid.posteriors[0], grid.posteriors[1], 0
    for k in range((n + 2) * row):
        places[k] = _ABSENT
    for k in range(3):
        clear(sums[k], n + m + 3)
    for i in range(n):
        for start in range(i * width, (i + 1) * width, LANES):
            lanes = lanes_above(maximum(load(own, start), load(other, start)), _LEAST_POSTERIOR)
            while lanes:
                cell, lanes = start + lowest_bit(lanes), lanes & lanes - 1
                j, both = cell - i * width, own[cell] * other[cell]
                places[(i + 1) * row + j + 1] = _CHOSEN
                for side, word in enumerate((1 + i, 2 + n + j)):
                    sums[side, word] += own[cell]
                    sums[1 - side, word] += other[cell]
                    sums[2, word] += both
                cells[n_likely, 0], cells[n_likely, 1] = i, j
                n_likely += both > _LIKELY
    for k in range(n_likely):
        i, j = cells[k, 0], cells[k, 1]
        for step in -1, 1:
            if 0 <= i + step < n and (is_wide or sums[2, 1 + i + step] < _TAKEN):
                places[(i + 1 + step) * row + j + 1] = _CHOSEN
            if 0 <= j + step < m and (is_wide or sums[2, 2 + n + j + step] < _TAKEN):
                places[(i + 1) * row + j + 1 + step] = _CHOSEN
    for k in range(opinion.links.starts[pair], opinion.links.starts[pair + 1]):
        places[(opinion.links.cells[k, 0] + 1) * row + opinion.links.cells[k, 1] + 1] = _CHOSEN

    n_chosen = 0
    for i in range(n):
        own_places = places[(i + 1) * row + 1 :]
        for j in range(m):
            if own_places[j] == _CHOSEN:
                own_places[j] = n_chosen
                cells[n_chosen, 0], cells[n_chosen, 1] = 1 + i, 2 + n + j
                n_chosen += 1
    around = (-row - 1, -row, -row + 1, -1, 1, row - 1, row, row + 1)
    for k in range(n_chosen):
        place = cells[k, 0] * row + cells[k, 1] - 1 - n
        for way in range(N_NEIGHBOURS):
            out.neighbours[k, way] = places[place + around[way]]
    return n_chosen


@subroutine
def describe_words(out: Candidates, grid: Grid, counts: Counts, sides: tuple[Array, Array]) -> None:
    n, m = len(sides[0]), len(sides[1])
    for gap in 0, n + 1, n + m + 2:
        clear(out.word_features[gap], N_WORD_FEATURES)
        out.word_keys[gap] = 0
    for side in range(2):
        words = sides[side]
        for i in range(len(words)):
            place, word = 1 + i + side * (n + 1), words[i]
            x, n_seen = out.word_features[place], grid.frequencies[side, 0, i]
            n_stems = grid.frequencies[side, N_KEYS - 1, i]
            out.word_keys[place] = word.keys[0]
            x[0] = 1
            x[1], x[2], x[3] = _filling(n_seen, 2), _filling(n_seen, 30), _filling(n_stems, 10)
            # Its share of the text, on two scales, if it is common enough for that to be known.
            x[4] = _filling(n_seen, counts.n_words[side] / 100 + 5) * 2
            x[5] = _filling(n_seen, counts.n_words[side] / 2000 + 5)
            x[6] = link_rate(grid, counts, side, i) * 2 - 1
            x[7], x[8], x[9] = out.sums[0, place], min(out.sums[1, place], 3), out.sums[2, place]
            x[10] = 2 / (1 + word.length)
            x[11], x[12], x[13] = word.is_mark, word.has_digit, word.is_capital
            x[14] = grid.following[side, i] != i
            x[15] = len(words) / (n + m) * 6 - 3


@subroutine
def describe_cells(
    out: Candidates, n_chosen: int, grid: Grid, n: int, m: int, opinion: Opinion, pair: int
) -> None:
    width, height, agreement = padded(m), padded(n), 0.0
    for i in range(n):
        agreement += 2 * out.sums[2, 1 + i] / (n + m)
    for k in range(n_chosen):
        x, i, j = out.cell_features[k], out.cells[k, 0] - 1, out.cells[k, 1] - 2 - n
        for side in range(2):
            word, cell = (j, j * height + i) if side else (i, i * width + j)
            own, posterior = x[7 * side :], grid.posteriors[side, i * width + j]
            own[0], own[1] = posterior * 2, math.sqrt(posterior) * 2
            own[2] = math.log(posterior + np.float32(1e-5)) / 4 + 1
            own[3] = math.log(grid.emissions[side, cell]) / 5
            for level in range(N_KEYS):
                joint = max(grid.joint[level, i * width + j], 0)
                own[4 + level] = math.sqrt(joint / (max(grid.linked[side, level, word], 0) + 1)) * 2
        for level in range(N_KEYS):
            joint = grid.joint[level, i * width + j]
            x[14 + level], x[17 + level] = _filling(joint, 0.3), _filling(joint, 5)
        dice = grid.dice[i * width + j]
        x[20], x[21] = max(dice - 0.2, 0) * 2, dice > 0.99
        x[22] = x[1] * x[8] / 2
        x[23] = abs((i + 0.5) / n - (j + 0.5) / m) * 3
        x[24], x[25], x[26] = agreement * 4 - 2, _filling(n + m, 40) * 2 - 1, 1
        x[27] = x[28] = x[29] = 0
        x[30] = opinion.scores[pair] * 2
    links = opinion.links
    for k in range(links.starts[pair], links.starts[pair + 1]):
        x = out.cell_features[out.places[(links.cells[k, 0] + 1) * (m + 2) + links.cells[k, 1] + 1]]
        probability = links.probabilities[k]
        x[27], x[28] = probability * 2, opinion.likeness[k] * 2
        x[29] = math.log((probability + 0.003) / (1.003 - probability)) / 4 + 1


@subroutine
def _filling(amount: float, half: float) -> float:
    """From 0 to 1, so that a corpus of any size looks like those that the head has seen."""
    return max(amount, 0) / (max(amount, 0) + half)
