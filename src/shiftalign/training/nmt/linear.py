"""Offer linear layers for training in fewer bits, and choose the fastest on this processor."""

import time
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from shiftalign.training.nmt import int16

Linear = Callable[[Tensor, Tensor, Tensor], Tensor]
"""A function of float32 inputs, a weight and a bias, like `torch.nn.functional.linear`."""

_CLEARLY_FASTER = 1.3  # A judgement: wide enough that a processor always makes the same choice.


@cache
def fastest_linear() -> Linear:
    """Return the linear layer that trains fastest on this CPU: int16, bfloat16 or float32.

    Only a processor with bfloat16 instructions is timed. Their speed differs greatly by its make.
    """
    usual = int16_linear if int16.IS_FAST else functional.linear
    if int16.HAS_BFLOAT16 and _seconds(bfloat16_linear) * _CLEARLY_FASTER < _seconds(usual):
        return bfloat16_linear
    return usual


def _seconds(linear: Linear) -> float:
    """Return the least time that a linear layer takes forward and backward, in a few trials.

    Each trial has a new number of rows, as most batches have.
    """
    trials = []
    for n_rows in range(1000, 1008):
        shapes = (n_rows, 192), (512, 192), (512,)
        arguments = [torch.ones(shape, requires_grad=True) for shape in shapes]
        start = time.perf_counter()
        outputs = linear(*arguments)
        outputs.backward(outputs.detach())
        trials.append(time.perf_counter() - start)
    return min(trials)


def bfloat16_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Apply a linear layer in bfloat16, and return float32."""
    return functional.linear(inputs.bfloat16(), weight.bfloat16()) + bias


def int16_linear(inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Apply a linear layer in int16, or in float32 if its sizes do not suit int16's kernels."""
    if any(size % int16.SIZE_STEP for size in weight.shape):
        return functional.linear(inputs, weight, bias)
    return _Int16Linear.apply(inputs.contiguous(), weight.contiguous(), bias)


class _Int16Linear(torch.autograd.Function):
    """A linear layer whose three matrix products, one forward and two backward, are in int16."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Return the outputs for [tokens, width] inputs, and keep what the gradients need."""
        context.input_columns = int16.quantise_columns(inputs.detach().numpy())
        context.weight_columns = int16.quantise_columns(weight.detach().numpy())
        outputs = int16.dot_products(
            int16.quantise_rows(inputs.detach().numpy()),
            int16.as_columns(int16.quantise_rows(weight.detach().numpy())),
            bias.detach().numpy(),
        )
        return torch.from_numpy(outputs)

    @staticmethod
    def backward(context: Any, *output_gradients: Tensor) -> tuple[Tensor, Tensor, Tensor | None]:
        """Return the gradients of the inputs, the weight and the bias."""
        gradient = output_gradients[0].contiguous()
        rows, columns = (
            int16.quantise_rows(gradient.numpy()),
            int16.quantise_columns(gradient.numpy()),
        )
        return (
            torch.from_numpy(int16.dot_products(rows, context.weight_columns)),
            torch.from_numpy(int16.dot_products(columns, context.input_columns)),
            gradient.sum(0) if context.needs_input_grad[2] else None,
        )
