"""A multilingual encoder, run as far as the last layer that is needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.config import ANY_LANGUAGE
from shiftalign.runtime.ops import Array
from shiftalign.text.words import Words


@dataclass(frozen=True)
class Encoded:
    """One sentence, without the tokens that the encoder puts around it."""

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
    def membership(self) -> Array:
        """[words, pieces], 1 where the piece is the word's."""
        return np.repeat(np.eye(len(self.sizes), dtype=np.float32), self.sizes, axis=1)

    @cached_property
    def averaging(self) -> Array:
        return self.membership / self.sizes[:, None].astype(np.float32)


class Encoder:
    """Turns a batch of sentences into their pieces' states, and any attention."""

    def __init__(self, backbone: Backbone, layers: Sequence[int], *, attention: bool) -> None:
        """Layer 0 is the embedding."""
        self.backbone, self._layers = backbone, layers
        self._special_tokens = backbone.config.languages.sources[ANY_LANGUAGE]
        self.capacity = backbone.config.max_pieces - len(
            self._special_tokens.before + self._special_tokens.after
        )
        self._run = backbone.encoder_layers(layers, attention=attention)

    def __call__(self, sentences: Sequence[Words]) -> list[Encoded]:
        before, after = self._special_tokens.before, self._special_tokens.after
        pieces = [list(map(self.backbone.source_vocabulary.ids, words)) for words in sentences]
        with_special_tokens = [[*before, *chain(*words), *after] for words in pieces]
        outputs, starts = (
            self._run(with_special_tokens),
            np.cumsum([0, *map(len, with_special_tokens)]),
        )
        states = [outputs.pop(f"states.{layer}") for layer in self._layers]
        self.backbone.check_finite(states[-1])
        encoded = []
        for k, (words, ids) in enumerate(zip(pieces, with_special_tokens, strict=True)):
            text = slice(len(before), len(ids) - len(after))
            maps = [weights[k, :, text, text] for weights in outputs.values()]
            encoded.append(
                Encoded(
                    np.array([len(word) for word in words]),
                    np.stack([layer[starts[k] :][text] for layer in states]),
                    np.concatenate(maps) if maps else None,
                )
            )
        return encoded
