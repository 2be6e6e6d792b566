"""A multilingual encoder, run as far as the last layer that is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from shiftalign.backbones.backbone import Backbone, EncoderRun
from shiftalign.backbones.config import ANY_LANGUAGE
from shiftalign.runtime.arrays import library_of, on_host, padded_to
from shiftalign.runtime.ops import Array, Tensor
from shiftalign.text.words import Words


@dataclass(frozen=True)
class Encoded:
    """One sentence on the host, without the tokens that the encoder puts around it."""

    sizes: Array
    """Each word's number of pieces."""
    states: Array
    """[wanted layers, pieces, width]"""
    attention: Array | None
    """[heads of every layer that ran, pieces, pieces]"""

    @cached_property
    def starts(self) -> Array:
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def averaging(self) -> Array:
        """[words, pieces], to multiply pieces' states into words' means."""
        return np.repeat(np.diag(1 / self.sizes).astype(np.float32), self.sizes, axis=1)


@dataclass(frozen=True)
class EncodedBatch:
    """Sentences, on the engine's device."""

    sizes: Sequence[Array]
    """For each sentence, each word's number of pieces."""
    firsts: Array
    """For each sentence, the row of `states` that has its first word's first piece."""
    states: dict[int, Tensor]
    """By layer, [rows, width]."""
    attention: Sequence[Tensor]
    """For each layer that ran, [sentences, heads, pieces, pieces] from the first word on."""

    def only(self, k: int) -> "EncodedBatch":
        """One sentence. Nothing is copied."""
        first, n = int(self.firsts[k]), int(self.sizes[k].sum())
        return EncodedBatch(
            [self.sizes[k]],
            np.zeros(1, int),
            {layer: states[first : first + n] for layer, states in self.states.items()},
            [weights[k : k + 1, :, :n, :n] for weights in self.attention],
        )


def joined(parts: Sequence[EncodedBatch]) -> EncodedBatch:
    if len(parts) == 1:
        return parts[0]
    layers = list(parts[0].states)
    concatenate = library_of(parts[0].states[layers[0]]).concatenate
    offsets = np.cumsum([0, *(len(part.states[layers[0]]) for part in parts[:-1])])
    n = max(int(sizes.sum()) for part in parts for sizes in part.sizes)
    return EncodedBatch(
        [sizes for part in parts for sizes in part.sizes],
        np.concatenate([part.firsts + k for part, k in zip(parts, offsets, strict=True)]),
        {layer: concatenate([part.states[layer] for part in parts]) for layer in layers},
        [
            concatenate([padded_to(padded_to(x[:, :, :n, :n], 2, n), 3, n) for x in layer])
            for layer in zip(*(part.attention for part in parts), strict=True)
        ],
    )


class Encoder:
    """Turns a batch of sentences into their pieces' states, and any attention."""

    def __init__(
        self,
        backbone: Backbone,
        layers: Sequence[int],
        *,
        attention: bool,
        run: EncoderRun | None = None,
    ) -> None:
        """Layer 0 is the embedding. Training gives a `run` of its own."""
        self.backbone, self._layers = backbone, layers
        self._special_tokens = backbone.config.languages.sources[ANY_LANGUAGE]
        self.capacity = backbone.config.max_pieces - len(
            self._special_tokens.before + self._special_tokens.after
        )
        self._run = run or backbone.encoder_layers(layers, attention=attention)

    def batch(self, sentences: Sequence[Words]) -> EncodedBatch:
        before, after = self._special_tokens.before, self._special_tokens.after
        pieces = [list(map(self.backbone.source_vocabulary.ids, words)) for words in sentences]
        ids = [[*before, *chain(*words), *after] for words in pieces]
        with self.backbone.engine.guarded():
            outputs = self._run(ids)
        states = {layer: outputs.pop(f"states.{layer}") for layer in self._layers}
        return EncodedBatch(
            [np.array([len(word) for word in words]) for words in pieces],
            np.cumsum([len(before), *map(len, ids[:-1])]),
            states,
            [weights[:, :, len(before) :, len(before) :] for weights in outputs.values()],
        )

    def __call__(self, sentences: Sequence[Words]) -> list[Encoded]:
        batch = self.batch(sentences)
        with self.backbone.engine.guarded():
            states = {layer: on_host(x) for layer, x in batch.states.items()}
            attention = list(map(on_host, batch.attention))
        self.backbone.check_finite(states[self._layers[-1]])
        batch = EncodedBatch(batch.sizes, batch.firsts, states, attention)
        return [
            Encoded(
                one.sizes[0],
                np.stack(list(one.states.values())),
                np.concatenate(one.attention, 1)[0] if attention else None,
            )
            for one in map(batch.only, range(len(sentences)))
        ]
