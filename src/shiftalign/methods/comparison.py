"""Compare every source word with every target word of a batch of pairs, on the encoder's device.

Stored link heads were fitted to exactly these numbers, so the arithmetic must not change. Arrays
are padded to the batch's longest sentence. The padding is finite, and means nothing.
"""

from collections.abc import Sequence
from functools import cached_property, partial, reduce

import numpy as np

from shiftalign.backbones.encoder import EncodedBatch
from shiftalign.folders.head_folder import SimilarityConfig
from shiftalign.runtime.arrays import library_of, norms, pad, rows, to_device_of
from shiftalign.runtime.ops import Tensor
from shiftalign.text.words import Pair


class PaddedSide:
    """Holds the encoded sources or targets of a batch, and pools subwords into words."""

    def __init__(self, encoded: EncodedBatch, indices: Sequence[int]) -> None:
        """Take the sentences that stand at these indices in `encoded`."""
        to_device = partial(to_device_of, next(iter(encoded.states.values())))
        self._encoded, self._indices = encoded, to_device(np.array(indices))
        sizes = pad([encoded.sizes[index] for index in indices], int)
        self.sizes = sizes
        """The number of subwords in each word, as [batch, words]. It stays on the host."""
        ends = sizes.cumsum(1)
        starts = ends - sizes
        positions = np.arange(ends.max())
        # Padding repeats each sentence's last subword.
        padded_positions = np.minimum(positions, ends[:, -1:] - 1)
        self._state_rows = to_device(encoded.first_rows[indices, None] + padded_positions)
        # Whether each subword is in each word, as [batch, words, subwords].
        membership = (starts[..., None] <= positions) & (positions < ends[..., None])
        self._membership = to_device(membership.astype(np.float32))
        self._averaging = to_device((membership / sizes.clip(1)[..., None]).astype(np.float32))
        self.subword_mask = to_device(membership.any(1)[..., None].astype(np.float32))
        """A mask that is 1 for a subword and 0 for padding, as [batch, subwords, 1]."""
        self.word_mask = to_device((sizes > 0)[..., None].astype(np.float32))
        """A mask that is 1 for a word and 0 for padding, as [batch, words, 1]."""
        # Item n is [batch, words]: each word's nth subword, or its last, in the flattened batch.
        steps = np.minimum(np.arange(sizes.max())[:, None, None], sizes - 1)
        sentence_starts = len(positions) * np.arange(len(sizes))[:, None]
        self._nth_subwords = to_device(starts + steps + sentence_starts)

    def states(self, layer: int) -> Tensor:
        """Return one layer's hidden states, as [batch, subwords, width]."""
        return rows(self._encoded.states[layer], self._state_rows)

    def word_means(self, states: Tensor) -> Tensor:
        """Average [batch, subwords, width] over each word's subwords, to [batch, words, width]."""
        return self._averaging @ states

    def word_maxima(self, values: Tensor) -> Tensor:
        """Take the maximum of [batch, subwords, ...] over each word, to [batch, words, ...]."""
        flat = values.reshape(-1, *values.shape[2:])
        nth_values = (rows(flat, indices) for indices in self._nth_subwords)
        return reduce(library_of(values).maximum, nth_values)

    def word_attention(self) -> Tensor:
        """Return each word's self-attention to each word, as [batch, words, words, all heads].

        It is summed over the subwords that are attended to, and averaged over those that attend.
        """
        n_batch, n_words, n_subwords = self._membership.shape
        layers = [
            layer[self._indices, :, :n_subwords, :n_subwords] for layer in self._encoded.attention
        ]
        weights = library_of(layers[0]).concatenate(layers, 1).reshape(n_batch, -1, n_subwords)
        to_words = (self._membership @ weights.mT).reshape(n_batch, -1, n_subwords)
        return (self._averaging @ to_words.mT).reshape(n_batch, n_words, n_words, -1)


class Comparison:
    """Computes the cosines between the sources and the targets of a batch."""

    def __init__(self, source: PaddedSide, target: PaddedSide, config: SimilarityConfig) -> None:
        self._source, self._target, self._config = source, target, config
        self._library = library_of(source.word_mask)
        self._states: dict[int, tuple[Tensor, Tensor]] = {}
        compared = list(map(self._kept_states, config.layers))
        if config.centred:
            compared = [
                (_centre(of_source, source.subword_mask), _centre(of_target, target.subword_mask))
                for of_source, of_target in compared
            ]
        self.subword_cosines = self._library.stack([_cosines(*states) for states in compared], -1)
        """The cosines, as [batch, source subwords, target subwords, compared layers]."""
        self._word_means = [
            (source.word_means(of_source), target.word_means(of_target))
            for of_source, of_target in compared
        ]

    @cached_property
    def word_cosines(self) -> Tensor:
        """Return the similarity of each pair of words, as [batch, source words, target words].

        It is the mean of two cosines. That of the words' closest subwords finds a shared stem, and
        that of the words' mean vectors compares them whole.
        """
        of_means = sum(_cosines(*means) for means in self._word_means) / len(self._word_means)
        return (self._pool_to_words(self.subword_cosines).mean(-1) + of_means) / 2

    def evidence(self, vector_layer: int) -> dict[str, Tensor]:
        """Return the tensors that a link head reads, by name, with word vectors from one layer.

        "cosines" is [batch, source words, target words, channels]. It has a channel for each layer
        from the embeddings up, and a last one for the top layer's centred word vectors.
        """
        source, target = self._source, self._target
        top_layer = max(self._config.layers)
        vectors = self._uncentred_word_means(vector_layer)
        by_layer = [self._uncentred_cosines(layer) for layer in range(top_layer + 1)]
        source_means, target_means = self._uncentred_word_means(top_layer)
        centred_cosines = _cosines(
            _centre(source_means, source.word_mask), _centre(target_means, target.word_mask)
        )
        pooled_cosines = self._pool_to_words(self._library.stack(by_layer, -1))
        channels = pooled_cosines, centred_cosines[..., None]
        evidence = {"cosines": self._library.concatenate(channels, -1)}
        for name, side, side_vectors in zip(Pair._fields, (source, target), vectors, strict=True):
            evidence[f"{name}.sizes"] = side.sizes
            evidence[f"{name}.vectors"] = side_vectors
            evidence[f"{name}.attention"] = side.word_attention()
        return evidence

    def _uncentred_cosines(self, layer: int) -> Tensor:
        """Return one layer's cosines, as [batch, source subwords, target subwords]."""
        if layer in self._config.layers and not self._config.centred:
            return self.subword_cosines[..., self._config.layers.index(layer)]
        states = self._states.get(layer) or (self._source.states(layer), self._target.states(layer))
        return _cosines(*states)

    def _uncentred_word_means(self, layer: int) -> tuple[Tensor, Tensor]:
        """Return one layer's source and target word vectors, as [batch, words, width]."""
        if layer in self._config.layers and not self._config.centred:
            return self._word_means[self._config.layers.index(layer)]
        of_source, of_target = self._kept_states(layer)
        return self._source.word_means(of_source), self._target.word_means(of_target)

    def _kept_states(self, layer: int) -> tuple[Tensor, Tensor]:
        """Return one layer's source and target states, and keep them to be used again."""
        if layer not in self._states:
            self._states[layer] = self._source.states(layer), self._target.states(layer)
        return self._states[layer]

    def _pool_to_words(self, values: Tensor) -> Tensor:
        """Give each pair of words the maximum over their subwords, which are on axes 1 and 2."""
        by_source_word = self._source.word_maxima(values)
        return self._target.word_maxima(by_source_word.swapaxes(1, 2)).swapaxes(1, 2)


def _centre(states: Tensor, mask: Tensor) -> Tensor:
    """Subtract each sentence's mean vector from states of [batch, length, width].

    The sum is divided by one more than the length, so a one-word sentence does not become zero.
    """
    return states - mask.mT @ states / (mask.sum(1, keepdims=True) + 1)


def _cosines(first: Tensor, second: Tensor) -> Tensor:
    """Return the cosines between [batch, n, width] and [batch, m, width], as [batch, n, m]."""
    return (first @ second.mT) / (norms(first)[:, :, None] * norms(second)[:, None, :])
