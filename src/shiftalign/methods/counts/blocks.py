"""Pairs as kernels take them, and links as kernels give them."""

from typing import NamedTuple

import numpy as np

from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged

BLOCK_PAIRS = 128
"""Enough for a kernel's call to cost little, and few enough for threads to share evenly."""
NO_LINKS = np.zeros(0, np.uint32)


class Block(NamedTuple):
    """Some pairs, end to end. No side is empty."""

    source: Array
    """[words] of `WORD`"""
    target: Array
    starts: Array
    """[pairs + 1, side]"""
    counted: Array
    """Packed links that the counts already hold, which may be those of many more pairs."""
    counted_spans: Array
    """[pairs, 2]: where each pair's own lie in `counted`, or -1 if it has not been counted."""

    @classmethod
    def of(cls, source: Array, target: Array, sizes: Array) -> "Block":
        """`sizes` is [pairs, side]."""
        starts = np.zeros((len(sizes) + 1, 2), np.int64)
        np.cumsum(sizes, axis=0, out=starts[1:])
        return cls(source, target, starts, NO_LINKS, np.full((len(sizes), 2), -1, np.int64))

    @property
    def sizes(self) -> Array:
        return np.diff(self.starts, axis=0)

    def with_counted(self, links: Ragged) -> "Block":
        spans = np.stack([links.starts[:-1], links.starts[1:]], axis=1)
        return self._replace(counted=links.values, counted_spans=spans)

    def fingerprints(self) -> Array:
        """[pairs]: the same for pairs of the same words, letter case aside."""
        found = np.empty(len(self.counted_spans), np.uint64)
        _fingerprint(self, found)
        return found


class Found(NamedTuple):
    """The links of some pairs, each pair's sorted by source word and then target word."""

    cells: Array
    """[links, side]"""
    probabilities: Array
    starts: Array
    """[pairs + 1]"""

    @classmethod
    def room_for(cls, n_links: int, n_pairs: int) -> "Found":
        starts = np.zeros(n_pairs + 1, np.int64)
        return cls(np.empty((n_links, 2), np.int32), np.empty(n_links, np.float32), starts)

    def swapped(self) -> "Found":
        owners = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        order = np.lexsort((*self.cells.T, owners))
        return Found(self.cells[order, ::-1].copy(), self.probabilities[order], self.starts)

    def trimmed(self) -> "Found":
        n_links = self.starts[-1]
        return Found(self.cells[:n_links], self.probabilities[:n_links], self.starts)


def packed(cells: Array, counts: Array) -> Array:
    """Each word's place takes 12 bits, and the count 8, as a number of 256ths."""
    places = cells.astype(np.uint32)
    amounts = np.minimum(counts * 256 + 0.5, 255).astype(np.uint32)
    return places[:, 0] << 20 | places[:, 1] << 8 | amounts


@subroutine
def unpacked(link: int) -> tuple[int, int, np.float32]:
    bits = int(np.int64(link))
    return bits >> 20, bits >> 8 & 0xFFF, np.float32((bits & 0xFF) / 256)


@subroutine
def words_of(block: Block, pair: int) -> tuple[Array, Array]:
    starts = block.starts
    return (
        block.source[starts[pair, 0] : starts[pair + 1, 0]],
        block.target[starts[pair, 1] : starts[pair + 1, 1]],
    )


@kernel
def _fingerprint(block: Block, found: Array) -> None:
    for pair in range(len(found)):
        mixed = np.uint64(0)
        for words in words_of(block, pair):
            for k in range(len(words) + 1):
                key = words[k].keys[0] + 1 if k < len(words) else 0
                mixed = (mixed ^ np.uint64(key)) * np.uint64(0x9E3779B97F4A7C15)
                mixed ^= mixed >> np.uint64(29)
        found[pair] = mixed
