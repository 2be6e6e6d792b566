"""The operations that a network is written in.

A network is a function of `Ops` and named inputs. Beyond `Ops` it may use on its tensors only
`+ - * @`, indexing of the first axis by a tensor, and the methods that `onnx_graph.Value` has,
each of which means what it does in torch. Run on torch tensors, the function computes; run on
`Value`s, it writes an ONNX graph.
"""

from collections.abc import Callable, Mapping, Sequence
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
    """What differs between the engines. Each layer is named, and its weights are looked up."""

    def has(self, name: str) -> bool: ...

    def linear(self, x: Tensor, name: str) -> Tensor: ...

    def conv(self, x: Tensor, name: str) -> Tensor:
        """A 3x3 convolution over [batch, rows, columns, channels], padded with zeros."""

    def layer_norm(self, x: Tensor, name: str, eps: float) -> Tensor: ...

    def rms_norm(self, x: Tensor, name: str, eps: float) -> Tensor: ...

    def activate(self, x: Tensor, kind: str) -> Tensor: ...

    def rows(self, x: Tensor, numbers: Tensor) -> Tensor:
        """`x[numbers]`, with a quicker gradient."""

    def concat(self, xs: Sequence[Tensor], axis: int) -> Tensor: ...

    def top_k(self, x: Tensor, k: int) -> tuple[Tensor, Tensor]:
        """The largest values along the last axis, in falling order, and their places."""

    def dropout(self, x: Tensor) -> Tensor:
        """Changes nothing, except while something is trained."""


Network = Callable[[Ops, Mapping[str, Tensor]], dict[str, Tensor]]


class Compiled(Protocol):
    """A network with its weights. Threads may share it."""

    def __call__(self, inputs: Mapping[str, Array]) -> dict[str, Array]: ...

    def tensors(self, inputs: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Takes arrays or the device's own tensors, and leaves the outputs on the device."""

    def zeros(self, *shape: int) -> Tensor: ...

    def array(self, x: Tensor) -> Array: ...


MASKED = -1e9
"""Added to a score so that it takes no part in a softmax or a maximum."""


def padding_bias(present: Array) -> Array:
    return np.where(present, np.float32(0), np.float32(MASKED))
