"""Compute the counts, the emissions and both HMMs' posteriors for the grid of one sentence pair.

An emission is the ratio R of P(f | e) to P(f), so a word of which nothing is known costs nothing.
With c the count of links between two keys, and N the count of all of a key's links,

    R(f | e) = (c(e, f) / P(f) + prior * R(stem of f | stem of e)) / (N(e) + prior)

This is computed from the shorter stem, which backs off to 1, up to the word. Words that are spelled
alike add to their stems' count. A pair's own counts are left out, or a rare word would be its own
evidence.
"""

from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.blocks import PairBlock, unpack_link, words_of
from shiftalign.methods.counts.hmm import N_JUMPS, clear, forward_backward, padded, scratch_size
from shiftalign.methods.counts.table import CountTable
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.kernels import subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.raw_memory import aligned, prefetch
from shiftalign.runtime.simd import (
    VECTOR_SIZE,
    broadcast,
    count_bits,
    load,
    lowest_set_bit,
    mask_equal,
    maximum,
    square_root,
    store,
    transpose_tile,
)
from shiftalign.runtime.simd_hashing import hash_key, look_up_keys

_BACKOFF_PRIORS = (20.0, 30.0, 60.0)  # The `prior` of the formula above, at each level of keys.
# Two words whose Dice coefficient is above the minimum get extra counts at this level of keys.
_MIN_SPELLING_DICE = 0.4
_SAME_SPELLING_COUNT = 30.0
_SPELLING_LEVEL = 1
_MAX_NULL_EMISSION = 0.75  # A word that is never linked emits this if it picks no word.
# A word's links per occurrence are smoothed as if it had so many more occurrences at this rate.
_PRIOR_OCCURRENCES = 5.0
_PRIOR_LINK_RATE = 0.6
_MIN_EMISSION = 1e-9  # This only keeps a path's probability above zero.


class HmmCounts(NamedTuple):
    """All that the two HMMs have learned from a corpus."""

    table: CountTable
    frequencies: Array
    """[side, key]: how often each key occurs in the whole corpus."""
    linked: Array
    """[side, key]: the count of all of a key's links, which is its row's or its column's sum."""
    n_words: Array
    """[side]: the number of words in the corpus."""
    jumps: Array
    """[side that picks, N_JUMPS]: the probability of each kind of jump."""
    share_counted: float = 1.0
    """The share of the corpus's pairs whose links are in `table` so far."""


class PairGrid(NamedTuple):
    """The working arrays for one pair, which are reused for each pair of a block.

    An axis written as `n × m` is a flat matrix, whose rows are padded to whole SIMD vectors.
    """

    link_counts: Array
    """[level, n × m]: how often the keys of the cell's two words were linked."""
    dice: Array
    """[n × m]: the Dice coefficient of the two words' letter bigrams."""
    emissions: Array
    """[side that picks, its words × the other side's words]: each HMM's emissions."""
    posteriors: Array
    """[side that picks, n × m]: each HMM's posteriors. A third row is scratch."""
    keys: Array
    """[side, level, word]: each word's keys."""
    hashes: Array
    """[word]: the hash of each target word's key, at one level at a time."""
    frequencies: Array
    """[side, level, word]: how often each key occurs in the rest of the corpus."""
    linked: Array
    """[side, level, word]: the count of all of each key's links in the rest of the corpus."""
    rarity: Array
    """[side, level, word]: 1 over each key's probability, P(f)."""
    null_emissions: Array
    """[side, word]: what each word emits if it picks no word."""
    scratch: Array
    next_with_stem: Array
    """[side, word]: links the words that share a shorter stem into a circular list."""
    jump_counts: Array
    """[side that picks, N_JUMPS]: the expected number of each kind of jump, over several pairs."""
    n_jump_pairs: int
    """How many of a block's first pairs add to `jump_counts`."""

    @classmethod
    def allocate(cls, block: PairBlock, n_jump_pairs: int = 0) -> "PairGrid":
        """Make arrays that are large enough for every pair of a block."""
        padded_sizes = (block.sizes + VECTOR_SIZE - 1) // VECTOR_SIZE * VECTOR_SIZE
        n_words, n_cells = int(padded_sizes.max()), int(padded_sizes.prod(axis=1).max())
        matrices = aligned(np.empty, (N_KEYS + 6, n_cells))
        frequencies, linked, rarity = np.empty((3, 2, N_KEYS, n_words), np.float32)
        return cls(
            link_counts=matrices[6:],
            dice=matrices[5],
            emissions=matrices[:2],
            posteriors=matrices[2:5],
            keys=np.empty((2, N_KEYS, n_words), np.int32),
            hashes=np.empty(n_words, np.int64),
            frequencies=frequencies,
            linked=linked,
            rarity=rarity,
            null_emissions=np.empty((2, n_words), np.float32),
            scratch=aligned(np.empty, (scratch_size(n_cells, n_words),)),
            next_with_stem=np.empty((2, n_words), np.int64),
            jump_counts=np.zeros((2, N_JUMPS)),
            n_jump_pairs=n_jump_pairs,
        )


@subroutine
def run_hmms(grid: PairGrid, counts: HmmCounts, block: PairBlock, pair: int) -> tuple[int, int]:
    """Fill the grid for one pair of a block, up to both HMMs' posteriors.

    Returns:
        The number of source words, and of target words.
    """
    sentences = words_of(block, pair)
    n, m = len(sentences[0]), len(sentences[1])
    first_link, end_link = block.counted_spans[pair, 0], block.counted_spans[pair, 1]
    for side in range(2):
        _look_up_words(grid, counts, sentences[side], side, first_link >= 0)
    _look_up_link_counts(grid, counts.table, n, m)
    _compare_spellings(grid, sentences[0], sentences[1])
    _subtract_links(grid, block.counted_links[first_link:end_link], n, m)
    _compute_emissions(grid, n, m)
    for side in range(2):
        n_steps = len(sentences[side])
        for i in range(n_steps):
            rate = link_rate(grid, counts, side, i)
            grid.null_emissions[side, i] = _MAX_NULL_EMISSION * max(1 - rate, 0.25)
        forward_backward(
            grid.emissions[side],
            grid.null_emissions[side, :n_steps],
            n + m - n_steps,
            counts.jumps[side],
            grid.posteriors[2 * side],  # The target's come out as m × n, so they go to scratch.
            grid.jump_counts[side, : N_JUMPS if pair < grid.n_jump_pairs else 0],
            grid.scratch,
        )
    clear(grid.posteriors[2, m * padded(n) :], (padded(m) - m) * padded(n))
    _transpose(grid.posteriors[2], padded(m), padded(n), grid.posteriors[1])
    return n, m


@subroutine
def link_rate(grid: PairGrid, counts: HmmCounts, side: int, i: int) -> float:
    """Return the smoothed number of links per occurrence that word `i` has in the corpus."""
    n_occurrences = grid.frequencies[side, 0, i] * counts.share_counted
    n_links = grid.linked[side, 0, i] + _PRIOR_OCCURRENCES * _PRIOR_LINK_RATE
    return n_links / (n_occurrences + _PRIOR_OCCURRENCES)


@subroutine
def _look_up_words(
    grid: PairGrid, counts: HmmCounts, words: Array, side: int, is_counted: bool
) -> None:
    """Copy the keys and the corpus statistics of one sentence's words into the grid.

    If the sentence `is_counted` in those statistics, one occurrence is taken off each frequency.
    """
    for level in range(N_KEYS):
        for i in range(padded(len(words))):
            key = words[i].keys[level] if i < len(words) else 0
            frequency = max(counts.frequencies[side, key] - is_counted, 0)
            grid.keys[side, level, i] = key
            prefetch(counts.table.rows, 0 if side else 2 * key)  # Only source keys have rows.
            grid.frequencies[side, level, i] = frequency
            grid.linked[side, level, i] = counts.linked[side, key]
            grid.rarity[side, level, i] = counts.n_words[side] / (frequency + 1)
    # Words that share any key share the shorter stem.
    stems, next_with_stem = grid.keys[side, N_KEYS - 1], grid.next_with_stem[side]
    for i in range(len(words)):
        first = _first_index(stems, i)
        next_with_stem[i] = i
        next_with_stem[i], next_with_stem[first] = next_with_stem[first], i


@subroutine
def _first_index(keys: Array, i: int) -> int:
    """Return the first index at which a padded array of keys has the one that it has at `i`."""
    start = 0
    while not mask_equal(keys, start, keys[i]):
        start += VECTOR_SIZE
    return start + lowest_set_bit(mask_equal(keys, start, keys[i]))


@subroutine
def _look_up_link_counts(grid: PairGrid, table: CountTable, n: int, m: int) -> None:
    """Copy each cell's link counts, at every level of keys, from the table into the grid."""
    width, buckets, hashes = padded(m), table.buckets, grid.hashes
    for level in range(N_KEYS):
        source_keys, target_keys = grid.keys[0, level], grid.keys[1, level]
        link_counts = grid.link_counts[level]
        for j in range(width):
            hashes[j] = hash_key(target_keys[j])
        for i in range(n):
            key = source_keys[i]
            first_bucket, n_buckets = table.rows[key, 0], table.rows[key, 1]
            for j in range(0, width, VECTOR_SIZE):
                counts = look_up_keys(buckets, first_bucket, n_buckets, target_keys, hashes, j)
                store(link_counts, i * width + j, counts)


@subroutine
def _compare_spellings(grid: PairGrid, source: Array, target: Array) -> None:
    """Fill `grid.dice` with how alike each source word and each target word are spelled."""
    m, width = len(target), padded(len(target))
    n_target_bigrams = grid.scratch
    clear(n_target_bigrams, width)
    for j in range(m):
        n_target_bigrams[j] = count_bits(target[j].bigrams[0]) + count_bits(target[j].bigrams[1])
    for i in range(len(source)):
        low_bits, high_bits = source[i].bigrams[0], source[i].bigrams[1]
        row = grid.dice[i * width :]
        store(row, width - VECTOR_SIZE, broadcast(0))  # Clears the padding.
        for j in range(m):
            bigrams = target[j].bigrams
            row[j] = count_bits(low_bits & bigrams[0]) + count_bits(high_bits & bigrams[1])
        n_bigrams = count_bits(low_bits) + count_bits(high_bits)
        for j in range(0, width, VECTOR_SIZE):
            store(row, j, load(row, j) * 2 / (load(n_target_bigrams, j) + n_bigrams))


@subroutine
def _subtract_links(grid: PairGrid, links: Array, n: int, m: int) -> None:
    """Take a pair's own packed links out of the counts in its grid.

    A link was counted under its words' keys, so it is taken from every cell that has those keys.
    """
    keys, next_with_stem, width = grid.keys, grid.next_with_stem, padded(m)
    for link in links:
        link_i, link_j, count = unpack_link(link)
        if link_i >= n or link_j >= m:  # This happens only if two pairs share a fingerprint.
            continue
        # Visit each source word that has the link's source stem, with each such target word.
        i, j = link_i, link_j
        while True:
            for level in range(N_KEYS):
                same_source = keys[0, level, i] == keys[0, level, link_i]
                same_target = keys[1, level, j] == keys[1, level, link_j]
                cell = i * width + j
                grid.link_counts[level, cell] -= count * np.float32(same_source & same_target)
                grid.linked[0, level, i] -= count * np.float32(same_source & (j == link_j))
                grid.linked[1, level, j] -= count * np.float32(same_target & (i == link_i))
            j = next_with_stem[1, j]
            if j == link_j:
                i = next_with_stem[0, i]
                if i == link_i:
                    break


@subroutine
def _compute_emissions(grid: PairGrid, n: int, m: int) -> None:
    """Fill both HMMs' emissions from the grid's counts, by the formula at the top of this file.

    The ratio R is raised to the power of 1.5, since HMMs otherwise trust word order too much.
    """
    width, height = padded(m), padded(n)
    source_emissions = grid.emissions[0]
    target_emissions = grid.posteriors[0]  # Borrowed, until these are transposed to m × n.
    for i in range(n):
        for j in range(0, width, VECTOR_SIZE):
            cell = i * width + j
            spelling_count = maximum(load(grid.dice, cell) - _MIN_SPELLING_DICE, 0)
            spelling_count *= spelling_count * (
                _SAME_SPELLING_COUNT / (1 - _MIN_SPELLING_DICE) ** 2
            )
            target_ratio = source_ratio = broadcast(1)
            for level in range(N_KEYS - 1, -1, -1):
                prior = np.float32(_BACKOFF_PRIORS[level])
                count = maximum(load(grid.link_counts[level], cell), 0)
                if level == _SPELLING_LEVEL:
                    count += spelling_count
                target_ratio = count * load(grid.rarity[1, level], j) + target_ratio * prior
                target_ratio *= np.float32(1) / (grid.linked[0, level, i] + prior)
                source_ratio = count * grid.rarity[0, level, i] + source_ratio * prior
                source_ratio = source_ratio / (load(grid.linked[1, level], j) + prior)
            store(target_emissions, cell, target_ratio * square_root(target_ratio) + _MIN_EMISSION)
            store(source_emissions, cell, source_ratio * square_root(source_ratio) + _MIN_EMISSION)
        clear(source_emissions[i * width + m :], width - m)
    clear(target_emissions[n * width :], (height - n) * width)
    _transpose(target_emissions, height, width, grid.emissions[1])


@subroutine
def _transpose(matrix: Array, height: int, width: int, transposed: Array) -> None:
    """Write the transpose of a flat matrix, whose height and width are both padded."""
    for i in range(0, height, VECTOR_SIZE):
        for j in range(0, width, VECTOR_SIZE):
            transpose_tile(matrix[i * width + j :], width, transposed[j * height + i :], height)
