"""Blocks of sentence pairs and of their links, as the flat arrays that compiled code works on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.methods.counts.encoded import mix
from shiftalign.runtime.kernels import kernel, subroutine
from shiftalign.runtime.ops import Array
from shiftalign.runtime.ragged import Ragged

BLOCK_PAIRS = 128
"""A judgement: enough pairs to make a kernel's call cheap, and few enough for threads to share."""
NO_PACKED_LINKS = np.zeros(0, np.uint32)
_MAX_LINK_BYTES = len("4095-4095 ")
_ZERO, _HYPHEN, _SPACE, _LINE_FEED = b"0- \n"


class PairBlock(NamedTuple):
    """Some sentence pairs, whose words lie end to end. No sentence is empty."""

    source: Array
    """[words]: a `WORD` record for each word of all the source sentences."""
    target: Array
    """[words]: a `WORD` record for each word of all the target sentences."""
    starts: Array
    """[pairs + 1, side]: where each pair's words start in `source` and in `target`."""
    counted_links: Array
    """[links]: the packed links that the counts already include, perhaps of other pairs too."""
    counted_spans: Array
    """[pairs, 2]: where each pair's counted links start and stop, or -1 if it was not counted."""

    @classmethod
    def of(cls, source: Array, target: Array, sizes: Array) -> "PairBlock":
        """Make a block of uncounted pairs from word records, and their lengths as [pairs, side]."""
        starts = np.zeros((len(sizes) + 1, 2), np.int64)
        np.cumsum(sizes, axis=0, out=starts[1:])
        return cls(source, target, starts, NO_PACKED_LINKS, np.full((len(sizes), 2), -1, np.int64))

    @property
    def sizes(self) -> Array:
        """Return the number of words in each sentence, as [pairs, side]."""
        return np.diff(self.starts, axis=0)

    def with_counted(self, links: Ragged) -> "PairBlock":
        """Return the block with these packed links, a row for each pair, as its counted ones."""
        spans = np.stack([links.starts[:-1], links.starts[1:]], axis=1)
        return self._replace(counted_links=links.values, counted_spans=spans)

    def fingerprints(self) -> Array:
        """Return a 64-bit hash of each pair's words that ignores letter case, as [pairs]."""
        fingerprints = np.empty(len(self.counted_spans), np.uint64)
        _write_fingerprints(self, fingerprints)
        return fingerprints


class BlockLinks(NamedTuple):
    """The links of a block of pairs. A pair's are sorted by source word and then by target word."""

    cells: Array
    """[links, side]: the index of each link's source word and target word."""
    probabilities: Array
    """[links]: each link's probability."""
    starts: Array
    """[pairs + 1]: where each pair's links start."""

    @classmethod
    def allocate(cls, n_links: int, n_pairs: int) -> "BlockLinks":
        """Make empty arrays, into which a kernel can write up to `n_links` links."""
        starts = np.zeros(n_pairs + 1, np.int64)
        return cls(np.empty((n_links, 2), np.int32), np.empty(n_links, np.float32), starts)

    @classmethod
    def joined(cls, blocks: Sequence["BlockLinks"]) -> "BlockLinks":
        """Return the links of all the pairs of several blocks, in order."""
        cells, probabilities, starts = zip(cls.allocate(0, 0), *blocks, strict=True)
        n_links = np.concatenate([[0], *map(np.diff, starts)])
        return cls(np.concatenate(cells), np.concatenate(probabilities), np.cumsum(n_links))

    def swapped(self) -> "BlockLinks":
        """Return the links with source and target exchanged, and sorted anew."""
        pair_of_link = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        order = np.lexsort((*self.cells.T, pair_of_link))
        return BlockLinks(self.cells[order, ::-1].copy(), self.probabilities[order], self.starts)

    def trimmed(self) -> "BlockLinks":
        """Return the links without the allocated space that the kernel did not fill."""
        n_links = self.starts[-1]
        return BlockLinks(self.cells[:n_links], self.probabilities[:n_links], self.starts)

    def spread(self, indices: Array, n_pairs: int) -> "BlockLinks":
        """Return these as the links of the pairs at ascending `indices`, among `n_pairs` pairs."""
        n_links = np.zeros(n_pairs + 1, np.int64)
        n_links[indices + 1] = np.diff(self.starts)
        return self._replace(starts=np.cumsum(n_links))

    def lines(self) -> list[str]:
        """Return a Pharaoh line for each pair, such as "0-0 1-2" and a line feed."""
        text = np.empty(_MAX_LINK_BYTES * len(self.cells) + len(self.starts), np.uint8)
        n_bytes = _write_lines(self, text)
        return str(text[:n_bytes].data, "ascii").splitlines(keepends=True)


def pack_links(cells: Array, counts: Array) -> Array:
    """Pack each link of [links, side] and its fractional count into one uint32.

    The source index and the target index take 12 bits each. The count takes 8, in 256ths.
    """
    indices = cells.astype(np.uint32)
    in_256ths = np.minimum(counts * 256 + 0.5, 255).astype(np.uint32)
    return (indices[:, 0] << 20) | (indices[:, 1] << 8) | in_256ths


@subroutine
def unpack_link(link: int) -> tuple[int, int, np.float32]:
    """Return the source index, the target index and the count of a link from `pack_links`."""
    bits = int(np.int64(link))
    return bits >> 20, (bits >> 8) & 0xFFF, np.float32((bits & 0xFF) / 256)


@subroutine
def words_of(block: PairBlock, pair: int) -> tuple[Array, Array]:
    """Return the `WORD` records of the source and of the target of one pair in a block."""
    starts = block.starts
    return (
        block.source[starts[pair, 0] : starts[pair + 1, 0]],
        block.target[starts[pair, 1] : starts[pair + 1, 1]],
    )


@kernel
def _write_fingerprints(block: PairBlock, fingerprints: Array) -> None:
    """Hash the words of each pair into `fingerprints`. Saved counts depend on this exact hash."""
    for pair in range(len(fingerprints)):
        hashed = np.uint64(0)
        for words in words_of(block, pair):
            for k in range(len(words) + 1):
                key = words[k].keys[0] + 1 if k < len(words) else 0  # 0 ends the sentence.
                hashed = mix(hashed, np.uint64(key))
        fingerprints[pair] = hashed


@kernel
def _write_lines(links: BlockLinks, text: Array) -> int:
    """Write each pair's links to `text` as a Pharaoh line, and return the number of bytes."""
    end = 0
    for pair in range(len(links.starts) - 1):
        for k in range(links.starts[pair], links.starts[pair + 1]):
            end = _write_number(text, end, links.cells[k, 0])
            text[end] = _HYPHEN
            end = _write_number(text, end + 1, links.cells[k, 1])
            text[end] = _SPACE
            end += 1
        if links.starts[pair] == links.starts[pair + 1]:
            end += 1
        text[end - 1] = _LINE_FEED  # This replaces the space after the last link, if there is one.
    return end


@subroutine
def _write_number(text: Array, start: int, number: int) -> int:
    """Write a number below 10,000 in decimal digits from `start` on, and return where they stop."""
    stop = start + 1 + (number >= 10) + (number >= 100) + (number >= 1000)
    for position in range(stop - 1, start - 1, -1):
        text[position] = _ZERO + number % 10
        number //= 10
    return stop
