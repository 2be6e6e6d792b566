"""Products with a frozen int8 matrix, forward and backward, by the kernels that align.

They are over twice as fast as in float32, and what is trained sees the rounding that it will meet.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from shiftalign.runtime.onnx_engine import OnnxNetwork
from shiftalign.runtime.ops import Array, Ops


def _product(ops: Ops, inputs: Mapping[str, Any]) -> dict[str, Any]:
    return {"y": ops.linear(inputs["x"], "matrix")}


class Int8Linear:
    """From [tokens, inputs] to [tokens, outputs]."""

    def __init__(self, weight: Array, scale: Array, bias: Array) -> None:
        ahead = {"matrix.weight": weight, "matrix.scale": scale, "matrix.bias": bias}
        back = {"matrix.weight": weight.T, "matrix.scale": np.ones(weight.shape[1], np.float32)}
        self._ahead, self._back = (OnnxNetwork(_product, k, arena=False) for k in (ahead, back))
        self._scale = scale

    def __call__(self, x: Tensor) -> Tensor:
        return _Product.apply(x, self)

    def forward(self, x: Array) -> Array:
        return self._ahead({"x": x})["y"]

    def backward(self, gradient: Array) -> Array:
        return self._back({"x": gradient * self._scale})["y"]


class _Product(torch.autograd.Function):
    """Lets a gradient pass as if nothing were rounded."""

    @staticmethod
    def forward(context: Any, x: Tensor, linear: Int8Linear) -> Tensor:
        context.linear = linear
        return torch.from_numpy(linear.forward(x.detach().numpy()))

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.linear.backward(gradients[0].numpy())), None
