"""A training task that is given by its first weights and its loss."""

from collections.abc import Callable, Mapping

import numpy as np
from torch import Tensor

from shiftalign.engines.ops import Array
from shiftalign.methods.scores import Direction
from shiftalign.training.run.batches import by_length
from shiftalign.training.sentences import Batch, Sentences

Parameters = dict[Direction, dict[str, Tensor]]
Loss = Callable[[Batch, Array, np.random.Generator], Tensor]
"""Summed over a batch, given also its pairs' numbers."""


class Fitted:
    def __init__(
        self,
        name: str,
        title: str,
        weights: Parameters,
        loss: Loss,
        sentences: Sentences,
        held_out: Array,
    ) -> None:
        self.name, self.title, self._loss, self._sentences = name, title, loss, sentences
        self._held_out = by_length(held_out, sentences.lengths, 1000)
        self.directions = list(weights)
        self.parameters = {
            f"{direction}.{name}": x.requires_grad_()
            for direction, own in weights.items()
            for name, x in own.items()
        }
        self.hidden = [k for k, x in self.parameters.items() if x.ndim == 2 and "table" not in k]

    def loss(
        self, direction: Direction, pairs: Array, rng: np.random.Generator
    ) -> tuple[Tensor, int]:
        batch = self._sentences.batch(direction, pairs)
        return self._loss(batch, pairs, rng), int((batch.written.ids >= 0).sum())

    def validate(self) -> tuple[dict[str, float], None]:
        losses: dict[str, float] = {}
        for direction in self.directions:
            found = [self.loss(direction, k, np.random.default_rng(0)) for k in self._held_out]
            losses[direction] = sum(loss.item() for loss, _ in found) / sum(n for _, n in found)
        return losses, None


def on_device(weights: Mapping[str, Tensor], device: str) -> dict[str, Tensor]:
    return {name: x.to(device) for name, x in weights.items()}
