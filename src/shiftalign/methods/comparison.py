"""Compare every source word with every target word of a batch of pairs, on the encoder's device.

Stored link heads were fitted to exactly these numbers. In the shapes, n and m count the words of
the longest source and target. What lies past a sentence's end is finite, and means nothing.
"""

from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from shiftalign.backbones.encoder import EncodedBatch
from shiftalign.folders.head_folder import SimilarityConfig
from shiftalign.runtime.arrays import beside, library_of, norms, pad, rows
from shiftalign.runtime.ops import Tensor


class Side:
    """The sources or the targets of a batch, padded to one length."""

    def __init__(self, encoded: EncodedBatch, numbers: Sequence[int]) -> None:
        """`numbers` are its sentences' places in `encoded`."""
        move = partial(beside, next(iter(encoded.states.values())))
        self.sizes = sizes = pad([encoded.sizes[k] for k in numbers], int)  # [batch, words]
        ends = sizes.cumsum(1)
        starts, pieces = ends - sizes, np.arange(ends.max())
        membership = (starts[..., None] <= pieces) & (pieces < ends[..., None])
        self._encoded, self._numbers = encoded, move(np.array(numbers))
        self._rows = move(encoded.firsts[numbers, None] + np.minimum(pieces, ends[:, -1:] - 1))
        self._membership = move(membership.astype(np.float32))  # [batch, words, pieces]
        self._averaging = move((membership / sizes.clip(1)[..., None]).astype(np.float32))
        self.real_pieces = move(membership.any(1)[..., None].astype(np.float32))
        self.real_words = move((sizes > 0)[..., None].astype(np.float32))
        # [longest word, batch, words]: each word's first piece, then its second or last, and so on.
        steps = np.minimum(np.arange(sizes.max())[:, None, None], sizes - 1)
        self._nth_pieces = move(starts + steps + len(pieces) * np.arange(len(sizes))[:, None])

    def states(self, layer: int) -> Tensor:
        """[batch, pieces, width]"""
        return rows(self._encoded.states[layer], self._rows)

    def means(self, states: Tensor) -> Tensor:
        """[batch, pieces, width] to [batch, words, width]"""
        return self._averaging @ states

    def maxima(self, values: Tensor) -> Tensor:
        """[batch, pieces, ...] to [batch, words, ...]"""
        flat = values.reshape(-1, *values.shape[2:])
        return reduce(library_of(values).maximum, (rows(flat, k) for k in self._nth_pieces))

    def attention(self) -> Tensor:
        """[batch, words, words, heads of every layer]: a word's mean attention to another."""
        n_batch, n_words, n_pieces = self._membership.shape
        layers = [x[self._numbers, :, :n_pieces, :n_pieces] for x in self._encoded.attention]
        weights = library_of(layers[0]).concatenate(layers, 1).reshape(n_batch, -1, n_pieces)
        to_words = (self._membership @ weights.mT).reshape(n_batch, -1, n_pieces)
        return (self._averaging @ to_words.mT).reshape(n_batch, n_words, n_words, -1)


class Comparison:
    """Two words score the mean of two cosines: of their closest pieces, and of their means."""

    def __init__(self, source: Side, target: Side, config: SimilarityConfig) -> None:
        self._sides, self._config = (source, target), config
        self._xp = library_of(source.real_words)
        self._states = {
            layer: (source.states(layer), target.states(layer)) for layer in config.layers
        }
        compared = list(self._states.values())
        if config.centred:
            compared = [
                (_centred(a, source.real_pieces), _centred(b, target.real_pieces))
                for a, b in compared
            ]
        self.pieces = self._xp.stack([_cosines(a, b) for a, b in compared], -1)
        """[batch, source pieces, target pieces, compared layers]"""
        self._means = [(source.means(a), target.means(b)) for a, b in compared]

    @cached_property
    def words(self) -> Tensor:
        """[batch, n, m]. The best pair of pieces finds a shared stem; the means, the whole word."""
        whole = sum(_cosines(a, b) for a, b in self._means) / len(self._means)
        return (self._pooled(self.pieces).mean(-1) + whole) / 2

    def evidence(self, vector_layer: int) -> dict[str, Tensor]:
        """The tensors that `decoding/head_inputs.py` reads."""
        source, target = self._sides
        layers, top = self._config.layers, max(self._config.layers)
        by_layer = [
            self.pieces[..., layers.index(layer)]
            if layer in layers and not self._config.centred
            else _cosines(source.states(layer), target.states(layer))
            for layer in range(top + 1)
        ]
        centred = (
            _centred(side.means(states), side.real_words)
            for side, states in zip(self._sides, self._states[top], strict=True)
        )
        channels = self._pooled(self._xp.stack(by_layer, -1)), _cosines(*centred)[..., None]
        evidence = {"cosines": self._xp.concatenate(channels, -1)}  # [batch, n, m, layers + 2]
        for name, side in ("source", source), ("target", target):
            evidence[f"{name}.sizes"] = side.sizes  # On the host.
            evidence[f"{name}.vectors"] = side.means(side.states(vector_layer))
            evidence[f"{name}.attention"] = side.attention()
        return evidence

    def _pooled(self, pieces: Tensor) -> Tensor:
        source, target = self._sides
        return target.maxima(source.maxima(pieces).swapaxes(1, 2)).swapaxes(1, 2)


def _centred(states: Tensor, is_real: Tensor) -> Tensor:
    """Dividing by one more than the length leaves something of a one-word sentence."""
    return states - is_real.mT @ states / (is_real.sum(1, keepdims=True) + 1)


def _cosines(a: Tensor, b: Tensor) -> Tensor:
    """[batch, n, width] and [batch, m, width] give [batch, n, m]."""
    return (a @ b.mT) / (norms(a)[:, :, None] * norms(b)[:, None, :])
