"""The operations that a network is written in.

A network is a function of `Ops` and named inputs. Beyond `Ops` it may use on its tensors only
`+ - * @`, indexing of the first axis by a tensor, and the methods that `onnx_graph.Value` has,
each of which means what it does in torch. Run on torch tensors, the function computes; run on
`Value`s, it writes an ONNX graph.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Tensor = Any
Array = NDArray[Any]
Weights = Mapping[str, Array]
"""NAME.weight and NAME.bias in torch's layouts. An int8 NAME.weight also has a NAME.scale."""

ACTIVATIONS = {
    "relu": "relu",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
    "silu": "silu",
    "swish": "silu",
}
"""From transformers' names to ours."""


class Ops(Protocol):
    def has(self, name: str) -> bool: ...

    def linear(self, x: Tensor, name: str) -> Tensor: ...

    def conv(self, x: Tensor, name: str) -> Tensor:
        """A 3x3 convolution over [batch, rows, columns, channels], padded with zeros."""

    def layer_norm(self, x: Tensor, name: str, eps: float) -> Tensor: ...

    def rms_norm(self, x: Tensor, name: str, eps: float) -> Tensor: ...

    def activate(self, x: Tensor, kind: str) -> Tensor: ...

    def dropout(self, x: Tensor) -> Tensor:
        """Changes nothing, except while something is trained."""


Network = Callable[[Ops, Mapping[str, Tensor]], dict[str, Tensor]]
Compiled = Callable[[Mapping[str, Array]], dict[str, Array]]
"""A network with its weights, from arrays to arrays. Threads may share it."""

MASKED = -1e9
"""Added to a score so that it takes no part in a softmax or a maximum."""


def padding_bias(present: Array) -> Array:
    return np.where(present, np.float32(0), np.float32(MASKED))
