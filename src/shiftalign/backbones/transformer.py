"""The Transformer's forward pass for every family, written once for both engines.

Sentences are packed end to end as [pieces, width], so no matrix product is spent on padding.
Only attention spreads them out as [sentences, heads, length, head width].
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.backbones.config import StackConfig
from shiftalign.runtime.ops import Array, Ops, Tensor, padding_bias

# Lengths are padded to whole vector registers. Sums then run in the same order in any batch,
# which matters because int8 rounding would magnify a difference in the last bit.
_LENGTH_STEP = 16


class Packing:
    """Where each piece of a batch of sentences lies, packed and spread out."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.length = math.ceil(max(lengths) / _LENGTH_STEP) * _LENGTH_STEP
        self.present = np.arange(self.length) < np.array(lengths)[:, None]
        self.sentences, self.positions = np.nonzero(self.present)
        self.starts = np.cumsum([0, *lengths])

    def spread(self, n_heads: int) -> Array:
        """[sentences, heads, length] rows of the packed [pieces * heads, head width]."""
        pieces = (self.starts[:-1, None] + np.arange(self.length)) * self.present
        return pieces[:, None, :] * n_heads + np.arange(n_heads)[:, None]

    def gather(self, n_heads: int) -> Array:
        """[pieces, heads] rows of the spread [sentences * heads * length, head width]."""
        heads = self.sentences[:, None] * n_heads + np.arange(n_heads)
        return heads * self.length + self.positions[:, None]

    def key_bias(self) -> Array:
        return padding_bias(self.present)[:, None, None, :]

    def self_bias(self, by_distance: Array | None, causal: bool) -> Array:
        """[sentences, 1 or heads, 1 or length, length], to add to self-attention's scores."""
        bias = self.key_bias()
        distance = np.arange(self.length) - np.arange(self.length)[:, None]
        if by_distance is not None:
            bias = bias + by_distance[:, distance + by_distance.shape[1] // 2]
        return bias + padding_bias(distance <= 0) if causal else bias


@dataclass(frozen=True)
class Block:
    """The parts that every layer of one stack is made of."""

    ops: Ops
    inputs: Mapping[str, Tensor]
    side: str
    stack: StackConfig

    def norm(self, x: Tensor, name: str) -> Tensor:
        if not self.ops.has(name):
            return x
        norm = self.ops.rms_norm if self.stack.rms_norm else self.ops.layer_norm
        return norm(x, name, self.stack.eps)

    def embedded(self) -> Tensor:
        x = self.norm(self.inputs[f"{self.side}.embedded"], f"{self.side}.embedding_norm")
        return self.ops.dropout(x)

    def entering(self, x: Tensor, name: str) -> Tensor:
        return self.norm(x, f"{name}.norm") if self.stack.pre_norm else x

    def leaving(self, x: Tensor, change: Tensor, name: str) -> Tensor:
        x = x + self.ops.dropout(change)
        return x if self.stack.pre_norm else self.norm(x, f"{name}.norm")

    def heads(self, x: Tensor, name: str, layout: str) -> Tensor:
        by_head = self.ops.linear(x, name).reshape(-1, self.stack.head_width)
        return self.ops.rows(by_head, self.inputs[f"{layout}.spread"])

    def weights(self, x: Tensor, keys: Tensor, name: str, layout: str) -> Tensor:
        """[sentences, heads, queries, keys]. The usual 1/sqrt(d) is folded into the query."""
        query = self.heads(x, f"{name}.query", self.side)
        key = self.heads(keys, f"{name}.key", layout)
        return (query @ key.permute(0, 1, 3, 2) + self.inputs[f"{layout}.bias"]).softmax(-1)

    def mixed(self, weights: Tensor, values: Tensor, name: str, layout: str) -> Tensor:
        spread = weights @ self.heads(values, f"{name}.value", layout)
        by_head = spread.reshape(-1, self.stack.head_width)
        packed = self.ops.rows(by_head, self.inputs[f"{self.side}.gather"])
        return self.ops.linear(packed.flatten(1), f"{name}.out")

    def self_attention(self, x: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        name = f"{self.side}.{layer}.self"
        y = self.entering(x, name)
        weights = self.weights(y, y, name, self.side)
        return self.leaving(x, self.mixed(weights, y, name, self.side), name), weights

    def feed_forward(self, x: Tensor, layer: int) -> Tensor:
        name = f"{self.side}.{layer}.ffn"
        y = self.entering(x, name)
        hidden = self.ops.activate(self.ops.linear(y, f"{name}.up"), self.stack.activation)
        if self.ops.has(f"{name}.gate"):
            hidden = hidden * self.ops.linear(y, f"{name}.gate")
        return self.leaving(x, self.ops.linear(hidden, f"{name}.down"), name)


def encode(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, n_layers: int
) -> tuple[list[Tensor], list[Tensor]]:
    """The states after the embedding and each of the first layers, and those layers' attention."""
    block = Block(ops, inputs, "encoder", stack)
    states, attention = [block.embedded()], []
    for layer in range(1, n_layers + 1):
        x, weights = block.self_attention(states[-1], layer)
        states.append(block.feed_forward(x, layer))
        attention.append(weights)
    return states, attention


def named_outputs(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    stack: StackConfig,
    layers: Sequence[int],
    *,
    attention: bool,
) -> dict[str, Tensor]:
    """These layers' 'states.LAYER', and perhaps the 'attention.LAYER' of all that ran."""
    states, weights = encode(ops, inputs, stack, max(layers))
    outputs = {f"states.{layer}": states[layer] for layer in layers}
    if attention:
        outputs |= {f"attention.{k}": x for k, x in enumerate(weights, 1)}
    return outputs


def encoded(ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig) -> Tensor:
    """What the decoder attends to."""
    top = encode(ops, inputs, encoder, encoder.n_layers)[0][-1]
    return Block(ops, inputs, "encoder", encoder).norm(top, "encoder.final_norm")


def decode(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, memory: Tensor, n_layers: int
) -> tuple[list[Tensor], list[Tensor]]:
    """As `encode`, teacher-forced, with the attention over the source."""
    block = Block(ops, inputs, "decoder", stack)
    states, weights = [block.embedded()], []
    for layer in range(1, n_layers + 1):
        name = f"decoder.{layer}.cross"
        x, _ = block.self_attention(states[-1], layer)
        weights.append(block.weights(block.entering(x, name), memory, name, "memory"))
        x = block.leaving(x, block.mixed(weights[-1], memory, name, "memory"), name)
        states.append(block.feed_forward(x, layer))
    return states, weights


def query(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, memory: Tensor, layer: int
) -> tuple[Tensor, list[Tensor]]:
    """The input of a layer's attention over the source, and the earlier layers' attention."""
    states, weights = decode(ops, inputs, stack, memory, layer - 1)
    block = Block(ops, inputs, "decoder", stack)
    x, _ = block.self_attention(states[-1], layer)
    return block.entering(x, f"decoder.{layer}.cross"), weights


def cross_attention(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    encoder: StackConfig,
    decoder: StackConfig,
    wanted: Collection[int],
) -> dict[str, Tensor]:
    """Teacher-forced attention over the source in the wanted layers. Nothing after it is run.

    Each is [sentences, heads, steps, read places], under its layer's number.
    """
    last, memory = max(wanted), encoded(ops, inputs, encoder)
    x, weights = query(ops, inputs, decoder, memory, last)
    name = f"decoder.{last}.cross"
    weights.append(Block(ops, inputs, "decoder", decoder).weights(x, memory, name, "memory"))
    return {str(layer): weights[layer - 1] for layer in sorted(wanted)}


def module_inputs(
    ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig, decoder: StackConfig, layer: int
) -> dict[str, Tensor]:
    """What a layer's attention over the source makes its 'query' and its 'key' from."""
    memory = encoded(ops, inputs, encoder)
    return {"query": query(ops, inputs, decoder, memory, layer)[0], "key": memory}


def likelihood(
    ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig, decoder: StackConfig
) -> dict[str, Tensor]:
    """The log probabilities at the places 'following' of the flattened [steps, vocabulary]."""
    top = decode(ops, inputs, decoder, encoded(ops, inputs, encoder), decoder.n_layers)[0][-1]
    logits = ops.linear(
        Block(ops, inputs, "decoder", decoder).norm(top, "decoder.final_norm"), "output"
    )
    return {"likelihood": logits.log_softmax(-1).reshape(-1)[inputs["following"]]}
