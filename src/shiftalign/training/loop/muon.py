"""Muon (Jordan et al. 2024): momentum whose step is made orthogonal, for hidden weight matrices.

torch's own works in bfloat16, one matrix at a time. On most CPUs that takes longer than the
forward and backward passes of the small networks trained here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.9  # As the first moment of Adam, which trains the other parameters.
_ADAM_RMS = 0.2  # Steps are scaled to the size of Adam's, so that both take one learning rate.
N_STEPS = 5
COEFFICIENTS = 3.4445, -4.775, 2.0315
"""The coefficients of Jordan et al. for a Newton-Schulz step."""


class Muon(torch.optim.Optimizer):
    """The Muon optimiser. It orthogonalises the steps of matrices of one shape together."""

    def __init__(
        self,
        matrices: Iterable[Tensor],
        weight_decay: float,
        faster_orthogonalise: Callable[[Tensor], Tensor] | None = None,
    ) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})
        self._orthogonalise = faster_orthogonalise or orthogonalise

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        """Update each matrix by its Nesterov momentum, orthogonalised, with weight decay."""
        [group] = self.param_groups
        by_shape: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is None:
                continue
            if not (state := self.state[matrix]):
                state["momentum"] = torch.zeros_like(matrix)
            momentum = state["momentum"].lerp_(matrix.grad, 1 - _MOMENTUM)
            wide_matrix, lookahead = (
                matrix.view(len(matrix), -1),
                matrix.grad.lerp(momentum, _MOMENTUM),
            )
            lookahead = lookahead.view_as(wide_matrix)
            if wide_matrix.shape[0] > wide_matrix.shape[1]:
                wide_matrix, lookahead = wide_matrix.T, lookahead.T
            by_shape[wide_matrix.shape].append((wide_matrix, lookahead))
        for shape, members in by_shape.items():
            steps = self._orthogonalise(torch.stack([lookahead for _, lookahead in members]))
            for (wide_matrix, _), step in zip(members, steps, strict=True):
                wide_matrix.mul_(1 - group["lr"] * group["weight_decay"])
                wide_matrix.add_(step, alpha=-group["lr"] * _ADAM_RMS * shape[1] ** 0.5)


def normalise(x: Tensor) -> Tensor:
    """Scale [batch, rows, columns] matrices so that no singular value is above 1."""
    return x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)


def orthogonalise(x: Tensor) -> Tensor:
    """Orthogonalise [batch, rows, columns] matrices that have no more rows than columns.

    A few Newton-Schulz steps bring the singular values near 1.
    """
    (a, b, c), x = COEFFICIENTS, normalise(x)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(N_STEPS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), x, beta=a)
    return x
