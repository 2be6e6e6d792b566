"""What every method gives and every decoder reads: score matrices, source first, on a log scale."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from shiftalign.runtime.ops import Array, Tensor
from shiftalign.text.words import Pair

Direction = Literal["forward", "reverse"]
"""Forward, each target piece chooses among the source's. Reverse, the other way round."""


@dataclass(frozen=True)
class PieceScores:
    """One direction's log scores between a pair's pieces."""

    values: Array
    """[source pieces, target pieces]; minus infinity bars a link."""
    source_starts: Array
    """Each word's first piece."""
    target_starts: Array

    @classmethod
    def of_words(cls, values: Array) -> "PieceScores":
        """Where each word is one piece."""
        return cls(values, *map(np.arange, values.shape))

    def transposed(self) -> "PieceScores":
        return PieceScores(self.values.T, self.target_starts, self.source_starts)

    def by_words(self) -> Array:
        """Each pair of words gets the best score of its pieces."""
        return pool_max(self.values, self.source_starts, self.target_starts)


@dataclass(frozen=True)
class Scores:
    """All that a method says about one pair."""

    pair: Pair
    pieces: dict[Direction, PieceScores]
    """For argmax."""
    words: Array
    """[source words, target words], scaled so that a softmax along either axis is an emission."""
    evidence: dict[str, Tensor] = field(default_factory=dict)
    """What else a link head reads. It is for the pair's whole batch, and stays on the device."""
    likeness: Array | None = None
    """As `words`, from 0 to 1: whether the two words are alike at all, whatever their rivals."""


def word_starts(words: Sequence[Sized]) -> Array:
    """[words]: the place of each word's first piece."""
    return np.cumsum([0, *map(len, words[:-1])])


def pool_max(values: Array, source_starts: Array, target_starts: Array) -> Array:
    """Pieces to words, over the last two axes."""
    return np.maximum.reduceat(np.maximum.reduceat(values, source_starts, -2), target_starts, -1)


def softmax(values: Array, axis: int) -> Array:
    """Where everything along the axis is barred, the result is uniform."""
    values = np.maximum(values, -1e30)
    weights = np.exp(values - values.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)
