"""A translation model set to one direction, and its attention over the source."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np

from shiftalign.backbones.backbone import Backbone
from shiftalign.backbones.config import GenerationConfig, SpecialTokens, StackConfig
from shiftalign.backbones.transformer import cross_attention
from shiftalign.backbones.vocabulary import Vocabulary
from shiftalign.errors import ShiftalignError
from shiftalign.runtime.ops import Array, Tensor, Weights
from shiftalign.text.words import Pair

Pieces = Sequence[Sequence[int]]
"""A sentence's ids, word by word."""
IdBatch = Sequence[Sequence[int]]
"""Sentences with their special tokens. Step k of the decoder has id k as input, and predicts
id k + 1."""


class DirectedModel:
    """A translation model with the special tokens of one direction."""

    def __init__(self, backbone: Backbone, special_tokens: SpecialTokens, *, reverse: bool) -> None:
        """If `reverse`, the model reads a pair's target and writes its source."""
        assert backbone.config.decoder is not None
        self.backbone, self.special_tokens, self.reverse = backbone, special_tokens, reverse
        self.decoder: StackConfig = backbone.config.decoder
        self.capacity = backbone.config.max_pieces - max(
            len(special_tokens.before) + len(special_tokens.after),
            len(special_tokens.decoder_start),
        )

    @property
    def direction(self) -> Literal["forward", "reverse"]:
        return "reverse" if self.reverse else "forward"

    @property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        """For a pair's source and its target."""
        read, written = self.backbone.source_vocabulary, self.backbone.target_vocabulary
        return (written, read) if self.reverse else (read, written)

    def piece_ids(self, pairs: Sequence[Pair]) -> list[tuple[Pieces, Pieces]]:
        """What the model reads of each pair, and what it writes."""
        found: list[tuple[Pieces, Pieces]] = []
        for pair in pairs:
            read, written = pair.swapped() if self.reverse else pair
            read_ids = [self.backbone.source_vocabulary.ids(word) for word in read]
            written_ids = [self.backbone.target_vocabulary.ids(word) for word in written]
            found.append((read_ids, written_ids))
        return found

    @property
    def generation(self) -> GenerationConfig:
        if (generation := self.backbone.config.generation) is None:
            raise ShiftalignError(
                f"{self.backbone.name} has no output layer, so it cannot translate"
            )
        return generation

    def output_weights(self) -> dict[str, Array]:
        """The layer that turns a state into logits: [vocabulary, width]."""
        weight = self.backbone.tables[self.generation.table].whole() * np.float32(
            self.generation.scale
        )
        if not self.backbone.engine.quantized:
            return {"output.weight": weight}
        from shiftalign.runtime.onnx_graph import quantize_matrix

        return dict(zip(("output.weight", "output.scale"), quantize_matrix(weight), strict=True))

    def with_special_tokens(
        self, pairs: Sequence[tuple[Pieces, Pieces]]
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The encoder's and the decoder's input for each (read, written)."""
        read = [
            [*self.special_tokens.before, *chain(*words), *self.special_tokens.after]
            for words, _ in pairs
        ]
        return read, [[*self.special_tokens.decoder_start, *chain(*words)] for _, words in pairs]

    def text_of(self, read: Sequence[int], written: Sequence[int]) -> tuple[slice, slice]:
        """The steps from the one that predicts the first piece, and the places of the text."""
        steps = slice(len(self.special_tokens.decoder_start) - 1, len(written))
        return steps, slice(
            len(self.special_tokens.before), len(read) - len(self.special_tokens.after)
        )

    def inputs(
        self, read: Sequence[Sequence[int]], written: Sequence[Sequence[int]]
    ) -> dict[str, Array]:
        """For `transformer.py`, from sentences that already have their special tokens."""
        return self.encoder_inputs(read) | self.backbone.inputs("decoder", self.decoder, written)[0]

    def encoder_inputs(self, read: Sequence[Sequence[int]]) -> dict[str, Array]:
        inputs, packing = self.backbone.inputs("encoder", self.backbone.config.encoder, read)
        inputs["memory.spread"] = packing.spread(self.decoder.n_heads)
        inputs["memory.bias"] = packing.key_bias()
        return inputs


class AttentionReader:
    """Runs a model as far as the last of some layers, and gives their attention.

    Args:
        network: Stands in for `cross_attention`, and has its arguments.
        added_weights: Those that `network` reads beside the model's own.
    """

    def __init__(
        self,
        model: DirectedModel,
        layers: Collection[int],
        network: Callable[..., dict[str, Tensor]] = cross_attention,
        added_weights: Weights | None = None,
    ) -> None:
        self.model = model
        stacks = {"encoder": model.backbone.config.encoder, "decoder": model.decoder}
        network = partial(network, **stacks, wanted=frozenset(layers))
        self._run = model.backbone.compile(network, added_weights)

    def __call__(self, pairs: Sequence[tuple[Pieces, Pieces]]) -> list[dict[int, Array]]:
        """For each (read, written) pair, by layer: [heads, written pieces + 1, read pieces].

        Row k is the step that predicts written piece k, and so row k + 1 is the step that has it
        as input. Columns for tags, prompts and EOS are dropped, with no renormalising.
        """
        backbone, (read, written) = self.model.backbone, self.model.with_special_tokens(pairs)
        layers = self._run(self.model.inputs(read, written))
        for weights in layers.values():
            backbone.check_finite(weights)
        found = []
        for k, (source, target) in enumerate(zip(read, written, strict=True)):
            rows, columns = self.model.text_of(source, target)
            found.append({int(layer): w[k, :, rows, columns].copy() for layer, w in layers.items()})
        return found
