"""Muon (Jordan et al. 2024): momentum whose step is made orthogonal, for hidden weight matrices.

torch's own works in bfloat16, one matrix at a time. On most CPUs that takes longer than the
forward and backward passes of the small networks trained here.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9
_ADAM_RMS = 0.2  # Steps are scaled to the size of Adam's, so that both take one learning rate.


class Muon(torch.optim.Optimizer):
    """Matrices of one shape are stacked, and made orthogonal together."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        [group] = self.param_groups
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            wide, ahead = matrix.view(len(matrix), -1), matrix.grad.lerp(momentum, _MOMENTUM)
            ahead = ahead.view_as(wide)
            if wide.shape[0] > wide.shape[1]:
                wide, ahead = wide.T, ahead.T
            alike[wide.shape].append((wide, ahead))
        for shape, members in alike.items():
            steps = _orthogonal(torch.stack([ahead for _, ahead in members]))
            for (wide, _), step in zip(members, steps, strict=True):
                wide.mul_(1 - group["lr"] * group["weight_decay"])
                wide.add_(step, alpha=-group["lr"] * _ADAM_RMS * shape[1] ** 0.5)


def _orthogonal(x: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring the singular values of [batch, few, many] near 1."""
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
