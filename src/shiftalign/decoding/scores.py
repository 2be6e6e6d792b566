"""The score matrices that every method gives, and the interface of the decoders that read them."""

from collections.abc import Callable, Sequence, Sized
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from shiftalign.links.alignment import Cell
from shiftalign.runtime.ops import Array, Tensor
from shiftalign.text.words import Pair

Direction = Literal["forward", "reverse"]
"""In 'forward', each target subword chooses a source subword. In 'reverse', the source chooses."""


@dataclass(frozen=True)
class SubwordScores:
    """One direction's log scores between the subwords of a pair."""

    values: Array
    """[source subwords, target subwords]: the scores. Minus infinity forbids a link."""
    source_starts: Array
    """[source words]: the index of each word's first subword."""
    target_starts: Array
    """[target words]: the index of each word's first subword."""

    @classmethod
    def of_words(cls, values: Array) -> "SubwordScores":
        """Wrap a [source words, target words] matrix, treating each word as one subword."""
        return cls(values, *map(np.arange, values.shape))

    def transposed(self) -> "SubwordScores":
        """Return the same scores with source and target exchanged."""
        return SubwordScores(self.values.T, self.target_starts, self.source_starts)

    def by_words(self) -> Array:
        """Return [source words, target words], each cell with the best score of its subwords."""
        return pool_max(self.values, self.source_starts, self.target_starts)


@dataclass(frozen=True)
class Scores:
    """All the scores that a method gives one sentence pair."""

    pair: Pair
    subwords: dict[Direction, SubwordScores]
    """Each direction's scores between subwords, which the argmax decoder reads."""
    words: Array
    """[source words, target words], scaled so that a softmax along either axis is an emission."""
    evidence: dict[str, Tensor] = field(default_factory=dict)
    """The encoder's tensors that a link head reads. They cover the whole batch, on its device."""
    similarities: Array | None = None
    """[source words, target words]: how alike two words are, from 0 to 1, whatever the others."""


def word_starts(words: Sequence[Sized]) -> Array:
    """Return the index of each word's first subword, given the subwords of each word."""
    return np.cumsum([0, *map(len, words[:-1])])


def pool_max(values: Array, source_starts: Array, target_starts: Array) -> Array:
    """Reduce [..., source subwords, target subwords] to words, by the maximum over their subwords.

    The two `starts` give the index of each word's first subword.
    """
    return np.maximum.reduceat(np.maximum.reduceat(values, source_starts, -2), target_starts, -1)


def softmax(values: Array, axis: int) -> Array:
    """Return the softmax along an axis. It is uniform where all the values are minus infinity."""
    values = np.maximum(values, -1e30)
    weights = np.exp(values - values.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def sigmoid(logits: Array | float) -> Array:
    """Return the logistic function of logits, in a form that cannot overflow."""
    return (1 + np.tanh(logits / 2)) / 2


LinkProbabilities = dict[Cell, float]
"""A pair's links, as a map from (source word, target word) to the link's probability."""

Decoder = Callable[[Sequence[Scores]], list[LinkProbabilities]]
"""A function from the scores of a batch of pairs to each pair's links."""


def links_above(probabilities: Array, threshold: float) -> LinkProbabilities:
    """Return the cells of a [source words, target words] matrix that are above the threshold."""
    rows, columns = np.nonzero(probabilities > threshold)
    cells = zip(rows.tolist(), columns.tolist(), strict=True)
    return dict(zip(cells, probabilities[rows, columns].tolist(), strict=True))
