"""What every method gives: score matrices, source first, on a log scale."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from typing import Literal, Protocol

import numpy as np

from shiftalign.engines.ops import Array
from shiftalign.text.words import Pair, Words

Direction = Literal["forward", "reverse"]
"""Forward, each target piece chooses among the source's. Reverse, the other way round."""


@dataclass(frozen=True)
class Grid:
    values: Array
    """[source pieces, target pieces]; minus infinity bars a link."""
    source_starts: Array
    """Each word's first piece."""
    target_starts: Array

    @classmethod
    def of_words(cls, values: Array) -> "Grid":
        """Where each word is one piece."""
        return cls(values, *map(np.arange, values.shape))

    def transposed(self) -> "Grid":
        return Grid(self.values.T, self.target_starts, self.source_starts)

    def by_words(self) -> Array:
        """Each pair of words gets the best score of its pieces."""
        return pool_max(self.values, self.source_starts, self.target_starts)


@dataclass(frozen=True)
class Scores:
    pair: Pair
    pieces: dict[Direction, Grid]
    """For argmax."""
    words: Array
    """[source words, target words], scaled so that a softmax along either axis is an emission."""
    evidence: dict[str, Array] = field(default_factory=dict)
    """What else a link head reads."""
    likeness: Array | None = None
    """As `words`, from 0 to 1: whether the two words are alike at all, whatever their rivals."""


Scorer = Callable[[Sequence[Pair]], list[Scores]]


class Cutter(Protocol):
    """Cuts one side's words into pieces."""

    @property
    def unknown_id(self) -> int: ...

    @property
    def ids(self) -> Callable[[str], tuple[int, ...]]: ...

    def count(self, words: Words) -> int: ...


class Method(Protocol):
    @property
    def vocabularies(self) -> Sequence[tuple[Cutter, Cutter]]:
        """Each way in which it cuts a source and a target."""

    @property
    def capacity(self) -> int:
        """The most pieces that it takes on a side."""

    def scorer(self, window: Sequence[Pair]) -> Scorer:
        """A function that scores any batch of these pairs. Threads may share it.

        No pair is over capacity, and every word has at least one piece.
        """


def word_starts(words: Sequence[Sized]) -> Array:
    return np.cumsum([0, *map(len, words[:-1])])


def pool_max(values: Array, source_starts: Array, target_starts: Array) -> Array:
    """Pieces to words, over the last two axes."""
    return np.maximum.reduceat(np.maximum.reduceat(values, source_starts, -2), target_starts, -1)


def softmax(values: Array, axis: int) -> Array:
    """Where everything along the axis is barred, the result is uniform."""
    values = np.maximum(values, -1e30)
    weights = np.exp(values - values.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)
