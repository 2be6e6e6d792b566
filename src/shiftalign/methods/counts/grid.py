"""One pair's grid of word pairs: their counts, their emissions, and both HMMs' posteriors.

An emission is the ratio R of P(f | e) to P(f), so a word of which nothing is known costs nothing.
With c the count of links between two keys and N that of all of a key's links,

    R(f | e) = (c(e, f) / P(f) + prior * R(stem of f | stem of e)) / (N(e) + prior)

from the shorter stem, which backs off to 1, up to the word. Words that are spelled alike add to
their stems' count. A pair's own counts are left out, or a rare word would vouch for itself.
"""

from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.blocks import Block, Found, unpacked, words_of
from shiftalign.methods.counts.hmm import N_JUMPS, clear, forward_backward, padded, scratch_size
from shiftalign.methods.counts.table import Table
from shiftalign.methods.counts.words import N_KEYS
from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.lanes import (
    LANES,
    count_bits,
    lanes_above,
    load,
    lowest_bit,
    maximum,
    root,
    spread,
    store,
    transpose_tile,
    values_of_keys,
)
from shiftalign.runtime.ops import Array

NO_JUMP_COUNTS = np.zeros((2, 0))
AGREED_POWER = 0.4
"""Makes a probability of the two posteriors' product: half of the cells at 0.18 are links."""

_PRIORS = (20.0, 30.0, 60.0)  # For each key, from the word's own.
_ALIKE_FROM, _ALIKE_COUNT, _ALIKE_KEY = 0.4, 30.0, 1
_UNLINKED = 0.75  # The weight of picking no word, for a word that is never linked.
_USUAL_RATE, _RATE_PRIOR = 0.6, 5.0  # Of links for each time that a word is seen.
_LEAST_EMISSION = 1e-9
_JUMP_PAIRS = 32  # Of a block. Counting jumps takes time, and there are few to learn.


class Counts(NamedTuple):
    """All that the HMMs have learned. Side 0 is the source."""

    table: Table
    frequencies: Array
    """[side, key]: in the whole corpus."""
    linked: Array
    """[side, key]: the sums of `table`."""
    n_words: Array
    """[side]"""
    jumps: Array
    """[side that picks, N_JUMPS]"""
    share_counted: float = 1.0
    """Of the corpus's pairs."""


class Grid(NamedTuple):
    """Room for one pair at a time. Cells lie flat, in rows that are `padded`."""

    joint: Array
    """[key, source word × target word]"""
    dice: Array
    """[source word × target word]: how alike their spellings are."""
    emissions: Array
    """[side that picks, its word × the other side's word]"""
    posteriors: Array
    """[side that picks, source word × target word], and a third for scratch."""
    keys: Array
    """[side, key, word], as are the next three."""
    frequencies: Array
    linked: Array
    rarity: Array
    """1 / P(f)"""
    unlinked: Array
    """[side, word]: the emission of picking no word."""
    scratch: Array
    following: Array
    """[side, word]: the next word that has the same key, round in a ring."""

    @classmethod
    def room_for(cls, block: Block) -> "Grid":
        sizes = (block.sizes + LANES - 1) // LANES * LANES
        n_words, n_cells = int(sizes.max()), int(sizes.prod(axis=1).max())
        cells = np.empty((N_KEYS + 6, n_cells), np.float32)
        frequencies, linked, rarity = np.empty((3, 2, N_KEYS, n_words), np.float32)
        return cls(
            joint=cells[6:],
            dice=cells[5],
            emissions=cells[:2],
            posteriors=cells[2:5],
            keys=np.empty((2, N_KEYS, n_words), np.int32),
            frequencies=frequencies,
            linked=linked,
            rarity=rarity,
            unlinked=np.empty((2, n_words), np.float32),
            scratch=np.empty(scratch_size(n_cells, n_words), np.float32),
            following=np.empty((2, n_words), np.int64),
        )


def agreed_links(counts: Counts, block: Block, least: float) -> tuple[Found, Array]:
    """The cells where the product of the two posteriors is above `least`, with that product.

    Also gives the expected jumps of some of the pairs, as [side that picks, N_JUMPS].
    """
    sizes, jump_counts = block.sizes, np.zeros((2, N_JUMPS))
    # One of the two posteriors is above the root of `least`, and each word's sum to 1 at most.
    room = np.minimum(sizes.prod(axis=1), sizes.sum(axis=1) / max(least, 1e-12) ** 0.5 + 1)
    found = Found.room_for(int(room.sum()) + 1, len(sizes))
    _agree(counts, block, Grid.room_for(block), least, jump_counts, NO_JUMP_COUNTS, found)
    return found.trimmed(), jump_counts


def posteriors(counts: Counts, block: Block) -> tuple[Array, Array]:
    """Of a block of one pair: the source's picks and the target's, both [source, target]."""
    grid, [(n, m)] = Grid.room_for(block), block.sizes
    _agree(counts, block, grid, 2.0, NO_JUMP_COUNTS, NO_JUMP_COUNTS, Found.room_for(0, 1))
    width = -(-m // LANES) * LANES
    reverse, forward = grid.posteriors[:2, : n * width].reshape(2, n, width)[:, :, :m]
    return reverse, forward


@kernel
def _agree(
    counts: Counts,
    block: Block,
    grid: Grid,
    least: float,
    jump_counts: Array,
    no_jump_counts: Array,
    found: Found,
) -> None:
    n_found = 0
    for pair in range(len(block.counted_spans)):
        n, m = fill(
            grid, counts, block, pair, no_jump_counts if pair >= _JUMP_PAIRS else jump_counts
        )
        width, own, other = padded(m), grid.posteriors[0], grid.posteriors[1]
        for i in range(n):
            for start in range(i * width, (i + 1) * width, LANES):
                lanes = lanes_above(load(own, start) * load(other, start), least)
                while lanes and n_found < len(found.probabilities):
                    cell, lanes = start + lowest_bit(lanes), lanes & lanes - 1
                    found.cells[n_found, 0], found.cells[n_found, 1] = i, cell - i * width
                    found.probabilities[n_found] = own[cell] * other[cell]
                    n_found += 1
        found.starts[pair + 1] = n_found


@subroutine
def fill(
    grid: Grid, counts: Counts, block: Block, pair: int, jump_counts: Array
) -> tuple[int, int]:
    """Gives the two sides' lengths."""
    sides = words_of(block, pair)
    n, m = len(sides[0]), len(sides[1])
    first, last = block.counted_spans[pair, 0], block.counted_spans[pair, 1]
    for side in range(2):
        _read_words(grid, counts, sides[side], side, first >= 0)
    _read_cells(grid, counts, sides[0], sides[1])
    _leave_out(grid, block.counted[first:last], n, m)
    _emit(grid, n, m)
    for side in range(2):
        n_steps = len(sides[side])
        for i in range(n_steps):
            rate = link_rate(grid, counts, side, i)
            grid.unlinked[side, i] = _UNLINKED * max(1 - rate, 0.25)
        forward_backward(
            grid.emissions[side],
            grid.unlinked[side, :n_steps],
            n + m - n_steps,
            counts.jumps[side],
            grid.posteriors[2 * side],
            jump_counts[side],
            grid.scratch,
        )
    clear(grid.posteriors[2, m * padded(n) :], (padded(m) - m) * padded(n))
    _transpose(grid.posteriors[2], padded(m), padded(n), grid.posteriors[1])
    return n, m


@subroutine
def link_rate(grid: Grid, counts: Counts, side: int, i: int) -> float:
    n_seen = grid.frequencies[side, 0, i] * counts.share_counted
    return (grid.linked[side, 0, i] + _RATE_PRIOR * _USUAL_RATE) / (n_seen + _RATE_PRIOR)


@subroutine
def _read_words(grid: Grid, counts: Counts, words: Array, side: int, is_counted: bool) -> None:
    following = grid.following[side]
    for level in range(N_KEYS):
        for i in range(padded(len(words))):
            key = words[i].keys[level] if i < len(words) else 0
            frequency = max(counts.frequencies[side, key] - is_counted, 0)
            grid.keys[side, level, i] = key
            grid.frequencies[side, level, i] = frequency
            grid.linked[side, level, i] = counts.linked[side, key]
            grid.rarity[side, level, i] = counts.n_words[side] / (frequency + 1)
    # Words that share any key share the shortest stem.
    stems = grid.keys[side, N_KEYS - 1]
    for i in range(len(words)):
        following[i] = i
        for earlier in range(i):
            if stems[earlier] == stems[i]:
                following[i], following[earlier] = following[earlier], i
                break


@subroutine
def _read_cells(grid: Grid, counts: Counts, source: Array, target: Array) -> None:
    m, width = len(target), padded(len(target))
    rows, buckets = counts.table.rows, counts.table.buckets
    for level in range(N_KEYS):
        for i in range(len(source)):
            key, row = grid.keys[0, level, i], grid.joint[level, i * width :]
            first, n_buckets, keys = rows[key, 0], rows[key, 1], grid.keys[1, level]
            for j in range(0, width, LANES):
                store(row, j, values_of_keys(buckets, first, n_buckets, keys, j))
    sizes = grid.scratch
    clear(sizes, width)
    for j in range(m):
        sizes[j] = count_bits(target[j].bigrams[0]) + count_bits(target[j].bigrams[1])
    for i in range(len(source)):
        low, high, row = source[i].bigrams[0], source[i].bigrams[1], grid.dice[i * width :]
        store(row, width - LANES, spread(0))
        for j in range(m):
            other = target[j].bigrams
            row[j] = count_bits(low & other[0]) + count_bits(high & other[1])
        size = count_bits(low) + count_bits(high)
        for j in range(0, width, LANES):
            store(row, j, load(row, j) * 2 / (load(sizes, j) + size))


@subroutine
def _leave_out(grid: Grid, links: Array, n: int, m: int) -> None:
    """A link was counted under its words' keys, so it leaves every cell that has those keys."""
    keys, following, width = grid.keys, grid.following, padded(m)
    for link in links:
        own_i, own_j, count = unpacked(link)
        i, j = own_i, own_j
        while own_i < n and own_j < m:  # Always so, unless two pairs share a fingerprint.
            for level in range(N_KEYS):
                same_i = keys[0, level, i] == keys[0, level, own_i]
                same_j = keys[1, level, j] == keys[1, level, own_j]
                grid.joint[level, i * width + j] -= count * np.float32(same_i & same_j)
                grid.linked[0, level, i] -= count * np.float32(same_i & (j == own_j))
                grid.linked[1, level, j] -= count * np.float32(same_j & (i == own_i))
            j = following[1, j]
            if j == own_j:
                i = following[0, i]
                if i == own_i:
                    break


@subroutine
def _emit(grid: Grid, n: int, m: int) -> None:
    """Emissions are R to the power of 1.5, since HMMs trust word order too much."""
    width, height, untransposed = padded(m), padded(n), grid.posteriors[0]
    for i in range(n):
        for j in range(0, width, LANES):
            alike = maximum(load(grid.dice, i * width + j) - _ALIKE_FROM, 0)
            alike *= alike * (_ALIKE_COUNT / (1 - _ALIKE_FROM) ** 2)
            of_target = of_source = spread(1)
            for level in range(N_KEYS - 1, -1, -1):
                prior = np.float32(_PRIORS[level])
                joint = maximum(load(grid.joint[level], i * width + j), 0)
                if level == _ALIKE_KEY:
                    joint += alike
                of_target = joint * load(grid.rarity[1, level], j) + of_target * prior
                of_target *= np.float32(1) / (grid.linked[0, level, i] + prior)
                of_source = joint * grid.rarity[0, level, i] + of_source * prior
                of_source = of_source / (load(grid.linked[1, level], j) + prior)
            store(untransposed, i * width + j, of_target * root(of_target) + _LEAST_EMISSION)
            store(grid.emissions[0], i * width + j, of_source * root(of_source) + _LEAST_EMISSION)
        clear(grid.emissions[0, i * width + m :], width - m)
    clear(untransposed[n * width :], (height - n) * width)
    _transpose(untransposed, height, width, grid.emissions[1])


@subroutine
def _transpose(rows: Array, height: int, width: int, columns: Array) -> None:
    for i in range(0, height, LANES):
        for j in range(0, width, LANES):
            transpose_tile(rows[i * width + j :], width, columns[j * height + i :], height)
