"""What adapts an encoder to aligning, merged into its matrices as those are read.

NAME.in, NAME.out  For the linear layer NAME. Their product is added to its weight.
BLOCK.kept         The inner channels that a block keeps: a feed-forward block's neurons, or those
                   of whole attention heads. Every layer keeps as many heads. The rest never run.
NAME.shift         Is added to a bias, in place of the usual output of the channels that are gone.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np

from shiftalign.backbones.config import StackConfig
from shiftalign.runtime.onnx_graph import quantize_matrix
from shiftalign.runtime.ops import Array, Weights

LAST_LINEAR = {"self": "out", "ffn": "down"}
"""By kind of block: the layer that reads its inner channels. The others write them."""


def float_matrix(weights: Weights, name: str) -> Array:
    """[outputs, inputs], whether or not it is stored as int8."""
    matrix = weights[f"{name}.weight"].astype(np.float32)
    if f"{name}.scale" in weights:
        matrix *= weights[f"{name}.scale"][:, None]
    return matrix


def adapted_stack(stack: StackConfig, adapters: Weights) -> StackConfig:
    kept = adapters.get("encoder.1.self.kept")
    return stack if kept is None else replace(stack, n_heads=len(kept) // stack.head_width)


class _ChangedWeights(Mapping[str, Array]):
    """The same names as an encoder's own weights, in the same types."""

    def __init__(self, weights: Weights, adapters: Weights) -> None:
        self._weights, self._adapters = weights, adapters

    def __contains__(self, name: object) -> bool:
        return name in self._weights

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)


class PrunedWeights(_ChangedWeights):
    """With the kept channels alone."""

    def __getitem__(self, name: str) -> Array:
        layer, _, part = name.rpartition(".")
        block, _, role = layer.rpartition(".")
        array, kept = self._weights[name], self._adapters.get(f"{block}.kept")
        if kept is None or role == "norm":
            return array
        if role not in LAST_LINEAR.values():
            return array[kept]
        if part == "bias":
            return array + self._adapters[f"{layer}.shift"]
        return array.take(kept, axis=1) if part == "weight" else array


class MergedWeights(_ChangedWeights):
    """Pruned, and with the low-rank products added."""

    def __init__(self, weights: Weights, adapters: Weights) -> None:
        super().__init__(PrunedWeights(weights, adapters), adapters)
        self._merged = lru_cache(maxsize=1)(self._merge)  # A matrix and its scale are read in turn.

    def __getitem__(self, name: str) -> Array:
        layer, _, part = name.rpartition(".")
        if f"{layer}.in" in self._adapters and part != "bias" and name in self._weights:
            return self._merged(layer)[part == "scale"]
        return self._weights[name]

    def _merge(self, layer: str) -> tuple[Array, ...]:
        out, into = (self._adapters[f"{layer}.{k}"].astype(np.float32) for k in ("out", "in"))
        matrix = float_matrix(self._weights, layer)
        matrix += out @ into
        return quantize_matrix(matrix) if f"{layer}.scale" in self._weights else (matrix,)
