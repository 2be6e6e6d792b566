"""Choose the few cells of a grid that may be links, and compute the features that the head sees.

No feature names a word or a language. The numbers in their formulas only bring each to a range near
1. Stored heads were fitted to exactly these features, so none may change.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.links.alignment import Alignment
from shiftalign.methods.counts.blocks import BlockLinks, PairBlock
from shiftalign.methods.counts.grid import HmmCounts, PairGrid, link_rate
from shiftalign.methods.counts.hmm import clear, padded
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.kernels import subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.simd import (
    VECTOR_SIZE,
    load,
    lowest_set_bit,
    mask_above,
    mask_equal,
    maximum,
)

WORD_FEATURES = (
    "is_word",  # 0
    "frequency_over_2",  # 1
    "frequency_over_30",  # 2
    "short_stem_frequency_over_10",  # 3
    "share_of_corpus_over_1_in_100",  # 4
    "share_of_corpus_over_1_in_2000",  # 5
    "link_rate",  # 6
    "sum_of_its_picks",  # 7
    "sum_of_picks_of_it",  # 8
    "sum_of_posterior_products",  # 9
    "shortness",  # 10
    "is_punctuation",  # 11
    "has_digit",  # 12
    "is_capitalised",  # 13
    "stem_is_repeated",  # 14
    "sentence_share_of_pair",  # 15
)
"""The names of what `describe_words` writes. `x_over_h` is x / (x + h)."""
CELL_FEATURES = (
    "source_posterior",  # 0
    "source_posterior_root",  # 1
    "source_posterior_log",  # 2
    "source_emission_log",  # 3
    "share_of_source_word_links",  # 4
    "share_of_source_long_stem_links",  # 5
    "share_of_source_short_stem_links",  # 6
    "target_posterior",  # 7
    "target_posterior_root",  # 8
    "target_posterior_log",  # 9
    "target_emission_log",  # 10
    "share_of_target_word_links",  # 11
    "share_of_target_long_stem_links",  # 12
    "share_of_target_short_stem_links",  # 13
    "word_count_over_0.3",  # 14
    "long_stem_count_over_0.3",  # 15
    "short_stem_count_over_0.3",  # 16
    "word_count_over_5",  # 17
    "long_stem_count_over_5",  # 18
    "short_stem_count_over_5",  # 19
    "spelling_similarity",  # 20
    "is_same_spelling",  # 21
    "posterior_geometric_mean",  # 22
    "distance_from_diagonal",  # 23
    "pair_agreement",  # 24
    "pair_length_over_40",  # 25
    "constant",  # 26
    "fused_probability",  # 27
    "fused_similarity",  # 28
    "fused_logit",  # 29
    "fused_pair_score",  # 30
)
"""The names of what `describe_cells` writes. `source_` ones are of the HMM whose source picks."""
N_WORD_FEATURES, N_CELL_FEATURES = len(WORD_FEATURES), len(CELL_FEATURES)
N_NEIGHBOURS = 8  # The cells that touch a cell, diagonals included.

_MIN_POSTERIOR = 0.01  # A cell is a candidate if either HMM gives it more.
# A cell whose product of posteriors is higher is a likely link, and its neighbours may be too.
_LIKELY_PRODUCT = 0.1
_LINKED_SUM = 0.8  # A word whose products sum to more has a link of its own.
# This follows from the above, as a word's posteriors sum to 1 and a link has four neighbours.
_MAX_CANDIDATES_PER_WORD = int(1 / _MIN_POSTERIOR + 4 / _LIKELY_PRODUCT) + 1
_NOT_CANDIDATE, _UNNUMBERED_CANDIDATE = -1, -2


class FusedLinks(NamedTuple):
    """The links, weak ones too, that a model which is fused with the counts gives a block."""

    links: BlockLinks
    similarities: Array
    """[links]: how alike that model finds each link's two words, from 0 to 1."""
    scores: Array
    """[pairs]: the score that it gives each pair."""

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "FusedLinks":
        """Gather the other model's alignments, one for each pair of the block, into arrays."""
        rows = [link for alignment in alignments for link in alignment.links]
        table = np.array(rows).reshape(-1, 3)  # The source word, the target word, the probability.
        starts = np.cumsum([0, *(len(alignment.links) for alignment in alignments)])
        links = BlockLinks(table[:, :2].astype(np.int32), table[:, 2].astype(np.float32), starts)
        similarities = [value for alignment in alignments for value in alignment.link_similarities]
        scores = [alignment.mean_link_strength for alignment in alignments]
        return cls(links, np.array(similarities, np.float32), np.array(scores, float))

    @classmethod
    def none(cls, n_pairs: int) -> "FusedLinks":
        """Return no links for each of `n_pairs` pairs, which is the input if no model is fused."""
        return cls(BlockLinks.allocate(0, n_pairs), np.zeros(0, np.float32), np.zeros(n_pairs))

    def swapped(self) -> "FusedLinks":
        """Return the links with source and target exchanged. The head does not need them sorted."""
        return self._replace(links=self.links._replace(cells=self.links.cells[:, ::-1].copy()))


class CandidateCells(NamedTuple):
    """The candidate cells of one pair, with their features. The arrays are reused for each pair.

    Both sentences lie in one word list: a gap, the source, a gap, the target, and a gap. So source
    word i is at position 1 + i, and target word j at 2 + n + j.
    """

    cells: Array
    """[candidates, side]: the positions of each candidate's two words in the word list."""
    neighbours: Array
    """[candidates, N_NEIGHBOURS]: the number of the candidate in each adjacent cell, or -1."""
    cell_features: Array
    """[candidates, N_CELL_FEATURES]: the values that `CELL_FEATURES` names."""
    word_features: Array
    """[word list, N_WORD_FEATURES]: the values that `WORD_FEATURES` names, or zeros for a gap."""
    word_keys: Array
    """[word list]: the key of each whole word."""
    numbers: Array
    """[n + 2, m + 2], flat: the number of each cell's candidate or -1, with a border of -1."""
    sums: Array
    """[3, word list]: a word's sums of its own posteriors, the other side's, and their products."""

    @classmethod
    def allocate(cls, block: PairBlock, fused_links: FusedLinks) -> "CandidateCells":
        """Make arrays that are large enough for every pair of a block."""
        sizes = block.sizes
        n_words = int(sizes.sum(axis=1).max()) + 3
        n_cells = int(max_candidates(block, fused_links).max())
        return cls(
            cells=np.empty((n_cells, 2), np.int32),
            neighbours=np.empty((n_cells, N_NEIGHBOURS), np.int32),
            cell_features=np.empty((n_cells, N_CELL_FEATURES), np.float32),
            word_features=np.empty((n_words, N_WORD_FEATURES), np.float32),
            word_keys=np.empty(n_words, np.int32),
            numbers=np.empty((sizes + 2).prod(axis=1).max() + VECTOR_SIZE, np.int32),
            sums=np.empty((3, n_words), np.float32),
        )


def max_candidates(block: PairBlock, fused_links: FusedLinks) -> Array:
    """Return an upper bound on the number of candidate cells of each pair in a block."""
    sizes, n_fused_links = block.sizes, np.diff(fused_links.links.starts)
    bound = _MAX_CANDIDATES_PER_WORD * sizes.sum(axis=1) + n_fused_links
    return np.minimum(sizes.prod(axis=1), bound)


@subroutine
def choose_candidates(
    candidates: CandidateCells,
    grid: PairGrid,
    n: int,
    m: int,
    fused_links: FusedLinks,
    pair: int,
    is_wide: bool,
) -> int:
    """Write a pair's candidate cells in row order, and return how many there are.

    They are the cells that either HMM finds plausible, those that a fused model links, and those in
    which a word without a link would join its neighbour's likely link. If `is_wide`, even a word
    that has a link may join its neighbour's.
    """
    n_likely = _mark_plausible_cells(candidates, grid, n, m)
    numbers, product_sums, stride = candidates.numbers, candidates.sums[2], m + 2
    for k in range(n_likely):
        i, j = candidates.cells[k, 0], candidates.cells[k, 1]
        for step in -1, 1:
            if 0 <= i + step < n and (is_wide or product_sums[1 + i + step] < _LINKED_SUM):
                numbers[(i + 1 + step) * stride + j + 1] = _UNNUMBERED_CANDIDATE
            if 0 <= j + step < m and (is_wide or product_sums[2 + n + j + step] < _LINKED_SUM):
                numbers[(i + 1) * stride + j + 1 + step] = _UNNUMBERED_CANDIDATE
    links = fused_links.links
    for k in range(links.starts[pair], links.starts[pair + 1]):
        numbers[(links.cells[k, 0] + 1) * stride + links.cells[k, 1] + 1] = _UNNUMBERED_CANDIDATE
    return _number_candidates(candidates, n, m)


@subroutine
def _mark_plausible_cells(candidates: CandidateCells, grid: PairGrid, n: int, m: int) -> int:
    """Mark as candidates the cells that either HMM finds plausible, and sum their posteriors.

    Returns:
        The number of likely links. Their (i, j) are left at the start of `candidates.cells`.
    """
    numbers, sums, likely_cells = candidates.numbers, candidates.sums, candidates.cells
    reverse, forward = grid.posteriors[0], grid.posteriors[1]
    width, stride, n_likely = padded(m), m + 2, 0
    for k in range((n + 2) * stride):
        numbers[k] = _NOT_CANDIDATE
    for k in range(3):
        clear(sums[k], n + m + 3)
    for i in range(n):
        for start in range(i * width, (i + 1) * width, VECTOR_SIZE):
            mask = mask_above(maximum(load(reverse, start), load(forward, start)), _MIN_POSTERIOR)
            while mask:
                cell = start + lowest_set_bit(mask)
                mask &= mask - 1  # Clears that bit.
                j, product = cell - i * width, reverse[cell] * forward[cell]
                numbers[(i + 1) * stride + j + 1] = _UNNUMBERED_CANDIDATE
                for side, position in enumerate((1 + i, 2 + n + j)):
                    sums[side, position] += reverse[cell]
                    sums[1 - side, position] += forward[cell]
                    sums[2, position] += product
                # To save a branch, every cell is written, and the next overwrites an unlikely one.
                likely_cells[n_likely, 0], likely_cells[n_likely, 1] = i, j
                n_likely += product > _LIKELY_PRODUCT
    return n_likely


@subroutine
def _number_candidates(candidates: CandidateCells, n: int, m: int) -> int:
    """Number the marked cells in row order, find their neighbours, and return how many they are."""
    numbers, cells, stride = candidates.numbers, candidates.cells, m + 2
    n_candidates = 0
    for i in range(n):
        row = numbers[(i + 1) * stride + 1 :]
        for start in range(0, m, VECTOR_SIZE):
            in_row = (1 << min(m - start, VECTOR_SIZE)) - 1
            mask = mask_equal(row, start, _UNNUMBERED_CANDIDATE) & in_row
            while mask:
                j = start + lowest_set_bit(mask)
                mask &= mask - 1  # Clears that bit.
                row[j] = n_candidates
                cells[n_candidates, 0], cells[n_candidates, 1] = 1 + i, 2 + n + j
                n_candidates += 1
    offsets = (-stride - 1, -stride, -stride + 1, -1, 1, stride - 1, stride, stride + 1)
    for k in range(n_candidates):
        centre = cells[k, 0] * stride + cells[k, 1] - 1 - n
        for direction in range(N_NEIGHBOURS):
            candidates.neighbours[k, direction] = numbers[centre + offsets[direction]]
    return n_candidates


@subroutine
def describe_words(
    candidates: CandidateCells, grid: PairGrid, counts: HmmCounts, sentences: tuple[Array, Array]
) -> None:
    """Write the key and the `WORD_FEATURES` of each word of a pair into `candidates`."""
    n, m = len(sentences[0]), len(sentences[1])
    for gap in 0, n + 1, n + m + 2:
        clear(candidates.word_features[gap], N_WORD_FEATURES)
        candidates.word_keys[gap] = 0
    for side in range(2):
        words = sentences[side]
        for i in range(len(words)):
            position, word = 1 + i + side * (n + 1), words[i]
            frequency = grid.frequencies[side, 0, i]
            candidates.word_keys[position] = word.keys[0]
            features = candidates.word_features[position]
            features[0] = 1
            features[1] = _saturate(frequency, 2)
            features[2] = _saturate(frequency, 30)
            features[3] = _saturate(grid.frequencies[side, N_KEYS - 1, i], 10)
            # The added 5 keeps a word of a tiny corpus from looking common.
            features[4] = _saturate(frequency, counts.n_words[side] / 100 + 5) * 2
            features[5] = _saturate(frequency, counts.n_words[side] / 2000 + 5)
            features[6] = link_rate(grid, counts, side, i) * 2 - 1
            features[7] = candidates.sums[0, position]
            features[8] = min(candidates.sums[1, position], 3)
            features[9] = candidates.sums[2, position]
            features[10] = 2 / (1 + word.length)
            features[11] = word.is_punctuation
            features[12] = word.has_digit
            features[13] = word.is_capitalised
            features[14] = grid.next_with_stem[side, i] != i
            features[15] = len(words) / (n + m) * 6 - 3


@subroutine
def describe_cells(
    candidates: CandidateCells,
    n_candidates: int,
    grid: PairGrid,
    n: int,
    m: int,
    fused_links: FusedLinks,
    pair: int,
) -> None:
    """Write the `CELL_FEATURES` of each candidate cell of a pair into `candidates`."""
    width, height = padded(m), padded(n)
    agreement = 0.0  # The mean, over the pair's words, of their products of posteriors.
    for i in range(n):
        agreement += 2 * candidates.sums[2, 1 + i] / (n + m)
    for k in range(n_candidates):
        i, j = candidates.cells[k, 0] - 1, candidates.cells[k, 1] - 2 - n
        cell, features = i * width + j, candidates.cell_features[k]
        for side in range(2):
            word, emission_cell = (j, j * height + i) if side else (i, cell)
            side_features, posterior = features[7 * side :], grid.posteriors[side, cell]
            side_features[0] = posterior * 2
            side_features[1] = math.sqrt(posterior) * 2
            side_features[2] = math.log(posterior + np.float32(1e-5)) / 4 + 1
            side_features[3] = math.log(grid.emissions[side, emission_cell]) / 5
            for level in range(N_KEYS):
                count = max(grid.link_counts[level, cell], 0)
                share = count / (max(grid.linked[side, level, word], 0) + 1)
                side_features[4 + level] = math.sqrt(share) * 2
        for level in range(N_KEYS):
            features[14 + level] = _saturate(grid.link_counts[level, cell], 0.3)
            features[17 + level] = _saturate(grid.link_counts[level, cell], 5)
        features[20] = max(grid.dice[cell] - 0.2, 0) * 2
        features[21] = grid.dice[cell] > 0.99
        features[22] = features[1] * features[8] / 2
        features[23] = abs((i + 0.5) / n - (j + 0.5) / m) * 3
        features[24] = agreement * 4 - 2
        features[25] = _saturate(n + m, 40) * 2 - 1
        features[26] = 1
        features[27] = features[28] = features[29] = 0  # Unless the loop below finds a link.
        features[30] = fused_links.scores[pair] * 2
    links = fused_links.links
    for k in range(links.starts[pair], links.starts[pair + 1]):
        number = candidates.numbers[(links.cells[k, 0] + 1) * (m + 2) + links.cells[k, 1] + 1]
        features, probability = candidates.cell_features[number], links.probabilities[k]
        features[27] = probability * 2
        features[28] = fused_links.similarities[k] * 2
        features[29] = math.log((probability + 0.003) / (1.003 - probability)) / 4 + 1


@subroutine
def _saturate(amount: float, halfway: float) -> float:
    """Map a count to between 0 and 1, so that any corpus looks like those that the head has seen.

    The result is one half when `amount` equals `halfway`.
    """
    return max(amount, 0) / (max(amount, 0) + halfway)
