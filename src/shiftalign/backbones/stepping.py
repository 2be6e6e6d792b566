"""The decoder's forward pass for one new piece a hypothesis, written once for both engines.

A sentence's hypotheses share one cache, in which every step has a slot for each of them. A mask
shows a hypothesis only its own ancestors, so the cache is never reordered or copied for a beam.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from shiftalign.backbones.config import StackConfig
from shiftalign.backbones.transformer import Block, encoded
from shiftalign.runtime.ops import Ops, Tensor


def memory(
    ops: Ops, inputs: Mapping[str, Tensor], encoder: StackConfig, decoder: StackConfig
) -> dict[str, Tensor]:
    """The keys and values over the source, each [sentences, heads, pieces, head width]."""
    states, block = encoded(ops, inputs, encoder), Block(ops, inputs, "decoder", decoder)
    names = [
        f"decoder.{layer}.cross.{role}"
        for layer in range(1, decoder.n_layers + 1)
        for role in ("key", "value")
    ]
    if ops.has("module.key"):
        names.append("module.key")
    return {name: block.heads(states, name, "memory") for name in names}


def advance(
    ops: Ops, inputs: Mapping[str, Tensor], decoder: StackConfig, n_rows: int, n_best: int
) -> dict[str, Tensor]:
    """Each of a sentence's `n_rows` hypotheses reads a piece, and scores those that may follow."""
    step = _Step(Block(ops, inputs, "decoder", decoder), n_rows, {})
    x = step.block.embedded()
    for layer in range(1, decoder.n_layers + 1):
        x = step.rest_of_layer(step.self_attention(x, layer), layer)
    logits = ops.linear(step.block.norm(x, "decoder.final_norm"), "output")
    scores = (logits + inputs["masks"][inputs["mask_rows"]]).log_softmax(-1) + inputs["banned"]
    best, ids = ops.top_k(scores, n_best)
    return step.found | {"best": best, "ids": ids}


def probe(
    ops: Ops,
    inputs: Mapping[str, Tensor],
    decoder: StackConfig,
    n_rows: int,
    wanted: Collection[int],
) -> dict[str, Tensor]:
    """The attention that candidates would have as the decoder's input. Nothing after it is run.

    If the weights hold an alignment module, it answers in place of the last layer.
    """
    step, last = _Step(Block(ops, inputs, "decoder", decoder), n_rows, {}), max(wanted)
    x = step.block.embedded()
    for layer in range(1, last):
        x = step.rest_of_layer(step.self_attention(x, layer), layer)
    name = "module" if ops.has("module.query") else f"decoder.{last}.cross"
    step.attend(step.self_attention(x, last), last, name)
    return {f"attention.{layer}": step.found[f"attention.{layer}"] for layer in sorted(wanted)}


@dataclass(frozen=True)
class _Step:
    """One step's way through the layers."""

    block: Block
    n_rows: int
    found: dict[str, Tensor]
    """Each layer's new keys and values, and its attention over the source."""

    def self_attention(self, x: Tensor, layer: int) -> Tensor:
        name, inputs = f"decoder.{layer}.self", self.block.inputs
        y = self.block.entering(x, name)
        query, key, value = (self._heads(y, f"{name}.{role}") for role in ("query", "key", "value"))
        self.found.update({f"new.{name}.key": key, f"new.{name}.value": value})
        parts = [query @ keys.permute(0, 1, 3, 2) for keys in (key, inputs[f"{name}.key"])]
        scores = self.block.ops.concat(parts, 3) + inputs["ancestry"] + inputs["distances"]
        own, past = scores.softmax(-1).tensor_split((self.n_rows,), 3)
        return self._leave(x, own @ value + past @ inputs[f"{name}.value"], name)

    def attend(self, x: Tensor, layer: int, name: str) -> Tensor:
        query = self._heads(self.block.entering(x, f"decoder.{layer}.cross"), f"{name}.query")
        scores = query @ self.block.inputs[f"{name}.key"].permute(0, 1, 3, 2)
        weights = (scores + self.block.inputs["memory.bias"]).softmax(-1)
        self.found[f"attention.{layer}"] = weights
        return weights

    def rest_of_layer(self, x: Tensor, layer: int) -> Tensor:
        name = f"decoder.{layer}.cross"
        mixed = self.attend(x, layer, name) @ self.block.inputs[f"{name}.value"]
        return self.block.feed_forward(self._leave(x, mixed, name), layer)

    def _heads(self, x: Tensor, name: str) -> Tensor:
        """[sentences * rows, width] to [sentences, heads, rows, head width]."""
        stack, y = self.block.stack, self.block.ops.linear(x, name)
        return y.reshape(-1, self.n_rows, stack.n_heads, stack.head_width).permute(0, 2, 1, 3)

    def _leave(self, x: Tensor, mixed: Tensor, name: str) -> Tensor:
        stack = self.block.stack
        packed = mixed.permute(0, 2, 1, 3).reshape(-1, stack.n_heads * stack.head_width)
        return self.block.leaving(x, self.block.ops.linear(packed, f"{name}.out"), name)
