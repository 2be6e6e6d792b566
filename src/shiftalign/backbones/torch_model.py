"""A whole translation model in torch and float32, for methods that need gradients."""

from collections import ChainMap
from collections.abc import Mapping
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from shiftalign.backbones import transformer
from shiftalign.backbones.directed import DirectedModel, IdBatch
from shiftalign.runtime.torch_engine import OnDevice, TorchOps

Inputs = dict[str, Tensor]


class TorchModel:
    """States are packed as [pieces, width]; `padded` spreads them out."""

    def __init__(
        self,
        directed: DirectedModel,
        changed: Mapping[str, Tensor] | None = None,
        dropout: float = 0.0,
    ) -> None:
        """`changed` weights come before the backbone's. An embedding table is NAME.table."""
        self.directed, self._changed = directed, changed or {}
        backbone = self._backbone = directed.backbone
        self.device, self.generation = backbone.engine.device, directed.generation
        self._stacks = {"encoder": backbone.config.encoder, "decoder": directed.decoder}
        frozen = OnDevice(backbone.weights, self.device, torch.float32)
        self._weights: Mapping[str, Tensor] = ChainMap(self._changed, frozen)  # type: ignore[arg-type]
        self._ops = TorchOps(self._weights, dropout)
        self._output = self._changed.get(f"{self.generation.table}.table")
        if self._output is None:
            self._output = self.tensor(backbone.tables[self.generation.table].whole())

    def tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.device)

    def word_vectors(self, side: str, sentences: IdBatch) -> Tensor:
        """The scaled embeddings of the 'encoder' or the 'decoder', without positions."""
        stack, ids = self._stacks[side], np.fromiter(chain(*sentences), np.int64)
        if (table := self._changed.get(f"{stack.table}.table")) is not None:
            return table.index_select(0, self.tensor(ids)) * stack.embedding_scale
        return self.tensor(self._backbone.word_vectors(stack, ids))

    def inputs(self, read: IdBatch, written: IdBatch, *, causal: bool = True) -> Inputs:
        arrays = self.directed.inputs(read, written)
        if not causal:
            packing = transformer.Packing([*map(len, written)])
            arrays["decoder.bias"] = packing.self_bias(
                self._backbone.distance_bias("decoder"), False
            )
        inputs = {name: self.tensor(x) for name, x in arrays.items()}
        for (side, stack), sentences in zip(self._stacks.items(), (read, written), strict=True):
            if f"{stack.table}.table" in self._changed:
                frozen = self._backbone.word_vectors(
                    stack, np.fromiter(chain(*sentences), np.int64)
                )
                inputs[f"{side}.embedded"] += self.word_vectors(side, sentences) - self.tensor(
                    frozen
                )
        return inputs

    def encode(self, inputs: Inputs) -> Tensor:
        return transformer.encoded(self._ops, inputs, self._stacks["encoder"])

    def decode(self, inputs: Inputs, memory: Tensor) -> list[Tensor]:
        """Each layer's output. The last has been through the final norm, if there is one."""
        stack = self._stacks["decoder"]
        states, _ = transformer.decode(self._ops, inputs, stack, memory, stack.n_layers)
        block = transformer.Block(self._ops, inputs, "decoder", stack)
        return [*states[1:-1], block.norm(states[-1], "decoder.final_norm")]

    def attention(self, inputs: Inputs, memory: Tensor, layer: int) -> Tensor:
        """[sentences, heads, steps, read places], with more padding than `padded` has."""
        stack = self._stacks["decoder"]
        query, _ = transformer.query(self._ops, inputs, stack, memory, layer)
        block = transformer.Block(self._ops, inputs, "decoder", stack)
        return block.weights(query, memory, f"decoder.{layer}.cross", "memory")

    def logits(self, states: Tensor) -> Tensor:
        assert self._output is not None
        scaled = states * self.generation.scale
        return torch.nn.functional.linear(scaled, self._output, self._weights.get("output.bias"))


def padded(packed: Tensor, sentences: IdBatch, fill: float = 0) -> Tensor:
    return pad_sequence(list(packed.split([*map(len, sentences)])), True, fill)
