"""The Transformer's forward pass for every model family, written once for both engines.

A batch's states are *packed*: its sentences lie end to end as [subwords, width], so that no matrix
product is spent on padding. Only attention pads them to [sentences, heads, length, head width].
The encoder's output, to which the decoder attends, is called the *memory*.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shiftalign.backbones.config import StackConfig
from shiftalign.runtime.ops import Array, Ops, Tensor, padding_bias

# Lengths are padded to whole SIMD vectors, of which the widest hold 16 floats. Sums then run in the
# same order in any batch, which matters because int8 rounding magnifies a change in the last bit.
_LENGTH_STEP = 16


class Packing:
    """The indices and masks that move a batch between its packed and its padded layout."""

    def __init__(self, lengths: Sequence[int]) -> None:
        self.length = math.ceil(max(lengths) / _LENGTH_STEP) * _LENGTH_STEP
        """The length to which every sentence is padded."""
        self.present = np.arange(self.length) < np.array(lengths)[:, None]
        """A [sentences, length] mask that is False for padding."""
        self.sentences, self.positions = np.nonzero(self.present)
        self.starts = np.cumsum([0, *lengths])

    def spread(self, n_heads: int) -> Array:
        """Return the [sentences, heads, length] row indices that turn packed heads into padded.

        They index an array of [subwords * heads, head width].
        """
        subwords = (self.starts[:-1, None] + np.arange(self.length)) * self.present
        return subwords[:, None, :] * n_heads + np.arange(n_heads)[:, None]

    def gather(self, n_heads: int, length: int | None = None) -> Array:
        """Return the [subwords, heads] row indices that turn padded heads back into packed.

        They index an array of [sentences * heads * length, head width]. `length` is by default
        the padded one.
        """
        heads = self.sentences[:, None] * n_heads + np.arange(n_heads)
        return heads * (length or self.length) + self.positions[:, None]

    def key_bias(self) -> Array:
        """Return the [sentences, 1, 1, length] bias that keeps attention away from padding."""
        return padding_bias(self.present)[:, None, None, :]

    def self_bias(self, distance_bias: Array | None, *, causal: bool) -> Array:
        """Return the bias on self-attention scores: padding, relative positions and causal mask.

        Its shape is [sentences, 1 or heads, 1 or length, length].
        """
        bias = self.key_bias()
        distance = np.arange(self.length) - np.arange(self.length)[:, None]
        if distance_bias is not None:
            bias = bias + distance_bias[:, distance + distance_bias.shape[1] // 2]
        return bias + padding_bias(distance <= 0) if causal else bias

    def memory_inputs(self, n_decoder_heads: int) -> dict[str, Array]:
        """Return the named indices and padding bias with which a decoder attends to this batch."""
        return {"memory.spread": self.spread(n_decoder_heads), "memory.bias": self.key_bias()}


@dataclass(frozen=True)
class TransformerBlock:
    """The sublayers of an encoder or a decoder, applied to the packed states of one batch.

    In each method, `name` is the prefix of the weights to use, such as 'encoder.3.self'. `layout`
    says whose packing the keys and values have: 'encoder', 'decoder' or 'memory'.
    """

    ops: Ops
    inputs: Mapping[str, Tensor]
    side: str
    """The stack's name, which is 'encoder' or 'decoder'."""
    stack: StackConfig

    def norm(self, states: Tensor, name: str) -> Tensor:
        """Apply the layer norm `name`, or return the states unchanged if the model lacks it."""
        if not self.ops.has(name):
            return states
        norm = self.ops.rms_norm if self.stack.rms_norm else self.ops.layer_norm
        return norm(states, name, self.stack.eps)

    def input_states(self) -> Tensor:
        """Return the first layer's input: the embeddings, after any norm and dropout."""
        states = self.norm(self.inputs[f"{self.side}.embedded"], f"{self.side}.embedding_norm")
        return self.ops.dropout(states)

    def sublayer_input(self, states: Tensor, name: str) -> Tensor:
        """Return the states as the sublayer `name` reads them: normalised in a pre-norm model."""
        return self.norm(states, f"{name}.norm") if self.stack.pre_norm else states

    def add_residual(self, states: Tensor, sublayer_output: Tensor, name: str) -> Tensor:
        """Add a sublayer's output to the states, and normalise the sum in a post-norm model."""
        states = states + self.ops.dropout(sublayer_output)
        return states if self.stack.pre_norm else self.norm(states, f"{name}.norm")

    def heads(self, states: Tensor, name: str, layout: str) -> Tensor:
        """Apply the linear layer `name`, and return [sentences, heads, length, head width]."""
        by_head = self.ops.linear(states, name).reshape(-1, self.stack.head_width)
        return self.ops.rows(by_head, self.inputs[f"{layout}.spread"])

    def attention_weights(self, states: Tensor, attended: Tensor, name: str, layout: str) -> Tensor:
        """Return the attention of `states` over `attended`, as [sentences, heads, queries, keys].

        Conversion has already folded the usual factor of 1/sqrt(d) into the query's weights.
        """
        # Only the keys need whole SIMD vectors, so a caller may give the queries their own layout.
        query_layout = "queries" if "queries.spread" in self.inputs else self.side
        query = self.heads(states, f"{name}.query", query_layout)
        key = self.heads(attended, f"{name}.key", layout)
        return (query @ key.permute(0, 1, 3, 2) + self.inputs[f"{layout}.bias"]).softmax(-1)

    def attention_output(self, weights: Tensor, attended: Tensor, name: str, layout: str) -> Tensor:
        """Return the weighted sum of the values of `attended`, packed and projected."""
        context = weights @ self.heads(attended, f"{name}.value", layout)
        by_head = context.reshape(-1, self.stack.head_width)
        packed = self.ops.rows(by_head, self.inputs[f"{self.side}.gather"])
        return self.ops.linear(packed.flatten(1), f"{name}.out")

    def self_attention(self, states: Tensor, layer: int) -> tuple[Tensor, Tensor]:
        """Run a layer's self-attention, and return the new states and the attention weights."""
        name = f"{self.side}.{layer}.self"
        normed = self.sublayer_input(states, name)
        weights = self.attention_weights(normed, normed, name, self.side)
        output = self.attention_output(weights, normed, name, self.side)
        return self.add_residual(states, output, name), weights

    def feed_forward(self, states: Tensor, layer: int) -> Tensor:
        """Run a layer's feed-forward sublayer, which may be gated, and return the new states."""
        name = f"{self.side}.{layer}.ffn"
        normed = self.sublayer_input(states, name)
        hidden = self.ops.activate(self.ops.linear(normed, f"{name}.up"), self.stack.activation)
        if self.ops.has(f"{name}.gate"):
            hidden = hidden * self.ops.linear(normed, f"{name}.gate")
        return self.add_residual(states, self.ops.linear(hidden, f"{name}.down"), name)


def encode(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, n_layers: int
) -> tuple[list[Tensor], list[Tensor]]:
    """Run the first `n_layers` layers of the encoder.

    Returns:
        The states after the embedding and after each layer, and each layer's self-attention.
    """
    block = TransformerBlock(ops, inputs, "encoder", stack)
    states_by_layer, attention = [block.input_states()], []
    for layer in range(1, n_layers + 1):
        states, weights = block.self_attention(states_by_layer[-1], layer)
        states_by_layer.append(block.feed_forward(states, layer))
        attention.append(weights)
    return states_by_layer, attention


def encoder_layer_outputs(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    stack: StackConfig,
    layers: Sequence[int],
    *,
    attention: bool,
) -> dict[str, Tensor]:
    """Run the encoder, and return 'states.LAYER' for each of `layers`.

    With `attention`, the result also has 'attention.LAYER' for every layer up to the highest.
    """
    states_by_layer, weights_by_layer = encode(ops, inputs, stack, max(layers))
    outputs = {f"states.{layer}": states_by_layer[layer] for layer in layers}
    if attention:
        for layer, weights in enumerate(weights_by_layer, 1):
            outputs[f"attention.{layer}"] = weights
    return outputs


def encoder_output(ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig) -> Tensor:
    """Run the whole encoder, and return the packed states to which the decoder attends."""
    states_by_layer, _ = encode(ops, inputs, encoder, encoder.n_layers)
    return TransformerBlock(ops, inputs, "encoder", encoder).norm(
        states_by_layer[-1], "encoder.final_norm"
    )


def decode(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, memory: Tensor, n_layers: int
) -> tuple[list[Tensor], list[Tensor]]:
    """Run the first `n_layers` layers of the decoder, with teacher forcing.

    Returns:
        The states after the embedding and after each layer, and each layer's cross-attention.
    """
    block = TransformerBlock(ops, inputs, "decoder", stack)
    states_by_layer, attention = [block.input_states()], []
    for layer in range(1, n_layers + 1):
        name = f"decoder.{layer}.cross"
        states, _ = block.self_attention(states_by_layer[-1], layer)
        normed = block.sublayer_input(states, name)
        weights = block.attention_weights(normed, memory, name, "memory")
        output = block.attention_output(weights, memory, name, "memory")
        states_by_layer.append(block.feed_forward(block.add_residual(states, output, name), layer))
        attention.append(weights)
    return states_by_layer, attention


def decode_to_cross_attention(
    ops: Ops, inputs: Mapping[str, Tensor], stack: StackConfig, memory: Tensor, layer: int
) -> tuple[Tensor, list[Tensor]]:
    """Run the decoder up to the point where `layer` attends to the source.

    Returns:
        The states from which that layer makes its queries, and the earlier layers' cross-attention.
    """
    states_by_layer, attention = decode(ops, inputs, stack, memory, layer - 1)
    block = TransformerBlock(ops, inputs, "decoder", stack)
    states, _ = block.self_attention(states_by_layer[-1], layer)
    return block.sublayer_input(states, f"decoder.{layer}.cross"), attention


def cross_attention(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    encoder: StackConfig,
    decoder: StackConfig,
    wanted: Collection[int],
) -> dict[str, Tensor]:
    """Return the teacher-forced cross-attention of the `wanted` layers, and run nothing after it.

    Each is [sentences, heads, decoder steps, encoder positions], under its layer's number.
    """
    last_layer, memory = max(wanted), encoder_output(ops, inputs, encoder)
    states, attention = decode_to_cross_attention(ops, inputs, decoder, memory, last_layer)
    block, name = TransformerBlock(ops, inputs, "decoder", decoder), f"decoder.{last_layer}.cross"
    attention.append(block.attention_weights(states, memory, name, "memory"))
    return {str(layer): attention[layer - 1] for layer in sorted(wanted)}


def module_inputs(
    ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig, decoder: StackConfig, layer: int
) -> dict[str, Tensor]:
    """Return the states from which a layer's cross-attention makes its 'query' and its 'key'.

    An alignment module that sits beside that layer reads the same two.
    """
    memory = encoder_output(ops, inputs, encoder)
    states, _ = decode_to_cross_attention(ops, inputs, decoder, memory, layer)
    return {"query": states, "key": memory}


def subword_log_probabilities(
    ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig, decoder: StackConfig
) -> dict[str, Tensor]:
    """Return, as 'likelihood', the teacher-forced log probabilities of chosen next subwords.

    The input 'following' chooses them, as indices into the flattened [steps, vocabulary].
    """
    memory = encoder_output(ops, inputs, encoder)
    states_by_layer, _ = decode(ops, inputs, decoder, memory, decoder.n_layers)
    states = TransformerBlock(ops, inputs, "decoder", decoder).norm(
        states_by_layer[-1], "decoder.final_norm"
    )
    log_probabilities = ops.linear(states, "output").log_softmax(-1)
    return {"likelihood": log_probabilities.reshape(-1)[inputs["following"]]}
