"""A translation model set to one direction, and its attention over the source."""

from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain
from typing import Literal

import numpy as np

from shiftalign.engines.ops import Array, Weights
from shiftalign.errors import ShiftalignError
from shiftalign.models.backbone import Backbone
from shiftalign.models.spec import Frame, Stack, Writing
from shiftalign.models.transformer import cross_attention

Pieces = Sequence[Sequence[int]]
"""A sentence's ids, word by word."""


class DirectedModel:
    def __init__(self, backbone: Backbone, frame: Frame, *, reverse: bool) -> None:
        """If `reverse`, the model reads a pair's target and writes its source."""
        assert backbone.spec.decoder is not None
        self.backbone, self.frame, self.reverse = backbone, frame, reverse
        self.decoder: Stack = backbone.spec.decoder
        self.capacity = backbone.spec.max_pieces - max(
            len(frame.before) + len(frame.after), len(frame.decoder_start)
        )

    @property
    def direction(self) -> Literal["forward", "reverse"]:
        return "reverse" if self.reverse else "forward"

    @property
    def writing(self) -> Writing:
        if (writing := self.backbone.spec.writing) is None:
            raise ShiftalignError(
                f"{self.backbone.name} has no output layer, so it cannot translate"
            )
        return writing

    def output_weights(self) -> dict[str, Array]:
        """The layer that turns a state into logits."""
        weight = self.backbone.tables[self.writing.table].whole() * np.float32(self.writing.scale)
        if not self.backbone.engine.quantized:
            return {"output.weight": weight}
        from shiftalign.engines.onnx_graph import quantize_matrix

        return dict(zip(("output.weight", "output.scale"), quantize_matrix(weight), strict=True))

    def framed(
        self, pairs: Sequence[tuple[Pieces, Pieces]]
    ) -> tuple[list[list[int]], list[list[int]]]:
        """The encoder's and the decoder's input for each (read, written)."""
        read = [[*self.frame.before, *chain(*words), *self.frame.after] for words, _ in pairs]
        return read, [[*self.frame.decoder_start, *chain(*words)] for _, words in pairs]

    def text_of(self, read: Sequence[int], written: Sequence[int]) -> tuple[slice, slice]:
        """The steps from the one that predicts the first piece, and the places of the text."""
        steps = slice(len(self.frame.decoder_start) - 1, len(written))
        return steps, slice(len(self.frame.before), len(read) - len(self.frame.after))

    def module_weights(self, module: Weights | None) -> dict[str, Array]:
        """An alignment module as the networks read it, with 1/sqrt(d) folded into the query."""
        return {
            f"module.{name}": x * self.decoder.head_width**-0.5 if name.startswith("query") else x
            for name, x in (module or {}).items()
        }

    def inputs(
        self, read: Sequence[Sequence[int]], written: Sequence[Sequence[int]]
    ) -> dict[str, Array]:
        """For `transformer.py`, from sentences that are already in their frames."""
        return self.encoder_inputs(read) | self.backbone.inputs("decoder", self.decoder, written)[0]

    def encoder_inputs(self, read: Sequence[Sequence[int]]) -> dict[str, Array]:
        inputs, packing = self.backbone.inputs("encoder", self.backbone.spec.encoder, read)
        inputs["memory.spread"] = packing.spread(self.decoder.n_heads)
        inputs["memory.bias"] = packing.key_bias()
        return inputs


class AttentionReader:
    """Runs a translator as far as the last of some layers."""

    def __init__(
        self, translator: DirectedModel, layers: Collection[int], module: Weights | None = None
    ) -> None:
        """An alignment `module` answers in place of the last layer."""
        self.translator = translator
        encoder, decoder = translator.backbone.spec.encoder, translator.decoder
        self._run = translator.backbone.compile(
            partial(cross_attention, encoder=encoder, decoder=decoder, wanted=frozenset(layers)),
            translator.module_weights(module),
        )

    def __call__(self, pairs: Sequence[tuple[Pieces, Pieces]]) -> list[dict[int, Array]]:
        """For each (read, written) pair, by layer: [heads, written pieces + 1, read pieces].

        Row k is the step that predicts written piece k, and so row k + 1 is the step that has it
        as input. Columns for tags, prompts and EOS are dropped, with no renormalising.
        """
        backbone, (read, written) = self.translator.backbone, self.translator.framed(pairs)
        layers = self._run(self.translator.inputs(read, written))
        for weights in layers.values():
            backbone.check_finite(weights)
        found = []
        for k, (source, target) in enumerate(zip(read, written, strict=True)):
            rows, columns = self.translator.text_of(source, target)
            found.append({int(layer): w[k, :, rows, columns].copy() for layer, w in layers.items()})
        return found
