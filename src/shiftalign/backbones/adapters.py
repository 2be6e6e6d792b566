"""Low-rank adapters of an encoder, merged into its matrices as those are read.

An adapter of the linear layer NAME is NAME.in and NAME.out, whose product is added to its weight.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

import numpy as np

from shiftalign.runtime.onnx_graph import quantize_matrix
from shiftalign.runtime.ops import Array, Weights


def float_matrix(weights: Weights, name: str) -> Array:
    """[outputs, inputs], whether or not it is stored as int8."""
    matrix = weights[f"{name}.weight"].astype(np.float32)
    return matrix * weights[f"{name}.scale"][:, None] if f"{name}.scale" in weights else matrix


class MergedWeights(Mapping[str, Array]):
    """As many matrices as the encoder has, in the same types, so they run just as fast."""

    def __init__(self, weights: Weights, adapters: Weights) -> None:
        self._weights, self._adapters = weights, adapters
        self._merged = lru_cache(maxsize=1)(self._merge)  # A matrix and its scale are read in turn.

    def __getitem__(self, name: str) -> Array:
        layer, _, part = name.rpartition(".")
        if f"{layer}.in" in self._adapters and part != "bias" and name in self._weights:
            return self._merged(layer)[part == "scale"]
        return self._weights[name]

    def _merge(self, layer: str) -> tuple[Array, ...]:
        out, into = (self._adapters[f"{layer}.{k}"].astype(np.float32) for k in ("out", "in"))
        matrix = float_matrix(self._weights, layer) + out @ into
        return quantize_matrix(matrix) if f"{layer}.scale" in self._weights else (matrix,)

    def __contains__(self, name: object) -> bool:
        return name in self._weights

    def __iter__(self) -> Iterator[str]:
        return iter(self._weights)

    def __len__(self) -> int:
        return len(self._weights)
