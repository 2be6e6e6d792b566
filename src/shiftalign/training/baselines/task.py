"""A training task that is given by its first weights and its loss."""

from collections.abc import Callable, Mapping

import numpy as np
from torch import Tensor

from shiftalign.decoding.scores import Direction
from shiftalign.runtime.ops import Array
from shiftalign.training.data.batches import DirectedPairs, by_length
from shiftalign.training.data.tokenised import Batch, TokenisedCorpus
from shiftalign.training.loop.task import Task, Validation
from shiftalign.training.stages import TrainedModule

Parameters = dict[Direction, dict[str, Tensor]]
Loss = Callable[[Batch, Array, np.random.Generator], Tensor]
"""Summed over a batch, given also its pairs' numbers."""


class LossTask(Task[DirectedPairs]):
    """Each direction has weights of its own, and all share one `Loss`."""

    def __init__(
        self,
        name: str,
        title: str,
        weights: Parameters,
        loss: Loss,
        tokenised: TokenisedCorpus,
        held_out: Array,
    ) -> None:
        self.name, self.title, self._loss, self._tokenised = name, title, loss, tokenised
        self._held_out = by_length(held_out, tokenised.lengths, 1000)
        self.directions = list(weights)
        self.parameters = {
            f"{direction}.{name}": x.requires_grad_()
            for direction, own in weights.items()
            for name, x in own.items()
        }
        self.hidden = [k for k, x in self.parameters.items() if x.ndim == 2 and "table" not in k]

    def loss(self, part: DirectedPairs, rng: np.random.Generator) -> tuple[Tensor, int]:
        direction, pairs = part
        batch = self._tokenised.batch(direction, pairs)
        return self._loss(batch, pairs, rng), int((batch.written.ids >= 0).sum())

    def validate(self) -> Validation:
        losses: dict[str, float] = {}
        for direction in self.directions:
            parts = [DirectedPairs(direction, pairs) for pairs in self._held_out]
            found = [self.loss(part, np.random.default_rng(0)) for part in parts]
            losses[direction] = sum(loss.item() for loss, _ in found) / sum(n for _, n in found)
        return Validation(losses)


def on_device(weights: Mapping[str, Tensor], device: str) -> dict[str, Tensor]:
    return {name: x.to(device) for name, x in weights.items()}


def as_modules(
    weights: Parameters, layers: Mapping[Direction, int]
) -> dict[Direction, TrainedModule]:
    return {
        direction: TrainedModule(
            layers[direction], {name: x.detach().cpu().numpy() for name, x in own.items()}
        )
        for direction, own in weights.items()
    }
