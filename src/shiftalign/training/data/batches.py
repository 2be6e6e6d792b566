"""The order in which pairs are learned from. It follows from the seed and the update's number."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shiftalign.decoding.scores import Direction
from shiftalign.runtime.ops import Array


def by_length(pairs: Array, lengths: Array, tokens: int) -> list[Array]:
    """Batches of at most `tokens` pieces a side. `lengths` is [pair of the corpus, side].

    Pairs are sorted by both their lengths, so a large corpus has next to no padding.
    """
    sizes = lengths[pairs].astype(np.int32)
    longest, lean = sizes.max(1), sizes[:, 0] - sizes[:, 1]
    # The lean turns about at each new length, so that neighbours are alike there too.
    order = np.lexsort((np.where(longest % 2, lean, -lean), -longest))
    batches, start = [], 0
    while start < len(order):
        end = start + max(1, tokens // int(longest[order[start]]))
        batches.append(pairs[order[start:end]])
        start = end
    return batches


class DirectedPairs(NamedTuple):
    """Some pairs of the corpus, by number, and the direction in which they are read."""

    direction: Direction
    pairs: Array


class PairBatches:
    """Endless: one shuffled epoch after another. Every batch is read in each direction."""

    def __init__(
        self,
        pairs: Array,
        lengths: Array,
        tokens: int,
        seed: int,
        directions: Sequence[Direction] = ("forward",),
    ) -> None:
        self._pairs, self._lengths, self._tokens, self._seed = pairs, lengths, tokens, seed
        self._directions = directions
        self._epoch, self._batches = 0, self._shuffled(0)
        self.per_epoch = len(self._batches)

    def parts(self, number: int, n_parts: int) -> list[DirectedPairs]:
        batch = self[number]
        n_splits = min(math.ceil(n_parts / len(self._directions)), len(batch))
        return [
            DirectedPairs(direction, pairs)
            for pairs in np.array_split(batch, n_splits)
            for direction in self._directions
        ]

    def __getitem__(self, number: int) -> Array:
        epoch, place = divmod(number, self.per_epoch)
        if epoch != self._epoch:
            self._epoch, self._batches = epoch, self._shuffled(epoch)
        return self._batches[place]

    def _shuffled(self, epoch: int) -> list[Array]:
        rng = np.random.default_rng([self._seed, epoch])
        batches = by_length(rng.permutation(self._pairs), self._lengths, self._tokens)
        return [batches[k] for k in rng.permutation(len(batches))]
